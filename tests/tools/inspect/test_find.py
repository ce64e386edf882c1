import json

import numpy as np
import pytest
from onnx import helper

from samples import ge_with_control_flow, onnx_model, onnx_with_branches, save
from support import ge_const, ge_data, ge_desc, ge_model, ge_op, ge_output, run, write_ge


def find(path, *flags) -> list:
    result = run("find", path, *flags, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    blocked = ge_desc([1, 1, 8, 8, 16], "float16", "NC1HWC0", origin_shape=[1, 3, 8, 8])
    conv = ge_op("a/conv[0]", "Conv2D", ["x:0", "w:0"], [blocked], strides=[1, 2], _was=["p", "q"])
    conv.stream_id = 2
    model = ge_model(
        ge_data("x", [-1, 3]),
        ge_const("w", np.array([4, 5], np.int32)),
        conv,
        ge_op("a/relu", "LeakyRelu", ["a/conv[0]:0", "w:-1"], negative_slope=0.1, fast=True),
        ge_op("tf", "FrameworkOp", ["gone:0"], [ge_desc([7])], original_type="Odd"),
        ge_output("a/relu:0", name="out"),
    )
    return write_ge(model, tmp_path_factory.mktemp("find") / "m.txt")


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--name", "^a/"], ["a/conv[0]", "a/relu"]),
        (["--name", "a/conv[0]"], ["a/conv[0]"]),
        (["--name", "[xw]", "--name", "out"], ["x", "w", "out"]),
        (["--type", "conv2d,Data"], ["x", "a/conv[0]"]),
        (["--type", "Odd"], ["tf"]),
        (["--type", "Relu"], []),
        (["--name", "^a/", "--type", "LeakyRelu"], ["a/relu"]),
        (["--attribute", "strides"], ["a/conv[0]"]),
        (["--attribute", "strides=[1, 2]"], ["a/conv[0]"]),
        (["--attribute", "strides=1"], []),
        (["--attribute", "_was=q"], ["a/conv[0]"]),
        (["--attribute", "negative_slope=1e-1", "--attribute", "fast=true"], ["a/relu"]),
        (["--attribute", "negative_slope", "--attribute", "fast=false"], []),
        (["--attribute", "value=4,5"], ["w"]),
        (["--shape", "?,3"], ["x"]),
        (["--shape", "-1,3"], ["x"]),
        (["--shape", "*"], ["w", "tf"]),
        (["--shape", "[]"], ["a/relu"]),
        (["--shape", "1,3,8,8"], ["a/conv[0]"]),
        (["--shape", "1,1,..."], ["a/conv[0]"]),
        (["--shape", "*", "--dtype", "int32"], ["w"]),
        (["--layout", "nc1hwc0"], ["a/conv[0]"]),
        (["--stream", "2"], ["a/conv[0]"]),
    ],
)
def test_filters(network, flags, names):
    assert [node["name"] for node in find(network, *flags)] == names


@pytest.mark.parametrize("flags", [["--name", "("], ["--shape", "1x3"], ["--dtype", "real"]])
def test_malformed_filters(network, flags):
    result = run("find", network, *flags)
    assert (result.returncode, result.stdout) == (2, "")
    assert flags[1] in result.stderr


def test_no_match_is_no_error(network):
    result = run("find", network, "--type", "None")
    assert (result.returncode, result.stdout) == (0, "")
    assert "no node matches" in result.stderr


def test_listing(network):
    assert run("find", network, "--type", "LeakyRelu").stdout == (
        "a/relu (LeakyRelu)\n"
        "  in 0   float16[1,1,8,8,16]@NC1HWC0  <- a/conv[0] (Conv2D)\n"
        "  after                               <- w (Const)\n"
        "  out 0  float32[]@ND                 -> out (NetOutput)\n"
        "  negative_slope=0.1\n"
    )
    assert "fast=true" in run("find", network, "--type", "LeakyRelu", "--all").stdout
    assert "<- missing 'gone:0'" in run("find", network, "--type", "Odd").stdout


def test_edges_are_followed_across_onnx_scopes(tmp_path):
    path = save(onnx_with_branches(), tmp_path / "m.onnx")
    [add] = find(path, "--type", "Add")
    assert add["graph"] == "then"
    producer = {"graph": "main", "node": "w", "type": "Initializer", "port": 0}
    assert add["inputs"][1]["producer"] == producer
    [x] = find(path, "--name", "^x$")
    consumers = {(end["graph"], end["type"]) for end in x["outputs"][0]["consumers"]}
    assert consumers == {("then", "Add"), ("else", "Mul")}


def test_ge_subgraph_input_shows_what_feeds_it(tmp_path):
    [argument] = find(write_ge(ge_with_control_flow(), tmp_path / "m.air"), "--name", "arg")
    assert (argument["graph"], argument["inputs"][0]["producer"]["node"]) == ("body", "merge")


def test_functions_are_searched(tmp_path):
    body = [helper.make_node("Relu", ["a"], ["b"], name="inner")]
    function = helper.make_function("my", "F", ["a"], ["b"], body, [helper.make_opsetid("", 21)])
    model = onnx_model([helper.make_node("F", ["x"], ["y"], domain="my")], functions=[function])
    path = save(model, tmp_path / "m.onnx")
    assert "inner (Relu) in function 'F'" in run("find", path, "--type", "Relu").stdout
    assert [node["name"] for node in find(path, "--type", "my.F")] == ["y"]


def test_bytes_and_control_characters_stay_text(tmp_path):
    node = helper.make_node("Odd", ["x"], ["y"], "名\x1b[2J", s=b"a\x80", f=[0.1, float("nan")])
    path = save(onnx_model([node]), tmp_path / "m.onnx")
    [found] = find(path, "--name", "名")
    assert found["name"] == "名\x1b[2J"
    assert found["attributes"] == {"f": [0.1, "nan"], "s": "a\\200"}
    assert "名\\033[2J (Odd)" in run("find", path).stdout


def test_shapes_and_types_that_onnx_does_not_record_are_inferred(tmp_path):
    nodes = [
        helper.make_node("Concat", ["x", "x"], ["long"], axis=0),
        helper.make_node("Shape", ["long"], ["size"]),
        helper.make_node("Relu", ["x"], ["y"]),
    ]
    path = save(onnx_model(nodes), tmp_path / "m.onnx")
    assert [node["name"] for node in find(path, "--shape", "128")] == ["long"]
    assert [node["name"] for node in find(path, "--dtype", "int64")] == ["size"]
