"""Raising and lowering, judged by ONNX Runtime and by an interpreter of dataflow."""

import numpy as np
import onnx
import pytest
from dataflow import interpret
from programs import DataflowWriter, FunctionalWriter, RandomProgram

from support import (
    carry,
    convert,
    fails,
    ge_const,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_output,
    read_ge,
    write_ge,
)
from translation import (
    assert_same,
    check_compilable,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    onnx_to_ge,
    random_array,
    run_onnx,
    session,
)

RAISE = "raise-control-flow"
LOWER = "lower-control-flow"
STREAMS = "next-iteration,merge-to-stream-merge,switch-to-stream-switch,attach-stream-label"
DATAFLOW = {"Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond"}


def ints(*numbers):
    return [np.array(number, np.int32) for number in numbers]


FEEDS = [[*ints(a, b), np.array(p)] for a, b, p in [(2, 5, True), (3, -4, False), (-1, 0, True)]]


def after_passes(model, passes, folder):
    return read_ge(convert(write_ge(model, folder / "a.air"), folder / "b.air", "--passes", passes))


def types_in(model):
    return {op.type for graph in model.graph for op in graph.op}


def run_all(model, folder, feeds=FEEDS):
    runner = session(ge_to_onnx(model, folder))
    names = [value.name for value in runner.get_inputs()]
    return [runner.run(None, dict(zip(names, feed, strict=True))) for feed in feeds]


def assert_lowers(model, folder, feeds=FEEDS):
    expected = run_all(model, folder, feeds)
    lowered = after_passes(model, LOWER, folder)
    assert_same([interpret(lowered, feed)[0] for feed in feeds], expected)
    assert_same(run_all(lowered, folder, feeds), expected)
    return expected


def assert_raises(model, folder):
    expected = [interpret(model, feed)[0] for feed in FEEDS]
    assert_same(run_all(model, folder), expected)
    return expected


@pytest.mark.parametrize("seed", range(12))
def test_random_nest_computes_the_same_in_every_form(seed, tmp_path):
    functional = assert_lowers(RandomProgram(FunctionalWriter(), seed).model, tmp_path)
    assert_same(assert_raises(RandomProgram(DataflowWriter(), seed).model, tmp_path), functional)


@pytest.mark.parametrize("seed", range(100, 110))
def test_side_effects_happen_as_often_in_every_form(seed, tmp_path):
    dataflow = RandomProgram(DataflowWriter(), seed, prints=True).model
    raised = after_passes(dataflow, RAISE, tmp_path)
    assert not types_in(raised) & DATAFLOW
    for model in (raised, RandomProgram(FunctionalWriter(), seed, prints=True).model):
        lowered = after_passes(model, LOWER, tmp_path)
        for feed in FEEDS:
            assert interpret(lowered, feed) == interpret(dataflow, feed)


def int_model(text: str):
    """A line is "name Type inputs...". The inputs are a, b and p; a number is a Const."""
    ops = [ge_data("a", (), "int32", 0), ge_data("b", (), "int32", 1), ge_data("p", (), "bool", 2)]
    for name, op_type, *inputs in map(str.split, text.strip().splitlines()):
        inputs = [source if ":" in source else source + ":0" for source in inputs]
        if op_type.isdigit():
            ops.append(ge_const(name, *ints(int(op_type))))
            ops[-1].input.extend(inputs)
            continue
        count = {"Switch": 2, "Merge": 2, "NetOutput": 0, "Print": 0}.get(op_type, 1)
        desc = ge_desc((), "bool" if op_type in ("Less", "LoopCond") else "int32")
        enter = {"frame_name": "f", "is_constant": op_type == "Invariant"}
        is_enter = op_type in ("Enter", "Invariant")
        op_type = "Enter" if is_enter else op_type
        ops.append(ge_op(name, op_type, inputs, [desc] * count, **(enter if is_enter else {})))
    return ge_model(*ops)


COUNT_TO_B = """
    enter Enter a
    limit Invariant b
    i Merge enter next
    less Less i limit
    go LoopCond less
    s Switch i go
    body Identity s:1
    one 1 body:-1
    sum Add body one
    next NextIteration sum"""

