"""The words that a table holds most often."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse, islice

import regex

from gazetteer.core.text.word_rules import SEPARATORS, fold
from gazetteer.data.profiling.sensitive.value_detection import BREAK

_KEPT = 300
_MASKS = re.compile(r"\[[a-z_]+\]")
_ASCII_SEPARATORS = {code: " " for code in range(1, 128) if not chr(code).isalnum()}
_SEPARATORS = regex.compile(SEPARATORS.replace("[^", "[^" + BREAK))


def frequent_tokens(
    columns: Iterable[tuple[list[str], list[int]]], left_out: set[str]
) -> list[str]:
    """Takes each column's masked values, and how often they occur, the commonest first."""
    counts: Counter[str] = Counter()
    for values, times in columns:
        text = fold(_MASKS.sub(" ", BREAK.join(values)))
        text = text.translate(_ASCII_SEPARATORS) if text.isascii() else _SEPARATORS.sub(" ", text)
        *repeated, single = (text + BREAK).split(BREAK, len(times) - times.count(1))
        for value, count in zip(repeated, times, strict=False):
            for word in value.split():
                counts[word] = counts.get(word, 0) + count
        counts.update(single.replace(BREAK, " ").split())
    ranked = sorted(filterfalse(str.isdigit, counts), key=counts.__getitem__, reverse=True)
    kept = (word for word in ranked if 1 < len(word) <= 24 and word not in left_out)
    return list(islice(kept, _KEPT))
