"""Writes Python source."""

import json
import textwrap
from collections.abc import Callable
from typing import Any

from gazetteer.data.profile.code.recipe import Recipe

_WIDTH = 84
_MODULES = {"gzip": "gzip", "bz2": "bz2", "xz": "lzma", "zstd": "zstandard"}


class Code(str):
    """Source text, as opposed to a string that is data."""


def literal(value: Any) -> str:
    match value:
        case Code():
            return value
        case str():
            return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
        case list():
            return _wrapped("[", [literal(each) for each in value], "]")
        case dict():
            return _wrapped("{", [f"{literal(key)}: {literal(each)}" for key, each in value.items()], "}")
    return repr(value)


def call(function: str, *arguments: Any, **options: Any) -> Code:
    """Options that are None or empty are left out; write `Code("None")` to pass it."""
    given = [f"{name}={literal(value)}" for name, value in options.items() if value not in (None, [], {})]
    return Code(_wrapped(f"{function}(", [*map(literal, arguments), *given], ")"))


def _wrapped(start: str, items: list[str], end: str) -> str:
    line = start + ", ".join(items) + end
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    lines: list[str] = []
    for item in items:
        if lines and end != ")" and len(lines[-1]) + len(item) < _WIDTH - 12:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{item},")
    return f"{start}\n" + textwrap.indent("\n".join(lines), "    ") + f"\n{end}"


def opened(recipe: Recipe, path: Code, mode: str) -> Code:
    """An open file, unpacked. In text mode it is decoded too."""
    text = {"encoding": recipe.encoding or "utf-8-sig", "newline": ""} if mode == "rt" else {}
    if recipe.is_remote:
        return Code(call("fsspec.open", path, mode, compression=recipe.compression, **text) + ".open()")
    return call(f"{_MODULES[recipe.compression]}.open" if recipe.compression else "open", path, mode, **text)


def delta_options(recipe: Recipe) -> dict[str, str]:
    """Delta's readers do not go through fsspec."""
    options = {"skip_signature": "true"} if recipe.s3_options.get("anon") else {}
    if endpoint := recipe.s3_options.get("endpoint_url"):
        options |= {"endpoint_url": endpoint, "allow_http": str(endpoint.startswith("http:")).lower()}
    return options


def json_records(recipe: Recipe, path: Code) -> Code:
    return Code(
        call("json.load", opened(recipe, path, "rt")) + "".join(f"[{literal(key)}]" for key in recipe.records_path)
    )


def program(recipe: Recipe, imports: str, read: Callable[[Code], list[str] | None], combine: str) -> str | None:
    """`read` gives statements that leave one file in `df`. `combine` joins a cluster's, and names their file."""
    statements = read(Code("path" if recipe.pattern else literal(recipe.path)))
    if statements is None:
        return None
    body = "\n".join(statements)
    if recipe.pattern:
        listing = call("glob.glob", recipe.pattern)
        if recipe.is_remote:
            scheme = literal(recipe.path.partition("://")[0] + "://")
            listing = Code(f"{scheme} + file.path for file in {call('fsspec.open_files', recipe.pattern)}")
        body = f"parts = []\nfor path in sorted({listing}):\n{textwrap.indent(body, '    ')}\n{combine}"
    used = {function.rpartition(".")[0] for function in _FUNCTIONS if f"{function}(" in body}
    if recipe.s3_options and recipe.format != "delta":
        body = f'fsspec.config.conf["s3"] = {literal(recipe.s3_options)}\n{body}'
        used.add("fsspec")
    note = [f"# {recipe.note}"] if recipe.note else []
    return "\n".join([*(f"import {module}" for module in sorted(used)), imports, "", *note, body])


_FUNCTIONS = (
    *(f"{module}.open" for module in _MODULES.values()),
    *("fsspec.open", "fsspec.open_files", "glob.glob", "json.load", "sqlite3.connect", "duckdb.connect"),
    *("fastavro.reader", "deltalake.DeltaTable", "pyarrow.ipc.open_stream", "pyarrow.orc.read_table"),
)
