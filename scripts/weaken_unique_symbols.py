#!/usr/bin/env python3
"""Lets a 64-bit library keep its own static data: weaken_unique_symbols.py LIBRARY.

The loader shares a GNU_UNIQUE symbol among all libraries of a process, whatever its version. Two C++ runtimes would
then number their locales' facets for each other.
"""

import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

WEAK, UNIQUE = 2, 10
INFO_OFFSET = 4

if __name__ == "__main__":
    path = Path(sys.argv[1])
    with path.open("rb") as file:
        table = next(ELFFile(file).iter_sections("SHT_DYNSYM")).header
    image = bytearray(path.read_bytes())
    for at in range(table.sh_offset + INFO_OFFSET, table.sh_offset + table.sh_size, table.sh_entsize):
        if image[at] >> 4 == UNIQUE:
            image[at] = WEAK << 4 | image[at] & 15
    path.write_bytes(image)
