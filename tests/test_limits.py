"""Past a limit a command refuses at once, and below it the work stays in proportion."""

import resource
from itertools import pairwise

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from onnx.helper import make_node

from extreme_models import (
    call,
    chain_of_calls,
    doubling_calls,
    large_inputs,
    nested_ifs,
    nested_loops,
    nested_sequence_maps,
    nested_whiles,
    sparse_weights,
    twice_owned_subgraphs,
    view_of,
    with_functions,
)
from samples import evaluate, info, load, onnx_model
from support import ge_ops, read_ge, run

CLEAN_UP = "inline-calls,fold-conditions,remove-identities,merge-common-subexpressions"
REPORTS = ["info in", "check in", "find in", "diff in in", "view in out.dot"]
ONNX_PASSES = [
    f"convert in out.onnx --passes {name}" for name in ["infer-shapes", "fold-constants"]
]
INLINE = "convert in out.onnx --passes inline-calls"
TO_GE, TO_ONNX, VERIFY = "convert in out.air", "convert in out.onnx", "verify in in"


@pytest.fixture
def capped(tmp_path):
    """Runs commands on a model named `in`, each with 1 GB of memory and 10 s of CPU time."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    def run_all(model, commands, statuses=(0,)):
        content = model.encode() if isinstance(model, str) else model.SerializeToString()
        (tmp_path / "in").write_bytes(content)
        results = [run(*line.split(), cwd=tmp_path, preexec_fn=cap) for line in commands]
        for result in results:
            assert result.returncode in statuses, result
        return [result.stdout + result.stderr for result in results]

    return run_all


def wide_calls():
    return doubling_calls(17, [make_node("Sum", ["x"] * 20_000, ["y"])])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: doubling_calls(40), "calls expand to more than 4000000 nodes"),
        (wide_calls, "more than 32000000 inputs, outputs and attributes"),
        (lambda: with_functions([[call(0, "x", "y")]]), "'f0' calls itself"),
        (lambda: chain_of_calls(101), "nest more than 100 deep"),
    ],
)
def test_calls_past_a_limit_stop_only_what_expands_them(make, cause, capped):
    expanding = [TO_GE, INLINE, VERIFY, "extract in out.air --outputs y"]
    assert all(cause in message for message in capped(make(), expanding, [2]))
    others = [*REPORTS, *ONNX_PASSES, f"{TO_GE} --translate none", "split in parts --parts 1"]
    capped(make(), others, [0, 1])


@pytest.mark.parametrize(
    "make",
    [
        lambda: chain_of_calls(100),
        lambda: nested_ifs(100),
        lambda: nested_loops(100),
        lambda: nested_sequence_maps(40),
    ],
)
def test_deep_onnx_goes_through_every_command(make, capped):
    cutting = ["extract in out.onnx --outputs y", "split in parts --parts 1", "merge parts m.onnx"]
    capped(make(), [*REPORTS, *ONNX_PASSES, *cutting, f"{TO_GE} --passes {CLEAN_UP}", TO_GE])


@pytest.mark.parametrize(("depth", "inside"), [(100, "body"), (90, "cond")])
def test_deep_ge_goes_through_every_command(depth, inside, capped):
    lowering = f"{TO_GE} --passes lower-control-flow,raise-control-flow"
    cutting = ["extract in out.air --outputs w:0", "split in parts --parts 1", "merge parts m.air"]
    commands = [*REPORTS, *cutting, "aliases in", lowering, f"{TO_ONNX} --passes {CLEAN_UP}"]
    capped(nested_whiles(depth, inside), commands)


@pytest.mark.parametrize(("start", "end"), [(0, 5), (4, 5), (7, 7)])
def test_a_loop_in_a_condition_is_run_before_each_pass(start, end, capped, tmp_path):
    model = nested_whiles(2, "cond")
    # while max(x, 3) < 5: x += 1
    model.graph[1].op[1].attr["value"].t.data = np.int32(5).tobytes()
    capped(model, [TO_ONNX])
    assert evaluate(tmp_path / "out.onnx", x=np.array(start, np.int32)) == end


def test_a_subgraph_cannot_multiply_through_its_owners(capped):
    commands = [TO_ONNX, f"{TO_GE} --passes inline-calls", f"{TO_GE} --passes lower-control-flow"]
    for message in capped(twice_owned_subgraphs(40), commands, [2]):
        assert "has another owner too" in message


def test_sparse_tensors(capped, tmp_path):
    for message in capped(sparse_weights(20, 2**28), [TO_GE, VERIFY], [2]):
        assert "sparse tensors expand to more than 16 GB" in message
    assert "sparse tensor is too large" in capped(sparse_weights(1, 2**40), [TO_GE], [2])[0]
    capped(sparse_weights(20, 2**40), [*REPORTS, *ONNX_PASSES, TO_ONNX])
    capped(sparse_weights(1, 3), [TO_GE])
    dense = ge_ops(read_ge(tmp_path / "out.air"))["w0"].attr["value"].t.data
    assert np.frombuffer(dense, np.float32).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("count", "size", "cause"),
    [(20, 2**29, "more than 2^32 elements"), (1, 2**31, "more than 2^30 elements")],
)
def test_random_inputs(count, size, cause, capped):
    assert cause in capped(large_inputs(count, size), [VERIFY], [2])[0]


def shaped_by_input(op_type, *operands):
    inputs = [info("x"), info("shape", [2**31], TensorProto.INT64)]
    return onnx_model([make_node(op_type, [*operands, "shape"], ["y"])], inputs, [info("y", None)])


def doubling_rank():
    names = ["x", *(f"v{i}" for i in range(40)), "y"]
    nodes = [make_node("Gather", [a, a], [b]) for a, b in pairwise(names)]
    element = TensorProto.INT64
    return onnx_model(nodes, [info("x", [1, 1], element)], [info("y", None, element)])


@pytest.mark.parametrize(
    "model",
    [
        shaped_by_input("Reshape", "x"),
        shaped_by_input("Expand", "x"),
        shaped_by_input("ConstantOfShape"),
        doubling_rank(),
    ],
)
def test_a_number_cannot_ask_for_any_rank(model, capped):
    assert "axes, and the limit is 1024" in capped(model, [TO_GE], [2])[0]
    capped(model, [*REPORTS, *ONNX_PASSES, "split in parts --parts 1"], [0, 1])


def test_a_huge_constant_is_not_folded(capped, tmp_path):
    shape = numpy_helper.from_array(np.array([2**20, 2**20]), "shape")
    nodes = [make_node("ConstantOfShape", ["shape"], ["y"])]
    capped(onnx_model(nodes, [], [info("y", [2**20, 2**20])], [shape]), [TO_GE, *ONNX_PASSES])
    assert list(load(tmp_path / "out.onnx").graph.node) == nodes


def slots(count):
    return f'attribute {{ name: "output_desc_nums" type: INT i: {count} }}'


def rows(count):
    row = 'attribute {{ name: "output_desc_attr_a{}:0_4000" type: INTS ints: 1 }}'
    return " ".join(row.format(i) for i in range(count))


@pytest.mark.parametrize(
    ("nodes", "attributes", "cause"),
    [
        (1, lambda: slots(2**31), "it cannot have 2147483648 outputs"),
        (5000, lambda: slots(4000), "more than 16 times as large"),
        (1, lambda: rows(20_000), "lacks more than 4096 rows"),
        (5000, lambda: rows(1), "more than 16 times as large"),
    ],
)
def test_numbers_in_a_view(nodes, attributes, cause, capped):
    assert cause in capped(view_of(nodes, attributes()), [TO_GE], [2])[0]
