"""Clean-up of models whose bindings, captures or effects are easy to overlook."""

import numpy as np
import pytest
from cleaning import PASSES, cleaned, operators

from support import (
    convert,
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
from translation import onnx_model, random_array

IMPORTS = 'opset_import: ["": 21, "f": 1]'
MODELS = {
    "dead captures between live ones": """g (bool c, float[2] x) => (float[2] y) {
        a = Neg(x)  b = Abs(x)  d = Exp(x)  e = Neg(x)
        y = If<then_branch=t () => (float[2] r) { dead = Add(a, d)
                 r = If<then_branch=tt () => (float[2] s) { gone = Neg(a)  s = Sub(b, e) },
                        else_branch=te () => (float[2] s) { s = Identity(x) }>(c) },
               else_branch=o () => (float[2] r) { r = Sub(e, b) }>(c) }""",
    "a function that returns one value twice": f"""
        g (bool c, float[2] x) => (float[2] y, float[2] z) {{ y, z = f.twice(x) }}
        <domain: "f", {IMPORTS}> twice(a) => (p, q) {{ p = Identity(a)  q = Identity(p) }}""",
    "an omitted input that a branch captures": f"""g (bool c, float[2] x) => (float[2] y) {{
        top = Constant<value_float=0.1>()  y = f.clip(c, x, "", top) }}
        <domain: "f", {IMPORTS}> clip(c, a, low, high) => (p) {{
        p = If<then_branch=t () => (float[2] r) {{ r = Clip(a, low, high) }},
               else_branch=o () => (float[2] r) {{ r = Neg(a) }}>(c) }}""",
    "a constant branch in a loop": """g (bool c, float[2] x) => (float[2] y, float[3,2] all) {
        n = Constant<value_int=3>()  yes = Constant<value=bool {1}>()
        y, all = Loop<body=b (int64 i, bool go, float[2] v) => (bool on, float[2] w, float[2] s) {
            on = Identity(go)
            w, s = If<then_branch=t () => (float[2] p, float[2] q) { p = Add(v, x)  q = Add(v, x) },
                      else_branch=o () => (float[2] p, float[2] q) { p = Neg(v)  q = Neg(x) }>(yes)
        }>(n, c, x) }""",
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("passes", [PASSES, PASSES[::-1]], ids=["forwards", "backwards"])
def test_outputs_stay_the_same(tmp_path, name, passes):
    model = onnx_model(f"<ir_version: 10, {IMPORTS}> {MODELS[name]}")
    cleaned(model, tmp_path, *passes, inputs=[np.array(True), random_array(2)])


def test_two_calls_that_draw_numbers_stay_two(tmp_path):
    model = onnx_model(f"""<ir_version: 10, {IMPORTS}>
        g (float[2] x) => (float[2] y) {{ a = f.draw(x)  b = f.draw(x)  y = Sub(a, b) }}
        <domain: "f", {IMPORTS}> draw(v) => (r) {{ r = RandomUniformLike(v) }}""")
    result = cleaned(model, tmp_path, *PASSES[::-1], *PASSES)
    assert operators(result.graph).count("RandomUniformLike") == 2


def cleaned_ge(model, folder, name):
    source = write_ge(model, folder / "in.air")
    return ge_ops(read_ge(convert(source, folder / "out.air", "--passes", name)))


def test_return_nodes_fill_the_outputs_that_they_are_bound_to(tmp_path):
    body = ge_graph(
        ge_data("d", _parent_node_index=0),
        ge_op("neg", "Neg", ["d:0"]),
        ge_op("abs", "Abs", ["d:0"]),
        ge_op("r0", "_RetVal", ["neg:0"], retval_index=0, _parent_node_index=1),
        ge_op("r1", "_RetVal", ["abs:0"], retval_index=1, _parent_node_index=0),
        name="f",
    )
    model = ge_model(
        ge_data("x"),
        ge_op("call", "PartitionedCall", ["x:0"], 2, subgraphs=["f"]),
        ge_op("sub", "Sub", ["call:0", "call:1"]),
        ge_output("sub:0"),
        subgraphs=[body],
    )
    assert cleaned_ge(model, tmp_path, "inline-calls")["sub"].input == ["call/abs:0", "call/neg:0"]


def test_a_value_that_is_overwritten_in_place_is_not_shared(tmp_path):
    in_place = ge_desc()
    in_place.reuse_input = True
    model = ge_model(
        ge_data("x"),
        ge_op("a", "Neg", ["x:0"]),
        ge_op("b", "Neg", ["x:0"]),
        ge_op("relu", "Relu", ["a:0"], [in_place]),
        ge_op("sum", "Add", ["relu:0", "b:0"]),
        ge_output("sum:0"),
    )
    assert {"a", "b"} <= set(cleaned_ge(model, tmp_path, "merge-common-subexpressions"))
