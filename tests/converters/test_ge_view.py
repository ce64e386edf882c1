"""GE's ONNX-shaped view, ge_onnx_*.pbtxt."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from google.protobuf import text_format

from support import (
    carry,
    convert,
    fails,
    ge_class,
    ge_const,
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

LEVEL = "_graphport_v1_view_level"
X = np.arange(32, dtype=np.float32).reshape(1, 2, 4, 4) - 9


def parse(path):
    return text_format.Parse(path.read_text(), onnx.ModelProto())


def save(view, path):
    path.write_text(text_format.MessageToString(view))
    return path


def view_of(model, folder, level=1):
    """Writes the view, and takes from it what GE leaves out at that level."""
    path = convert(write_ge(model, folder / "source.txt"), folder / "ge_onnx_1.pbtxt")
    if level == 1:
        return path
    view = parse(path)
    for node in view.graph.node:
        kept = [
            attribute
            for attribute in node.attribute
            if level == 2
            and (
                attribute.type not in (attribute.STRING, attribute.STRINGS)
                or ("_desc_" in attribute.name and "_desc_attr_" not in attribute.name)
            )
        ]
        del node.attribute[:]
        node.attribute.extend(kept)
    return save(view, path)


def read_view(path, folder):
    return read_ge(convert(path, folder / "read.air"))


def evaluate(path, **inputs):
    return onnxruntime.InferenceSession(path).run(None, inputs)


def unary(op_type, result=None, **attributes):
    outputs = [result or ge_desc()]
    node = ge_op("op", op_type, ["x:0"], outputs, **attributes)
    return ge_model(ge_data("x", X.shape, layout="NCHW"), node, ge_output("op:0"))


def facts(descriptor):
    attributes = descriptor.attr
    return (
        descriptor.dtype,
        list(descriptor.shape.dim),
        descriptor.layout,
        descriptor.size,
        descriptor.real_dim_cnt,
        attributes["origin_format"].s if "origin_format" in attributes else None,
        list(attributes["origin_shape"].list.i) if "origin_shape" in attributes else [],
    )


def assert_agrees(read, twin, has_descriptors=True):
    assert [graph.name for graph in read.graph] == [graph.name for graph in twin.graph]
    for ours, theirs in zip(read.graph, twin.graph, strict=True):
        assert list(ours.output) == list(theirs.output)
        for a, b in zip(ours.op, theirs.op, strict=True):
            assert (a.name, a.type, a.input) == (b.name, b.type, b.input)
            if not has_descriptors:
                continue
            assert (a.id, a.stream_id, a.input_i) == (b.id, b.stream_id, b.input_i)
            for side in ("input_desc", "output_desc"):
                assert list(map(facts, getattr(a, side))) == list(map(facts, getattr(b, side)))


def test_real_views_agree_with_their_twins(reference_dir, tmp_path):
    views = sorted(reference_dir.glob("corpus/*/ge_onnx_*.pbtxt"))
    assert len(views) >= 20
    for view in views:
        (twin,) = view.parent.glob(f"ge_proto_{view.name.split('_')[2]}_*.txt")
        read, expected = read_view(view, tmp_path), read_view(twin, tmp_path)
        assert_agrees(read, expected)
        for a, b in zip(read.graph[0].op, expected.graph[0].op, strict=True):
            for name in set(a.attr) - {LEVEL, "value", "_input_name_key", "_input_name_value"}:
                assert a.attr[name] == b.attr[name], (view, name)


@pytest.mark.parametrize("level", [1, 2, 3])
def test_recorded_views_agree_with_their_twins(reference_dir, level, tmp_path):
    views = sorted(reference_dir.glob(f"recorded/formats/**/ge_onnx_level{level}.pbtxt"))
    assert len(views) >= 8
    for view in views:
        twin = read_ge(view.with_name("graph.txt"))
        assert_agrees(read_view(view, tmp_path), twin, level < 3)


@pytest.mark.parametrize("source", ["graph.air", "ge_proto_level1.txt", "ge_onnx_level1.pbtxt"])
def test_we_write_what_ge_writes(reference_dir, source, tmp_path):
    views = sorted(reference_dir.glob("recorded/formats/*/ge_onnx_level1.pbtxt"))
    assert len(views) >= 4
    for view in views:
        written = convert(view.with_name(source), tmp_path / "out", "--to", "ge-onnx")
        assert written.read_text().splitlines() == view.read_text().splitlines(), view


def test_attributes_get_their_kinds_back(tmp_path):
    rows = {"list_list_int": {"list_list_i": [{"list_i": [1, 2]}, {}, {"list_i": [-3]}]}}
    kept = {
        "keep_dims": False,
        "axes": [1, 2],
        "reference": True,
        "zero": 0,
        "half": 0.5,
        "minus_zero": -0.0,
        "floats": [1.0, 2.0],
        "text": b"\xff\0",
        "texts": ["a", ""],
        "rows": rows,
        "size_2": [4],
        "user_data": "not a tensor",
        "id": 7,
    }
    model = unary("ReduceSumD", ge_desc([3], groups=2, shape_range=rows), **kept)
    expected = ge_ops(model)["op"]
    expected.attr["weights"].CopyFrom(ge_const("w", X).attr["value"])
    read = ge_ops(read_view(view_of(model, tmp_path), tmp_path))["op"]
    assert {name: read.attr[name] for name in kept} == {name: expected.attr[name] for name in kept}
    assert set(read.attr) == {*kept, "weights"}
    assert read.attr["weights"].t.data == X.tobytes()
    assert tuple(read.attr["weights"].t.desc.shape.dim) == X.shape
    for name in ("groups", "shape_range"):
        assert read.output_desc[0].attr[name] == expected.output_desc[0].attr[name]


def test_an_old_view_regains_its_unconnected_inputs(tmp_path):
    view = view_of(unary("Custom", _input_name_idx_value=[1, 0]), tmp_path)
    read = ge_ops(read_view(view, tmp_path))["op"]
    assert [descriptor.layout for descriptor in read.input_desc] == ["NCHW", "FORMAT_RESERVED"]


def test_many_slots_are_shown_as_json(tmp_path):
    descriptor = ge_desc([2], origin_shape=[1, 2], origin_format="NHWC", flag=True, note='"\n')
    descriptor.size = 64
    descriptor.attr_groups.attr_group_def.add().tensor_attr_group.origin_symbol_shape.append("s0")
    wide = ge_op("op", "AddN", ["x:0"] * 20, [descriptor], input_descs=[descriptor] * 20, N=20)
    path = view_of(ge_model(ge_data("x", [2]), wide, ge_output("op:0")), tmp_path)
    shown = {attribute.name: attribute for attribute in parse(path).graph.node[1].attribute}
    assert "input_desc_dtype:0" not in shown and "output_desc_dtype:0" in shown
    members = json.loads(shown["input_desc_19"].s)
    assert (members["dtype"], members["shape"], members["size"]) == ("DT_FLOAT", [2], 64)
    assert text_format.Parse(members["flag"], ge_class("AttrDef")()).b
    read = ge_ops(read_view(path, tmp_path))["op"]
    descriptor.has_out_attr = True
    assert list(read.input_desc) == [descriptor] * 20
    assert read.output_desc[0].attr_groups == descriptor.attr_groups


@pytest.mark.parametrize("suffix", [".pbtxt", ".onnx"])
def test_onnx_comes_back_through_a_view(suffix, tmp_path):
    source = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["": 17], producer_name: "GE">
        g (float[1, 2, 4, 4] x) => (int64[1, 1, 3, 3] y) <float[2, 2, 1, 1] w = {1, -2, 3, -1}> {
            c = Conv(x, w)
            p = MaxPool<kernel_shape = [2, 2]>(c)
            y = ArgMax<axis = 1>(p)
        }"""
    )
    onnx.save(source, tmp_path / "in.onnx")
    assert onnx.load(convert(tmp_path / "in.onnx", tmp_path / "same.onnx")) == source
    view = convert(tmp_path / "in.onnx", tmp_path / "ge_onnx_0.pbtxt")
    assert "ge:Conv2D" in {node.op_type for node in parse(view).graph.node}
    onnx.save(parse(view), tmp_path / "view.onnx")
    back = convert(view if suffix == ".pbtxt" else tmp_path / "view.onnx", tmp_path / "back.onnx")
    np.testing.assert_array_equal(evaluate(back, x=X), evaluate(tmp_path / "in.onnx", x=X))
    assert "cannot carry an ONNX node" in fails(tmp_path / "in.onnx", view, "--translate", "none")


