"""Subgraphs, functions and variables, in both directions."""

import numpy as np
import onnx
import pytest

from support import convert, ge_const, ge_data, ge_desc, ge_graph, ge_model, ge_op, ge_output
from translation import (
    assert_same,
    assert_survives,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    onnx_refusal,
    random_array,
    run_onnx,
)

X = np.array([1.0, -2.0, 3.0], np.float32)


def scalar(value, dtype):
    return np.array(value, dtype)


@pytest.mark.parametrize("flags", [(a, b) for a in (False, True) for b in (False, True)])
def test_nested_if_captures_at_any_depth_and_takes_a_list_as_condition(flags, tmp_path):
    model = onnx_model(
        """g (bool[1] p, bool q, float[N] x) => (float[N] y) {
             y = If(p) <
               then_branch = t () => (float[N] a) {
                 a = If(q) <then_branch = tt () => (float[N] b) { b = Mul(x, w) },
                            else_branch = te () => (float[N] c) { c = Identity(x) }> },
               else_branch = e () => (float[N] d) { d = Relu(x) }> }""",
        w=np.array([2], np.float32),
    )
    middle = assert_survives(model, [np.array([flags[0]]), np.array(flags[1]), X], tmp_path)
    conditions = [op.input_desc[0] for g in middle.graph for op in g.op if op.type == "If"]
    assert [list(desc.shape.dim) for desc in conditions] == [[], []]


@pytest.mark.parametrize("trips", [0, 1, 3, 50])
@pytest.mark.parametrize("size", ["3", "N"])
def test_loop_with_captures_scan_outputs_and_an_early_exit(trips, size, tmp_path):
    model = onnx_model(
        f"""g (int64 n, bool[1] go, float[{size}] x) => (float[{size}] y, float[?,{size}] all) {{
              y, all = Loop(n, go, x) <body = b (int64 i, bool[1] c, float[{size}] v)
                                              => (bool[1] more, float[{size}] w, float[{size}] s) {{
                w = Add(v, x)
                s = Mul(w, w)
                more = Less(i, four) }}> }}""",
        four=np.array([4]),
    )
    assert_survives(model, [scalar(trips, np.int64), np.array([True]), X], tmp_path)


def test_loop_whose_value_grows_does_not_keep_its_first_size(tmp_path):
    model = onnx_model(
        """g (int64 n, float[3] x) => (float[?] y, int64[?,1] sizes) {
             y, sizes = Loop(n, "", x) <body = b (int64 i, bool c, float[?] v)
                                               => (bool d, float[?] w, int64[1] s) {
               d = Identity(c)
               s = Shape(v)
               w = Concat<axis = 0>(v, x) }> }"""
    )
    assert_survives(model, [scalar(3, np.int64), X], tmp_path)


def test_scan_follows_axes_and_directions(tmp_path):
    model = onnx_model(
        """g (float[2] h, float[2,T] a, float[T,2] b) => (float[2] last, float[2,T] all) {
             last, all = Scan(h, a, b) <num_scan_inputs = 2, scan_input_axes = [-1, 0],
                 scan_input_directions = [1, 0], scan_output_axes = [1],
                 scan_output_directions = [1],
                 body = s (float[2] v, float[2] p, float[2] q) => (float[2] w, float[2] o) {
                   m = Mul(v, p)
                   w = Add(m, q)
                   o = Tanh(w) }> }"""
    )
    assert_survives(model, [random_array(2), random_array(2, 5), random_array(5, 2)], tmp_path)


FUNCTIONS = """<ir_version: 10, opset_import: ["": 21, "my": 1]>
    g (float[3] x) => (float[3] y) { t = my.Outer<slope = 0.5>(x)  y = my.Outer(t) }
    <domain: "my", opset_import: ["": 21, "my": 1]>
    Outer <slope: float = 0.25> (a) => (b) { b = my.%s<slope: float = @slope>(a) }
    <domain: "my", opset_import: ["": 21]>
    Inner <slope> (a) => (b) { b = LeakyRelu<alpha: float = @slope>(a) }"""


