"""The names that columns take from a header's labels."""

from collections import Counter
from collections.abc import Sequence

from gazetteer.core.delimited.cell_kinds import Row
from gazetteer.core.delimited.table_layout import Layout


def first_label(header: Row) -> str | None:
    return next((" ".join(cell.split()) for cell in header if cell.strip()), None)


def unique_names(labels: Sequence[str]) -> list[str]:
    """A blank label becomes `column_3`, and a repeated one `name_2`."""
    given, names = set(labels), dict[str, None]()
    if len(given) == len(labels) and "" not in given:
        return list(labels)
    repeats: Counter[str] = Counter()
    for place, label in enumerate(labels, 1):
        name = stem = label or f"column_{place}"
        while name in names or (name != label and name in given):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)


def file_columns(
    rows: Sequence[Row], layout: Layout, kept: Sequence[int], names: list[str]
) -> list[str | None] | None:
    """The name of each cell's column, or None where it is left out, unless the header says just
    that.
    """
    by_place = dict(zip(kept, names, strict=True))
    columns = [by_place.get(place) for place in range(len(layout.labels))]
    written = names if layout.header is None else list(rows[layout.header])
    return None if columns == written else columns
