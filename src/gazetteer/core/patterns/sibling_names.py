"""Names that vary like a number does. No single path shows that; its siblings do."""

from functools import partial

import polars as pl

from gazetteer.core.patterns.path_batches import (
    PathBatches,
    sketch,
    starting_with,
    variety,
    with_rows,
)
from gazetteer.core.patterns.slots import CLOSE, DOMAIN, OPEN, skeleton, words

#: File names that say nothing, so that the folder names the table.
GENERIC_NAMES = words(
    "data dataset table part file output out export dump extract result results records rows "
    "latest current",
    "index schema metadata manifest config package snapshot full all train test chunk shard season",
)
_MANY_FOLDERS, _FEW_FILES, _LEAST_SHARE = 4, 8, 0.3
_MARKED, _PATH, _FOLDER = pl.col("marked"), pl.col("relative"), pl.col("folder")
_COLUMNS = ["relative", "marked", "alike"]
_NAME = (
    r"(?P<prefix>[a-z]+[_-])?(?P<stem>\p{Lu}(?:[^/0-9=]|&#[0-9]+;)*?(?:[_-](?P<id>[0-9]{1,7}))?)"
)
#: What sets a name apart from others in its folder.
_SORT = ["key", "is_code", "length", "has_id"]


def mark_siblings(batches: PathBatches, root: str) -> None:
    """Also sets `alike`: whether the file's folder is one of many that hold the same files."""
    for depth in (1, 2):
        _mark_folders(batches, root, depth)
    batches.apply(batches.survey("names", ["marked"], _count_names, _varying), _with_names_marked)


def _mark_folders(batches: PathBatches, root: str, depth: int) -> None:
    """`players/{name}/gw.csv`: many folders each hold the same few files, and none of those is a
    partition.
    """
    parents = batches.survey(
        f"repeated files {depth}", _COLUMNS, partial(_repeats, depth), partial(_parents, root)
    )
    alike = batches.survey(
        f"alike folders {depth}", _COLUMNS, partial(_folders, depth), _alike, given=parents
    )
    batches.apply(alike, partial(_with_folders_marked, depth))


def _candidates(files: pl.DataFrame, depth: int) -> pl.DataFrame:
    """The files whose folder, so far above them, may be a name.

    A `family` has the same path below it, and the same skeleton above, which is its `key`.
    """
    below = "[^/0-9=]+/" * (depth - 1) + r"(?P<stem>[^/0-9.]+)(?:\.[^/]*)?"
    shape = rf"(?s)^(?P<parent>.*)/(?P<folder>[^/={OPEN}]*\pL[^/={OPEN}]*)/(?P<rest>{below})$"
    rows = files.select(_COLUMNS).with_row_index("row")
    rows = rows.filter(~pl.col("alike"), _MARKED.str.contains(r"/[^/0-9.]+(?:\.[^/]*)?$"))
    if rows.is_empty():
        return rows
    return (
        rows.select("row", "relative", _MARKED.str.extract_groups(shape).struct.unnest())
        .drop_nulls("stem")
        .filter(
            ~pl.col("stem").str.to_lowercase().is_in(GENERIC_NAMES), ~_FOLDER.str.contains(DOMAIN)
        )
        .with_columns(key=skeleton(pl.col("parent")).hash(), place=_above(_PATH, depth))
        .with_columns(family=pl.struct("key", "rest").hash())
    )


def _above(path: pl.Expr, levels: int) -> pl.Expr:
    return path.str.replace(f"(?:/[^/]*){{{levels}}}$", "")


def _some(values: pl.Expr) -> pl.Expr:
    """As many as it takes to tell whether they are many."""
    return values.unique().sort().head(_MANY_FOLDERS)


def _repeats(depth: int, files: pl.DataFrame) -> pl.DataFrame:
    rows = _candidates(files, depth)
    if rows.is_empty():
        return rows
    places = rows.select(
        key="family", above="key", start=_above(pl.col("place"), 1) + "/", folder=_FOLDER.hash()
    )
    return places.group_by("key", "above", "start").agg(_some(_FOLDER)).explode("folder")


def _parents(root: str, repeats: pl.DataFrame) -> pl.DataFrame:
    many = repeats.filter(_FOLDER.n_unique().over("key") >= _MANY_FOLDERS)
    return many.drop("folder").unique().with_columns(starting_with(root + pl.col("start")))


