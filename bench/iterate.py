"""Graphs beside python-igraph, and a linear model beside scikit-learn."""

import json
from functools import partial

import numpy as np
import polars as pl

from measure import BIN, DATA, OUT, output_of, process, race, ratio, show, snippet


def graphs() -> None:
    edges, scale = 16_000_000, 20
    random = np.random.default_rng(1)
    ends = np.zeros((2, edges), np.int64)
    for _ in range(scale):  # R-MAT, with the probabilities of Graph500.
        quadrant = np.searchsorted([0.57, 0.76, 0.95], random.random(edges))
        ends += ends + np.stack([quadrant // 2, quadrant % 2])
    path = DATA / "edges.csv"
    source, target = random.permutation(1 << scale)[ends]
    pl.DataFrame({"source": source, "target": target}).write_csv(path)

    rows = []
    for name, call in [("pagerank", "pagerank()"), ("components", "connected_components('weak').membership")]:
        command = partial(process, BIN / "cleave", "graph", name, path, "-o", OUT / "values.csv")
        read = f"graph = igraph.Graph(edges=pl.read_csv('{path}').to_numpy(order='c'), directed=True)"
        igraph = snippet(
            "import igraph",
            f"{read}; pl.DataFrame({{'value': graph.{call}}}).with_row_index().write_csv('{OUT}/values.csv')",
        )
        own, peer = race(command, igraph)
        rows.append([name, own, ratio(peer, own), f"{own.mib * 2**20 / edges:.1f}"])
    show(
        ["16 million edges, file to file", "cleave", "Times as fast as python-igraph", "Peak bytes for each edge"], rows
    )
    path.unlink()


def linear() -> None:
    random = np.random.default_rng(1)
    features, present = 100_000, 30
    weights = random.normal(size=features) * 0.6
    for name, rows in [("train", 1_000_000), ("test", 100_000)]:
        # Zipf-like indices, ascending and distinct in each row.
        indices = np.sort(((features - present) ** random.random((rows, present))).astype(int), axis=1) + np.arange(
            present
        )
        scores = weights[indices].sum(axis=1)
        signs = np.where(random.logistic(size=rows) < scores - np.median(scores), "+1 ", "-1 ")
        pairs = (pl.Series(indices.ravel()).cast(str) + ":1").reshape(indices.shape).arr.join(" ")
        (pl.Series(signs) + pairs).to_frame().write_csv(DATA / f"{name}.libsvm", include_header=False)
    train, test = DATA / "train.libsvm", DATA / "test.libsvm"

    command = partial(process, BIN / "cleave", "learn", "linear", train, "-o", OUT / "model.json")
    auc = json.loads(output_of(BIN / "cleave", "learn", "linear", train, "--test", test, "--json"))["auc"]
    setup = (
        "import pickle; from sklearn.datasets import load_svmlight_file; from sklearn.linear_model import SGDClassifier"
    )
    fit = f"X, y = load_svmlight_file('{train}', n_features={features}); X.indices, X.indptr = X.indices.astype('i4'), X.indptr.astype('i4')\nmodel = SGDClassifier(loss='log_loss', alpha=1e-5, random_state=0).fit(X, y)"
    own, peer = race(
        command, snippet(setup, f"{fit}\nwith open('{OUT}/model', 'wb') as file: pickle.dump(model, file)")
    )

    import pickle

    from sklearn.datasets import load_svmlight_file
    from sklearn.metrics import roc_auc_score

    rows_x, signs = load_svmlight_file(test, n_features=features)
    peer_auc = roc_auc_score(signs, pickle.loads((OUT / "model").read_bytes()).decision_function(rows_x))
    show(
        ["File to model", "cleave", "Times as fast as SGDClassifier", "AUC", "Its AUC"],
        [["A million sparse rows", own, ratio(peer, own), f"{auc:.4f}", f"{peer_auc:.4f}"]],
    )
    train.unlink()
    test.unlink()
