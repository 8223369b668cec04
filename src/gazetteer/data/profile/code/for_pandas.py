from functools import partial
from pathlib import PurePosixPath
from typing import Any

from gazetteer.data.profile.code.python import Code, call, delta_options, json_records, literal, opened, program
from gazetteer.data.profile.code.recipe import FILE_COLUMN, Recipe, without_ornaments
from gazetteer.data.profile.code.sql import database_table

_COMBINE = f"    parts.append(df.assign({FILE_COLUMN}=path))\ndf = pd.concat(parts, ignore_index=True)"
#: Those that Gazetteer's extras install.
_DRIVERS = {"postgresql": "psycopg", "mysql": "pymysql"}
_SUFFIXES = {"gzip": ".gz", "bz2": ".bz2", "xz": ".xz", "zstd": ".zst"}


def pandas_code(recipe: Recipe) -> str | None:
    return program(recipe, "import pandas as pd", partial(_statements, recipe), _COMBINE)


def _statements(recipe: Recipe, path: Code) -> list[str] | None:
    if (frame := _frame(recipe, path)) is None:
        return None
    filled = ['df = df.dropna(how="all")'] * bool(recipe.dialect.get("empty_rows"))
    return [f"df = {frame}", *filled, *(_as_number(recipe, name) for name in recipe.ornate_numbers)]


def _as_number(recipe: Recipe, name: str) -> str:
    value = column = f"df[{literal(name)}]"
    for edit in without_ornaments(r"\1\2"):
        value += "." + call("str.replace", *edit, regex=True)
    value += "." + call("str.replace", recipe.dialect["thousands"], "")
    value += '.str.replace(",", ".")' * (recipe.dialect.get("decimal") == ",")
    return f"{column} = {call('pd.to_numeric', Code(value))}"


def _frame(recipe: Recipe, path: Code) -> str | None:
    match recipe.format:
        case "csv" | "tsv":
            return _csv(recipe, path)
        case "excel":
            sheet = recipe.part or recipe.details.get("sheet")
            return call("pd.read_excel", path, sheet_name=sheet, **_grid(recipe), engine="calamine")
        case "jsonl":
            return call("pd.read_json", path, lines=True, dtype=False, **_bytes(recipe))
        case "json" if recipe.holds_records:
            return call("pd.json_normalize", json_records(recipe, path))
        case "sqlite" | "duckdb" | "postgresql" | "mysql":
            return _table(recipe)
    source = opened(recipe, path, "rb") if recipe.compression or recipe.s3_options else path
    is_stream = recipe.details.get("layout") == "stream"
    return {
        "parquet": call("pd.read_parquet", source),
        "orc": call("pd.read_orc", source),
        "arrow": call("pyarrow.ipc.open_stream", opened(recipe, path, "rb")) + ".read_pandas()"
        if is_stream
        else call("pd.read_feather", source),
        "avro": call("pd.DataFrame", call("fastavro.reader", opened(recipe, path, "rb"))),
        "delta": call("deltalake.DeltaTable", path, storage_options=delta_options(recipe)) + ".to_pandas()",
    }.get(recipe.format)


def _table(recipe: Recipe) -> str:
    database, table = database_table(recipe)
    query = f"SELECT * FROM {table}"
    if recipe.format == "duckdb":
        return f"{call('duckdb.connect', database, read_only=True)}.{call('sql', query)}.df()"
    if recipe.format == "sqlite":
        return call("pd.read_sql", query, call("sqlite3.connect", database))
    return call("pd.read_sql", query, database.replace("://", f"+{_DRIVERS[recipe.format]}://", 1))


def _csv(recipe: Recipe, path: Code) -> Code:
    dialect = recipe.dialect
    formats = {name: "mixed" if "%B" in format else format for name, format in recipe.date_formats.items()}
    dates = [name for name, kind in recipe.columns.items() if kind.startswith(("date", "timestamp"))]
    options = _grid(recipe)
    if dialect.get("ragged") and not options["usecols"]:
        options["usecols"] = call("range", len(recipe.columns))
    return call(
        "pd.read_csv",
        path,
        sep=r"\s+" if recipe.is_aligned else recipe.unusual("delimiter", ","),
        **_bytes(recipe),
        quotechar=recipe.unusual("quote", '"'),
        escapechar=dialect.get("escape"),
        skipinitialspace=dialect.get("padded") or None,
        decimal=recipe.unusual("decimal", "."),
        thousands=dialect.get("thousands"),
        **options,
        engine="python" if dialect.get("skip_footer") else None,
        parse_dates=dates,
        date_format={name: formats.get(name, "ISO8601") for name in dates} if formats else None,
    )


def _grid(recipe: Recipe) -> dict[str, Any]:
    nulls: Any = [""]
    if marked := recipe.marked_columns:
        everywhere = call("dict.fromkeys", call("range", len(recipe.names or recipe.columns)), nulls)
        nulls = Code(f"{everywhere} | {call('dict.fromkeys', marked, ['', *recipe.markers])}")
    return {
        "skiprows": recipe.skipped_lines or None,
        "header": Code("None") if recipe.names else None,
        "names": recipe.names,
        "usecols": list(recipe.columns) if recipe.has_unused_cells else None,
        "skipfooter": recipe.dialect.get("skip_footer") or None,
        "dtype": dict.fromkeys([*recipe.text_columns, *recipe.ornate_numbers], Code("str")),
        "keep_default_na": False,
        "na_values": nulls,
    }


def _bytes(recipe: Recipe) -> dict[str, Any]:
    """pandas goes by the suffix, which can be wrong."""
    suffix = PurePosixPath(recipe.path).suffix
    is_told = suffix == _SUFFIXES[recipe.compression] if recipe.compression else suffix not in _SUFFIXES.values()
    return {"encoding": recipe.encoding, "compression": None if is_told else recipe.compression or Code("None")}
