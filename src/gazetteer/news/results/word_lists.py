"""A topic's words as a reader counts them: forms merged, and names and set phrases whole."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex
from sqlalchemy import select

from gazetteer.core.db.database import among
from gazetteer.core.query.tree import Node, any_of
from gazetteer.core.text.word_forms import lemmas_of, stem_of
from gazetteer.core.text.word_rules import fold
from gazetteer.core.workers.prefetch import map_ahead
from gazetteer.news.db_schema import articles
from gazetteer.news.headlines.word_matching import spell_out
from gazetteer.news.index.article_lookup import slug
from gazetteer.news.results.word_counts import WordCount, spell
from gazetteer.news.search.query_compiler import counted_as, filter_text
from gazetteer.news.search.selection import Selection, share
from gazetteer.news.search.vocabulary import is_written_in

#: Forms are sought among this many of the most frequent words, or more for a longer list.
_CANDIDATES, _MOST_CANDIDATES = 600, 30_000
_SAMPLE, _LEAST_HEADLINES = 1000, 3
#: Of its rarer word's headlines, for a phrase to be set, and for that word to be listed no more.
_SET, _ABSORBED = 0.5, 2 / 3
_LONGEST_PHRASE, _LONGEST_LINK = 4, 4
_SHORTEST_STEM = 4
_READERS, _MANY_MATCHES = 4, 20_000
#: A word with the space or hyphen that joins it to the next, or else what stands between two words.
_PIECES = regex.compile(r"[\p{L}\p{N}\p{M}]+[ -]?|[^\p{L}\p{N}\p{M}]+")


class WordGroup(NamedTuple):
    """What one line of a list stands for."""

    #: As they are counted, the commonest first.
    forms: tuple[str, ...]
    spelling: str
    #: For a phrase: the first form of each of its words.
    members: tuple[str, ...] = ()

    @property
    def node(self) -> Node:
        return any_of(map(counted_as, self.forms))

    @property
    def query(self) -> str:
        return filter_text("word", *self.forms)


def word_list(selection: Selection, size: int) -> list[WordCount]:
    if not size:
        return []
    return selection.remembered(("words", size), lambda: _word_list(selection, size))


def candidate_counts(selection: Selection, size: int) -> dict[str, int]:
    """The single words from which a list of this size is made."""
    many = min(max(_CANDIDATES, 2 * size), _MOST_CANDIDATES) if size else 0
    top = selection.remembered(("top", many), lambda: selection.top_words(many))
    return {bucket.key: bucket.total for bucket in top}


def _word_list(selection: Selection, size: int) -> list[WordCount]:
    counts = candidate_counts(selection, size)
    totals = group_counts(selection, grouped(selection, counts), counts)
    asked = selection.asked_words
    ranked = sorted(unabsorbed(totals), key=lambda group: (-totals[group], group.forms))
    return [
        WordCount(
            word=group.forms[0],
            spelling=group.spelling,
            count=totals[group],
            share=share(totals[group], selection.total),
            in_query=any(asked.issuperset(form.split()) for form in group.forms),
            forms=list(group.forms),
            query=group.query,
        )
        for group in ranked[:size]
    ]


def grouped(selection: Selection, ranked: Iterable[str]) -> list[WordGroup]:
    """Takes counted words, the commonest first. The phrases come last."""
    groups = _merged(spell(selection, ranked), selection.main_languages)
    return groups + _set_phrases(sampled_headlines(selection), groups)


def group_counts(
    selection: Selection, groups: list[WordGroup], known: Mapping[str, int]
) -> dict[WordGroup, int]:
    """`known` holds the counts of single words. An article with two forms counts once."""
    counts = {group: known.get(" OR ".join(group.forms), -1) for group in groups}
    unknown = [group for group in groups if counts[group] < 0]
    counted = selection.searcher.count_each(selection.matches, [group.node for group in unknown])
    return counts | dict(zip(unknown, counted, strict=True))


def unabsorbed(counts: Mapping[WordGroup, int]) -> list[WordGroup]:
    """Without the words and phrases that mostly stand in a longer phrase."""
    in_phrases: Counter[tuple[str, ...]] = Counter()
    for phrase, count in counts.items():
        for part in _runs(phrase.members, len(phrase.members) - 1):
            in_phrases[part] = max(in_phrases[part], count)
    return [
        group
        for group, count in counts.items()
        if in_phrases[group.members or group.forms[:1]] < _ABSORBED * count
    ]


def _merged(spellings: Mapping[str, str], languages: Sequence[str]) -> list[WordGroup]:
    first_with: dict[str, str] = {}
    forms = defaultdict(list)
    for word, spelling in spellings.items():
        joining, offered = _merge_keys(spelling, tuple(languages))
        first = next((first_with[key] for key in joining if key in first_with), word)
        forms[first].append(word)
        for key in offered if first == word else ():
            first_with.setdefault(key, word)
    return [WordGroup(tuple(own), spellings[first]) for first, own in forms.items()]


@lru_cache(maxsize=50_000)
def _merge_keys(spelling: str, languages: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Those by which a word joins a commoner one, and those by which rarer ones join it."""
    own = [code for code in languages if is_written_in(spelling, code)]
    if not own or spelling.isupper():
        return [], []
    found = next(filter(None, (lemmas_of(spelling, code) for code in own)), set())
    lemmas, stem = sorted(map(str.lower, found)), stem_of(spelling, own[0])
    # The dictionaries lack many names, whose forms then meet by their stem.
    stems = [f"{stem}-"] if len(stem) >= _SHORTEST_STEM else []
    return lemmas or stems, lemmas + stems


