"""Avro against Polars, on the reference table."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import polars as pl

from measure import BIN, DATA, OUT, output_of, process, race, ratio, reference, show, snippet

Codec = Literal["uncompressed", "snappy", "deflate"]
SPLIT = """t = pl.read_avro('{source}')
train = pl.Series(np.random.default_rng(1).random(t.height) < 0.8)
t.filter(train).rechunk().write_avro('{out}/train.avro', '{codec}')
t.filter(~train).rechunk().write_avro('{out}/test.avro', '{codec}')"""


def compare(job: str, words: list[object], polars_code: str) -> list[object]:
    own, polars = race(partial(process, BIN / "cleave", *words), snippet("", polars_code))
    return [job, own, f"{own.mib:.0f} MiB", polars, ratio(polars, own)]


def jobs(codec: Codec) -> Iterator[list[object]]:
    """Polars writes the table as one block, and other writers many small ones, as cleave does."""
    files = {"one block": DATA / "one-block.avro", "many blocks": DATA / "many-blocks.avro"}
    pl.read_parquet(reference() / "events.parquet").rechunk().write_avro(files["one block"], codec)
    output_of(BIN / "cleave", "convert", files["one block"], "-o", files["many blocks"], "--force", "-q")
    for shape, source in files.items():
        split = SPLIT.format(source=source, out=OUT, codec=codec)
        yield compare(f"split, {codec}, {shape}", ["split", source, "--ratios", "0.8", "-o", OUT], split)
        if codec == "uncompressed":
            yield compare(f"load, {codec}, {shape}", ["shell", "-c", f"load t {source}"], f"pl.read_avro('{source}')")
        source.unlink()


def avro(codecs: tuple[Codec, ...] = ("uncompressed", "snappy", "deflate")) -> None:
    show(["Job", "cleave", "Peak", "Polars", "Times as fast"], (row for codec in codecs for row in jobs(codec)))
