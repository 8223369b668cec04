"""Files that belong to another, whose stamp then changes with theirs."""

import re
from functools import partial

import polars as pl

from gazetteer.core.patterns.path_batches import PathBatches, folder_of, starting_with
from gazetteer.data.formats.format_declaration import FORMATS, Format

_PATH, _STAMP = pl.col("path"), pl.col("stamp")
_JOURNAL = r"(-wal|-shm|-journal|\.wal)$"


def join_companions(batches: PathBatches) -> None:
    sidecars = batches.survey("sidecars", ["path", "stamp", "is_sidecar"], _sidecars, _by_folder)
    batches.apply(sidecars, _with_sidecars)
    journals = batches.survey("journals", ["path", "size", "modified_at"], _journals, _of_databases)
    batches.apply(journals, _with_journals)
    for format in FORMATS.all().values():
        if format.companions:
            gather, columns = partial(_parts, format), ["path", "stamp", "format"]
            sets = batches.survey(f"{format.name} parts", columns, gather, _whole_sets)
            batches.apply(sets, partial(_with_parts, format))


def _sidecars(files: pl.DataFrame) -> pl.DataFrame:
    folder = folder_of(_PATH)
    return files.filter("is_sidecar").select("stamp", folder=folder, key=folder.hash())


def _by_folder(sidecars: pl.DataFrame) -> pl.DataFrame:
    stamps = sidecars.group_by("key", "folder").agg(_STAMP.sum())
    return stamps.with_columns(starting_with(pl.col("folder") + "/"))


def _with_sidecars(files: pl.DataFrame, stamps: pl.DataFrame) -> pl.DataFrame:
    """A reading includes what a README beside or just above the file says, so it is stale when that
    changes.
    """
    beside, above = (
        folder.replace_strict(stamps["folder"], stamps["stamp"], default=0)
        for folder in (folder_of(_PATH), folder_of(folder_of(_PATH)))
    )
    return files.with_columns(_STAMP + beside + above)


def _journals(files: pl.DataFrame) -> pl.DataFrame:
    """The journals; and the files that have one here, or may have one in the next batch."""
    journals = files.filter(_PATH.str.contains(_JOURNAL))
    journals = journals.with_columns(database=_PATH.str.replace(_JOURNAL, ""))
    may_have_one = _PATH.is_in(journals["database"].implode()) | (_PATH.max() < _PATH + "/")
    found = pl.concat([journals, files.filter(may_have_one).with_columns(database=_PATH)])
    return found.with_columns(key=pl.col("database").hash())


def _of_databases(files: pl.DataFrame) -> pl.DataFrame:
    is_database = pl.col("database") == _PATH
    return files.filter(is_database.any().over("key"), ~is_database)


def _with_journals(files: pl.DataFrame, journals: pl.DataFrame) -> pl.DataFrame:
    """A database's latest changes are in the log beside it."""
    # Not by its stamp: merely reading the database can touch the log's change time.
    written = (pl.col("modified_at").fill_null(0) * 1e6).cast(pl.Int64) + pl.col("size")
    logs = journals.filter(_PATH.str.ends_with("wal")).group_by("database").agg(stamp=written.sum())
    is_journal = _PATH.is_in(journals["path"].implode())
    return files.with_columns(
        _STAMP + _PATH.replace_strict(logs["database"], logs["stamp"], default=0),
        reason=pl.when(is_journal).then(pl.lit("A database's journal")).otherwise("reason"),
    )


def _roles(format: Format) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    """Whether a file is the main one, whether it may belong to one, and the key that they share."""
    suffix = "(?i)\\.(?:" + "|".join(map(re.escape, format.companions)) + ")$"
    is_main = pl.col("format").eq_missing(format.name)
    stem = pl.when(is_main).then(_PATH.str.replace(r"\.[^./]*$", ""))
    return is_main, _PATH.str.contains(suffix), stem.otherwise(_PATH.str.replace(suffix, "")).hash()


def _parts(format: Format, files: pl.DataFrame) -> pl.DataFrame:
    is_main, is_part, key = _roles(format)
    return files.filter(is_main | is_part).select("stamp", key=key, is_main=is_main)


def _whole_sets(files: pl.DataFrame) -> pl.DataFrame:
    parts = files.filter(pl.col("is_main").any().over("key"), ~pl.col("is_main"))
    return parts.group_by("key").agg(_STAMP.sum())


def _with_parts(format: Format, files: pl.DataFrame, sets: pl.DataFrame) -> pl.DataFrame:
    """A Shapefile is several files, and is stale when any of them changes."""
    is_main, is_part, key = _roles(format)
    added = key.replace_strict(sets["key"], sets["stamp"], default=None)
    reason = pl.lit(f"A part of the {format.name} dataset beside it")
    return files.with_columns(
        _STAMP + pl.when(is_main).then(added).fill_null(0),
        reason=pl.when(is_part & added.is_not_null()).then(reason).otherwise("reason"),
    )