def test_stripped_view_has_no_weights(tmp_path):
    model = ge_model(ge_const("w", X), ge_output("w:0"))
    source = write_ge(model, tmp_path / "in.air")
    view = convert(source, tmp_path / "ge_onnx_0.pbtxt", "--weights", "strip")
    assert "value_data" not in view.read_text()
    assert tuple(ge_ops(read_view(view, tmp_path))["w"].output_desc[0].shape.dim) == X.shape
    view = convert(source, view, "--weights", "external")
    assert ge_ops(read_view(view, tmp_path))["w"].attr["value"].t.data == X.tobytes()


@pytest.mark.parametrize("route", [[], ["a.txt"], ["a.air"], ["ge_onnx_2.pbtxt"], ["a.onnx"]])
@pytest.mark.parametrize(
    ("model", "level", "cause"),
    [
        (unary("DepthToSpace", block_size=1, mode="CRD", data_format="NCHW"), 2, "its attribute"),
        (unary("LeakyRelu", negative_slope=0.5), 3, "its attributes and descriptors"),
        (unary("ArgMaxD", dimension=1, dtype={"dt": 3}), 1, "its attribute dtype"),
        (unary("Shape", dtype={"dt": 9}), 1, "its attribute dtype"),
        (unary("FrameworkOp", original_type="LeakyRelu", node_def={"bt": b"x"}), 1, "its attr"),
        (unary("Relu", ge_desc(_datadump_origin_output_index=0)), 2, "the list of the operators"),
    ],
)
def test_no_default_stands_in_for_what_was_lost(model, level, cause, route, tmp_path):
    path = view_of(model, tmp_path, level)
    for name in route:
        path = carry(path, tmp_path / name)
    assert f"view could not hold {cause}" in fails(path, tmp_path / "out.onnx")


