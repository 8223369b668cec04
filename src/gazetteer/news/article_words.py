"""The words of articles: every token for matching, and the meaningful words for counting."""

import polars as pl
import regex

from gazetteer.core.stop_words import stop_words
from gazetteer.core.word_columns import beyond_ascii, spaced_tokens, spaced_words
from gazetteer.news.matching import SPELLED_OUT
from gazetteer.news.url_columns import decode, each, where

MAX_WORD_LENGTH = 40
_QUERY_NAMES = r"[?&][^=&]*=?"
_FILE_ENDING = r"(?:(?:\.[a-z]{2,5}[0-9]?){1,2}|/amp)(?:/|$)"
_ID = (
    r"(?-u:\b)(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:19|20)[0-9]{2}[-/][0-9]{1,2}(?:[-/][0-9]{1,2})?"
    r"|[a-z0-9]*(?:[0-9]{5}|[0-9][a-z]+[0-9]+[a-z]+[0-9]|[a-z][0-9]+[a-z]+[0-9]+[a-z])[a-z0-9]*"
    r"|[a-z]{1,2}[0-9]{1,4}[a-z][a-z0-9]{3,}|(?:19|20)[0-9]{2}/[a-z]{3}/[0-9]{2})(?-u:\b)"
)
#: What sites put where a slug would be.
_NO_SLUG = (
    "^(?:index|default|story|news|view|read|show|details?|content|post|node|id|art(?:icle|ikel|iculo)?s?)"
    "(?: ?(?:view|show|id))?[ 0-9]*$"
)
_TWO_WORDS = r"[^/ ]*[^-_+/ 0-9][-_+ ]+[^-_+/ 0-9]"
_HAS_UMLAUT = f"(?i)[{''.join(SPELLED_OUT)}]"
_IDEOGRAPHS = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_KOREAN_PARTICLE = r"(\p{Hangul}{2})(?:에서|으로|에게|까지|부터|은|는|을|를|에)( |$)"


def add_words(articles: pl.DataFrame) -> pl.DataFrame:
    """From `path`, `headline` and `language`: `text` to match, `words` to count (a list), and `has_slug`."""
    cleaned = _without_ids(articles["path"])
    frame = articles.with_columns(
        _url=spaced_tokens(spaced_words(cleaned)), _slug=_countable(spaced_words(_slugs(cleaned)))
    )
    frame = frame.with_columns(
        has_slug=pl.col("_slug").str.contains(r"[^ 0-9]{2}") & ~pl.col("_slug").str.contains(_NO_SLUG)
    )
    frame = frame.with_columns(_slug=pl.when("has_slug").then("_slug").otherwise(pl.lit("")).str.split(" "))
    if frame["headline"].null_count() == frame.height:
        frame = frame.with_columns(text="_url", words="_slug")
    else:
        frame = _with_headlines(frame)
    return _without_stop_words(frame).drop("_url", "_slug")


def spelled_out(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.replace_many(SPELLED_OUT)


def _with_headlines(frame: pl.DataFrame) -> pl.DataFrame:
    """A title's "Klimaschützer" and its slug's "klimaschuetzer" or "klimaschutzer" count as one word."""
    headlines = frame["headline"].fill_null("")
    plain = spaced_words(headlines)
    places = headlines.str.contains(_HAS_UMLAUT).arg_true()
    spelled = plain.clone().scatter(places, spaced_words(spelled_out(headlines.gather(places))))
    frame = frame.with_columns(
        _title=spaced_tokens(plain),
        _plain=_countable(plain).str.split(" "),
        _spelled=_countable(spelled).str.split(" "),
    )
    is_german = pl.col("language").eq_missing("de")
    counted, other = (pl.when(which).then("_spelled").otherwise("_plain") for which in (is_german, ~is_german))
    # Each on its own, so that no phrase is made of words that were not side by side.
    umlaut_words = pl.col("_spelled").list.set_difference("_plain")
    return frame.with_columns(
        text=pl.concat_list("_title", "_url", umlaut_words),
        words=pl.concat_list(counted, pl.col("_slug").list.set_difference(other)),
    ).drop("_title", "_plain", "_spelled")


def _without_ids(paths: pl.Series) -> pl.Series:
    paths = decode(where(paths, r"\?", lambda asked: asked.str.replace_all(_QUERY_NAMES, "/")))
    plain = paths.str.to_lowercase().str.replace_all("_", "-", literal=True)
    return plain.str.replace_all(_FILE_ENDING, "/").str.strip_chars_end("/").str.replace_all(_ID, "")


def _slugs(paths: pl.Series) -> pl.Series:
    """The last segment with several words, or else the very last. The others name sections."""
    segments = paths.str.split("/")
    slugs = segments.list.last()
    places = (~slugs.str.contains(_TWO_WORDS)).arg_true()
    earlier = segments.gather(places).list.filter(pl.element().str.contains(f"{_TWO_WORDS}.*{_TWO_WORDS}")).list.last()
    return slugs.scatter(places, earlier.fill_null(slugs.gather(places)))


def _countable(spaced: pl.Series) -> pl.Series:
    return beyond_ascii(spaced, spaced, _in_asian_words)


def _in_asian_words(spaced: pl.Series) -> pl.Series:
    spaced = where(spaced, r"\p{Hangul}", lambda korean: korean.str.replace_all(_KOREAN_PARTICLE, "${1}${2}"))
    return where(spaced, _IDEOGRAPHS, each(_split_ideographs))


def _split_ideographs(spaced: str) -> str:
    """Japanese hiragana mostly marks grammar. Most Chinese words are two characters, so long runs count as pairs."""

    def pairs(run: regex.Match[str]) -> str:
        text = run[0]
        return f" {text if len(text) <= 3 else ' '.join(text[i : i + 2] for i in range(len(text) - 1))} "

    apart = regex.sub(r"[\p{Katakana}ー]+", r" \g<0> ", regex.sub(r"\p{Hiragana}+", " ", spaced))
    return str(regex.sub(r"\p{Han}+", pairs, apart))


def _without_stop_words(frame: pl.DataFrame) -> pl.DataFrame:
    word = pl.element()
    is_word = word.str.len_chars().is_between(2, MAX_WORD_LENGTH) & (word.str.strip_chars_start("0123456789") != "")
    parts = [
        part.with_columns(
            pl.col("words")
            .list.filter(is_word & ~word.is_in(list(stop_words(language))))
            .list.unique(maintain_order=True)
        )
        for (language,), part in frame.partition_by("language", as_dict=True).items()
    ]
    return pl.concat(parts) if parts else frame
