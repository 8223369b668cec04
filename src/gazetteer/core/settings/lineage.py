from gazetteer.core.settings.section import Section


class LineageSettings(Section):
    """Lineage"""
