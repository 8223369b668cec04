"""The engine that needs no server: one folder for each generation.

A ranked index is Tantivy's, and any other is kept as columns. Each is imported only when it is
used.
"""

import shutil
import threading
from contextlib import AbstractContextManager
from pathlib import Path

from gazetteer.core.errors import StorageError
from gazetteer.core.index.engine_errors import explained
from gazetteer.core.index.engine_protocol import Searcher, Writer
from gazetteer.core.index.index_definition import IndexDefinition


class EmbeddedEngine:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._views: dict[str, tuple[str, int, Searcher]] = {}
        self._lock = threading.Lock()

    def create(self, definition: IndexDefinition, generation: str) -> None:
        path = self._path(definition, generation)
        with explained():
            path.mkdir(mode=0o700, parents=True)
            if definition.is_ranked:
                from gazetteer.core.index.tantivy_engine import create_tantivy

                create_tantivy(path, definition)
            else:
                from gazetteer.core.index.columns.column_writer import create_columns

                create_columns(path)

    def searcher(
        self, definition: IndexDefinition, generation: str, commits: int
    ) -> Searcher | None:
        path = self._path(definition, generation)
        with self._lock:
            view = self._views.get(definition.name)
            if view is None or view[:2] != (generation, commits) or not path.exists():
                try:
                    view = (generation, commits, _searcher(path, definition))
                except StorageError:
                    return None
                self._views[definition.name] = view
            return view[2]

    def writer(
        self, definition: IndexDefinition, generation: str
    ) -> AbstractContextManager[Writer]:
        if definition.is_ranked:
            from gazetteer.core.index.tantivy_engine import tantivy_writer

            return tantivy_writer(self._path(definition, generation), definition)
        from gazetteer.core.index.columns.column_writer import column_writer

        return column_writer(self._path(definition, generation), definition)

    def keep_only(self, definition: IndexDefinition, generation: str) -> None:
        for path in self._folder.glob(f"{definition.name}.*"):
            if path != self._path(definition, generation):
                shutil.rmtree(path, ignore_errors=True)

    def _path(self, definition: IndexDefinition, generation: str) -> Path:
        return self._folder / f"{definition.name}.{generation}"


@explained()
def _searcher(path: Path, definition: IndexDefinition) -> Searcher:
    if definition.is_ranked:
        from gazetteer.core.index.stoppable_search import StoppableSearcher

        return StoppableSearcher(path, definition.all_fields)
    from gazetteer.core.index.columns.column_searcher import ColumnSearcher

    return ColumnSearcher(path, definition)
