"""Whether a row's figures are the sums of the rows above it.

Its label cannot tell: Total is also a company.
"""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gazetteer.core.delimited.cell_kinds import Row, kind_of
from gazetteer.core.delimited.table_footer import TOTAL_WORDS

#: Published figures are rounded one by one.
_ROUNDING = 0.002
#: With fewer rows, one figure can equal a sum by chance.
_ENOUGH_ROWS = 5


def adds_up(row: Row, columns: Sequence[pa.Array], *, are_all: bool = True) -> bool:
    """Where `columns` are only a part of a long table, a sum is a figure that outweighs
    them all.
    """
    cells = dict(enumerate(row[: len(columns)]))
    figures = [place for place, cell in cells.items() if kind_of(cell) in ("number", "year")]
    label = next((place for place, cell in cells.items() if kind_of(cell) == "text"), 0)
    is_subtotal = pc.match_substring_regex(
        columns[label], rf"(?i)^\s*(sub-? ?|zwischen)?({TOTAL_WORDS})\b"
    )
    items = pc.invert(is_subtotal.fill_null(False))
    verdicts = []
    for place in figures:
        readings = [
            _verdict(cells[place], column, decimal, are_all)
            for column in (columns[place], columns[place].filter(items))
            for decimal in ".,"
        ]
        verdicts.append(
            next((kind for kind in ("zero", "sum", "mean") if kind in readings), "other")
        )
    sums = verdicts.count("sum")
    if 2 * sums > len(verdicts) - verdicts.count("zero"):
        return True
    # A row of totals gives the mean of a rate or a price.
    return sums > 0 and "other" not in verdicts and len(items) >= _ENOUGH_ROWS


def _verdict(cell: str, column: pa.Array, decimal: str, are_all: bool) -> str:
    own, values = _numbers(pa.array([cell]), decimal), _numbers(column, decimal)
    if not len(own) or not len(values):
        return "other"
    figure, total = own[0], values.sum()
    if figure == 0 and not values.any():
        return "zero"
    if are_all and math.isclose(figure, total, rel_tol=_ROUNDING, abs_tol=1e-6):
        return "sum"
    if not are_all and abs(figure) >= abs(total) and abs(figure) > 2 * np.abs(values).max():
        return "sum"
    return "mean" if values.min() <= figure <= values.max() else "other"


def _numbers(column: pa.Array, decimal: str) -> NDArray[np.float64]:
    thousands = "," if decimal == "." else r"\."
    plain = pc.replace_substring_regex(column, rf"{thousands}(\d\d\d)", r"\1")
    plain = pc.replace_substring_regex(plain, "[\\s\xa0\u202f'’$€£¥%+)]", "")
    plain = pc.replace_substring_regex(plain, "^[(−](.*)|^(.*)-$", r"-\1\2")
    plain = plain.filter(pc.match_substring_regex(plain, rf"^-?\d*[{decimal}]?\d+([eE]-?\d\d?)?$"))
    return np.asarray(pc.replace_substring(plain, decimal, ".").cast(pa.float64()))
