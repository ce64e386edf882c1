"""What translation promises whatever the operators: interfaces, refusals, opsets and order."""

import numpy as np
import onnx
import pytest

from support import (
    ROOT,
    convert,
    ge_const,
    ge_data,
    ge_desc,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    read_ge,
    run,
)
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    onnx_refusal,
    onnx_to_ge,
    random_array,
    run_onnx,
)

X = random_array(2, 3)


def test_the_interface_and_metadata_come_back(tmp_path):
    model = onnx_model(
        """g (float[batch,3] b, float[batch,3] a, int64[?] unread)
           => (float[batch,3] z, float[batch,3] y, float[batch,3] a, float[2] w)
           { [a] y = Add(a, b)  [a] z = Relu(y) }""",
        w=np.ones(2, np.float32),
    )
    onnx.helper.set_model_props(model, {"labels": "cat,dog"})
    model.doc_string = "A model."
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert (back.graph.input, back.graph.output) == (model.graph.input, model.graph.output)
    assert (back.metadata_props, back.doc_string) == (model.metadata_props, "A model.")
    inputs = [X, X + 1, np.zeros(1, np.int64)]
    assert_same(
        run_onnx(back, inputs), [np.maximum(2 * X + 1, 0), 2 * X + 1, X + 1, np.ones(2, "f")]
    )


def test_an_unused_opset_import_is_not_written(tmp_path):
    model = onnx_model("g (float[2,3] x) => (float[2,3] y) { y = Relu(x) }", 17)
    model.opset_import.add(domain="com.microsoft", version=1)
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert [(o.domain, o.version) for o in back.opset_import] == [("", 17)]


def test_a_default_is_a_constant_in_ge_and_an_input_again_afterwards(tmp_path):
    text = "g (float[3] w, float[2,3] x) => (float[2,3] y) { y = Mul(x, w) }"
    model = onnx_model(text, w=np.array([1, 2, 3], np.float32))
    middle = assert_survives(model, [X], tmp_path)
    assert ge_ops(middle)["w"].type == "Const"
    back = ge_to_onnx(middle, tmp_path)
    assert back.graph.input == model.graph.input
    assert [tensor.name for tensor in back.graph.initializer] == ["w"]


def test_a_sparse_initializer_becomes_dense(tmp_path):
    model = onnx_model("g (float[2,3] x) => (float[2,3] y) { y = Add(x, w) }")
    values = onnx.numpy_helper.from_array(np.array([5, 7], np.float32), "w")
    indices = onnx.numpy_helper.from_array(np.array([[0, 1], [1, 2]]))
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [2, 3]))
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert_same(run_onnx(back, [X]), [X + np.array([[0, 5, 0], [0, 0, 7]], np.float32)])


CUSTOM = """<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
    g (float[2,3] x) => (float[2,3] y) <float[2,3] b> {
      [first] a = com.microsoft.Gelu(x)
      r = Relu(a)
      b = com.microsoft.Gelu(r)
      s = Sigmoid(b)
      y = com.microsoft.QuickGelu<alpha = 1.5>(s) }"""


def test_one_run_lists_every_refusal_and_not_their_consequences(tmp_path):
    lines = onnx_refusal(onnx_model(CUSTOM), tmp_path).splitlines()
    assert "3 nodes cannot be translated to GE" in lines[0]
    assert lines[1].startswith("  com.microsoft.Gelu (2 nodes, such as 'first' in graph 'g'): ")
    assert lines[2].startswith("  com.microsoft.QuickGelu (1 node, 'y' in graph 'g'): ")
    assert not (tmp_path / "out.air").exists()


def test_known_carries_onnx_nodes_and_they_come_back_runnable(tmp_path):
    model = onnx_model(CUSTOM)
    onnx.save(model, tmp_path / "in.onnx")
    result = run("convert", tmp_path / "in.onnx", tmp_path / "mixed.air", "--translate", "known")
    assert result.returncode == 0 and "com.microsoft.Gelu (2 nodes" in result.stderr
    types = [op.type for op in read_ge(tmp_path / "mixed.air").graph[0].op]
    assert "Sigmoid" in types and types.count("com.microsoft::Gelu") == 2
    back = convert(tmp_path / "mixed.air", tmp_path / "back.onnx")
    assert_same(run_onnx(back, [X]), run_onnx(model, [X]))


