"""Tells a site's rebuild, which gives old articles a new lastmod, from a busy day of news.

Counts by day are kept as articles arrive, and only a day that stands out has its articles read again.
"""

from dataclasses import dataclass
from statistics import median

import polars as pl
from sqlalchemy import Connection, and_, case, delete, false, func, insert, or_, select, update

from gazetteer.core.database import among, upsert
from gazetteer.core.frames import read_frame
from gazetteer.core.index.outbox import enqueue
from gazetteer.news.index import ARTICLES
from gazetteer.news.stamps import DAY, LASTMOD, MINUTE, ZONES
from gazetteer.news.tables import articles, lastmod_days, rebuilds

#: No newsroom publishes this many within a minute, unless that is its habit: a print edition that goes online at once.
_CROWD = 50
#: A day is too full with this many articles, if it also holds `_TOO_MANY_TIMES` its usual number.
_FULL_DAY = 200
_TOO_MANY_TIMES = 20
#: Nor is this many in an hour believable, if it is also `_RUSH_TIMES` the usual number for a whole day.
_RUSH, _RUSH_TIMES = 100, 5
#: With too few other days to compare, a day is too full beyond what the largest outlets publish.
_MOST_IN_A_DAY = 3000
_LEAST_DAYS = 3
_NEIGHBOURS = 15
_LASTMOD = pl.col("lastmod")
#: Midnight is how many sites write a day without a time.
_IS_TIMED = _LASTMOD % DAY >= ZONES


@dataclass(frozen=True)
class _Usual:
    articles: float
    crowd: float
    is_known: bool


def is_believed(connection: Connection, outlet_ids: pl.Series) -> pl.Expr:
    """Whether `lastmod` lies outside all known rebuilds of `outlet_id`."""
    known = select(rebuilds.c["outlet_id", "first_stamp", "last_stamp"])
    spans = connection.execute(known.where(among(connection, rebuilds.c.outlet_id, outlet_ids.unique())))
    inside = [(pl.col("outlet_id") == outlet) & _LASTMOD.is_between(first, last) for outlet, first, last in spans]
    return ~pl.any_horizontal(inside) if inside else pl.lit(True)


def weigh_lastmods(connection: Connection, seen: pl.DataFrame) -> None:
    """Takes `id`, `outlet_id` and `lastmod` of stored articles whose lastmod is new, and re-dates what that changes."""
    minutes = seen.group_by("outlet_id", _IS_TIMED.alias("is_timed"), minute=_LASTMOD // MINUTE).agg(
        pl.len(), first_id=pl.col("id").min(), last_id=pl.col("id").max()
    )
    days = minutes.group_by("outlet_id", day=pl.col("minute") // 1440).agg(
        pl.col("first_id").min(),
        pl.col("last_id").max(),
        articles=pl.col("len").sum(),
        crowd=(pl.col("len") * pl.col("is_timed")).max(),
    )
    if days.is_empty():
        return
    new, old = upsert(connection, lastmod_days), lastmod_days.c
    merged = {
        "articles": old.articles + new.excluded.articles,
        "crowd": old.crowd + new.excluded.crowd,
        "first_id": case((new.excluded.first_id < old.first_id, new.excluded.first_id), else_=old.first_id),
        "last_id": case((new.excluded.last_id > old.last_id, new.excluded.last_id), else_=old.last_id),
    }
    connection.execute(new.on_conflict_do_update(index_elements=["outlet_id", "day"], set_=merged), days.to_dicts())
    own = among(connection, old.outlet_id, days["outlet_id"].unique())
    for outlet_id in connection.scalars(select(old.outlet_id).where(own, old.articles >= _CROWD).distinct()).all():
        _judge_outlet(connection, outlet_id, days.filter(outlet_id=outlet_id)["day"])


def _judge_outlet(connection: Connection, outlet_id: int, changed: pl.Series) -> None:
    """Looks at the changed days, and at those that they are compared with."""
    own = lastmod_days.c.outlet_id == outlet_id
    days = read_frame(connection, select(lastmod_days).where(own).order_by(lastmod_days.c.day))
    condemned = set(connection.scalars(select(rebuilds.c.day).where(rebuilds.c.outlet_id == outlet_id)))
    counts, crowds = days["articles"].to_list(), days["crowd"].to_list()
    is_changed = pl.col("day").is_in(changed.to_list()).cast(pl.Int8)
    is_near = is_changed.rolling_max(2 * _NEIGHBOURS + 1, center=True, min_samples=1) > 0
    is_large = (pl.col("crowd") >= _CROWD) | (pl.col("articles") >= _RUSH)
    for day in days.with_row_index("place").filter(is_near, is_large).iter_rows(named=True):
        usual = _usual(counts, crowds, day["place"])
        stands_out = day["crowd"] >= max(_CROWD, 3 * usual.crowd) or day["articles"] >= max(_RUSH, 3 * usual.articles)
        # Looking again only when the evidence has grown by a part keeps the cost in step with the articles.
        weight = round(100 * (day["articles"] + 4 * day["crowd"]) / (usual.articles + usual.crowd + 1))
        is_news = not 0.9 * day["judged"] <= weight <= 1.1 * day["judged"]
        if (stands_out or day["day"] in condemned) and is_news:
            _judge_day(connection, day, usual, was_condemned=day["day"] in condemned)
            connection.execute(update(lastmod_days).where(own, lastmod_days.c.day == day["day"]).values(judged=weight))


