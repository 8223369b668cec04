import re
from typing import Any

from gazetteer.data.profile.code.python import call
from gazetteer.data.profile.code.recipe import Recipe
from gazetteer.data.profile.code.sql import database_table, name

_START = "from pyspark.sql import SparkSession\n\nspark = SparkSession.builder.getOrCreate()\n"
_TYPES = {"int64": "LONG", "double": "DOUBLE", "bool": "BOOLEAN", "date32[day]": "DATE"}


def spark_code(recipe: Recipe) -> str | None:
    read = _read(recipe)
    return read and _START + (f"# {recipe.note}\n" if recipe.note else "") + f"df = {read}"


def _read(recipe: Recipe) -> str | None:
    # Spark's paths are globs, in which a backslash escapes.
    path = recipe.pattern or re.sub(r"([\\*?\[\]{}])", r"\\\1", recipe.path)
    if recipe.compression == "xz":
        return None
    match recipe.format:
        case "csv" | "tsv":
            return _csv(recipe, path)
        case "jsonl":
            return call("spark.read.json", path, encoding=recipe.encoding)
        case "json" if recipe.holds_records:
            whole = call("spark.read.json", path, multiLine=True, encoding=recipe.encoding)
            key = ".".join(name(each, "`") for each in recipe.records_path)
            return f"{whole}.{call('selectExpr', f'inline({key})')}" if key else whole
        case "parquet" | "orc":
            return call(f"spark.read.{recipe.format}", path, mergeSchema=bool(recipe.pattern) or None)
        case "avro" | "delta" | "iceberg":
            return call("spark.read.load", path, format=recipe.format)
        case "postgresql" | "mysql" | "sqlite":
            database, table = database_table(recipe)
            return call("spark.read.jdbc", "jdbc:" + "sqlite:" * (recipe.format == "sqlite") + database, table)
    return None


def _csv(recipe: Recipe, path: str) -> str | None:
    dialect = recipe.dialect
    # Spark cannot skip lines, unless they are comments.
    if (
        recipe.is_aligned
        or dialect.get("skip_after_header")
        or dialect.get("skip_footer")
        or (dialect.get("skip_rows") and not dialect.get("comment"))
    ):
        return None
    schema: dict[str, Any] = {"inferSchema": True}
    if recipe.names or recipe.text_columns:
        as_text = {*recipe.untidy_numbers, *recipe.date_formats}
        types = {each: kind for each, kind in recipe.columns.items() if each not in as_text}
        fields = (
            f"{name(each, '`')} {_TYPES.get(types.get(each, ''), 'STRING')}" for each in recipe.names or recipe.columns
        )
        schema = {"schema": ", ".join(fields)}
    has_decimal_commas = dialect.get("decimal") == ","
    return call(
        "spark.read.csv",
        path,
        header=dialect.get("header", True),
        sep=recipe.unusual("delimiter", ","),
        encoding=recipe.encoding,
        quote=recipe.unusual("quote", '"'),
        escape=dialect.get("escape") or dialect.get("quote", '"'),
        comment=dialect.get("comment"),
        ignoreLeadingWhiteSpace=dialect.get("padded") or None,
        multiLine=True,
        **({} if has_decimal_commas else schema),
    )