def test_nested_functions_are_inlined_with_their_attributes_and_defaults(tmp_path):
    middle = assert_survives(onnx_model(FUNCTIONS % "Inner"), [X], tmp_path)
    slopes = [op.attr["negative_slope"].f for op in middle.graph[0].op if op.type == "LeakyRelu"]
    assert slopes == [0.5, 0.25]


def test_a_function_that_calls_itself_is_refused(tmp_path):
    assert "'Outer' calls itself" in onnx_refusal(onnx_model(FUNCTIONS % "Outer"), tmp_path)


def argument(name, parent_index, shape=(3,), dtype="float32"):
    return ge_data(name, shape, dtype, _parent_node_index=parent_index)


def adding(name, amount, parent_index=1):
    constant = ge_const("k", scalar(amount, np.float32))
    total = ge_op("sum", "Add", ["a:0", "k:0"])
    return ge_graph(argument("a", parent_index), constant, total, ge_output("sum:0"), name=name)


def choosing(op_type, selector, branches):
    inputs = [ge_data("p", selector.shape, selector.dtype), ge_data("x", [3], index=1)]
    node = ge_op("node", op_type, ["p:0", "x:0"], subgraphs=[b.name for b in branches])
    return ge_model(*inputs, node, ge_output("node:0"), subgraphs=branches)


@pytest.mark.parametrize(
    ("condition", "added"),
    [
        (scalar(False, bool), 2),
        (scalar(True, bool), 1),
        (scalar(-3, np.int32), 1),
        (scalar(0, np.float32), 2),
        (np.array([False]), 1),
        (np.zeros(0, bool), 2),
    ],
)
def test_ge_if_has_its_own_idea_of_truth(condition, added, tmp_path):
    model = choosing("If", condition, [adding("then", 1), adding("else", 2)])
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [condition, X]), [X + added])


def test_ge_case_takes_the_last_branch_for_an_index_out_of_range(tmp_path):
    branches = [adding(f"branch{i}", 10 * i) for i in range(5)]
    model = ge_to_onnx(choosing("Case", scalar(0, np.int32), branches), tmp_path)
    for index, branch in [(0, 0), (1, 1), (2, 2), (3, 3), (4, 4), (5, 4), (-1, 4)]:
        assert_same(run_onnx(model, [scalar(index, np.int32), X]), [X + 10 * branch])


def test_ge_call_binds_results_by_their_descriptors(tmp_path):
    bound = [ge_desc([3], _parent_node_index=1), ge_desc([3], _parent_node_index=0)]
    results = ge_op("out", "NetOutput", ["a:0", "relu:0"], 0, input_descs=bound)
    body = ge_graph(argument("a", 0), ge_op("relu", "Relu", ["a:0"]), results, name="f")
    call = ge_op("call", "PartitionedCall", ["x:0"], 2, subgraphs=["f"])
    model = ge_model(ge_data("x", [3]), call, ge_output("call:0", "call:1"), subgraphs=[body])
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [X]), [np.maximum(X, 0), X])


@pytest.mark.parametrize(
    "flags", [[], ["--passes", "lower-control-flow"]], ids=["direct", "lowered"]
)
def test_return_nodes_bind_results_by_their_attribute(flags, tmp_path):
    def branch(name):
        returns = [
            ge_op(f"r{i}", "_RetVal", [source], 0, retval_index=i, _parent_node_index=1 - i)
            for i, source in enumerate(["neg:0", "relu:0"])
        ]
        nodes = [ge_op("neg", "Neg", ["a:0"]), ge_op("relu", "Relu", ["a:0"])]
        return ge_graph(argument("a", 1), *nodes, *returns, name=name)

    inputs = [ge_data("p", [], bool), ge_data("x", [3], index=1)]
    node = ge_op("node", "If", ["p:0", "x:0"], 2, subgraphs=["yes", "no"])
    branches = [branch("yes"), branch("no")]
    model = ge_model(*inputs, node, ge_output("node:0", "node:1"), subgraphs=branches)
    actual = run_onnx(ge_to_onnx(model, tmp_path, *flags), [scalar(True, bool), X])
    assert_same(actual, [np.maximum(X, 0), -X])


