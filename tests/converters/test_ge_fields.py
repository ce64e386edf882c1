"""What a GE file can hold survives every route."""

import numpy as np
import onnx
import pytest

from samples import ge_add_weight, ge_with_control_flow, through
from support import (
    carry,
    convert,
    fails,
    ge_class,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    parse_ge,
    read_ge,
    write_ge,
)

ROUTES = [[], [".air"], [".onnx"], [".textproto"]]

TENSOR = 'desc { dtype: DT_INT8 shape { dim: 2 } } data: "ab"'
ATTRIBUTE_VALUES = [
    "",
    r's: "\200\000"',
    "i: 0",
    "f: -0",
    "f: 1e-45",
    "b: false",
    'bt: "raw"',
    'func { name: "f" attr { key: "k" value { i: 1 } } }',
    "td { dtype: DT_BF16 shape { dim: -2 } }",
    f"t {{ {TENSOR} }}",
    "t {}",
    "t { desc { dtype: DT_FLOAT shape { dim: 3 } } }",
    't { desc {} data: "scratch" }',
    'g { name: "opaque" op { name: "o" } }',
    "list_list_int { list_list_i {} list_list_i { list_i: -1 } }",
    "list_list_float { list_list_f { list_f: 0.5 } }",
    "dt: 1",
    "dt: 999",
    'expression: "s0"',
    "list {}",
    "list { i: 1 }",
    "list { val_type: VT_LIST_FLOAT }",
    "list { val_type: VT_LIST_TENSOR }",
    'list { s: "" val_type: VT_LIST_STRING }',
    "list { f: -inf val_type: VT_LIST_FLOAT }",
    "list { b: true val_type: VT_LIST_BOOL }",
    'list { bt: "x" val_type: VT_LIST_BYTES }',
    "list { td {} val_type: VT_LIST_TENSOR_DESC }",
    f"list {{ t {{ {TENSOR} }} val_type: VT_LIST_TENSOR }}",
    'list { g { name: "g" } val_type: VT_LIST_GRAPH }',
    'list { na { name: "n" } val_type: VT_LIST_NAMED_ATTRS }',
    "list { dt: 27 val_type: VT_LIST_DATA_TYPE }",
]


def every_attribute_kind():
    values = {f"a{i:02}": parse_ge(text, "AttrDef") for i, text in enumerate(ATTRIBUTE_VALUES)}
    values |= dict.fromkeys(["", "nul\x00", "_graphport_carried_name"], values["a02"])
    model = ge_model(ge_op("n", "Custom", outputs=[ge_desc(**values)], **values))
    for name, value in values.items():
        model.attr[name].CopyFrom(value)
        model.graph[0].attr[name].CopyFrom(value)
    return model


def every_data_type():
    names = ge_class("TensorDescriptor").DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_name
    ops = [ge_data(name, [2], name, index) for index, name in enumerate(names)]
    return ge_model(*ops, ge_output(*(f"{name}:0" for name in names)))


def constants():
    def constant(name, dtype, count, data):
        value = {"t": {"desc": ge_desc([count], dtype), "data": data}}
        return ge_op(name, "Const", value=value)

    return ge_model(
        constant("strings", "DT_STRING", 2, np.array([32, 2, 35, 1]).tobytes() + b"ab\0c\0"),
        constant("strings of 2021", "DT_STRING", 2, b"\xff" * 16 + b"ab\0c\0"),
        constant("nibbles", "DT_INT4", 3, b"\x21\x03"),
        constant("only in GE", "DT_HIFLOAT8", 2, b"ab"),
        constant("empty", "DT_FLOAT", 0, b""),
        constant("emptied", "DT_FLOAT", 2, b""),
        ge_op("dumped without value", "Const"),
        ge_op("by id", "FileConstant", file_id="w", shape=[2], dtype={"dt": 0}),
    )


def odd_references():
    model = ge_model(
        ge_data("a:b"),
        ge_op("control first", "N", ["a:b:-1", "a:b:0"]),
        ge_op("fewer strings", "N", ["a:b:0"], input_descs=[ge_desc()] * 2),
        ge_op("no colon", "N", ["control first"]),
        ge_op("not a number", "N", ["a:b:x", "a:b:-7"], input_descs=[ge_desc()]),
        ge_op("control twice", "N", ["a:b:-1", "a:b:-1"]),
        ge_op("itself", "N", ["itself:0", "itself:-1"]),
        ge_op("lone part", "If", subgraphs=["elsewhere", ""]),
    )
    model.graph[0].input.append("a:b:3")
    model.graph[0].output.extend(["a:b:0", "a:b:0", "a:b:4000000", "nothing"])
    return model


def bookkeeping():
    return parse_ge("""
      name: "m" version: 2 custom_version: "c" attr_groups { other_group_def {} }
      graph { name: "../a/b:c" attr_groups { attr_group_def { shape_env_attr_group {} } } op {
        name: "n" type: "N" id: 7 stream_id: -1 input_name: "i" src_name: "gone" src_index: 1
        dst_name: "gone" dst_index: 2 input_i: 3 output_i: 4 workspace: 5 workspace_bytes: 6
        is_input_const: [true, false] attr_groups {} input_desc {}
        output_desc { name: "y" size: 32 weight_size: 1 reuse_input: true device_type: "NPU" } } }
    """)


