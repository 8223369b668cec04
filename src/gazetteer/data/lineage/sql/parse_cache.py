"""Has each shape of statement parsed once, in the sandbox."""

from collections.abc import Iterable, Iterator

from gazetteer.core.home import Home
from gazetteer.data.lineage.column_plan import Shape
from gazetteer.data.lineage.sql.shape_parser import MaskedSql, parse_shapes

LONGEST_SHAPE = 1_000_000
_TOO_LONG = f"The statement has over {LONGEST_SHAPE:,} characters, besides its values."
_SHAPES_PER_TASK = 200
_SECONDS_PER_TASK = 60
_MOST_REMEMBERED = 50_000


class Parser:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.shapes: dict[MaskedSql, list[Shape]] = {}

    def learn(self, texts: Iterable[MaskedSql]) -> None:
        """Workers start on the first while the others are still being made."""
        if len(self.shapes) > _MOST_REMEMBERED:
            self.shapes.clear()
        # A hang or a crash takes its whole task with it, so those statements are tried again, each
        # alone.
        for text in self._parse([text] for text in self._parse(self._new_groups(texts))):
            self._give_up(text, "Parsing the statement took too long or too much memory.")

    def _new_groups(self, texts: Iterable[MaskedSql]) -> Iterator[list[MaskedSql]]:
        group: list[MaskedSql] = []
        seen: set[MaskedSql] = set()
        for text in texts:
            if text in self.shapes or text in seen:
                continue
            seen.add(text)
            if len(text.text) > LONGEST_SHAPE:
                self._give_up(text, _TOO_LONG)
                continue
            group.append(text)
            if len(group) == _SHAPES_PER_TASK:
                yield group
                group = []
        if group:
            yield group

    def _give_up(self, text: MaskedSql, reason: str) -> None:
        self.shapes[text] = [Shape(error=reason, text=text.text)]

    def _parse(self, groups: Iterable[list[MaskedSql]]) -> list[MaskedSql]:
        """Returns the texts of the tasks that failed."""
        tasks = [
            (group, self._home.executor().submit(parse_shapes, group, timeout=_SECONDS_PER_TASK))
            for group in groups
        ]
        failed = []
        for group, task in tasks:
            if task.exception():
                failed += group
            else:
                self.shapes.update(zip(group, task.result(), strict=True))
        return failed
