"""Folds into one row the files of a dataset that is a whole folder: a Delta table, or images."""

from collections.abc import Collection
from functools import partial

import polars as pl

from gazetteer.core.patterns.path_batches import (
    ONE_KEY,
    Application,
    PathBatches,
    Verdict,
    at,
    folder_of,
    starting_with,
)
from gazetteer.data.formats.format_declaration import HIDDEN_PATH, forgiving, table_folders
from gazetteer.data.sources.files.file_collections import collection_roots, possible_roots

_PATH, _ROOT, _FOLDER = pl.col("path"), pl.col("root"), pl.col("folder")


def innermost(folders: Collection[str]) -> pl.Expr:
    """The longest of the folders that hold each path, or null."""
    starts = [f"\0{folder}/" for folder in folders]
    inside = ("\0" + _PATH).str.extract_many(starts, overlapping=True)
    return inside.list.last().str.slice(1).str.strip_suffix("/")


def fold_tables(batches: PathBatches, private: Collection[int]) -> None:
    """`private` has the numbers of the accesses that shut someone out."""
    roots = batches.survey("table folders", ["path"], _marked_folders, _table_roots)
    _fold(batches, roots, _in_tables, private)


def _marked_folders(files: pl.DataFrame) -> pl.DataFrame:
    found = [pl.DataFrame()]
    for format, folder in table_folders().items():
        if folder.is_collection:
            continue
        with forgiving(format):
            marker = f"/(?:{folder.marker})$"
            logs = files.filter(_PATH.str.contains(marker))
            if logs.height:
                roots = logs.select(root=_PATH.str.extract(f"(?s)^(.*){marker}").unique())
                found.append(roots.with_columns(ONE_KEY, format=pl.lit(format)))
    return pl.concat(found, how="diagonal")


def _table_roots(marked: pl.DataFrame) -> pl.DataFrame:
    found = []
    for format, folder in table_folders().items():
        roots = marked.filter(format=format)
        if folder.nests:
            roots = roots.filter(~folder_of(_ROOT).is_in(roots["root"].implode()))
        found.append(roots)
    return pl.concat(found).unique("root", keep="first").with_columns(starting_with(_ROOT + "/"))


def _in_tables(files: pl.DataFrame, roots: pl.DataFrame) -> pl.DataFrame:
    root = files.select(innermost(roots["root"].to_list())).to_series()
    return files.with_columns(
        root=root, format=root.replace_strict(roots["root"], roots["format"], default=None)
    )


def fold_collections(batches: PathBatches, location: str, private: Collection[int]) -> None:
    """The images or sounds of a folder become one row. The other files there stay as they are."""
    for format, folder in table_folders().items():
        if not folder.is_collection:
            continue
        is_alike = _PATH.str.contains(f"/(?:{folder.marker})$") & pl.col("reason").is_not_null()
        is_alike &= ~_PATH.str.strip_prefix(location).str.contains(HIDDEN_PATH)
        possible = batches.survey(
            f"{format} folders",
            ["path", "reason"],
            partial(_count_alike, is_alike),
            partial(_possible, location),
        )
        roots = batches.survey(
            f"{format} collections",
            ["path", "reason", "format", "storage"],
            partial(_count_all, is_alike),
            partial(_collections, location),
            given=possible,
        )
        _fold(batches, roots, partial(_in_collections, is_alike, format), private)


def _count_alike(is_alike: pl.Expr, files: pl.DataFrame) -> pl.DataFrame:
    alike = files.drop_nulls("reason").filter(is_alike)
    return _counted(alike.select(folder=folder_of(_PATH)), "alike")


def _counted(folders: pl.DataFrame, what: str) -> pl.DataFrame:
    return folders.group_by("folder").len().with_columns(ONE_KEY, what=pl.lit(what))


def _by_folder(counts: pl.DataFrame, what: str) -> dict[str, int]:
    return dict(counts.filter(what=what).group_by("folder").agg(pl.col("len").sum()).rows())


def _possible(location: str, counts: pl.DataFrame) -> pl.DataFrame:
    folders = possible_roots(location, _by_folder(counts, "alike"))
    found = pl.DataFrame({"folder": folders}, {"folder": pl.String})
    return found.with_columns(ONE_KEY, *starting_with(_FOLDER))


def _count_all(is_alike: pl.Expr, files: pl.DataFrame, possible: pl.DataFrame) -> pl.DataFrame:
    others = files.filter(pl.col("reason").is_null()).drop_nulls("format")
    others = others.select(folder=folder_of(_PATH), root=innermost(possible["folder"].to_list()))
    # Of the files further down, it only matters that they are.
    place = pl.when(_FOLDER == _ROOT).then(_ROOT).otherwise(_ROOT + "/")
    tables = files.filter(storage="table").select(folder="path")
    return pl.concat(
        [
            _count_alike(is_alike, files),
            _counted(others.select(folder=place).drop_nulls(), "other"),
            _counted(tables, "table"),
        ]
    )


def _collections(location: str, counts: pl.DataFrame) -> pl.DataFrame:
    found = collection_roots(location, _by_folder(counts, "alike"), _by_folder(counts, "other"))
    roots = pl.DataFrame(
        list(found.items()), {"folder": pl.String, "root": pl.String}, orient="row"
    )
    is_taken = _ROOT.is_in(list(_by_folder(counts, "table")))
    return roots.filter(~is_taken).with_columns(ONE_KEY, *starting_with(_FOLDER + "/"))


def _in_collections(
    is_alike: pl.Expr, format: str, files: pl.DataFrame, roots: pl.DataFrame
) -> pl.DataFrame:
    root = folder_of(_PATH).replace_strict(roots["folder"], roots["root"], default=None)
    return files.with_columns(root=pl.when(is_alike).then(root), format=pl.lit(format))


def _fold(
    batches: PathBatches, roots: Verdict, placed: Application, private: Collection[int]
) -> None:
    """`placed` gives each file the `root` that it belongs to, if any, and the `format` of that."""

    def gather(files: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
        return _summed(private, placed(files, own).drop_nulls("root"))

    def decide(sums: pl.DataFrame) -> pl.DataFrame:
        return _summed(private, sums).with_columns(at(_ROOT))

    def without_parts(files: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
        return files.filter(placed(files, own)["root"].is_null())

    columns = ["path", "size", "modified_at", "stamp", "access", "reason"]
    folded = batches.survey(f"{roots.name}, folded", columns, gather, decide, given=roots)
    batches.apply(roots, without_parts)
    batches.apply(folded, _with_folded)


def _summed(private: Collection[int], files: pl.DataFrame) -> pl.DataFrame:
    """Takes files in order, or its own results."""
    access = pl.col("access")
    return (
        files.group_by("root", "format")
        .agg(
            pl.col("size", "stamp").sum(),
            pl.col("modified_at").max(),
            strictest(access, private),
        )
        .with_columns(key=_ROOT.hash())
    )


def strictest(access: pl.Expr, private: Collection[int]) -> pl.Expr:
    """An aggregate: the last access that shuts someone out, or else the last."""
    return pl.coalesce(access.filter(access.is_in(list(private))).last(), access.last())


def _with_folded(files: pl.DataFrame, folded: pl.DataFrame) -> pl.DataFrame:
    tables = folded.select(
        "size",
        "stamp",
        "modified_at",
        "access",
        "format",
        path="root",
        storage=pl.lit("table"),
        alone=True,
    )
    return pl.concat([files, tables], how="diagonal").sort("path")
