"""`graphport aliases`, and the example program."""

import subprocess

import numpy as np
import pytest

from support import (
    GRAPHPORT,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    read_ge,
    run,
    write_ge,
)
from translation import assert_same, random_array, run_onnx


def aliases(path) -> list[str]:
    result = run("aliases", path)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_classes_are_those_that_ge_found_where_it_was_right(reference_dir):
    folder = reference_dir / "recorded/refmap"
    corrected = {
        "ref-data": [
            "out:in:0 state:out:0 upd:out:0",
            "state:in:0",
            "upd:in:0 x0:out:0",
            "x0:in:0",
        ],
        "bad-unsorted": ["a:in:0 x:out:0", "a:out:0 out:in:0", "x:in:0"],
        "bad-loop-back-edge": (folder / "loop-after-next-iteration/refmap.txt")
        .read_text()
        .splitlines(),
    }
    cases = sorted(folder.iterdir())
    assert len(cases) >= 15
    for case in cases:
        expected = corrected.get(case.name) or (case / "refmap.txt").read_text().splitlines()
        assert aliases(case / "before.txt") == expected, case.name


def test_views_and_reused_inputs_alias_but_identities_do_not(tmp_path):
    reusing = ge_desc()
    reusing.reuse_input, reusing.reuse_input_index = True, 1
    model = ge_model(
        ge_output("sum:0", name="out"),
        ge_op("sum", "Add", ["copy:0", "view:0"], [reusing]),
        ge_op("copy", "Identity", ["x:0"]),
        ge_op("view", "Reshape", ["x:0"]),
        ge_data("x"),
    )
    assert aliases(write_ge(model, tmp_path / "in.air")) == [
        "copy:in:0 out:in:0 sum:in:1 sum:out:0 view:in:0 view:out:0 x:out:0",
        "copy:out:0 sum:in:0",
        "x:in:0",
    ]


def classes(folder, *ops, **more) -> list[str]:
    return aliases(write_ge(ge_model(*ops, **more), folder / "in.air"))


A, B = ge_op("a", "Data"), ge_op("b", "Data")
APART = ["a:out:0 n:in:0", "b:out:0 n:in:1", "n:out:0"]
WITH_FIRST = ["a:out:0 n:in:0 n:out:0", "b:out:0 n:in:1"]
WITH_SECOND = ["a:out:0 n:in:0", "b:out:0 n:in:1 n:out:0"]
PORTS = {
    "_input_name_key": ["value", "ref"],
    "_input_name_value": [0, 1],
    "_output_name_key": ["ref"],
    "_output_name_value": [0],
}


def reusing(index: int):
    desc = ge_desc()
    desc.reuse_input, desc.reuse_input_index = True, index
    return [desc]


@pytest.mark.parametrize(
    ("op_type", "options", "expected"),
    [
        ("Add", PORTS, APART),
        ("RefMerge", {}, APART),
        ("FrameworkOp", {"original_type": "While"}, APART),
        ("Reshape", {"outputs": reusing(1)}, WITH_FIRST),
        ("Merge", {}, ["a:out:0 b:out:0 n:in:0 n:in:1 n:out:0"]),
        ("StreamMerge", {}, ["a:out:0 b:out:0 n:in:0 n:in:1", "n:out:0"]),
        ("Assign", {"reference": True, **PORTS}, WITH_SECOND),
        ("Assign", {"reference": True}, APART),
        ("Op", {"outputs": reusing(1)}, WITH_SECOND),
        ("Op", {"outputs": reusing(2)}, APART),
        ("Op", {"_output_reuse_input": True}, APART),
        ("Op", {"_output_reuse_input": True, "_no_padding_continuous_output": True}, WITH_FIRST),
    ],
)
def test_outputs_in_place(tmp_path, op_type, options, expected):
    assert classes(tmp_path, A, B, ge_op("n", op_type, ["a:0", "b:0"], **options)) == expected


def test_an_empty_slot_of_a_merge_counts_only_in_a_cut_loop(tmp_path):
    cut = ge_op("n", "StreamMerge", ["a:0", ""], 0, _next_iteration_node="b")
    assert classes(tmp_path, A, B, cut) == ["a:out:0 b:out:0 n:in:0 n:in:1"]
    assert classes(tmp_path, A, ge_op("n", "Merge", ["a:0", ""], 0)) == ["a:out:0 n:in:0", "n:in:1"]


def test_ref_data_in_a_subgraph_stands_for_its_control_predecessor(tmp_path):
    def model(*controls):
        body = ge_graph(
            ge_op("w", "Op", outputs=[ge_desc(ref_var_src_var_name="r")]),
            ge_op("r", "RefData", controls),
            ge_op("d", "Data", _parent_node_index=0),
            name="f",
        )
        call = ge_op("n", "PartitionedCall", ["a:0"], 0, subgraphs=["f"])
        return write_ge(ge_model(A, call, subgraphs=[body]), tmp_path / "in.air")

    assert aliases(model("d:-1")) == ["a:out:0 d:out:0 n:in:0 r:out:0 w:out:0"]
    refused = run("aliases", model())
    assert refused.returncode == 2 and "node 'r'" in refused.stderr


def test_the_example_program_runs_its_pass_and_saves_both_families(tmp_path):
    subprocess.run(
        [GRAPHPORT.with_name("custom_pass"), tmp_path / "a.air", tmp_path / "a.onnx"], check=True
    )
    assert list(ge_ops(read_ge(tmp_path / "a.air"))) == ["Data_0", "first", "sum", "Node_Output"]
    x = random_array(2, 3)
    assert_same(run_onnx(tmp_path / "a.onnx", [x]), [np.maximum(x, 0) + x])
