import numpy as np
import onnx
from cleaning import cleaned, refusal

from translation import onnx_model


def inferred(text, folder, **weights) -> dict[str, str]:
    """The types that the result declares, in the root and one level down."""
    root = cleaned(onnx_model(text, **weights), folder, "infer-shapes").graph
    graphs = [root, *(attribute.g for node in root.node for attribute in node.attribute)]
    values = [value for graph in graphs for value in [*graph.value_info, *graph.output]]
    return {value.name: onnx.helper.printable_type(value.type) for value in values}


def test_follows_names_and_computed_shapes(tmp_path):
    text = """g (float[N,6] x) => (float[?,?,?] y) {
        n = Shape<end=1>(x)  s = Concat<axis=0>(n, tail)  y = Reshape(x, s) }"""
    types = inferred(text, tmp_path, tail=np.array([2, 3]))
    assert types == {"n": "INT64, 1", "s": "INT64, 3", "y": "FLOAT, Nx2x3"}


def test_a_default_is_no_constant(tmp_path):
    text = "g (float[6] x, int64[2] s) => (float[?,?] y) { y = Reshape(x, s) }"
    assert inferred(text, tmp_path, s=np.array([2, 3])) == {"y": "FLOAT, ?x?"}


def test_an_if_has_what_its_branches_share(tmp_path):
    text = """g (bool c, float[2,3] x) => (float[?,?] y) {
        y = If(c) <then_branch=t () => (a) { a = Concat<axis=0>(x, x) },
                   else_branch=e () => (b) { b = Neg(x) }> }"""
    assert inferred(text, tmp_path) == {"a": "FLOAT, 4x3", "b": "FLOAT, 2x3", "y": "FLOAT, ?x3"}


def test_a_loop_may_change_the_shape_that_it_carries(tmp_path):
    text = """g (int64 n, float[2] x) => (float[?] y, float[?,?] z) {
        y, z = Loop(n, "", x) <body=b (i, c, s) => (d, t, u) {
            d = Identity(c)  t = Concat<axis=0>(s, x)  u = Neg(x) }> }"""
    types = inferred(text, tmp_path)
    assert (types["t"], types["y"], types["z"]) == ("FLOAT", "FLOAT, ?", "FLOAT, ?x2")


def test_a_scan_slices_and_stacks_along_its_axes(tmp_path):
    text = """g (float[2] s, float[2,T] x) => (float[?] y, float[?,?] z) {
        y, z = Scan<num_scan_inputs=1, scan_input_axes=[-1], body=b (p, q) => (t, u) {
            t = Add(p, q)  u = Concat<axis=0>(q, q) }>(s, x) }"""
    types = inferred(text, tmp_path)
    assert (types["y"], types["z"]) == ("FLOAT, 2", "FLOAT, Tx4")


def test_each_call_of_a_function_has_its_own_types(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 21, "f": 1]>
        g (float[2,3] x) => (float[?,?] a, float[?,?] b) {
            a = f.twice(x)  b = f.twice<along=1>(a) }
        <domain: "f", opset_import: ["": 21]>
        twice<along: int=0>(x) => (y) { y = Concat<axis: int=@along>(x, x) }"""
    assert inferred(text, tmp_path) == {"a": "FLOAT, 4x3", "b": "FLOAT, 4x6"}


def test_goes_on_after_an_unknown_operator_where_the_file_declares_its_type(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 21, "my": 1]>
        g (float[2] x) => (float[?] y) <float[5] c> {
            a = my.Op(x)  b = Neg(a)  c = my.Op(b)  y = Neg(c) }"""
    assert inferred(text, tmp_path) == {"c": "FLOAT, 5", "y": "FLOAT, 5"}


def test_a_wrong_declaration_is_refused(tmp_path):
    model = onnx_model("g (float[2] x) => (float[3] y) { y = Neg(x) }")
    message = refusal(model, tmp_path, "infer-shapes")
    assert "node 'y' (Neg): output 0 is declared as float32[3] but is float32[2]" in message
