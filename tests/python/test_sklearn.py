"""Folds and train_test_split, with scikit-learn and against it."""

import itertools
import pickle
from datetime import timedelta

import pytest

from methods import ROWS, rows_of_the_command, write_events

cleave = pytest.importorskip("cleave")
np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
sparse = pytest.importorskip("scipy.sparse")
sklearn = pytest.importorskip("sklearn")
selection = pytest.importorskip("sklearn.model_selection")
dummy = pytest.importorskip("sklearn.dummy")


@pytest.fixture
def events():
    return pd.read_csv(write_events())


@pytest.mark.parametrize(("stratify", "group"), list(itertools.product([False, True], repeat=2)))
def test_folds_are_those_of_the_command(events, stratify, group):
    words = "--folds 3 --pairs --seed 5" + " --stratify label" * stratify + " --group user" * group
    folds = cleave.Folds(3, stratify=stratify, group=group, seed=5)
    pairs = folds.split(np.zeros((ROWS, 2)), events["label"], events["user"].tolist() if group else None)
    assert [rows.tolist() for pair in pairs for rows in pair] == list(rows_of_the_command(words).values())


@pytest.mark.parametrize(("routing", "n_jobs"), list(itertools.product([False, True], [None, 2])))
def test_folds_in_a_grid_search(events, routing, n_jobs):
    X, y = events[["row"]], events["label"].fillna("none")
    folds = cleave.Folds(3, stratify=True, group=True)
    expected = [X["row"][test].sum() for _, test in folds.split(X, y, events["user"])]
    search = selection.GridSearchCV(
        dummy.DummyClassifier(),
        {"strategy": ["prior", "uniform"]},
        cv=folds,
        n_jobs=n_jobs,
        scoring=lambda model, X, y: X["row"].sum(),
    )
    with sklearn.config_context(enable_metadata_routing=routing):
        results = sklearn.clone(search).fit(X, y, groups=events["user"]).cv_results_
        assert [results[f"split{fold}_test_score"][0] for fold in range(3)] == expected
        with pytest.raises(ValueError, match=r"Folds\(group=True\) needs groups"):
            search.fit(X, y)


def test_groups_that_are_not_used_get_a_warning(events):
    with pytest.warns(cleave.SplitWarning, match=r"ignores the groups.*Folds\(group=True\)"):
        cleave.Folds(5).split(events, events["label"], events["user"])


def test_nested_folds_run_in_the_workers_and_get_their_groups(events):
    inner = selection.GridSearchCV(dummy.DummyRegressor(), {"strategy": ["mean"]}, cv=cleave.Folds(2, group=True))
    with sklearn.config_context(enable_metadata_routing=True):
        options = {"cv": cleave.Folds(3, group=True), "params": {"groups": events["user"]}, "error_score": "raise"}
        scores = [
            selection.cross_val_score(inner, events[["row"]], events["user"], n_jobs=n_jobs, **options).tolist()
            for n_jobs in (None, 2)
        ]
    assert len(scores[0]) == 3 and scores[0] == scores[1]


def test_folds_need_a_label_for_each_row():
    for y in (None, [0, 1]):
        with pytest.raises(cleave.UsageError, match="needs y, with one value for each of the 9 rows"):
            cleave.Folds(stratify=True).split(range(9), y)


@pytest.mark.parametrize("rows", [10, 37, 101])
def test_sizes_and_refusals_are_those_of_scikit_learn(rows):
    def outcome(function, **options):
        try:
            parts = function(list(range(rows)), **options)
        except ValueError:
            return "refused"
        return [len(part) for part in parts] if options["shuffle"] else parts

    choices = [None, 0.01, 0.2, 1 / 3, 0.8, 0.99, 1, np.int64(7), 0, 1.0, -1, rows]
    for test, train, shuffle in itertools.product(choices, choices, [True, False]):
        options = {"test_size": test, "train_size": train, "shuffle": shuffle}
        assert outcome(cleave.train_test_split, **options) == outcome(selection.train_test_split, **options), options


def test_a_size_is_exact_where_floats_are_not():
    assert len(cleave.train_test_split(range(100), test_size=0.07)[1]) == 7


