"""The integers of a column that is text only because of a few placeholders, such as `unknown`."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gazetteer.data.profiling.column_scan.keyed_hashes import SmallestHashes, hash_numbers
from gazetteer.data.profiling.worker_values import KEY_SKETCH_SIZE

_INTEGER = re.compile(rb"^(?:0|-?[1-9][0-9]{0,14})$")
_MOST_PLACEHOLDERS = 5
_GLANCE = 16


class Integers:
    """They are hashed as numbers, so that they meet those of a column without placeholders."""

    def __init__(self) -> None:
        self.smallest = SmallestHashes(KEY_SKETCH_SIZE)
        self.low, self.high = math.inf, -math.inf
        self._placeholders: set[bytes] = set()

    @property
    def are_most(self) -> bool:
        return len(self.smallest.hashes) > len(self._placeholders)

    def add(self, texts: pa.Array, secret: bytes) -> bool:
        """False once the column has turned out to be ordinary text."""
        first = {text for text in texts[:_GLANCE].to_pylist() if text and not _INTEGER.match(text)}
        if not self._are_placeholders(first):
            return False
        distinct = texts.unique().drop_null()
        if len(distinct) <= len(first):
            return True
        is_integer = pc.match_substring_regex(distinct, _INTEGER.pattern.decode())
        others = distinct.filter(pc.invert(is_integer))
        if not self._are_placeholders(set(others[: _MOST_PLACEHOLDERS + 1].to_pylist())):
            return False
        if len(others) < len(distinct):
            numbers = distinct.filter(is_integer).cast(pa.string()).cast(pa.float64()).to_numpy()
            self.smallest.add(hash_numbers(numbers[np.newaxis], secret)[0])
            self.low, self.high = min(self.low, numbers.min()), max(self.high, numbers.max())
        return True

    def _are_placeholders(self, texts: set[bytes]) -> bool:
        """`007` is none: it makes the others codes too."""
        self._placeholders |= texts
        return len(self._placeholders) <= _MOST_PLACEHOLDERS and not any(map(bytes.isdigit, texts))
