from typing import Any

import polars as pl


def outlines(members: pl.DataFrame, clusters: Any) -> dict[int, dict[str, Any]]:
    return {}