UNUSUAL_FORMS = {
    "merge of three with its index": """
        s Switch a p
        q Less b a
        t Switch s:0 q
        n Neg t:0
        m Merge t:1 s:1 n
        out NetOutput m m:1""",
    "conditionals in a row that share a pivot, a Switch and a constant": """
        pivots Switch p p
        pivot Identity pivots:1
        k 7 pivot:-1
        s Switch a p
        x Add s:1 k
        m Merge s:0 x
        between Mul m b
        t Switch between p
        y Mul t:1 k
        z Sub t:0 s:0
        n Merge z y
        out NetOutput n""",
    "index of a loop's Merge": COUNT_TO_B
    + """
        t Switch i:1 go
        exit Exit t
        out NetOutput exit""",
    "the test's values go to the body and the Exit": COUNT_TO_B
    + """
        square Mul i i
        t Switch square go
        last Neg t:0
        exit Exit last
        enter2 Enter b
        total Merge enter2 next2
        u Switch total go
        more Add u:1 square
        next2 NextIteration more
        exit2 Exit u
        out NetOutput exit exit2""",
}


@pytest.mark.parametrize("form", UNUSUAL_FORMS)
def test_unusual_form_is_raised(form, tmp_path):
    assert_raises(int_model(UNUSUAL_FORMS[form]), tmp_path)


def test_effect_in_a_loops_test_happens_once_more_than_the_body(tmp_path):
    text = UNUSUAL_FORMS["the test's values go to the body and the Exit"] + "\nshow Print square"
    model = int_model(text)
    again = after_passes(model, f"{RAISE},{LOWER}", tmp_path)
    assert interpret(again, FEEDS[0])[1] == interpret(model, FEEDS[0])[1] == [4, 9, 16, 25]


def test_results_keep_their_names(tmp_path):
    model = int_model(COUNT_TO_B + "\nexit Exit s\nout NetOutput exit")
    plain = int_model("exit Neg a\nout NetOutput exit")
    names = [[value.name for value in ge_to_onnx(m, tmp_path).graph.output] for m in (model, plain)]
    assert names[0] == names[1]


def test_case_for_and_call_are_lowered(tmp_path):
    w = FunctionalWriter()
    a, b, _ = w.input(0, "int32"), w.input(1, "int32"), w.input(2, "bool")
    branches = [lambda: [a], lambda: [w.const(7)], lambda: [w.op("Neg", b)]]

    def step(counter, total):
        (term,) = w.owner("Case", [counter], [(branch, []) for branch in branches])
        (term,) = w.owner(
            "PartitionedCall", [term], [(lambda x: [w.op("Mul", x, w.const(3))], [0])]
        )
        return [w.op("Add", w.op("Add", total, total), term)]

    loops = [w.owner("For", [a, b, w.const(by), a], [(step, [0, 3])])[0] for by in (1, -2)]
    assert_lowers(w.model(loops), tmp_path)


@pytest.mark.parametrize(
    ("declared", "values"),
    [((), [0.0, 0.5]), ((1,), [[0.0]]), ((-1,), [[], [0.0, 0.0]]), ((-2,), [0.0, 2.0, [0.0], []])],
)
def test_lowering_keeps_ges_idea_of_truth(declared, values, tmp_path):
    branches = [
        ge_graph(ge_const("k", *ints(k)), ge_output("k:0"), name=name)
        for k, name in ((1, "then"), (0, "else"))
    ]
    owner = ge_op("if", "If", ["c:0"], [ge_desc((), "int32")], subgraphs=["then", "else"])
    model = ge_model(ge_data("c", declared), owner, ge_output("if:0"), subgraphs=branches)
    lowered = after_passes(model, LOWER, tmp_path)
    for value in (np.array(value, np.float32) for value in values):
        assert interpret(lowered, [value])[0] == [value.size > 0 if value.ndim else value != 0]


def test_switch_on_a_list_that_holds_false_takes_the_false_side(tmp_path):
    model = int_model("s Switch a p\nn Neg s:0\nm Merge n s:1\nout NetOutput m")
    model.graph[0].op[2].output_desc[0].shape.dim.append(1)
    assert run_all(model, tmp_path, [[*ints(3, 0), np.array([False])]]) == [[-3]]


