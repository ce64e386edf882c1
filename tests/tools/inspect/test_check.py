import json
import random
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from samples import (
    add_weight,
    branch,
    ge_add_weight,
    ge_with_control_flow,
    info,
    onnx_model,
    onnx_with_branches,
    save,
)
from support import carry, ge_data, ge_desc, ge_graph, ge_model, ge_op, ge_output, run, write_ge

node = helper.make_node


@pytest.fixture
def check(tmp_path):
    """The report on a path, or on a model of either family."""

    def report(model) -> dict:
        if isinstance(model, onnx.ModelProto):
            model = save(model, tmp_path / "m.onnx")
        elif not isinstance(model, Path):
            model = write_ge(model, tmp_path / "m.air")
        result = run("check", model, "--json")
        assert result.returncode in (0, 1), result.stderr
        parsed = json.loads(result.stdout)
        assert result.returncode == bool(parsed["faults"])
        return parsed

    return report


def places(findings) -> list:
    return [(finding["kind"], finding["node"]) for finding in findings]


@pytest.mark.parametrize("make", [add_weight, onnx_with_branches, ge_add_weight])
def test_healthy_models(check, make):
    report = check(make())
    assert report["faults"] == report["notes"] == report["untranslatable"] == []


def test_all_faults_of_a_ge_graph_in_one_run(check, tmp_path):
    model = ge_model(
        ge_data("x", [4]),
        ge_op("lost", "Relu", ["gone:0"]),
        ge_op("a", "Relu", ["b:0"]),
        ge_op("b", "Relu", ["a:0"]),
        ge_op("twin", "Relu", ["x:0"]),
        ge_op("twin", "Abs", ["x:0"]),
        ge_op("starved", "Add", ["x:0", ""]),
        ge_op("cast", "Cast", ["x:0"]),
        ge_op("narrow", "Relu", ["x:0"], input_descs=[ge_desc([5])]),
        ge_op("odd", "Odd", ["x:0"]),
        ge_op("call", "PartitionedCall", ["x:0"], subgraphs=["body"], f="body"),
        subgraphs=[ge_graph(ge_op("inner", "Relu", ["nowhere:0"]), name="body")],
    )
    report = check(model)
    assert places(report["faults"]) == [
        ("dangling-edge", "lost"),
        ("dangling-edge", "inner"),
        ("cycle", "a"),
        ("duplicate-name", "twin"),
        ("missing-input", "starved"),
        ("missing-attribute", "cast"),
        ("descriptor", "narrow"),
    ]
    assert [entry["type"] for entry in report["untranslatable"]] == ["Odd"]
    text = run("check", tmp_path / "m.air").stdout
    assert "graph 'main', node 'a' (Relu): the graph has a cycle: 'a' -> 'b' -> 'a'" in text


def test_all_faults_of_an_onnx_graph_in_one_run(check):
    nodes = [
        node("Relu", ["gone"], ["p"], "lost"),
        node("Relu", ["b"], ["a"]),
        node("Relu", ["a"], ["b"]),
        node("Relu", ["c"], ["c"]),
        node("Relu", ["x"], ["q"], "twin"),
        node("Relu", ["x"], ["r"], "twin"),
        node("Cast", ["x", "x"], ["s"], "cast", one=1, two=2),
        node("Nothing", ["x"], ["y"], "odd"),
    ]
    report = check(onnx_model(nodes))
    assert places(report["faults"]) == [
        ("dangling-edge", "lost"),
        ("cycle", "a"),
        ("cycle", "c"),
        ("duplicate-name", "twin"),
        ("missing-attribute", "cast"),
        *[("onnx-checker", "cast")] * 3,
        ("onnx-checker", "odd"),
    ]


def test_next_iteration_loops_are_legal(check):
    assert "cycle" not in [fault["kind"] for fault in check(ge_with_control_flow())["faults"]]


@pytest.mark.parametrize("seed", range(10))
def test_cycles_are_real_and_cover_every_node_on_one(check, seed):
    generator = random.Random(seed)
    edges = np.array([[generator.random() < 0.12 for _ in range(14)] for _ in range(14)])
    ops = [
        ge_op(str(to), "NoOp", [f"{source}:-1" for source in np.flatnonzero(edges[:, to])], 0)
        for to in range(14)
    ]
    paths = [list(map(int, fault["path"])) for fault in check(ge_model(*ops))["faults"]]
    assert all(edges[path, np.roll(path, -1)].all() for path in paths)
    reach = edges
    for _ in range(4):
        reach = reach | reach @ reach
    assert {vertex for path in paths for vertex in path} == set(np.flatnonzero(reach.diagonal()))


