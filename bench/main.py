"""Runs the suites that are named, or else `reference`. `all` runs every one."""

import sys
from collections.abc import Callable

import arrays
import avro
import files
import growing
import labels
import lakes
import media
import memory
import parquet
import s3
import snapshots

import cluster
import iterate
import libraries
import methods
import reference
import shapes
import text
from measure import DATA

SUITES: dict[str, Callable[[], None]] = {
    "reference": reference.against_polars,
    "cold": reference.cold_costs,
    "others": reference.against_others,
    "costs": reference.costs,
    "shapes": shapes.shapes,
    "formats": shapes.formats,
    "parquet": parquet.parquet,
    "s3": s3.s3,
    "delta": lakes.delta,
    "workbook": lakes.workbook,
    "arrays": arrays.arrays,
    "avro": avro.avro,
    "methods": methods.methods,
    "scaling": methods.scaling,
    "memory": memory.memory,
    "keys": memory.keys,
    "more-keys": lambda: memory.keys(100_000_000),
    "balance": methods.balance,
    "labels": labels.labels,
    "growing": growing.growing,
    "text": text.text,
    "files": files.small_files,
    "many-files": files.many_files,
    "shards": media.tar_shards,
    "images": media.similar_images,
    "cluster": cluster.cluster,
    "snapshots": snapshots.snapshots,
    "graphs": iterate.graphs,
    "linear": iterate.linear,
    "python": libraries.python,
    "spark": libraries.spark,
}

if __name__ == "__main__":
    names = list(SUITES) if sys.argv[1:] == ["all"] else sys.argv[1:] or ["reference"]
    if set(names) - SUITES.keys():
        sys.exit(f"the suites are: all, {', '.join(SUITES)}")
    DATA.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"## {name}\n", flush=True)
        SUITES[name]()
    print(f"The tables are kept in {DATA}; remove it when you are done.")
