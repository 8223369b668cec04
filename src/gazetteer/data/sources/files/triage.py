"""From a listing to what can be read: drops what is not data, and folds or opens what is not one
table per file.
"""

from functools import partial
from typing import Any

import polars as pl
from sqlalchemy import Row

from gazetteer.core.patterns.path_batches import PathBatches, at, folder_of
from gazetteer.data.catalog.path_globs import exclusion
from gazetteer.data.formats import file_name_rules
from gazetteer.data.sources.files.companion_files import join_companions
from gazetteer.data.sources.files.excludes import EXCLUDED
from gazetteer.data.sources.files.folder_datasets import fold_collections, fold_tables
from gazetteer.data.sources.listing_pages import ListingFacts
from gazetteer.data.sources.tables.backend_declaration import scheme_of

#: The tables of each container, where it has been opened.
ContainerParts = dict[str, list[dict[str, str]] | None]

PATH = pl.col("path")
#: Of a member: the file that holds it.
FILE = PATH.str.strip_suffix(("#" + pl.col("part")).fill_null(""))
_NO_TEXT = pl.lit(None, pl.String)
_REASON = pl.col("reason")
_BY_SUFFIX = "Not data, by its suffix"
#: A suffix that more of a source's files bear is believed. In a store, each look is a request.
_MOST_DOUBTED = {"local": 20_000, "store": 1000, "database": 0}
_PARTS = dict.fromkeys(("path", "part", "storage", "format"), pl.String)


def triage(
    batches: PathBatches,
    source: Row[Any],
    facts: ListingFacts,
    parts: ContainerParts,
    inner_sources: list[str],
) -> None:
    """Adds format, storage, part, and `alone` for what never joins a cluster.

    What is left out has a `reason`, and `is_doubted` if it is worth a look at its first bytes.
    `is_container` marks the rows of a file that is known to hold several tables.
    """
    batches.change(partial(_own_files, inner_sources))
    if source.kind == "database":
        storage = pl.when(PATH.is_in(facts.views)).then(pl.lit("view")).otherwise(pl.lit("table"))
        format = pl.lit(scheme_of(source.location))
        batches.change(lambda files: files.with_columns(format=format, storage=storage, alone=True))
    else:
        fold_tables(batches, facts.private)
        batches.change(_by_name)
        fold_collections(batches, source.location.rstrip("/"), facts.private)
        join_companions(batches)
    batches.apply(batches.declare("containers", _parts_frame(parts)), _opened)
    if source.excludes:
        batches.change(partial(_with_excludes, exclusion(source.location, source.excludes)))
    is_rare = partial(_rare_suffixes, _MOST_DOUBTED[source.kind])
    batches.apply(batches.survey("suffixes", ["reason"], _count_suffixes, is_rare), _doubted)
    left_out = list((facts.skipped | facts.unreadable).items())
    reasons = pl.DataFrame(left_out, {"path": pl.String, "reason": pl.String}, orient="row")
    batches.apply(batches.declare("left out", reasons.with_columns(at(PATH))), _with_left_out)


def name_of(path: pl.Expr) -> pl.Expr:
    return path.str.strip_prefix(folder_of(path)).str.strip_prefix("/")


def _own_files(inner_sources: list[str], files: pl.DataFrame) -> pl.DataFrame:
    for inner in inner_sources:
        files = files.filter((inner != PATH) & ~PATH.str.starts_with(f"{inner}/"))
    return files.with_columns(
        format=_NO_TEXT,
        storage=pl.lit("file"),
        part=_NO_TEXT,
        reason=_NO_TEXT,
        alone=False,
        is_sidecar=False,
        is_container=False,
        is_doubted=False,
    )


def _by_name(files: pl.DataFrame) -> pl.DataFrame:
    """Names that differ only in their numbers are judged once."""
    names = files.select(name_of(PATH)).to_series()
    shape = names.zip_with(names.str.starts_with("~"), names.str.replace(r"^[^.]*[0-9][^.]*", "0"))
    shapes = shape.unique().to_list()
    formats = pl.Series(map(file_name_rules.provisional_format, shapes), dtype=pl.String)
    reasons = pl.Series(map(_reason, shapes), dtype=pl.String)
    is_file = pl.col("storage") == "file"
    return files.with_columns(
        format=pl.when(is_file)
        .then(pl.lit(shape).replace_strict(shapes, formats))
        .otherwise("format"),
        reason=pl.when(is_file).then(pl.lit(shape).replace_strict(shapes, reasons)),
        is_sidecar=names.str.contains(file_name_rules.SIDECAR_PATTERN),
    )


def _reason(name: str) -> str | None:
    if file_name_rules.is_sidecar(name):
        return "It describes the data beside it"
    if file_name_rules.has_no_data_suffix(name):
        return f"{_BY_SUFFIX} .{file_name_rules.suffix_of(name)}"
    return "Not data, by its name" if file_name_rules.is_surely_not_data(name) else None


def _parts_frame(parts: ContainerParts) -> pl.DataFrame:
    """A container whose tables are not known has a row without a part."""
    rows: list[tuple[str | None, ...]] = []
    for path, found in parts.items():
        tables = [(path, part["name"], part["storage"], part["format"]) for part in found or ()]
        rows += tables or [(path, None, None, None)]
    return pl.DataFrame(rows, _PARTS, orient="row").with_columns(at(PATH))


def _opened(files: pl.DataFrame, parts: pl.DataFrame) -> pl.DataFrame:
    is_opened = PATH.is_in(parts["path"].implode())
    is_overruled = is_opened & _REASON.str.starts_with(_BY_SUFFIX)
    return (
        files.with_columns(reason=pl.when(is_overruled).then(_NO_TEXT).otherwise("reason"))
        .with_columns(is_container=is_opened & _REASON.is_null())
        .join(parts.select(list(_PARTS)), on="path", how="left", suffix="_held")
        .with_columns(
            path=pl.concat_str("path", "part_held", separator="#", ignore_nulls=True),
            part="part_held",
            storage=pl.coalesce("storage_held", "storage"),
            format=pl.coalesce("format_held", "format"),
        )
        .drop("part_held", "storage_held", "format_held")
        .unique("path")
        .sort("path")
    )


def _with_excludes(excluded: str, files: pl.DataFrame) -> pl.DataFrame:
    return files.with_columns(
        pl.col("is_container") & ~FILE.str.contains(excluded),
        reason=pl.when(PATH.str.contains(excluded)).then(pl.lit(EXCLUDED)).otherwise("reason"),
    )


def _count_suffixes(files: pl.DataFrame) -> pl.DataFrame:
    return files.filter(_REASON.str.starts_with(_BY_SUFFIX)).group_by(key=_REASON.hash()).len()


def _rare_suffixes(most: int, counts: pl.DataFrame) -> pl.DataFrame:
    return counts.filter(pl.col("len").sum().over("key") <= most).select("key").unique()


def _doubted(files: pl.DataFrame, suffixes: pl.DataFrame) -> pl.DataFrame:
    return files.with_columns(is_doubted=_REASON.hash().is_in(suffixes["key"].implode()))


def _with_left_out(files: pl.DataFrame, left_out: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([files, left_out.select("path", "reason")], how="diagonal")
