"""Near-duplicates beside datasketch, and taking a benchmark out beside the random split."""

import functools
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from measure import BIN, DATA, OUT, Run, cleave, output_of, process, race, ratio, show

DOCUMENTS = 100_000
WORDS = 460
BANNER_WORDS = 60

# The usual script. It is spared the exact check of its candidates, and writes no parts.
DATASKETCH = """
import csv, re, sys, time, unicodedata
from datasketch import MinHash, MinHashLSH

start = time.perf_counter()
index, blank, pairs = MinHashLSH(threshold=0.8, num_perm=128), MinHash(num_perm=128), []
for row, record in enumerate(csv.DictReader(open(sys.argv[1]))):
    text = re.sub(r"[\\W_]+", " ", unicodedata.normalize("NFKC", record["text"]).casefold()).strip().encode()
    sketch = blank.copy()
    sketch.update_batch({text[at : at + 5] for at in range(len(text) - 4)})
    pairs += [(other, row) for other in index.query(sketch)]
    index.insert(row, sketch)
print(time.perf_counter() - start)
"""


@functools.cache
def vocabulary() -> list[str]:
    """Made-up words with the letter frequencies of English. The commoner ones are shorter, and some end a clause."""
    random = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlcumwfgypbvkjxqz"))
    odds = 0.87 ** np.arange(len(letters))
    words = []
    for rank in range(50_000):
        word = "".join(random.choice(letters, random.integers(2, 7 if rank < 100 else 11), p=odds / odds.sum()))
        words.append((word.title() if rank % 11 == 5 else word) + {3: ",", 9: "."}.get(rank % 14, ""))
    return words


def texts(count: int, length: int, seed: int) -> Iterator[list[str]]:
    """Words drawn by Zipf's law."""
    random = np.random.default_rng(seed)
    words = np.array(vocabulary(), dtype=object)
    ends = np.cumsum(1 / np.arange(1, len(words) + 1))
    for done in range(0, count, 1000):
        yield from words[np.searchsorted(ends, random.random((min(1000, count - done), length)) * ends[-1])].tolist()


def write(path: Path, rows: Iterator[list[str]]) -> Path:
    if not path.exists():
        with open(unfinished := path.with_suffix(".new"), "w") as file:
            file.write("id,text\n")
            file.writelines(f'{row},"{" ".join(words)}"\n' for row, words in enumerate(rows))
        unfinished.rename(path)
    return path


def documents(count: int, banner_words: int) -> Iterator[list[str]]:
    """One in twenty is a copy of one of the last 10,000, with 2% of its own words replaced."""
    random = np.random.default_rng(1)
    banner = next(texts(1, banner_words, 2))
    recent: list[list[str]] = []
    for row, body in enumerate(texts(count, WORDS - banner_words, 3)):
        if row % 20 == 19:
            original = recent[random.integers(len(recent))]
            body = [new if edit else old for old, new, edit in zip(original, body, random.random(len(body)) < 0.02)]
        recent[row % 10_000 : row % 10_000 + 1] = [body]
        yield banner + body


def corpus(count: int = DOCUMENTS, banner_words: int = BANNER_WORDS) -> Path:
    return write(DATA / f"documents-{count}-{banner_words}.csv", documents(count, banner_words))


def clique() -> Iterator[list[str]]:
    base = next(texts(1, WORDS - 10, 4))
    return (base + end for end in texts(DOCUMENTS, 10, 5))


def benchmark_rows() -> Iterator[list[str]]:
    """10,000 rows of 60 words, of which one in ten is a passage of a document."""
    for row, (fresh, document) in enumerate(zip(texts(10_000, 60, 6), documents(DOCUMENTS, BANNER_WORDS))):
        yield document[200:260] if row % 10 == 0 else fresh


def similar(table: Path) -> Run:
    return process(BIN / "cleave", "split", table, "--ratios", "0.8", "--similar", "text", "-o", OUT)


def near_duplicates() -> None:
    tenth, whole = race(lambda: similar(corpus(DOCUMENTS // 10)), lambda: similar(corpus()))
    # Its time for each document only grows with their number, so a tenth of them flatters it.
    peer = Run(10 * float(output_of(sys.executable, "-c", DATASKETCH, corpus(DOCUMENTS // 10))))
    show(
        ["Job", "cleave", "Peak", "datasketch", "Against a tenth of the documents"],
        [["`split --similar`", whole, f"{whole.mib:.0f} MiB", ratio(peer, whole), ratio(whole, tenth)]],
    )

    def rows() -> Iterator[list[object]]:
        for name, table in [
            ("A banner of half of each document", corpus(banner_words=WORDS // 2)),
            ("A banner of three quarters", corpus(banner_words=WORDS * 3 // 4)),
            ("All are near copies of one", write(DATA / "clique.csv", clique())),
        ]:
            run, first = race(
                cleave("split", table, "--ratios 0.8 --similar text --allow-empty"), lambda: similar(corpus())
            )
            table.unlink()
            yield [name, ratio(run, first), f"{run.mib:.0f} MiB"]

    show(["Documents", "Time, against the first table", "Peak"], rows())


def against_a_benchmark() -> None:
    table, benchmark = corpus(), write(DATA / "benchmark.csv", benchmark_rows())

    def rows() -> Iterator[list[object]]:
        for option in ("--overlap", "--similar"):
            words = [BIN / "cleave", "dedupe", table, "--against", benchmark, option, "text", "-o", OUT]
            run, plain = race(
                functools.partial(process, *words),
                lambda: process(BIN / "cleave", "split", table, "--ratios", "0.8", "-o", OUT),
            )
            yield [f"`dedupe --against {option}`", run, ratio(run, plain), f"{run.mib:.0f} MiB"]

    show(["Job", "cleave", "Time, against the random split", "Peak"], rows())


def text() -> None:
    near_duplicates()
    against_a_benchmark()
