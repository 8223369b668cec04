"""Has each shape of statement parsed once, in the sandbox."""

from collections.abc import Iterable

from gazetteer.core.home import Home
from gazetteer.data.lineage.column_plan import Shape
from gazetteer.data.lineage.sql.shape_parser import MaskedSql, parse_shapes

LONGEST_SHAPE = 1_000_000
_SHAPES_PER_TASK = 200
_SECONDS_PER_TASK = 60
_MOST_REMEMBERED = 50_000


class Parser:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.shapes: dict[MaskedSql, list[Shape]] = {}

    def learn(self, texts: Iterable[MaskedSql]) -> None:
        if len(self.shapes) > _MOST_REMEMBERED:
            self.shapes.clear()
        new = [text for text in dict.fromkeys(texts) if text not in self.shapes]
        for text in new:
            if len(text.text) > LONGEST_SHAPE:
                self._give_up(
                    text,
                    f"The statement has over {LONGEST_SHAPE:,} characters, besides its values.",
                )
        new = [text for text in new if text not in self.shapes]
        groups = [
            new[start : start + _SHAPES_PER_TASK] for start in range(0, len(new), _SHAPES_PER_TASK)
        ]
        # A hang or a crash takes its whole task with it, so those statements are tried again, each
        # alone.
        for text in self._parse([[text] for text in self._parse(groups)]):
            self._give_up(text, "Parsing the statement took too long or too much memory.")

    def _give_up(self, text: MaskedSql, reason: str) -> None:
        self.shapes[text] = [Shape(error=reason, text=text.text)]

    def _parse(self, groups: list[list[MaskedSql]]) -> list[MaskedSql]:
        """Returns the texts of the tasks that failed."""
        tasks = [
            self._home.executor().submit(parse_shapes, group, timeout=_SECONDS_PER_TASK)
            for group in groups
        ]
        failed = []
        for group, task in zip(groups, tasks, strict=True):
            if task.exception():
                failed += group
            else:
                self.shapes.update(zip(group, task.result(), strict=True))
        return failed