def test_every_kind_of_array_comes_back_as_scikit_learn_gives_it():
    values = np.arange(20)
    columns = values.reshape(20, 1)
    arrays = [values, values.reshape(20, 1, 1), values.tolist(), tuple(values), range(20), pd.Index(values)]
    arrays += [pd.Series(values, values[::-1]), pd.DataFrame(columns), pd.Categorical(values), pl.Series(values)]
    arrays += [pl.DataFrame(columns), pa.array(values), pa.table({"a": values})]
    arrays += [sparse.csr_matrix(columns), sparse.coo_array(columns)]
    ours = cleave.train_test_split(*arrays, random_state=1)
    assert list(map(type, ours)) == list(map(type, selection.train_test_split(*arrays)))
    flat = [np.ravel(part.toarray() if sparse.issparse(part) else np.asarray(part)).tolist() for part in ours]
    assert flat == flat[:2] * len(arrays) and sorted(flat[0] + flat[1]) == values.tolist()


def test_the_rows_are_those_of_the_command(events):
    expected = list(rows_of_the_command("--test 0.2 --shuffle --seed 9 --stratify label").values())
    labels = events["label"]
    for form in [
        labels,
        labels.astype("category"),
        labels.to_numpy(),
        list(labels),
        labels.to_frame(),
        pl.Series(labels),
    ]:
        assert cleave.train_test_split(range(ROWS), test_size=0.2, random_state=9, stratify=form) == expected
    expected = list(rows_of_the_command("--test 0.25 --shuffle --stratify user,row").values())
    with pytest.warns(cleave.SplitWarning):
        assert cleave.train_test_split(range(ROWS), random_state=0, stratify=events[["user", "row"]].values) == expected


def test_bins_of_pandas_are_labels():
    _, test = cleave.train_test_split(np.arange(100), test_size=20, stratify=pd.qcut(np.arange(100), 4))
    assert np.bincount(test // 25).tolist() == [5, 5, 5, 5]


def test_random_states():
    def draw(state):
        return cleave.train_test_split(range(100), random_state=state)

    for make in (np.random.RandomState, np.random.default_rng):
        state = make(1)
        assert draw(make(1)) == draw(state) != draw(state)
    np.random.seed(1)
    assert draw(None) == draw(np.random.RandomState(1)) != draw(None)


@pytest.mark.parametrize(
    ("arrays", "options"),
    [([], {}), ([[1, 2], [1, 2, 3]], {}), ([range(8)], {"stratify": [0, 1] * 4, "shuffle": False}), ([[]], {})],
)
def test_wrong_arguments_are_value_errors(arrays, options):
    with pytest.raises(ValueError):
        cleave.train_test_split(*arrays, **options)


def pairs_of(folds, *arguments):
    pairs = [rows.tolist() for pair in folds.split(*arguments) for rows in pair]
    assert len(pairs) == 2 * folds.get_n_splits()
    return pairs


def used_rows(words):
    return [rows for name, rows in rows_of_the_command(words).items() if not name.endswith("unused")]


def test_folds_in_time_are_those_of_the_command(events):
    events["at"] = pd.to_datetime(events["at"])
    expected = used_rows("--folds 4 --pairs --time at --gap 2d --window 2")
    forms = [(events, "at"), (events.set_index("at"), ["at"]), (pl.from_pandas(events), "at")]
    forms += [(np.zeros(ROWS), times) for times in (events["at"], events["at"].to_numpy(), list(events["at"]))]
    for X, time in forms:
        assert pairs_of(cleave.Folds(4, time=time, gap=timedelta(days=2), window=2), X) == expected
    assert pairs_of(cleave.Folds(1, time="at", test=0.2), events) == used_rows("--test 0.2 --time at")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"time": True}, selection.TimeSeriesSplit(5)),
        ({"time": True, "gap": 3}, selection.TimeSeriesSplit(5, gap=3)),
        ({"time": True, "window": 2}, selection.TimeSeriesSplit(5, max_train_size=20)),
        ({"in_order": True}, selection.KFold(5)),
    ],
    ids=str,
)
def test_folds_without_chance_are_those_of_scikit_learn(ours, theirs):
    X = np.zeros((60, 1))
    assert pairs_of(cleave.Folds(5, **ours), X) == pairs_of(theirs, X)


