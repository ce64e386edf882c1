"""convert --group, and parallel-group on ONNX models."""

import itertools

import onnx
import onnx.parser
import pytest

from support import carry, convert, fails, ge_data, ge_model, ge_op, ge_ops, read_ge, write_ge

MODEL = """
<ir_version: 10, opset_import: ["": 21]>
main (float[2] x, bool c) => (float[2] y) <float[2] net_w = {1, 2}> {
  [net_a] a = Relu(x)
  [other] o = Abs(x)
  net_b = Mul(x, net_w)
  [choice] i = If(c) <
    then_branch = yes () => (float[2] t) {
      [net_c] t1 = Neg(o)
      [net_d] t2 = Sigmoid(o)
      t = Add(t1, t2)
    },
    else_branch = no () => (float[2] e) { e = Tanh(o) }
  >
  y = Sum(a, net_b, i)
}
"""
ORDER = ("--group", "g=^net_", "--passes", "parallel-group")


@pytest.fixture
def source(tmp_path):
    onnx.save(onnx.parser.parse_model(MODEL), tmp_path / "in.onnx")
    return tmp_path / "in.onnx"


def names_in_order(graph, wanted):
    return [name for node in graph.node if (name := node.name or node.output[0]) in wanted]


def control_edges(model):
    ops = [op for graph in model.graph for op in graph.op]
    return {(edge[:-3], op.name) for op in ops for edge in op.input if edge.endswith(":-1")}


def test_the_order_shows_in_onnx_and_comes_back_as_control_edges(source, tmp_path):
    ordered = convert(source, tmp_path / "ordered.onnx", *ORDER)
    onnx.checker.check_model(ordered, full_check=True)
    graph = onnx.load(ordered).graph
    branch = next(a.g for node in graph.node for a in node.attribute if a.name == "then_branch")
    outer = names_in_order(graph, {"net_a", "net_b", "choice"})
    inner = names_in_order(branch, {"net_c", "net_d"})
    expected = {*itertools.pairwise(outer), *itertools.pairwise(inner)}
    assert len(expected) == 3
    assert control_edges(read_ge(convert(ordered, tmp_path / "later.air"))) == expected
    assert control_edges(read_ge(convert(source, tmp_path / "direct.air", *ORDER))) == expected


def test_tags_survive_without_the_pass(source, tmp_path):
    tagged = convert(source, tmp_path / "tagged.onnx", "--group", "g=_[ab]$", "--group", "=other")
    model = read_ge(convert(tagged, tmp_path / "tagged.air"))
    ops = [op for op in model.graph[0].op if "_parallel_group" in op.attr]
    groups = {op.name: op.attr["_parallel_group"].s for op in ops}
    assert groups == {"net_a": b"g", "net_b": b"g", "other": b""}
    assert not control_edges(model)


def test_tags_ge_nodes(tmp_path):
    model = ge_model(ge_data("x"), ge_op("a=1", "Relu", ["x:0"]), ge_op("b", "Abs", ["x:0"]))
    source = write_ge(model, tmp_path / "in.air")
    rules = ("--group", "g=a=1{1,2}", "--group", "g=a|b")
    ops = ge_ops(read_ge(carry(source, tmp_path / "out.air", *rules)))
    assert [name for name, op in ops.items() if "_parallel_group" in op.attr] == ["a=1", "b"]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (["net"], "'net' is not of the form NAME=REGEX"),
        (["g=("], "'g=(' has a bad expression"),
        (["g=net", "h=absent"], "'h=absent' matches no node"),
        (["g=net_w"], "matches no node"),
        (["g=net", "h=net_c"], "node 'net_c' (Neg): it would be in two groups, 'g' and 'h'"),
    ],
)
def test_bad_rules_write_nothing(rules, message, source, tmp_path):
    flags = [word for rule in rules for word in ("--group", rule)]
    assert message in fails(source, tmp_path / "out.onnx", *flags)
    assert not (tmp_path / "out.onnx").exists()
