"""Tar shards beside cat, and hashes of photos beside imagehash."""

import io
import json
import sys
import tarfile
import zlib
from pathlib import Path

import numpy as np

from measure import BIN, DATA, OUT, Run, output_of, process, race, ratio, show

SHARD_BYTES = 128 << 20
SHARDS = 4

# The usual script. It is spared its imports, the search for pairs, and the parts.
IMAGEHASH = """
import pathlib, sys, time
import imagehash, scipy.fftpack
from PIL import Image

start = time.perf_counter()
hashes = [imagehash.phash(Image.open(path)) for path in pathlib.Path(sys.argv[1]).iterdir()]
print(time.perf_counter() - start)
"""


def shards(image_bytes: int) -> Path:
    """Each sample has an image of about that size, a class and some JSON."""
    folder = DATA / f"shards-{image_bytes}"
    if folder.exists():
        return folder
    (unfinished := folder.with_suffix(".new")).mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    for shard in range(SHARDS):
        with tarfile.open(unfinished / f"{shard:03}.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            row = 0
            while archive.offset < SHARD_BYTES:
                members = {
                    "cls": b"%d" % random.integers(1000),
                    "jpg": random.bytes(int(image_bytes * random.uniform(0.5, 1.5))),
                    "json": json.dumps({"owner": int(random.integers(500)), "width": 500}).encode(),
                }
                for extension, content in members.items():
                    info = tarfile.TarInfo(f"{shard:03}{row:06}.{extension}")
                    info.size = len(content)
                    archive.addfile(info, io.BytesIO(content))
                row += 1
    return unfinished.rename(folder)


def tar_shards() -> None:
    def against_cat(folder: Path, options: str) -> str:
        own, copy = race(
            lambda: process(BIN / "cleave", "split", folder, "--test", "0.2", *options.split(), "-o", OUT),
            lambda: process("sh", "-c", f"cat {folder}/*.tar > {OUT}/copy"),
        )
        return ratio(own, copy)

    folders = [shards(size) for size in (110_000, 20_000, 2_000)]
    show(
        ["Of the time of `cat`", "Images of 110 kB", "20 kB", "2 kB"],
        (
            [f"`{options}`" if options else "random", *(against_cat(folder, options) for folder in folders)]
            for options in ["", "--per-file", "--stratify cls", "--group json.owner", "--shuffle"]
        ),
    )


def photos(count: int, size: tuple[int, int], extension: str) -> Path:
    """Crops of the colour photos that scikit-image installs. Large ones are mosaics, so that they keep their detail."""
    import skimage
    from PIL import Image

    folder = DATA / f"photos-{size[0]}-{extension}"
    if folder.exists():
        return folder
    (unfinished := folder.with_suffix(".new")).mkdir(exist_ok=True)
    names = ["astronaut.png", "chelsea.png", "coffee.png", "ihc.png", "motorcycle_left.png", "rocket.jpg"]
    sources = [Image.open(Path(skimage.__file__).parent / "data" / name).convert("RGB") for name in names]
    random = np.random.default_rng(0)
    for number in range(count):
        photo = Image.new("RGB", size)
        for left in range(0, size[0], 250):
            for top in range(0, size[1], 250):
                source = sources[random.integers(len(sources))]
                x, y = (int(random.integers(side - 250)) for side in source.size)
                photo.paste(source.crop((x, y, x + 250, y + 250)), (left, top))
        photo.save(unfinished / f"{number}.{extension}", quality=85)
    return unfinished.rename(folder)


def search(count: int) -> list[object]:
    """The images are so small that the search for pairs takes a large share."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def chunk(kind: bytes, content: bytes) -> bytes:
        return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)

    if not (path := DATA / f"tiny-images-{count}.parquet").exists():
        rows = np.random.default_rng(0).integers(0, 256, (count, 8, 9), np.uint8)
        rows[:, :, 0] = 0
        start = b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", bytes([0, 0, 0, 8, 0, 0, 0, 8, 8, 0, 0, 0, 0]))
        images = [start + chunk(b"IDAT", zlib.compress(image.tobytes(), 0)) + chunk(b"IEND", b"") for image in rows]
        pq.write_table(pa.table({"image": images}), path, row_group_size=10_000)
    run = process(BIN / "cleave", "dedupe", path, "--similar", "image", "--dry-run")
    return [f"{count:,}", run, f"{run.mib:.0f} MiB"]


def similar_images() -> None:
    def row(count: int, size: tuple[int, int], extension: str) -> list[object]:
        folder = photos(count, size, extension)
        words = [BIN / "cleave", "split", folder, "--files", "--similar", "content", "--test", "0.2", "--dry-run"]
        own, peer = race(
            lambda: process(*words), lambda: Run(float(output_of(sys.executable, "-c", IMAGEHASH, folder)))
        )
        alone = process(*words, "--threads", 1)
        return [f"{count:,} of {size[0]} by {size[1]}, {extension}", own, peer, ratio(peer, own), ratio(peer, alone)]

    show(
        ["Photos", "cleave", "imagehash", "Faster", "On one thread"],
        [
            row(1000, (500, 375), "jpg"),
            row(40, (4000, 3000), "jpg"),
            row(200, (500, 375), "png"),
            row(200, (500, 375), "webp"),
        ],
    )
    show(["Images of 8 by 8", "Time", "Peak"], (search(count) for count in (50_000, 400_000)))
