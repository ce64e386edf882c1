"""An error is exit status 2 with the file, the place and the cause, and changes nothing."""

import re
import resource

import numpy as np
import onnx
import pytest
from google.protobuf import message, text_format
from onnx.helper import make_node

from samples import add_weight, files_in, ge_add_weight, onnx_model, save
from support import (
    convert,
    fails,
    ge_class,
    ge_const,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    run,
    write_ge,
)

TINY = np.ones(1, np.float32)


def refusal(source) -> str:
    target = source.with_name("out.onnx")
    target.write_text("precious")
    before = files_in(source.parent)
    error = fails(source, target, "--translate", "none")
    assert error.startswith(f"graphport: {source}")
    assert files_in(source.parent) == before
    return error


def onnx_without_ir_version():
    model = add_weight(TINY)
    model.ClearField("ir_version")
    model.producer_name = "maker"
    return model


@pytest.mark.parametrize(
    ("make", "kind", "field"),
    [
        (lambda: add_weight(TINY), "ONNX model", "graph"),
        (onnx_without_ir_version, "ONNX model", "graph"),
        (lambda: ge_model(ge_const("w", TINY)), "GE model", "graph[0]"),
        (lambda: ge_graph(ge_const("w", TINY)), "GE graph", "op[0]"),
    ],
)
def test_binary_cut_at_every_offset(make, kind, field, tmp_path):
    whole = make().SerializeToString()
    source = tmp_path / "cut"
    errors = {}
    for size in range(len(whole)):
        try:
            type(make()).FromString(whole[:size])
        except message.DecodeError:
            source.write_bytes(whole[:size])
            errors[size] = refusal(source)
    assert len(errors) > len(whole) - 5
    assert re.search(
        rf"not a whole {kind}: byte \d+, in {re.escape(field)}: .*cut short",
        errors[len(whole) // 2],
    )


@pytest.mark.parametrize("make", [lambda: add_weight(TINY), lambda: ge_model(ge_const("w", TINY))])
def test_text_cut_at_every_offset(make, tmp_path):
    whole = text_format.MessageToString(make(), as_one_line=True)
    source = tmp_path / "cut"
    for size in range(len(whole)):
        source.write_text(whole[:size])
        try:
            text_format.Parse(whole[:size], type(make())())
        except text_format.ParseError:
            error = refusal(source)
            assert size < 20 or re.search(r"cut:1:\d+: ", error), error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"Dear reader", "neither an ONNX model nor a GE model"),
        (b"\0\1\2", "not a whole ONNX or GE model"),
        (b"\x08\x0a", "it has no graph"),
        (b"ir_version: 10", "has no graph"),
        (b"\x1f\x8b\x08", "gzip"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("graph { op {} }".encode("utf-16"), "save it as UTF-8"),
        (b'graph {\n  op {\n    nmae: "x"\n  }\n}', "in:3:5: "),
        (b'graph {\n  nmae: "x"\n  op {}\n}', "fails at 2:3: "),
        (b'ir_version: 10\ngraph {\n  nmae: "x"\n}', "in:3:3: "),
    ],
)
def test_what_is_no_model(content, cause, tmp_path):
    source = tmp_path / "in"
    source.write_bytes(content)
    assert cause in refusal(source)


def test_paths_that_cannot_be_used(tmp_path):
    source = save(add_weight(), tmp_path / "in.onnx")
    assert "No such file" in fails(tmp_path / "none.onnx", tmp_path / "out.onnx")
    assert "Is a directory" in fails(tmp_path, tmp_path / "out.onnx")
    assert "No such file" in fails(source, tmp_path / "none/out.onnx")
    assert "Is a directory" in fails(source, tmp_path, "--to", "onnx")
    assert list(files_in(tmp_path)) == ["in.onnx"]


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ([("gone", "y")], "node 'y' (Neg): nothing gives its input 'gone'"),
        ([("x", "a")], "nothing gives 'y'"),
        ([("x", "y"), ("x", "y")], "the value 'y' is defined twice"),
        ([("b", "y"), ("y", "a"), ("a", "b")], "cycle: 'y' -> 'a' -> 'b' -> 'y'"),
    ],
)
def test_broken_onnx_edges(edges, cause, tmp_path):
    model = onnx_model([make_node("Neg", [source], [target]) for source, target in edges])
    assert cause in refusal(save(model, tmp_path / "in.onnx"))


