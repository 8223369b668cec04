import os
from pathlib import Path

from pydantic import Field, SecretStr

from gazetteer.core.settings.section import Section


class StorageSettings(Section):
    """Storage and execution"""

    database_url: SecretStr | None = Field(
        None, description="A `postgresql://` URL of the database. Unset: SQLite in the home."
    )
    secret_key: SecretStr | None = Field(
        None,
        min_length=32,
        description="The key that the database's secrets are encrypted with, the same on every "
        "machine. "
        "Give it as a "
        "variable. Unset: the file `secret.key` in the home, which is made when it is first "
        "needed.",
    )
    index_url: SecretStr | None = Field(
        None,
        description="An OpenSearch URL, as `https://user:password@host:9200/prefix`. "
        "Index names start with the "
        "prefix (default: `gazetteer`). Unset: files in the home.",
    )
    index_ca_file: Path | None = Field(
        None, description="The certificates that OpenSearch's own is checked against."
    )
    index_shards: int = Field(1, ge=1, le=1024, description="Shards of each new OpenSearch index.")
    scheduler_url: str | None = Field(
        None,
        description=(
            "A Dask scheduler, as `tcp://host:8786` or `tls://host:8786`. Unset: local workers."
        ),
    )
    workers: int = Field(
        default_factory=lambda: min(os.cpu_count() or 1, 8),
        ge=1,
        description=(
            "Sandboxed processes that read files and parse sitemaps. "
            "Default: one per core, at most 8."
        ),
    )
    worker_memory_mb: int = Field(
        4096, ge=256, description="Memory that one worker may allocate, in MiB."
    )
