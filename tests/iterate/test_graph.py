"""`cleave graph` against the LDBC Graphalytics outputs, and against naive models."""

import math
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import BIN, cleave, error, read_csv, result, shared, shell, write

ROADS = "from,to,km\na,b,4\na,c,1\nc,b,2\nb,d,5\ne,f,1\n"
ALGORITHMS = ["bfs", "sssp", "pagerank", "components", "labels"]


def lines_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def graph(*words):
    return cleave("graph", *words, "-o", "-").stdout.decode()


def pairs(text):
    header, *rows = text.splitlines()
    assert header == "vertex,value"
    return [tuple(row.split(",")) for row in rows]


def references():
    """The algorithm, the graph, the output and the options of each."""
    for way, short, source, rounds in [("directed", "dir", 1, 14), ("undirected", "undir", 2, 26)]:
        for algorithm, name, of_example, options in [
            ("bfs", "bfs", ["--source", source], ["--source", 1]),
            ("sssp", "sssp", ["--source", source], ["--source", 1]),
            ("pagerank", "pr", ["--iterations", 2], ["--iterations", rounds]),
            ("labels", "cdlp", ["--iterations", 2], ["--iterations", 5]),
            ("components", "wcc", [], []),
        ]:
            yield algorithm, f"example/example-{way}", f"example/example-{way}-{name.upper()}", of_example
            yield algorithm, f"{name}/{short}-input", f"{name}/{short}-output", options


def input_of(path):
    undirected = ["--undirected"] if "undir" in path.name else []
    if Path(f"{path}.e").exists():
        return [f"{path}.e", "--vertices", f"{path}.v", *undirected]
    lists = [list(map(int, line.split())) for line in path.read_text().splitlines()]
    write("e.csv", lines_of((own, to) for own, *others in lists for to in others if not undirected or own <= to))
    write("v.csv", lines_of(row[:1] for row in lists))
    return ["e.csv", "--vertices", "v.csv", *undirected]


@pytest.mark.parametrize("nodes", [1, 3])
def test_the_twenty_outputs_of_graphalytics(cluster, nodes):
    folder = shared("graphalytics")
    cluster.start(nodes)
    assert len({output for _, _, output, _ in references()}) == 20
    for algorithm, name, output, options in references():
        got = pairs(graph(algorithm, *input_of(folder / name), *options, *cluster.option))
        expected = {
            vertex: math.inf if value == str(2**63 - 1) else float(value)
            for vertex, value in map(str.split, (folder / output).read_text().splitlines())
        }
        tolerance = 1e-4 if algorithm in ("sssp", "pagerank") else 0
        assert {vertex: float(value or "inf") for vertex, value in got} == pytest.approx(expected, tolerance), output


def naive(algorithm, vertices, edges, undirected, source):
    if undirected or algorithm in ("components", "labels"):
        edges = edges + [(b, a, weight) for a, b, weight in edges if a != b]
    if algorithm == "pagerank":
        degrees, values = Counter(a for a, _, _ in edges), dict.fromkeys(vertices, 1 / len(vertices))
        for _ in range(20):
            last, dangling = values, sum(values[v] for v in vertices if v not in degrees)
            values = dict.fromkeys(vertices, (0.15 + 0.85 * dangling) / len(vertices))
            for a, b, _ in edges:
                values[b] += 0.85 * last[a] / degrees[a]
    elif algorithm == "labels":
        values = {v: v for v in vertices}
        for _ in range(10):
            heard = {v: Counter() for v in vertices}
            for a, b, _ in edges:
                heard[b][values[a]] += 1
            values = {v: max(sorted(heard[v]), key=heard[v].get, default=values[v]) for v in vertices}
    else:
        values, last = {v: v for v in vertices} if algorithm == "components" else {source: 0}, None
        while values != last:
            last = dict(values)
            for a, b, weight in edges:
                if a in values:
                    step = 1 if algorithm == "bfs" or weight == "" else weight
                    offer = values[a] if algorithm == "components" else values[a] + step
                    values[b] = min(values.get(b, offer), offer)
    return values


IDS = {
    "dense": list(range(40)),
    "around zero": list(range(-30, 30)),
    "huge": [-(2**63), 2**63 - 1, 2**32, 2**53 + 1, *(i * 3**35 for i in range(-150, 150))],
    "text": ["é", "Z", "007", "7", "a b", "x" * 300, *(f"v{i}" for i in range(200))],
}