@pytest.mark.parametrize(
    ("source", "slots", "cause"),
    [
        ("gone:0", 1, "names no node"),
        ("gone:-1", 0, "names no node"),
        ("x:1", 1, "is an output that has no output_desc"),
        ("x:0", 0, "feeds slot 0, which has no input_desc"),
    ],
)
def test_broken_ge_edges(source, slots, cause, tmp_path):
    model = ge_model(ge_data("x"))
    model.graph[0].op.append(ge_op("n", "Relu", [source], input_descs=[ge_desc()] * slots))
    error = refusal(write_ge(model, tmp_path / "in.txt"))
    assert f"graph 'main', node 'n' (Relu): input '{source}' {cause}" in error


def test_all_problems_are_counted(tmp_path):
    model = ge_model(*(ge_op(f"n{i}", "Relu", ["gone:0"]) for i in range(12)))
    error = refusal(write_ge(model, tmp_path / "in.txt"))
    assert "12 problems" in error
    assert "and 2 more" in error


def test_ge_payload_of_the_wrong_length(tmp_path):
    model = ge_add_weight()
    model.graph[0].op[1].attr["value"].t.data = b"abc"
    error = refusal(write_ge(model, tmp_path / "in.air"))
    assert "node 'w' (Const)" in error
    assert "needs 256 bytes, but its payload has 3" in error


@pytest.mark.parametrize(
    ("calls", "cause"),
    [
        ({"main": "main"}, "graph 'main': the graph contains itself"),
        ({"main": "a", "a": "a"}, "graph 'a': the graph contains itself"),
        ({"main": "", "a": "b", "b": "a"}, "graph 'b': the graph contains itself"),
        ({"main": "a", "a": "gone"}, "the model has no subgraph 'gone'"),
    ],
)
def test_broken_ge_subgraphs(calls, cause, tmp_path):
    graphs = [ge_graph(ge_op("n", "If", subgraphs=[to]), name=name) for name, to in calls.items()]
    assert cause in refusal(write_ge(ge_class("ModelDef")(graph=graphs), tmp_path / "in.txt"))


@pytest.mark.parametrize("weights", ["inline", "external"])
@pytest.mark.parametrize("name", ["m.onnx", "m.textproto", "m.txt", "m.air"])
def test_a_full_disk_leaves_the_old_model(name, weights, tmp_path):
    flags = ["--translate", "none", "--weights", weights]
    convert(save(add_weight(), tmp_path / "old.onnx"), tmp_path / name, *flags)
    source = save(add_weight(np.ones(1 << 18, np.float32)), tmp_path / "new.onnx")
    before = files_in(tmp_path)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    assert "File too large" in fails(source, tmp_path / name, *flags, preexec_fn=limit_file_size)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("to", ["onnx", "onnx-text"])
def test_a_full_device_is_reported(to, tmp_path):
    error = fails(save(add_weight(), tmp_path / "in.onnx"), "/dev/full", "--to", to)
    assert "/dev/full" in error
    assert "No space left" in error


def test_a_pipe_takes_a_model_but_no_weight_files(tmp_path):
    arguments = [save(add_weight(), tmp_path / "in.onnx"), "/dev/stdout", "--to", "onnx-text"]
    assert text_format.Parse(run("convert", *arguments).stdout, onnx.ModelProto()) == add_weight()
    assert "cannot have weight files" in fails(*arguments, "--weights", "external")


def test_onnx_cut_between_its_graph_and_its_imports(tmp_path):
    model = add_weight(TINY)
    del model.opset_import[:]
    (tmp_path / "cut").write_bytes(model.SerializeToString())
    assert "imports no opset" in refusal(tmp_path / "cut")
