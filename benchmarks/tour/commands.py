"""Every command, in an order in which each has something to work on."""

import json

import pytest

from benchmarks.harness import Bench
from scripts.write_reference import commands
from tests.support.services import running_postgres

# `serve` is timed with the requests, and `work` runs until it is stopped: `soak` measures it.
_ELSEWHERE = {"serve", "work"}
# The model's pace does not depend on the home's size, and `stories` measures it.
_READ_BY_THE_MODEL = 200
# After ">" stands a placeholder for the `id` in the command's result.
_TOUR = """
--help
plugins
status
check
settings
snapshots
mcp
demo --keep {props}/demo --no-serve
data list
data search {word}
data show {path}
data related {path}
data history {path}
data edits {path}
data lineage {path}
data impact {path}
data jobs
data job export_orders
data logs
data sensitive-flows
data unparsed
data import-lineage {props}/load.sql
data annotate {path} --tag timed
data annotate {lake} --tag timed > rule
data rules --remove {rule}
data glossary set Timed --definition Timed
data glossary link Timed {path} timed --remove
data glossary list
data glossary show Timed
data metadata export {props}/metadata.yaml
data metadata diff {props}/metadata.yaml
data metadata apply {props}/metadata.yaml
data glossary remove Timed
data usage
data register timed.table
data bookmark {path}
data flag {path} --reason timed > review
data reviews
data close-review {review} --sensitive
data moves
data register timed.plan
data move timed.plan {path}
data cluster show {cluster}
data cluster members {cluster}
data cluster rules
data cluster read {cluster}
data sources add {props}/more
data scan {props}/more
data scan {lake}
data sources list
data sources show {lake}
data cluster split visits-{{date}}.csv
data cluster undo 1
data cluster merge north.csv south.csv
data sources change {props}/more --exclude visits*
data sources confirm {props}/more --excluded
data entities add town {props}/towns.txt
data entities list
data entities remove town
data proto add {props}/proto
data proto list
data proto mark Visit --sensitive
data proto remove {props}/proto
data sources remove {props}/more
data gc
data export {props}/out.nt
data export {props}/out
teams set Timed --path {lake}
teams list
teams show Finance
teams grant Timed --path {lake} > grant
teams revoke {grant}
teams rename Timed timed
teams remove Timed
monitors suggest {path}
monitors add rows {path} --min 1 > monitor
monitors list
monitors show {monitor}
monitors change {monitor} --min 2
monitors mute {monitor}
monitors unmute {monitor}
monitors accept {monitor}
monitors remove {monitor}
monitors alerts
data contract {path} --output {props}/tour.odcs.yaml
check {props}/tour.odcs.yaml
contracts add {props}/tour.odcs.yaml > contract_number
contracts list
data diff {props}/load.sql {props}/load.sql
contracts show {contract_number}
contracts remove {contract_number}
monitors targets add {hook} --name hook
monitors targets list
monitors targets test hook
monitors targets remove hook
news packs
news add {site_0} --name Timed
news crawl Timed --delay 0
news fetch-pages timedword --delay 0
news import {props}/articles.csv
news imports
news undo-import 1
news outlets
news outlet {outlet}
news sitemaps Tagesanker
news set-aside
news articles {word}
news trend {word}
news compare {word} --vs flood
news top-outlets {word}
news heat-map {word}
news places {word}
news words {word}
news distinctive-words {word}
news matching {word}
news headline-changes
news peaks {word}
news analyse
news stories {word}
news leaders {word}
news storylines {word}
news names climate
news tone climate
news about about:floods --all-words timedword
news narrative add timed --claim timed --within timedword --words-only
news narrative next timed
news narrative label timed {props}/labels.csv --random
news narrative labels timed
news narrative show timed
news narrative list
news narrative remove timed
news copies {word}
news coverage {word}
news rising
news save {word} --name timed
news saved list
news saved feed timed
news digest
news saved remove timed
news freeze {word} --name timed
news frozen list
news frozen show timed
news frozen remove timed
news export {props}/out.parquet
news export {props}/out.csv
news pause {outlet}
news resume {outlet}
news edit {outlet} --country FR
news remove {outlet} --yes
users add first --no-password
users add second --no-password
users change second --role editor
users list
tokens add second > token
tokens list
tokens revoke {token}
users remove second
backup {props}/out.zip
restore {props}/out.zip --force
reindex
reset-key --yes
copy-to {database}
"""


def time_commands(bench: Bench, home: object, values: dict[str, object]) -> dict[str, float]:
    """Milliseconds by command line."""
    steps = [step.partition(" > ")[::2] for step in _TOUR.strip().splitlines()]
    names = {" ".join(words[1:]) for words, _ in commands()} - _ELSEWHERE
    missed = [
        name for name in names if not any(f"{line} ".startswith(f"{name} ") for line, _ in steps)
    ]
    assert not missed, f"not in the tour: {missed}"

    times = {}

    def run(line: str, keep_as: str = "", **more: object) -> None:
        arguments = [part.format(**values, **more) for part in line.split()]
        arguments += ["--json"] if keep_as else []
        ran = bench.gazetteer(home, *arguments, meaning_recent=_READ_BY_THE_MODEL)
        times[f"gazetteer {line}"] = 1000 * ran.seconds
        if keep_as:
            values[keep_as] = json.loads(ran.out)["id"]

    for step in steps[:-1]:
        run(*step)
    try:
        with running_postgres() as postgres:
            run(*steps[-1], database=postgres.new_database())
    except pytest.skip.Exception as reason:
        print(f"  {reason}")
    return times
