#!/usr/bin/env python3
"""Checks that each folder includes only what docs/architecture.md allows it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# In order: a folder may include itself, the public headers, and the folders before it.
LAYERS = ["include", "base", "frame", "net", "mrtask", "io", "split", "iterate", "ops", "api", "tools", "python"]
FORBIDDEN = {("net", "frame")}


def faults(root: Path) -> list[str]:
    found = []
    for rank, layer in enumerate(LAYERS):
        for path in sorted([*(root / layer).rglob("*.h"), *(root / layer).rglob("*.cpp")]):
            for header in re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE):
                folder = header.partition("/")[0]
                if folder != "cleave" and (folder not in LAYERS[: rank + 1] or (layer, folder) in FORBIDDEN):
                    found.append(f"{path.relative_to(root)} may not include {header}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT)) or 0)
