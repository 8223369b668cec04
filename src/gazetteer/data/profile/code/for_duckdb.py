import glob
from pathlib import PurePosixPath
from typing import Any

from gazetteer.data.profile.code.recipe import FILE_COLUMN, Recipe, without_ornaments
from gazetteer.data.profile.code.sql import database_table, name, text

_ATTACHED = {"sqlite": "sqlite", "duckdb": "duckdb", "postgresql": "postgres", "mysql": "mysql"}
_FUNCTIONS = {"avro": "read_avro", "delta": "delta_scan", "iceberg": "iceberg_scan"}
_SUFFIXES = {"gzip": ".gz", "zstd": ".zst"}
# DuckDB refuses the few bytes in which Windows-1252 differs from Latin-1, so it cannot misread them.
_WINDOWS_1252 = ("cp1252", "windows-1252")
_BUILT_IN = dict.fromkeys((*_WINDOWS_1252, "iso-8859-1", "iso8859-1", "latin-1"), "latin-1") | {"utf-16": "utf-16"}
_WIDTH = 84


def duckdb_code(recipe: Recipe) -> str | None:
    if recipe.format in _ATTACHED:
        database, table = database_table(recipe)
        table = name(recipe.path.rpartition("/")[2].partition(".")[2]) if recipe.format == "mysql" else table
        attach = f"ATTACH {text(database)} AS source (TYPE {_ATTACHED[recipe.format]}, READ_ONLY);"
        return f"{attach}\nSELECT * FROM source.{table};"
    if (query := _query(recipe)) is None:
        return None
    lines = [f"-- {recipe.note}"] if recipe.note else []
    if (encoding := (recipe.encoding or "").lower()) in _WINDOWS_1252:
        lines.append("-- If DuckDB refuses a byte, load its extension `encodings`, and say 'CP1252'.")
    elif encoding and encoding not in _BUILT_IN:
        lines.append("-- Install and load DuckDB's extension `encodings` first.")
    if endpoint := recipe.s3_options.get("endpoint_url"):
        scheme, _, host = endpoint.rstrip("/").rpartition("://")
        told = {"s3_endpoint": host, "s3_use_ssl": scheme != "http", "s3_url_style": "path"}
        lines += [f"SET {setting} = {text(value)};" for setting, value in told.items()]
    return "\n".join([*lines, f"{query};"])


def duckdb_source(recipe: Recipe) -> str | None:
    """What can follow FROM, if DuckDB reads the dataset in one statement."""
    query = _query(recipe)
    if query and query.startswith("SELECT * FROM ") and query.endswith(")") and "\nWHERE " not in query:
        return query.removeprefix("SELECT * FROM ")
    return query and f"({query})"


def _query(recipe: Recipe) -> str | None:
    is_text = recipe.format in ("csv", "tsv", "json", "jsonl")
    if recipe.compression not in (None, *(_SUFFIXES if is_text else ())) or not _is_text(recipe.path):
        return None
    match recipe.format:
        case "csv" | "tsv":
            return _csv(recipe)
        case "json" if recipe.holds_records and not recipe.encoding and recipe.records_path:
            whole = _call(recipe, "read_json", maximum_object_size=2**30)
            return f"SELECT unnest({'.'.join(map(name, recipe.records_path))}, max_depth := 2) FROM {whole}"
        case "json" | "jsonl" if not recipe.encoding and (recipe.holds_records or recipe.format == "jsonl"):
            return "SELECT * FROM " + _call(recipe, "read_json", sample_size=-1)
        case "parquet":
            return "SELECT * FROM " + _call(recipe, "read_parquet")
        case "excel" if recipe.path.endswith(".xlsx") and not (recipe.names or recipe.skipped_lines):
            sheet = recipe.part or recipe.details.get("sheet")
            return "SELECT * FROM " + _call(recipe, "read_xlsx", sheet=sheet) + _limit(recipe)
        case format if format in _FUNCTIONS:
            return "SELECT * FROM " + _call(recipe, _FUNCTIONS[format])
    return None


