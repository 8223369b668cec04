from gazetteer.core.home import Home
from gazetteer.data.formats.target import Reading


def reading_options(home: Home) -> Reading:
    settings = home.settings
    return Reading(int(settings.read_whole_mb * 2**20), int(settings.sample_mb * 2**20))
