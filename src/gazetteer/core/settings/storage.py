import os

from pydantic import Field, SecretStr

from gazetteer.core.settings.section import Section


class StorageSettings(Section):
    """Storage and execution"""

    database_url: SecretStr | None = Field(
        None, description="A `postgresql://` URL that holds the record. Unset: SQLite in the home."
    )
    workers: int = Field(
        default_factory=lambda: min(os.cpu_count() or 1, 8),
        ge=1,
        description="Sandboxed processes that read files and parse sitemaps. Default: one per core, at most 8.",
    )
    worker_memory_mb: int = Field(4096, ge=256, description="Memory that one worker may allocate, in MiB.")
