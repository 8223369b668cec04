"""Reads files of articles in batches of text columns. The bytes decide the format."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import polars as pl
import pyarrow as pa

from gazetteer.core.errors import InputError
from gazetteer.core.spreadsheet import FORMULA_START
from gazetteer.core.text import encoding_of
from gazetteer.core.words import words

BATCH_SIZE = 50_000
#: Our names for columns, and the names that other tools give them.
COLUMNS = {
    "url": ("url", "link", "loc", "article_url"),
    "published": ("published", "publish_date", "publication_date", "published_at", "pubdate"),
    "date": ("date",),
    "lastmod": ("lastmod",),
    "date_source": ("date_source",),
    "title": ("title", "headline"),
    "language": ("language", "lang"),
    "outlet": ("outlet", "media_name"),
    "text": ("text",),
    "xml_source": ("xml_source",),
    "mots_in_url": ("mots_in_url",),
}
_REMARK = r"(?:#|//|```).*"
_JSON_START = re.compile(rf"\ufeff?(?:\s*{_REMARK}\n)*\s*[\[{{]")
_OUR_NAME = {alias: name for name, aliases in COLUMNS.items() for alias in aliases}


def read_batches(path: Path, problems: list[str]) -> Iterator[pl.DataFrame]:
    """Each batch has those of `COLUMNS` that the file has. Lines that cannot be read are noted in `problems`."""
    try:
        with _open(path) as file:
            start = file.read(4096)
            if not start:  # JSON Lines has no header, so an export of no articles is this.
                return
            file.seek(0)
            encoding = "utf-8-sig" if start.isascii() and b"\0" not in start else encoding_of(start) or "utf-8"
            if start.startswith(b"PAR1"):
                yield from _parquet(file)
            elif _JSON_START.match(start.decode(encoding, "replace")):
                yield from _json(io.TextIOWrapper(file, encoding, "replace"), problems)
            else:
                yield from _delimited(path, problems)
    except (OSError, EOFError, zlib.error, pa.ArrowException, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if is_packed else path.open("rb")


def _renames(names: Iterable[str]) -> dict[str, str]:
    theirs: dict[str, str] = {}
    for name in names:
        if ours := _OUR_NAME.get("_".join(words(name))):
            theirs[ours] = name if name.lower() == ours else theirs.get(ours, name)
    return {name: ours for ours, name in theirs.items()}


def _delimited(path: Path, problems: list[str]) -> Iterator[pl.DataFrame]:
    from gazetteer.core.delimited import read_text_table

    try:
        table = read_text_table(path, known_names=set(_OUR_NAME))
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from None
    renames = _renames(table.names)
    if "url" not in renames.values():
        if table.dialect.header or len(table.names) > 1:
            raise InputError(f"{path} has no column 'url'. Its columns are: {', '.join(table.names[:20])}.")
        renames = {table.names[0]: "url"}
    for batch in table.batches():
        frame = pl.DataFrame(batch.select(list(renames))).rename(renames)
        yield frame.with_columns(pl.all().str.replace(f"^'({FORMULA_START})", "${1}"))
    problems += table.problems


def _parquet(file: IO[bytes]) -> Iterator[pl.DataFrame]:
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    renames = _renames(parquet.schema_arrow.names)
    for batch in parquet.iter_batches(BATCH_SIZE, columns=list(renames)):
        frame = pl.DataFrame(batch).rename(renames)
        yield frame.select(_as_text(column) for column in frame)


def _as_text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):
        return column.dt.to_string("%Y-%m-%dT%H:%M:%S" + ("%:z" if column.dtype.time_zone else ""))
    return (column.is_not_null() if column.dtype.is_nested() else column).cast(pl.String)


def _json(lines: IO[str], problems: list[str]) -> Iterator[pl.DataFrame]:
    records = _records(lines, problems)
    while batch := list(islice(records, BATCH_SIZE)):
        renames = _renames(dict.fromkeys(key for record in batch for key in record))
        columns = {ours: [_text(record.get(name)) for record in batch] for name, ours in renames.items()}
        yield pl.DataFrame({"url": [None] * len(batch)} | columns, schema=dict.fromkeys(["url", *columns], pl.String))


def _records(lines: IO[str], problems: list[str]) -> Iterator[dict[str, Any]]:
    is_first = True
    for number, line in enumerate(lines, 1):
        if not (line := line.strip("\ufeff \t\r\n")) or re.match(_REMARK, line):
            continue
        if is_first and line.startswith("["):
            yield from (record for record in json.loads(line + lines.read()) if isinstance(record, dict))
            return
        is_first = False
        try:
            record = json.loads(line.removesuffix(","))
        except ValueError:
            record = None
        if isinstance(record, dict):
            yield record
        else:
            problems.append(f"Line {number} is not a JSON object.")


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict) and "$date" in value:
        return _mongo_date(value["$date"])
    return str(value) if type(value) is int else None


def _mongo_date(value: Any) -> str | None:
    if isinstance(value, str):
        return _text(value)
    try:
        milliseconds = int(value["$numberLong"] if isinstance(value, dict) else value)
        return (datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds)).isoformat()
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
