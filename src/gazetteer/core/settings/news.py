from gazetteer.core.settings.section import Section


class NewsSettings(Section):
    """News"""
