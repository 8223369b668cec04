"""What one run of the command line shares: the chosen home, and whether JSON was asked for."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazetteer.core.home import Home


@dataclass
class Session:
    home: Path | None = None
    as_json: bool = False
    opened: ExitStack = field(default_factory=ExitStack)


current = Session()


def choose(home: Path | None, as_json: bool) -> None:
    current.home = home or current.home
    current.as_json |= as_json


def open_home(**options: Any) -> "Home":
    """Closed when the command ends. Options override settings, unless they are None."""
    from gazetteer.core.home import Home

    return current.opened.enter_context(Home(current.home, **options))


def end() -> None:
    current.opened.close()
    current.home, current.as_json = None, False
