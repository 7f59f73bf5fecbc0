"""Tables of pandas, Polars and pyarrow, and files, through the Python package."""

import pickle
import re
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest

import harness
from methods import METHODS, ROWS, rows_of_the_command, write_events

cleave = pytest.importorskip("cleave")
np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
csv = pytest.importorskip("pyarrow.csv")

pytestmark = pytest.mark.filterwarnings("ignore:.* is null, or spells it")

READERS = {
    "pandas": lambda path: pd.read_csv(path, parse_dates=["at"], converters={"day": lambda x: pd.Timestamp(x).date()}),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True),
    "pyarrow": lambda path: csv.read_csv(
        path, csv.ReadOptions(block_size=4000), convert_options=csv.ConvertOptions(strings_can_be_null=True)
    ),
}


@pytest.fixture(params=READERS)
def table(request):
    return READERS[request.param](write_events())


@pytest.fixture
def events():
    return READERS["pandas"](write_events())


def rows_of(parts):
    return {name: np.asarray(part["row"]).tolist() for name, part in zip(parts.names, parts, strict=True)}


def sizes(rows, *ratios, **options):
    return [len(part) for part in cleave.split(pa.table({"row": range(rows)}), *ratios, **options)]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_rows_of_the_command(table, method):
    keywords, words = METHODS[method]
    parts = cleave.split(table, **keywords)
    assert {type(part) for part in parts} == {type(table)}
    assert rows_of(parts) == rows_of_the_command(words)
    assert rows_of(cleave.split(table, **keywords, shuffle=True)) == rows_of_the_command(f"{words} --shuffle")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"parts": 7}, "--parts 7"),
        ({"rows": 250, "shuffle": True}, "--rows 250 --shuffle"),
        ({"parts": 3, "hash": "device"}, "--parts 3 --hash device"),
        ({"by": "label"}, "--by label"),
        ({"parts": 4, "range": "user", "weight": "row"}, "--parts 4 --range user --weight row"),
    ],
)
def test_partition(table, keywords, words):
    assert rows_of(cleave.partition(table, **keywords)) == rows_of_the_command(words, "partition")


@pytest.mark.parametrize("method", ["random", "mixed groups", "time", "holdout"])
def test_assign(table, method):
    keywords, words = METHODS[method]
    places = cleave.assign(table, **keywords)
    assert places.dtype == np.int32
    found = [np.flatnonzero(places == place).tolist() for place in range(places.max() + 1)]
    assert found == list(rows_of_the_command(words).values())


@pytest.mark.parametrize("option", [{"pairs": True}, {"repeats": 2}, {"tag": "part"}, {"only": "fold-1"}])
def test_assign_refuses_what_gives_a_row_no_single_part(events, option):
    with pytest.raises(cleave.UsageError, match="assign gives each row one part"):
        cleave.assign(events, folds=2, **option)


def test_tag_and_columns(table):
    parts = cleave.split(table, 0.8, stratify="label", repeats=2, columns=["score", "row"], tag="part")
    made = harness.result(
        "split", "events.csv", "--ratios=0.8", "--stratify=label", "--repeats=2", "--tag=part", "-o", "out"
    )
    assert len(parts) == 2
    for part, entry in zip(parts, made["parts"], strict=True):
        assert type(part) is type(table) and pa.table(part).column_names == ["score", "row", "part"]
        assert pa.table(part)["part"].to_pylist() == [row[-1] for row in harness.read_csv(f"out/{entry['file']}")[1:]]
    with pytest.raises(cleave.UsageError, match="new column"):
        cleave.split(table, 0.8, tag="user")


def test_pandas_keeps_its_types_and_index():
    times = pd.date_range("2025-03-29", periods=12, freq="6h", tz="Europe/Berlin", unit="ns")
    frame = pd.DataFrame(
        {
            "kind": pd.Categorical(list("baab") * 3, ["z", "b", "a"], ordered=True),
            "at": times,
            "count": pd.array([1, None, 3] * 4, "UInt8"),
            "small": np.arange(12, dtype="float32"),
            "anything": [1, "a", {}, None] * 3,
            7: pd.cut(np.arange(12), 3),
        },
        pd.MultiIndex.from_arrays([list("xyz") * 4, [5] * 12], names=["site", None]),
    )
    frame.attrs["source"] = "a test"
    for method in [{"stratify": "kind"}, {"stratify": 7}, {"time": "at"}, {"group": "site"}, {"group": "count"}]:
        places = cleave.assign(frame, "2:1", **method)
        assert np.bincount(places).tolist() == [8, 4]
        for place, part in enumerate(cleave.split(frame, "2:1", **method)):
            pd.testing.assert_frame_equal(part, frame[places == place])
            assert part.attrs == frame.attrs
    assert cleave.split(frame, time="at", cuts=times[5])[0]["at"].tolist() == times[:5].tolist()
    with pytest.raises(cleave.Error, match="the values of 'anything' have no one type"):
        cleave.split(frame, 0.5, group="anything")