def test_repeats_and_ratios_are_those_of_the_command(events):
    y, groups = events["label"], events["user"]
    folds = cleave.Folds(3, stratify=True, repeats=2, seed=4)
    assert pairs_of(folds, events, y) == used_rows("--folds 3 --pairs --stratify label --repeats 2 --seed 4")
    folds = cleave.Folds(3, test=0.25, group=True)
    assert pairs_of(folds, events, y, groups) == used_rows("--test 0.25 --group user --repeats 3")
    assert pairs_of(cleave.Folds(1, test=7), events) == used_rows("--test 7")


def test_folds_in_time_go_through_a_search(events):
    folds = cleave.Folds(3, time="at", gap="1d")
    scores = selection.cross_val_score(
        dummy.DummyRegressor(), events, events["user"], cv=folds, n_jobs=2, scoring=lambda _, X, y: X["row"].sum()
    )
    assert scores.tolist() == [sum(rows) for rows in used_rows("--folds 3 --pairs --time at --gap 1d")[1::2]]
    assert "time='at'" in repr(folds)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"time": "at"}, "X has no names"),
        ({"time": [1, 2]}, "needs time, with one value for each of the 9 rows"),
        ({"gap": 1}, "gap= needs time="),
        ({"repeats": 0}, "repeats= takes a whole number"),
        ({"time": True, "stratify": True}, "do not combine"),
    ],
)
def test_wrong_folds_are_refused(keywords, message):
    with pytest.raises(cleave.UsageError, match=message):
        cleave.Folds(2, **keywords).split(np.zeros((9, 1)), np.zeros(9))


def test_folds_from_an_old_pickle_work():
    old = cleave.Folds(3)
    old.__dict__ = {"n_splits": 3, "stratify": False, "group": False, "seed": 2}
    assert pairs_of(pickle.loads(pickle.dumps(old)), range(9)) == pairs_of(cleave.Folds(3, seed=2), range(9))


def test_folds_balance_several_labels_in_any_form():
    matrix = (np.random.default_rng(1).random((200, 6)) < [0.5, 0.3, 0.2, 0.1, 0.05, 0.03]).astype(int)
    lists = [[f"label-{at}" for at in np.flatnonzero(row)] for row in matrix]
    folds = cleave.Folds(4, labels=True, seed=2)
    table = pd.DataFrame(matrix, columns=list("abcdef"))
    expected = [part.index.tolist() for part in cleave.split(table, folds=4, pairs=True, labels=list(table), seed=2)]
    for y in (matrix, matrix.tolist(), matrix == 1, matrix * 1.0, table, sparse.csr_array(matrix)):
        assert pairs_of(folds, matrix, y) == expected
    for y in (matrix, lists, list(map(set, lists)), pd.Series(lists), pl.Series(lists)):
        for test in pairs_of(folds, matrix, y)[1::2]:
            assert len(test) == 50 and (abs(matrix[test].sum(0) - matrix.sum(0) / 4) < 1).all()


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_large_frame_is_taken_as_pandas_takes_it(shuffle):
    rng, rows = np.random.default_rng(1), 120_000
    words = rng.choice(np.array(["a", "bb", None], object), rows)
    frame = pd.DataFrame(
        {
            "row": np.arange(rows),
            "text": pd.array(words, pd.StringDtype("pyarrow", na_value=np.nan)),
            "nullable": pd.array(words, "string[pyarrow]"),
            "distinct": pd.array(np.arange(rows).astype(str), "string[pyarrow]"),
            "objects": pd.Series(words, dtype=object),
            "kind": pd.Categorical(words),
            "count": pd.array(rng.integers(0, 9, rows), "Int8"),
            "time": pd.date_range("2024", periods=rows, freq="s", tz="Europe/Paris"),
        }
    ).set_axis(rng.integers(0, 99, rows))
    frame = frame.rename(columns={"count": "kind"}).rename_axis(index="key", columns="field")
    frame.attrs["source"] = "made up"
    for part in cleave.train_test_split(frame, test_size=0.5, shuffle=shuffle):
        pd.testing.assert_frame_equal(part, frame.take(part["row"]))
        assert part.attrs == frame.attrs
        part.iloc[0, 0] = -1
    assert frame["row"].min() == 0
