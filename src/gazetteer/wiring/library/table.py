"""Rows with typed columns, for a notebook."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self, get_args, get_origin

import polars as pl
import pyarrow as pa

from gazetteer.core.model import Model


class Table:
    """`table[0]` is a row, as a dict, and `table["path"]` a column, as a list. DuckDB can query it by its name."""

    def __init__(self, frame: pl.DataFrame, total: int | None = None) -> None:
        self._frame = frame
        #: How many rows there are in all, of which a `limit` may have kept fewer.
        self.total = frame.height if total is None else total

    @classmethod
    def of(cls, kind: type[Model], rows: Sequence[Model], total: int | None = None) -> Self:
        """The model's plain fields become the columns, so an empty table has them too."""
        schema = {name: plain for name, field in kind.model_fields.items() if (plain := _type_of(field.annotation))}
        frame = pl.DataFrame({name: [getattr(row, name) for row in rows] for name in schema}, schema)
        return cls(frame.with_columns(_parsed_times(schema)), total)

    @property
    def columns(self) -> list[str]:
        return self._frame.columns

    def to_polars(self) -> pl.DataFrame:
        return self._frame.clone()

    def to_arrow(self) -> pa.Table:
        return self._frame.to_arrow()

    def to_pandas(self) -> Any:
        """A pandas DataFrame. Integers stay integers where values are missing."""
        import pandas

        nullable = {pa.int64(): pandas.Int64Dtype(), pa.bool_(): pandas.BooleanDtype()}
        return self.to_arrow().to_pandas(date_as_object=False, types_mapper=nullable.get)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return self._frame.height

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self._frame.iter_rows(named=True)

    def __getitem__(self, key: int | str) -> Any:
        return self._frame[key].to_list() if isinstance(key, str) else self._frame.row(key, named=True)

    def __repr__(self) -> str:
        return f"{self._extent()}\n{self._frame!r}"

    def _repr_html_(self) -> str:
        return f"<p>{self._extent()}</p>{self._frame._repr_html_()}"

    def _extent(self) -> str:
        return f"{len(self):,} of {self.total:,} rows"


def _type_of(annotation: Any) -> Any:
    """The type as Polars takes it, or None for a nested model or a choice of several types."""
    origin, arguments = get_origin(annotation), [given for given in get_args(annotation) if given is not type(None)]
    if origin is Literal:
        return str
    if origin is list:
        return (item := _type_of(arguments[0])) and pl.List(item)
    if origin is not None:
        return _type_of(arguments[0]) if len(arguments) == 1 else None
    return annotation if annotation in (str, int, float, bool) else None


def _parsed_times(schema: Mapping[str, Any]) -> Iterator[pl.Expr]:
    """Models give times as ISO 8601 text, under these names."""
    for name, kind in schema.items():
        if kind is str and name == "date":
            yield pl.col(name).str.to_date("%Y-%m-%d")
        elif kind is str and name.endswith("_at"):
            yield pl.col(name).str.to_datetime("%+", time_zone="UTC", time_unit="us")
