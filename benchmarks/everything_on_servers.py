"""The workload `everything`, on PostgreSQL and OpenSearch.

Each home is moved to them as the manual says: `copy-to`, two settings, and `reindex`.
"""

import shutil
from pathlib import Path

from benchmarks.everything import tour
from benchmarks.harness import Bench
from gazetteer.core.settings import FILE_NAME
from tests.support.backends import running_opensearch
from tests.support.services import running_postgres


def run(bench: Bench) -> None:
    with running_postgres() as postgres, running_opensearch(heap="2g") as opensearch:

        def move(source: Path, home: Path) -> Path:
            shutil.copytree(source, home)
            database_url = postgres.new_database()
            bench.gazetteer(home, "copy-to", database_url)
            settings = home / FILE_NAME
            own = settings.read_text() if settings.exists() else ""
            servers = f'database_url = "{database_url}"\nindex_url = "{opensearch.url}"\n'
            settings.write_text(servers + own)
            bench.gazetteer(home, "reindex")
            return home

        tour(bench, move)
