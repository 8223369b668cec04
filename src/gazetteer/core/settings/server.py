from gazetteer.core.settings.section import Section


class ServerSettings(Section):
    """Server, access and recovery"""
