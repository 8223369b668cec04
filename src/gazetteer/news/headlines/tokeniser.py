"""The words of articles: every token for matching, and the meaningful words for counting."""

import polars as pl

from gazetteer.core.text.segmentation import IN_A_STREAM, segmented
from gazetteer.core.text.stop_words import stop_words
from gazetteer.core.text.word_columns import (
    accented_words,
    beyond_ascii,
    spaced_tokens,
    spaced_words,
)
from gazetteer.news.headlines.word_matching import SPELLED_OUT
from gazetteer.news.urls.normalisation import decode, each, where, without_place_names

MAX_WORD_LENGTH = 40
_QUERY_NAMES = r"[?&][^=&]*=?"
_FILE_ENDING = r"(?:(?:\.[a-z]{2,5}[0-9]?){1,2}|/amp)(?:/|$)"
_ID = (
    r"(?-u:\b)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:19|20)"
    r"[0-9]{2}[-/][0-9]{1,2}(?:[-/][0-9]{1,2})?"
    r"|[a-z0-9]*(?:[0-9]{5}|[0-9][a-z]+[0-9]+[a-z]+[0-9]|[a-z][0-9]+[a-z]+[0-9]+[a-z])[a-z0-9]*"
    r"|[a-z]{1,2}[0-9]{1,4}[a-z][a-z0-9]{3,}|(?:19|20)[0-9]{2}/[a-z]{3}/[0-9]{2})(?-u:\b)"
)
#: What sites put where a slug would be.
_NO_SLUG = (
    "^(?:index|default|story|news|view|read|show|details?|content|post|node|id|art(?:icle|ikel"
    "|iculo)?s?)"
    "(?: ?(?:view|show|id))?[ 0-9]*$"
)
_TWO_WORDS = r"[^/ ]*[^-_+/ 0-9][-_+ ]+[^-_+/ 0-9]"
_HAS_UMLAUT = f"(?i)[{''.join(SPELLED_OUT)}]"
_CAPITALS = r"\b\p{Lu}{2,}\b"
_CAPITAL_VOWEL = r"\b[AEIOU]\p{Ll}+"
_KOREAN_PARTICLE = r"(\p{Hangul}{2})(?:에서|으로|에게|까지|부터|은|는|을|를|에)( |$)"


def add_words(articles: pl.DataFrame) -> pl.DataFrame:
    """From `path`, `headline`, `unlabelled` and `language`: `words` to count (a list), `has_slug`,
    and `title_tokens`, `url_tokens`, `umlauts`, `accented` and `unaccented` for the index.
    """
    in_path, in_slug = _path_and_slug_words(_without_ids(articles["path"]))
    frame = articles.with_columns(url_tokens=spaced_tokens(in_path), _slug=_countable(in_slug))
    frame = frame.with_columns(
        has_slug=pl.col("_slug").str.contains(r"[^ 0-9]{2}")
        & ~pl.col("_slug").str.contains(_NO_SLUG)
    )
    frame = frame.with_columns(_slug=pl.when("has_slug").then("_slug").otherwise(pl.lit("")))
    if frame["headline"].null_count() == frame.height:
        nothing = pl.lit(None, pl.String)
        frame = frame.with_columns(
            title_tokens=nothing,
            umlauts=nothing,
            words="_slug",
            accented=nothing,
            unaccented=nothing,
        )
    else:
        frame = _with_headlines(frame)
    return _without_stop_words(frame.with_columns(pl.col("words").str.split(" "))).drop("_slug")


def url_words(path: str) -> str:
    """What the index holds of one URL's path."""
    return str(spaced_words(_without_ids(pl.Series([path]))).item())


