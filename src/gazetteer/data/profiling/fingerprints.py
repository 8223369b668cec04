"""What is kept of a table so that others can be compared with it."""

from hashlib import blake2b

import numpy as np

from gazetteer.data.profiling.column_roles import read_name
from gazetteer.data.profiling.column_scan.integers import Integers
from gazetteer.data.profiling.column_scan.keyed_hashes import sketch_of
from gazetteer.data.profiling.column_scan.scanned_columns import ScannedColumn
from gazetteer.data.profiling.column_scan.table_scan import Sweep
from gazetteer.data.profiling.worker_values import (
    INTEGERS_AS_TEXT,
    KEY_SKETCH_SIZE,
    NEVER_FINGERPRINTED,
    SKETCH_SIZE,
    ColumnPrint,
)

#: A table with fewer cells is a copy only under the same column names: many hold just 1, 2, 3.
_TELLING_CELLS = 100
_LONGEST_JOINED = 80
_UNJOINED_SKETCH_SIZE = 64


def checksum(sweep: Sweep, names: list[str], secret: bytes) -> int:
    """The same for any order of rows and columns, and any format."""
    digest = blake2b(np.sort(sweep.hash_sums).astype("<u8").tobytes(), digest_size=8, key=secret)
    if len(names) == 1 or sweep.rows * len(names) < _TELLING_CELLS:
        digest.update(ascii(sorted(read_name(name).words for name in names)).encode())
    return int.from_bytes(digest.digest(), signed=True)


def row_sketch(sweep: Sweep) -> bytes:
    return sketch_of(sweep.smallest_rows.hashes, SKETCH_SIZE)


def column_print(
    column: ScannedColumn,
    name: str,
    sensitive: str | None,
    key_score: float,
    has_range: bool,
    labels: bytes,
) -> ColumnPrint:
    joinable = _is_joinable(column)
    size = _UNJOINED_SKETCH_SIZE
    if joinable:
        size = KEY_SKETCH_SIZE if key_score else SKETCH_SIZE
    if sensitive in NEVER_FINGERPRINTED:
        joinable, size = False, 0
    low, high = (
        (int(column.low), int(column.high)) if has_range and column.is_integral else (None, None)
    )
    kind = "integer" if column.is_integral else column.plan.kind
    distinct = column.counts.distinct
    return ColumnPrint(
        column.position,
        name,
        kind,
        sensitive,
        joinable,
        key_score,
        distinct,
        low,
        high,
        column.counts.smallest[: 4 * size],
        labels,
    )


def as_integers(text: ColumnPrint, integers: Integers) -> ColumnPrint:
    """The fingerprint that a text column would have without its placeholders."""
    hashes = (integers.smallest.hashes >> 32).astype("<u4")
    kept = text._replace(
        kind=INTEGERS_AS_TEXT,
        joinable=text.joinable and not read_name(text.name).is_measure,
        distinct_values=len(hashes) if len(hashes) < KEY_SKETCH_SIZE else text.distinct_values,
        sketch=hashes.tobytes()[: len(text.sketch)],
    )
    return kept if text.sensitive else kept._replace(low=int(integers.low), high=int(integers.high))


def _is_joinable(column: ScannedColumn) -> bool:
    if column.name.is_identifier:
        return column.plan.kind != "boolean" and (
            column.whole or column.plan.as_text or not column.counts.distinct
        )
    if column.counts.distinct < 2:
        return False
    if column.plan.as_text:
        return column.mean <= _LONGEST_JOINED
    return column.plan.kind == "date" or (column.is_integral and not column.name.is_measure)
