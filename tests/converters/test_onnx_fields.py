"""What an ONNX file can hold survives every route."""

import math
import os
import struct

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node

from samples import (
    WEIGHT,
    add_weight,
    branch,
    evaluate,
    info,
    load,
    onnx_model,
    onnx_with_branches,
    save,
    through,
)
from support import carry, convert, fails, ge_ops, read_ge

ROUTES = [[], [".textproto"], [".txt"], [".air"]]
ELEMENTS = [name for name in TensorProto.DataType.keys() if name != "UNDEFINED"]  # noqa: SIM118

PROPS = 'metadata_props { key: "k" value: "v" }'
TENSOR = "dims: 1 data_type: 1 float_data: 1"
SPARSE = (
    f"values {{ {TENSOR} name: 'sparse' }} indices {{ dims: 1 data_type: 7 int64_data: 2 }} dims: 4"
)
SCALAR = "tensor_type { elem_type: 1 shape {} }"
BRANCH = "name: 'g' node { input: 'x' output: 'inner' op_type: 'Neg' } output { name: 'inner' }"
EVERY_FIELD = f"""
ir_version: 13 producer_name: "p" producer_version: "1" domain: "d" model_version: 5 doc_string: "m"
opset_import {{ domain: "" version: 25 }} opset_import {{ domain: "unused" version: 0 }} {PROPS}
configuration {{ name: "mesh" num_devices: 2 device: "a" device: "b" }}
training_info {{
  initialization {{ name: "init" }}
  algorithm {{ name: "step" initializer {{ {TENSOR} name: "r" }} }}
  initialization_binding {{ key: "w" value: "a" }} update_binding {{ key: "w" value: "b" }}
}}
functions {{
  name: "F" domain: "local" overload: "v2" doc_string: "f" input: "a" output: "b" attribute: "p"
  attribute_proto {{ name: "q" type: TENSOR t {{ {TENSOR} }} }} {PROPS}
  node {{ input: "a" output: "b" op_type: "Elu"
          attribute {{ name: "alpha" ref_attr_name: "p" type: FLOAT }} }}
  opset_import {{ version: 25 }} value_info {{ name: "b" type {{ {SCALAR} }} }}
}}
graph {{
  name: "main" doc_string: "g" {PROPS}
  quantization_annotation {{ tensor_name: "y"
                             quant_parameter_tensor_names {{ key: "S" value: "w" }} }}
  initializer {{ {TENSOR} name: "w" doc_string: "t" segment {{ begin: 0 end: 1 }} {PROPS}
                 data_location: DEFAULT external_data {{ key: "note" value: "inline" }} }}
  initializer {{ name: "i" data_type: 6 int32_data: -1 }}
  initializer {{ name: "s" data_type: 8 string_data: "\\200" }}
  initializer {{ name: "r" data_type: 2 raw_data: "\\000" }}
  initializer {{ name: "d" data_type: 11 double_data: 0.1 }}
  initializer {{ name: "u" data_type: 13 uint64_data: 18446744073709551615 }}
  sparse_initializer {{ {SPARSE} }}
  input {{ name: "x" doc_string: "in" {PROPS}
    type {{ denotation: "IMAGE" tensor_type {{ elem_type: 1
    shape {{ dim {{ dim_param: "N" denotation: "DATA_BATCH" }}
             dim {{}} dim {{ dim_value: 0 }} }} }} }} }}
  input {{ name: "unranked" type {{ tensor_type {{ elem_type: 1 }} }} }}
  input {{ name: "list" type {{ sequence_type {{ elem_type {{ {SCALAR} }} }} }} }}
  input {{ name: "map" type {{ map_type {{ key_type: 7 value_type {{ {SCALAR} }} }} }} }}
  input {{ name: "maybe" type {{ optional_type {{ elem_type {{ {SCALAR} }} }} }} }}
  input {{ name: "thin" type {{ sparse_tensor_type {{ elem_type: 1 shape {{ dim {{}} }} }} }} }}
  input {{ name: "handle" type {{ opaque_type {{ domain: "d" name: "H" }} }} }}
  output {{ name: "y" doc_string: "out" type {{ {SCALAR} }} }}
  value_info {{ name: "z" doc_string: "mid" type {{ {SCALAR} }} }}
  value_info {{ name: "nowhere" }}
  node {{
    input: "x" input: "" output: "y" output: "" output: "z" name: "n" op_type: "F" domain: "local"
    overload: "v2" doc_string: "n" {PROPS}
    device_configurations {{ configuration_id: "mesh" pipeline_stage: 1 sharding_spec {{
      tensor_name: "x" device: 0 index_to_device_group_map {{ key: 0 value: 1 }}
      sharded_dim {{ axis: 0 simple_sharding {{ dim_value: 2 num_shards: 2 }}
                     simple_sharding {{ dim_param: "N" num_shards: 2 }} }} }} }}
    attribute {{ name: "f" type: FLOAT f: 0.5 doc_string: "a" }}
    attribute {{ name: "i" type: INT i: -1 }}
    attribute {{ name: "s" type: STRING s: "\\200" }}
    attribute {{ name: "t" type: TENSOR t {{ {TENSOR} }} }}
    attribute {{ name: "g" type: GRAPH g {{ {BRANCH} }} }}
    attribute {{ name: "sparse_tensor" type: SPARSE_TENSOR sparse_tensor {{ {SPARSE} }} }}
    attribute {{ name: "tp" type: TYPE_PROTO tp {{ {SCALAR} }} }}
    attribute {{ name: "floats" type: FLOATS floats: [1, 2] }}
    attribute {{ name: "ints" type: INTS ints: [1, -2] }}
    attribute {{ name: "strings" type: STRINGS strings: ["", "a"] }}
    attribute {{ name: "tensors" type: TENSORS tensors {{ {TENSOR} }} tensors {{ {TENSOR} }} }}
    attribute {{ name: "graphs" type: GRAPHS graphs {{ {BRANCH} }} graphs {{ {BRANCH} }} }}
    attribute {{ name: "sparse_tensors" type: SPARSE_TENSORS sparse_tensors {{ {SPARSE} }} }}
    attribute {{ name: "type_protos" type: TYPE_PROTOS type_protos {{ {SCALAR} }} }}
  }}
}}
"""


