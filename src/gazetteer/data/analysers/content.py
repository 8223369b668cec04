"""The plain values that go to a worker and come back."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gazetteer.core.home import Home

#: Raise it when the analysis changes, and every member is analysed again.
CONTENT_VERSION = 1


class ContentOptions(NamedTuple):
    secret: bytes
    exact_rows: int
    sample_rows: int


def content_options(home: "Home") -> ContentOptions:
    return ContentOptions(home.secret, home.settings.profile_exact_rows, home.settings.profile_sample_rows)


class ColumnPrint(NamedTuple):
    """A column's fingerprint: a row of `content_columns`."""

    position: int
    name: str
    kind: str
    sensitive: str | None
    joinable: bool
    is_key: bool
    distinct_values: int
    low: int | None
    high: int | None
    sketch: bytes
    labels: bytes


@dataclass
class Content:
    #: Column names that must not be stored, being sensitive values themselves, and what to call them instead.
    renamed: dict[str, str]
    rows: int
    checksum: int | None
    sensitive: list[str]
    entities: list[str]
    tokens: list[str]
    row_sketch: bytes
    #: A `ContentProfile` as JSON.
    profile: str
    columns: list[ColumnPrint]
    #: (token, position)
    postings: list[tuple[int, int]]
