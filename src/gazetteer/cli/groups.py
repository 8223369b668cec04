"""The command groups.

Every command takes `--home` and `--json`, wherever they stand on the line.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from gazetteer.cli import session

HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home", metavar="DIR", help="The home. Default: GAZETTEER_HOME, or your user data folder."
    ),
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON document, the same as the API's.")
]
_SHARED = [
    inspect.Parameter("home", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=HomeOption),
    inspect.Parameter(
        "as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=JsonOption
    ),
]


def _choose(home: HomeOption = None, as_json: JsonOption = False) -> None:
    session.choose(home, as_json)


def command_words(arguments: Sequence[str]) -> Iterator[str]:
    """Without the options that every command takes."""
    remaining = iter(arguments)
    for word in remaining:
        if word == "--home":
            next(remaining, None)
        elif not word.startswith(("--home", "--json")):
            yield word


class Group(typer.Typer):
    def __init__(self, help: str, *, add_completion: bool = False) -> None:
        # Plain help, because loading Rich would double the time that `--help` takes.
        super().__init__(
            help=help,
            no_args_is_help=True,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            add_completion=add_completion,
            context_settings={"help_option_names": ["-h", "--help"]},
        )

    def command(self, name: str | None = None, **options: Any) -> Callable[[Any], Any]:
        register = super().command

        def decorate(function: Callable[..., None]) -> Callable[..., None]:
            @wraps(function)
            def run(*, home: Path | None, as_json: bool, **arguments: Any) -> None:
                session.choose(home, as_json)
                function(**arguments)

            signature = inspect.signature(function)
            parameters = [*signature.parameters.values(), *_SHARED]
            run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
            run.__annotations__ = function.__annotations__ | {
                shared.name: shared.annotation for shared in _SHARED
            }
            register(name or function.__name__.replace("_", "-"), **options)(run)
            return function

        return decorate

    def group(self, name: str, help: str) -> "Group":
        child = Group(help)
        self.add_typer(child, name=name, help=help, callback=_choose)
        return child

    def has(self, name: str) -> bool:
        return self.has_command(name) or any(group.name == name for group in self.registered_groups)

    def has_command(self, name: str) -> bool:
        return any(command.name == name for command in self.registered_commands)

    def leading_to(self, arguments: Sequence[str]) -> "Group":
        """Without the commands that these arguments cannot reach: Typer builds all that it has, on
        every run.
        """
        name, *rest = [*command_words(arguments)] or [""]
        if self is news and not self.has(name):
            add_views(name)
        narrowed = copy(self)
        narrowed.registered_commands = [
            each for each in self.registered_commands if each.name == name
        ]
        narrowed.registered_groups = [
            copy(each) for each in self.registered_groups if each.name == name
        ]
        for group in narrowed.registered_groups:
            assert isinstance(group.typer_instance, Group)
            group.typer_instance = group.typer_instance.leading_to(rest)
        return narrowed if narrowed.registered_commands or narrowed.registered_groups else self


app = Group(
    "Find and organise what nobody registered: datasets, and news coverage.", add_completion=True
)
news = app.group(
    "news", "Crawl outlets, and see when a topic was covered, by whom and in which words."
)
data = app.group(
    "data", "Scan storage and logs, and find datasets, their content and their lineage."
)


def add_views(wanted: str = "") -> None:
    """A view loads the database library, so its command is made only when it may be needed."""
    from gazetteer.cli.view_commands import add_view_commands

    add_view_commands(news, wanted)


def _print_version(asked: bool) -> None:
    if asked:
        from gazetteer.core.version import __version__

        print(f"gazetteer {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    home: HomeOption = None,
    as_json: JsonOption = False,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    session.choose(home, as_json)
