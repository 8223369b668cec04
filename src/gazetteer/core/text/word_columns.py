"""The rules of `words`, on whole columns.

Results are words joined by single spaces; a null stays null.
"""

from collections.abc import Callable

import polars as pl

from gazetteer.core.text import word_rules


def fold(texts: pl.Series) -> pl.Series:
    return beyond_ascii(texts.str.to_lowercase(), texts, _fold_unicode)


def spaced_words(texts: pl.Series) -> pl.Series:
    return _spaced(fold(texts))


def accented_words(texts: pl.Series) -> pl.Series:
    return beyond_ascii(texts.str.head(0), texts, _accented_words)


def exact_tokens(texts: pl.Series) -> pl.Series:
    return spaced_tokens(_spaced(beyond_ascii(texts, texts, _as_written)))


def _as_written(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(word_rules.UNWRITTEN, "").str.normalize("NFC")


def _accented_words(texts: pl.Series) -> pl.Series:
    lowered = _decomposed(texts).str.replace_all(word_rules.UNWRITTEN, "")
    lowered = lowered.str.replace_many(word_rules.SAME_LETTERS | word_rules.SAME_ACCENTS)
    found = spaced_tokens(_spaced(lowered)).str.extract_all(f"[^ ]*{word_rules.ACCENT}[^ ]*")
    return found.list.join(" ").str.normalize("NFC")


def _spaced(texts: pl.Series) -> pl.Series:
    # A regular expression pays for each match, so the commonest separators go first, and single
    # spaces are left alone.
    for common in "-/_.":
        texts = texts.str.replace_all(common, " ", literal=True)
    separator = word_rules.SEPARATORS.removesuffix("+")
    return texts.str.replace_all(f"{separator}{{2,}}|[{separator}--[ ]]", " ").str.strip_chars(" ")


def spaced_tokens(spaced: pl.Series) -> pl.Series:
    """Takes the result of `spaced_words`."""
    return beyond_ascii(spaced, spaced, _split_unspaced)


def open_identifiers(texts: pl.Series) -> pl.Series:
    for change in word_rules.CASE_CHANGES:
        texts = texts.str.replace_all(change, "${1} ${2}")
    return texts


def _fold_unicode(texts: pl.Series) -> pl.Series:
    unmarked = _decomposed(texts).str.replace_all(word_rules.IGNORED, "")
    return unmarked.str.replace_many(word_rules.PLAIN_LETTERS).str.normalize("NFC")


def _decomposed(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(word_rules.SIGNS, " ").str.normalize("NFKD").str.to_lowercase()


def _split_unspaced(spaced: pl.Series) -> pl.Series:
    return (
        spaced.str.replace_all(word_rules.UNSPACED, " ${0} ")
        .str.replace_all("  +", " ")
        .str.strip_chars(" ")
    )


def beyond_ascii(
    result: pl.Series, texts: pl.Series, slow: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Most URLs and many titles are ASCII, and can skip the costly rules."""
    is_wide = texts.str.len_bytes() != texts.str.len_chars()
    places = is_wide.arg_true()
    return (
        result if places.is_empty() else result.clone().scatter(places, slow(texts.gather(places)))
    )