def test_polars_and_arrow_keep_their_types():
    frame = pl.DataFrame(
        {
            "kind": pl.Series(list("ba") * 3, dtype=pl.Enum(["z", "b", "a"])),
            "site": pl.Series(list("xxyyzz"), dtype=pl.Categorical),
            "text": list("uvwuvw"),
            "at": pl.Series([datetime(2025, 1, day) for day in range(1, 7)]).dt.replace_time_zone("Asia/Tokyo"),
            "price": [Decimal("1.50")] * 6,
            "nested": [[{"a": 1}]] * 6,
        }
    )
    views = pa.table(frame).replace_schema_metadata({"source": "a test"})
    assert views["text"].type == pa.string_view()
    for method in [{"stratify": "kind"}, {"group": "site"}, {"group": "text"}, {"time": "at"}]:
        expected = frame.filter(cleave.assign(frame, "2:1", **method) == 1)
        test = cleave.split(frame, "2:1", **method)[1]
        assert len(test) == 2 and test.equals(expected) and test.schema == frame.schema
        for arrow in [views, frame.to_arrow(), frame.to_arrow().to_batches()[0]]:
            test = cleave.split(arrow, "2:1", **method)[1]
            assert type(test) is type(arrow) and test.schema.equals(arrow.schema, check_metadata=True)
            assert test.to_pylist() == expected.to_arrow().to_pylist()


def test_categories_are_their_values_whatever_their_order(events):
    events["label"] = pd.Categorical(events["label"], ["unseen", "red", "blue", "grün"])
    for words, keywords in [("--stratify label", {"stratify": "label"}), ("--hash label", {"hash": "label"})]:
        expected = rows_of_the_command(f"--ratios 0.5 --allow-empty {words}")
        assert rows_of(cleave.split(events, 0.5, allow_empty=True, **keywords)) == expected


def test_any_arrow_stream_gives_arrow_tables(events):
    parts = cleave.split(pa.table(events).to_reader(100), **METHODS["strata"][0])
    assert type(parts[0]) is pa.Table and rows_of(parts) == rows_of_the_command(METHODS["strata"][1])


def test_no_rows(table):
    assert [len(part) for part in cleave.split(table[:0], 0.5, stratify="label", allow_empty=True)] == [0, 0]


@pytest.mark.parametrize(
    ("ratios", "rows", "expected"),
    [
        (0.29, 100, [29, 71]),
        ([1 / 3, 1 / 3, 1 / 3], 300, [100, 100, 100]),
        ([0.7, 0.2, 0.1], 10, [7, 2, 1]),
        ([0.8, 1 - 0.8], 100, [80, 20]),
        ([1 - 0.7, 0.7], 100, [30, 70]),
        (np.array([0.29, 0.57], np.float32), 100, [29, 57, 14]),
        ([Fraction(1, 7), "2/7"], 7, [1, 2, 4]),
        ((70, 15, 15), 20, [14, 3, 3]),
        ([62.5, 37.5], 8, [5, 3]),
    ],
)
def test_ratios_are_exact(ratios, rows, expected):
    assert sizes(rows, ratios) == expected


def test_every_percentage_is_exact():
    for percent in range(1, 99):
        assert sizes(100, percent / 100)[0] == sizes(100, test=percent / 100)[1] == percent


def test_parts_have_names_and_a_manifest(events):
    parts = pickle.loads(pickle.dumps(cleave.split(events, [0.5, 0.25], stratify="label", seed=4)))
    assert parts.names == ["train", "valid", "test"] and parts["valid"] is parts[1]
    with pytest.raises(KeyError):
        parts["dev"]
    made = harness.result("split", "events.csv", "--ratios=1/2,1/4", "--stratify=label", "--seed=4", "-o", "out")
    for key, value in parts.manifest.items():
        assert key in ("inputs", "parts") or value == made[key]
    assert parts.manifest["parts"] == [
        {key: part[key] for key in ("name", "rows", "label_rows")} for part in made["parts"]
    ]