def random_graph(kind):
    """Has loops, repeated edges, null weights, and listed vertices with and without edges."""
    rng = random.Random(kind)
    ids = IDS[kind][:-3]
    edges = [(rng.choice(ids), rng.choice(ids), rng.choice(["", 0, 0.25, 2, 7.5])) for _ in range(300)]
    edges += edges[:20] + [(v, v, 1) for v in ids[:8]] + [(ids[0], v, 3) for v in ids[1:8]]
    write("e.csv", lines_of([("from", "to", "weight"), *edges]))
    write("v.csv", lines_of([["id"], *([v] for v in IDS[kind][-6:] * 2)]))
    return sorted({*IDS[kind][-6:], *(v for edge in edges for v in edge[:2])}), edges


def source_option(algorithm, kind):
    return [f"--source={IDS[kind][0]}"] if algorithm in ("bfs", "sssp") else []


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_random_graphs_against_a_naive_model(algorithm, kind):
    vertices, edges = random_graph(kind)
    for options in (["--shards", 1], ["--shards", 7, "--undirected"], []):
        words = [algorithm, "e.csv", "--vertices", "v.csv", *source_option(algorithm, kind), *options]
        text = graph(*words)
        assert [vertex for vertex, _ in pairs(text)] == list(map(str, vertices))
        values = naive(algorithm, vertices, edges, "--undirected" in options, IDS[kind][0])
        if algorithm in ("sssp", "pagerank"):
            expected = pytest.approx([values.get(v, -1) for v in vertices], 1e-12)
            assert [float(value or -1) for _, value in pairs(text)] == expected
        else:
            assert [value for _, value in pairs(text)] == [str(values.get(v, "")) for v in vertices]
        assert graph(*words, "--threads", 5, "--chunk-size", 200) == text


@pytest.mark.parametrize("kind", ["dense", "text"])
def test_the_same_bytes_on_three_nodes(cluster, kind):
    random_graph(kind)
    cluster.start(3)
    for algorithm in ALGORITHMS:
        words = [algorithm, "e.csv", "--vertices", "v.csv", *source_option(algorithm, kind)]
        assert graph(*words, "--chunk-size", 500, *cluster.option) == graph(*words, "--threads", 1)


def test_a_result_of_many_chunks_is_in_order():
    count = 150_000
    write("e.csv", "a,b\n" + lines_of((i * 7919 % count, i * 7919 % count % 5) for i in range(count)))
    assert pairs(graph("components", "e.csv")) == [(str(i), str(i % 5)) for i in range(count)]


@pytest.mark.parametrize(
    ("edges", "words", "expected"),
    [
        ("a,b\n", "pagerank", ""),
        ("a,b\n", "labels", ""),
        ("a,b\n", "pagerank --vertices v.csv", "1,0.5 9,0.5"),
        ("a,b\n", "sssp --vertices v.csv --source 9", "1, 9,0"),
        ("a,b\n1,2\n", "pagerank --iterations 0", "1,0.5 2,0.5"),
        ("a,b\n1,2\n", "pagerank --iterations 1 --damping 0.5", "1,0.375 2,0.625"),
        ("a,b\n1,2\n", "labels --iterations 0", "1,1 2,2"),
        ("a,b\n1,2\n", "components --shards 100", "1,1 2,1"),
        ("1,2\n", "components", "1,1 2,1"),
        ("1,2\n2,3\n", "sssp --source 1", "1,0 2,1 3,2"),
        ("a,b,w\n1,2,\n2,3,\n", "sssp --source 1", "1,0 2,1 3,2"),
        ("a,b,w\n1,2,-1\n", "bfs --source 1", "1,0 2,1"),
        ("w,b,a\n5,2,1\n", "sssp --source 1 --columns a,b,w --vertices v.csv", "1,0 2,5 9,"),
        ("a,b\n10,x\n9,10\n", "bfs --source 9", "10,1 9,0 x,2"),
        ("a,b\nx,1.10\n1.10,2.5\n", "bfs --source x", "1.10,1 2.5,2 x,0"),
    ],
)
def test_small_cases(edges, words, expected):
    write("e.csv", edges)
    write("v.csv", "id\n1\n9\n")
    assert graph(*words.split(), "e.csv").split() == ["vertex,value", *expected.split()]


def test_several_files_and_the_summary():
    write("1.csv", "a,b\n1,2\n")
    write("2.csv", "a,b\n2,3\n3,1\n4,1\n")
    summary = result("graph", "pagerank", "1.csv", "2.csv", "--iterations", 3, "-o", "out.jsonl")
    assert [summary[name] for name in ("file", "vertices", "edges", "supersteps")] == ["out.jsonl", 4, 4, 4]


