"""`cleave learn linear`, `factors` and `predict`."""

import json
import math
import random
from pathlib import Path

import pytest

from harness import cleave, error, read_csv, result, shared, shell, write

LOSSES = ["logistic", "hinge", "passive-aggressive"]
LINEAR = ["learn", "linear", "t.csv", "--label", "y"]


def write_rows(name, header, rows):
    return write(name, header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def people(name="t.csv", count=600, seed=0):
    """`y` follows from a large number, a tiny one with nulls, and a text. The other columns tell nothing."""
    rng = random.Random(seed)
    rows = []
    for row in range(count):
        big, small, colour = rng.gauss(), rng.choice([0, *[rng.gauss()] * 9]), rng.choice(["red", "green", "blue", ""])
        label = "good" if big - small + 2 * (colour == "red") > 0.5 else "bad"
        rows.append([f"p{seed}-{row}", 1e9 + big * 1e6, small * 1e-6 or "", colour, 7, label])
    write_rows(name, "name,big,small,colour,same,y", rows)
    return rows


def ratings(name="r.csv", count=1500):
    rng = random.Random(2)
    cells = [(rng.randrange(40), rng.randrange(30)) for _ in range(count)]
    write_rows(name, "user,item,rating", [(f"u{u}", i, 3 + (u % 3 - 1) * (i % 2 - 0.5) + i / 30) for u, i in cells])


def predict(model, path, *options):
    cleave("learn", "predict", model, path, *options, "-o", "predicted.csv", "--force")
    header, *rows = read_csv("predicted.csv")
    return {name: [row[i] for row in rows] for i, name in enumerate(header)}


def floats(texts):
    return list(map(float, texts))


def model_in(path):
    return json.loads(Path(path).read_text())


@pytest.mark.parametrize("loss", LOSSES)
def test_a9a_is_as_good_as_scikit_learn(loss):
    pytest.importorskip("sklearn")
    from sklearn import datasets, linear_model, metrics

    cleave("split", shared("learn/a9a_123d_train.libsvm"), "--ratios", "0.8", "--shuffle", "-o", "a9a")
    x, y, test_x, test_y = datasets.load_svmlight_files(["a9a/train.libsvm", "a9a/test.libsvm"])
    theirs = linear_model.LogisticRegression(max_iter=1000).fit(x, y)
    ours = result("learn", "linear", "a9a/train.libsvm", "--test", "a9a/test.libsvm", "--loss", loss, "-o", "m.json")
    assert ours["accuracy"] >= theirs.score(test_x, test_y) - 0.005
    assert ours["auc"] >= metrics.roc_auc_score(test_y, theirs.decision_function(test_x)) - 0.005
    predicted = predict("m.json", "a9a/test.libsvm")
    assert ours["accuracy"] == pytest.approx(metrics.accuracy_score(test_y, floats(predicted["prediction"])))
    assert ours["auc"] == pytest.approx(metrics.roc_auc_score(test_y, floats(predicted["score"])))


@pytest.mark.parametrize("loss", LOSSES)
def test_a_table_with_texts_and_nulls(loss):
    people()
    rows = people("test.csv", 300, seed=1)
    summary = result(*LINEAR, "--loss", loss, "--test", "test.csv", "-o", "m.json")
    assert [summary[name] for name in ("rows", "features", "classes", "judged_on")] == [600, 5, ["bad", "good"], "test"]
    assert summary["accuracy"] > 0.94 and summary["auc"] > 0.99
    model = model_in("m.json")
    big, small, colour = model["columns"]
    assert (model["format_version"], model["loss"], sorted(colour["values"])) == (1, loss, ["blue", "green", "red"])
    scores = [
        model["bias"]
        + sum((x - own["mean"]) / own["deviation"] * own["weight"] for x, own in zip(row[1:3], (big, small)) if x != "")
        + dict(zip(colour["values"], colour["weights"])).get(row[3], 0)
        for row in rows
    ]
    predicted = predict("m.json", "test.csv", "--keep", "name,y")
    assert list(predicted) == ["name", "y", "prediction", "score", *["probability"] * (loss == "logistic")]
    assert predicted["name"] == [row[0] for row in rows]
    assert floats(predicted["score"]) == pytest.approx(scores, abs=1e-4)
    assert predicted["prediction"] == ["good" if score > 0 else "bad" for score in scores]
    assert summary["accuracy"] == sum(a == b for a, b in zip(predicted["y"], predicted["prediction"])) / 300
    if loss == "logistic":
        assert floats(predicted["probability"]) == pytest.approx([1 / (1 + math.exp(-x)) for x in scores], abs=1e-4)


def test_nulls_and_unseen_values_add_nothing():
    people()
    cleave(*LINEAR, "-o", "m.json")
    write("new.csv", "colour,extra,small,big\npink,1,,\n,2,NA,\n")
    assert floats(predict("m.json", "new.csv")["score"]) == [model_in("m.json")["bias"]] * 2
    write("none.csv", "colour,small,big\n")
    assert predict("m.json", "none.csv") == {"prediction": [], "score": [], "probability": []}


@pytest.mark.parametrize("value", ["12", "007", "1.50", "True", "2024-01-02T03:04:05"])
def test_a_text_is_known_in_a_file_where_it_looks_like_another_type(value):
    write_rows("t.csv", "code,y", [(value, 1), ("other", 0)] * 20)
    write_rows("new.csv", "code,y", [(value, 1)])
    cleave(*LINEAR, "-o", "m.json")
    assert predict("m.json", "new.csv")["score"] == predict("m.json", "t.csv")["score"][:1]


@pytest.mark.parametrize("classes", [("0", "1"), ("-1", "1"), ("9", "10"), ("false", "true"), ("no", "yes")])
def test_the_greater_class_is_positive_and_rows_without_one_are_left_out(classes):
    write_rows("t.csv", "x,y", [(1, classes[1]), (-1, classes[0]), (5, "")] * 20)
    assert "left out 20 rows without a label" in cleave(*LINEAR, "-o", "m.json").stderr
    assert model_in("m.json")["classes"] == list(classes)
    assert predict("m.json", "t.csv")["prediction"][:2] == [classes[1], classes[0]]


def test_sparse_rows_with_far_indices_and_comments():
    write("t.libsvm", "+1 0:0.001 4000000000:1e6 # good\n-1 qid:3 7:2\n" * 30)
    summary = result("learn", "linear", "t.libsvm", "-o", "m.json")
    model = model_in("m.json")
    assert (summary["accuracy"], summary["auc"], model["indices"]) == (1, 1, [0, 7, 4_000_000_000])
    write("new.libsvm", "0 7:3 8:1\n0\n")
    expected = [model["bias"] + 3 * model["weights"][1], model["bias"]]
    assert floats(predict("m.json", "new.libsvm")["score"]) == pytest.approx(expected)


def test_a_test_with_one_class_has_no_auc():
    write_rows("t.csv", "x,y", [(1, 1), (-1, 0)])
    write_rows("test.csv", "x,y", [(1, 1), (-1, 1)])
    summary = result(*LINEAR, "--test", "test.csv")
    assert (summary["accuracy"], summary["auc"]) == (0.5, None)


def test_planted_factors():
    numpy = pytest.importorskip("numpy")
    rng = numpy.random.default_rng(0)
    users, items = numpy.divmod(rng.choice(2000 * 1000, 400_000, replace=False), 1000)
    left, right = (rng.normal(0, 8**-0.25, (count, 8)) for count in (2000, 1000))
    values = (left[users] * right[items]).sum(axis=1) + rng.normal(0, 0.1, len(users))
    rows = list(zip(users.tolist(), items.tolist(), values.round(4).tolist()))
    write_rows("train.csv", "user,item,rating", rows[:320_000])
    write_rows("test.csv", "user,item,rating", rows[320_000:])
    summary = result("learn", "factors", "train.csv", "--rank", 8, "--test", "test.csv", "-o", "m.json")
    assert (summary["users"], summary["items"]) == (2000, 1000) and summary["rmse"] <= 0.12
    errors = numpy.array(floats(predict("m.json", "test.csv")["prediction"])) - values[320_000:].round(4)
    assert summary["rmse"] == pytest.approx((errors**2).mean() ** 0.5)


def test_the_movielens_sample_beats_its_mean():
    lines = shared("learn/sample_movielens_ratings.txt").read_text().splitlines(keepends=True)
    write("train.txt", "".join(line for row, line in enumerate(lines) if row % 5))
    write("test.txt", "".join(lines[::5]))
    summary = result("learn", "factors", "train.txt", "--test", "test.txt", "--sep", "::", "-o", "m.json")
    of_mean = math.sqrt(sum((int(line.split("::")[2]) - model_in("m.json")["mean"]) ** 2 for line in lines[::5]) / 301)
    assert (summary["rows"], summary["users"], summary["items"]) == (1200, 30, 100) and summary["rmse"] < of_mean


def test_factors_predict_by_their_file_and_strangers_are_average():
    ratings()
    assert result("learn", "factors", "r.csv", "--rank", 2, "-o", "m.json")["rmse"] < 0.05
    model = model_in("m.json")
    user, item = (
        model[side]["vectors"][3 * model[side]["ids"].index(name) :][:3]
        for side, name in [("users", "u3"), ("items", "7")]
    )
    write("new.csv", "user,item\nu3,7\nu3,99\nnobody,7\nnobody,\n")
    parts = [user[0] + item[0] + user[1] * item[1] + user[2] * item[2], user[0], item[0], 0]
    predicted = predict("m.json", "new.csv")
    assert list(predicted) == ["user", "item", "prediction"]
    assert floats(predicted["prediction"]) == pytest.approx([model["mean"] + part for part in parts])


def test_equal_ratings_and_null_ones():
    write_rows("r.csv", "user,item,rating", [(i % 7, i % 5, 4 if i % 9 else "") for i in range(200)])
    assert result("learn", "factors", "r.csv", "-o", "m.json")["rmse"] < 0.01
    assert model_in("m.json")["mean"] == 4


@pytest.mark.parametrize("words", ["linear t.csv --label y", "linear t.csv --label y --loss hinge", "factors r.csv"])
def test_the_same_model_on_any_threads_chunks_and_nodes(words):
    people()
    ratings()

    def learned(*options):
        cleave("learn", *words.split(), "--epochs", 3, *options, "-o", "m.json", "--force")
        return Path("m.json").read_text()

    expected = learned("--threads", 1)
    assert learned("--threads", 5) == learned("--local-nodes", 3) == expected != learned("--seed", 1)
    assert learned("--chunk-size", 700) == learned("--chunk-size", 3000, "--local-nodes", 2) == expected


def test_frames_in_the_shell():
    people()
    script = "load t t.csv; split t --ratios 0.8; learn linear t.train --label y --epochs 5 --test t.test -o m.json"
    *_, summary, _, head = shell(f"{script}; learn predict m.json t.test --keep y --as p; head p -n 999")
    assert summary["accuracy"] == sum(row[0] == row[1] for row in head["rows"]) / 120 > 0.9


@pytest.mark.parametrize(
    ("table", "words", "status", "message"),
    [
        ("x,y\n1,a\n2,a\n", "linear --label y", 1, "only the class 'a'"),
        ("x,y\n1,a\n2,b\n3,c\n", "linear --label y", 1, "3 classes"),
        ("x,y\n", "linear --label y", 1, "0 classes"),
        ("x,y\n1,a\n1,b\n", "linear --label y", 1, "no column to learn from"),
        ("x,y\n1,a\ninf,b\n", "linear --label y", 1, "infinite"),
        ("x,y\n1,a\n2,b\n", "linear --label y --test other.csv", 1, "'c' is neither 'a' nor 'b'"),
        ("x,y\n1,a\n2,b\n", "linear", 2, "--label"),
        ("x,y\n1,a\n2,b\n", "linear --label y --loss squared", 2, "'squared'"),
        ("x,y\n1,a\n2,b\n", "linear --label y --rank 2", 2, "--rank is no option"),
        ("x,y\n1,a\n2,b\n", "linear --label y --rate 0", 2, "--rate"),
        ("x,y\n1,a\n2,b\n", "forest", 2, "'forest'"),
        ("1 1:1\n0 2:x\n", "linear --format libsvm", 1, "'2:x'"),
        ("u,i\n1,2\n", "factors", 1, "2 columns"),
        ("u,i,r\n1,2,good\n", "factors", 1, "'r', is the rating"),
        ("u,i,r\n1,,3\n1,2,3\n", "factors", 1, "'i' is null in 1 row"),
        ("u,i,r\n1,2,inf\n", "factors", 1, "infinite"),
        ("u,i,r\n1,2,3\n", "factors --rank 0", 2, "--rank"),
        (b"u,i,r\n\xe9,2,1\n\xe8,2,5\n", "factors", 1, "UTF-8"),
        (b"x,y\n1,\xe9\n2,\xe8\n", "linear --label y", 1, "UTF-8"),
    ],
)
def test_bad_input(table, words, status, message):
    write("t.csv", table)
    write("other.csv", "x,y\n1,c\n")
    assert message in error("learn", *words.split(), "t.csv", "-o", "m.json", status=status)


@pytest.mark.parametrize("words", ["linear t.csv --label y", "factors r.csv"])
def test_a_model_that_diverges(words):
    write_rows("t.csv", "x,y", [(i % 7, i % 2) for i in range(300)])
    ratings()
    message = error("learn", *words.split(), "--rate", "1e6", "-o", "m.json")
    assert "diverged" in message and "--rate" in message


def test_rows_that_do_not_fit_the_model():
    people()
    cleave(*LINEAR, "-o", "m.json")
    assert "--force" in error(*LINEAR, "-o", "m.json")
    for table, message in [("big,colour\n1,red\n", "'small'"), ("big,small,colour\nhuge,1,red\n", "'big'")]:
        write("new.csv", table)
        assert message in cleave("learn", "predict", "m.json", "new.csv", "-o", "out.csv", status=1).stderr


def test_damaged_and_newer_models():
    people()
    cleave(*LINEAR, "-o", "m.json")
    model = model_in("m.json")
    words = ["learn", "predict", "m.json", "t.csv", "-o", "out.csv"]
    changes = [{"kind": "forest"}, {"loss": "x"}, {"classes": ["a"]}, {"bias": None}, {"format_version": "one"}]
    changes += [{"columns": [{"name": "colour", "values": ["red"], "weights": []}]}]
    for text in ["", "[1]", "{}", json.dumps(model)[:-9], *(json.dumps(model | change) for change in changes)]:
        write("m.json", text)
        assert "m.json is damaged" in error(*words), text
    write("m.json", json.dumps(model | {"format_version": 2}))
    assert "format version 2" in error(*words)
