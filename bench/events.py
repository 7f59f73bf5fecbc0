"""Makes the reference table, a year of a shop's events: events.py FOLDER ROWS."""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

FIRST_SECOND = 1_700_000_000
YEAR = 365 * 24 * 3600
COUNTRIES = pl.Series(map("".join, itertools.product("ABCDEFGH", "KLMNO")), dtype=pl.String)
NOTES = {
    "ok": 0.5,
    "late delivery": 0.2,
    "paid by card": 0.15,
    None: 0.1,
    "asked for a refund, twice": 0.03,
    'said "fine"': 0.02,
}
LABEL_SHARES = [0.7, 0.2, 0.07, 0.025, 0.005]


def make_events(rows: int) -> pl.DataFrame:
    """The columns draw from one generator, so their order is part of the table's definition."""
    draw = np.random.default_rng(1)
    table = pl.DataFrame({"id": np.arange(rows)})

    def add(name: str, values: Any) -> None:
        table.insert_column(table.width, pl.Series(name, values))

    # Twenty rows to a user on average, and far more for the first few.
    add("user", (draw.random(rows) ** 3 * (rows // 20)).astype(np.int64))
    add("ts", (FIRST_SECOND + draw.integers(0, YEAR, rows)).astype("datetime64[s]").astype("datetime64[ms]"))
    add("country", COUNTRIES[draw.integers(0, len(COUNTRIES), rows)])
    add("age", draw.integers(18, 90, rows))
    add("price", draw.lognormal(3, 1, rows).round(2))
    add("score", draw.normal(size=rows).round(6))
    add("clicks", pl.Series(draw.poisson(4, rows)).set(table["id"] % 17 == 0, None))
    add("note", pl.Series(list(NOTES))[draw.choice(len(NOTES), rows, p=list(NOTES.values()))])
    add("label", draw.choice(len(LABEL_SHARES), rows, p=LABEL_SHARES))
    return table


if __name__ == "__main__":
    target = Path(sys.argv[1])
    target.mkdir(parents=True, exist_ok=True)
    made = make_events(int(sys.argv[2]))
    made.write_csv(target / "events.csv", datetime_format="%F %T")
    made.write_parquet(target / "events.parquet", compression="zstd")
