import json
from collections import Counter

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from samples import add_weight, ge_with_control_flow, info, onnx_model, onnx_with_branches, save
from support import (
    carry,
    ge_const,
    ge_data,
    ge_desc,
    ge_model,
    ge_op,
    ge_output,
    read_ge,
    run,
    write_ge,
)

node = helper.make_node


def summary(path) -> dict:
    result = run("info", path, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def origins(path) -> list:
    return [origin["node"] for origin in summary(path)["dynamic_origins"]]


@pytest.mark.parametrize("suffix", [".onnx", ".textproto", ".air", ".txt"])
def test_counts_reach_into_subgraphs_in_every_format(tmp_path, suffix):
    report = summary(
        carry(save(onnx_with_branches(), tmp_path / "m.onnx"), tmp_path / f"c{suffix}")
    )
    assert report["operators"] == {"Add": 1, "If": 1, "Mul": 1}
    assert report["opsets"] == {"ai.onnx": 21}
    assert [(v["name"], v["shape"]) for v in report["inputs"]] == [("x", [64]), ("c", [])]
    assert [(v["name"], v["dtype"]) for v in report["outputs"]] == [("y", "float32")]
    assert report["weights"] == [
        {"dtype": "float32", "tensors": 2, "bytes": 512, "without_values": 0}
    ]
    assert {(g["name"], g["owner_type"]) for g in report["subgraphs"]} == {
        ("then", "If"),
        ("else", "If"),
    }


def test_weights_in_every_form(tmp_path):
    model = onnx_model(
        [
            node("Constant", [], ["a"], value_ints=[1, 2, 3]),
            node("Constant", [], ["b"], value_strings=["ab", "c"]),
            node("Identity", ["x"], ["y"]),
        ],
        initializers=[
            helper.make_tensor("typed", TensorProto.INT64, [2], [1, 2]),
            helper.make_tensor("packed", TensorProto.INT4, [5], [1] * 5),
            numpy_helper.from_array(np.zeros(64, np.float32), "x"),
        ],
    )
    weights = summary(save(model, tmp_path / "m.onnx"))["weights"]
    expected = {"float32": 256, "int64": 40, "string": 3, "int4": 3}
    assert {entry["dtype"]: entry["bytes"] for entry in weights} == expected


def test_layouts_streams_and_groups(tmp_path):
    blocked = ge_desc([1, 1, 2, 2, 16], "float16", "NC1HWC0")
    relu = ge_op("relu", "Relu", ["x:0"], [blocked], _parallel_group="g", _stream_label="side")
    relu.stream_id = 3
    model = ge_model(ge_data("x", [4]), ge_const("w", np.zeros(4, np.int32)), relu)
    path = write_ge(model, tmp_path / "m.txt")
    report = summary(path)
    assert report["layouts"] == {"ND": 2, "NC1HWC0": 1}
    assert report["streams"] == {"0": 2, "3": 1}
    assert (report["parallel_groups"], report["stream_labels"]) == ({"g": 1}, {"side": 1})
    assert "Inputs\n  x  float32[4]@ND\n" in run("info", path).stdout


def test_owned_and_unowned_graphs(tmp_path):
    report = summary(write_ge(ge_with_control_flow(), tmp_path / "m.air"))
    owners = {graph["name"]: graph["owner"] for graph in report["subgraphs"]}
    assert owners == {"body": "call", "unowned": None}
    assert (report["nodes"], report["control_edges"]) == (9, 1)


def test_dynamic_shape_is_shown_where_it_starts_in_ge(tmp_path):
    model = ge_model(
        ge_data("x", [8]),
        ge_op("where", "Where", ["x:0"], [ge_desc([-1, 1], "int64")]),
        ge_op("abs", "Abs", ["where:0"], [ge_desc([-1, 1], "int64")]),
        ge_op("shape", "Shape", ["abs:0"], [ge_desc([2], "int64")]),
        ge_op("fill", "Fill", ["shape:0", "x:0"], [ge_desc([-1, 1])]),
        ge_data("open", [-2], index=1),
        ge_output("fill:0"),
    )
    assert origins(write_ge(model, tmp_path / "m.txt")) == ["where", "open"]


def test_dynamic_shape_without_recorded_types(tmp_path):
    nodes = [
        node("Shape", ["x"], ["size"]),
        node("Reshape", ["x", "size"], ["fixed"]),
        node("NonZero", ["fixed"], ["places"]),
        node("Unique", ["places"], ["later"]),
        node("Reshape", ["x", "wanted"], ["free"]),
        node("Relu", ["batch"], ["y"]),
    ]
    inputs = [info("x"), info("wanted", [2], TensorProto.INT64), info("batch", ["n"])]
    model = onnx_model(nodes, inputs, [info("y", ["n"])])
    assert origins(save(model, tmp_path / "m.onnx")) == ["batch", "places", "free"]


def test_broken_graph_and_missing_weight_file(tmp_path):
    model = add_weight()
    model.graph.node[0].input[0] = "gone"
    onnx.save(
        model, tmp_path / "m.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    (tmp_path / "w").unlink()
    report = summary(tmp_path / "m.onnx")
    assert report["load_faults"] == 1
    assert (report["weights"][0]["bytes"], report["weights"][0]["without_values"]) == (256, 1)


def test_long_lists_are_cut_unless_all_is_asked_for(tmp_path):
    path = write_ge(ge_model(*(ge_data(f"x{i}", index=i) for i in range(30))), tmp_path / "m.air")
    assert "and 10 more (--all)" in run("info", path).stdout
    assert "x29" in run("info", path, "--all").stdout


def test_counts_agree_with_protobuf_on_real_dumps(reference_dir):
    for path in (reference_dir / "corpus/oam_tools").glob("ge_proto*"):
        types = Counter(op.type for graph in read_ge(path).graph for op in graph.op)
        assert summary(path)["operators"] == types


def test_a_view_of_level_3_shows_no_defaults_as_facts(tmp_path):
    path = tmp_path / "ge_onnx_1_Build.pbtxt"
    path.write_text("""producer_name: "GE" graph {
        node { output: "x:0" name: "x" op_type: "ge:Data" }
        node { output: "w:0" name: "w" op_type: "ge:Const" }
        node { input: "x:0" input: "w:0" name: "sum" op_type: "ge:Add" } }""")
    report = summary(path)
    assert "level 3" in report["format"]
    assert not any(report[key] for key in ("weights", "layouts", "streams", "dynamic_origins"))
