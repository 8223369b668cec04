"""Why a file gives no table."""

from gazetteer.core.errors import InputError


class NotDataError(InputError):
    """The file holds no table at all: it is prose, code or a picture, say."""


class ContainerError(InputError):
    """The file holds several tables. `parts` names them, except in a database file."""

    def __init__(self, format: str, parts: list[str]) -> None:
        super().__init__(format, parts)
        self.format, self.parts = format, parts

    def __str__(self) -> str:
        return f"This {self.format} file holds several tables. Name one after a '#'."
