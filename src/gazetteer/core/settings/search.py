from gazetteer.core.settings.section import Section


class SearchSettings(Section):
    """Dataset search and profiles"""
