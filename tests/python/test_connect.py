"""Frames of a cluster, from Python."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

import harness
from methods import METHODS, ROWS, rows_of_the_command, write_events

cleave = pytest.importorskip("cleave")
pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
psutil = pytest.importorskip("psutil")


@pytest.fixture(params=["in this process", "two nodes"])
def client(request, cluster):
    with cleave.connect(cluster.start(2)[0].address if request.param == "two nodes" else None) as connected:
        yield connected


def test_frames_are_split_like_files(client):
    from_file = client.load("file", write_events(), chunk_size="4KiB")
    from_table = client.load("table", pl.read_csv("events.csv", try_parse_dates=True))
    assert len(from_file) == ROWS and from_file.columns == from_table.columns and from_file.columns["day"] == "date"
    for keywords, words in METHODS.values():
        expected = rows_of_the_command(words)
        for frame in (from_file, from_table):
            parts = cleave.split(frame, **keywords, force=True)
            assert [part.name for part in parts] == [f"{frame.name}.{name}" for name in expected]
            assert [pa.table(part)["row"].to_pylist() for part in parts] == list(expected.values())
    assert not [name for name in client.frames() if name.startswith("holdout")]


def test_arrow_tables_come_back_as_they_went(client):
    table = pa.table(
        {
            "small": pa.array([1, None, -3], pa.int8()),
            "large": pa.array([2**64 - 1, 0, None], pa.uint64()),
            "float": pa.array([0.5, None, 1e30], pa.float32()),
            "flag": [True, None, False],
            "text": ["é", "", None],
            "bytes": [b"\0\xff", None, b""],
            "kind": pa.DictionaryArray.from_arrays(pa.array([1, None, 2], pa.int8()), ["z", "b", "a"], ordered=True),
            "price": [Decimal("1.50"), None, Decimal("-20.25")],
            "day": [date(1969, 1, 1), None, date(2025, 1, 1)],
            "at": pa.array([datetime(2025, 1, 1, tzinfo=UTC), None, None], pa.timestamp("ms", "Asia/Tokyo")),
            "nested": [[{"a": 1}], None, []],
        }
    )
    for number, source in enumerate([table, table.slice(1), table.slice(0, 0), pa.concat_tables([table] * 3)]):
        back = pa.table(client.load(f"t{number}", source))
        assert back.schema == source.schema and back.to_pylist() == source.to_pylist()


def test_polars_and_pandas_come_back_as_they_went(client):
    polars = pl.DataFrame(
        {"row": range(300_000), "kind": pl.Series(["b", "a", None] * 100_000, dtype=pl.Enum(["z", "b", "a"]))}
    ).with_columns(text=pl.col("row").cast(pl.String), at=pl.col("row").cast(pl.Datetime("ms", "UTC")))
    back = pl.DataFrame(client.load("polars", polars))
    assert back.schema == polars.schema and back.equals(polars)
    pandas = polars.head(9).to_pandas()
    pd.testing.assert_frame_equal(pa.table(client.load("pandas", pandas)).to_pandas(), pandas)
    assert list(client.load("indexed", pandas.set_index("row")).columns) == ["kind", "text", "at", "row"]


def test_a_failing_stream_leaves_no_frame(client):
    def batches():
        yield pa.record_batch({"a": [1]})
        raise OSError("the disk has gone")

    with pytest.raises(Exception, match="the disk has gone"):
        client.load("t", pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))
    assert client.frames() == []


def test_a_frame_whose_name_was_taken_is_not_confused_with_the_new_one(client):
    frame = client.load("t", write_events())
    old = cleave.split(frame, 0.8, seed=1)
    cleave.split(frame, 0.8, seed=2, force=True)
    for call in (lambda: client.run("save", old[0], "old.csv"), lambda: cleave.audit(old)):
        with pytest.raises(cleave.Error, match="another frame has taken the name 't.train'"):
            call()


def test_any_verb_runs_on_frames(client):
    frame = client.load("t", write_events())
    assert client.run("describe", frame)["rows"] == ROWS
    parts = cleave.split(frame, 0.8, group="user", as_="by_user")
    assert client.frames() == ["by_user.test", "by_user.train", "t"]
    assert cleave.audit(parts, group="user")["findings"] == []
    assert [finding["count"] for finding in cleave.audit([frame, parts[1]])["findings"]] == [len(parts[1])]
    assert [len(part) for part in cleave.partition(frame, rows=250)] == [250, 250, 100]
    assert cleave.assign(frame, test=7).sum() == 7
    client.run("save", parts["test"], "test.csv")
    assert harness.row_numbers("test.csv") == rows_of_the_command("--ratios 0.8 --group user")["test"]
    client.run("drop", frame)
    assert "t" not in client.frames() and len(pa.table(frame)) == ROWS


def test_errors(client):
    table = pa.table({"a": [1]})
    client.load("flowers", harness.FLOWERS)
    with pytest.raises(cleave.Error, match="already a frame 'flowers'"):
        client.load("flowers", table)
    assert len(client.load("flowers", table, force=True)) == 1
    with pytest.raises(cleave.Error, match="did you mean 'flowers'"):
        client.frame("flower")
    with pytest.raises(cleave.UsageError, match="sep= says how to read files"):
        client.load("t", table, sep=";")
    client.close()
    with pytest.raises(cleave.UsageError, match="closed"):
        client.frames()


def test_frames_outlive_the_connection_and_are_shared_with_the_shell(cluster):
    for _ in range(2):
        cluster.spawn("--rendezvous", "meet")
    with cleave.connect(rendezvous="meet", wait_nodes=2) as client:
        client.load("t", pa.table({"a": range(10)}))
    harness.shell("split t --test 3", "--rendezvous", "meet")
    assert len(cleave.connect(rendezvous="meet").frame("t.test")) == 3


def test_a_lost_cluster_is_an_exception(cluster):
    (node,) = cluster.start(1)
    frame = cleave.connect(node.address).load("t", harness.FLOWERS)
    node.kill()
    with pytest.raises(cleave.Error, match="stopped answering"):
        cleave.split(frame, 0.5)
    with pytest.raises(cleave.Error, match="no cluster answers"):
        cleave.connect(node.address)


def test_local_nodes_end_with_the_block():
    before = set(psutil.Process().children())
    with cleave.connect(local_nodes=2) as client:
        assert len(client.run("nodes")["nodes"]) == len(set(psutil.Process().children()) - before) == 2
    assert set(psutil.Process().children()) <= before
