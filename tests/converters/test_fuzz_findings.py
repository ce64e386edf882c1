"""What the fuzzers of tests/fuzz have found."""

import struct

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from samples import add_weight, ge_add_weight, info, load, onnx_model, save
from support import (
    carry,
    fails,
    ge_class,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    read_ge,
    write_ge,
)

REST = "_graphport_carried_rest"
GRAPH_NODE = "graphport_carried_graph"


def ge_in_onnx(folder, node_name, label, message, guest=None):
    """An ONNX file that carries a GE model, with `message` as one of its labels."""
    source = write_ge(guest or ge_add_weight(), folder / "in.air")
    host = load(carry(source, folder / "host.onnx"))
    node = next(node for node in host.graph.node if node.name == node_name)
    others = [attribute for attribute in node.attribute if attribute.name != label]
    del node.attribute[:]
    node.attribute.extend([*others, helper.make_attribute(label, message)])
    return save(host, folder / "host.onnx")


def ge_bytes(message, **fields):
    return ge_class(message)(**fields).SerializeToString()


@pytest.mark.parametrize(
    ("node", "label", "message", "parts"),
    [
        ("add", REST, "OpDef", [{"name": "other"}]),
        ("add", REST, "OpDef", [{"subgraph_name": ["nowhere"]}]),
        ("add", REST, "OpDef", [{"has_out_attr": True}, {"input": ["nowhere:0"]}]),
        (GRAPH_NODE, REST, "GraphDef", [{"op": [{"input": ["nowhere:0"]}]}]),
        (GRAPH_NODE, "_graphport_carried_model_rest", "ModelDef", [{"graph": [{"name": "g"}]}]),
    ],
)
def test_a_ge_rest_that_import_cannot_leave_is_damaged(node, label, message, parts, tmp_path):
    rest = b"".join(ge_bytes(message, **fields) for fields in parts)
    error = fails(ge_in_onnx(tmp_path, node, label, rest), tmp_path / "out.air")
    assert f"the label {label} is damaged" in error


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("add", onnx.NodeProto(input=["nowhere"])),
        (GRAPH_NODE, onnx.GraphProto(node=[{"input": ["nowhere"]}])),
    ],
    ids=["node", "graph"],
)
def test_an_onnx_rest_that_import_cannot_leave_is_damaged(node, message, tmp_path):
    host = read_ge(carry(save(add_weight(), tmp_path / "in.onnx"), tmp_path / "host.air"))
    ge_ops(host)[node].attr[REST].s = message.SerializeToString()
    error = fails(write_ge(host, tmp_path / "host.air"), tmp_path / "out.onnx")
    assert f"the label {REST} is damaged" in error


@pytest.mark.parametrize(
    "inputs",
    [["x:0", "nowhere:0"], ["w:0", "x:0"], ["x:7", "w:0"], ["x:0"], ["x:0", "w:0", "x:-1"]],
    ids=str,
)
def test_the_hosts_edges_count_and_not_those_that_a_rest_spells(inputs, tmp_path):
    host = ge_in_onnx(tmp_path, "add", REST, ge_bytes("OpDef", input=inputs))
    assert ge_ops(read_ge(carry(host, tmp_path / "out.air")))["add"].input == ["x:0", "w:0"]


def test_a_rest_cannot_list_a_node_that_is_not_there(tmp_path):
    host = ge_in_onnx(tmp_path, GRAPH_NODE, REST, ge_bytes("GraphDef", output=["nowhere:0"]))
    assert read_ge(carry(host, tmp_path / "out.air")).graph[0].output == []


@pytest.mark.parametrize("inputs", [["relu:-1"], []], ids=str)
def test_a_graph_that_gives_no_value_is_not_translated(inputs, tmp_path):
    model = ge_model(ge_data("x", [2]), ge_op("relu", "Relu", ["x:0"]), ge_output(*inputs))
    error = fails(write_ge(model, tmp_path / "in.air"), tmp_path / "out.onnx")
    assert "the graph gives no value" in error


def test_a_refused_constant_may_lack_an_output(tmp_path):
    model = ge_add_weight()
    model.graph[0].op.append(ge_op("bare", "Const", outputs=0))
    assert "'bare'" in fails(write_ge(model, tmp_path / "in.air"), tmp_path / "out.onnx")


def test_numbers_in_the_host_do_not_replace_carried_strings(tmp_path):
    strings = {"desc": ge_desc([1], "DT_STRING"), "data": struct.pack("<QQ", 16, 2) + b"ab\0"}
    guest = ge_model(ge_op("text", "Const", value={"t": strings}))
    numbers = numpy_helper.from_array(np.array([1, 2], np.uint8))
    host = ge_in_onnx(tmp_path, "text", "value", numbers, guest)
    assert read_ge(carry(host, tmp_path / "out.air")) == guest


def test_a_block_whose_square_overflows_is_refused(tmp_path):
    node = helper.make_node("DepthToSpace", ["x"], ["y"], blocksize=1 << 32)
    model = save(onnx_model([node], [info("x", [1, 8, 3, 3])]), tmp_path / "in.onnx")
    assert "its blocksize 4294967296 is out of range" in fails(model, tmp_path / "out.air")


def test_a_count_of_heads_that_is_no_int_is_refused(tmp_path):
    node = helper.make_node("Attention", ["x"] * 3, ["y"], q_num_heads=3, kv_num_heads=3.0)
    model = onnx_model([node], [info("x", [2, 4, 24])], ir_version=11)
    model.opset_import[0].version = 23
    error = fails(save(model, tmp_path / "in.onnx"), tmp_path / "out.air")
    assert "its kv_num_heads is not positive" in error


def test_a_model_with_subgraphs_cannot_name_one_that_it_lacks(tmp_path):
    guest = ge_add_weight()
    guest.graph.append(ge_graph(ge_data("unused"), name="other"))
    host = ge_in_onnx(tmp_path, "add", "_graphport_carried_missing_subgraphs", ["?gone"], guest)
    error = fails(host, tmp_path / "out.air")
    assert "node 'add' (Add): the model has no subgraph 'gone'" in error
