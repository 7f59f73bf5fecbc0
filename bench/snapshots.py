"""What a snapshot saves, against loading the CSV file again."""

import shutil

from measure import BIN, DATA, Run, process, race, ratio, reference, show

KEPT = DATA / "snapshot"


def compare(label: str, *options: object) -> list[object]:
    def run(script: str) -> Run:
        return process(BIN / "cleave", "shell", "-c", script, *options)

    load, restore = race(lambda: run(f"load t {reference()}/events.csv"), lambda: run(f"restore {KEPT}"))
    return [label, load, restore, ratio(load, restore)]


def snapshots() -> None:
    process(BIN / "cleave", "shell", "-c", f"load t {reference()}/events.csv; snapshot {KEPT} --force")
    show(
        ["Whole processes, files in memory", "`load`", "`restore`", "Times as fast"],
        [compare("One process", "--threads", 2), compare("Two nodes", "--local-nodes", 2, "--threads", 1)],
    )
    size = sum(path.stat().st_size for path in KEPT.iterdir())
    print(f"The snapshot is {size / (reference() / 'events.csv').stat().st_size:.0%} of the CSV file.\n")
    shutil.rmtree(KEPT)
