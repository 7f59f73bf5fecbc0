#!/usr/bin/env python3
"""Checks that the code keeps the seams that docs/architecture.md describes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# In order: a folder may include itself, the public headers, and the folders before it.
LAYERS = ["include", "base", "frame", "net", "mrtask", "io", "split", "iterate", "ops", "api", "tools", "python"]
FORBIDDEN = {("net", "frame")}
EDGE = ("include/", "api/", "tools/", "python/")
FORMAT_TABLE = "io/formats/formats.cpp"
# This is also an option, and the extension of manifests and models.
COMMON_WORDS = {"json"}
# Users' data goes through a FileSystem. The layers below io/ keep only files of cleave's own, such as the spill.
USERS_OF_DATA = ("io/", "split/", "iterate/", "ops/")
LOCAL_FILES = ("io/file_system.cpp", "io/local_file_system.cpp", "io/input/stream.cpp")
LOCAL_CALL = re.compile(
    r"\bFile[({:]|\b[io]?fstream\b|\bfopen\(|"
    r"\b(?:fs|filesystem)::(?:exists|is_\w+|remove\w*|rename|create_\w+|\w*directory_iterator|canonical|file_size)\b"
)
COMMENT_OR_LITERAL = re.compile(r"""//.*|'(?:[^'\\\n]|\\.)'|"(?:[^"\\\n]|\\.)*\"""")


def format_folder(path: str) -> str | None:
    found = re.match(r"io/formats/(\w+)/", path)
    return found[1] if found else None


def include_faults(path: str, text: str) -> Iterator[str]:
    layer = path.partition("/")[0]
    for header in re.findall(r'^#include "([^"]+)"', text, re.MULTILINE):
        folder = header.partition("/")[0]
        is_later = folder not in ["cleave", *LAYERS[: LAYERS.index(layer) + 1]] or (layer, folder) in FORBIDDEN
        is_foreign_format = format_folder(header) not in (None, format_folder(path)) and path != FORMAT_TABLE
        if is_later or is_foreign_format:
            yield f"may not include {header}"


def code_faults(path: str, text: str, formats: dict[str, str]) -> Iterator[str]:
    code = re.sub(r"^#include.*", "", text, flags=re.MULTILINE)
    for literal in (token for token in COMMENT_OR_LITERAL.findall(code) if token.startswith('"')):
        owner = formats.get(literal.strip('".').lower())
        if owner not in (None, format_folder(path)):
            yield f"names the format {literal}, which only io/formats/{owner} may"
        if re.search(r'[" (]--[a-z]', literal) and not path.startswith(EDGE):
            yield f"spells a flag in {literal}; mark it with option() or flag()"
    if path.startswith(USERS_OF_DATA) and not path.startswith(LOCAL_FILES):
        for call in LOCAL_CALL.findall(COMMENT_OR_LITERAL.sub("", code)):
            yield f"calls {call} and not a FileSystem"


def faults(root: Path) -> Iterator[str]:
    files = [path for layer in LAYERS for path in sorted((root / layer).rglob("*")) if path.suffix in (".h", ".cpp")]
    sources = {str(path.relative_to(root)): path.read_text() for path in files}
    formats = {
        name: folder
        for path, text in sources.items()
        if (folder := format_folder(path))
        for name in [folder, *re.findall(r'\{\.name = "(\w+)"(?!,\s*\.placeholder)', text)]
        if name not in COMMON_WORDS
    }
    for path, text in sources.items():
        for fault in [*include_faults(path, text), *code_faults(path, text, formats)]:
            yield f"{path} {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT)) or 0)
