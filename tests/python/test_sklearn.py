"""Folds and train_test_split, with scikit-learn and against it."""

import itertools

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
