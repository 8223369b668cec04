"""What new titles teach: how an outlet signs and labels them, and how words are usually spelled."""

from collections import Counter

import polars as pl
from sqlalchemy import BigInteger, Connection, select, type_coerce, update

from gazetteer.core.db.dataframes import insert_frame, read_frame
from gazetteer.core.db.scoped_writes import own_lane
from gazetteer.core.text.word_columns import fold
from gazetteer.news.articles.id_ranges import batches_of, reindex_outlet
from gazetteer.news.dates.stamps import DAY
from gazetteer.news.db_schema import articles, outlets, spellings
from gazetteer.news.headlines.brands import endings
from gazetteer.news.headlines.outlet_labels import candidates, find_labels
from gazetteer.news.headlines.tokeniser import MAX_WORD_LENGTH, spelled_out
from gazetteer.news.index.article_frames import HAS_ENDING
from gazetteer.news.index.article_lookup import PUBLISHED

_LEAST_SIGNED = 5
_LEAST_SIGNED_SHARE = 0.2
_ENOUGH_TITLES = 500
_MAX_BRANDS = 20
_TITLES_FOR_LABELS = 2000
_MAX_LABELS = 50


def learn_from_titles(connection: Connection, titled: pl.DataFrame) -> None:
    """Takes `outlet_id` and `title`."""
    if not titled.is_empty():
        _learn_brands(connection, titled)
        for outlet_id in _with_repeated_pieces(titled):
            learn_labels(connection, outlet_id)
        _learn_spellings(connection, titled["title"])


def _learn_brands(connection: Connection, titled: pl.DataFrame) -> None:
    for (outlet_id,), own in titled.unique().partition_by("outlet_id", as_dict=True).items():
        shared = _shared_endings(own["title"])
        if not shared:
            continue
        known = connection.execute(
            select(outlets.c.brands).where(outlets.c.id == outlet_id)
        ).scalar_one()
        learned = sorted(shared - set(known))
        if learned and own.height < _ENOUGH_TITLES:
            # One poll's few titles may all end in the story of the day.
            latest = _latest_titles(connection, outlet_id, _ENOUGH_TITLES)["title"]
            learned = sorted(_shared_endings(latest).intersection(learned))
        if learned and len(known) < _MAX_BRANDS:
            connection.execute(
                update(outlets).where(outlets.c.id == outlet_id).values(brands=known + learned)
            )
            reindex_outlet(connection, outlet_id)


def _shared_endings(titles: pl.Series) -> set[str]:
    signed = titles.filter(titles.str.contains(HAS_ENDING))
    least = max(_LEAST_SIGNED, _LEAST_SIGNED_SHARE * len(titles))
    if len(signed) < least:
        return set()
    seen = Counter(key for title in signed for _, key in endings(title) if key)
    return {key for key, count in seen.items() if count >= least}


def _with_repeated_pieces(titled: pl.DataFrame) -> list[int]:
    """The outlets whose new titles may hold a label.

    Only these are worth a look at their older ones.
    """
    found = candidates(titled.with_columns(titles=pl.len().over("outlet_id")))
    repeated = found.filter(
        pl.len().over("outlet_id", "label") >= pl.max_horizontal(2, pl.col("titles") // 100)
    )
    return repeated["outlet_id"].unique().to_list()


def learn_labels(connection: Connection, outlet_id: int) -> None:
    known = connection.execute(
        select(outlets.c.labels).where(outlets.c.id == outlet_id)
    ).scalar_one()
    learned = find_labels(_latest_titles(connection, outlet_id, _TITLES_FOR_LABELS)) - set(known)
    if learned and len(known) < _MAX_LABELS:
        connection.execute(
            update(outlets).where(outlets.c.id == outlet_id).values(labels=known + sorted(learned))
        )
        reindex_outlet(connection, outlet_id)


def _latest_titles(connection: Connection, outlet_id: int, most: int) -> pl.DataFrame:
    """Distinct, each with its `path` and `day`."""
    columns = select(*articles.c["title", "path"], type_coerce(PUBLISHED, BigInteger).label("day"))
    titles = read_frame(connection, columns.limit(0))
    for batch in reversed(list(batches_of(connection, outlet_id))):
        query = columns.where(batch, articles.c.title.is_not(None)).order_by(articles.c.id.desc())
        titles = titles.vstack(read_frame(connection, query.limit(most - titles.height)))
        if titles.height == most:
            break
    return titles.unique("title").with_columns(pl.col("day") // DAY)


def _learn_spellings(connection: Connection, titles: pl.Series) -> None:
    # A capital says little at the start of a title, or in one that capitalises every word.
    is_telling = titles.str.contains(r"(?:^| )\p{Ll}{4}")
    pieces = pl.DataFrame(
        {"spelling": titles.str.split(" "), "weight": is_telling.cast(pl.Int64) * 9 + 1}
    )
    later = pieces.with_columns(pl.col("spelling").list.slice(1)).explode("spelling")
    first = pieces.select(pl.col("spelling").list.first(), weight=pl.lit(1, pl.Int64))
    seen = pl.concat([later, first]).group_by("spelling").agg(uses=pl.col("weight").sum())
    seen = seen.with_columns(pl.col("spelling").str.extract_all(r"[\p{L}\p{N}\p{M}]+")).explode(
        "spelling"
    )
    seen = seen.filter(pl.col("spelling").str.len_chars().is_between(2, MAX_WORD_LENGTH))
    forms = [
        seen.with_columns(word=fold(text))
        for text in (seen["spelling"], spelled_out(seen["spelling"]))
    ]
    both = pl.concat([forms[0], forms[1].filter(forms[1]["word"] != forms[0]["word"])])
    rows = both.group_by("word", "spelling").agg(pl.col("uses").sum()).sort("word")
    insert_frame(connection, spellings, rows.with_columns(lane=own_lane(connection)), add_to="uses")
