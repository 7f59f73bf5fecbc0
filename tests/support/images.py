"""Makes images, and defines their perceptual hash in plain numpy."""

import io
from pathlib import Path

import numpy as np
import pytest

Image = pytest.importorskip("PIL.Image")


def encoded(image, form="PNG", **options):
    out = io.BytesIO()
    image.save(out, form, **options)
    return out.getvalue()


def scene(seed, size=(160, 120)):
    """Smooth blots of colour, which no other seed's resemble."""
    blots = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(blots).resize(size, Image.BICUBIC)


def sample_photos():
    """The photos that scikit-image installs. Its own loaders would download the others."""
    folder = Path(pytest.importorskip("skimage").__file__).parent / "data"
    drawings = ("chessboard", "color", "horse", "logo", "phantom")
    paths = [path for path in sorted(folder.iterdir()) if path.suffix in (".png", ".jpg")]
    return {path.stem: path for path in paths if not path.stem.startswith(drawings)}


def mix(number):
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        number = (number ^ number >> shift) * factor % 2**64
    return number ^ number >> 31


def perceptual_bits(image):
    """Of an image in 8-bit grey."""

    def shares(length):
        edges, pixels = np.arange(65)[:, None] * length, np.arange(length) * 64
        return np.maximum(np.minimum(edges[1:], pixels + 64) - np.maximum(edges[:-1], pixels), 0)

    sums = shares(image.height) @ np.asarray(image, np.int64) @ shares(image.width).T
    levels = sums * 16 // (image.width * image.height)
    frequency = np.arange(16)[:, None]
    angles = np.where(frequency == 0, 32, (2 * np.arange(64) + 1) * frequency)
    waves = np.round(4096 * np.cos(angles * np.pi / 128)).astype(np.int64)
    spectrum = waves @ levels @ waves.T
    spectrum = np.sign(spectrum) * (abs(spectrum) >> 28)
    values = (spectrum * np.floor(16 * np.hypot(frequency, frequency.T) + 1e-9).astype(np.int64)).ravel()
    hadamard = np.array([[1 - 2 * ((row & column).bit_count() % 2) for column in range(256)] for row in range(256)])
    for key in 1, 2:
        signs = [1 - 2 * (mix((key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64) % 2) for index in range(256)]
        values = hadamard @ (values * signs)
    return values > 0
