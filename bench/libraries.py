"""The Python package beside scikit-learn and Spark."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from measure import Run, race, ratio, reference, show, snippet


def python() -> None:
    folder = reference()
    setup = f"import cleave, pandas, sklearn.model_selection; from cleave import Folds; t = pandas.read_csv('{folder}/events.csv', engine='pyarrow')"
    theirs, split, drop_in = race(
        snippet(setup, "parts = sklearn.model_selection.train_test_split(t, train_size=0.8, stratify=t['label'])"),
        snippet(setup, "parts = cleave.split(t, [0.8], stratify='label')"),
        snippet(setup, "parts = cleave.train_test_split(t, train_size=0.8, stratify=t['label'])"),
    )
    validators = ("Folds(5, stratify=True)", "sklearn.model_selection.StratifiedKFold(5, shuffle=True)")
    folds, their_folds = race(*(snippet(setup, f"for pair in {cv}.split(t, t['label']): pass") for cv in validators))
    show(
        ["Stratified, in pandas", "cleave", "Times as fast as scikit-learn"],
        [
            ["`split`, against `train_test_split`", split, ratio(theirs, split)],
            ["`train_test_split`, which also shuffles", drop_in, ratio(theirs, drop_in)],
            ["`Folds`, against StratifiedKFold", folds, ratio(their_folds, folds)],
        ],
    )


def spark() -> None:
    os.environ.update(
        JAVA_HOME=str(Path(sys.prefix) / "lib/jvm"), PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1"
    )
    from pyspark.sql import DataFrame, SparkSession

    from cleave import spark as on_spark

    builder = (
        SparkSession.builder.master("local-cluster[2,2,3072]")
        .config("spark.executor.memory", "3g")
        .config("spark.ui.enabled", False)
    )
    session = (
        builder.config("spark.ui.showConsoleProgress", False).config("spark.driver.host", "127.0.0.1").getOrCreate()
    )
    session.sparkContext.setLogLevel("ERROR")
    table = session.read.parquet(str(reference() / "events.parquet")).cache()
    table.count()

    def counted(split: Callable[[], Sequence[DataFrame]]) -> Run:
        start = time.perf_counter()
        for part in split():
            part.count()
        return Run(time.perf_counter() - start)

    with on_spark.cluster(session, nodes=2):
        theirs, random, stratified = race(
            lambda: counted(lambda: table.randomSplit([0.8, 0.2], 1)),
            lambda: counted(lambda: on_spark.split(table, [0.8])),
            lambda: counted(lambda: on_spark.split(table, [0.8], stratify="label")),
        )
    session.stop()
    show(
        ["Split and count on Spark", "cleave", "Of the time of `randomSplit`"],
        [["Random", random, ratio(random, theirs)], ["Stratified", stratified, ratio(stratified, theirs)]],
    )