def test_a_long_cycle(check):
    count = 30_000
    nodes = [node("Relu", [f"v{(i - 1) % count}"], [f"v{i}"]) for i in range(count)]
    [fault] = check(onnx_model(nodes, outputs=[info("v0")]))["faults"]
    assert len(fault["path"]) == count


BLOCKED = ge_desc([1, 1, 2, 2, 16], "float16", "NC1HWC0", origin_shape=[1, 3, 2, 2])


@pytest.mark.parametrize(
    ("taken", "stage", "verdict"),
    [
        (ge_desc(), {}, "notes"),
        (ge_desc([-1, 3, 2, 2]), {}, "notes"),
        (ge_desc([1, 3, 2, 2], layout="NCHW"), {}, "notes"),
        (ge_desc([1, 3, 2, 2], "float16"), {}, "faults"),
        (ge_desc([12]), {}, "faults"),
        (BLOCKED, {}, "faults"),
        (BLOCKED, {"imply_type": 1}, "notes"),
        (ge_desc([13]), {"imply_type": 1}, "faults"),
        (BLOCKED, {"tvm_magic": "elf"}, "faults"),
        (ge_desc([12]), {"tvm_magic": "elf"}, "notes"),
    ],
)
def test_descriptors_are_judged_by_stage(check, taken, stage, verdict):
    relu = ge_op("relu", "Relu", ["x:0"], input_descs=[taken], **stage)
    report = check(ge_model(ge_data("x", [1, 3, 2, 2]), relu, ge_output("relu:0")))
    assert places(report[verdict]) == [("descriptor", "relu")]
    assert len(report["faults"] + report["notes"]) == 1


def test_onnx_result_that_contradicts_its_value(check):
    model = add_weight()
    model.graph.value_info.append(info("y", [3]))
    assert places(check(model)["faults"]) == [("descriptor", None), ("descriptor", "add")]


def test_what_would_not_translate_is_no_fault(check):
    imports = [helper.make_opsetid("", 21), helper.make_opsetid("my", 1)]
    report = check(onnx_model([node("Odd", ["x"], ["y"], domain="my")], opset_imports=imports))
    assert report["ok"]
    assert [(entry["node"], entry["count"]) for entry in report["untranslatable"]] == [("y", 1)]


@pytest.mark.parametrize("suffix", [".onnx", ".air"])
def test_missing_weight_file(check, tmp_path, suffix):
    (tmp_path / "out").mkdir()
    model = add_weight(np.zeros((64, 64), np.float32))
    model.graph.output[0].CopyFrom(info("y", [64, 64]))
    source = save(model, tmp_path / "m.onnx")
    path = carry(source, tmp_path / f"out/m{suffix}", "--weights", "external")
    for file in [file for file in path.parent.rglob("*") if file.is_file() and file != path]:
        file.unlink()
    report = check(path)
    assert [fault["kind"] for fault in report["faults"]] == ["weight-file"]
    assert report["translation_obstacle"] is None


def test_model_over_2_gb(check, tmp_path):
    weight = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[12_000_000, 64])
    weight.data_location = TensorProto.EXTERNAL
    weight.external_data.add(key="location", value="w.bin")
    with (tmp_path / "w.bin").open("wb") as file:
        file.truncate(12_000_000 * 64 * 4)
    nodes = [node("Add", ["x", "w"], ["y"], extra=1)]
    model = onnx_model(nodes, outputs=[info("y", weight.dims)], initializers=[weight])
    assert places(check(model)["faults"]) == [("onnx-checker", "y")]


@pytest.mark.parametrize(("name", "expected"), [("x", [("shadowed-name", "x")]), ("y", [])])
def test_subgraph_input_that_reuses_an_outer_name(check, name, expected):
    steering = [info("i", [], TensorProto.INT64), info("go", [], TensorProto.BOOL)]
    body = helper.make_graph(
        [node("Relu", [name], ["next"])],
        "body",
        [*steering, info(name)],
        [steering[1], info("next")],
    )
    model = onnx_model([node("Loop", ["", "", "x"], ["y"], body=body)])
    assert places(check(model)["faults"]) == expected


def with_function(*body, version=21):
    own = helper.make_opsetid("my", 1)
    imports = [helper.make_opsetid("", version), own]
    return onnx_model(
        [node("F", ["x"], ["y"], domain="my")],
        functions=[helper.make_function("my", "F", ["a"], ["b"], body, imports)],
        opset_imports=[helper.make_opsetid("", 21), own],
    )


def with_branch(inner):
    choice = node("If", ["c"], ["y"], then_branch=inner, else_branch=inner)
    return onnx_model([choice], [info("x"), info("c", [], TensorProto.BOOL)])


