from pydantic import Field, SecretStr

from gazetteer.core.settings.section import Section


class CatalogSettings(Section):
    """Sources and scans"""

    rescan_minutes: float = Field(
        60, ge=0, description="How often `serve` scans each source again. 0: never."
    )
    watch_folders: bool = Field(
        True,
        description=(
            "Whether `serve` follows changes in local sources as they happen, between scans."
        ),
    )
    gc_grace_hours: float = Field(
        24, ge=0, description="How long a dataset that is gone stays marked before it is removed."
    )
    source_timeout_seconds: float = Field(
        120,
        gt=0,
        description=(
            "The longest that one query to a database, or one request to a store, may take."
        ),
    )
    warehouse_budget_mb: float = Field(
        64,
        ge=0,
        description="What one scan of a warehouse may fetch as samples, over all its changed "
        "tables, in MiB. No table gets more than a sixteenth. 0: read no rows.",
    )
    warehouse_history_days: float = Field(
        7, ge=0, description="How far back a warehouse's query history is read. 0: not at all."
    )
    warehouse_rescan_hours: float = Field(
        24, ge=0, description="The least time between two scans of a warehouse by `serve`."
    )
    source_secrets: dict[str, dict[str, SecretStr]] = Field(
        {},
        description="Credentials by a source's location, such as "
        '`{"postgresql://db:5432/shop" = {password = "..."}}`. '
        "They are never copied into the catalog.",
    )
