import re
from dataclasses import replace
from typing import Any

from gazetteer.data.profile.code.python import call
from gazetteer.data.profile.code.recipe import FILE_COLUMN, Recipe, without_ornaments
from gazetteer.data.profile.code.sql import database_table, name

_TYPES = {"int64": "LONG", "double": "DOUBLE", "bool": "BOOLEAN", "date32[day]": "DATE"}
_DATE_FIELDS = {"%Y": "yyyy", "%m": "M", "%d": "d", "%b": "MMM", "%B": "[MMMM][MMM]"}
_DATE_FIELDS |= {"%H": "H", "%I": "h", "%M": "mm", "%S": "ss", "%p": "a"}
_SUFFIXES = {"gzip": ".gz", "bz2": ".bz2", "zstd": ".zst"}
_TEXT_FORMATS = ("csv", "tsv", "json", "jsonl")


def spark_code(recipe: Recipe) -> str | None:
    if recipe.newest and recipe.format in ("csv", "tsv"):
        recipe = replace(recipe.newest, note="One member. Spark takes columns by their places, which differ.")
    if (read := _read(recipe)) is None:
        return None
    builder = "".join(f".{call('config', *setting)}" for setting in _settings(recipe).items())
    lines = ["from pyspark.sql import SparkSession", "", f"spark = SparkSession.builder{builder}.getOrCreate()"]
    lines += [f"# {recipe.note}"] if recipe.note else []
    lines.append(f"df = {read}")
    if recipe.pattern:
        lines.append(f"df = df.{call('selectExpr', '*', f'input_file_name() AS {FILE_COLUMN}')}")
    return "\n".join(lines)


def _settings(recipe: Recipe) -> dict[str, str]:
    # Without it, Spark 4 takes only seven encodings.
    settings = {"spark.sql.legacy.javaCharsets": "true"} if recipe.encoding else {}
    s3 = "spark.hadoop.fs.s3a"
    if endpoint := recipe.s3_options.get("endpoint_url"):
        settings |= {f"{s3}.endpoint": endpoint, f"{s3}.path.style.access": "true"}
    if recipe.s3_options.get("anon"):
        settings[f"{s3}.aws.credentials.provider"] = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
    return settings


def _read(recipe: Recipe) -> str | None:
    # Spark's paths are globs, in which a backslash escapes.
    path = recipe.pattern or re.sub(r"([\\*?\[\]{}])", r"\\\1", recipe.path)
    path = re.sub("^s3://", "s3a://", path)
    # Spark unpacks only text, and knows by the suffix alone what to unpack.
    packing = next((kind for kind, suffix in _SUFFIXES.items() if recipe.path.endswith(suffix)), None)
    if recipe.compression != packing or (packing and recipe.format not in _TEXT_FORMATS):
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
            database, table = database_table(recipe, with_user=False)
            url, user = "jdbc:" + "sqlite:" * (recipe.format == "sqlite") + database, recipe.options.get("user")
            return call("spark.read.jdbc", url, table, properties={"user": user} if user else None)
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
    conversions = _conversions(recipe)
    schema: dict[str, Any] = {"inferSchema": True}
    if recipe.names or recipe.text_columns or conversions:
        types = {each: kind for each, kind in recipe.columns.items() if each not in conversions}
        fields = (f"{name(each, '`')} {_type(types.get(each, ''))}" for each in recipe.names or recipe.columns)
        schema = {"schema": ", ".join(fields)}
    read = call(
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
        **schema,
    )
    # `dropna` trips over a dot in a column's name.
    steps = [call("where", "concat_ws('', *) <> ''")] * bool(dialect.get("empty_rows"))
    if conversions or recipe.has_unused_cells:
        steps.append(call("selectExpr", *(conversions.get(each) or name(each, "`") for each in recipe.columns)))
    return "\ndf = df.".join([read, *steps])


def _type(kind: str) -> str:
    return "TIMESTAMP" if kind.startswith("timestamp") else _TYPES.get(kind, "STRING")


def _conversions(recipe: Recipe) -> dict[str, str]:
    """Spark's reader has no decimal comma, and takes one null marker and one date format for all columns."""
    dialect, values = recipe.dialect, {}
    has_commas = dialect.get("decimal") == ","
    for column, kind in recipe.columns.items():
        value = f"trim({name(column, '`')})"
        if format := recipe.date_formats.get(column):
            pattern = re.sub("%.", lambda field: _DATE_FIELDS[field[0]], format)
            values[column] = f"CAST(try_to_timestamp({value}, '{pattern}') AS {_type(kind)})"
        elif column in recipe.untidy_numbers or (has_commas and kind == "double"):
            for unplain, plain in without_ornaments("$1$2") if column in recipe.ornate_numbers else ():
                value = f"regexp_replace({value}, '{unplain}', '{plain}')"
            if thousands := dialect.get("thousands"):
                value = f"replace({value}, {thousands!r}, '')"
            value = f"replace({value}, ',', '.')" if has_commas else value
            values[column] = f"try_cast({value} AS {_type(kind)})"
    return {column: f"{value} AS {name(column, '`')}" for column, value in values.items()}