@pytest.mark.parametrize(
    ("keywords", "words", "status"),
    [
        ({}, "", 2),
        ({"ratios": [60, 60]}, "--ratios 60,60", 2),
        ({"test": 5, "hash": "user", "time": "at"}, "--test 5 --hash user --time at", 2),
        ({"folds": 2, "seed": -1}, "--folds 2 --seed=-1", 2),
        ({"folds": 2, "stratify": "lable"}, "--folds 2 --stratify lable", 1),
        ({"folds": 5, "group": "label"}, "--folds 5 --group label", 1),
        ({"sizes": [ROWS, 1]}, f"--sizes {ROWS},1", 1),
    ],
)
def test_errors_have_the_messages_of_the_command(events, keywords, words, status):
    message = harness.error("split", "events.csv", *words.split(), "-o", "out", status=status)
    for call in [lambda: cleave.split(events, **keywords), lambda: cleave.split_files("events.csv", "out", **keywords)]:
        with pytest.raises(cleave.Error) as raised:
            call()
        as_flags = re.sub(r"([a-z_]+)=", lambda found: f"--{found[1].replace('_', '-')} ", str(raised.value))
        assert "--" not in str(raised.value)
        assert re.findall(r"[^\s\",;:]+", as_flags) == re.findall(r"[^\s,;:]+", message.split(": ", 1)[1])
        assert type(pickle.loads(pickle.dumps(raised.value))) is (cleave.UsageError if status == 2 else cleave.Error)


def test_mistakes_that_only_python_allows(events):
    with pytest.raises(ValueError, match="did you mean stratify="):
        cleave.split(events, 0.8, stratfy="label")
    with pytest.raises(cleave.UsageError, match="train_test_split takes values"):
        cleave.split(events, 0.8, stratify=events["label"])
    with pytest.raises(cleave.UsageError, match="split_files writes files"):
        cleave.split(events, 0.8, output="out")
    for wrong in ["events.csv", events["label"], np.zeros((3, 3)), pl.LazyFrame({"a": [1]})]:
        with pytest.raises(TypeError, match="takes a table"):
            cleave.split(wrong, 0.8)


def test_a_flag_takes_only_true_or_false(events):
    assert cleave.split(events, 0.8, shuffle=False, seed=None)[0].index.is_monotonic_increasing
    with pytest.raises(cleave.UsageError, match="shuffle= takes no value"):
        cleave.split(events, 0.8, shuffle=0)


def test_a_column_that_is_named_like_an_option_is_not_respelled(events):
    with pytest.raises(cleave.Error, match=re.escape(r"no column '--group\x02seed\x03'")):
        cleave.split(events, 0.8, group="--group\x02seed\x03")


@pytest.mark.parametrize("spelling", ["2024-01-{:02}", "2024-01-{:02}T08:00:00", "2024-01-{:02} 08:00:00+02:00"])
def test_times_may_be_text(spelling):
    days = [9, 3, None, 7, 1, 10, 2, 8, 4, 6, 5]
    texts = [day and spelling.format(day) for day in days]
    for table in [pd.DataFrame({"at": texts}), pl.DataFrame({"at": texts})]:
        assert list(cleave.assign(table, 0.7, time="at")) == [2 if day is None else day > 7 for day in days]
        train, test, _ = cleave.split(table, cuts=["2024-01-08"], time="at")
        report = cleave.audit({"train": test, "test": train}, time="at")
        assert [finding["kind"] for finding in report["findings"]] == ["time_order"]


def test_text_that_may_be_either_date_needs_a_format():
    table = pd.DataFrame({"at": ["01/02/2024", "02/01/2024"]})
    with pytest.raises(cleave.Error, match='add date_format="%d/%m/%Y"'):
        cleave.split(table, 0.5, time="at")
    assert list(cleave.assign(table, 0.5, time="at", date_format="%d/%m/%Y")) == [1, 0]


@pytest.mark.parametrize(
    "call",
    [
        lambda table: cleave.split(table, 0.5, force=True),
        lambda table: cleave.split(table, 0.5, in_order=True, seed=3),
        lambda table: cleave.assign(table, 0.5, shuffle=True),
        lambda table: cleave.train_test_split(table, shuffle=False, random_state=1),
    ],
)
def test_an_argument_without_effect_gets_a_warning(events, call):
    with pytest.warns(cleave.SplitWarning, match="= has no effect"):
        call(events)


def test_a_warning_points_at_the_caller(events):
    with pytest.warns(cleave.SplitWarning, match="under 2%") as caught:
        cleave.split(events, [0.33, 0.33, 0.33])
    assert [warning.filename for warning in caught] == [__file__]


