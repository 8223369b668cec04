"""A home: one folder of settings, with the database, index and workers that they choose."""

import hashlib
import os
import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gazetteer.core.db import migrations
from gazetteer.core.db.idle_database import idle_rows, is_idle
from gazetteer.core.errors import InputError
from gazetteer.core.plugins import call_hook
from gazetteer.core.progress import Progress, silent
from gazetteer.core.recovery import marker_files
from gazetteer.core.settings import load_settings

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from gazetteer.core.access.secret_key import Vault
    from gazetteer.core.db.database import Database
    from gazetteer.core.index.engine_protocol import Engine
    from gazetteer.core.workers.sandbox import Executor

DATABASE_FILE = "gazetteer.db"
MODEL_LANE = "models"


def home_path(path: str | Path | None = None) -> Path:
    chosen = path or os.environ.get("GAZETTEER_HOME")
    if chosen:
        return Path(chosen).expanduser().resolve()
    import platformdirs

    return platformdirs.user_data_path("gazetteer", appauthor=False)


def home_exists(path: str | Path | None = None) -> bool:
    folder = home_path(path)
    return (folder / DATABASE_FILE).exists() or bool(load_settings(folder, {}).database_url)


class Home:
    """Opens the home at `path`, creating it if need be. Keyword arguments override settings."""

    def __init__(self, path: str | Path | None = None, **options: Any) -> None:
        self.path = home_path(path)
        #: Set when the process is asked to stop. Long work checks it between batches.
        self.stopping = threading.Event()
        #: Whether a search first applies what the index has missed. A server leaves that to its
        #: background work.
        self.catches_up_on_read = True
        #: Hears how far a model has read, since any query may need one.
        self.model_progress: Progress = silent
        self._executors: dict[str, Executor] = {}
        self._lock = threading.Lock()
        self._database: Database | None = None
        self._opening = threading.Lock()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.settings = load_settings(self.path, options)
            marker_files.refuse_if_half_restored(self.path)
            is_own_file = not self.settings.database_url and marker_files.has_marked_file(self.path)
            is_ready = is_own_file and is_idle(self.path / DATABASE_FILE)
            had_database = is_ready or self._check_file()
        except OSError as error:
            raise InputError(
                f"Cannot use {self.path} as the home: {error.strerror}. Choose one with --home."
            ) from None
        if not is_ready:
            self._migrate(had_database)
            self._finish_due_work()
        if any(self.path.glob(f"{marker_files.SCRATCH_PREFIX}*")):
            from gazetteer.core.recovery.scratch import remove_abandoned

            remove_abandoned(self.path)

    @property
    def database(self) -> "Database":
        """Opened on first use: see `idle_database`."""
        with self._opening:
            if self._database is None:
                from gazetteer.core.db.database import Database

                url = self.settings.database_url
                place = url.get_secret_value() if url else self.path / DATABASE_FILE
                self._database = Database(place)
            return self._database

    def read(self) -> AbstractContextManager["Connection"]:
        return self.database.read()

    def write(self, scopes: Iterable[str] | None = None) -> AbstractContextManager["Connection"]:
        return self.database.write(scopes)

    def plain_rows(self, query: str, **values: Any) -> Sequence[Sequence[Any]]:
        """For SQL that both databases take, on a path that otherwise needs no SQLAlchemy."""
        if self._database is None:
            rows = idle_rows(self.path / DATABASE_FILE, query, values)
            if rows is not None:
                return rows
        from sqlalchemy import text

        with self.read() as connection:
            return connection.execute(text(query), values).all()

    def folder(self, name: str) -> Path:
        """A private folder inside the home."""
        folder = self.path / name
        folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @cached_property
    def vault(self) -> "Vault":
        """Encrypts what the database must keep secret. Do not first ask for it inside a write."""
        from gazetteer.core.access.secret_key import open_vault

        return open_vault(self)

    @property
    def secret(self) -> bytes:
        """32 random bytes that stay with the database, encrypted.

        Do not first ask for them inside a write.
        """
        return self.vault.secret

    @cached_property
    def engine(self) -> "Engine":
        url = self.settings.index_url
        if url:
            from gazetteer.core.index.opensearch_client import OpenSearchClient
            from gazetteer.core.index.opensearch_engine import OpenSearchEngine

            client = OpenSearchClient(url.get_secret_value(), self.settings.index_ca_file)
            return OpenSearchEngine(
                client, hashlib.sha256(self.secret).hexdigest()[:8], self.settings.index_shards
            )
        from gazetteer.core.index.embedded_engine import EmbeddedEngine

        return EmbeddedEngine(self.folder("index"))

    def executor(self, lane: str = "main") -> "Executor":
        """Each lane has workers of its own, so a backlog in one never delays another."""
        with self._lock:
            if lane not in self._executors:
                self._executors[lane] = self._start_executor(lane)
            return self._executors[lane]

    def close_executor(self, lane: str) -> None:
        """Ends the workers of a lane that nobody else uses."""
        with self._lock:
            executor = self._executors.pop(lane, None)
        if executor:
            executor.close()

    def _start_executor(self, lane: str) -> "Executor":
        from gazetteer.core.workers.dask_executor import DaskExecutor
        from gazetteer.core.workers.sandbox import Sandbox

        if lane == MODEL_LANE:
            # Its files lie on this machine, and PyTorch reserves far more memory than it uses.
            return Sandbox(1, None)
        settings, important = self.settings, lane == "important"
        if settings.scheduler_url:
            return DaskExecutor(
                settings.scheduler_url, settings.worker_memory_mb, priority=int(important)
            )
        return Sandbox(1 if important else settings.workers, settings.worker_memory_mb)

    def close(self) -> None:
        with self._lock:
            while self._executors:
                self._executors.popitem()[1].close()
        if self._database:
            self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_file(self) -> bool:
        """Makes the database's file if the home is new. Says whether it has had a database."""
        # Asked before the database is looked at, since another command may be creating this home.
        had_database = marker_files.had_database(self.path, self.database)
        file = self.database.file
        if file and not (file.exists() and file.stat().st_size):
            # Opening an empty file would also delete its write-ahead log.
            if had_database:
                raise marker_files.lost_database(self.path, self.database)
            file.touch(mode=0o600)
        return had_database

    def _migrate(self, had_database: bool) -> None:
        with self.read() as connection:
            revision = migrations.stored_revision(connection)
        if revision is None and had_database:
            raise marker_files.lost_database(self.path, self.database)
        if migrations.needs_upgrade(revision):
            if revision is not None:
                from gazetteer.core.recovery.snapshots import take_snapshot

                take_snapshot(self.path, self.database, "migration")
            migrations.upgrade(self.database)

    def _finish_due_work(self) -> None:
        """What a migration has left. `is_idle` must know of it too."""
        from gazetteer.core.db.database import due_hooks, get_fact

        # A full disk must not keep anyone from reading.
        with suppress(OSError):
            marker_files.mark_database(self.path, self.database)
        with self.read() as connection:
            has_clear_secrets = get_fact(connection, "has_clear_secrets")
            hooks = due_hooks(connection)
        if has_clear_secrets:
            from gazetteer.core.access.secret_key import erase_clear_secrets

            erase_clear_secrets(self)
        for hook in hooks:
            call_hook(hook, self)
