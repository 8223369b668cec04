from gazetteer.core.settings.section import Section


class CatalogSettings(Section):
    """Sources and scans"""
