"""Random ids that no single name gives away, such as `a3f9c1` or `Xk3Pq9Zt`. Their siblings do."""

import polars as pl

from gazetteer.core.patterns.path_batches import PathBatches, sketch, variety, with_rows
from gazetteer.core.patterns.slots import CLOSE, HEX, OPEN, UUID

#: Letters and digits that take turns.
SCRAMBLED = "[0-9][A-Za-z]+[0-9]|[A-Za-z][0-9]+[A-Za-z]"
_UNDERSTOOD = f"(?i:[0-9]T[0-9]+Z?|{UUID}|(?:^|[^0-9a-z])(?:{HEX})(?:[^0-9a-z]|$))"
_TOKEN = "[A-Za-z0-9]+"
_LEAST_SPELLINGS, _LEAST_LENGTH = 5, 4
_MARKED, _NAME, _PIECE, _KIN = pl.col("marked"), pl.col("name"), pl.col("piece"), pl.col("kin")


def mark_random_ids(batches: PathBatches) -> None:
    """Marks the piece of a file's name that has one length among its siblings, but nearly never the
    same letters.
    """
    odd = batches.survey("odd names", ["marked"], _kins, _odd_kins)
    ids = batches.survey("random ids", ["marked"], _spellings, _random_pieces, given=odd)
    batches.apply(ids, _with_ids_marked)


def _with_kin(files: pl.DataFrame) -> pl.DataFrame:
    """Files are kin if their folders differ only in numbers, and their names only in words.

    Spark's names are understood as they are.
    """
    files = (
        files.select("marked")
        .with_row_index("row")
        .filter(~_MARKED.str.contains("/(?i:part)[-_.][^/]*$"))
        .with_columns(folder=_MARKED.str.replace("[^/]*$", ""))
        .with_columns(name=_MARKED.str.strip_prefix(pl.col("folder")))
    )
    folders = files["folder"].rle()
    shapes = folders.struct["value"].str.replace_all("[0-9]+", "0").hash()
    above = shapes.gather(files["folder"].rle_id())
    return files.with_columns(kin=_NAME.str.replace_all(_TOKEN, "a").hash(1) ^ pl.lit(above))


def _kins(files: pl.DataFrame) -> pl.DataFrame:
    files = _with_kin(files)
    scrambled = files.filter(_NAME.str.contains(SCRAMBLED))
    odd = scrambled.filter(_NAME.str.replace_all(_UNDERSTOOD, " ").str.contains(SCRAMBLED))
    kins = files.select(key=_KIN.unique())
    return kins.with_columns(is_odd=pl.col("key").is_in(odd["kin"].implode()))


def _odd_kins(kins: pl.DataFrame) -> pl.DataFrame:
    return kins.filter("is_odd").select(pl.col("key").unique())


def _pieces(files: pl.DataFrame, kins: pl.Series) -> pl.DataFrame:
    return (
        _with_kin(files)
        .filter(_KIN.is_in(kins.implode()), ~_NAME.str.contains(OPEN))
        .select("row", "kin", "folder", piece=_NAME.str.extract_all(f"{_TOKEN}|[^A-Za-z0-9]+"))
        .explode("piece")
        .with_columns(place=pl.int_range(pl.len()).over("row"), length=_PIECE.str.len_bytes())
        .with_columns(key=pl.struct("kin", "place", "length").hash())
    )


def _spellings(files: pl.DataFrame, odd: pl.DataFrame) -> pl.DataFrame:
    return (
        _pieces(files, odd["key"])
        .filter(pl.col("length") >= _LEAST_LENGTH)
        .with_columns(
            spelling=_PIECE.str.replace_all("[0-9]+", "0"), scrambled=_PIECE.str.contains(SCRAMBLED)
        )
        .group_by("key", "kin")
        .agg(pl.len(), pl.col("scrambled").sum(), sketch(pl.col("spelling")), sketch(_PIECE))
    )


def _random_pieces(spellings: pl.DataFrame) -> pl.DataFrame:
    spelled = pl.col("spelling")
    return (
        spellings.group_by("key", "kin")
        .agg(
            pl.col("len", "scrambled").sum(),
            variety(spelled).alias("spelling"),
            piece=variety(_PIECE),
        )
        .filter(
            spelled >= _LEAST_SPELLINGS,
            spelled >= _PIECE.sqrt(),
            3 * pl.col("scrambled") > pl.col("len"),
        )
        .select("key", "kin")
    )


def _with_ids_marked(files: pl.DataFrame, ids: pl.DataFrame) -> pl.DataFrame:
    is_id = pl.col("key").is_in(ids["key"].implode())
    found = (
        _pieces(files, ids["kin"])
        .with_columns(piece=pl.when(is_id).then(OPEN + _PIECE + CLOSE).otherwise(_PIECE))
        .group_by("row")
        .agg(marked=pl.col("folder").first() + _PIECE.str.join(""))
    )
    return with_rows(files, found)
