from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from gazetteer.core.access.viewer import OWNER
from gazetteer.core.home import Home
from gazetteer.data.db_schema.catalog_tables import datasets, members, versions
from gazetteer.data.scan.run_scan import scan
from gazetteer.data.search.dataset_search import search_datasets

NAMES = ["orders", "people", "prices", "stock", *(f"log-2026-03-{day}" for day in range(10, 30))]


@pytest.mark.services
def test_sources_that_are_listed_at_once_each_keep_their_own_rows(postgres, tmp_path):
    lakes = [tmp_path / name for name in "abc"]
    for lake in lakes:
        lake.mkdir()
        for name in NAMES:
            (lake / f"{name}.csv").write_text("a,b\n1,2\n")
    url = postgres.new_database()
    with Home(tmp_path / "home", database_url=url, workers=1) as home:
        with ThreadPoolExecutor(len(lakes)) as pool:
            list(pool.map(lambda lake: scan(home, [str(lake)], list_only=True), lakes))
        with home.read() as connection:
            for table, each in ((members, len(NAMES)), (versions, 5)):
                counts = select(func.count()).join_from(table, datasets)
                assert connection.scalars(counts.group_by("source_id")).all() == [each] * 3
        assert search_datasets(home, viewer=OWNER).total == 15
