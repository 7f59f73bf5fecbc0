"""Turns the row numbers that the nodes hold into filters of a DataFrame, which need no node once they are returned."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from cleave._cluster import Frame
from cleave._spark_node import open_session

# Spark's increasing id is the partition times 2^33, plus the row's place in it.
_PLACE_BITS = 33


def parts_of(
    data: DataFrame, counts: dict[int, int], numbers: Sequence[Frame], address: str, secret: str
) -> list[DataFrame]:
    """`counts` has the rows of each partition, and each frame a name and the ascending numbers of a part's rows."""
    settings = data.sparkSession._jsparkSession.sessionState().conf()
    if sum(counts.values()) * len(numbers) <= 8 * settings.autoBroadcastJoinThreshold():
        return [_join_bits(data, counts, frame) for frame in numbers]
    return _mark_rows(data, counts, [frame.name for frame in numbers], address, secret)


def _join_bits(data: DataFrame, counts: dict[int, int], numbers: Frame) -> DataFrame:
    """Broadcasts a bit for each row, which copies no row."""
    block_bits, words = 13, 128
    chosen = np.zeros(sum(counts.values()), bool)
    for batch in pa.RecordBatchReader.from_stream(numbers):
        chosen[batch.column(0).to_numpy()] = True
    blocks, masks, start = [np.empty(0, np.int64)], [np.empty(0, np.uint8)], 0
    for partition, rows in counts.items():
        bits = np.packbits(chosen[start : start + rows], bitorder="little")
        masks.append(np.pad(bits, (0, -len(bits) % (8 * words))))
        blocks.append((partition << _PLACE_BITS - block_bits) + np.arange(len(masks[-1]) // (8 * words)))
        start += rows
    all_words = np.concatenate(masks).view("<i8")
    lists = pa.ListArray.from_arrays(np.arange(0, len(all_words) + 1, words, dtype=np.int32), all_words)
    table = data.sparkSession.createDataFrame(
        pa.table({"_cleave_block": np.concatenate(blocks), "_cleave_bits": lists})
    )
    return (
        data.withColumn("_cleave_row", sql.monotonically_increasing_id())
        .join(sql.broadcast(table), sql.expr(f"_cleave_block = shiftright(_cleave_row, {block_bits})"))
        .where(f"getbit(_cleave_bits[int(shiftright(_cleave_row, 6) & {words - 1})], int(_cleave_row & 63)) = 1")
        .drop("_cleave_row", "_cleave_block", "_cleave_bits")
    )


def _mark_rows(data: DataFrame, counts: dict[int, int], names: list[str], address: str, secret: str) -> list[DataFrame]:
    """Each executor fetches its own rows' bits from the nodes, and keeps them beside the rows."""
    starts = dict(zip(counts, itertools.accumulate(counts.values(), initial=0)))
    words = {}
    for first in range(0, len(names), 64):
        fetch = functools.partial(_fetch_bits, names[first : first + 64], starts, address, secret)
        words[f"_cleave_bits_{first // 64}"] = _as_udf(fetch)("_cleave_row")
    # A cached DataFrame outlives the loss of an executor, and so should its parts.
    level = StorageLevel.MEMORY_AND_DISK_2 if data.is_cached else None
    numbered = data.withColumn("_cleave_row", sql.monotonically_increasing_id())
    marked = numbered.withColumns(words).drop("_cleave_row").localCheckpoint(storageLevel=level)
    return [marked.where(f"getbit(_cleave_bits_{at // 64}, {at % 64}) = 1").drop(*words) for at in range(len(names))]


def _as_udf(fetch: Any) -> Any:
    import pandas as pd
    from pyspark.sql.pandas.functions import pandas_udf

    def over_batches(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return map(pd.Series, fetch(batch.to_numpy() for batch in batches))

    # Its stubs know only the older form, without type hints.
    declare: Any = pandas_udf
    return declare(over_batches, "long")


def _fetch_bits(
    names: list[str], starts: dict[int, int], address: str, secret: str, batches: Iterator[Any]
) -> Iterator[Any]:
    """For batches of one partition's increasing ids: a word for each row, with a bit for each of the parts."""
    window = 1 << 22
    session = open_session(address, secret)
    frames = [session.open(name) for name in names]
    begin, words = 0, np.empty(0, np.uint64)
    for ids in batches:
        first = starts[int(ids[0]) >> _PLACE_BITS] + int(ids[0]) % 2**_PLACE_BITS
        if first + len(ids) > begin + len(words):
            begin, words = first, np.zeros(max(window, len(ids)), np.uint64)
            for bit, frame in enumerate(frames):
                words[session.integers_between(frame, begin, begin + len(words)) - begin] |= np.uint64(1 << bit)
        yield words[first - begin :][: len(ids)].view(np.int64)