def every_field():
    return text_format.Parse(EVERY_FIELD, onnx.ModelProto())


def set_fields(message) -> set[str]:
    names = set()
    for field, value in message.ListFields():
        names.add(field.full_name)
        if field.message_type is not None:
            for item in value if field.is_repeated else [value]:
                names |= set_fields(item)
    return names


def test_the_sample_has_every_field():
    declared, pending = set(), [onnx.ModelProto.DESCRIPTOR]
    while pending:
        for field in pending.pop().fields:
            if field.full_name not in declared and field.message_type is not None:
                pending.append(field.message_type)
            declared.add(field.full_name)
    assert declared - set_fields(every_field()) == set()


def shadowed_name():
    body = helper.make_graph(
        [make_node("Identity", ["go"], ["again"]), make_node("Add", ["x", "x"], ["twice"])],
        "body",
        [info("i", [], TensorProto.INT64), info("go", [], TensorProto.BOOL), info("x")],
        [info("again", [], TensorProto.BOOL), info("twice")],
    )
    count = numpy_helper.from_array(np.array(3), "n")
    return onnx_model([make_node("Loop", ["n", "", "x"], ["y"], body=body)], initializers=[count])


def nested_functions():
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("local", 1)]
    constant = make_node("Constant", [], ["k"], value=numpy_helper.from_array(WEIGHT))
    bodies = {
        "Inner": [constant, make_node("Add", ["a", "k"], ["b"])],
        "Outer": [make_node("Inner", ["a"], ["b"], domain="local")],
    }
    functions = [
        helper.make_function("local", name, ["a"], ["b"], nodes, opsets)
        for name, nodes in bodies.items()
    ]
    call = make_node("Outer", ["x"], ["y"], domain="local")
    return onnx_model([call], functions=functions, opset_imports=opsets)


