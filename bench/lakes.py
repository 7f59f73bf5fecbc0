"""A Delta table against its own Parquet files, and a workbook against Polars with calamine."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from measure import BIN, DATA, OUT, ROOT, Run, clear_output, output_of, process, race, ratio, reference, show

CALAMINE = Path(os.environ.get("CLEAVE_BENCH_CALAMINE", ROOT / ".env/calamine/bin/python"))
WORKBOOK_ROWS = 500_000
POLARS_SPLIT = """
import sys, time
import fastexcel, polars as pl
start = time.perf_counter()
table = pl.read_excel(sys.argv[1], engine="calamine")
is_train = pl.int_range(pl.len()).shuffle(0) < 0.8 * len(table)
table.filter(is_train).write_csv(sys.argv[2] + "/train.csv")
table.filter(~is_train).write_csv(sys.argv[2] + "/test.csv")
print(time.perf_counter() - start)
"""


def split(source: Path, *options: str) -> Callable[[], Run]:
    return lambda: process(BIN / "cleave", "split", source, "--ratios", "0.8", *options, "-o", OUT)


def delta_tables(name: str, commits: int, partitions: list[str]) -> tuple[Path, Path]:
    """The reference table in Delta, and a folder with links to the same data files."""
    table, plain = DATA / f"delta-{name}", DATA / f"delta-{name}-plain"
    if not plain.exists():
        import deltalake
        from pyarrow import parquet

        shutil.rmtree(table, ignore_errors=True)
        events = parquet.read_table(reference() / "events.parquet")
        step = len(events) // commits
        for start in range(0, len(events), step):
            deltalake.write_deltalake(table, events[start : start + step], mode="append", partition_by=partitions)
        shutil.copytree(table, plain, copy_function=os.link, ignore=shutil.ignore_patterns("_delta_log"))
    return table, plain


def delta() -> None:
    rows = []
    for name, commits, partitions in (("whole", 1, []), ("grown", 120, ["label"])):
        table, plain = delta_tables(name, commits, partitions)
        shape = f"{len(list(plain.rglob('*.parquet')))} files, {commits} commit{'s' * (commits > 1)}"
        for options in ([], ["--group", "user"]):
            own, files = race(split(table, *options), split(plain, *options))
            rows.append([shape, " ".join(options) or "random", own, files, ratio(own, files)])
    show(["Table", "Split", "Delta", "Its files", "Time"], rows)


def workbook_file() -> Path:
    path = DATA / f"events-{WORKBOOK_ROWS}.xlsx"
    if not path.exists():
        import polars
        import xlsxwriter

        events = polars.read_parquet(reference() / "events.parquet", n_rows=WORKBOOK_ROWS)
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm:ss"}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([events.columns, *events.rows()]):
                sheet.write_row(number, 0, row)
    return path


def workbook() -> None:
    path = workbook_file()

    def polars() -> Run:
        clear_output()
        return Run(float(output_of(CALAMINE, "-c", POLARS_SPLIT, path, OUT)))

    own, peer = race(split(path), polars)
    size = f"{WORKBOOK_ROWS:,} rows, {path.stat().st_size / 1e6:.0f} MB"
    show(["Workbook", "cleave", "Peak", "Polars", "Speed"], [[size, own, f"{own.mib:.0f} MiB", peer, ratio(peer, own)]])
