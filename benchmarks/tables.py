"""Seeded tables for the analysis workloads."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import pycountry

from gazetteer.demo.generated_articles import vocabulary

_START = np.datetime64("2021-01-01", "us")
_COUNTRIES = sorted(country.name for country in pycountry.countries)


def _words(random: np.random.Generator, rows: int) -> pl.Series:
    return vocabulary().gather((random.zipf(1.2, rows) - 1) % len(vocabulary()))


def _choice(random: np.random.Generator, rows: int, values: list[str]) -> pl.Series:
    return pl.Series(values).gather(random.integers(len(values), size=rows))


def orders(rows: int, seed: int = 0, first_id: int = 1) -> pl.DataFrame:
    """15 columns: identifiers, measures, times, categories, addresses and free text."""
    random = np.random.default_rng(seed)
    customers = pl.Series(random.integers(1, rows // 10 + 2, rows))
    ordered = _START + random.integers(0, 10**8, rows) * 10**6
    return pl.DataFrame(
        {
            "order_id": np.arange(first_id, first_id + rows),
            "customer_id": customers,
            "product_id": random.zipf(1.3, rows) % 20_000,
            "quantity": random.integers(1, 20, rows),
            "price": random.lognormal(3, 1, rows).round(2),
            "discount": pl.Series(random.choice([np.nan, 0.05, 0.1, 0.25], rows), nan_to_null=True),
            "weight": random.normal(5, 1, rows),
            "ordered_at": ordered,
            "shipped_on": ordered.astype("datetime64[D]") + random.integers(0, 9, rows),
            "is_gift": random.random(rows) < 0.1,
            "status": _choice(random, rows, ["open", "paid", "shipped", "returned", "cancelled"]),
            "country": _choice(random, rows, _COUNTRIES),
            "email": "customer" + customers.cast(pl.String) + "@example.org",
            "tracking": "TR-" + pl.Series(random.integers(10**11, 10**12, rows)).cast(pl.String),
            "note": _words(random, rows) + " " + _words(random, rows) + " " + _words(random, rows),
        }
    )


def write_small_files(folder: Path, count: int) -> None:
    """CSV, Parquet and JSON Lines, of 20 to 500 rows and 4 to 12 columns.

    Their names form no clusters.
    """
    random = np.random.default_rng(1)
    pool, words = orders(100_000), vocabulary().filter(vocabulary().str.len_chars() > 4).to_list()
    for number in range(count):
        columns = sorted(random.choice(pool.width, random.integers(4, 13), replace=False).tolist())
        table = pool[int(random.integers(99_000)) :, columns].head(int(random.integers(20, 501)))
        path = folder / words[number // 40] / f"{words[number + 100]}_{words[number * 7 % 3000]}"
        path.parent.mkdir(parents=True, exist_ok=True)
        if number % 4 < 2:
            table.write_csv(path.with_suffix(".csv"))
        elif number % 4 == 2:
            table.write_parquet(path.with_suffix(".parquet"))
        else:
            table.write_ndjson(path.with_suffix(".jsonl"))


def wide_table(columns: int, rows: int) -> pl.DataFrame:
    parts = [
        orders(rows, seed).rename(lambda name, seed=seed: f"s{seed}_{name}")
        for seed in range(columns // 15 + 1)
    ]
    return pl.DataFrame([column for part in parts for column in part][:columns])


def _numbers(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(2)
    columns = {f"reading_{n}": random.normal(0, 10**n, rows).round(4) for n in range(8)}
    columns |= {f"count_{n}": random.integers(0, 10**n, rows) for n in range(1, 8)}
    return pl.DataFrame(columns)


def _unique_texts(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(3)

    def digits() -> pl.Series:
        return pl.Series(random.integers(10**17, 10**18, rows)).cast(pl.String)

    def phrase() -> pl.Series:
        return _words(random, rows) + " " + _words(random, rows) + " " + _words(random, rows)

    return pl.DataFrame(
        {
            "request": "req-" + digits() + "-" + digits(),
            "page": "https://shop.example/" + _words(random, rows) + "/p" + digits(),
            "message": phrase() + " " + phrase() + " " + phrase() + " n" + digits(),
        }
    )


def _categories(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(4)
    columns = {f"answer_{n}": _choice(random, rows, _COUNTRIES[: 2 + 3 * n]) for n in range(10)}
    columns |= {f"grade_{n}": pl.Series(random.integers(1, 3 + n, rows)) for n in range(5)}
    return pl.DataFrame(columns)


def _times(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(5)
    columns = {}
    for number in range(5):
        moments = _START + random.integers(0, 10**8, rows) * 10**6
        columns[f"seen_at_{number}"] = moments
        columns[f"due_on_{number}"] = moments[::-1].astype("datetime64[D]")
    return pl.DataFrame(columns)


def _mostly_null(rows: int) -> pl.DataFrame:
    random, table = np.random.default_rng(6), orders(rows)
    return table.select(
        pl.when(pl.Series(random.random(rows) < 0.03)).then(name).alias(name)
        for name in table.columns
    )


#: Each makes a table from a number of rows. The wide one has a twentieth of them, in 300 columns.
SHAPES: dict[str, Callable[[int], pl.DataFrame]] = {
    "orders": orders,
    "numbers": _numbers,
    "unique texts": _unique_texts,
    "categories": _categories,
    "times": _times,
    "mostly null": _mostly_null,
    "wide": lambda rows: wide_table(300, rows // 20),
}