def with_sparse(indices):
    model = onnx_model([node("Relu", ["x"], ["y"])])
    values = numpy_helper.from_array(np.ones(len(indices), np.float32), "s")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices)), [5000])
    model.graph.sparse_initializer.append(sparse)
    return model


RELU = node("Relu", ["x"], ["y"])
ONNX_CASES = {
    "unsorted": onnx_model([node("Relu", ["t"], ["y"]), node("Relu", ["x"], ["t"])]),
    "empty names": onnx_model([node("Dropout", ["x", ""], ["y", ""])]),
    "empty input": onnx_model([node("Add", ["x", ""], ["y"])]),
    "no import": onnx_model([node("Odd", ["x"], ["y"], domain="my")]),
    "attribute kind": onnx_model([node("LeakyRelu", ["x"], ["y"], alpha=1)]),
    "no shape": onnx_model([RELU], outputs=[info("y", None)]),
    "no result": onnx_model([RELU], outputs=[info("z")]),
    "defined twice": onnx_model([RELU, RELU]),
    "future": onnx_model([RELU], ir_version=99),
    "unlisted": onnx_model([RELU], initializers=add_weight().graph.initializer, ir_version=3),
    "untyped": onnx_model([RELU], initializers=[TensorProto(name="w", dims=[0])]),
    "sparse": with_sparse(range(2000)),
    "sparse unsorted": with_sparse(range(2000, 0, -1)),
    "branch": with_branch(branch("b", [node("Relu", ["x"], ["t"])])),
    "bad branch": with_branch(branch("b", [node("Cast", ["x"], ["t"])])),
    "nameless branch": with_branch(branch("", [node("Relu", ["x"], ["t"])])),
    "outer result": with_branch(helper.make_graph([], "b", [], [info("x")])),
    "function": with_function(node("Relu", ["a"], ["b"])),
    "bad function": with_function(node("Cast", ["a"], ["b"])),
    "old function": with_function(node("Relu", ["a"], ["b"]), version=6),
    "recursion": with_function(node("F", ["a"], ["b"], domain="my")),
}


@pytest.mark.parametrize("name", ONNX_CASES)
def test_verdict_is_that_of_the_onnx_checker(check, name):
    if check(ONNX_CASES[name])["ok"]:
        onnx.checker.check_model(ONNX_CASES[name])
    else:
        with pytest.raises(onnx.checker.ValidationError):
            onnx.checker.check_model(ONNX_CASES[name])


def parsed(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21, "my" : 1]>' + text)


TYPE_CASES = {
    "mixed elements": ("y = Add(x, n)", [("onnx-checker", "y")]),
    "unsupported element": ("t = Sqrt(n)  y = Relu(x)", [("onnx-checker", "t")]),
    "no broadcast": ("t = Add(x, long)  y = Relu(t)", [("onnx-checker", "t")]),
    "declared size": ("hint = Relu(long)  y = Relu(hint)", [("descriptor", "hint")]),
    "result's element": ("y = Cast<to=7>(x)", [("descriptor", "y")]),
    "after a custom node": (
        "hint = my.Odd(x)  t = Sqrt(n)  y = Concat<axis=1>(hint, x)",
        [("onnx-checker", "t"), ("onnx-checker", "y")],
    ),
    "in a branch": (
        "y = If(c) <then_branch = a () => (float[2] p) { p = Add(x, n) },"
        "           else_branch = b () => (float[2] q) { q = Relu(long) }>",
        [("descriptor", "q"), ("onnx-checker", "p")],
    ),
    "branch with too many results": (
        "y = If(c) <then_branch = a () => (float[2] p, float[2] r) { p = Abs(x)  r = Neg(x) },"
        "           else_branch = b () => (float[2] q) { q = Abs(x) }>",
        [("onnx-checker", "y")],
    ),
    "branches of two elements": (
        "t = If(c) <then_branch = a () => (float[2] p) { p = Abs(x) },"
        "           else_branch = b () => (int64[2] q) { q = Abs(n) }>  y = Relu(x)",
        [("onnx-checker", "t")],
    ),
}


@pytest.mark.parametrize("name", TYPE_CASES)
def test_what_the_full_check_rejects(check, name):
    body, expected = TYPE_CASES[name]
    inputs = "float[2] x, int64[2] n, float[3] long, bool c"
    model = parsed(f"g ({inputs}) => (float[2] y) <float[2] hint> {{ {body} }}")
    assert places(check(model)["faults"]) == expected
    if "my." not in body:
        with pytest.raises(onnx.shape_inference.InferenceError):
            onnx.checker.check_model(model, full_check=True)


