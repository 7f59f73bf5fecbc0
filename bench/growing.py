"""What it costs to extend a split by a tenth, and to take some rows of a table."""

import shutil
from collections.abc import Iterator
from functools import partial

import polars as pl

from measure import BIN, DATA, OUT, output_of, process, race, ratio, reference, show

OLD = DATA / "old-split"
# The format, the method, what the extension adds, and whether the table has lost one old row in a hundred.
CASES = [
    ("csv", "", "", False),
    ("csv", "--stratify label", "", False),
    ("csv", "--group user", "", False),
    ("csv", "", "--id id", True),
    ("csv", "", "", True),
    ("parquet", "", "", False),
]
CONDITIONS = ["age >= 30", "country IN ('AK', 'HO') AND note LIKE '%card%'"]


def growing() -> None:
    events = pl.read_parquet(reference() / "events.parquet")
    tables = {
        "early": events.head(len(events) * 10 // 11),
        "grown": events,
        "thinned": events.filter(pl.col("id") % 100 > 0),
    }
    for name, table in tables.items():
        table.write_csv(DATA / f"{name}.csv")
    for name in ("early", "grown"):
        tables[name].write_parquet(DATA / f"{name}.parquet")

    def rows() -> Iterator[list[object]]:
        for kind, method, more, has_lost in CASES:
            recipe = ["--ratios", "0.8", *method.split()]
            output_of(BIN / "cleave", "split", DATA / f"early.{kind}", *recipe, "-o", OLD, "--force")
            split = partial(
                process, BIN / "cleave", "split", DATA / f"{'thinned' if has_lost else 'grown'}.{kind}", "-o", OUT
            )
            fresh, extended = race(partial(split, *recipe), partial(split, "--extend", OLD, *more.split()))
            case = ", ".join(
                filter(None, [kind, method and f"`{method}`", more and f"`{more}`", "rows dropped" * has_lost])
            )
            yield [case, fresh, ratio(extended, fresh), f"{extended.mib:.0f} MiB"]

    show(["Table", "Fresh split", "`--extend`, against that", "Peak"], rows())
    shutil.rmtree(OLD)

    def filtered() -> Iterator[list[object]]:
        split = partial(process, BIN / "cleave", "split", DATA / "grown.csv", "--ratios", "0.8", "-o", OUT)
        for condition in CONDITIONS:
            whole, some = race(split, partial(split, "--where", condition))
            yield [f"`{condition}`", ratio(some, whole)]

    show(["`--where`", "Against the split of all rows"], filtered())
    for name in tables:
        for path in DATA.glob(f"{name}.*"):
            path.unlink()
