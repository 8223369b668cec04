from typing import TYPE_CHECKING, Annotated

import typer

from gazetteer.cli.groups import news
from gazetteer.cli.output import emit, shown_progress
from gazetteer.cli.session import open_home
from gazetteer.core.text.formatting import moment, plural
from gazetteer.core.text.terminal import table
from gazetteer.core.workers.allocators import keep_freed_memory

if TYPE_CHECKING:
    from gazetteer.core.home import Home
    from gazetteer.news.run_crawl import Crawled

_LINES = 20


@news.command()
def crawl(
    outlets: Annotated[
        list[str] | None, typer.Argument(metavar="[OUTLET...]", help="Default: all.")
    ] = None,
    cycles: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Take at most N sitemaps per outlet.")
    ] = None,
    delay: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds between requests to one host.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Skip archives named for an earlier day, month or year."),
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Make every known sitemap due.")
    ] = False,
) -> None:
    """Read outlets' sitemaps and feeds until nothing is due.

    It can be stopped, and goes on where it was.
    """
    keep_freed_memory()
    from gazetteer.news.run_crawl import crawl

    first_day = since and since + {4: "-01-01", 7: "-01"}.get(len(since), "")
    home = open_home(delay=delay, crawl_since=first_day)
    with shown_progress() as progress:
        result = crawl(home, outlets or (), cycles=cycles, refresh=refresh, progress=progress)
    emit(result, lambda: _describe(result, _crawled(result) or _why_idle(home, outlets or [])))


@news.command("fetch-pages")
def fetch_pages(
    query: Annotated[str, typer.Argument(help="Which articles.")],
    limit: Annotated[
        int, typer.Option(min=1, help="The most articles to take, newest first.")
    ] = 1000,
    delay: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds between requests to one host.")
    ] = None,
) -> None:
    """Fetch the pages of a query's articles, for their title, their date and a text that is then
    searched too.
    """
    from gazetteer.news.run_crawl import crawl, request_matching_pages

    home = open_home(delay=delay)
    requested = request_matching_pages(home, query, limit).requested
    with shown_progress() as progress:
        result = crawl(home, cycles=0, progress=progress)
    emit(result, lambda: _describe(result, _fetched(result, requested)))


def _crawled(result: "Crawled") -> str | None:
    read = [
        plural(count, name)
        for name, count in (("sitemap", result.sitemaps), ("page", result.pages))
        if count
    ]
    if not read and not result.requests:
        return None
    return (
        f"Asked for {' and '.join(read) or 'no sitemaps'}: "
        f"{plural(result.new_articles, 'new article')}."
    )


def _why_idle(home: "Home", names: list[str]) -> str:
    from gazetteer.news.outlets.directory import find_outlet, read_outlets

    with home.read() as connection:
        chosen = [find_outlet(connection, name) for name in names] or read_outlets(connection)
    if not chosen:
        return "No outlets. Add one with `gazetteer news add SITE`."
    if all(outlet.url is None for outlet in chosen):
        return (
            "Nothing was due: an outlet that was only imported is not crawled until `gazetteer "
            "news add SITE`."
        )
    if all(outlet.paused or outlet.url is None for outlet in chosen):
        return (
            "Nothing was due: a paused outlet is not crawled until `gazetteer news resume OUTLET`."
        )
    return "Nothing was due. --refresh reads known sitemaps again."


def _fetched(result: "Crawled", requested: int) -> str:
    if result.pages:
        answers = ", ".join(
            f"{count:,} {outcome.replace('_', ' ')}" for outcome, count in result.requests.items()
        )
        return (
            f"Asked for {plural(result.pages, 'page')}. "
            f"Requests, with those for robots.txt: {answers or 'none'}."
        )
    if requested:
        return f"{plural(requested, 'page')} must wait for a later crawl."
    return "No page to fetch: no article matches, or their pages were asked for before."


def _describe(result: "Crawled", summary: str) -> str:
    sections = [summary]
    if result.troubled:
        sections.append(
            table(
                ["outlet", "state", "why"],
                [(o.outlet, o.state, o.problem) for o in result.troubled[:_LINES]],
            )
        )
    explained = {outlet.problem for outlet in result.troubled}
    failures = [
        (f.url, f.problem) for f in result.failures if f"{f.url}: {f.problem}" not in explained
    ]
    if failures:
        sections.append(table(["not read in full", "why"], failures[:_LINES]))
    if result.waiting:
        sections.append(
            table(
                ["host", "left alone until"],
                [(host, moment(when)) for host, when in result.waiting.items()][:_LINES],
            )
        )
    if max(len(result.troubled), len(failures), len(result.waiting)) > _LINES:
        sections.append(
            f"{plural(result.failed, 'request')} failed in all. "
            "`gazetteer news outlets` has every outlet's state."
        )
    return "\n\n".join(sections)
