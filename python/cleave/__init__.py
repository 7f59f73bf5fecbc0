"""Exact, fast, reproducible dataset splits.

    train, test = cleave.split(table, [0.8], stratify="label", seed=1)

Keywords are the options of the `cleave` command, with `_` for `-`, and give the same rows. All calls release the GIL,
can be made from any thread, and are cancelled by Ctrl-C. They raise `cleave.Error` with the command's message, in
which options are spelled as keywords.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cleave._cluster import Cluster, Frame, connect
from cleave._divide import assign, audit, dedupe, dedupe_files, partition, partition_files, split, split_files, verify
from cleave._errors import Error, SplitWarning, UsageError
from cleave._native import version as __version__
from cleave._parts import Parts
from cleave._sample import sample, sample_files
from cleave._summary import Report
from cleave._train_test_split import train_test_split

if TYPE_CHECKING:
    from cleave import spark as spark
    from cleave._folds import Folds as Folds

__all__ = [
    "Cluster",
    "Error",
    "Frame",
    "Parts",
    "Report",
    "SplitWarning",
    "UsageError",
    "__version__",
    "assign",
    "audit",
    "connect",
    "dedupe",
    "dedupe_files",
    "partition",
    "partition_files",
    "sample",
    "sample_files",
    "split",
    "split_files",
    "train_test_split",
    "verify",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # These two need scikit-learn and PySpark, which are slow to import and may be missing.
        if name == "Folds":
            return import_module("cleave._folds").Folds
        if name == "spark":
            return import_module("cleave.spark")
        raise AttributeError(f"module 'cleave' has no attribute {name!r}")
