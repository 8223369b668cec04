"""Who covered a topic: outlets, outlets over time, countries and languages."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from gazetteer.core.home import Home
from gazetteer.core.index.counting import Top
from gazetteer.core.model import Model
from gazetteer.news.dashboard.directory import NONE
from gazetteer.news.dashboard.presence import outlet_counts
from gazetteer.news.dashboard.search import Search, Unit
from gazetteer.news.dashboard.selecting import select
from gazetteer.news.dashboard.selection import Selection
from gazetteer.news.dashboard.trend import OutletCount, outlet_shares
from gazetteer.news.dashboard.views import Sheet, View, check_page, share, sheet_of

Ranking: TypeAlias = Literal["count", "share"]
_MAX_LANGUAGES = 1000


class TopOutlets(View):
    #: How many outlets have a match.
    total: int
    outlets: list[OutletCount]

    def sheet(self) -> Sheet:
        return sheet_of(self.outlets, "outlet count share coverage")


class HeatRow(Model):
    outlet: str
    #: For each period: its matches, and all that it published.
    counts: list[int]
    coverage: list[int]


class HeatMap(View):
    total: int
    by: Unit
    dates: list[str]
    outlets: list[HeatRow]

    def sheet(self) -> Sheet:
        rows: list[list[object]] = [
            [row.outlet, date, count, share(count, total), total]
            for row in self.outlets
            for date, count, total in zip(self.dates, row.counts, row.coverage, strict=True)
        ]
        return ["outlet", "date", "count", "share", "coverage"], rows


class Place(Model):
    #: A country's or language's code, or "none".
    code: str
    count: int
    share: float
    coverage: int


class Places(View):
    countries: list[Place]
    languages: list[Place]

    def sheet(self) -> Sheet:
        kinds = (("country", self.countries), ("language", self.languages))
        rows = [[kind, *row] for kind, places in kinds for row in sheet_of(places, "code count share coverage")[1]]
        return ["kind", "code", "count", "share", "coverage"], rows


def top_outlets(
    home: Home, search: Search | str | Selection, *, rank: Ranking = "count", limit: int = 50, offset: int = 0
) -> TopOutlets:
    """The outlets with a match, by their count or by the share of their own output."""
    check_page(limit, offset, most=2**31)
    selection = select(home, search)
    outlets = outlet_shares(selection, selection.count_by(selection.by_outlet))
    if rank == "share":
        outlets.sort(key=lambda outlet: -outlet.share)
    return TopOutlets(total=len(outlets), outlets=outlets[offset : offset + limit])


def heat_map(home: Home, search: Search | str, *, by: Unit | None = None, limit: int = 20, offset: int = 0) -> HeatMap:
    """The matches of the outlets that have the most, period by period."""
    check_page(limit, offset)
    selection = select(home, search)
    periods, name_of = selection.periods(by), selection.directory.name_of
    counts = outlet_counts(selection, periods)
    shown = sorted(counts, key=lambda outlet: (-sum(counts[outlet]), name_of(outlet)))[offset : offset + limit]
    totals = outlet_counts(selection.any_topic(), periods)
    rows = [HeatRow(outlet=name_of(outlet), counts=counts[outlet], coverage=totals[outlet]) for outlet in shown]
    return HeatMap(total=len(counts), by=periods.by, dates=periods.dates, outlets=rows)


def places(home: Home, search: Search | str) -> Places:
    """The matches by their outlet's country, and by their language."""
    selection = select(home, search)
    by_outlet, by_language = selection.by_outlet, Top("language", _MAX_LANGUAGES)
    counted = selection.searcher.aggregate(selection.matches, {"outlets": by_outlet, "languages": by_language})
    outlets, languages = ({bucket.key: bucket.total for bucket in counted[name]} for name in ("outlets", "languages"))
    all_outlets = selection.totals_by(by_outlet)

    def by_country(counts: Mapping[int, int]) -> dict[str, int]:
        return {code: sum(counts.get(key, 0) for key in ids) for code, ids in selection.directory.countries.items()}

    def with_unknown(counts: Mapping[str, int], of: Mapping[int, int]) -> dict[str, int]:
        return {**counts, NONE: sum(of.values()) - sum(counts.values())}

    return Places(
        countries=_places(by_country(outlets), by_country(all_outlets)),
        languages=_places(
            with_unknown(languages, outlets), with_unknown(selection.totals_by(by_language), all_outlets)
        ),
    )


def _places(counts: Mapping[str, int], totals: Mapping[str, int]) -> list[Place]:
    return [
        Place(code=code, count=count, share=share(count, totals[code]), coverage=totals[code])
        for code, count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        if count
    ]
