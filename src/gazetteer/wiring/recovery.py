"""A restore is complete once every index has been built again."""

from pathlib import Path

from gazetteer.core.home import Home
from gazetteer.core.progress import Progress, silent
from gazetteer.core.recovery.restoring import Restored, restore_record
from gazetteer.wiring.status import reindex


def restore(file: Path, home: Path, *, replace: bool = False, progress: Progress = silent) -> Restored:
    restored = restore_record(file.expanduser(), home, replace=replace, progress=progress)
    with Home(home) as opened:
        reindex(opened, progress)
    return restored
