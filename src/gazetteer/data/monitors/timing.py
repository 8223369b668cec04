"""Freshness, and missing partitions."""

from typing import Any

from sqlalchemy import select

from gazetteer.core.display import duration, moment, plural
from gazetteer.core.monitors.cadence import FEWEST_TIMES, allowed_gap, usual_gap
from gazetteer.core.monitors.forecast import HOUR
from gazetteer.core.monitors.watching import Verdict, Watch, passes_if
from gazetteer.data.clusters.tables import clusters
from gazetteer.data.monitors.evidence import Evidence

#: A new monitor looks back this many partitions. What ended before that is an archive, and is not late.
_RECENT = 30
_GAPS_NAMED = 5


def judge_freshness(watch: Watch, evidence: Evidence) -> Verdict:
    times = sorted({version.at for version in evidence.versions})
    # A database's tables have no times, and are read again when they change.
    changed_at = evidence.dataset.modified_at or max([*times, evidence.dataset.read_at or 0])
    if not changed_at or (watch.high is None and len(times) < FEWEST_TIMES):
        return Verdict("waiting", f"It takes {FEWEST_TIMES} changes to learn its pace, and there are {len(times)}.")
    allowed = allowed_gap(times) if watch.high is None else watch.high * HOUR
    is_fresh = evidence.as_of - changed_at <= allowed
    due = f"{'is' if is_fresh else 'was'} due within {duration(allowed)}"
    verdict = Verdict(passes_if(is_fresh), f"It last changed at {moment(changed_at)}, and the next change {due}.")
    gap = usual_gap(times) if len(times) >= FEWEST_TIMES else 0
    if gap >= 600 and _is_current(evidence, times[-1] + (evidence.delay or 0), gap):
        verdict.expectation = f"It changes about every {duration(gap)}, so the next is due within {duration(allowed)}."
    return verdict


def judge_partitions(watch: Watch, evidence: Evidence) -> Verdict:
    calendar = evidence.connection.scalar(select(clusters.c.calendar).filter_by(dataset_id=evidence.dataset.id))
    versions = evidence.versions
    if not calendar or not versions:
        return Verdict("waiting", "Its dates follow no calendar yet, so nothing can be missing.")
    newest, gap = versions[-1], usual_gap([version.at for version in versions])
    memory = watch.memory or {"after": versions[-_RECENT:][0].label, "is_live": False}
    memory = {
        "after": newest.label if watch.accepting else memory["after"],
        "is_live": memory["is_live"] or _is_current(evidence, newest.at, gap),
    }
    gaps = [one for one in calendar["gaps"] if one["last"] > memory["after"]]
    faults = [_missing(gaps)] if gaps else []
    if memory["is_live"] and len(versions) >= FEWEST_TIMES:
        delay = gap if evidence.delay is None else evidence.delay
        due_at = newest.at + allowed_gap([version.at for version in versions]) + delay
        if evidence.as_of > due_at:
            faults.append(f"The partition after {newest.label} was due by {moment(due_at)}.")
    verdict = Verdict(
        passes_if(not faults), " ".join(faults) or f"None is missing up to {newest.label}.", memory=memory
    )
    if calendar["missing"] <= max(3, evidence.dataset.members / 10):
        verdict.expectation = f"It has a partition for each {calendar['step']}."
    return verdict


def _is_current(evidence: Evidence, last: float, gap: float) -> bool:
    return evidence.as_of - last < _RECENT * gap


def _missing(gaps: list[dict[str, Any]]) -> str:
    named = [gap["first"] if gap["count"] == 1 else f"{gap['first']} to {gap['last']}" for gap in gaps[:_GAPS_NAMED]]
    count = plural(sum(gap["count"] for gap in gaps), "partition is", "partitions are")
    return f"{count} missing: {', '.join(named)}{', and more' if gaps[_GAPS_NAMED:] else ''}."
