"""`tone:`, which matches negative, neutral or positive headlines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from gazetteer.core.errors import InputError
from gazetteer.core.models.model_files import require_model
from gazetteer.core.query.tree import AnyOf, Node, all_of
from gazetteer.news.headlines.holdings import having
from gazetteer.news.search.selection import Selection, with_ids
from gazetteer.news.search.topic_headlines import headlines_of

if TYPE_CHECKING:
    from gazetteer.core.models.embeddings import Embedder

HeadlineTone: TypeAlias = Literal["negative", "neutral", "positive"]
TONES: tuple[HeadlineTone, ...] = get_args(HeadlineTone)
#: Those in which it has been measured on labelled headlines.
LANGUAGES = ("en",)
MOST_READ = 20_000
_RIDGE = 1.0
#: Tuned on labelled headlines: see benchmarks/accuracy/names_and_tone.py.
_EDGES = (-0.2, 0.35)


def with_tone(topic: Selection) -> Selection:
    """The part of it whose tone can be told."""
    return topic.narrowed(all_of([AnyOf("language", LANGUAGES), having("title")]))


def by_tone(readable: Selection) -> dict[str, list[int]]:
    """The ids of each tone."""
    model = require_model(readable.home.settings.meaning_model, "meaning_model")
    return readable.kept(("tones", model.key), lambda: _by_tone(readable))


def toned(scope: Selection, tone: str) -> Node:
    if tone.lower() not in TONES:
        raise InputError(f"'{tone}' is not a tone. Choose {', '.join(TONES)}.")
    readable = with_tone(scope)
    if readable.total > MOST_READ:
        raise InputError(
            f"tone: reads {MOST_READ:,} headlines at most, and here are {readable.total:,}. "
            "Narrow the query or the period."
        )
    return with_ids(by_tone(readable)[tone.lower()])


def tones_of(embedder: "Embedder", headlines: Sequence[str]) -> list[HeadlineTone]:
    """A ridge regression on the examples' meaning gives a scale from bad news to good."""
    import numpy as np

    from gazetteer.news.analysis.tone_examples import NEGATIVE, NEUTRAL, POSITIVE

    groups = [text.split("|") for text in (NEGATIVE, NEUTRAL, POSITIVE)]
    examples = embedder.embed([text.strip() for group in groups for text in group])
    targets = np.repeat([-1, 0, 1], list(map(len, groups)))
    centre = examples.mean(axis=0)
    centred = examples - centre
    scale = centred.T @ np.linalg.solve(
        centred @ centred.T + _RIDGE * np.eye(len(targets)), targets
    )
    return [
        TONES[place] for place in np.digitize((embedder.embed(headlines) - centre) @ scale, _EDGES)
    ]


def _by_tone(readable: Selection) -> dict[str, list[int]]:
    from gazetteer.core.models.embeddings import Embedder

    found: dict[str, list[int]] = {tone: [] for tone in TONES}
    articles = headlines_of(readable)
    if not articles.is_empty():
        tones = tones_of(Embedder(readable.home), articles["headline"].to_list())
        for key, tone in zip(articles["id"], tones, strict=True):
            found[tone].append(key)
    return found