def _folders(depth: int, files: pl.DataFrame, parents: pl.DataFrame) -> pl.DataFrame:
    """A row for each folder in those parents, with the number of files that it has `held`; and one
    for each candidate.
    """
    starts = ("\0" + parents["start"].unique()).to_list()
    inside = files.select(
        "relative", start=("\0" + _PATH).str.extract_many(starts, overlapping=True)
    )
    inside = inside.explode("start").with_columns(pl.col("start").str.slice(1))
    child = _PATH.str.strip_prefix(pl.col("start")).str.extract("^([^/]*)/")
    sizes = (
        inside.group_by("start", child=child)
        .len("held")
        .drop_nulls()
        .join(parents.select("start", key="above").unique(), on="start")
        .select(
            "key",
            "held",
            parent=pl.col("start").hash(),
            place=pl.concat_str("start", "child").hash(),
        )
    )
    rows = _candidates(files, depth)
    if rows.is_empty():
        return sizes
    rows = rows.filter(pl.col("family").is_in(parents["key"].implode())).select(
        "key", "family", pl.col("parent", "place").hash(), folder=skeleton("/" + _FOLDER).hash()
    )
    return pl.concat([sizes, rows], how="diagonal")


def _alike(folders: pl.DataFrame) -> pl.DataFrame:
    if "family" not in folders.columns:
        return pl.DataFrame()
    held, siblings = pl.col("held"), pl.col("siblings")
    sizes = folders.drop_nulls("held").group_by("key", "parent", "place").agg(held.sum())
    sizes = sizes.select("key", "place", "held", siblings=pl.len().over("key", "parent"))
    return (
        folders.drop_nulls("family")
        .drop("held")
        .join(sizes, on=["key", "place"], how="left")
        .with_columns(siblings / pl.len().over("family", "parent"))
        .group_by("key", "family")
        .agg(
            is_alike=(held.median() <= _FEW_FILES) & (pl.len() >= _LEAST_SHARE * siblings.sum()),
            is_free_text=_FOLDER.n_unique() >= _MANY_FOLDERS,
        )
        .filter("is_alike")
    )


def _with_folders_marked(depth: int, files: pl.DataFrame, families: pl.DataFrame) -> pl.DataFrame:
    rows = _candidates(files, depth)
    if rows.is_empty():
        return files
    rows = rows.join(families, on="family")
    marked = pl.format(f"{{}}/{OPEN}{{}}{CLOSE}/{{}}", "parent", "folder", "rest")
    files = with_rows(files, rows.filter("is_free_text").select("row", marked=marked))
    return with_rows(files, rows.select("row", alike="is_alike"))


def _names(files: pl.DataFrame) -> pl.DataFrame:
    """The files that may lie in a folder of station codes, of `Some_Name_123`, or of
    `folder_Some_Name`.
    """
    rows = files.select("marked").with_row_index("row")
    rows = rows.filter(_MARKED.str.contains(f"/{_NAME}\\.[^/]*$"))
    if rows.is_empty():
        return rows
    shape = rf"(?s)^(?P<folder>.*/){_NAME}(?P<suffix>\.\w+[^/\s_-]*)$"
    stem = pl.col("stem")
    is_code = stem.str.contains("^[A-Z]{2,4}$")
    return (
        rows.select("row", _MARKED.str.extract_groups(shape).struct.unnest())
        .drop_nulls("stem")
        .with_columns(
            key=pl.struct("folder", "prefix", "suffix").hash(),
            is_code=is_code,
            length=stem.str.len_chars() * is_code,
            has_id=pl.col("id").is_not_null(),
        )
    )


def _count_names(files: pl.DataFrame) -> pl.DataFrame:
    rows = _names(files)
    if rows.is_empty():
        return rows
    rows = rows.with_columns(
        text=pl.when("has_id").then(pl.col("stem").str.strip_chars_end("0123456789")),
        repeats_folder=_FOLDER.str.ends_with("/" + pl.col("prefix").str.head(-1) + "/"),
    )
    return rows.group_by(*_SORT, "repeats_folder").agg(
        pl.len(), sketch(pl.col("text")), sketch(pl.col("id"))
    )


def _varying(counts: pl.DataFrame) -> pl.DataFrame:
    count, has_id, distinct = pl.col("len"), pl.col("has_id"), pl.col("distinct")
    sorts = counts.group_by(*_SORT, "repeats_folder").agg(
        count.sum(), distinct=pl.min_horizontal(variety(pl.col("text")), variety(pl.col("id")))
    )
    return sorts.filter(
        (pl.col("is_code") & (count >= 5) & (count >= 0.8 * count.sum().over("key")))
        | (has_id & (distinct >= 20) & (distinct >= 0.8 * count))
        | (pl.col("repeats_folder") & ~has_id & (count.sum().over("key", "has_id") >= 10))
    ).select(_SORT)


def _with_names_marked(files: pl.DataFrame, varying: pl.DataFrame) -> pl.DataFrame:
    prefix = pl.col("prefix").fill_null("")
    marked = pl.format(f"{{}}{{}}{OPEN}{{}}{CLOSE}{{}}", "folder", prefix, "stem", "suffix")
    rows = _names(files).join(varying, on=_SORT, how="semi")
    return with_rows(files, rows.select("row", marked=marked))
