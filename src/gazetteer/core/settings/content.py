from gazetteer.core.settings.section import Section


class ContentSettings(Section):
    """Content analysis"""
