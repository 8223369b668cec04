"""Splits text into words, the same way for what is indexed and what is asked.

The rules stand here once. `word_columns` applies them to whole columns; this module applies them to one text,
so that a query need not wait for Polars to load.
"""

import re
import unicodedata
from functools import cache

import regex

#: Accents, Hebrew and Arabic vowel signs, and invisible characters. Other scripts' marks are letters.
IGNORED = (
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670"
    "\u00ad\u200c\u200d\u2060\ufe00-\ufe0f\ufeff]"
)
#: Letters that Unicode does not decompose, as people type them without the key.
PLAIN_LETTERS = {
    "ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ħ": "h", "ς": "σ",
}  # fmt: skip
#: Signs that would otherwise decompose into letters and join the word before them.
SIGNS = "[™℠]"
SEPARATORS = r"[^\p{L}\p{N}\p{M}]+"
#: Scripts whose words are not set off by spaces, or (Korean) carry their particles.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
#: Where an identifier has a hidden space: `orderId`, `HTTPServer`.
CASE_CHANGES = (r"([\p{Ll}\p{N}])(\p{Lu})", r"(\p{Lu})(\p{Lu}\p{Ll}{2})")

_UNPLAIN = re.compile(f"[{''.join(PLAIN_LETTERS)}]")
# Compiled on first use. `regex.sub` takes longer to find a pattern in its own cache than to apply it to a name.
_compiled = cache(regex.compile)


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", re.sub(SIGNS, " ", text)).lower()
    plain = _UNPLAIN.sub(lambda letter: PLAIN_LETTERS[letter[0]], re.sub(IGNORED, "", decomposed))
    return unicodedata.normalize("NFC", plain)


def words(text: str) -> list[str]:
    """The folded runs of letters and digits."""
    return [word for word in _compiled(SEPARATORS).split(fold(text)) if word]


def tokens(text: str) -> list[str]:
    """What is matched. In unspaced scripts each character is a token, so a phrase finds any word of them."""
    spaced = " ".join(words(text))
    return (spaced if spaced.isascii() else _compiled(f"({UNSPACED})").sub(r" \1 ", spaced)).split()


def open_identifiers(text: str) -> str:
    """`albumId` becomes `album Id`."""
    for change in CASE_CHANGES:
        text = _compiled(change).sub(lambda letters: f"{letters[1]} {letters[2]}", text)
    return text