def sampled_headlines(selection: Selection) -> set[str]:
    """Those in which a list's phrases are sought."""

    def read(ids: list[int]) -> set[str]:
        with selection.home.read() as connection:
            theirs = among(connection, articles.c.id, ids)
            query = select(*articles.c["title", "path"]).where(theirs)
            return {title or slug(path) for title, path in connection.execute(query).all()}

    def read_all() -> set[str]:
        ids = selection.sample(_SAMPLE)
        # In a large home each lies on a page of its own, and a disk fetches several at once.
        readers = _READERS if selection.total > _MANY_MATCHES else 1
        shares = (ids[first::readers] for first in range(readers))
        return set[str]().union(*map_ahead(read, shares, readers))

    return selection.remembered("sampled headlines", read_all)


def _set_phrases(headlines: Iterable[str], groups: list[WordGroup]) -> list[WordGroup]:
    """Listed words that mostly stand side by side, or around a short link as in "Fridays for
    Future".
    """
    first_form: dict[str, str] = {}
    for group in groups:
        first_form |= dict.fromkeys(group.forms, group.forms[0])
    pieces = _PIECES.findall("\n".join(sorted(headlines)))
    key_of = {piece: _key(piece, first_form) for piece in set(pieces)}
    keys = [key_of[piece] for piece in pieces]
    places = _repeated_runs(keys)
    uses = Counter({members: len(starts) for members, starts in places.items()})
    usual = {group.forms[0]: group.spelling for group in groups}
    listed = set(usual)
    wordings = {
        members: Counter("".join(pieces[at : at + len(members)]).rstrip(" -") for at in starts)
        for members, starts in places.items()
        if _is_set(members, uses, listed) and not _is_clause(members, usual)
    }
    return [_phrase(members, own) for members, own in sorted(wordings.items())]


def _repeated_runs(keys: list[str]) -> dict[tuple[str, ...], list[int]]:
    """Where each run of keys starts. A run is repeated only if its beginning is."""
    repeated: dict[tuple[str, ...], list[int]] = {}
    shorter: dict[tuple[str, ...], list[int]] = {(): list(range(len(keys)))}
    padded = [*keys, ""]
    for length in range(_LONGEST_PHRASE):
        longer = {}
        for members, starts in shorter.items():
            by_next = defaultdict(list)
            for start in starts:
                by_next[padded[start + length]].append(start)
            for key, own in by_next.items():
                if key and len(own) >= _LEAST_HEADLINES:
                    longer[*members, key] = own
        repeated |= longer
        shorter = longer
    return repeated


def _key(piece: str, first_form: Mapping[str, str]) -> str:
    """Empty for what no phrase can hold."""
    spelled, folded, as_link = _readings(piece)
    return first_form.get(spelled) or first_form.get(folded) or as_link


@lru_cache(maxsize=50_000)
def _readings(piece: str) -> tuple[str, str, str]:
    """Its word with umlauts spelled out; folded; and as a link, if it may be one."""
    word = piece.rstrip(" -")
    folded = fold(word)
    is_link = word.isalnum() and len(word) <= _LONGEST_LINK
    return folded if word.isascii() else fold(spell_out(word)), folded, folded if is_link else ""


def _is_set(members: tuple[str, ...], uses: Counter[tuple[str, ...]], listed: set[str]) -> bool:
    words = [member for member in members if member in listed]
    has_shape = listed.issuperset((members[0], members[-1]))
    if not has_shape or len(set(words)) < max(len(words), len(members) - 1, 2):
        return False
    # Each added word must go with the rest as a rule, or every set phrase would grow a tail.
    shorter = [part for part in (members[1:], members[:-1]) if listed.issuperset(part)]
    if len(members) > 2 and any(uses[members] < _ABSORBED * uses[part] for part in shorter):
        return False
    return uses[members] >= _SET * min(uses[word,] for word in words)


def _is_clause(members: tuple[str, ...], usual: Mapping[str, str]) -> bool:
    """A name and what follows it in lower case, as in "Biden warns"."""
    return usual[members[0]][0].isupper() and usual[members[-1]].islower()


def _phrase(members: tuple[str, ...], wordings: Counter[str]) -> WordGroup:
    ranked = sorted(wordings, key=lambda wording: (-wordings[wording], wording))
    forms = dict.fromkeys(fold(wording).replace("-", " ") for wording in ranked)
    return WordGroup(tuple(forms), ranked[0], members)


def _runs(members: tuple[str, ...], longest: int) -> Iterator[tuple[str, ...]]:
    for length in range(1, longest + 1):
        for start in range(len(members) - length + 1):
            yield members[start : start + length]
