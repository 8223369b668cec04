"""The other names that the glossary has for what a question mentions."""

import json
from collections import defaultdict

from gazetteer.core.home import Home
from gazetteer.data.search.questions.question_terms import pieces
from gazetteer.data.search.word_variants import numbers


def synonyms_in(home: Home, question: str) -> dict[str, list[str]]:
    """For each word of a term that it mentions, the words of that term's other names."""
    asked = {form: word for word in pieces(question) for form in numbers(word)}
    found: dict[str, list[str]] = defaultdict(list)
    terms = home.plain_rows("SELECT name, CAST(synonyms AS TEXT) FROM glossary_terms")
    for name, synonyms in terms:
        names = [pieces(each) for each in (name, *json.loads(synonyms))]
        for mentioned in (words for words in names if all(word in asked for word in words)):
            others = [word for words in names for word in words if word not in mentioned]
            for word in mentioned:
                found[asked[word]] += others
    return found
