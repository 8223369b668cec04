"""Where a word can match, and what a match there is worth."""

from typing import NamedTuple


class MatchField(NamedTuple):
    #: The index field, and the key of `Card.texts`.
    field: str
    label: str
    points: float
    #: The field that holds each text run together as one token, so that `Track` can be told from
    #: `PlaylistTrack`. Such a token is a word of this place too, and is not repeated in `field`.
    whole: str | None = None
    #: Whether words that stand side by side here count for more.
    rewards_pairs: bool = False

    @property
    def token_fields(self) -> tuple[str, ...]:
        """Where a single token is looked for."""
        return (self.field, self.whole) if self.whole else (self.field,)


NAME = MatchField("name", "name", 10, whole="whole_name", rewards_pairs=True)
PATH = MatchField("path", "path", 8, rewards_pairs=True)
TAGS = MatchField("tags", "tags", 6)
DESCRIPTION = MatchField("description", "description", 5, rewards_pairs=True)
COLUMNS = MatchField("columns", "columns", 3.5, whole="whole_columns", rewards_pairs=True)
MEMBERS = MatchField("members", "members", 3.5)
TYPES = MatchField("types", "schema types", 3)
NOTES = MatchField("notes", "notes", 2.5)
ENTITIES = MatchField("entities", "entities", 2.5)
#: Values from the data. Only those who may see a dataset's content can match it here.
CONTENT = MatchField("content", "content", 2)
OWNERS = MatchField("owners", "owners", 2)
JOBS = MatchField("jobs", "jobs", 1.5)

#: The names that logged SQL gave to what it selected. Only a question is matched here.
QUERIES = MatchField("queries", "past queries", 1)

#: The best first.
PLACES = (
    NAME,
    PATH,
    TAGS,
    DESCRIPTION,
    COLUMNS,
    MEMBERS,
    TYPES,
    NOTES,
    ENTITIES,
    CONTENT,
    OWNERS,
    JOBS,
)

#: The engines' weights must not be negative, and the product of a dataset's factors can be well
#: below one.
SCALE = 8
