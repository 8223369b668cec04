"""Brings in articles that were collected elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, func, select, update

from gazetteer.core.database import among, put_rows
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.index.outbox import enqueue
from gazetteer.core.model import Model
from gazetteer.core.progress import Progress, silent
from gazetteer.news.codes import language_code, likely_language
from gazetteer.news.dates import read_date, read_dates
from gazetteer.news.index import ARTICLES
from gazetteer.news.indexing import searchable_after
from gazetteer.news.ownership import create_outlet, owners
from gazetteer.news.rekeying import update_keys
from gazetteer.news.sightings import sightings
from gazetteer.news.sitemap_names import day_in_name
from gazetteer.news.stamps import EVIDENCE
from gazetteer.news.store import store
from gazetteer.news.tables import article_keys, articles, outlets, pages
from gazetteer.news.urls import resolved

_STORED_PER_BATCH_ROW = 50
_MOST_BATCH_ROWS = 200_000
_MOST_BYTES = 64 << 20
_MAX_PROBLEMS = 20
_SLASHED_DATE = r"^\s*[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}"


class Imported(Model):
    rows: int = 0
    added: int = 0
    #: Known articles that gained a title or a better date.
    improved: int = 0
    set_aside: int = 0
    #: Rows with no usable URL.
    skipped: int = 0
    unreadable_dates: int = 0
    problems: list[str] = []


def import_files(
    home: Home, paths: Sequence[Path], *, day_first: bool | None = None, progress: Progress = silent
) -> Imported:
    """CSV, JSON Lines or Parquet, gzipped or not. Importing a file again adds nothing."""
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(f"There is no file {missing[0]}.")
    result = Imported()
    update_keys(home)
    with searchable_after(home, progress):
        for path in paths:
            for batch in _enlarged(home, _batches(path, result, day_first)):
                _import_batch(home, batch, result)
                progress("importing", result.rows, None)
    del result.problems[_MAX_PROBLEMS:]
    return result


def import_frames(home: Home, frames: Iterable[pl.DataFrame]) -> Imported:
    """Frames with `url`, and any of `published`, `title`, `language` and `outlet`, all as text."""
    result = Imported()
    update_keys(home)
    with searchable_after(home):
        for batch in _enlarged(home, (_with_evidence(frame, None, result, "A frame") for frame in frames)):
            _import_batch(home, batch, result)
    return result


def _enlarged(home: Home, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A batch of many outlets rewrites pages all over the table of keys, so a larger record needs larger batches."""
    with home.read() as connection:
        stored = connection.scalar(select(func.max(articles.c.id))) or 0
    held = pl.DataFrame()
    for batch in batches:
        held = pl.concat([held, batch], how="diagonal_relaxed")
        if held.height >= min(stored // _STORED_PER_BATCH_ROW, _MOST_BATCH_ROWS) or held.estimated_size() > _MOST_BYTES:
            yield held
            held, stored = pl.DataFrame(), stored + held.height
    if held.height:
        yield held


def _batches(path: Path, result: Imported, day_first: bool | None) -> Iterator[pl.DataFrame]:
    from gazetteer.news.article_files import read_batches

    problems: list[str] = []
    rows = 0
    for batch in read_batches(path, problems):
        if "url" not in batch.columns or (not rows and batch.height and batch["url"].null_count() == batch.height):
            raise InputError(f"{path} has no URLs. Each article needs a 'url'.")
        if day_first is None:
            day_first = _date_order(batch, path)
        rows += batch.height
        yield _with_evidence(batch, day_first, result, path.name)
    if problems and not rows:
        raise InputError(f"Cannot read {path}. {problems[0]}")
    result.problems += [f"{path.name}: {problem}" for problem in problems[:_MAX_PROBLEMS]]


def _date_order(batch: pl.DataFrame, path: Path) -> bool | None:
    """Whether dates such as 03/04/2024 put the day first, if the others in their column show it."""
    columns = [batch[name] for name in ("published", "date", "lastmod") if name in batch.columns]
    slashed = [text for column in columns for text in column.filter(column.str.contains(_SLASHED_DATE)).unique().sort()]
    parts = [[int(part) for part in text.replace("-", "/").split("/")[:2]] for text in slashed]
    orders = {first > 12 for first, second in parts if max(first, second) > 12}
    if len(orders) == 1:
        return orders.pop()
    if unclear := [text for text in slashed if read_date(text, True) != read_date(text, False)]:
        raise InputError(f"In {path}, the date {unclear[0]} can be read two ways. Add --day-first or --month-first.")
    return None


def _with_evidence(batch: pl.DataFrame, day_first: bool | None, result: Imported, place: str) -> pl.DataFrame:
    """Moves each date to the column of its source."""
    if "date" in batch.columns:
        # The predecessor's `date` is its sitemap's lastmod.
        meaning = "lastmod" if {"xml_source", "mots_in_url"} & set(batch.columns) else "published"
        batch = batch.with_columns(pl.coalesce(*{meaning} & set(batch.columns), "date").alias(meaning))
    absent = {"published", "lastmod", "date_source", "xml_source", "language", "outlet", "text"} - set(batch.columns)
    batch = batch.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    published, lastmod = (read_dates(batch[name], day_first) for name in ("published", "lastmod"))
    for texts, read in ((batch["published"], published), (batch["lastmod"], lastmod)):
        if len(unread := texts.filter(read.is_null() & (texts.str.strip_chars() != ""))):
            result.unreadable_dates += len(unread)
            result.problems.append(f"{place}: '{unread[0][:60]}' is not a usable date ({len(unread):,} like it).")
    # Our own exports say where each date came from.
    source = pl.when(pl.col("date_source").is_in(list(EVIDENCE))).then("date_source").otherwise(pl.lit("declared"))
    days = {url: day_in_name(url) for url in batch["xml_source"].drop_nulls().unique() if resolved("", url)}
    names = {name: language_code(name) for name in batch["language"].drop_nulls().unique() if len(name) > 2}
    batch = batch.with_columns(
        pl.when(source == name).then(published).alias(column) for name, column in EVIDENCE.items()
    )
    return batch.with_columns(
        pl.col("url").str.replace(r"^\s*([\w-]+(?:\.[\w-]+)+/)", "https://${1}"),
        pl.col("language").replace(names),
        pl.col("outlet").str.replace_all(r"[\s\x00]+", " ").str.strip_chars().str.head(200).replace("", None),
        pl.col("lastmod").fill_null(lastmod),
        pl.col("sitemap_date").fill_null(
            pl.col("xml_source").replace_strict(days, default=None, return_dtype=pl.Int64)
        ),
    )


def _import_batch(home: Home, batch: pl.DataFrame, result: Imported) -> None:
    seen = sightings(batch)
    result.rows += batch.height
    result.skipped += batch.height - seen.height
    if seen.is_empty():
        return
    with home.write() as connection:
        seen = seen.with_columns(outlet_id=_outlets(connection, seen))
        stored = store(connection, seen)
        _store_texts(connection, seen.filter(pl.col("text").str.strip_chars() != ""))
        gained = among(connection, outlets.c.id, stored.new["outlet_id"].unique())
        connection.execute(update(outlets).where(gained, outlets.c.url.is_(None)).values(state="ok"))
    result.added += stored.new.height
    result.improved += stored.improved
    result.set_aside += stored.set_aside


def _outlets(connection: Connection, seen: pl.DataFrame) -> pl.Series:
    """By name where the file gives one that is known, and otherwise by URL. Missing outlets are created."""

    def known(rows: pl.DataFrame) -> pl.Series:
        named = select(*outlets.c["name", "id"]).where(
            among(connection, outlets.c.name, rows["outlet"].drop_nulls().unique())
        )
        by_name: dict[str, int] = dict(connection.execute(named).all())
        return (
            rows["outlet"]
            .replace_strict(by_name, default=None, return_dtype=pl.Int64)
            .fill_null(owners(connection, rows))
        )

    ids = known(seen)
    if not ids.has_nulls():
        return ids
    new_sites = (
        seen.filter(ids.is_null())
        .group_by("site")
        .agg(pl.col("outlet").first(ignore_nulls=True), pl.col("language").drop_nulls().mode().min(), pl.len())
    )
    names = set()
    for site, name, language, _ in new_sites.sort("len", "site", descending=[True, False]).rows():
        if name is None or name not in names:
            create_outlet(connection, site, name=name, language=language or likely_language(site), state="empty")
        names.add(name)
    ids = known(seen)
    return (
        ids
        if not ids.has_nulls()
        else _outlets(connection, seen.with_columns(outlet=pl.when(ids.is_not_null()).then("outlet")))
    )


def _store_texts(connection: Connection, seen: pl.DataFrame) -> None:
    if seen.is_empty():
        return
    lacking = (
        select(article_keys)
        .outerjoin(pages, pages.c.article_id == article_keys.c.article_id)
        .where(among(connection, article_keys.c.key, seen["key"]), pages.c.text.is_(None))
    )
    ids: dict[int, int] = dict(connection.execute(lacking).all())
    rows = {
        key: {"article_id": ids[key], "host": site, "due_at": None, "outcome": "ok", "text": text.replace("\0", "")}
        for key, site, text in seen.select("key", "site", "text").rows()
        if key in ids
    }
    put_rows(connection, pages, list(rows.values()))
    enqueue(connection, ARTICLES.name, ids.values())
