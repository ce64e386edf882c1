"""The stream passes and parallel-group, against what GE made of the same graphs."""

import pytest

from support import carry, fails, ge_attribute, ge_class, ge_ops, read_ge

PASSES = [
    "next-iteration",
    "merge-to-stream-merge",
    "switch-to-stream-switch",
    "attach-stream-label",
    "parallel-group",
]
RANKS = "_src_out_peer_index_for_ge_txt_load"
GROUP = "_control_flow_group"


def all_ops(model) -> dict:
    return {op.name: op for graph in model.graph for op in graph.op}


def describe_graphs(model, arrange) -> dict:
    return {
        graph.name: (arrange(op.name for op in graph.op), graph.input, graph.output)
        for graph in model.graph
    }


def normalise(op):
    """Removes what varies between runs of GE, and the list types that it writes only sometimes."""
    control = sorted({source for source in op.input if source.endswith(":-1")})
    op.input[:] = [source for source in op.input if source not in control] + control
    op.attr.pop(RANKS, None)
    for attribute in op.attr.values():
        if attribute.HasField("list"):
            attribute.list.ClearField("val_type")


def assert_same(actual, expected, numbered):
    """`numbered` names the nodes whose ids must agree."""
    assert describe_graphs(actual, sorted) == describe_graphs(expected, sorted)
    ours, theirs = all_ops(actual), all_ops(expected)
    for name, op in ours.items():
        for each in (op, theirs[name]):
            normalise(each)
            if name not in numbered:
                each.id = 0
        assert op == theirs[name], name


def set_attributes(op, **attributes):
    for name, value in attributes.items():
        op.attr[name].CopyFrom(ge_attribute(value))


def with_edges(case, *edges):
    model = read_ge(case / "before.txt")
    for source, target in edges:
        all_ops(model)[target].input.append(f"{source}:-1")
    return model


def colliding_frames(case):
    model = read_ge(case / "before.txt")
    ops = ge_ops(model)
    for loop, group in (("a/", 4), ("b/", 13)):
        for name in ("enter0", "merge0", "cond", "switch0", "exit0", "next0"):
            set_attributes(ops[loop + name], **{GROUP: group})
        set_attributes(ops[loop + "switch0"], _stream_switch_type=1)
        set_attributes(ops[loop + "merge0"], _next_iteration_node=loop + "next0")
        set_attributes(ops[loop + "next0"], _next_iteration_node=loop + "merge0")
        ops[loop + "merge0"].input[1:] = ["", f"{loop}cond_Enter_StreamActive:-1"]
        for kind in ("Enter", "Next"):
            name = f"{loop}cond_{kind}_StreamActive"
            activator = ge_class("OpDef")(
                name=name,
                type="StreamActive",
                input=[f"{loop}{kind.lower()}0:-1"],
                has_out_attr=True,
            )
            set_attributes(
                activator,
                _active_label_list=[loop + "cond"],
                _switch_branch_node_label=name,
                **{GROUP: group},
            )
            model.graph[0].op.append(activator)
    return model


def wrapped_enter(case):
    model = read_ge(case.parent / "simple/after.txt")
    ge_ops(model)["w/enter0"].type = "FrameworkOp"
    set_attributes(ge_ops(model)["w/enter0"], original_type="Enter")
    return model


def second_switch(case):
    model = read_ge(case / "after.txt")
    set_attributes(ge_ops(model)["w/switch_b"], _stream_switch_type=1, **{GROUP: 4})
    set_attributes(ge_ops(model)["w/exit_b"], **{GROUP: 4})
    return model


AROUND_IF = [("pre", "if"), ("if", "post"), ("else/h1", "else/h0")]
# The right results where GE's are wrong.
CORRECTIONS = {
    "bad-batch-label-key-collision": colliding_frames,
    "framework-op-enter": wrapped_enter,
    "two-switches-on-one-merge": second_switch,
    "bad-no-merge-no-groups": with_edges,
    "indirect-connect-feeds-branch": with_edges,
    "subgraph-second-branch-only": lambda case: with_edges(case, *AROUND_IF),
    "subgraph-different-groups": lambda case: with_edges(case, *AROUND_IF, ("then/h1", "then/h0")),
}


@pytest.mark.parametrize("name", PASSES)
def test_matches_every_recorded_case(name, reference_dir, tmp_path):
    cases = sorted((reference_dir / "recorded" / name).iterdir())
    assert cases
    for case in cases:
        print(case.name)
        source, target = case / "before.txt", tmp_path / f"{case.name}.air"
        correction = CORRECTIONS.get(case.name)
        if (case / "rejected.txt").exists() and not correction:
            message = fails(source, target, "--passes", name)
            assert f"{name}: graph 'main', node '" in message
            assert not target.exists()
            continue
        actual = read_ge(carry(source, target, "--passes", name))
        expected = correction(case) if correction else read_ge(case / "after.txt")
        numbered = {} if correction else all_ops(read_ge(source))
        if name == "parallel-group" and not correction:
            assert describe_graphs(actual, list) == describe_graphs(expected, list)
        assert_same(actual, expected, numbered)
