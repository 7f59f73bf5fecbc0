"""`--similar` on columns of images."""

import csv
import itertools
import re
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from shards import members_of, read_samples, write_shard

from harness import CLEAVE, ROOT, cleave, error, files_in, fresh_name, read_csv, result, shell, write

np = pytest.importorskip("numpy")
from images import Image, encoded, perceptual_bits, sample_photos, scene  # noqa: E402


def shard_of(images, path=None):
    """`images` are bytes by their keys."""
    return write_shard(
        path or fresh_name().with_suffix(".tar"), members_of({"key": k, "jpg": v} for k, v in images.items())
    )


def keys_in(path):
    return [sample["key"] for sample in read_samples(path)]


def kept(images, *options, similar="jpg"):
    out = fresh_name()
    cleave("dedupe", shard_of(images), "--similar", similar, *options, "-o", out)
    return keys_in(out / "kept.tar")


def scores(first, others, threshold="0.85"):
    """For each of the others that is similar to one of the first: its key, that one's, and their similarity."""
    table = fresh_name().with_suffix(".csv")
    cleave("audit", shard_of(first), shard_of(others), "--similar", f"jpg={threshold}", "--matches", table, status=3)
    with open(table) as file:
        return {
            list(others)[int(row["row"])]: (list(first)[int(row["match_row"])], float(row["score"]))
            for row in csv.DictReader(file)
        }


def pairs(count, first=0):
    """Scenes, and then a smaller JPEG of each."""
    seeds = range(first, first + count)
    originals = {f"{seed}-large": encoded(scene(seed)) for seed in seeds}
    return originals | {f"{seed}-small": encoded(scene(seed, (100, 75)), "JPEG") for seed in seeds}


