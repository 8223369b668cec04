"""Cuts a path into a skeleton and slots: the pieces that may vary between files of one family."""

import polars as pl

SLOT = "\0"
# Noncharacters, which no name should hold. Marks stand in for the look-behind that Polars'
# expressions lack.
OPEN, CLOSE = "\ufdd0", "\ufdd1"
_OPEN_DATE, _CLOSE_DATE = "\ufdd2", "\ufdd3"
# `\b` sees no boundary at an underscore.
_UNDERSCORE = "\ufdd4"
_MARKS = OPEN + CLOSE + _OPEN_DATE + _CLOSE_DATE

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: f"{number:02}"
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
} | {"sept": "09"}
_COMPASS = "(?:(?:north|south)?(?:east|west)|north|south|central)"
_AREA = "(?:us|eu|ap|sa|ca|me|af|cn|il|asia|europe|australia|northamerica|southamerica)"
REGION = (
    f"{_AREA}-(?:gov-)?{_COMPASS}(?:-?[0-9][a-f]?)?|{_COMPASS}(?:us|europe|asia)[0-9]?|emea|apac"
    "|amer|latam|us|eu|uk"
)
UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
DOMAIN = r"(?:[a-z0-9-]+\.){2,}(?:com|net|org|io|internal|local|lan|corp)"
_EMAIL = r"[\w.+'-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}"
COMPRESSION = r"\.(?:gz|bz2|zst|xz)"
HEX = "0x[0-9a-f]+|[0-9a-f]{7,}"
#: What Hive and Spark call the folder of the rows whose partition key is null.
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PAIR = "(?:sub|subject|ses|session|run)-[A-Za-z0-9]+"
_WORD = rf"(?-u:\b)(?i-u:{UUID}|{HEX}|v[0-9]+(?:\.[0-9]+)*|{REGION})(?-u:\b)"
_VARIABLE = f"{OPEN}[^{CLOSE}/]*{CLOSE}|{_OPEN_DATE}[a-zA-Z0-9]+{_CLOSE_DATE}|{_WORD}|[0-9]+"


def words(*lines: str) -> frozenset[str]:
    return frozenset(word for line in lines for word in line.split())


def mark_pairs(paths: pl.Series) -> pl.Series:
    """`sub-a/sub-a_task-rest_events.tsv`: a name that repeats its folder's `key-value` is made of
    such pairs.
    """
    rows = paths.str.contains(f"/{_PAIR}/(?:.*/)?{_PAIR}_[^/]*$").arg_true()
    if rows.is_empty():
        return paths
    path, pair = pl.col("path"), "/" + pl.col("path").str.extract(f"/({_PAIR})_[^/]*$") + "/"
    start = path.str.splitn(pair, 2).struct.field("field_0")
    rest = path.str.strip_prefix(start).str.replace_all(
        r"([/_][a-z]+-)([A-Za-z0-9]+)", f"${{1}}{OPEN}${{2}}{CLOSE}"
    )
    found = pl.DataFrame({"path": paths.gather(rows)}).select(start + rest).to_series()
    return paths.clone().scatter(rows, found)


def cut(paths: pl.Series, *, compression_varies: bool) -> pl.DataFrame:
    """For each path: its `skeleton`, and the `values` of its slots.

    Each distinct folder and name is cut once.
    """
    folders = paths.str.replace(r"[^/]*$", "")
    names = pl.select(pl.lit(paths).str.strip_prefix(pl.lit(folders).str.head(-1))).to_series()
    text = pl.col("text")
    folder = text.str.replace_all(rf"={OPEN}?([^/{CLOSE}]*){CLOSE}?/", f"={OPEN}${{1}}{CLOSE}/")
    folder = folder.str.replace_all(f"/({DOMAIN}|{_EMAIL})/", f"/{OPEN}${{1}}{CLOSE}/").str.head(-1)
    spark_name = r"^(/part[-_.])([0-9]+[-_][^.=]*[a-z][^.=]*)"
    name = text.str.replace(spark_name, f"${{1}}{OPEN}${{2}}{CLOSE}")
    name = name.str.replace(
        rf"^/({_EMAIL})(\.[a-z]{{3,7}}(?:{COMPRESSION})?)$", f"/{OPEN}${{1}}{CLOSE}${{2}}"
    )
    if compression_varies:
        name = name.str.replace(f"({COMPRESSION})?$", f"{OPEN}${{1}}{CLOSE}")
    above, own = _cut_distinct(folders, folder), _cut_distinct(names, name)
    values = pl.concat_list(pl.lit(above["values"]), pl.lit(own["values"]))
    return pl.select(skeleton=above["skeleton"] + own["skeleton"], values=values)


def _cut_distinct(texts: pl.Series, marked: pl.Expr) -> pl.DataFrame:
    distinct = texts.unique().to_frame("text").with_columns(prepared=_prepared(marked))
    found = distinct.select(
        "text",
        skeleton=pl.col("prepared").str.replace_all(_VARIABLE, SLOT),
        values=pl.col("prepared").str.extract_all(_VARIABLE).list.eval(unmarked(pl.element())),
    )
    return texts.to_frame("text").join(found, on="text", how="left", maintain_order="left")


def _prepared(marked: pl.Expr) -> pl.Expr:
    """Marks dates that are glued to letters, but only as whole words: a hash can hold `dec` or
    `feb` too.
    """
    month, year = f"((?i-u:{'|'.join(MONTHS)}))", "(?:19|20)[0-9]{2}"
    words_with_dates = (
        f"({year}|[0-9]{{2}}|){month}((?:[0-9]{{2}})?(?:{year})?)",
        f"([0-9]){month}({year})",
        f"((?i-u:[a-f]{{1,4}}))({year}[01][0-9][0-3][0-9])()",
    )
    marked = marked.str.replace_all("_", _UNDERSCORE, literal=True)
    for word in words_with_dates:
        marked = marked.str.replace_all(
            rf"(?-u:\b){word}(?-u:\b)", f"${{1}}{_OPEN_DATE}${{2}}{_CLOSE_DATE}${{3}}"
        )
    return marked


def skeleton(marked: pl.Expr) -> pl.Expr:
    return _prepared(marked).str.replace_all(_VARIABLE, SLOT)


def whole_skeleton(marked: pl.Series) -> pl.Series:
    """As the grouping sees a path: with partitions and Spark's names as slots too."""
    return pl.select(
        unmarked(pl.lit(cut(marked, compression_varies=False)["skeleton"]))
    ).to_series()


def unmarked(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many([*_MARKS, _UNDERSCORE], [""] * len(_MARKS) + ["_"])
