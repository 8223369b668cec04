from sqlalchemy import JSON, Boolean, Column, Double, Table, Text

from gazetteer.core.tables import metadata

teams = Table(
    "teams",
    metadata,
    Column("name", Text, primary_key=True),
    Column("description", Text),
    Column("owners", JSON, nullable=False),
    Column("paths", JSON, nullable=False),
    Column("searches", JSON, nullable=False),
    Column("links", JSON, nullable=False),  # [{label, url}]
    Column("by_admin", Boolean, nullable=False),  # only then do its rules open restricted content
    Column("author", Text, nullable=False),
    Column("saved_at", Double, nullable=False),
)