def test_known_carries_ge_nodes_and_they_come_back(tmp_path):
    odd = ge_op("odd", "Mystery", ["relu:0", "k:0"], [ge_desc([2, 3])], level=3, flags=[True])
    nodes = [ge_data("x", [2, 3]), ge_const("k", X), ge_op("relu", "Relu", ["x:0"]), odd]
    model = ge_model(*nodes, ge_op("y", "Tanh", ["odd:0"]), ge_output("y:0"))
    mixed = ge_to_onnx(model, tmp_path, "--translate", "known")
    kinds = [(node.domain, node.op_type) for node in mixed.graph.node]
    assert kinds == [("", "Relu"), ("ge", "Mystery"), ("", "Tanh")]
    back = ge_ops(read_ge(convert(tmp_path / "out.onnx", tmp_path / "back.air")))["odd"]
    assert (back.type, back.input, dict(back.attr)) == ("Mystery", odd.input, dict(odd.attr))


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"fusion_scope": 3}, "kernel fusion"),
        ({"_datadump_original_op_names": ["conv", "relu"]}, "kernel fusion"),
        ({"_ir_attr_names": ["ceiling"], "ceiling": 6.0}, "'ceiling' = 6.0 is not supported"),
    ],
)
def test_a_ge_node_that_means_more_than_its_type_is_refused(attributes, cause, tmp_path):
    assert cause in ge_refusal(ge_node_model("Relu", X, **attributes), tmp_path)


def test_a_negative_fusion_scope_marks_a_lone_operator(tmp_path):
    model = ge_to_onnx(ge_node_model("Relu", X, fusion_scope=-1), tmp_path)
    assert [node.op_type for node in model.graph.node] == ["Relu"]


def test_extra_inputs_and_contradicting_descriptors_are_refused(tmp_path):
    assert "input 1 is not supported" in ge_refusal(ge_node_model("Relu", X, X), tmp_path)
    wrong = ge_node_model("Relu", X, outputs=[ge_desc([3, 2])])
    assert "descriptor says float32[3,2]" in ge_refusal(wrong, tmp_path)


def test_an_unknown_onnx_attribute_is_refused(tmp_path):
    model = onnx_model("g (float[3] x) => (float[3] y) { y = Relu<ceiling = 6.0>(x) }")
    assert "'ceiling'" in onnx_refusal(model, tmp_path)


def test_ports_follow_their_names_and_wrappers_their_original_type(tmp_path):
    names = {"_input_name_key": ["x1", "x2"], "_input_name_value": [1, 0]}
    model = ge_node_model("FrameworkOp", X, X, original_type="Sub", **names)
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [X, 3 * X]), [2 * X])


def test_return_nodes_give_the_results_in_their_order(tmp_path):
    model = ge_model(
        ge_data("x", [2, 3]),
        ge_op("relu", "Relu", ["x:0"]),
        ge_op("second", "FrameworkOp", ["relu:0"], 0, original_type="_Retval", retval_index=1),
        ge_op("first", "_RetVal", ["x:0"], 0, retval_index=0),
    )
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [X]), [X, np.maximum(X, 0)])


def test_an_unknown_rank_asks_for_input_shape(tmp_path):
    model = ge_model(ge_data("a:b", [-2]), ge_op("y", "Relu", ["a:b:0"]), ge_output("y:0"))
    assert "--input-shape" in ge_refusal(model, tmp_path)
    result = ge_to_onnx(model, tmp_path, "--input-shape", "a:b:1~8,3")
    assert [dim.dim_value for dim in result.graph.output[0].type.tensor_type.shape.dim] == [0, 3]
    assert "no input 'c'" in ge_refusal(model, tmp_path, "--input-shape", "c:1")


def test_input_shape_fixes_a_named_size_everywhere(tmp_path):
    model = onnx_model("g (float[N,3] a, float[N,3] b) => (float[N,3] y) { y = Add(a, b) }")
    middle = onnx_to_ge(model, tmp_path, "--input-shape", "a:4,3")
    assert {tuple(d.shape.dim) for op in middle.graph[0].op for d in op.input_desc} == {(4, 3)}
    assert "cannot be [4,5]" in onnx_refusal(model, tmp_path, "--input-shape", "a:4,5")


