from gazetteer.core.settings.section import Section


class MonitorSettings(Section):
    """Monitors and alerts"""
