"""Parquet files of embeddings and of images, as pyarrow writes them by default, and many small files."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from measure import DATA, cat, cleave, peer, race, ratio, reference, show


def embeddings(path: Path) -> None:
    rows, width = 150_000, 768
    floats = np.random.default_rng(1).standard_normal(rows * width, np.float32)
    lists = pa.ListArray.from_arrays(np.arange(0, len(floats) + 1, width, dtype=np.int32), floats)
    pq.write_table(pa.table({"id": np.arange(rows), "embedding": lists}), path)


def images(path: Path) -> None:
    random = np.random.default_rng(1)
    cells = [{"bytes": random.bytes(size), "path": f"{size}.jpg"} for size in random.integers(50_000, 150_000, 5000)]
    pq.write_table(pa.table({"image": cells, "label": random.integers(0, 10, len(cells))}), path)


def small_files(path: Path) -> None:
    path.mkdir()
    events = pq.read_table(reference() / "events.parquet")
    for number in range(2000):
        pq.write_table(events.slice(1000 * number, 1000), path / f"{number:04}.parquet")


TABLES: dict[str, Callable[[Path], None]] = {
    "150,000 lists of 768 floats": embeddings,
    "5,000 structs with an image of about 100 KB": images,
    "2,000 files of 1,000 rows": small_files,
}


def parquet() -> None:
    def rows() -> Iterator[list[object]]:
        for name, make in TABLES.items():
            if not (source := DATA / f"{make.__name__}.parquet").exists():
                make(source)
            copied = source / "*" if source.is_dir() else source
            own, polars, copy = race(
                cleave("split", source, "--ratios 0.8"), peer("polars", "random", source), cat(copied)
            )
            yield [name, own, f"{own.mib:.0f} MiB", ratio(polars, own), ratio(own, copy)]

    show(["Table", "cleave", "Peak", "Times as fast as Polars", "Of the time of `cat`"], rows())
