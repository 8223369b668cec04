"""The tokens by which a text is found: the rules of `word_variants`, on whole columns."""

from functools import cached_property

import polars as pl

from gazetteer.core.text import word_columns
from gazetteer.data.formats.file_name_rules import data_suffixes
from gazetteer.data.search.word_variants import DIGIT_CHANGES, PART_SEPARATORS

#: What a person leaves out of a file's name, besides the suffixes of formats.
_ENDINGS = ["snappy", "txt", "dat", "data", "bin", "log"]


class Spellings:
    """Ways to write each of some texts, as tokens joined by spaces."""

    def __init__(self, texts: pl.Series) -> None:
        self._texts = texts
        self._words = word_columns.spaced_words(texts)
        self.plain = word_columns.spaced_tokens(self._words)

    @cached_property
    def split(self) -> pl.Series:
        """`albumId2` gives `album id 2`."""
        likely = self._texts.str.contains(r"[\p{Lu}\p{N}]").arg_true()
        opened = word_columns.open_identifiers(self._texts.gather(likely))
        for change in DIGIT_CHANGES:
            opened = opened.str.replace_all(change, "${1} ${2}")
        differs = opened != self._texts.gather(likely)
        changed = Spellings(opened.filter(differs)).plain
        return self.plain.clone().scatter(likely.filter(differs), changed)

    def run_together(self) -> pl.Series:
        return self._words.str.replace_all(" ", "", literal=True)

    def without_suffix(self) -> pl.Series:
        endings = "|".join([*data_suffixes(), *_ENDINGS])
        return Spellings(self._texts.str.replace(rf"(?i)(\.({endings}))+$", "")).run_together()

    def last_part(self) -> pl.Series:
        return Spellings(self._texts.str.replace(r"(?s)^.*[#/]", "")).run_together()

    def neighbours(self) -> pl.Series:
        """Each two and three words in a row as one: `del_shipment_box` gives `delshipment`,
        `shipmentbox` and all three.
        """
        tokens = self.split.str.split(" ")
        flat = tokens.to_frame("token").with_row_index("row").explode("token")
        row, word = pl.col("row"), pl.col("token")
        flat = flat.with_columns(pl.when(word.str.contains("^[a-z]+$")).then(word))
        pairs = flat.select(row, pl.when(row == row.shift(-1)).then(word + word.shift(-1)))
        triples = pl.when(row == row.shift(-2)).then(pairs["token"] + word.shift(-2))
        runs = pl.concat([pairs, flat.select(row, token=triples)]).drop_nulls()
        joined = runs.group_by(row).agg(word).sort(row).with_columns(word.list.join(" "))
        return self.plain.clear(len(tokens)).scatter(joined["row"], joined["token"])


def path_parts(paths: pl.Series) -> pl.Series:
    whole_parts = word_columns.fold(paths).str.replace_all(r"\s", "_")
    # A regular expression pays for each match, so the commonest separator goes first.
    spaced = whole_parts.str.replace_all("/", " ", literal=True)
    return spaced.str.replace_all(PART_SEPARATORS, " ").str.replace_all(".", " .", literal=True)
