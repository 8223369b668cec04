"""What the pass found out about each column, as Python values. Nothing here is masked yet."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazetteer.data.analysers.content import Kind, Value
from gazetteer.data.analysers.names import Name, read_name
from gazetteer.data.analysers.reading.cells import Cells, Plan
from gazetteer.data.analysers.reading.counts import Counts
from gazetteer.data.analysers.reading.sweep import Sweep

#: Guesses about a column rest on this many of its distinct values.
EXAMINED = 40
_LONGEST_TEXT = 600
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001


@dataclass(slots=True)
class Column:
    position: int
    plan: Plan
    kind: Kind
    name: Name
    counts: Counts
    nulls: int
    #: Of `Cells.numbers`, in the whole table. NaN where there is none.
    low: float
    high: float
    mean: float
    #: Whether its numbers are all integers, whatever their type.
    whole: bool
    #: The sample's finite numbers, in order.
    ordered: NDArray[np.float64]
    sample: Cells
    #: Its commonest values if it is read as text, in the order of `counts`.
    examined: list[str] = field(default_factory=list)

    @property
    def is_integral(self) -> bool:
        return self.whole and not self.plan.as_text and self.kind in ("integer", "number")

    def values_at(self, rows: NDArray[np.intp]) -> list[Any]:
        """Of these rows of the sample."""
        if self.plan.as_text and len(rows):
            return [None if raw is None else decoded(raw) for raw in self.sample.bytes_at(self.position, rows)]
        return self.presented(self.sample.numbers[self.position, rows].tolist())

    def presented(self, numbers: list[float]) -> list[Value]:
        if self.kind == "integer":
            return [None if math.isnan(number) else int(number) for number in numbers]
        if self.kind == "number" and not self.plan.single_precision:
            return [number if math.isfinite(number) else None for number in numbers]
        return [self._present(number) if math.isfinite(number) else None for number in numbers]

    def _present(self, number: float) -> Value:
        if self.kind == "boolean":
            return bool(number)
        if self.kind == "number":
            return float(str(np.float32(number)))
        try:
            text = (_EPOCH + timedelta(0, 0, number)).isoformat()
        except OverflowError:  # before the year 1 or after 9999
            text = str(np.datetime64(int(number // 1e6), "s"))
        return text.partition("T")[0] if self.kind == "date" else text + "Z" if self.plan.zoned else text


def decoded(raw: bytes) -> str:
    """Long text is cut at a space, since half an address would no longer be recognised as one."""
    if len(raw) <= _LONGEST_TEXT:
        return raw.decode(errors="replace")
    return raw[:_LONGEST_TEXT].decode(errors="replace").rpartition(" ")[0].rstrip("0123456789 ()+-./") + " …"


def describe_columns(sweep: Sweep, sample: Cells, counts: list[Counts]) -> list[Column]:
    ordered = np.sort(np.where(np.isinf(sample.numbers), np.nan, sample.numbers), axis=1)
    finite = (ordered.shape[1] - np.isnan(ordered).sum(axis=1)).tolist()
    fractional = (np.floor(ordered) < ordered).any(axis=1).tolist()
    facts = zip(sweep.nulls.tolist(), sweep.lows.tolist(), sweep.highs.tolist(), sweep.totals.tolist(), strict=True)
    columns = []
    for position, (nulls, low, high, total) in enumerate(facts):
        plan = sweep.plans[position]
        mean = total / (sweep.rows - nulls) if nulls < sweep.rows else math.nan
        whole = not fractional[position] and max(-low, high) < 2**63
        numbers = ordered[position, : finite[position]]
        name, own = read_name(plan.name), counts[position]
        column = Column(position, plan, plan.kind, name, own, nulls, low, high, mean, whole, numbers, sample)
        if plan.as_text and plan.kind != "binary":
            column.examined = column.values_at(column.counts.rows[:EXAMINED])
        columns.append(column)
    return columns