@pytest.mark.parametrize(("start", "expected"), [(1, 128), (100, 100)])
def test_ge_while_tests_before_each_pass(start, expected, tmp_path):
    # These subgraphs have only `index`, as GE's API leaves them.
    arguments = [ge_data("v", [], "int32", 0), ge_data("limit", [], "int32", 1)]
    less = ge_op("less", "Less", ["v:0", "limit:0"])
    twice = ge_op("twice", "Add", ["v:0", "v:0"])
    subgraphs = [
        ge_graph(*arguments, less, ge_output("less:0"), name="cond"),
        ge_graph(*arguments, twice, ge_output("twice:0", "limit:0"), name="body"),
    ]
    loop = ge_op("loop", "While", ["v:0", "limit:0"], 2, subgraphs=["cond", "body"])
    model = ge_to_onnx(
        ge_model(*arguments, loop, ge_output("loop:0"), subgraphs=subgraphs), tmp_path
    )
    inputs = [scalar(start, np.int32), scalar(100, np.int32)]
    assert_same(run_onnx(model, inputs), [scalar(expected, np.int32)])


@pytest.mark.parametrize("bounds", [(0, 5, 2), (7, 0, -3), (4, 4, 1)])
def test_ge_for_counts_in_either_direction(bounds, tmp_path):
    total = ge_op("sum", "Add", ["i:0", "v:0"])
    arguments = [argument("i", 0, [], "int32"), argument("v", 3, [], "int32")]
    body = ge_graph(*arguments, total, ge_output("sum:0"), name="body")
    inputs = [ge_data(name, [], "int32", i) for i, name in enumerate("abcd")]
    loop = ge_op("loop", "For", ["a:0", "b:0", "c:0", "d:0"], subgraphs=["body"])
    model = ge_to_onnx(ge_model(*inputs, loop, ge_output("loop:0"), subgraphs=[body]), tmp_path)
    actual = run_onnx(model, [scalar(n, np.int32) for n in (*bounds, 100)])
    assert_same(actual, [scalar(100 + sum(range(*bounds)), np.int32)])


def test_a_variable_that_is_only_read_becomes_an_input(tmp_path):
    nodes = [ge_data("x", [3]), ge_op("w", "Variable", [], [ge_desc([3])])]
    model = ge_to_onnx(
        ge_model(*nodes, ge_op("y", "Mul", ["x:0", "w:0"]), ge_output("y:0")), tmp_path
    )
    assert [value.name for value in model.graph.input] == ["x", "w"]
    assert_same(run_onnx(model, [X, X + 1]), [X * (X + 1)])
    written = ge_model(*nodes, ge_op("y", "Assign", ["w:0", "x:0"]), ge_output("y:0"))
    assert "writes to a variable" in ge_refusal(written, tmp_path)


def updating(reader_inputs, update_controls=()):
    return ge_model(
        ge_data("x", [3]),
        ge_const("where", np.array([[1]])),
        ge_const("what", np.array([9], np.float32)),
        ge_op("reader", "Relu", reader_inputs),
        ge_op("update", "ScatterNdUpdate", ["x:0", "where:0", "what:0", *update_controls]),
        ge_output("reader:0", "update:0"),
    )


def test_readers_of_a_value_updated_in_place_see_it_as_control_edges_say(tmp_path):
    updated = np.array([1, 9, 3], np.float32)
    before = ge_to_onnx(updating(["x:0"], ["reader:-1"]), tmp_path)
    assert_same(run_onnx(before, [X]), [np.maximum(X, 0), updated])
    after = ge_to_onnx(updating(["x:0", "update:-1"]), tmp_path)
    assert_same(run_onnx(after, [X]), [updated, updated])
    assert "no edge says which comes first" in ge_refusal(updating(["x:0"]), tmp_path)


@pytest.mark.parametrize("second, read", [("first:0", "x:0"), ("x:0", "first:0")])
def test_a_second_update_of_memory_that_has_two_names_is_refused(second, read, tmp_path):
    model = ge_model(
        ge_data("x", [3]),
        ge_const("where", np.array([[1]])),
        ge_const("what", np.array([9], np.float32)),
        ge_op("first", "ScatterNdUpdate", ["x:0", "where:0", "what:0"]),
        ge_op("second", "ScatterNdAdd", [second, "where:0", "what:0", "first:-1"]),
        ge_op("reader", "Relu", [read, "second:-1"]),
        ge_output("reader:0"),
    )
    assert "of an earlier update" in ge_refusal(model, tmp_path)