def _usual(counts: list[int], crowds: list[int], place: int) -> _Usual:
    def around(values: list[int]) -> list[int]:
        return values[max(0, place - _NEIGHBOURS) : place] + values[place + 1 : place + 1 + _NEIGHBOURS]

    if len(counts) <= _LEAST_DAYS:
        return _Usual(0, 0, is_known=False)
    return _Usual(median(around(counts)), median(around(crowds)), is_known=True)


def _judge_day(connection: Connection, day: dict[str, int], usual: _Usual, *, was_condemned: bool) -> None:
    start = day["day"] * DAY
    on_day = and_(
        articles.c.id.between(day["first_id"], day["last_id"]),
        articles.c.outlet_id == day["outlet_id"],
        articles.c.lastmod.between(start, start + DAY - 1),
    )
    better = func.coalesce(*articles.c["declared", "page_date", "url_date", "sitemap_date"])
    evidence = read_frame(connection, select(articles.c.lastmod, better.label("better")).where(on_day))
    spans = _disbelieved(evidence, start, usual)
    if not spans and not was_condemned:
        return
    connection.execute(delete(rebuilds).where(rebuilds.c.outlet_id == day["outlet_id"], rebuilds.c.day == day["day"]))
    for first, last, reason in spans:
        span = {"first_stamp": first, "last_stamp": last, "reason": reason}
        connection.execute(insert(rebuilds).values(outlet_id=day["outlet_id"], day=day["day"], **span))
    is_inside = or_(false(), *(articles.c.lastmod.between(first, last) for first, last, _ in spans))
    source = articles.c.date_source
    for wrong, right in ((is_inside & (source == LASTMOD), None), (~is_inside & source.is_(None), LASTMOD)):
        changed = update(articles).where(on_day, wrong).values(date_source=right).returning(articles.c.id)
        enqueue(connection, ARTICLES.name, connection.scalars(changed).all())


def _disbelieved(evidence: pl.DataFrame, start: int, usual: _Usual) -> list[tuple[int, int, str]]:
    """Spans of stamps in the day that begins at `start`, each with its reason."""
    spans: list[tuple[int, int, str]] = []
    for width, least, reason in (
        (MINUTE, max(_CROWD, 3 * usual.crowd), "Too many articles share one minute."),
        (
            60 * MINUTE,
            max(_RUSH, _RUSH_TIMES * usual.articles) if usual.is_known else _MOST_IN_A_DAY / 4,
            "Days' worth of articles share one hour.",
        ),
    ):
        slots = evidence.filter(_IS_TIMED).group_by(slot=_LASTMOD // width).len().filter(pl.col("len") >= least)["slot"]
        # A rebuild begins and ends partway through the minutes on either side.
        margin = MINUTE if width == MINUTE and len(slots) > 1 else 0
        for slot in slots.sort():
            first, last = max(start, slot * width - margin), min(start + DAY, (slot + 1) * width + margin) - 1
            spans.append(
                (spans.pop()[0] if spans and spans[-1][0] <= first <= spans[-1][1] + 1 else first, last, reason)
            )
            evidence = evidence.filter(~_LASTMOD.is_between(first, last))
    if reason := _against_whole_day(evidence, start, usual):
        return [(start, start + DAY - 1, reason)]
    return list({first: (first, last, reason) for first, last, reason in spans}.values())


def _against_whole_day(evidence: pl.DataFrame, start: int, usual: _Usual) -> str:
    dated = evidence["better"].drop_nulls()
    if len(dated) >= _CROWD / 2:
        # Articles with a better date show what the day's lastmods are worth.
        is_old = (dated < start - 2 * DAY).sum() > 0.8 * len(dated)
        return "Its articles that have a better date are older." if is_old else ""
    if usual.is_known:
        is_full = evidence.height >= max(_FULL_DAY, _TOO_MANY_TIMES * usual.articles)
    else:
        is_full = evidence.height >= _MOST_IN_A_DAY or evidence.filter(~_IS_TIMED).height >= _FULL_DAY
    return "The day holds far more articles than the outlet publishes in one." if is_full else ""
