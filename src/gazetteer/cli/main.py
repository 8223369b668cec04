import gc
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib.util import find_spec

from gazetteer.cli import admin, data, groups, monitors, news, session
from gazetteer.cli.groups import Group, add_views, app, command_words
from gazetteer.cli.output import note
from gazetteer.core.errors import GazetteerError


def application() -> Group:
    for package in (data, news, monitors, admin):
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)
    return app


def _application_for(arguments: Sequence[str]) -> Group:
    """Without the other commands' modules, if this one's is named for it."""
    half, name, *_ = *command_words(arguments), "", ""
    if half == "data" and name.isidentifier() and find_spec(f"{data.__name__}.{name}_commands"):
        importlib.import_module(f"{data.__name__}.{name}_commands")
        if groups.data.has_command(name):
            return app
    if half == "news" and name.isidentifier() and find_spec(f"gazetteer.news.views.{name}"):
        add_views(name)
        if groups.news.has_command(name):
            return app
    return application()


def run(arguments: Sequence[str], *, is_only_command: bool = False) -> int:
    """Run one command line, and return its exit code."""
    try:
        if "_GAZETTEER_COMPLETE" in os.environ:
            add_views()
        commands = _application_for(arguments) if is_only_command else application()
        commands.leading_to(arguments)(list(arguments), prog_name="gazetteer")
    except SystemExit as ended:
        return int(ended.code or 0)
    except GazetteerError as error:
        note(f"Error: {error}")
        return error.exit_code
    except OSError as error:
        note(
            f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        )
        return 1
    finally:
        session.end()
    return 0


def main() -> None:
    # Imports make many objects and no garbage; collecting as often as the default costs a fifth of
    # the start-up. So a short command ends before the first collection.
    gc.set_threshold(1_000_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000, 20, 20))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for them reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Unwind as on Ctrl-C, so that leases are released and temporary files removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    code = run(sys.argv[1:], is_only_command=True)
    gc.freeze()
    sys.exit(code)