def seeds_in(keys):
    return {key.split("-")[0] for key in keys}


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def plain_png(width, height, rows, depth=8, colour=0, interlace=0, lead=b"\0"):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlace))
    pixels = png_chunk(b"IDAT", zlib.compress(b"".join(lead + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + png_chunk(b"IEND", b"")


def test_copies_of_real_photos_stay_with_them_and_photos_stay_apart():
    enhance = pytest.importorskip("PIL.ImageEnhance")
    originals, copies = {}, {}
    for name, path in sample_photos().items():
        originals[name] = path.read_bytes()
        photo = Image.open(path).convert("RGB")

        def scaled(image, factor):
            return image.resize((round(image.width * factor), round(image.height * factor)))

        edits = {f"size{factor}": (scaled(photo, factor), 90) for factor in (0.25, 0.5, 0.8, 1.3)}
        edits |= {f"quality{quality}": (photo, quality) for quality in (30, 50, 75)}
        edits |= {f"light{by}": (enhance.Brightness(photo).enhance(by), 90) for by in (0.8, 1.1, 1.2, 1.3)}
        edits["square"] = photo.resize((224, 224)), 90
        edits["all"] = enhance.Brightness(scaled(photo, 0.5)).enhance(1.15), 60
        for edit, (image, quality) in edits.items():
            copies[f"{name}/{edit.replace('.', '_')}"] = encoded(image, "JPEG", quality=quality)
    assert len(originals) >= 15
    found = scores(originals, copies)
    print(f"{len(found)} of {len(copies)} copies of {len(originals)} photos; missed {copies.keys() - found.keys()}")
    assert all(copy.split("/")[0] == original for copy, (original, _) in found.items())
    assert len(found) >= 0.98 * len(copies)
    # No chain of copies joins two photos either.
    assert kept(originals | copies)[: len(originals)] == list(originals)


def test_the_hash_is_the_one_that_the_model_defines():
    original = scene(1, (211, 97)).convert("L")
    others = {
        f"k{step}": Image.blend(scene(1, size), scene(2, size), step / 20).convert("L")
        for step, size in enumerate([(64, 64), (13, 9), (300, 41), (65, 127), (500, 333), (32, 32), (77, 640)])
    }
    found = scores({"a": encoded(original)}, {key: encoded(image) for key, image in others.items()}, "0.6")
    expected = {key: (perceptual_bits(image) == perceptual_bits(original)).mean() for key, image in others.items()}
    assert {key: score for key, (_, score) in found.items()} == expected
    # A pair is similar from exactly its score on.
    both = {"a": encoded(original), "b": encoded(others["k6"])}
    equal_bits = round(expected["k6"] * 256)
    assert kept(both, similar=f"jpg={equal_bits}/256") == ["a"]
    assert kept(both, similar=f"jpg={equal_bits + 1}/256") == ["a", "b"]


def test_every_kind_of_pixel():
    image = scene(3, (403, 331))
    grey = np.asarray(image.convert("L"))
    wide = grey.astype(np.uint16)
    # Black ink whose opacity draws the picture, on what is transparent.
    ink = Image.fromarray(np.dstack([np.zeros_like(grey)] * 3 + [255 - grey]))
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    interlaced = [row.tobytes() for y, x, down, across in passes for row in grey[y::down, x::across]]
    deep_colour = (np.asarray(image).astype(np.uint16) * 256).astype(">u2")
    others = {
        "jpeg-grey": encoded(image.convert("L"), "JPEG"),
        "jpeg-progressive": encoded(image, "JPEG", progressive=True),
        "jpeg-rgb": encoded(image, "JPEG", keep_rgb=True),
        "jpeg-cmyk": encoded(image.convert("CMYK"), "JPEG"),
        "jpeg-without-end": encoded(image, "JPEG")[:-2],
        "png-palette": encoded(image.quantize(200)),
        "png-4-bits": encoded(image.convert("L").quantize(16), bits=4),
        "png-1-bit": encoded(image.convert("1")),
        "png-16-bits": encoded(Image.fromarray(wide * 257)),
        "png-10-of-16-bits": encoded(Image.fromarray(wide * 2)),
        "png-16-bit-colour": plain_png(*image.size, [row.tobytes() for row in deep_colour], 16, 2),
        "png-interlaced": plain_png(*image.size, interlaced, interlace=1),
        "png-alpha": encoded(ink),
        "png-grey-alpha": encoded(ink.convert("LA")),
        "png-palette-alpha": encoded(ink.quantize(64)),
        "webp": encoded(image, "WEBP"),
        "webp-lossless-alpha": encoded(ink, "WEBP", lossless=True, method=0),
        "webp-animated": encoded(image, "WEBP", save_all=True, append_images=[scene(4, image.size)]),
    }
    found = scores({"other": encoded(scene(4)), "same": encoded(image)}, others, "0.95")
    assert {key: match for key, (match, _) in found.items()} == dict.fromkeys(others, "same")


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_every_filter_of_png(mode):
    rng = np.random.default_rng(len(mode))
    # So few pixels that a single wrong one would change the hash.
    pixels = rng.choice([0, 1, 127, 128, 254, 255, 40, 80, 120], (10, 7, len(mode)))
    left, above, corner = (np.pad(pixels, [(y, 0), (x, 0), (0, 0)])[:10, :7] for y, x in [(0, 1), (1, 0), (1, 1)])
    nearest = np.argmin(abs(left + above - corner - np.array([left, above, corner])), axis=0)
    predictions = [0 * pixels, left, above, (left + above) // 2, np.choose(nearest, [left, above, corner])]
    filtered = {}
    for kind, predicted in enumerate(predictions):
        rows = [bytes([kind]) + row.astype(np.uint8).tobytes() for row in pixels - predicted]
        filtered[f"k{kind}"] = plain_png(7, 10, rows, colour={"RGB": 2, "RGBA": 6}[mode], lead=b"")
    lossless = encoded(Image.fromarray(pixels.astype(np.uint8)), "WEBP", lossless=True)
    assert scores({"same": lossless}, filtered) == dict.fromkeys(filtered, ("same", 1))


def test_exif_orientation():
    operations = pytest.importorskip("PIL.ImageOps")
    stored = scene(5, (200, 130))
    upright, turned = {}, {}
    for orientation, form in itertools.product(range(1, 9), ["JPEG", "PNG", "WEBP"]):
        exif = Image.Exif()
        exif.endian = "<>"[orientation % 2]
        exif[0x0112] = orientation
        turned[f"{orientation}-{form}"] = encoded(stored, form, exif=exif)
        shown = operations.exif_transpose(Image.open(write("turned", turned[f"{orientation}-{form}"])))
        upright[str(orientation)] = encoded(Image.fromarray(np.asarray(shown)))
    plain = encoded(stored)
    turned["8-late"] = plain[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + plain[-12:]
    turned["1-broken"] = encoded(stored, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\xff")
    assert {key: match for key, (match, _) in scores(upright, turned).items()} == {key: key[0] for key in turned}


def test_flat_images_are_alike_only_if_they_are_identical():
    rng = np.random.default_rng(0)
    images = {}
    for level, noise in itertools.product([0, 1, 60, 128, 254, 255], [0, 1, 4, 30]):
        pixels = np.clip(level + rng.normal(0, noise, (120, 150)).round(), 0, 255).astype(np.uint8)
        images[f"{level}-{noise}"] = encoded(Image.fromarray(pixels), "JPEG" if level % 2 else "PNG", quality=95)
    images["dot"] = encoded(Image.new("RGB", (1, 1), "red"))
    images["clear"] = encoded(Image.new("RGBA", (90, 90)))
    assert kept(images | {"again": images["128-0"]}) == list(images)


def test_bad_images_are_named():
    image = scene(6, (400, 300))
    jpeg, png, webp = (encoded(image, form) for form in ("JPEG", "PNG", "WEBP"))
    size = jpeg.index(b"\xff\xc0") + 5
    bad = {
        "cut-jpeg": (jpeg[: len(jpeg) // 2], "is cut off"),
        "cut-progressive": (encoded(image, "JPEG", progressive=True)[:-900], "is cut off"),
        "cut-header": (jpeg[:100], "is cut off"),
        "cut-png": (png[:-400], "is cut off"),
        "cut-webp": (webp[:-400], "is cut off"),
        "flipped-png": (png[:500] + bytes(10) + png[510:], "cannot be decoded as PNG"),
        "no-jpeg": (b"\xff\xd8\xff\xd9", "cannot be decoded as JPEG"),
        "page": (b"<html>Not found</html>", "is no JPEG, PNG or WebP image"),
        "empty": (b"", "is empty"),
        "gif": (encoded(image, "GIF"), "is GIF"),
        "bitmap": (encoded(image, "BMP"), "is BMP"),
        "huge-png": (plain_png(50_000, 50_000, [b"x"], interlace=1), "has 50,000 by 50,000 pixels; the limit"),
        "huge-jpeg": (jpeg[:size] + b"\xea\x60" * 2 + jpeg[size + 4 :], "has 60,000 by 60,000 pixels; the limit"),
    }
    for key, (content, problem) in bad.items():
        # Alone in its chunk, a file that is no image does not show that its column has any.
        path = shard_of({"good": jpeg, key: content})
        message = error("split", path, "--test", "0.5", "--similar", "jpg", "--chunk-size", "1", "-o", "out")
        assert f"'{key}' in {path} {problem}" in message

    images = {"good": jpeg, **{key: content for key, (content, _) in bad.items()}}
    assert "and 8 more" in error("dedupe", shard_of(images), "--similar", "jpg", "-o", "out")
    assert kept(images | {"gif-again": images["gif"]}, "--allow-bad-images") == list(images)
    done = cleave("split", shard_of(images), "--test", "0.5", "--similar", "jpg", "--allow-bad-images", "-o", "out")
    assert "warning: 13 images of 'jpg' cannot be decoded" in done.stderr
    assert result("audit", "out")["findings"] == []
    assert kept(images, "--where", "key = 'good'") == ["good"]


def test_damaged_images_never_crash():
    rng = np.random.default_rng(1)
    image = scene(7, (48, 40))
    forms = [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {}), ("WEBP", {}), ("WEBP", {"lossless": True})]
    images = {}
    for number, (form, options) in enumerate(forms):
        whole = encoded(image, form, exif=b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0", **options)
        for copy in range(200):
            content = np.frombuffer(whole, np.uint8).copy()
            content[rng.integers(0, min(len(whole), 700), 2)] = rng.integers(0, 256, 2)
            images[f"{number}-{copy}"] = content.tobytes()
    assert 100 < len(kept(images, "--allow-bad-images")) < 1000


def test_a_split_is_the_same_from_every_source(cluster):
    pa = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    images = pairs(20)
    images = dict(sorted(images.items()))
    shard_of(images, "a.tar")
    structs = [{"bytes": content, "path": f"{key}.jpg"} for key, content in images.items()]
    for name, column in ("binary", list(images.values())), ("struct", structs):
        parquet.write_table(pa.table({"key": list(images), "jpg": column}), f"{name}.parquet", row_group_size=7)
    for key, content in images.items():
        write(f"photos/{key}.jpg", content)

    def test_part(*words, name="key"):
        out = fresh_name()
        cleave("split", *words, "--test", "0.3", "--to", "csv", "--columns", name, "-o", out)
        return [key for [key] in read_csv(out / "test.csv")[1:]]

    expected = test_part("a.tar", "--similar", "jpg")
    assert len(expected) == 12 and len(seeds_in(expected)) == 6
    cluster.start(2)
    for words in ["a.tar", "--chunk-size", "1"], ["a.tar", *cluster.option], ["binary.parquet"], ["struct.parquet"]:
        assert test_part(*words, "--similar", "jpg") == expected
    assert test_part("struct.parquet", "--similar", "jpg.bytes") == expected
    assert test_part("a.tar", "--similar", "jpg", "--group", "jpg") == expected
    assert test_part("photos", "--files", "--similar", "content", name="stem") == expected
    for source in "a.tar", "struct.parquet":
        script = f"load t {source}; split t --test 0.3 --similar jpg; audit t.train t.test --similar jpg"
        *_, audit, _ = shell(f"{script}; save t.test saved.parquet --force", *cluster.option)
        assert audit["findings"] == [] and parquet.read_table("saved.parquet")["key"].to_pylist() == expected
        shell("drop t t.train t.test", *cluster.option)


def test_the_audit_names_similar_images():
    images = pairs(3)
    shard_of(dict(list(images.items())[:3]), "train.tar")
    shard_of({"2-small": images["2-small"], "new": encoded(scene(9))}, "test.tar")
    words = ["audit", "train.tar", "test.tar", "--similar", "jpg"]
    [finding] = result(*words, status=3)["findings"]
    assert (finding["count"], finding["threshold"], finding["examples"][0]["names"]) == (
        1,
        0.85,
        ["2-large", "2-small"],
    )
    assert "'2-small'" in cleave(*words, "--report", "page.html", status=3).stdout.decode()
    assert "2-small" in Path("page.html").read_text()


def test_images_of_another_table_are_taken_out():
    images = pairs(6)
    for key in "1-small", "4-small":
        write(f"exam/{key}.jpg", images[key])
    write_shard("exam.tar", [("a.png", images["1-small"]), ("b.png", images["4-small"]), ("c.txt", "no image")])
    expected = [key for key in images if key[0] not in "14"]
    assert kept(images, "--against", "exam.tar", "--against-on", "png") == expected
    assert kept(images, "--against", "exam.tar", "--against-on", "png", "--on", "jpg") == expected
    wrong = ["--similar", "jpg", "--against", "exam.tar", "--against-on", "txt", "-o", "out"]
    assert "holds images, but" in error("dedupe", shard_of(images), *wrong)
    for key, content in images.items():
        write(f"photos/{key}.jpg", content)
    cleave("dedupe", "photos", "--files", "--similar", "content", "--against", "exam", "-o", "clean")
    assert sorted(files_in("clean/kept")) == sorted(f"{key}.jpg" for key in expected)


def test_new_copies_join_their_originals_even_if_those_are_gone():
    images = pairs(16)
    originals = dict(list(images.items())[:16])
    cleave("split", shard_of(originals), "--test", "0.5", "--similar", "jpg", "-o", "old")
    for gone in [], ["0-large", "1-large", "2-large", "3-large"]:
        grown = shard_of({key: content for key, content in (images | pairs(4, 16)).items() if key not in gone})
        out = fresh_name()
        cleave("split", grown, "--extend", "old", "-o", out)
        for part in "train", "test":
            old_seeds = seeds_in(keys_in(f"old/{part}.tar"))
            assert seeds_in(keys_in(out / f"{part}.tar")) - {"16", "17", "18", "19"} == old_seeds
        assert result("audit", out)["findings"] == []


def test_bytes_that_are_no_images_are_still_compared_as_text():
    texts = {"a": b"What is eating the leaves of my basil?", "b": b"What is eating the leaves of my basil plant?"}
    assert kept(texts | {"c": b"How deep do I sow peas?"}) == ["a", "c"]


def test_images_are_not_held():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    # What follows the end of an image costs no time to decode.
    content = encoded(Image.fromarray(noise)) + bytes(1 << 20)
    shard = shard_of({f"k{row}": content + b"%d" % row for row in range(64)})
    words = ["dedupe", shard, "--similar", "jpg", "--memory", "16MiB", "--dry-run", "--json"]
    # Nothing may be spilled either.
    done = subprocess.run(["bash", "-c", 'ulimit -f 1024; exec "$@"', "", CLEAVE, *words], capture_output=True)
    assert done.returncode == 0, done.stderr


def test_tables_of_python():
    cleave_module = pytest.importorskip("cleave")
    datasets = pytest.importorskip("datasets")
    images = pairs(8)
    table = datasets.Dataset.from_dict(
        {"key": list(images), "image": [{"bytes": b, "path": None} for b in images.values()]}
    )
    table = table.cast_column("image", datasets.Image())
    train, test = cleave_module.split(table, test=0.25, similar="image")
    assert len(test) == 4 and len(seeds_in(test["key"])) == 2 and test[0]["image"].size == (160, 120)
    assert cleave_module.audit([train, test], similar="image")["findings"] == []
    kept_rows, _ = cleave_module.dedupe(table, similar="image", against=table.select([0, 1]))
    assert seeds_in(kept_rows["key"]) == set("234567")


def test_the_command_of_the_readme():
    for key, image in pairs(10).items():
        write(f"photos/{'cat' if key < '5' else 'dog'}/{key}.jpg", image)
    cleave(*re.search("^cleave (split photos .*)", (ROOT / "README.md").read_text(), re.MULTILINE)[1].split())
    train, test = (seeds_in(path.name for path in Path("photo-parts", part).glob("*/*")) for part in ("train", "test"))
    assert (len(train), len(test), train & test) == (8, 2, set())
