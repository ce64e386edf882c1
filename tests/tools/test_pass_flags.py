"""The command line of the pass manager."""

import json
import re

import onnx
import pytest

from support import convert, fails, read_ge, run
from translation import onnx_model


@pytest.fixture
def source(tmp_path):
    text = "g (float[2] x) => (float[2] y) { i = Identity(x)  dead = Abs(x)  y = Relu(i) }"
    onnx.save(onnx_model(text), tmp_path / "in.onnx")
    return tmp_path / "in.onnx"


def test_lists_each_pass_once_as_text_and_as_json():
    listed = json.loads(run("passes", "--json").stdout)
    lines = [line.split(maxsplit=1) for line in run("passes").stdout.splitlines()]
    assert lines == [[entry["name"], entry["summary"]] for entry in listed]
    names = [entry["name"] for entry in listed]
    assert len(set(names)) == len(names)
    assert {"remove-dead-code", "translate"} <= set(names)


def test_an_unknown_name_is_reported_before_the_input_is_read(tmp_path):
    message = fails(tmp_path / "missing.onnx", tmp_path / "out.onnx", "--passes", "translate,tidy")
    assert "there is no pass 'tidy'" in message


def test_passes_run_before_translation_unless_it_is_placed(source, tmp_path):
    model = read_ge(convert(source, tmp_path / "out.air", "--passes", "infer-shapes"))
    assert "Relu" in [op.type for op in model.graph[0].op]
    flags = ["--passes", "translate,infer-shapes"]
    convert(tmp_path / "out.air", tmp_path / "back.onnx", *flags)
    assert "infer-shapes: " in fails(source, tmp_path / "other.air", *flags)


def test_a_failed_pass_leaves_the_output_untouched(source, tmp_path):
    target = tmp_path / "out.air"
    target.write_text("as before")
    assert "needs an ONNX model" in fails(source, target, "--passes", "translate,fold-constants")
    assert target.read_text() == "as before"
    assert sorted(tmp_path.iterdir()) == [source, target]


def test_times_each_pass_and_says_which_changed_nothing(source, tmp_path):
    passes = "remove-dead-code,remove-dead-code"
    result = run("convert", source, tmp_path / "out.onnx", "--passes", passes, "--time-passes")
    line = r" *\d+\.\d\d ms  remove-dead-code"
    assert re.fullmatch(rf"{line}\n{line} \(no change\)\n", result.stderr)


def test_dumps_the_model_after_each_pass_in_its_own_family(source, tmp_path):
    folder = tmp_path / "new" / "dumps"
    passes = "remove-identities,remove-dead-code,translate"
    convert(source, tmp_path / "out.air", "--passes", passes, "--dump-passes", folder)
    first, second, third = sorted(folder.iterdir())
    assert first.name == "01_remove-identities.textproto"
    assert [node.op_type for node in onnx.load(first).graph.node] == ["Abs", "Relu"]
    assert [node.op_type for node in onnx.load(second).graph.node] == ["Relu"]
    assert third.name == "03_translate.txt"
    assert read_ge(third).graph


@pytest.mark.parametrize("flags", [["--time-passes"], ["--dump-passes", "dumps"]])
def test_reports_need_passes(source, tmp_path, flags):
    assert "--passes" in fails(source, tmp_path / "out.onnx", *flags, cwd=tmp_path)
