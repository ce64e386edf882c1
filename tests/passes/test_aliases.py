"""`graphport aliases`, and the example program."""

import subprocess

import numpy as np

from support import (
    GRAPHPORT,
    ge_data,
    ge_desc,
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


def test_the_example_program_runs_its_pass_and_saves_both_families(tmp_path):
    subprocess.run(
        [GRAPHPORT.with_name("custom_pass"), tmp_path / "a.air", tmp_path / "a.onnx"], check=True
    )
    assert list(ge_ops(read_ge(tmp_path / "a.air"))) == ["Data_0", "first", "sum", "Node_Output"]
    x = random_array(2, 3)
    assert_same(run_onnx(tmp_path / "a.onnx", [x]), [np.maximum(x, 0) + x])
