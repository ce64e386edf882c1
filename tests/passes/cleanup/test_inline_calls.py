import numpy as np
import pytest
from cleaning import cleaned, operators, refusal

from support import ge_const, ge_data, ge_desc, ge_graph, ge_model, ge_op, ge_output
from translation import assert_same, ge_to_onnx, onnx_model, random_array, run_onnx

HEADER = '<ir_version: 10, opset_import: ["": 21, "f": 1]>'
FUNCTION = '<domain: "f", opset_import: ["": 21, "f": 1]>'
X = random_array(4)


def test_references_take_the_calls_value_or_the_default_or_nothing(tmp_path):
    model = onnx_model(f"""{HEADER}
        g (float[4] x) => (float[4] a, float[4] b) {{
            a = f.outer<slope=0.5>(x)  b = f.outer(x) }}
        {FUNCTION} outer<slope>(x) => (y) {{
            t = f.inner<s: float=@slope>(x)  y = Elu<alpha: float=@slope>(t) }}
        {FUNCTION} inner<s: float=3.0>(x) => (y) {{
            c = Constant<value=bool {{1}}>()
            y = If(c) <then_branch=t () => (float[4] r) {{ r = LeakyRelu<alpha: float=@s>(x) }},
                       else_branch=e () => (float[4] q) {{ q = Neg(x) }}> }}""")
    result = cleaned(model, tmp_path, "inline-calls")
    assert not result.functions
    assert [opset.domain for opset in result.opset_import] == [""]
    expected = [np.where(X > 0, X, a * np.expm1(s * X)) for a, s in [(0.5, 0.5), (1, 3)]]
    assert_same(run_onnx(result, [X]), expected)
    assert cleaned(model, tmp_path, "inline-calls") == result


def test_overloads_are_told_apart(tmp_path):
    model = onnx_model(f"""{HEADER}
        g (float[4] x) => (float[4] a, float[4] b) {{ a = f.op:one(x)  b = f.op:two(x) }}
        <domain: "f", overload: "one", opset_import: ["": 21]> op(x) => (y) {{ y = Neg(x) }}
        <domain: "f", overload: "two", opset_import: ["": 21]> op(x) => (y) {{ y = Abs(x) }}""")
    result = cleaned(model, tmp_path, "merge-common-subexpressions", "inline-calls")
    assert operators(result.graph) == ["Neg", "Abs"]


def test_an_omitted_input_stays_omitted_inside_a_branch(tmp_path):
    model = onnx_model(f"""{HEADER}
        g (float[4] x, bool c) => (float[4] y) {{ y = f.clip(c, x) }}
        {FUNCTION} clip(c, x, low) => (y) {{
            y = If(c) <then_branch=t () => (float[4] r) {{ r = Clip(x, low) }},
                       else_branch=e () => (float[4] q) {{ q = Neg(x) }}> }}""")
    result = cleaned(model, tmp_path, "inline-calls")
    assert_same(run_onnx(result, [X, np.array(True)]), [X])


def older_function(body: str):
    return onnx_model(f"""{HEADER} g (float[4] x) => (float[4] y) {{ y = f.old(x) }}
        <domain: "f", opset_import: ["": 14, "ai.onnx.ml": 1]> old(x) => (y) {{ {body} }}""")


def test_imports_follow_and_another_version_must_mean_the_same(tmp_path):
    model = older_function("t = Relu(x)  y = ai.onnx.ml.Binarizer(t)")
    result = cleaned(model, tmp_path, "inline-calls")
    assert {o.domain: o.version for o in result.opset_import} == {"": 21, "ai.onnx.ml": 1}
    message = refusal(older_function("y = ReduceMax<axes=[0]>(x)"), tmp_path, "inline-calls")
    assert "(ReduceMax): its function imports opset 14" in message


def test_a_graph_as_an_attribute_is_refused(tmp_path):
    model = onnx_model(f"""{HEADER}
        g (bool c) => (bool y) {{ y = f.twice<b=t () => (bool r) {{ r = Not(c) }}>(c) }}
        {FUNCTION} twice<b>(c) => (y) {{
            y = If<then_branch: graph=@b, else_branch: graph=@b>(c) }}""")
    assert "passes a graph" in refusal(model, tmp_path, "inline-calls")


@pytest.mark.parametrize("owner", ["PartitionedCall", "If"])
def test_ge_results_go_to_the_outputs_that_their_descriptors_name(tmp_path, owner):
    results = [ge_desc([4], _parent_node_index=i) for i in (1, 0)]
    body = ge_graph(
        ge_data("p", [4], _parent_node_index=1),
        ge_op("n", "Neg", ["p:0"], [ge_desc([4])]),
        ge_op("out", "NetOutput", ["n:0", "p:0"], 0, input_descs=results),
        name="body",
    )
    model = ge_model(
        ge_data("x", [4]),
        ge_const("c", np.array([False])),
        ge_op("call", owner, ["c:0", "x:0"], [ge_desc([4])] * 2, subgraphs=["body"]),
        ge_output("call:0", "call:1"),
        subgraphs=[body],
    )
    result = ge_to_onnx(model, tmp_path, "--passes", "inline-calls,fold-conditions")
    assert_same(run_onnx(result, [X]), [X, -X])
    assert all(value.name.startswith("call") for value in result.graph.output)