def nested_scanning_loops(depth):
    text = f"w{depth} = Neg(x)"
    for k in range(depth, 0, -1):
        text = f"""all{k} = Loop(n, go) <body = b{k} (int64 i{k}, bool c{k})
                                         => (bool d{k}, float[3] w{k}) {{
                     d{k} = Identity(c{k})  {text} }}>
                   w{k - 1} = ReduceSum<keepdims = 0>(all{k}, axes)"""
    return onnx_model(
        f"g (int64 n, bool go, float[3] x) => (float[3] w0) {{ {text} }}", axes=np.array([0])
    )


def test_nested_loops_with_scan_outputs_do_not_take_exponential_time(tmp_path):
    assert_survives(nested_scanning_loops(3), [scalar(2, np.int64), np.array(True), X], tmp_path)
    onnx.save(nested_scanning_loops(25), tmp_path / "deep.onnx")
    convert(tmp_path / "deep.onnx", tmp_path / "deep.air", timeout=30)
    convert(tmp_path / "deep.air", tmp_path / "back.onnx", timeout=30)


def test_loop_with_only_a_trip_count(tmp_path):
    model = onnx_model(
        """g (int64 n, float[3] x) => (float[?,3] y) {
             y = Loop(n, "") <body = b (int64 i, bool c) => (bool d, float[3] s) {
               d = Identity(c)  s = Neg(x) }> }"""
    )
    assert_survives(model, [scalar(2, np.int64), X], tmp_path)


def test_a_loop_body_need_not_be_valid_for_the_empty_value_that_it_replaces(tmp_path):
    model = onnx_model(
        """g (int64 n, float[3] x) => (float[?] y) {
             y = Loop(n, "", empty) <body = b (int64 i, bool c, float[?] v)
                                            => (bool d, float[?] w) {
               d = Identity(c)
               is_later = Cast<to = 9>(i)
               w = If(is_later) <then_branch = t () => (float[?] a) { a = Add(v, x) },
                                 else_branch = e () => (float[?] f) { f = Identity(x) }> }> }""",
        empty=np.zeros(0, np.float32),
    )
    assert_survives(model, [scalar(3, np.int64), X], tmp_path)


@pytest.mark.parametrize("limit_type", ["Const", "Variable"])
def test_an_absent_value_in_a_loop_condition_becomes_one_input(limit_type, tmp_path):
    condition = ge_graph(
        argument("a", 0, ()),
        ge_op("limit", limit_type),
        ge_op("less", "Less", ["a:0", "limit:0"]),
        ge_output("less:0"),
        name="cond",
    )
    body = ge_graph(
        argument("b", 0, ()),
        ge_op("twice", "Add", ["b:0", "b:0"]),
        ge_output("twice:0"),
        name="body",
    )
    model = ge_model(
        ge_data("x"),
        ge_op("loop", "While", ["x:0"], subgraphs=["cond", "body"]),
        ge_output("loop:0"),
        subgraphs=[condition, body],
    )
    inputs = [scalar(1, np.float32), scalar(5, np.float32)]
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), inputs), [scalar(8, np.float32)])


def test_a_sequence_that_a_loop_fills_has_the_rank_of_its_items(tmp_path):
    model = onnx_model(
        """g (int64 n, float[2,3] x) => (float[?,?] y) {
             none = SequenceEmpty()
             all, last = Loop(n, "", none, x) <body = b (int64 i, bool c, seq(float[]) s, float[] v)
                                                    => (bool d, seq(float[]) t, float[] w) {
               d = Identity(c)
               t = SequenceInsert(s, v)
               w = Concat<axis = 0>(v, x) }>
             joined = ConcatFromSequence<axis = 0>(all)
             y = Transpose(joined) }"""
    )
    assert_survives(model, [scalar(3, np.int64), random_array(2, 3)], tmp_path)