def test_switch_on_several_elements_is_refused_or_fails_to_run(tmp_path):
    model = int_model("s Switch a p\nn Neg s:0\nm Merge n s:1\nout NetOutput m")
    shape = model.graph[0].op[2].output_desc[0].shape.dim
    shape.append(2)
    assert "its predicate 'p' is not one element" in ge_refusal(model, tmp_path)
    shape[0] = -1
    assert run_all(model, tmp_path, [[*ints(3, 0), np.array([False])]]) == [[-3]]
    with pytest.raises(Exception, match="Reshape"):
        run_all(model, tmp_path, [[*ints(3, 0), np.array([False, True])]])


ONNX_LOOP = """g (int64 n, bool p, float[3] x) => (float[3] y) {
    y = Loop(n, "", x) <body = b (int64 i, bool c, float[3] v) => (bool d, float[3] w) {
      d = Identity(c)
      w = If(p) <then_branch = t () => (float[3] a) { a = Add(v, x) },
                 else_branch = e () => (float[3] b) { b = Neg(v) }> }> }"""


def test_onnx_loop_is_lowered_and_raised_into_graphs_that_ge_can_compile(tmp_path):
    model = onnx_model(ONNX_LOOP)
    lowered = onnx_to_ge(model, tmp_path, "--passes", f"translate,{LOWER}")
    check_compilable(after_passes(lowered, RAISE, tmp_path))
    halfway = after_passes(lowered, "next-iteration,merge-to-stream-merge", tmp_path)
    for flag in (False, True):
        feed = [np.array(3), np.array(flag), random_array(3)]
        assert_same(interpret(lowered, feed)[0], run_onnx(model, feed))
        for version in (lowered, halfway):
            assert_same(run_onnx(ge_to_onnx(version, tmp_path), feed), run_onnx(model, feed))


def test_onnx_loop_goes_all_the_way_to_streams_but_not_back(tmp_path):
    onnx.save(onnx_model(ONNX_LOOP), source := tmp_path / "loop.onnx")
    assert "put translate before" in fails(source, tmp_path / "s.air", "--passes", LOWER)
    model = read_ge(convert(source, tmp_path / "s.air", "--passes", f"translate,{LOWER},{STREAMS}"))
    assert {"StreamSwitch", "StreamMerge"} <= types_in(model)
    assert not {"Switch", "Merge", "If", "While"} & types_in(model)
    assert "earlier stage" in ge_refusal(model, tmp_path)


@pytest.mark.parametrize("seed", range(10))
def test_random_nest_goes_all_the_way_to_streams(seed, tmp_path):
    model = RandomProgram(FunctionalWriter(), seed, prints=True).model
    assert "Switch" not in types_in(after_passes(model, f"{LOWER},{STREAMS}", tmp_path))


def test_graph_that_cannot_be_raised_can_only_be_carried(tmp_path):
    model = int_model("s Switch a p\nn Neg s:1\nout NetOutput n")
    for mode in ("all", "known"):
        message = ge_refusal(model, tmp_path, "--translate", mode)
        assert "node 'n' (Neg)" in message and "--translate none" in message
    carried = carry(tmp_path / "in.air", tmp_path / "carried.onnx")
    assert "Switch" in types_in(read_ge(carry(carried, tmp_path / "back.air")))


def test_recorded_loop_runs(reference_dir, tmp_path):
    source = reference_dir / "recorded/formats/v1-loop/graph.air"
    x = random_array(2, 3)
    assert_same(run_onnx(convert(source, tmp_path / "loop.onnx"), [x]), [x])


def test_recorded_graphs_run_unless_they_are_malformed(reference_dir, tmp_path):
    for stage in ("next-iteration", "switch-to-stream-switch"):
        for source in sorted((reference_dir / "recorded" / stage).glob("*/before.txt")):
            case, target = source.parent.name, tmp_path / "out.onnx"
            if case.startswith("bad-") and case != "bad-batch-label-key-collision":
                assert RAISE in fails(source, target)
            elif case.endswith(("-casts", "-groups")):  # Cast without a type; HcomAllReduce.
                converted = onnx.load(convert(source, target, "--translate", "known"))
                assert {"If", "Loop", "While"} & {node.op_type for node in converted.graph.node}
            else:
                runner = session(convert(source, target))
                feed = {
                    value.name: np.array(True) if "bool" in value.type else random_array(2, 3)
                    for value in runner.get_inputs()
                }
                runner.run(None, feed)
