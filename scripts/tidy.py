#!/usr/bin/env python3
"""Runs clang-tidy on the sources of a build: tidy.py CLANG_TIDY BUILD_FOLDER [PATH_PREFIX...]."""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def system_includes(compiler: str) -> list[str]:
    """The compiler's own standard library, which clang would not find."""
    log = subprocess.run([compiler, "-xc++", "-E", "-v", os.devnull], capture_output=True, text=True, check=True).stderr
    folders = log.partition("<...> search starts here:")[2].partition("End of search list")[0].split()
    library = [os.path.normpath(folder) for folder in folders if "c++" in folder]
    system = [folder for folder in folders if "sysroot" in folder]
    return [f"-isystem{folder}" for folder in library] + [f"-idirafter{folder}" for folder in system]


def flags_of(command: str) -> list[str]:
    """Include paths and definitions. The rest, such as a precompiled header, is meant for GCC alone."""
    words = shlex.split(command)
    return [
        word
        for before, word in zip(words, words[1:])
        if word.startswith(("-I", "-D", "-std", "-isystem")) or before == "-isystem"
    ]


def files_of(source: str) -> list[str]:
    """The files that a batch compiles together, or the file itself."""
    return re.findall(r'#include "(.*)"', Path(source).read_text()) if "/Unity/" in source else [source]


def main(tidy: str, build: str, *prefixes: str) -> int:
    entries = json.loads((Path(build) / "compile_commands.json").read_text())
    system = ["-nostdinc++", *system_includes(shlex.split(entries[0]["command"])[0])]
    wanted = tuple(str(ROOT / prefix) for prefix in prefixes or [""])
    foreign = (str(Path(build).resolve()), str(ROOT / ".env"))
    sources = {
        entry["file"]: flags_of(entry["command"])
        for entry in entries
        if any(file.startswith(wanted) and not file.startswith(foreign) for file in files_of(entry["file"]))
    }

    def check(source: str) -> bool:
        command = [tidy, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", source, "--", "-Wthread-safety"]
        done = subprocess.run([*command, *sources[source], *system], capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(check, sources))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
