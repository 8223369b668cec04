"""Brings what is derived into step with the evidence and the catalog."""

from gazetteer.core.home import Home
from gazetteer.data.lineage import closure

_BATCH = 2000


def settle(home: Home) -> None:
    """Call it after a scan, a split or a merge. It costs a few queries when nothing changed."""
    with home.write() as connection:
        closure.keep(connection, _BATCH)
