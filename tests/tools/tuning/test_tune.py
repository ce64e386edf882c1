"""`tune`: sound results are merged, all others are reported, and an interrupted run resumes."""

import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import (
    GRAPHPORT,
    convert,
    ge_const,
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
from translation import assert_same, onnx_model, random_array, run_onnx

# A tuner for text parts. It edits with regular expressions, and so needs no slow imports.
EDIT = """import re, sys
text = open(sys.argv[1]).read()
for pattern, new in zip(sys.argv[3::2], sys.argv[4::2]):
    text = re.sub(pattern, new, text, flags=re.S)
open(sys.argv[2], "w").write(text)"""

DROP_RECORD = (r"\nmetadata_props \{.*?\n\}", "")
# For values that are not negative.
ABS_TO_RELU = ('"Abs"', '"Relu"')


def edit(*edits) -> str:
    words = [word for pair in edits for word in pair]
    return shlex.join([sys.executable, "-S", "-c", EDIT, "{in}", "{out}", *words])


def shell(script: str, *arguments) -> str:
    return shlex.join(["sh", "-c", script, "tuner", "{in}", "{out}", *map(str, arguments)])


def tune(source, target, command, *flags) -> list[dict]:
    result = run("tune", source, target, "--command", command, "--json", *flags)
    assert result.returncode == 0, result.stderr
    assert not Path(f"{target}.work").exists()
    return json.loads(result.stdout)["parts"]


def column(parts, key="outcome") -> list:
    return [part[key] for part in parts]


def as_text(model, folder) -> Path:
    onnx.save(model, folder / "in.onnx")
    return convert(folder / "in.onnx", folder / "in.textproto")


def layers(*seeds):
    """A layer of three nodes for each seed, which decides its weight."""
    layer = "m{0} = MatMul(x{0}, w{0})  s{0} = Sigmoid(m{0})  x{1} = Abs(s{0})"
    body = " ".join(layer.format(i, i + 1) for i in range(len(seeds)))
    weights = {f"w{i}": random_array(4, 4, seed=seed) for i, seed in enumerate(seeds)}
    return onnx_model(f"g (float[N,4] x0) => (float[N,4] x{len(seeds)}) {{ {body} }}", **weights)


@pytest.fixture
def source(tmp_path):
    return as_text(layers(1, 2, 3), tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.onnx"


def operators(path) -> list[str]:
    return [node.op_type for node in onnx.load(path).graph.node]


def assert_computes_the_same(path, model):
    onnx.checker.check_model(path, full_check=True)
    inputs = [random_array(3, 4)]
    assert_same(run_onnx(path, inputs), run_onnx(model, inputs))


def test_results_are_merged_though_the_tuner_drops_the_record(source, out):
    parts = tune(source, out, edit(DROP_RECORD, ABS_TO_RELU), "--parts", 3)
    assert column(parts) == ["tuned"] * 3
    assert operators(out) == ["MatMul", "Sigmoid", "Relu"] * 3
    assert_computes_the_same(out, layers(1, 2, 3))


def test_only_selected_parts_are_tuned_and_a_copy_changes_nothing(source, out):
    parts = tune(source, out, "cp {in} {out}", "--by", "names=^m1$")
    assert column(parts) == ["not-selected", "unchanged", "not-selected"]
    assert onnx.load(out) == layers(1, 2, 3)


def test_paths_stay_text(source, tmp_path):
    folder = tmp_path / "a 'b' $(c) {out};"
    folder.mkdir()
    assert column(tune(source, folder / "out.onnx", "'cp' \"{in}\" {out}")) == ["unchanged"]
    assert [path.name for path in folder.iterdir()] == ["out.onnx"]


def test_twins_are_tuned_once_and_other_weights_make_no_twin(out, tmp_path):
    model = layers(1, 1, 2, 1)
    # The tuner's new name is one that another twin has already.
    rename = ('"s0"', '"m1"')
    parts = tune(as_text(model, tmp_path), out, edit(ABS_TO_RELU, rename), "--parts", 4)
    assert column(parts, "twin_of") == [None, "aicore_subgraph_0", None, "aicore_subgraph_0"]
    assert column(parts) == ["tuned"] * 4
    assert operators(out).count("Relu") == 4
    assert_computes_the_same(out, model)

    calls = tmp_path / "calls"
    tune(tmp_path / "in.onnx", out, shell('echo >> "$3"; cp "$1" "$2"', calls), "--parts", 4)
    assert calls.read_text() == "\n\n"
    assert onnx.load(out) == model


def test_each_twin_is_checked_on_its_own_values(out, tmp_path):
    text = """g (float[N,4] x) => (float[N,4] y) {
        a = Exp(x)  b = Abs(a)  c = Neg(b)  y = Abs(c) }"""
    parts = tune(as_text(onnx_model(text), tmp_path), out, edit(ABS_TO_RELU), "--parts", 4)
    assert column(parts) == ["unchanged", "tuned", "unchanged", "rejected"]
    assert parts[3]["twin_of"] == "aicore_subgraph_1"


def test_a_part_that_needs_real_values_is_checked_on_them(out, tmp_path):
    text = """g (float[3,5] x) => (float[3,5] y) {
        s = Shape(x)  f = Flatten<axis = 0>(x)  r = Reshape(f, s)  e = Exp(r)  y = Abs(e) }"""
    (tmp_path / "list").write_text("s 0\nf 0\nr 1\ne 1\ny 1")
    source = as_text(onnx_model(text), tmp_path)
    parts = tune(source, out, edit(ABS_TO_RELU), "--by", f"file={tmp_path / 'list'}")
    assert column(parts) == ["unchanged", "tuned"]


@pytest.mark.parametrize(
    ("command", "outcome", "reason"),
    [
        (shell('cp "$1" "$2"; exit 3'), "failed", "exited with status 3"),
        (shell("kill -PIPE $$"), "failed", "killed by signal 13"),
        (shell("cat"), "failed", "wrote nothing"),
        (shell('echo "graph {" > "$2"'), "failed", "unreadable"),
        (edit(('"Abs"', '"Neg"')), "rejected", "other outputs: 'x3' differs in"),
        (edit(('"Abs"', '"Unheard"')), "rejected", "cannot load"),
        (edit(('"x3"', '"z"')), "rejected", "another interface"),
        (edit(("elem_type: 1", "elem_type: 11")), "rejected", "is now float64"),
        (edit(("version: 21", "version: 20")), "rejected", "was 21 and is now 20"),
    ],
    ids=range(9),
)
def test_a_bad_result_leaves_its_part_as_it_was(command, outcome, reason, source, out):
    [part] = tune(source, out, command)
    assert part["outcome"] == outcome
    assert reason in part["reason"]
    assert onnx.load(out) == layers(1, 2, 3)


def test_one_failure_spares_the_others_and_shows_the_end_of_its_log(source, out):
    script = (
        'case "$1" in *_1.*) seq 50; echo broken >&2; exit 1;; esac; sed s/Abs/Relu/ "$1" > "$2"'
    )
    result = run("tune", source, out, "--command", shell(script), "--parts", 3)
    assert result.returncode == 0
    assert "    50\n    broken\n" in result.stdout
    assert "    40\n" not in result.stdout
    assert "Parts: 2 tuned, 1 kept as they were." in result.stdout
    assert operators(out)[2::3] == ["Relu", "Abs", "Relu"]


def test_results_that_clash_do_not_stop_the_merge(source, out):
    script = """case "$1" in *_0.*) v=1;; *) v=2;; esac
        { sed s/Abs/Relu/ "$1"; echo "opset_import { domain: 'new' version: $v }"; } > "$2" """
    parts = tune(source, out, shell(script), "--parts", 2)
    assert column(parts) == ["tuned", "rejected"]
    assert "does not merge" in parts[1]["reason"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("./no-such-tuner {in} {out}", "cannot start './no-such-tuner'"),
        ("cp {in}", "must say where the result goes"),
        ("cp '{in} {out}", "not closed"),
    ],
)
def test_a_command_that_cannot_work_is_an_error(command, message, source, out, tmp_path):
    result = run("tune", source, out, "--command", command, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
    assert not list(tmp_path.glob("out*"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid_file: Path) -> bool:
    try:
        return ") Z " in Path(f"/proc/{pid_file.read_text().strip()}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_time_limit_ends_the_tuners_children_too(source, out, tmp_path):
    command = shell('sleep 200 & echo $! > "$3"; wait', tmp_path / "pid")
    [part] = tune(source, out, command, "--timeout", 1)
    assert "timed out after 1 s" in part["reason"]
    wait_until(lambda: has_ended(tmp_path / "pid"))


def test_tuners_run_at_the_same_time(source, out, tmp_path):
    script = """echo >> "$3"; until [ $(wc -l < "$3") = 3 ]; do sleep 0.01; done; cp "$1" "$2" """
    parts = tune(source, out, shell(script, tmp_path / "n"), "--parts", 3, "-j3", "--timeout", 60)
    assert column(parts) == ["unchanged"] * 3


class Interrupted:
    """A run that was stopped while its tuner worked on the last of three parts."""

    SCRIPT = """case "$1" in *_2.*) while [ -e "$3/hold" ]; do
        echo $$ > "$3/new"; mv "$3/new" "$3/pid"; sleep 0.02; done;; esac
        sed s/Abs/Relu/ "$1" > "$2" """

    def __init__(self, source, out, stop, *flags):
        folder = out.parent
        self.command = shell(self.SCRIPT, folder)
        self.flags = ["--parts", "3", "-j1", *flags]
        arguments = ["tune", source, out, "--command", self.command, *self.flags]
        (folder / "hold").touch()
        with subprocess.Popen(
            [GRAPHPORT, *arguments],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            try:
                wait_until((folder / "pid").exists)
                assert "another run is using" in run(*arguments).stderr
                process.send_signal(stop)
                self.message = process.communicate()[1]
                assert stop == signal.SIGKILL or has_ended(folder / "pid")
            finally:
                (folder / "hold").unlink()
        wait_until(lambda: has_ended(folder / "pid"))
        assert not out.exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_resumes(stop, source, out):
    first = Interrupted(source, out, stop)
    assert stop == signal.SIGKILL or "interrupted" in first.message
    parts = tune(source, out, first.command, *first.flags)
    assert column(parts, "resumed") == [True, True, False]
    assert operators(out).count("Relu") == 3


def test_a_changed_part_is_tuned_again(source, out, tmp_path):
    first = Interrupted(source, out, signal.SIGKILL)
    parts = tune(as_text(layers(1, 7, 3), tmp_path), out, first.command, *first.flags)
    assert column(parts, "resumed") == [True, False, False]
    assert_computes_the_same(out, layers(1, 7, 3))


def test_a_changed_command_starts_again_and_the_users_files_stay(source, out, tmp_path):
    work = tmp_path / "mine"
    work.mkdir()
    (work / "aicore_subgraph_0.onnx").write_text("mine")
    first = Interrupted(source, out, signal.SIGKILL, "--work", work)
    assert column(tune(source, out, "cp {in} {out}", *first.flags)) == ["unchanged"] * 3
    assert [path.read_text() for path in work.iterdir()] == ["mine"]

    (work / "graphport-tune" / "notes").mkdir(parents=True)
    result = run("tune", source, out, "--command", "cp {in} {out}", "--work", work)
    assert "did not make this folder" in result.stderr
    assert (work / "graphport-tune" / "notes").exists()


def test_measure_takes_a_faster_result_and_not_a_slower_one(out, tmp_path):
    def saved(name, body):
        text = f"g (float[256,256] x) => (float[256,256] y) {{ {body} }}"
        onnx.save(onnx_model(text, w=np.eye(256, dtype=np.float32)), tmp_path / name)
        return tmp_path / name

    steps = " ".join(f"v{i + 1} = MatMul(v{i}, w)" for i in range(40))
    slow = saved("slow.onnx", f"v0 = Neg(x) {steps} y = Abs(v40)")
    fast = saved("fast.onnx", "y = Abs(x)")
    for before, after, outcome in [(slow, fast, "tuned"), (fast, slow, "not-faster")]:
        [part] = tune(before, out, shlex.join(["cp", str(after), "{out}"]), "--measure")
        assert (part["outcome"], part["measurement"]["rounds"]) == (outcome, 31)
        assert operators(out) == ["Abs"]


def ge_layers(op_type, path, weight=True):
    desc = [ge_desc([4])]
    ops = [ge_data("y0", [4])]
    for i in range(4):
        const = ge_const(f"w{i}", random_array(4))
        if not weight:
            const.attr["value"].t.ClearField("data")
        ops += [const, ge_op(f"a{i}", "Add", [f"y{i}:0", f"w{i}:0"], desc)]
        ops += [
            ge_op(f"s{i}", op_type, [f"a{i}:0"], desc),
            ge_op(f"y{i + 1}", "Abs", [f"s{i}:0"], desc),
        ]
    for number, op in enumerate(ops):
        op.id = number
    return write_ge(ge_model(*ops, ge_output("y4:0")), path)


@pytest.mark.parametrize("weight", [True, False])
def test_ge_twins_keep_their_own_names_and_numbers(weight, tmp_path):
    source = ge_layers("Sigmoid", tmp_path / "in.txt", weight)
    parts = tune(source, tmp_path / "out.txt", edit(ABS_TO_RELU), "--parts", 4)
    assert column(parts) == ["tuned"] * 4
    assert column(parts, "twin_of") == [None, None, "aicore_subgraph_1", None]
    before, after = (ge_ops(read_ge(path)) for path in (source, tmp_path / "out.txt"))
    assert [after[f"y{i + 1}"].type for i in range(4)] == ["Relu"] * 4
    assert {n: list(op.input) for n, op in after.items()} == {
        n: list(op.input) for n, op in before.items()
    }
    assert len({op.id for op in after.values() if op.type != "NetOutput"}) == len(after) - 1
    wrong = tune(source, tmp_path / "out.txt", edit(('"Abs"', '"Neg"')), "--parts", 4)
    assert column(wrong) == ["rejected"] * 4


def test_a_result_that_cannot_be_compared_is_taken_only_on_request(tmp_path):
    source, out = ge_layers("Unheard", tmp_path / "in.txt"), tmp_path / "out.txt"
    [part] = tune(source, out, edit(ABS_TO_RELU))
    assert part["outcome"] == "unchecked"
    assert "Unheard" in part["reason"]
    assert "Relu" not in out.read_text()
    assert column(tune(source, out, edit(ABS_TO_RELU), "--allow-unchecked")) == ["tuned-unchecked"]
    assert "Relu" in out.read_text()


@pytest.mark.parametrize("results", ["listed", "returned", "unread"])
def test_ge_results_outside_a_netoutput_are_compared(results, tmp_path):
    desc = [ge_desc([4])]
    nodes = [("a", "Sigmoid", "x"), ("side", "Abs", "a"), ("b", "Tanh", "a"), ("y", "Abs", "b")]
    ops = [ge_op(name, op_type, [f"{source}:0"], desc) for name, op_type, source in nodes]
    lines = "a 0\nside 0\nb 1\ny 1\n"
    if results == "returned":
        for i, name in enumerate(["side", "y"]):
            ops.append(ge_op(f"r{i}", "_RetVal", [f"{name}:0"], 0, retval_index=i))
            lines += f"r{i} {i}\n"
    model = ge_model(ge_data("x", [4]), *ops)
    if results == "listed":
        model.graph[0].output.extend(["side:0", "y:0"])
    (tmp_path / "list").write_text(lines)
    paths = write_ge(model, tmp_path / "in.txt"), tmp_path / "out.txt"
    policy = "--by", f"file={tmp_path / 'list'}"
    assert column(tune(*paths, edit(('"Abs"', '"Neg"')), *policy)) == ["rejected"] * 2
    assert column(tune(*paths, edit(ABS_TO_RELU), *policy)) == ["tuned"] * 2
    assert read_ge(paths[1]).graph[0].output == model.graph[0].output


@pytest.mark.parametrize("suffix", [".textproto", ".txt"])
def test_twins_may_have_their_nodes_in_any_order(suffix, out, tmp_path):
    # The middle parts also get and give their two values in opposite orders.
    text = """g (float[N,4] x) => (float[N,4] y) {
        p0 = Sin(x)  q0 = Cos(x)
        e1 = Exp(p0)  p1 = Abs(e1)  t1 = Tanh(q0)  q1 = Sub(t1, e1)
        t2 = Tanh(q1)  e2 = Exp(p1)  q2 = Sub(t2, e2)  p2 = Abs(e2)
        y = Div(q2, p2) }"""
    model = onnx_model(text)
    for node in model.graph.node:
        node.name = node.output[0]
    lines = [f"{node.name} part{node.name[1:]}\n" for node in model.graph.node]
    (tmp_path / "list").write_text("".join(lines))
    source = convert(as_text(model, tmp_path), tmp_path / f"source{suffix}")
    parts = tune(source, out, edit(ABS_TO_RELU), "--by", f"file={tmp_path / 'list'}")
    assert column(parts, "twin_of") == [None, None, "aicore_subgraph_1", None]
    assert column(parts)[1:3] == ["tuned", "tuned"]
    assert_computes_the_same(out, model)


def test_a_result_that_crashes_onnx_runtime_is_rejected(out, tmp_path):
    text = "g (int32[4] x) => (int32[4] y) { zero = Sub(x, x)  y = Add(x, zero) }"
    model = onnx_model(text)
    [part] = tune(as_text(model, tmp_path), out, edit(('"Add"', '"Mod"')))
    assert part["outcome"] == "rejected"
    assert onnx.load(out) == model