def repeated_names(name="same"):
    return onnx_model([make_node("Neg", ["x"], ["a"], name), make_node("Abs", ["a"], ["y"], name)])


def empty_slots():
    return onnx_model(
        [make_node("Clip", ["x", "", ""], ["a"]), make_node("Dropout", ["a"], ["y", ""])]
    )


def weight_among_inputs(ir_version):
    model = add_weight()
    model.ir_version = ir_version
    model.graph.input.insert(0, info("w"))
    return model


def implicit_attribute_values():
    node = make_node("Custom", ["x"], ["y"], domain="d")
    for name, kind in AttributeProto.AttributeType.items():
        node.attribute.add(name=name, type=kind)
    return onnx_model([node])


def edge_floats():
    floats = [0.123456791, 16777216.0, 3.4028235e38, 1e-45, -0.0, -math.inf, math.nan]
    tensor = helper.make_tensor("t", TensorProto.DOUBLE, [3], [0.1 + 0.2, 5e-324, -0.0])
    return onnx_model([make_node("Custom", ["x"], ["y"], domain="d", f=floats, g=-0.0, t=tensor)])


def results_that_are_not_computed():
    outputs = [info("x"), info("w"), info("y"), info("y")]
    return onnx_model(add_weight().graph.node, None, outputs, add_weight().graph.initializer)


def our_metadata():
    model = repeated_names("")
    model.graph.node[0].metadata_props.add(key="graphport.v1.parallel_group", value="1")
    model.graph.node[1].attribute.append(helper.make_attribute("_parallel_group", "2"))
    model.graph.metadata_props.add(key="graphport.v1.control_edges", value="a\ty\n")
    return model


MODELS = {
    "every field": every_field,
    "captured initializer": onnx_with_branches,
    "shadowed name": shadowed_name,
    "nested functions": nested_functions,
    "repeated node names": repeated_names,
    "no node names": lambda: repeated_names(""),
    "empty slots": empty_slots,
    "constant among inputs": lambda: weight_among_inputs(3),
    "input with a default": lambda: weight_among_inputs(4),
    "implicit attribute values": implicit_attribute_values,
    "edge floats": edge_floats,
    "results that are not computed": results_that_are_not_computed,
    "our metadata": our_metadata,
    "no nodes": lambda: onnx_model([], [], []),
}


