"""Times other libraries on an exact 80/20 split: peers.py LIBRARY JOB SOURCE OUT.

JOB is `load`, a method for a split from file to files, or `mem-` and a method for one of a loaded table. It prints the
seconds without the imports. For a `mem-` job, those of the first run are followed by the best of three repeats.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

SHARE = 0.8


class Polars:
    def __init__(self, source: Path, out: Path) -> None:
        import polars

        self.pl: Any = polars
        self.source, self.out = source, out
        self.format = "parquet" if source.is_dir() or source.suffix == ".parquet" else "csv"

    def training_rows(self, rows: Any, method: str) -> Any:
        pl = self.pl
        if method == "stratify":
            place = pl.int_range(pl.len()).shuffle(seed=1)
            return rows.select((place < SHARE * pl.len()).over("label")).collect().to_series()
        if method == "group":
            users = rows.select("user").collect().to_series()
            drawn = users.value_counts().sample(fraction=1.0, shuffle=True, seed=1)
            return users.is_in(drawn.filter(pl.col("count").cum_sum() <= SHARE * len(users))["user"].implode())
        count = rows.select(pl.len()).collect().item()
        is_test = np.zeros(count, bool)
        is_test[np.random.default_rng(1).choice(count, count - int(SHARE * count), replace=False, shuffle=False)] = True
        return pl.Series(~is_test)

    def split(self, table: Any, method: str) -> list[Any]:
        if method == "shuffle":
            cut, shuffled = int(SHARE * len(table)), table.sample(fraction=1.0, shuffle=True, seed=1)
            return [shuffled[:cut], shuffled[cut:]]
        chosen = self.training_rows(table.lazy(), method)
        return [table.filter(chosen), table.filter(chosen.not_())]

    def split_file(self, method: str) -> None:
        """Streaming is its fastest way, but it cannot shuffle so, and would unpack a compressed file twice."""
        pl = self.pl
        targets = [self.out / f"{name}.{self.format}" for name in ("train", "test")]
        if method == "shuffle" or self.source.suffix == ".gz":
            for part, target in zip(self.split(pl.read_csv(self.source), method), targets):
                part.write_csv(target)
            return
        rows = pl.scan_parquet(self.source) if self.format == "parquet" else pl.scan_csv(self.source)
        marks = pl.LazyFrame({"is_train": self.training_rows(rows, method)})
        marked = pl.concat([rows, marks], how="horizontal_extend")
        parts = [marked.filter(is_train=wanted).drop("is_train") for wanted in (True, False)]
        writes = [getattr(part, f"sink_{self.format}")(target, lazy=True) for part, target in zip(parts, targets)]
        pl.collect_all(writes, engine="streaming")

    def load(self) -> Any:
        table = self.pl.read_csv(self.source)
        return table.with_columns(table["ts"].str.to_datetime("%Y-%m-%d %H:%M:%S")) if "ts" in table else table

    def load_for_splits(self) -> Any:
        return self.load().cast({"country": self.pl.Categorical, "note": self.pl.Categorical})


class DuckDB:
    def __init__(self, source: Path, out: Path) -> None:
        import duckdb

        self.source, self.out = source, out
        self.db = duckdb.connect(config={"temp_directory": str(out)})
        self.db.execute("PRAGMA disable_progress_bar")

    def load(self) -> None:
        self.db.execute(f"CREATE TABLE events AS SELECT * FROM '{self.source}'")

    def split_file(self, method: str) -> None:
        self.load()
        strata = "PARTITION BY label" * (method == "stratify")
        is_late = f"row_number() OVER ({strata} ORDER BY hash(rowid)) > {SHARE} * count(*) OVER ({strata})"
        self.db.execute(f"CREATE TABLE held AS SELECT rowid AS number FROM events QUALIFY {is_late}")
        codec = "(COMPRESSION zstd)" * (self.source.suffix == ".parquet")
        for name, test in [("train", "NOT IN"), ("test", "IN")]:
            rows = f"SELECT * FROM events WHERE rowid {test} (SELECT number FROM held)"
            self.db.execute(f"COPY ({rows}) TO '{self.out / name}{self.source.suffix}' {codec}")


class ScikitLearn:
    def __init__(self, source: Path, out: Path) -> None:
        import pandas
        from sklearn import model_selection

        self.pandas, self.selection = pandas, model_selection
        self.source, self.out = source, out

    def load(self) -> Any:
        return self.pandas.read_csv(self.source, engine="pyarrow")

    load_for_splits = load

    def split(self, table: Any, method: str) -> Any:
        strata = table.label if method == "stratify" else None
        return self.selection.train_test_split(table, train_size=SHARE, stratify=strata, random_state=1)

    def split_file(self, method: str) -> None:
        for name, part in zip(("train", "test"), self.split(self.load(), method)):
            part.to_csv(self.out / f"{name}.csv", index=False)


def seconds_of(work: Callable[[], object]) -> float:
    """The result is freed only once the clock has stopped."""
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    del result
    return seconds


def main(name: str, job: str, source: str, out: str) -> None:
    library: Any = {"polars": Polars, "duckdb": DuckDB, "sklearn": ScikitLearn}[name](Path(source), Path(out))
    if not job.startswith("mem-"):
        return print(seconds_of(library.load if job == "load" else lambda: library.split_file(job)))
    table = library.load_for_splits()
    first, *repeats = (seconds_of(lambda: library.split(table, job.removeprefix("mem-"))) for _ in range(4))
    print(first, min(repeats))


if __name__ == "__main__":
    main(*sys.argv[1:])