def nested(depth: int):
    def call(level):
        return ge_op("call", "PartitionedCall", subgraphs=[f"g{level}"] if level < depth else [])

    return ge_model(call(0), subgraphs=[ge_graph(call(i + 1), name=f"g{i}") for i in range(depth)])


MODELS = {
    "every attribute kind": every_attribute_kind,
    "every data type": every_data_type,
    "constants": constants,
    "control flow": ge_with_control_flow,
    "odd references": odd_references,
    "bookkeeping": bookkeeping,
    "no nodes": ge_model,
}


@pytest.mark.parametrize("route", ROUTES, ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_comes_back_equal(name, route, tmp_path):
    model = MODELS[name]()
    source = write_ge(model, tmp_path / "in.txt")
    result = through(source, [*route, ".txt"])
    assert read_ge(result) == model
    assert result.read_bytes() == convert(source, tmp_path / "direct.txt").read_bytes()


@pytest.mark.parametrize("name", MODELS)
def test_binary_is_protobufs_in_both_directions(name, tmp_path):
    model = MODELS[name]()
    assert read_ge(convert(write_ge(model, tmp_path / "in.air"), tmp_path / "out.air")) == model


@pytest.mark.parametrize("name", MODELS)
def test_carried_model_passes_the_checker(name, tmp_path):
    carried = onnx.load(carry(write_ge(MODELS[name](), tmp_path / "in.air"), tmp_path / "a.onnx"))
    onnx.checker.check_model(carried, full_check=True)
    assert {node.domain for node in carried.graph.node if node.op_type != "Identity"} == {"ge"}


@pytest.mark.parametrize("suffix", [".txt", ".air"])
def test_a_bare_graph_gets_a_model_around_it(suffix, tmp_path):
    model = ge_add_weight()
    source = write_ge(model.graph[0], tmp_path / f"in{suffix}")
    assert read_ge(convert(source, tmp_path / "out.txt")) == model


def test_of_two_nodes_with_one_name_the_last_is_meant(tmp_path):
    model = ge_model(ge_op("a", "First"), ge_op("user", "N", ["a:0"]), ge_op("a", "Last"))
    ops = ge_ops(read_ge(convert(write_ge(model, tmp_path / "in.txt"), tmp_path / "out.txt")))
    assert [op.type for op in ops.values()] == ["First", "N", "Last"]
    assert ops[ops["user"].input[0].removesuffix(":0")].type == "Last"


@pytest.mark.parametrize("route", ROUTES, ids=str)
def test_subgraphs_nest_a_hundred_deep(route, tmp_path):
    source = write_ge(nested(100), tmp_path / "in.air")
    assert read_ge(through(source, [*route, ".air"])) == nested(100)


def test_deeper_nesting_is_refused(tmp_path):
    source = write_ge(nested(101), tmp_path / "in.air")
    assert "graph 'g100': subgraphs nest more than 100 deep" in fails(source, tmp_path / "out.txt")


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('name: "@" graph { op {} }', "a field of the model"),
        ('graph { op {} } attr { key: "@" value {} }', "the attribute"),
        ('graph { name: "@" op {} }', ": its name"),
        ('graph { op { name: "@" type: "T" } }', "(T): its name"),
        ('graph { op { name: "n" type: "@" } }', "its type"),
        ('graph { op { name: "n" src_name: "@" } }', "node 'n' (): one of its fields"),
        ('graph { op { subgraph_name: "@" } }', "a subgraph_name"),
        ('graph { op { input_desc {} input_desc { layout: "@" } } }', "input_desc 1"),
        ('graph { op { output_desc { name: "@" } } }', "output_desc 0"),
        ('graph { op { attr { key: "k" value { func { name: "@" } } } } }', "attribute 'k'"),
        ('graph { op { attr { key: "k" value { t { desc { name: "@" } } } } } }', "attribute 'k'"),
    ],
)
def test_only_text_holds_a_string_that_is_not_utf8(text, place, tmp_path):
    source = tmp_path / "in.txt"
    source.write_text(text.replace("@", r"\326\320"))
    assert r'"\326\320"' in convert(source, tmp_path / "out.txt").read_text()
    for name in ["out.air", "out.onnx", "out.textproto"]:
        message = fails(source, tmp_path / name, "--translate", "none")
        assert place in message
        assert "not UTF-8" in message


@pytest.mark.parametrize("suffix", [".txt", ".air"])
def test_onnx_names_that_are_not_utf8_are_carried(suffix, tmp_path):
    source = tmp_path / "in.textproto"
    source.write_text(
        """ir_version: 10 opset_import { version: 21 } graph { name: "@" output { name: "@" } node {
             output: "@" name: "@" op_type: "@" attribute { name: "@" type: INT i: 1 } } }
        """.replace("@", r"\377")
    )
    direct = convert(source, tmp_path / "direct.onnx")
    assert through(source, [suffix, ".onnx"]).read_bytes() == direct.read_bytes()