def _is_text(path: str) -> bool:
    """SQL cannot spell a name that is not UTF-8."""
    return path.encode(errors="replace").decode() == path


def _call(recipe: Recipe, function: str, **options: Any) -> str:
    if PurePosixPath(recipe.path).suffix != _SUFFIXES.get(recipe.compression or "", PurePosixPath(recipe.path).suffix):
        options["compression"] = recipe.compression
    if recipe.pattern:
        options |= {"union_by_name": True, "filename": FILE_COLUMN}
    path = recipe.pattern or (recipe.path if recipe.is_remote else glob.escape(recipe.path))
    items = [text(path), *(f"{key} = {text(value)}" for key, value in options.items() if value not in (None, [], {}))]
    line = ", ".join(items)
    return f"{function}({line})" if len(line) < _WIDTH - 24 else f"{function}(\n    " + ",\n    ".join(items) + "\n)"


def _csv(recipe: Recipe) -> str | None:
    dialect = recipe.dialect
    # DuckDB would keep the spaces as part of each value.
    if dialect.get("padded"):
        return None
    quote = dialect.get("quote", '"')
    source = _call(
        recipe,
        "read_csv",
        delim=dialect.get("delimiter", ",").replace("\t", "\\t"),
        quote=quote,
        escape=dialect.get("escape") or quote,
        encoding=recipe.encoding and _BUILT_IN.get(recipe.encoding.lower(), recipe.encoding.upper()),
        skip=recipe.skipped_lines or None,
        header=not recipe.names,
        names=recipe.names,
        decimal_separator=recipe.unusual("decimal", "."),
        null_padding=recipe.is_irregular or None,
        strict_mode=False if recipe.is_irregular else None,
        types=dict.fromkeys([*recipe.text_columns, *recipe.untidy_numbers, *recipe.date_formats], "VARCHAR"),
        sample_size=-1 if (recipe.rows or 0) > 20_000 else None,
    )
    columns = "*"
    if recipe.has_unused_cells:
        columns += f" EXCLUDE ({', '.join(name(each) for each in recipe.names or () if each not in recipe.columns)})"
    if conversions := _conversions(recipe):
        columns += " REPLACE (\n    " + ",\n    ".join(conversions) + "\n)"
    filled = "\nWHERE concat(*COLUMNS(*)) <> ''" if dialect.get("empty_rows") and not recipe.pattern else ""
    return f"SELECT {columns} FROM {source}{filled}{_limit(recipe)}"


def _limit(recipe: Recipe) -> str:
    return f"\nLIMIT {recipe.rows}" if recipe.dialect.get("skip_footer") and recipe.rows is not None else ""


def _conversions(recipe: Recipe) -> list[str]:
    conversions = []
    for column in recipe.untidy_numbers:
        # Without `trim`, DuckDB hands the cast to its reader, which does not forgive a marker.
        value = f"trim({name(column)})"
        for pattern, plain in without_ornaments(r"\1\2") if column in recipe.ornate_numbers else ():
            value = f"regexp_replace({value}, {text(pattern)}, {text(plain)}, 'g')"
        if thousands := recipe.dialect.get("thousands"):
            value = f"replace({value}, {text(thousands)}, '')"
        if recipe.dialect.get("decimal") == ",":
            value = f"replace({value}, ',', '.')"
        kind = "BIGINT" if recipe.columns[column].startswith("int") else "DOUBLE"
        conversions.append(f"TRY_CAST({value} AS {kind}) AS {name(column)}")
    for column, format in recipe.date_formats.items():
        to_date = "::DATE" * recipe.columns[column].startswith("date")
        formats = [format, format.replace("%B", "%b")] if "%B" in format else format
        conversions.append(f"try_strptime({name(column)}, {text(formats)}){to_date} AS {name(column)}")
    return conversions
