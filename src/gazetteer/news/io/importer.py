"""Brings in articles that were collected elsewhere."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl
from sqlalchemy import Connection, func, select, update

from gazetteer.core.base_model import Model
from gazetteer.core.db.database import among, put_rows
from gazetteer.core.db.outbox import enqueue
from gazetteer.core.db.scoped_writes import take_turn
from gazetteer.core.errors import InputError
from gazetteer.core.home import Home
from gazetteer.core.plugins import call_hook
from gazetteer.core.progress import Progress, silent
from gazetteer.news.articles.article_store import StoredArticles, store
from gazetteer.news.articles.date_corrections import swap_day_and_month
from gazetteer.news.articles.ownership import create_outlet, owners
from gazetteer.news.articles.sightings import sightings
from gazetteer.news.articles.site_scopes import claim_sites
from gazetteer.news.db_schema import article_keys, articles, outlets, pages
from gazetteer.news.headlines.iso_codes import country_code, likely_language
from gazetteer.news.index.article_index import ARTICLES
from gazetteer.news.index.background_indexing import searchable_after
from gazetteer.news.io.article_files import COLUMNS, ArticleFile
from gazetteer.news.io.import_dates import refuse_unclear_dates, shown_order, with_evidence
from gazetteer.news.io.import_history import Import, begin_import, credit_import, list_imports
from gazetteer.news.io.import_scope import ImportScope, judge_scope

_STORED_PER_BATCH_ROW = 50
_MOST_BATCH_ROWS = 200_000
_MOST_BYTES = 64 << 20
_MAX_PROBLEMS = 20


class Imported(Model):
    rows: int = 0
    added: int = 0
    #: Known articles that gained a title or a better date.
    improved: int = 0
    #: Known articles whose day and month an earlier import had swapped.
    corrected: int = 0
    #: Rows that give another day than the stored one, which stays.
    other_dates: int = 0
    set_aside: int = 0
    #: Rows with no usable URL.
    skipped: int = 0
    unreadable_dates: int = 0
    unused_columns: list[str] = []
    #: One for each file that has rows.
    imports: list[Import] = []
    problems: list[str] = []


def import_files(
    home: Home,
    paths: Sequence[Path],
    *,
    day_first: bool | None = None,
    whole: bool | None = None,
    progress: Progress = silent,
) -> Imported:
    """CSV, JSON, JSON Lines or Parquet, gzipped or not. Importing a file again adds nothing.

    `whole` says that the files hold all that their outlets published. Without it, each file is
    judged by itself.
    """
    missing = [path for path in paths if not path.is_file()]
    if missing:
        raise InputError(f"There is no file {missing[0]}.")
    result = Imported()
    ids = set()
    with searchable_after(home, progress):
        for path in paths:
            for batch in _enlarged(
                home, _batches(home, ArticleFile(path), result, day_first, whole)
            ):
                ids.add(batch["import_id"][0])
                _import_batch(home, batch, result)
                progress("importing", result.rows, None)
    call_hook("news_changed", home)
    result.imports = [each for each in reversed(list_imports(home).imports) if each.id in ids]
    del result.problems[_MAX_PROBLEMS:]
    return result


def import_frames(home: Home, frames: Iterable[pl.DataFrame]) -> Imported:
    """Frames with `url`, and any of `published`, `title`, `language` and `outlet`, as text.

    They count as a crawl.
    """
    result = Imported()
    with searchable_after(home):
        dated = (
            _dated(home, _completed(frame), None, result, "A frame").drop("partial")
            for frame in frames
        )
        for batch in _enlarged(home, dated):
            _import_batch(home, batch, result)
    return result


def _enlarged(home: Home, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A batch of many outlets rewrites pages all over the table of keys, so a larger record needs
    larger batches.
    """
    with home.read() as connection:
        stored = connection.scalar(select(func.max(articles.c.id))) or 0
    held = pl.DataFrame()
    for batch in batches:
        held = pl.concat([held, batch], how="diagonal_relaxed")
        if (
            held.height >= min(stored // _STORED_PER_BATCH_ROW, _MOST_BATCH_ROWS)
            or held.estimated_size() > _MOST_BYTES
        ):
            yield held
            held, stored = pl.DataFrame(), stored + held.height
    if held.height:
        yield held


def _batches(
    home: Home, file: ArticleFile, result: Imported, day_first: bool | None, whole: bool | None
) -> Iterator[pl.DataFrame]:
    path, begun = file.path, None
    for batch in file.batches():
        if "url" not in batch.columns or (
            not begun and batch.height and batch["url"].null_count() == batch.height
        ):
            raise InputError(f"{path} has no URLs. Each article needs a 'url'.")
        if batch.is_empty():
            continue
        batch = _completed(batch)
        day_first = _date_order(batch, day_first, file)
        begun = begun or _begin(home, file, batch, whole)
        import_id, scope = begun
        is_partial = pl.lit(not scope.whole)
        if whole is None:
            # Our own exports say so of each article.
            is_partial = (pl.col("partial").str.to_lowercase() == "true").fill_null(is_partial)
        batch = batch.with_columns(
            import_id=pl.lit(import_id, pl.Int64), partial=pl.when(is_partial).then(True)
        )
        yield _dated(home, batch, day_first, result, path.name)
    if file.problems and not begun:
        raise InputError(f"Cannot read {path}. {file.problems[0]}")
    result.problems += [
        f"{path.name}: {problem}" for problem in list(dict.fromkeys(file.problems))[:_MAX_PROBLEMS]
    ]
    unused = [name for name, ours in file.columns.items() if ours is None]
    result.unused_columns = list(dict.fromkeys(result.unused_columns + unused))


def _completed(batch: pl.DataFrame) -> pl.DataFrame:
    """With all of our columns, and tidy names."""
    # The predecessor's `date` is its sitemap's lastmod.
    meaning = "lastmod" if {"xml_source", "mots_in_url"} & set(batch.columns) else "published"
    batch = batch.with_columns(
        pl.lit(None, pl.String).alias(name) for name in COLUMNS if name not in batch.columns
    )
    return batch.with_columns(
        pl.coalesce(meaning, "date"),
        pl.col("url").str.replace(r"^\s*([\w-]+(?:\.[\w-]+)+/)", "https://${1}"),
        pl.col("outlet")
        .str.replace_all(r"[\s\x00]+", " ")
        .str.strip_chars()
        .str.head(200)
        .replace("", None),
    )


def _date_order(batch: pl.DataFrame, day_first: bool | None, file: ArticleFile) -> bool | None:
    shown = shown_order(batch)
    if day_first is None and shown is None:
        refuse_unclear_dates(batch, str(file.path))
    if None not in (day_first, shown) and day_first != shown:
        part = "day" if shown else "month"
        file.problems.append(
            f"Some of its dates put the {part} first. "
            f"If all do, import it again with --{part}-first."
        )
    return shown if day_first is None else day_first


def _begin(
    home: Home, file: ArticleFile, batch: pl.DataFrame, whole: bool | None
) -> tuple[int, ImportScope]:
    marks = batch["partial"].str.to_lowercase()
    if whole is not None:
        scope = ImportScope(whole, "you said so")
    elif marks.is_in(["true", "false"]).fill_null(False).all():
        scope = ImportScope(not (marks == "true").all(), "the export says so")
    else:
        scope = judge_scope(batch, file.columns)
    with file.path.open("rb") as opened:
        digest = hashlib.file_digest(opened, "sha256").hexdigest()
    name = str(file.path.resolve()).encode(errors="replace").decode()
    with home.write() as connection:
        return begin_import(connection, name, digest, scope, is_told=whole is not None)


def _dated(
    home: Home, batch: pl.DataFrame, day_first: bool | None, result: Imported, place: str
) -> pl.DataFrame:
    batch, unread = with_evidence(home, batch, day_first)
    for texts in filter(len, unread):
        result.unreadable_dates += len(texts)
        result.problems.append(
            f"{place}: '{texts[0][:60]}' is not a usable date ({len(texts):,} like it)."
        )
    return batch


def _import_batch(home: Home, batch: pl.DataFrame, result: Imported) -> None:
    seen = sightings(batch)
    result.rows += batch.height
    result.skipped += batch.height - seen.height
    if seen.is_empty():
        return
    stored, corrected = home.database.write_claiming(partial(_store_batch, seen))
    result.corrected += corrected
    result.added += stored.new.height
    result.improved += stored.improved
    result.other_dates += stored.other_dates
    result.set_aside += stored.set_aside


def _store_batch(seen: pl.DataFrame, connection: Connection) -> tuple[StoredArticles, int]:
    """Also returns how many dates were corrected."""
    newest_outlet = connection.scalar(select(func.max(outlets.c.id))) or 0
    seen = seen.with_columns(outlet_id=_outlets(connection, seen))
    claim_sites(connection, seen["site"].unique(), seen["outlet_id"].unique())
    _fill_countries(connection, seen)
    corrected = swap_day_and_month(connection, seen) if "declared_swapped" in seen else 0
    stored = store(connection, seen)
    _store_texts(connection, seen.filter(pl.col("text").str.strip_chars() != ""))
    gained = among(connection, outlets.c.id, stored.new["outlet_id"].unique())
    connection.execute(update(outlets).where(gained, outlets.c.url.is_(None)).values(state="ok"))
    import_id = seen["import_id"][0]
    if import_id:
        created = connection.scalars(select(outlets.c.id).where(outlets.c.id > newest_outlet)).all()
        take_turn(connection)
        credit_import(connection, import_id, stored.new["id"], list(created))
    return stored, corrected


def _fill_countries(connection: Connection, seen: pl.DataFrame) -> None:
    named = (
        seen.filter(pl.col("country") != "")
        .group_by("outlet_id")
        .agg(pl.col("country").mode().min())
    )
    for (country,), own in named.partition_by("country", as_dict=True).items():
        lacking = among(connection, outlets.c.id, own["outlet_id"]) & outlets.c.country.is_(None)
        connection.execute(update(outlets).where(lacking).values(country=country_code(country)))


def _outlets(connection: Connection, seen: pl.DataFrame) -> pl.Series:
    """By name where the file gives one that is known, and otherwise by URL. Missing outlets are
    created.
    """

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
        .agg(
            pl.col("outlet").first(ignore_nulls=True),
            pl.col("language").drop_nulls().mode().min(),
            pl.len(),
        )
    )
    names = set()
    for site, name, language, _ in new_sites.sort("len", "site", descending=[True, False]).rows():
        if name is None or name not in names:
            create_outlet(
                connection,
                site,
                name=name,
                language=language or likely_language(site),
                state="empty",
            )
        names.add(name)
    ids = known(seen)
    return (
        ids
        if not ids.has_nulls()
        else _outlets(
            connection, seen.with_columns(outlet=pl.when(ids.is_not_null()).then("outlet"))
        )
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
        key: {
            "article_id": ids[key],
            "host": site,
            "due_at": None,
            "outcome": "ok",
            "text": text.replace("\0", ""),
        }
        for key, site, text in seen.select("key", "site", "text").rows()
        if key in ids
    }
    put_rows(connection, pages, list(rows.values()))
    enqueue(connection, ARTICLES.name, ids.values())