@pytest.mark.parametrize("route", ROUTES, ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_comes_back_byte_for_byte(name, route, tmp_path):
    source = save(MODELS[name](), tmp_path / "in.onnx")
    result = through(source, [*route, ".onnx"])
    assert str(load(result)) == str(load(source))
    assert result.read_bytes() == source.read_bytes()


def test_text_is_protobufs_in_both_directions(tmp_path):
    source = tmp_path / "in.pbtxt"
    source.write_text(EVERY_FIELD)
    assert load(convert(source, tmp_path / "out.onnx")) == every_field()
    text = convert(source, tmp_path / "out.txtpb").read_text()
    assert text_format.Parse(text, onnx.ModelProto()) == every_field()


@pytest.mark.parametrize("route", [[], [".air"]], ids=str)
def test_unknown_fields_survive_binary_routes(route, tmp_path):
    model = add_weight()
    for message in [model, model.graph, model.graph.node[0], model.graph.initializer[0]]:
        message.MergeFromString(b"\xa0\x06\x07")
    source = save(model, tmp_path / "in.onnx")
    assert through(source, [*route, ".onnx"]).read_bytes() == source.read_bytes()


@pytest.mark.parametrize("locale", ["de_DE.UTF-8", "tr_TR.UTF-8"])
def test_floats_do_not_follow_the_locale(locale, tmp_path):
    source = save(edge_floats(), tmp_path / "in.onnx")
    text = convert(source, tmp_path / "out.textproto", env=os.environ | {"LC_ALL": locale})
    assert "floats: 0.123456791\n" in text.read_text()


def twins(element: str, count: int):
    """The same values in `raw_data`, and in the typed field."""
    number = TensorProto.DataType.Value(element)
    if element == "STRING":
        return [helper.make_tensor("typed", number, [count], [b"\x80\0"] * count)]
    values = np.resize([1, 1, 0], count).astype(helper.tensor_dtype_to_np_dtype(number))
    if element == "FLOAT8E8M0":
        values = np.ones_like(values)
    typed = helper.make_tensor("typed", number, [count], values)
    return [numpy_helper.from_array(values, "raw"), typed]


def holding(tensors):
    outputs = [info(tensor.name, tensor.dims, tensor.data_type) for tensor in tensors]
    return onnx_model([], [], outputs, tensors)


@pytest.mark.parametrize("element", ELEMENTS)
def test_element_type_survives(element, tmp_path):
    source = save(holding(twins(element, 5)), tmp_path / "in.onnx")
    for route in ROUTES:
        assert through(source, [*route, ".onnx"]).read_bytes() == source.read_bytes(), route


@pytest.mark.parametrize("element", [name for name in ELEMENTS if name != "STRING"])
def test_typed_field_decodes_to_its_raw_twin(element, tmp_path):
    raw, typed = twins(element, 4101)
    source = save(holding([raw, typed]), tmp_path / "in.onnx")
    moved = onnx.load(convert(source, tmp_path / "out.onnx", "--weights", "external"))
    assert [tensor.raw_data for tensor in moved.graph.initializer] == [raw.raw_data] * 2
    assert ge_ops(read_ge(carry(source, tmp_path / "out.air")))["typed"].attr["value"].t.data == (
        raw.raw_data
    )


@pytest.mark.parametrize("element", ELEMENTS)
def test_length_is_checked_against_the_shape(element, tmp_path):
    for tensor in twins(element, 5):
        tensor.dims[0] = 9
        message = fails(save(holding([tensor]), tmp_path / "in.onnx"), tmp_path / "out.onnx")
        assert f"node '{tensor.name}'" in message
        assert "[9] needs" in message


@pytest.mark.parametrize("name", ["same", ""])
def test_ge_gets_unique_names_and_the_right_edges(name, tmp_path):
    source = save(repeated_names(name), tmp_path / "in.onnx")
    ops = read_ge(carry(source, tmp_path / "out.txt")).graph[0].op
    assert len({op.name for op in ops} - {""}) == len(ops)
    by_type = {op.type: op for op in ops}
    assert by_type["ai.onnx::Abs"].input == [by_type["ai.onnx::Neg"].name + ":0"]


@pytest.mark.parametrize(("ir_version", "ge_type"), [(3, "Const"), (4, "Data")])
def test_listed_initializer_is_an_input_from_ir_4(ir_version, ge_type, tmp_path):
    source = save(weight_among_inputs(ir_version), tmp_path / "in.onnx")
    assert ge_ops(read_ge(carry(source, tmp_path / "out.txt")))["w"].type == ge_type


def test_scalar_and_unknown_rank_stay_apart_in_ge(tmp_path):
    model = onnx_model([], [info("scalar", []), info("any", None), info("n", ["N", 0])], [])
    ops = ge_ops(read_ge(carry(save(model, tmp_path / "in.onnx"), tmp_path / "out.txt")))
    shapes = [list(ops[name].output_desc[0].shape.dim) for name in ["scalar", "any", "n"]]
    assert shapes == [[], [-2], [-1, 0]]


def test_declared_kind_decides_an_attribute_without_a_value(tmp_path):
    source = save(implicit_attribute_values(), tmp_path / "in.onnx")
    attributes = ge_ops(read_ge(carry(source, tmp_path / "out.txt")))["y"].attr
    assert attributes["INT"].WhichOneof("value") == "i"
    assert str(attributes["FLOATS"].list).strip() == "val_type: VT_LIST_FLOAT"


def test_the_bits_of_a_nan_survive_binary_routes(tmp_path):
    nan = struct.pack("<I", 0xFFC12345)
    model = onnx_model([make_node("Elu", ["x"], ["y"], alpha=1.5)])
    source = tmp_path / "in.onnx"
    source.write_bytes(model.SerializeToString().replace(struct.pack("<f", 1.5), nan))
    assert through(source, [".air", ".onnx"]).read_bytes() == source.read_bytes()


def test_reversed_diamonds_are_sorted(tmp_path):
    nodes = []
    for level in range(22):
        top, bottom = f"v{level}" if level else "x", f"v{level + 1}" if level < 21 else "y"
        nodes += [make_node("Abs", [top], [f"{side}{level}"]) for side in "lr"]
        nodes.append(make_node("Max", [f"l{level}", f"r{level}"], [bottom]))
    result = convert(save(onnx_model(nodes[::-1]), tmp_path / "in.onnx"), tmp_path / "out.onnx")
    onnx.checker.check_model(result)
    np.testing.assert_array_equal(evaluate(result, x=-WEIGHT), WEIGHT)


def test_a_producer_moves_ahead_of_the_branch_that_captures_it(tmp_path):
    model = onnx_with_branches()
    model.graph.node.append(make_node("Neg", ["given"], ["x"]))
    model.graph.input[0].name = "given"
    result = convert(save(model, tmp_path / "in.onnx"), tmp_path / "out.onnx")
    assert [node.op_type for node in load(result).graph.node] == ["Neg", "If"]


def nested(depth: int):
    """The innermost graph reads the root's input."""
    model = onnx_model([])
    graph = model.graph
    for level in range(depth):
        node = graph.node.add(op_type="Call", domain="d", output=[graph.output[0].name])
        graph = node.attribute.add(name="body", type=AttributeProto.GRAPH).g
        graph.name = f"level{level}"
        graph.output.append(info(f"y{level}"))
    graph.node.append(make_node("Neg", ["x"], [graph.output[0].name]))
    return model


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_subgraphs_nest_a_hundred_deep(route, tmp_path):
    source = save(nested(100), tmp_path / "in.onnx")
    assert through(source, [*route, ".onnx"]).read_bytes() == source.read_bytes()


@pytest.mark.parametrize(("depth", "limit"), [(101, "more than 100 deep"), (150, "more than 400")])
def test_deeper_nesting_is_refused(depth, limit, tmp_path):
    assert limit in fails(save(nested(depth), tmp_path / "in.onnx"), tmp_path / "out.onnx")


def test_strip_leaves_the_constants_of_functions(tmp_path):
    source = save(nested_functions(), tmp_path / "in.onnx")
    result = convert(source, tmp_path / "out.onnx", "--weights", "strip")
    np.testing.assert_array_equal(evaluate(result, x=WEIGHT), 2 * WEIGHT)


@pytest.mark.parametrize("ir_version", [3, 4])
def test_a_stripped_weight_keeps_its_place_among_the_inputs(ir_version, tmp_path):
    source = save(weight_among_inputs(ir_version), tmp_path / "in.onnx")
    graph = load(convert(source, tmp_path / "out.onnx", "--weights", "strip")).graph
    assert [value.name for value in graph.input] == ["w", "x"]
    assert not graph.initializer


def test_strip_tells_apart_sibling_weights_of_one_name(tmp_path):
    def adding(name):
        weights = [numpy_helper.from_array(WEIGHT, "w")]
        return branch(name, [make_node("Add", ["x", "w"], [name])], weights)

    node = make_node("If", ["c"], ["y"], then_branch=adding("a"), else_branch=adding("b"))
    model = onnx_model([node], onnx_with_branches().graph.input)
    source = save(model, tmp_path / "in.onnx")
    result = convert(source, tmp_path / "out.onnx", "--weights", "strip")
    onnx.checker.check_model(result, full_check=True)
    inputs = {"x": WEIGHT, "w": WEIGHT, "w_1": -WEIGHT}
    sums = {evaluate(result, c=np.array(c), **inputs)[1] for c in [True, False]}
    assert sums == {0, 2}
