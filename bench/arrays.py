"""JSON arrays against JSON Lines, and nested values."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from measure import BIN, DATA, OUT, Run, process, race, ratio, reference, show, snippet

CHATS = 100_000


def chat_lines() -> Iterator[str]:
    random = np.random.default_rng(1)
    words = [f"word{number}" for number in range(5000)] + ['"quoted"', "line\n", "{braces}", "café"] * 50
    texts = [" ".join(random.choice(words, count)) for count in random.integers(5, 120, 5000)]
    for row in range(CHATS):
        turns = random.integers(0, len(texts), 2 * random.integers(1, 5))
        messages = [{"role": ("user", "assistant")[turn % 2], "content": texts[at]} for turn, at in enumerate(turns)]
        yield json.dumps({"id": row, "label": int(row % 7), "messages": messages}) + "\n"


def on_one_line(lines: bytes) -> bytes:
    return lines.rstrip().replace(b"\n", b",")


def indented(lines: bytes) -> bytes:
    return json.dumps(json.loads(b"[" + on_one_line(lines) + b"]"), indent=2)[1:-2].encode()


def indented_flat(lines: bytes) -> bytes:
    """The same layout, many times as fast, for flat records that all have the first one's keys."""
    for key in json.loads(lines[: lines.index(b"\n")]):
        lines = lines.replace(f'"{key}":'.encode(), f'\n    "{key}": '.encode())
    return b"\n  " + lines.replace(b"}\n", b"\n  },\n  ").removesuffix(b",\n  ")


def write_array(lines: Path, lay_out: Callable[[bytes], bytes]) -> Path:
    array = lines.with_suffix(".json")
    with lines.open("rb") as source, array.open("wb") as out:
        for number, batch in enumerate(iter(partial(source.readlines, 1 << 24), [])):
            out.write((b"," if number else b"[") + lay_out(b"".join(batch)))
        out.write(b"]")
    return array


def split(source: Path, options: str) -> Run:
    return process(BIN / "cleave", "split", source, "--ratios", "0.8", *options.split(), "-o", OUT)


def against_lines(name: str, lines: Path, array: Path) -> list[object]:
    cells: list[object] = [name, ratio(array.stat().st_size, lines.stat().st_size)]
    for options in ("", "--stratify label"):
        of_array, of_lines = race(partial(split, array, options), partial(split, lines, options))
        cells.append(ratio(of_array, of_lines))
    array.unlink()
    return [*cells, f"{of_array.mib:.0f} MiB"]


def arrays() -> None:
    events, chats = DATA / "events.jsonl", DATA / "chats.jsonl"

    def rows() -> Iterator[list[object]]:
        pl.scan_csv(reference() / "events.csv").sink_ndjson(events)
        yield against_lines("The reference table, on one line", events, write_array(events, on_one_line))
        yield against_lines("The reference table, indented", events, write_array(events, indented_flat))
        events.unlink()
        with chats.open("w") as out:
            out.writelines(chat_lines())
        yield against_lines("Chats, on one line", chats, write_array(chats, on_one_line))
        yield against_lines("Chats, indented", chats, write_array(chats, indented))

    show(["An array, against JSON Lines", "Size", "Time, random", "Time, stratified", "Peak, stratified"], rows())
    mask = "m = np.random.default_rng(1).permutation(len(t)) < len(t) * 0.8"
    writes = f"t.filter(m).write_parquet('{OUT}/0'); t.filter(~m).write_parquet('{OUT}/1')"
    polars, own = race(
        snippet("", f"t = pl.read_ndjson('{chats}', infer_schema_length=None); {mask}; {writes}"),
        partial(split, chats, "--nested --to parquet"),
    )
    chats.unlink()
    show(
        ["Chats to nested Parquet parts", "Times as fast as Polars", "Peak"],
        [["", ratio(polars, own), f"{own.mib:.0f} MiB"]],
    )
