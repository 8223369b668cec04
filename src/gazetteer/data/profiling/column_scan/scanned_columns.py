"""What the pass found out about each column, as Python values. Nothing here is masked yet."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gazetteer.data.profiling.column_roles import ColumnRole, read_name
from gazetteer.data.profiling.column_scan.cell_values import Cells, Plan
from gazetteer.data.profiling.column_scan.distinct_counts import Counts
from gazetteer.data.profiling.column_scan.table_scan import Sweep
from gazetteer.data.profiling.worker_values import Value

#: Guesses about a column rest on this many of its commonest values, and as many of the others.
EXAMINED = 40
_LONGEST_TEXT = 600
_SHORT_SAMPLE = 1000
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001


@dataclass(slots=True)
class ScannedColumn:
    position: int
    plan: Plan
    name: ColumnRole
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
    #: The text in each row of a short sample, most of which is asked for, and several times.
    all_texts: list[str] | None = None

    @property
    def is_integral(self) -> bool:
        return self.whole and not self.plan.as_text and self.plan.kind in ("integer", "number")

    def rarer_rows(self, commonest: int) -> NDArray[np.intp]:
        """Rows of the sample, spread evenly over the distinct values that follow the commonest.

        There are none where no value repeats, since the first are then such a spread already.
        """
        rest = self.counts.rows[commonest:]
        if not len(rest) or self.counts.in_sample[0] == 1:
            return rest[:0]
        # The rarest first, since a check may stop after a few.
        return rest[:: -max(1, len(rest) // EXAMINED)][:EXAMINED]

    def texts_at(self, rows: NDArray[np.intp]) -> list[str]:
        """Of these rows of the sample, if it is read as text.

        What stands for a null is undefined.
        """
        if self.all_texts is not None:
            return list(map(self.all_texts.__getitem__, rows.tolist()))
        return decoded(self.sample.bytes_at(self.position, rows)) if len(rows) else []

    def numbers_at(self, rows: NDArray[np.intp] | slice) -> list[float]:
        numbers: list[float] = self.sample.numbers[self.position][rows].tolist()
        return numbers

    def presented(self, numbers: list[float]) -> list[Value]:
        if self.plan.kind == "integer":
            return [None if math.isnan(number) else int(number) for number in numbers]
        if self.plan.kind == "number" and not self.plan.single_precision:
            return [number if math.isfinite(number) else None for number in numbers]
        return [self._present(number) if math.isfinite(number) else None for number in numbers]

    def _present(self, number: float) -> Value:
        if self.plan.kind == "boolean":
            return bool(number)
        if self.plan.kind == "number":
            return float(str(np.float32(number)))
        try:
            text = (_EPOCH + timedelta(0, 0, number)).isoformat()
        except OverflowError:  # before the year 1 or after 9999
            text = str(np.datetime64(int(number // 1e6), "s"))
        if self.plan.kind == "date":
            return text.partition("T")[0]
        return text + "Z" if self.plan.zoned else text


def decoded(values: list[bytes]) -> list[str]:
    return [
        raw.decode("utf-8", "replace") if len(raw) <= _LONGEST_TEXT else _shortened(raw)
        for raw in values
    ]


def _all_texts(column: ScannedColumn) -> list[str] | None:
    """Arrow decodes them all at once, unless some must be shortened or mended."""
    if column.sample.numbers.shape[1] > _SHORT_SAMPLE or not column.high <= _LONGEST_TEXT:
        return None
    try:
        texts: list[str] = column.sample.texts[column.position].view(pa.string()).to_pylist()
    except UnicodeDecodeError:
        return None
    return [text or "" for text in texts] if column.nulls else texts


def _shortened(raw: bytes) -> str:
    """It is cut at a space, since half an address would no longer be recognised as one."""
    return (
        raw[:_LONGEST_TEXT].decode(errors="replace").rpartition(" ")[0].rstrip("0123456789 ()+-./")
        + " …"
    )


def describe_columns(sweep: Sweep, sample: Cells, counts: list[Counts]) -> list[ScannedColumn]:
    ordered = np.where(np.isinf(sample.numbers), np.nan, sample.numbers)
    ordered.sort(axis=1)
    finite = (ordered.shape[1] - np.isnan(ordered).sum(axis=1)).tolist()
    fractional = np.logical_or.reduce(np.floor(ordered) < ordered, axis=1).tolist()
    facts = zip(
        sweep.nulls.tolist(),
        sweep.lows.tolist(),
        sweep.highs.tolist(),
        sweep.totals.tolist(),
        strict=True,
    )
    columns = []
    for position, (nulls, low, high, total) in enumerate(facts):
        plan = sweep.plans[position]
        mean = total / (sweep.rows - nulls) if nulls < sweep.rows else math.nan
        whole = not fractional[position] and max(-low, high) < 2**63
        numbers = ordered[position, : finite[position]]
        name, own = read_name(plan.name), counts[position]
        column = ScannedColumn(
            position, plan, name, own, nulls, low, high, mean, whole, numbers, sample
        )
        if plan.as_text and plan.kind != "binary":
            column.all_texts = _all_texts(column)
            column.examined = column.texts_at(column.counts.rows[:EXAMINED])
        columns.append(column)
    return columns