def test_what_lost_nothing_is_translated_at_level_2(tmp_path):
    view = view_of(unary("LeakyRelu", negative_slope=0.5), tmp_path, 2)
    assert LEVEL not in ge_ops(read_view(view, tmp_path))["op"].attr
    (result,) = evaluate(convert(view, tmp_path / "out.onnx"), x=X)
    np.testing.assert_array_equal(result, np.maximum(X, X / 2))


def test_a_lost_data_type_comes_from_an_inferred_descriptor(tmp_path):
    model = unary("ArgMaxD", ge_desc([1, 4, 4], "int32"), dimension=1, dtype={"dt": 3})
    (result,) = evaluate(convert(view_of(model, tmp_path), tmp_path / "out.onnx"), x=X)
    assert result.dtype == np.int32
    np.testing.assert_array_equal(result, X.argmax(1))


def test_an_output_number_is_not_guessed(tmp_path):
    split = ge_op("split", "SplitD", ["x:0"], 2, split_dim=1, num_split=2)
    model = ge_model(ge_data("x", X.shape), split)
    model.graph[0].output.append("split:1")
    assert "which of its outputs" in fails(view_of(model, tmp_path), tmp_path / "out.onnx")


@pytest.mark.parametrize("count", [1, 2])
def test_a_subgraph_gets_its_owner_only_if_that_is_certain(count, tmp_path):
    calls = [ge_op(f"c{i}", "PartitionedCall", ["x:0"], subgraphs=[f"g{i}"]) for i in range(count)]
    body = [ge_data("in", X.shape), ge_op("neg", "Neg", ["in:0"]), ge_output("neg:0")]
    graphs = [ge_graph(*body, name=f"g{i}") for i in range(count)]
    model = ge_model(ge_data("x", X.shape), *calls, ge_output("c0:0"), subgraphs=graphs)
    view = view_of(model, tmp_path)
    read = read_view(view, tmp_path)
    assert len(read.graph) == count + 1
    if count == 1:
        np.testing.assert_array_equal(evaluate(convert(view, tmp_path / "out.onnx"), x=X), [-X])
    else:
        assert not any(op.subgraph_name for op in read.graph[0].op)
        assert "subgraph" in fails(view, tmp_path / "out.onnx")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('input: "gone:0"', "'gone:0' names no node"),
        ('attribute { name: "output_desc_nums" i: 4000000000 }', "cannot have 4000000000 outputs"),
        ('attribute { name: "input_desc_nums" i: -1 }', "cannot have -1 inputs"),
        ('attribute { name: "input_desc_0" s: "{" }', "not a JSON object"),
        ('attribute { name: "input_desc_0" s: \'{"a": "i: x"}\' }', "its member 'a': 1:4"),
        ('attribute { name: "input_desc_dtype:0" s: "DT_X" }', "unknown type 'DT_X'"),
        ('attribute { name: "a" type: FLOAT s: "x" }', "of no kind"),
    ],
)
def test_a_broken_view_names_the_node(fields, cause, tmp_path):
    path = tmp_path / "view.txt"
    path.write_text(f'ir_version: 6 graph {{ node {{ name: "n" op_type: "ge:Relu" {fields} }} }}')
    message = fails(path, tmp_path / "out.air")
    assert "node 'n' (Relu)" in message and cause in message