def accents_of(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The index's fields `accented` and `unaccented`."""
    capitalised = texts.str.extract_all(_CAPITAL_VOWEL).list.join(" ")
    capitals = texts.str.extract_all(_CAPITALS).list.join(" ")
    return accented_words(texts) + " " + capitalised, spaced_words(capitals)


def spelled_out(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.replace_many(SPELLED_OUT)


def _with_headlines(frame: pl.DataFrame) -> pl.DataFrame:
    """A slug's words are counted only where there is no headline: they may be transliterated, or
    run together.
    """
    headlines = frame["headline"].fill_null("")
    plain = spaced_words(headlines)
    places = headlines.str.contains(_HAS_UMLAUT).arg_true()
    spelled = plain.clone().scatter(places, spaced_words(spelled_out(headlines.gather(places))))
    with_umlauts = spelled.zip_with(spelled != plain, plain.str.head(0))
    accented, capitals = accents_of(headlines)
    frame = frame.with_columns(
        title_tokens=spaced_tokens(plain),
        _counted=_countable(_counted(frame, plain, spelled)),
        umlauts=with_umlauts.str.extract_all("[^ ]*(?:[aou]e|aa)[^ ]*").list.join(" "),
        _capitals=capitals,
        accented=accented,
    )
    is_titled = pl.col("headline").is_not_null()
    only_in_url = (
        pl.col("url_tokens")
        .str.split(" ")
        .list.set_difference(pl.col("title_tokens").str.split(" "))
        .list.join(" ")
    )
    return frame.with_columns(
        words=pl.when(is_titled).then("_counted").otherwise("_slug"),
        unaccented=pl.when(is_titled).then(pl.col("_capitals") + " " + only_in_url),
    ).drop("_counted", "_capitals")


def _counted(frame: pl.DataFrame, plain: pl.Series, spelled: pl.Series) -> pl.Series:
    """German is counted with its umlauts spelled out, so a title's "Grüne" and a slug's "gruene"
    are one word.
    """
    is_german = frame["language"].eq_missing("de")
    counted = spelled.zip_with(is_german, plain)
    places = (frame["unlabelled"] != frame["headline"]).arg_true()
    if places.is_empty():
        return counted
    shorter = frame["unlabelled"].gather(places)
    return counted.scatter(
        places, spaced_words(spelled_out(shorter).zip_with(is_german.gather(places), shorter))
    )


def _without_ids(paths: pl.Series) -> pl.Series:
    paths = without_place_names(paths)
    paths = decode(where(paths, r"\?", lambda asked: asked.str.replace_all(_QUERY_NAMES, "/")))
    plain = paths.str.to_lowercase().str.replace_all("_", "-", literal=True)
    return (
        plain.str.replace_all(_FILE_ENDING, "/").str.strip_chars_end("/").str.replace_all(_ID, "")
    )


def _path_and_slug_words(paths: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A slug is the last segment with several words, or else the very last.

    The others name sections. The last is most of a path, so it is split only once.
    """
    segments = paths.str.split("/")
    last = segments.list.last()
    in_last = spaced_words(last)
    in_others = spaced_words(paths.str.strip_suffix(last))
    places = (~last.str.contains(_TWO_WORDS)).arg_true()
    earlier = (
        segments.gather(places)
        .list.filter(pl.element().str.contains(f"{_TWO_WORDS}.*{_TWO_WORDS}"))
        .list.last()
    )
    in_earlier = spaced_words(earlier).fill_null(in_last.gather(places))
    in_path = (in_others + " " + in_last).str.strip_chars(" ")
    return in_path, in_last.clone().scatter(places, in_earlier)


def _countable(spaced: pl.Series) -> pl.Series:
    return beyond_ascii(spaced, spaced, _in_asian_words)


def _in_asian_words(spaced: pl.Series) -> pl.Series:
    spaced = where(
        spaced, r"\p{Hangul}", lambda korean: korean.str.replace_all(_KOREAN_PARTICLE, "${1}${2}")
    )
    return where(spaced, IN_A_STREAM, each(lambda text: " ".join(segmented(text))))


def _without_stop_words(frame: pl.DataFrame) -> pl.DataFrame:
    word = pl.element()
    is_word = word.str.len_chars().is_between(2, MAX_WORD_LENGTH) & (
        word.str.strip_chars_start("0123456789") != ""
    )
    parts = [
        part.with_columns(
            pl.col("words")
            .list.filter(is_word & ~word.is_in(list(stop_words(language))))
            .list.unique(maintain_order=True)
        )
        for (language,), part in frame.partition_by("language", as_dict=True).items()
    ]
    return pl.concat(parts) if parts else frame