@pytest.mark.parametrize("opset", range(7, 27))
def test_opset_picks_the_version(opset, tmp_path):
    example = ROOT / "examples/tiny_cnn.textproto"
    result = ge_to_onnx(
        read_ge(convert(example, tmp_path / "tiny.air")), tmp_path, "--opset", opset
    )
    assert [(o.domain, o.version) for o in result.opset_import] == [("", opset)]
    image = [random_array(2, 1, 8, 8)]
    assert_same(run_onnx(result, image), run_onnx(onnx.load(example), image))


def test_an_operator_that_needs_a_later_opset_says_which(tmp_path):
    model = ge_node_model("Erf", X)
    assert ge_to_onnx(model, tmp_path).opset_import[0].version == 21
    assert "Erf of opset 9" in ge_refusal(model, tmp_path, "--opset", 8)


def test_control_edges_order_the_onnx_nodes_and_come_back(tmp_path):
    model = ge_model(
        ge_data("x", [2, 3]),
        ge_op("late", "Relu", ["x:0", "barrier:-1"], _parallel_group="g"),
        ge_op("barrier", "NoOp", ["early:-1"], 0),
        ge_op("early", "Tanh", ["x:0"]),
        ge_output("late:0"),
    )
    names = [node.name for node in ge_to_onnx(model, tmp_path).graph.node]
    assert names == ["early", "barrier", "late"]
    back = ge_ops(read_ge(convert(tmp_path / "out.onnx", tmp_path / "back.air")))
    assert "barrier:-1" in back["late"].input and "early:-1" in back["barrier"].input
    assert back["late"].attr["_parallel_group"].s == b"g"


def test_a_cycle_is_reported_with_its_path(tmp_path):
    nodes = [ge_op("a", "Relu", ["b:0"]), ge_op("b", "Relu", ["a:0"]), ge_output("b:0")]
    assert "'a' -> 'b' -> 'a'" in ge_refusal(ge_model(*nodes), tmp_path)


def test_the_operators_page_is_current():
    assert run("operators").stdout == (ROOT / "docs/operators.md").read_text()


def test_every_output_list_and_end_of_a_part_gives_results(tmp_path):
    nodes = [ge_op("in", "PlaceHolder", [], [ge_desc([2, 3])]), ge_op("relu", "Relu", ["in:0"])]
    ends = [
        ge_op("neg", "Neg", ["in:0"]),
        ge_output("neg:0", name="cuts"),
        ge_op("e", "End", ["in:0"]),
    ]
    model = ge_to_onnx(ge_model(*nodes, ge_output("relu:0"), *ends), tmp_path)
    assert_same(run_onnx(model, [X]), [np.maximum(X, 0), -X, X])


def test_computed_shapes_are_followed_at_old_opsets_too(tmp_path):
    text = """g (float[2,3] x) => (float[?,?,?] y) {
        s = Shape(x)  n = Gather(s, zero)  u = Unsqueeze<axes = [0]>(n)
        t = Concat<axis = 0>(u, tail)  r = Reshape(x, t)  y = Softmax<axis = 2>(r) }"""
    model = onnx_model(text, 11, zero=np.array(0), tail=np.array([1, -1]))
    assert ge_ops(assert_survives(model, [X], tmp_path))["r"].output_desc[0].shape.dim == [2, 1, 3]


def test_input_names_that_a_ge_node_cannot_have_come_back(tmp_path):
    model = onnx_model(
        "g (float[3] xQQ, float[3] w) => (float[3] y) { [w] t = Neg(xQQ)  y = Add(t, w) }",
        w=X[0],
    )
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString().replace(b"QQ", b"\xff\x80"))
    convert(tmp_path / "in.onnx", tmp_path / "middle.air")
    back = onnx.load(convert(tmp_path / "middle.air", tmp_path / "back.onnx"))
    assert [value.name for value in back.graph.input] == [b"x\xff\x80", "w"]
