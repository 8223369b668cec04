"""SQL for a contract's fields in a loaded table, as they are stored and as their declared type."""

from dataclasses import dataclass
from typing import Any

from gazetteer.data.contracts.contract_rules import (
    DATE_OR_TIMESTAMP,
    ITEMS,
    ContractField,
    ContractTable,
    FieldPath,
    dotted,
)
from gazetteer.data.contracts.table_loader import LoadedTable
from gazetteer.data.formats.loading_code.sql_source import name, text

MOMENTS = ("date", "timestamp", DATE_OR_TIMESTAMP)
NUMBERS = ("integer", "number")
_FAMILIES = {
    "string": ("varchar", "uuid", "enum", "blob"),
    "number": ("float", "double", "decimal"),
    "boolean": ("boolean",),
    "date": ("date",),
    "array": ("list", "array"),
    "object": ("struct", "map"),
    "empty": ("null", '"null"'),
}


class UncheckableError(Exception):
    """Says why, and quotes no value."""


class MissingFieldError(UncheckableError):
    pass


@dataclass
class TypedField:
    #: The table, or the items of a list in it.
    relation: str
    #: Null where the value is missing.
    stored: str
    #: Null also where it is not of the declared type.
    typed: str
    #: Of `typed`.
    family: str
    stored_type: Any
    #: Whether each value had to be converted.
    is_converted: bool
    is_untyped: bool
    #: The rows in which what holds this field is there.
    within: str = "true"

    @property
    def as_text(self) -> str:
        return f"CAST({self.stored} AS VARCHAR)"


def family_of(type: Any) -> str:
    if type.id.endswith(("int", "integer")):
        return "integer"
    if type.id == "decimal" and str(type).endswith(",0)"):
        return "integer"
    if type.id.startswith("time"):
        return "timestamp" if type.id.startswith("timestamp") else "time"
    return next((family for family, ids in _FAMILIES.items() if type.id in ids), type.id)


def fits(family: str, declared: str) -> bool:
    wider = {"number": NUMBERS, DATE_OR_TIMESTAMP: ("date", "timestamp", "time")}
    return family == "empty" or family in wider.get(declared, (declared,))


class TableFields:
    def __init__(self, table: ContractTable, loaded: LoadedTable) -> None:
        self.table, self.loaded = table, loaded
        converted, cleaned = ["*"], []
        self._converted: dict[str, str] = {}
        for field in table.fields:
            column = _spelled(field.path[0], loaded.types) if len(field.path) == 1 else None
            if column is None or column in self._converted:
                continue
            conversion = self._conversion(name(column), loaded.types[column], column, field)
            if conversion:
                self._converted[column] = typed = f"__typed_{len(converted)}"
                converted.append(f"{conversion} AS {typed}")
                cleaned.append(f"{_without_markers(name(column), typed)} AS {name(column)}")
        replaced = f" REPLACE ({', '.join(cleaned)})" if cleaned else ""
        #: Each conversion is made once, however many rules use it.
        self.relation = (
            f"(SELECT *{replaced} FROM (SELECT {', '.join(converted)} FROM {loaded.relation}))"
        )

    def as_declared(self) -> str:
        """A query for the table with its declared types."""
        columns = [
            f"{self._converted.get(column, name(column))} AS {name(column)}"
            for column in self.loaded.types
        ]
        return f"SELECT {', '.join(columns)} FROM {self.relation}"

    def column_of(self, path: FieldPath) -> str | None:
        return _spelled(path[0], self.loaded.types)

    def at(self, path: FieldPath, otherwise: str | None = None) -> TypedField:
        """`otherwise` is the type to read it as, if the contract declares none."""
        column = self.column_of(path)
        if column is None:
            raise MissingFieldError(f"There is no column {path[0]}.")
        relation, stored, type, within = (
            self.relation,
            name(column),
            self.loaded.types[column],
            "true",
        )
        for step in path[1:]:
            if step == ITEMS and family_of(type) == "array":
                relation = f"(SELECT unnest({stored}) AS item FROM {relation})"
                stored, type, within = "item", type.children[0][1], "true"
                continue
            if type.id != "struct":
                raise UncheckableError(f"{dotted(path)} is inside a value that is read as {type}.")
            inner = dict(type.children)
            key = _spelled(step, inner)
            if key is None:
                raise MissingFieldError(f"There is no field {dotted(path)}.")
            within = f"{stored} IS NOT NULL"
            stored, type = f"struct_extract({stored}, {text(key)})", inner[key]
        field = self.table.field_at(path) or ContractField(path, set())
        if field.type is None:
            field = ContractField(path, set(), otherwise)
        typed = self._converted.get(column) if len(path) == 1 else None
        typed = typed or self._conversion(stored, type, column, field)
        family = field.type if typed and field.type else family_of(type)
        is_untyped = column in self.loaded.untyped
        return TypedField(
            relation, stored, typed or stored, family, type, bool(typed), is_untyped, within
        )

    def _conversion(self, value: str, type: Any, column: str, field: ContractField) -> str | None:
        declared, family = field.type, family_of(type)
        if declared in (None, "string", "array", "object") or family in ("array", "object"):
            return None
        assert declared is not None
        # Readers of databases give a time of day as text.
        is_written = bool(field.date_format) or declared == "time"
        if fits(family, declared) or not (column in self.loaded.untyped or is_written):
            return None
        value = value if type.id == "varchar" else f"CAST({value} AS VARCHAR)"
        if declared in NUMBERS:
            return self._number(value, declared, column in self.loaded.small_integers)
        if declared == "boolean":
            return f"TRY_CAST({value} AS BOOLEAN)"
        if field.date_format and family not in MOMENTS:
            moment = f"try_strptime({value}, {text(field.date_format)})"
            return f"CAST({moment} AS {'TIME' if declared == 'time' else 'TIMESTAMP'})"
        if declared == "time":
            return f"TRY_CAST({value} AS TIME)"
        moment = f"TRY_CAST({value} AS TIMESTAMP)"
        if declared == "date":
            day = f"TRY_CAST({value} AS DATE)"
            return f"CASE WHEN strlen({value}) = 10 THEN {day} WHEN {moment} = {day} THEN {day} END"
        return moment

    def _number(self, value: str, declared: str, is_small: bool) -> str:
        if self.loaded.has_decimal_commas:
            value = f"replace({value}, ',', '.')"
        number = f"TRY_CAST({value} AS DOUBLE)"
        if declared == "number":
            return number
        # The cast alone would round a fraction.
        whole = f"TRY_CAST({value} AS {'BIGINT' if is_small else 'HUGEINT'})"
        return (
            f"CASE WHEN NOT contains({value}, '.') THEN {whole} WHEN {number} = {whole} THEN "
            f"{whole} END"
        )


def _without_markers(column: str, typed: str) -> str:
    """Where numbers or dates are expected, `N/A` and its like mean that there is none."""
    from gazetteer.core.delimited.cell_kinds import MISSING

    markers = text(sorted(MISSING))
    return (
        f"CASE WHEN {typed} IS NOT NULL THEN {column} "
        f"WHEN NOT list_contains({markers}, trim(CAST({column} AS VARCHAR))) THEN {column} END"
    )


def _spelled(wanted: str, names: dict[str, Any]) -> str | None:
    if wanted in names:
        return wanted
    return next((one for one in names if one.lower() == wanted.lower()), None)
