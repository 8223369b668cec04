import re
from functools import partial

from gazetteer.data.profile.code.python import Code, call, delta_options, json_records, opened, program
from gazetteer.data.profile.code.recipe import FILE_COLUMN, Recipe, without_ornaments
from gazetteer.data.profile.code.sql import database_table

_COMBINE = (
    f'    parts.append(df.with_columns({FILE_COLUMN}=pl.lit(path)))\ndf = pl.concat(parts, how="diagonal_relaxed")'
)
_ALL_ROWS = Code("None")


def polars_code(recipe: Recipe) -> str | None:
    return program(recipe, "import polars as pl", partial(_statements, recipe), _COMBINE)


def _statements(recipe: Recipe, path: Code) -> list[str] | None:
    if recipe.format in ("csv", "tsv"):
        return _csv(recipe, path)
    return None if (frame := _frame(recipe, path)) is None else [f"df = {frame}"]


def _source(recipe: Recipe, path: Code) -> Code:
    """Polars reads a plain UTF-8 file by its name, and takes brackets and stars in one for a glob."""
    if recipe.encoding:
        return Code(opened(recipe, path, "rt") + ".read().encode()")
    by_name = not (recipe.compression or recipe.s3_options) and not re.search(r"[\[*?\ud800-\udfff]", recipe.path)
    return path if by_name else Code(opened(recipe, path, "rb") + ".read()")


def _frame(recipe: Recipe, path: Code) -> str | None:
    source = _source(recipe, path)
    match recipe.format:
        case "json" if recipe.holds_records:
            return call("pl.json_normalize", json_records(recipe, path), infer_schema_length=_ALL_ROWS, strict=False)
        case "excel":
            rows = {"header_row": Code("None"), "skip_rows": recipe.skipped_lines, "column_names": recipe.names}
            options = rows if recipe.names else {"header_row": recipe.skipped_lines} if recipe.skipped_lines else {}
            sheet = recipe.part or recipe.details.get("sheet")
            frame = call("pl.read_excel", source, sheet_name=sheet, read_options=options, infer_schema_length=_ALL_ROWS)
            return frame + _without_footer(recipe)
        case "sqlite" | "duckdb" | "postgresql" | "mysql":
            return _table(recipe)
    return {
        "jsonl": call("pl.read_ndjson", source, infer_schema_length=_ALL_ROWS),
        "parquet": call("pl.read_parquet", source),
        "arrow": call("pl.read_ipc_stream" if recipe.details.get("layout") == "stream" else "pl.read_ipc", source),
        "avro": call(
            "pl.DataFrame", call("fastavro.reader", opened(recipe, path, "rb")), infer_schema_length=_ALL_ROWS
        ),
        "orc": call("pl.from_arrow", call("pyarrow.orc.read_table", opened(recipe, path, "rb"))),
        "delta": call("pl.read_delta", path, storage_options=delta_options(recipe)),
    }.get(recipe.format)


def _table(recipe: Recipe) -> str:
    database, table = database_table(recipe)
    query = f"SELECT * FROM {table}"
    if recipe.format == "duckdb":
        return f"{call('duckdb.connect', database, read_only=True)}.{call('sql', query)}.pl()"
    if recipe.format == "sqlite":
        return call("pl.read_database", query, call("sqlite3.connect", database), infer_schema_length=_ALL_ROWS)
    return call("pl.read_database_uri", query, database)


def _csv(recipe: Recipe, path: Code) -> list[str] | None:
    dialect = recipe.dialect
    # Polars has no option for either, and would misread without a word.
    if dialect.get("escape") or dialect.get("padded"):
        return None
    as_text = [*recipe.text_columns, *recipe.untidy_numbers, *recipe.date_formats]
    has_iso_dates = any(
        kind.startswith(("date", "time")) and name not in as_text for name, kind in recipe.columns.items()
    )
    read = call(
        "pl.read_csv",
        _source(recipe, path),
        separator=recipe.unusual("delimiter", ","),
        quote_char=recipe.unusual("quote", '"'),
        eol_char="\r" if dialect.get("carriage_returns") else None,
        skip_lines=recipe.skipped_lines or None,
        has_header=False if recipe.names else None,
        # Polars leaves a doubled quotation mark in a header as it is.
        new_columns=recipe.names or (list(recipe.columns) if '"' in "".join(recipe.columns) else None),
        decimal_comma=dialect.get("decimal") == "," or None,
        truncate_ragged_lines=recipe.is_irregular or None,
        schema_overrides=dict.fromkeys(as_text, Code("pl.String")),
        try_parse_dates=has_iso_dates or None,
        infer_schema_length=_ALL_ROWS,
    )
    steps = [
        call("select", list(recipe.columns)) if recipe.has_unused_cells else "",
        "filter(~pl.all_horizontal(pl.all().is_null()))" if dialect.get("empty_rows") else "",
        call("with_columns", *conversions) if (conversions := _conversions(recipe)) else "",
    ]
    return [f"df = {read}{_without_footer(recipe)}", *(f"df = df.{step}" for step in steps if step)]


def _without_footer(recipe: Recipe) -> str:
    lines = recipe.dialect.get("skip_footer")
    return "" if not lines else f".head(-{lines})"


def _conversions(recipe: Recipe) -> list[Code]:
    tidied = ".str.strip_chars()"
    for edit in without_ornaments("${1}${2}") if recipe.ornate_numbers else ():
        tidied += "." + call("str.replace_all", *edit)
    if thousands := recipe.dialect.get("thousands"):
        tidied += "." + call("str.replace_all", thousands, "", literal=True)
    tidied += '.str.replace(",", ".")' * (recipe.dialect.get("decimal") == ",")
    conversions = []
    for is_whole, kind in ((True, "pl.Int64"), (False, "pl.Float64")):
        if names := [name for name in recipe.untidy_numbers if recipe.columns[name].startswith("int") == is_whole]:
            conversions.append(Code(f"{call('pl.col', names)}{tidied}.cast({kind}, strict=False)"))
    for name, format in recipe.date_formats.items():
        parse = "str.to_date" if recipe.columns[name].startswith("date") else "str.to_datetime"
        conversions.append(Code(f"{call('pl.col', name)}.{call(parse, format, strict=False)}"))
    return conversions