@pytest.mark.parametrize("nodes", [[], ["--local-nodes", 2]], ids=["embedded", "cluster"])
def test_frames_in_the_shell_outlive_the_job(nodes):
    write("roads.csv", ROADS)
    write("v.csv", "id\nz\n")
    script = "load r roads.csv; load v v.csv; graph bfs r --vertices v --source a --as hops; save hops hops.csv"
    shell(f"{script}; graph components r --as c; save r r.csv; save v v2.csv", *nodes)
    assert Path("hops.csv").read_text().split() == ["vertex,value", "a,0", "b,1", "c,1", "d,2", "e,", "f,", "z,"]
    assert (Path("r.csv").read_text(), Path("v2.csv").read_text()) == (ROADS, "id\nz\n")


@pytest.mark.parametrize(
    ("edges", "words", "status", "message"),
    [
        (ROADS, "bfs --source z", 1, "--source 'z' is no vertex"),
        ("a,b\n1,2\n", "sssp --source 3", 1, "--source 3 is no vertex"),
        ("a,b\n1,2\n", "bfs --source x", 1, "--source 'x' is no vertex"),
        ("a,b\n", "bfs --source 1", 1, "--source 1 is no vertex"),
        ("a,b,w\n1,2,1\n7,8,-0.5\n", "sssp --source 1", 1, "the edge from 7 to 8: its weight is negative"),
        ("a,b,w\n1,2,far\n", "sssp --source 1", 1, "'w', is the weight, but is of type text"),
        ("a,b\n1,2\n3,\n", "pagerank", 1, "row 2 has no vertex in column 'b'"),
        ("a\n1\n", "pagerank", 1, "edges need two columns"),
        (ROADS, "pagerank --vertices absent.csv", 1, "absent.csv"),
        (ROADS, "bfs", 2, "--source"),
        (ROADS, "triangles", 2, "'triangles'"),
        (ROADS, "pagerank --source a", 2, "--source is no option of pagerank"),
        (ROADS, "components --iterations 2", 2, "--iterations is no option of components"),
        (ROADS, "pagerank --damping 1.5", 2, "--damping"),
        (ROADS, "pagerank --shards 0", 2, "--shards"),
        (ROADS, "pagerank --checkpoint-every 2", 2, "--checkpoint"),
    ],
)
def test_bad_input(edges, words, status, message):
    write("e.csv", edges)
    assert message in error("graph", *words.split(), "e.csv", "-o", "out.csv", status=status)


def test_an_error_on_a_cluster_frees_everything(cluster):
    cluster.start(2)
    write("e.csv", ROADS + "d,a,-1\n")
    assert "from 'd' to 'a'" in error("graph", "sssp", "e.csv", "--source", "a", "-o", "out.csv", *cluster.option)
    assert [(node["memory_used"], node["chunks"]) for node in cluster.status()["nodes"]] == [(0, 0)] * 2


def test_no_file_is_replaced_unasked():
    write("e.csv", ROADS)
    write("out.csv", "old")
    assert "--force" in error("graph", "pagerank", "e.csv", "-o", "out.csv")
    cleave("graph", "pagerank", "e.csv", "-o", "e.csv", "--force", status=1)
    assert (Path("e.csv").read_text(), Path("out.csv").read_text()) == (ROADS, "old")


def test_the_examples_run_as_plugins(cluster):
    cluster.start(3, "--plugin", BIN / "../lib/libiterate_plugin.so")
    write("e.csv", "a,b\n9,1\n1,2\n2,3\n5,3\n3,1\n4,6\n")
    ratings = [(row, row * row % 23, row % 5 + 1) for row in range(500)]
    write("r.csv", lines_of([("user", "item", "rating"), *ratings]))
    subprocess.run([BIN / "iterate", cluster.nodes[0].address, "e.csv", "r.csv"], check=True, timeout=60)
    assert Path("largest.csv").read_text().split()[1:] == ["1,9", "2,9", "3,9", "4,4", "5,5", "6,6", "9,9"]
    given = {item: [rating for _, other, rating in ratings if other == item] for _, item, _ in ratings}
    means = {item: sum(own) / len(own) for item, own in given.items()}
    assert [(int(item), float(mean)) for item, mean in read_csv("means.csv")[1:]] == sorted(means.items())
    off = [(int(row), float(value)) for row, value in read_csv("off.csv")[1:]]
    assert off == [(row, rating - means[item]) for row, item, rating in ratings]
