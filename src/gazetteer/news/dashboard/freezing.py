"""Freezes a result: its articles as Parquet, with all that reproduces its charts."""

import hashlib
import json
import os
import secrets
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, insert

from gazetteer import __version__
from gazetteer.core.display import iso_time
from gazetteer.core.errors import InputError, StorageError
from gazetteer.core.home import Home
from gazetteer.core.index.indexer import catch_up
from gazetteer.core.viewer import OWNER, Viewer
from gazetteer.news.dashboard.batches import article_frames
from gazetteer.news.dashboard.coverage import coverage
from gazetteer.news.dashboard.frozen import FOLDER, METADATA_KEY, FrozenResult, find_frozen
from gazetteer.news.dashboard.names import checked_name
from gazetteer.news.dashboard.search import Search, Unit, as_search
from gazetteer.news.dashboard.selecting import select
from gazetteer.news.dashboard.selection import Selection
from gazetteer.news.dashboard.tables import frozen_results
from gazetteer.news.dashboard.trend import Trend, trend_of
from gazetteer.news.index import ARTICLES

_TRIES = 3
_TEXTS = ("url", "outlet", "title", "headline", "published", "date_source", "language")


def freeze(
    home: Home, name: str, search: Search | str, *, by: Unit | None = None, viewer: Viewer = OWNER
) -> FrozenResult:
    """Write the matches to a Parquet file whose metadata holds the search, outlets, time, version and trend."""
    name, search = checked_name(name), as_search(search)
    with home.read() as connection:
        _check_is_free(connection, name)
    path = home.folder(FOLDER) / f"{time.strftime('%Y%m%d', time.gmtime())}-{secrets.token_hex(4)}.parquet"
    draft = home.folder("cache") / path.name
    try:
        row = _write(home, draft, search, by, {"name": name, "author": viewer.name})
        with draft.open("rb") as file:
            row |= {"file": path.name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
            os.fsync(file.fileno())
        with home.write() as connection:
            _check_is_free(connection, name)
            draft.replace(path)
            connection.execute(insert(frozen_results).values(row))
    finally:
        draft.unlink(missing_ok=True)
    return find_frozen(home, name)


def _write(home: Home, path: Path, search: Search, by: Unit | None, row: dict[str, Any]) -> dict[str, Any]:
    # A crawl can re-date an article between our counting it and reading it; the file must give the same chart.
    for _ in range(_TRIES):
        catch_up(home, ARTICLES)
        selection = select(home, search)
        trend = trend_of(selection, search, by, 200)
        searched = sorted(map(selection.directory.name_of, selection.totals_by(selection.by_outlet)))
        row |= {"search": asdict(search), "articles": trend.total, "outlets": searched}
        row |= {"version": __version__, "frozen_at": time.time()}
        about = row | {"query": trend.query, "frozen_at": iso_time(row["frozen_at"]), "trend": trend.model_dump()}
        about["coverage"] = coverage(home, search, by=trend.by).model_dump()
        if _write_articles(path, selection, trend, json.dumps(about)):
            return row
    raise StorageError("These articles kept changing while they were frozen. Try again when the crawl is calmer.")


def _check_is_free(connection: Connection, name: str) -> None:
    if connection.scalar(frozen_results.select().where(frozen_results.c.name == name)):
        raise InputError(f"A result is already frozen as '{name}', and it never changes. Choose another name.")


def _write_articles(path: Path, selection: Selection, trend: Trend, about: str) -> bool:
    """Returns whether the rows written give the trend's own total and timeline."""
    import polars as pl
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = [("id", pa.int64()), ("outlet_id", pa.int64()), *((name, pa.string()) for name in _TEXTS)]
    schema = pa.schema([*columns, ("day", pa.date32()), ("words", pa.list_(pa.string()))], {METADATA_KEY: about})
    days: Counter[int | None] = Counter()
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for frame in article_frames(selection):
            days.update(dict(frame["day"].value_counts().rows()))
            rows = frame.with_columns(pl.col("day").cast(pl.Date)).select(schema.names)
            writer.write_table(rows.to_arrow().cast(schema))
    dated = {day: count for day, count in days.items() if day is not None}
    counts = selection.periods(trend.by, list(dated)).roll_up(dated.items())
    return days.total() == trend.total and counts == [point.count for point in trend.timeline]
