from gazetteer.core.settings.section import Section


class FormatSettings(Section):
    """File formats"""
