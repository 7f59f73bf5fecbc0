"""Tables of other shapes, and other formats."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from measure import (
    BIN,
    DATA,
    OUT,
    cleave,
    load,
    output_of,
    peer,
    process,
    race,
    ratio,
    reference,
    show,
    snippet,
    versus,
)

RANDOM = np.random.default_rng(1)
WORDS = pl.Series([f"word{number}" for number in range(5000)])


def labels(rows: int) -> pl.Series:
    return pl.Series(RANDOM.choice(5, rows, p=[0.7, 0.2, 0.07, 0.025, 0.005]))


def texts(rows: int, words: int, between: str) -> pl.Series:
    return WORDS.gather(RANDOM.integers(0, len(WORDS), rows * words)).reshape((rows, words)).arr.join(between)


SHAPES: dict[str, Callable[[], pl.DataFrame]] = {
    "2 narrow columns": lambda: pl.DataFrame({"x": RANDOM.integers(0, 1000, 40_000_000), "label": labels(40_000_000)}),
    "2,000 columns": lambda: pl.DataFrame(RANDOM.normal(size=(25_000, 1999)).round(3)).with_columns(
        label=labels(25_000)
    ),
    "Quoted, with line breaks": lambda: pl.DataFrame(
        {
            "id": np.arange(4_000_000),
            "a": texts(4_000_000, 4, "\n"),
            "b": texts(4_000_000, 4, '", '),
            "label": labels(4_000_000),
        }
    ),
    "Records of 50 KB": lambda: pl.DataFrame({"text": texts(8000, 5700, " "), "label": labels(8000)}),
    "3 million text keys": lambda: pl.DataFrame(
        {
            "x": np.arange(10_000_000),
            "label": "customer-" + pl.Series(RANDOM.integers(0, 3_100_000, 10_000_000)).cast(str),
        }
    ),
}


def shapes() -> None:
    against_bare: list[list[object]] = []

    def race_random(name: str, table: Path) -> str:
        polars, own, bare_bytes, bare_records = race(
            peer("polars", "random", table),
            cleave("split", table, "--ratios 0.8"),
            *(partial(process, BIN / "bare_split", what, table, OUT) for what in ("bytes", "records")),
        )
        against_bare.append([name, ratio(polars, bare_bytes), ratio(polars, bare_records), ratio(own, bare_records)])
        return ratio(polars, own)

    def rows() -> Iterator[list[object]]:
        table = DATA / "shape.csv"
        for name, make in SHAPES.items():
            make().write_csv(table, quote_style="always" if name.startswith("Quoted") else "necessary")
            random = race_random(name, table)
            stratified = versus(
                peer("polars", "stratify", table), cleave("split", table, "--ratios 0.8 --stratify label")
            )
            yield [name, random, stratified, versus(peer("polars", "load", table), load(table))]
        table.unlink()
        table = reference() / "events.csv"
        gains = []
        for over, options in [("", ""), (".over('label')", "--stratify label")]:
            parts = f"pl.read_csv('{table}').with_columns(part=(pl.int_range(pl.len()).shuffle(1) % 1000){over}).partition_by('part', include_key=False)"
            writing = snippet("", f"for i, part in enumerate({parts}): part.write_csv(f'{OUT}/{{i}}.csv')")
            gains.append(versus(writing, cleave("split", table, f"--folds 1000 {options}")))
        yield ["1,000 parts", *gains, ""]

    show(["Times as fast as Polars", "Random", "Stratified", "Load"], rows())
    race_random("The reference table", reference() / "events.csv")
    show(
        ["Table", "*Bytes*, times as fast as Polars", "*Records*, likewise", "cleave, of the time of *records*"],
        against_bare,
    )


def formats() -> None:
    folder = reference()
    table = folder / "events.csv"
    cleave("split", folder / "events.parquet", "--ratios 0.8")()
    growth = sum(part.stat().st_size for part in OUT.glob("*.parquet")) / (folder / "events.parquet").stat().st_size - 1

    lines = DATA / "events.jsonl"
    pl.scan_csv(table).sink_ndjson(lines)
    mask = "m = np.ones(len(t), bool); m[np.random.default_rng(1).choice(len(t), len(t) // 5, replace=False, shuffle=False)] = False"
    polars = snippet(
        "",
        f"t = pl.read_ndjson('{lines}'); {mask}; t.filter(m).write_ndjson('{OUT}/0'); t.filter(~m).write_ndjson('{OUT}/1')",
    )
    json_lines = versus(polars, cleave("split", lines, "--ratios 0.8"))
    lines.unlink()

    packed = DATA / "events.csv.gz"
    if not packed.exists():
        output_of("sh", "-c", f"gzip -c {table} > {packed}.new && mv {packed}.new {packed}")
    polars_gzip, gzip, bare_gzip = race(
        peer("polars", "random", packed),
        cleave("split", packed, f"--ratios 0.8 --to csv --temp-dir {DATA}"),
        partial(process, BIN / "bare_split", "gzip", packed, OUT),
    )

    many = DATA / "many"
    cleave("partition", table, "--parts 10000")()
    OUT.rename(many)
    small_files = versus(cleave("split", many, "--ratios 0.8"), cleave("split", table, "--ratios 0.8"))
    shutil.rmtree(many)
    show(
        ["Random split of the reference table", "Measured"],
        [
            [f"Parquet parts are {'larger' if growth > 0 else 'smaller'} than their input by", f"{abs(growth):.1%}"],
            ["JSON Lines: times as fast as Polars", json_lines],
            ["From gzip to CSV: times as fast as Polars", ratio(polars_gzip, gzip)],
            ["The bare program from gzip, likewise", ratio(polars_gzip, bare_gzip)],
            ["From gzip, of the time of the bare program", ratio(gzip, bare_gzip)],
            ["From 10,000 files takes, of the time from one", small_files],
        ],
    )
