"""`bench`: what it reports. Nothing here depends on how long anything takes."""

import json

import onnx
import pytest

from support import convert, ge_data, ge_model, ge_op, ge_output, run, write_ge
from translation import onnx_model

# Its Reshape runs only on the real shape.
MODEL = """g (float[N,5] x) => (float[N,5] y) {
    s = Shape(x)  f = Flatten<axis = 0>(x)  r = Reshape(f, s)  y = Tanh(r) }"""


@pytest.fixture
def model(tmp_path):
    onnx.save(onnx_model(MODEL), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def bench(*arguments) -> dict:
    result = run("bench", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_steps_and_latency(model):
    report = bench(model, "--runs", 7, "--warmup", 0, "--threads", 1, "--input-shape", "x:9,5")
    assert (report["runs"], report["warmup"], report["threads"]) == (7, 0, 1)
    [entry] = report["models"]
    assert [step["name"] for step in entry["steps"]] == ["load", "translate", "save"]
    assert all(step["ms"] > 0 and step["peak_bytes"] > 0 for step in entry["steps"])
    assert 0 < entry["latency"]["median_ms"] <= entry["latency"]["p95_ms"]
    assert entry["inputs"] == [{"name": "x", "type": "float32[9,5]"}]
    assert list(model.parent.iterdir()) == [model]


def test_each_pass_is_a_step(model):
    [entry] = bench(model, "--passes", "translate,parallel-group")["models"]
    names = [step["name"] for step in entry["steps"]]
    assert names == ["load", "translate", "parallel-group", "save"]


def test_parts_of_both_families_run_on_real_values(model, tmp_path):
    models = bench(model, convert(model, tmp_path / "model.air"), "--parts", 4)["models"]
    medians = [entry["latency"]["median_ms"] for entry in models]
    assert [entry["ratio"] for entry in models] == pytest.approx([1, medians[1] / medians[0]])
    assert "translated from GE" in models[1]["notes"][0]
    for entry in models:
        assert [part["problem"] for part in entry["parts"]] == [None] * 4
        assert sum(part["share"] for part in entry["parts"]) == pytest.approx(1)


def test_a_model_that_cannot_run_keeps_its_own_figures(model, tmp_path):
    graph = ge_model(ge_data("x", [4]), ge_op("y", "Unheard", ["x:0"]), ge_output("y:0"))
    unheard = write_ge(graph, tmp_path / "unheard.txt")
    first, second = bench(unheard, model, "--parts", 2)["models"]
    assert (first["latency"], first["ratio"], second["ratio"]) == (None, None, 1)
    assert "Unheard" in first["problem"]
    assert [bool(step["problem"]) for step in first["steps"]] == [False, True, False]
    assert "not 2" in first["split_problem"]

    table = run("bench", unheard, model, "--parts", 2).stdout
    for text in ["peak MiB", "median ms", "cannot run:", "1.00x", "aicore_subgraph_1"]:
        assert text in table


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--passes", "unheard"], "unheard"),
        (["--runs", "0"], "--runs"),
        (["gone.onnx"], "gone.onnx"),
    ],
)
def test_bad_arguments_are_errors(flags, message, model):
    result = run("bench", model, *flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
