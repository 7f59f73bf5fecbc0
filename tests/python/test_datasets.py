"""Hugging Face's Dataset and DatasetDict."""

import sys
import types

import pytest

from methods import METHODS, rows_of_the_command, write_events

cleave = pytest.importorskip("cleave")
datasets = pytest.importorskip("datasets")
np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")


@pytest.fixture
def events():
    return datasets.Dataset.from_polars(pl.read_csv(write_events(), try_parse_dates=True))


@pytest.fixture
def digits():
    features = {
        "row": datasets.Value("int16"),
        "label": datasets.ClassLabel(names=["even", "odd"]),
        "pixels": datasets.Array2D((2, 2), "uint8"),
        "words": [datasets.Value("string")],
    }
    columns = {
        "row": range(40),
        "label": [row % 2 for row in range(40)],
        "pixels": [[[row, 0], [0, row]] for row in range(40)],
        "words": [["a"] * (row % 3) for row in range(40)],
    }
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


def rows_of(parts):
    return [part.with_format(None)[:]["row"] for part in parts]


@pytest.mark.parametrize("method", METHODS)
def test_the_rows_are_those_of_the_command(events, method):
    keywords, words = METHODS[method]
    parts = cleave.split(events, **keywords)
    assert dict(zip(parts.names, rows_of(parts))) == rows_of_the_command(words)
    assert all(type(part) is datasets.Dataset and part.features == events.features for part in parts)


def test_an_indices_mapping_is_followed(digits):
    view = digits.shuffle(seed=1).select([*range(3, 30), 3])
    flat = view.flatten_indices()
    for keywords in [{"stratify": "label"}, {"group": "row"}, {"shuffle": True}, {"tag": "part", "hash": "row"}]:
        ours, expected = cleave.split(view, [0.5], **keywords), cleave.split(flat, [0.5], **keywords)
        assert [part[:] for part in ours] == [part[:] for part in expected]
    assert (
        cleave.assign(view, [0.5], hash="row").tolist() == cleave.assign(view.to_pandas(), [0.5], hash="row").tolist()
    )
    assert cleave.audit([digits.select([5, 1]), digits.select([2, 0])])["findings"] == []
    assert cleave.audit([digits.select([5, 1]), digits.select([2, 5])])["findings"][0]["count"] == 1


def test_a_format_hides_no_key_and_is_kept(digits):
    expected = rows_of(cleave.split(digits, [0.5], stratify="label"))
    arrays = cleave.split(digits.with_format("numpy", columns=["pixels"]), [0.5], stratify="label")
    assert rows_of(arrays) == expected and arrays[0].features == digits.features
    assert list(arrays[0][0]) == ["pixels"] and isinstance(arrays[0][0]["pixels"], np.ndarray)
    changed = cleave.split(digits.with_transform(lambda batch: {"twice": batch["row"]}), [0.5], stratify="label")
    assert rows_of(changed) == expected and changed[1][0] == {"twice": expected[1][0]}


def test_columns_tags_holdouts_and_empty_parts(digits):
    (tagged,) = cleave.split(digits, [0.5], tag="part", columns=["label"])
    assert tagged.features == {"label": digits.features["label"], "part": datasets.Value("string")}
    held = cleave.split(digits, [0.5], holdout=digits.select([7, 2]), on="row")["holdout"]
    assert held[:]["row"] == [2, 7]
    empty = cleave.split(digits, sizes=[40, 0], allow_empty=True)["test"]
    assert len(empty) == 0 and empty.features == digits.features


def test_the_forms_of_scikit_learn(digits):
    train, test = cleave.train_test_split(digits, test_size=10, stratify=digits["label"], random_state=0)
    assert (len(train), sum(test[:]["label"]), test.features) == (30, 5, digits.features)


def test_parts_become_a_dataset_dict(digits):
    cleave.split(digits, folds=2, pairs=True).to_dataset_dict().save_to_disk("saved")
    loaded = datasets.load_from_disk("saved")
    assert list(loaded) == ["fold_0_train", "fold_0_test", "fold_1_train", "fold_1_test"]
    assert loaded["fold_0_test"].features == digits.features
    for table in (pd.DataFrame({"row": range(10)}), pl.DataFrame({"row": range(10)})):
        converted = cleave.split(table, [0.8], in_order=True).to_dataset_dict()
        assert type(converted) is datasets.DatasetDict and converted["test"][:] == {"row": [8, 9]}
    assert cleave.audit(converted)["findings"] == []
    with pytest.raises(TypeError, match=r"give one of \['train', 'test'\]"):
        cleave.split(converted, [0.5])
    with pytest.raises(cleave.UsageError, match="names differ only"):
        cleave.split(digits, [0.5], names=["a-b", "a_b"]).to_dataset_dict()


def test_another_module_of_that_name_does_no_harm(monkeypatch):
    monkeypatch.setitem(sys.modules, "datasets", types.ModuleType("datasets"))
    assert len(cleave.train_test_split(list(range(8)))[1]) == 2