def test_sizes_that_fail_only_in_a_branch_are_a_note(check):
    model = parsed("""g (float[2] x, bool c) => (float[2] y) <int64[1] zero = {0}> {
      y = If(c) <then_branch = a () => (float[2] p) { s = Squeeze(x, zero)  p = Add(s, x) },
                 else_branch = b () => (float[2] q) { q = Abs(x) }> }""")
    report = check(model)
    assert (report["faults"], places(report["notes"])) == ([], [("onnx-checker", "s")])


def ge_listing(**lists):
    model = ge_model(ge_data("x"))
    model.graph[0].MergeFrom(type(model.graph[0])(**lists))
    return model


def with_attribute_twice():
    model = onnx_model([node("LeakyRelu", ["x"], ["y"], alpha=0.5)])
    model.graph.node[0].attribute.append(helper.make_attribute("alpha", 0.25))
    return model


# Loading reports these in words, from which `check` tells their kind.
LOADING_CASES = {
    "unknown input": (onnx_model([node("Relu", ["gone"], ["y"])]), "dangling-edge"),
    "unknown result": (ONNX_CASES["no result"], "dangling-edge"),
    "unknown node": (ge_model(ge_op("a", "Odd", ["gone:0"])), "dangling-edge"),
    "unknown control input": (ge_model(ge_op("a", "Odd", ["gone:-1"])), "dangling-edge"),
    "unknown output": (ge_model(ge_data("x"), ge_op("a", "Odd", ["x:3"])), "dangling-edge"),
    "unknown slot": (
        ge_model(ge_data("x"), ge_op("a", "Odd", ["x:0", "x:0"], input_descs=[ge_desc()])),
        "dangling-edge",
    ),
    "unknown listed input": (ge_listing(input=["gone:0"]), "dangling-edge"),
    "unknown listed output": (ge_listing(output=["gone:0"]), "dangling-edge"),
    "unknown subgraph": (
        ge_model(ge_op("a", "Odd", subgraphs=["gone"]), subgraphs=[ge_graph(name="other")]),
        "dangling-edge",
    ),
    "cycle": (ge_model(ge_op("a", "Odd", ["a:0"])), "cycle"),
    "value twice": (ONNX_CASES["defined twice"], "duplicate-name"),
    "attribute twice": (with_attribute_twice(), "duplicate-name"),
    "short tensor": (
        onnx_model(
            [RELU], initializers=[TensorProto(name="w", data_type=1, dims=[2], raw_data=b"1234")]
        ),
        "structure",
    ),
}


@pytest.mark.parametrize("name", LOADING_CASES)
def test_kinds_of_what_loading_finds(check, name):
    model, kind = LOADING_CASES[name]
    assert [fault["kind"] for fault in check(model)["faults"]] == [kind]


def test_a_lone_graph_may_have_its_subgraphs_elsewhere(check):
    report = check(ge_model(ge_op("a", "Odd", subgraphs=["gone"])))
    assert (report["faults"], places(report["notes"])) == ([], [("dangling-edge", "a")])


def test_graph_that_contains_itself(check, tmp_path):
    body = ge_graph(ge_op("again", "Call", subgraphs=["body"]), name="body")
    report = check(ge_model(ge_op("call", "Call", subgraphs=["body"]), subgraphs=[body]))
    assert "the graph contains itself" in [fault["message"] for fault in report["faults"]]
    assert [run(command, tmp_path / "m.air").returncode for command in ("info", "find")] == [0, 0]


def test_names_that_are_not_utf8(check, tmp_path):
    path = tmp_path / "bytes.onnx"
    model = onnx_model([node("QQ", ["ZZ"], ["y"], "JJ")])
    data = model.SerializeToString()
    for name in (b"QQ", b"ZZ", b"JJ"):
        data = data.replace(name, b"\x80\x1b")
    path.write_bytes(data)
    assert {fault["node"] for fault in check(path)["faults"]} == {"\\200\\033"}
    for command in ("check", "info", "find"):
        json.loads(run(command, path, "--json").stdout)
        assert "\x1b" not in run(command, path).stdout


def test_unreadable_file_is_an_error(tmp_path):
    (tmp_path / "m.txt").write_text("graph { op {")
    assert run("check", tmp_path / "m.txt").returncode == 2


def test_real_files_have_no_faults(check, reference_dir):
    paths = [*reference_dir.glob("corpus/*/*"), *reference_dir.glob("recorded/formats/*/ge_*")]
    assert paths
    assert {path.name: faults for path in paths if (faults := check(path)["faults"])} == {}