def test_holdout_takes_values_a_table_or_a_file(events):
    expected = rows_of_the_command(METHODS["holdout"][1])
    for held in [{3, 5}, np.array([3, 5]), pl.Series([3, 5]), events[events.user.isin([3, 5])], Path("held.csv")]:
        assert rows_of(cleave.split(events, test=0.5, holdout=held, on="user")) == expected


@pytest.mark.parametrize("where", [{"threads": 1}, {"local_nodes": 2}])
def test_files_get_the_bytes_of_the_command(where):
    manifest = cleave.split_files(write_events(), "ours", ["0.7", "0.15"], group="user", type={"user": str}, **where)
    words = ["--ratios=0.7,0.15", "--group=user", "--type=user=text"]
    assert manifest == harness.result("split", "events.csv", *words, "-o", "theirs")
    assert harness.files_in("ours") == harness.files_in("theirs")
    cleave.partition_files(["events.csv"], Path("our parts"), by="label", to="jsonl", **where)
    harness.cleave("partition", "events.csv", "--by=label", "--to=jsonl", "-o", "their parts")
    assert harness.files_in("our parts") == harness.files_in("their parts")
    with pytest.raises(cleave.Error, match="add force=True"):
        cleave.split_files("events.csv", "ours", 0.5)


def test_files_with_values_held_out_get_the_same_manifest_each_time():
    first, second = (cleave.split_files(write_events(), out, **METHODS["holdout"][0]) for out in "ab")
    assert first == second
    assert harness.row_numbers("a/holdout.csv") == rows_of_the_command(METHODS["holdout"][1])["holdout"]


def test_options_that_would_silently_give_other_rows(table):
    with pytest.raises(cleave.UsageError, match="at least one column"):
        cleave.split(table, 0.8, group=[])
    with pytest.raises(cleave.UsageError, match="no columns="):
        cleave.assign(table, folds=5, group="user", columns="user")


def test_parts_can_be_pickled():
    parts = pickle.loads(pickle.dumps(cleave.split(pa.table({"a": range(10)}), 0.8)))
    assert (len(parts["test"]), parts.manifest["rows"]) == (2, 10)


def test_audit_of_tables(table):
    held = cleave.split(table, 0.8, time="at", holdout=pa.table(table)["user"].to_pylist()[:3], on="user")
    assert cleave.audit(held, time="at")["findings"] == []
    assert cleave.audit(cleave.split(table, 0.8, group="user"), group="user")["findings"] == []
    timed = cleave.split(table, [0.5, 0.25], time="at", gap=timedelta(days=1))
    assert timed.names[-1] == "unused" and cleave.audit(timed, time="at")["findings"] == []
    train, test = cleave.split(table, 0.8)
    (finding,) = cleave.audit([train, test], group="user")["findings"]
    assert finding["count"] == len(np.intersect1d(train["user"], test["user"]))
    (finding,) = cleave.audit({"all": table, "some": test[:7]})["findings"]
    assert (finding["kind"], finding["count"], finding["examples"][0]["parts"]) == ("shared_rows", 7, ["all", "some"])
    with pytest.raises(cleave.UsageError, match="one at a time"):
        cleave.audit(cleave.split(table, folds=2, pairs=True))
    with pytest.raises(TypeError, match="a list of them"):
        cleave.audit(table)


def test_audit_of_files():
    cleave.split_files(write_events(), "out", 0.8)
    assert cleave.audit(Path("out")) == harness.result("audit", "out")
    files = ["out/train.csv", "out/test.csv"]
    assert cleave.audit(files, group="user") == harness.result("audit", *files, "--group=user", status=3)


def test_the_version_is_that_of_the_command():
    assert harness.cleave("--version").stdout.decode().split() == ["cleave", cleave.__version__]


def test_lists_of_labels_give_the_rows_of_the_command(events):
    expected = rows_of_the_command("--folds 3 --labels tags --label-sep /")
    lists = events["tags"].str.split("/").tolist()
    columns = {"row": list(range(ROWS)), "tags": lists}
    with_categories = pl.DataFrame(columns).cast({"tags": pl.List(pl.Categorical)})
    of_sets = pd.DataFrame({**columns, "tags": list(map(set, lists))})
    for table in [pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns), with_categories, of_sets]:
        assert rows_of(cleave.split(table, folds=3, labels="tags")) == expected
    pytest.importorskip("sklearn")
    for y in [events["tags"].str.get_dummies("/").to_numpy(), pd.Series(lists)]:
        assert [test.tolist() for _, test in cleave.Folds(3, labels=True).split(events, y)] == list(expected.values())
