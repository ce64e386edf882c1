"""Kinds of input on which other converters have failed, through each command that they reach."""

import json
import shlex
import shutil

import numpy as np
import onnx
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node

from extreme_models import doubling_calls, nested_ifs
from samples import (
    WEIGHT,
    add_weight,
    branch,
    evaluate,
    files_in,
    ge_add_weight,
    info,
    load,
    onnx_model,
    onnx_with_branches,
    save,
)
from support import ge_data, ge_desc, ge_graph, ge_model, ge_op, ge_output, read_ge, run, write_ge

CLEAN_UP = (
    "infer-shapes,fold-constants,fold-conditions,remove-identities,"
    "merge-common-subexpressions,remove-dead-code"
)
# Each takes in/m.onnx to out/m.onnx.
COPIES = {
    "convert": ["convert in/m.onnx out/m.onnx"],
    "batch": ["batch in out --to onnx"],
    "merge": ["split in/m.onnx parts --by nodes=1", "merge parts out/m.onnx"],
    "tune": ["tune in/m.onnx out/m.onnx --parts 1 --command 'cp {in} {out}'"],
}
ROUTES = COPIES | {
    "extract": ["extract in/m.onnx out/m.onnx --outputs y"],
    "clean-up": [f"convert in/m.onnx out/m.onnx --passes {CLEAN_UP}"],
    "inline": ["convert in/m.onnx out/m.onnx --passes inline-calls"],
    "translate": ["convert in/m.onnx m.air", "convert m.air out/m.onnx"],
}
FILE_ROUTES = [*COPIES, "extract"]
REPORTS = ["info {}", "check {}", "find {}", "diff {0} {0}"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ["in", "out"]:
        (tmp_path / name).mkdir()
    return tmp_path


def do(line: str, status: int = 0):
    result = run(*shlex.split(line))
    assert result.returncode == status, (line, result.stdout, result.stderr)
    return result


def follow(route: str, flags: str = ""):
    for line in ROUTES[route]:
        do(f"{line} {flags}")


def constant(name, value):
    return numpy_helper.from_array(np.asarray(value), name)


def with_names(*names):
    model = onnx_model([make_node("Neg", ["x"], ["t"]), make_node("Sub", ["t", "x"], ["y"])])
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    return model


def empty_names():
    nodes = [
        make_node("Clip", ["x", "", "most"], ["t"]),
        make_node("Dropout", ["t"], ["y", ""]),
    ]
    return onnx_model(nodes, initializers=[constant("most", np.float32(5))])


def reversed_diamonds():
    nodes, source = [], "x"
    for i in range(22):
        target = "y" if i == 21 else f"v{i}"
        nodes += [make_node(op, [source], [f"{op}{i}"]) for op in ["Neg", "Abs"]]
        nodes.append(make_node("Max", [f"Neg{i}", f"Abs{i}"], [target]))
        source = target
    return onnx_model(nodes[::-1])


def listed_weight(ir_version):
    model = add_weight()
    model.ir_version = ir_version
    model.opset_import[0].version = 8
    model.graph.input.append(info("w"))
    return model


def scalars():
    nodes = [make_node("Neg", ["x"], ["t"]), make_node("Abs", ["t"], ["y"])]
    return onnx_model(nodes, [info("x", [])], [info("y", [])])


def omitted_zero():
    """Softmax along axis 0, whose default is another."""
    node = make_node("Softmax", ["x"], ["y"])
    node.attribute.add(name="axis", type=AttributeProto.INT)
    return onnx_model([node], [info("x", [2, 3])], [info("y", [2, 3])])


EDGES = np.array([0.123456791, 1e-45, -0.0, -np.inf, np.nan], np.float32)


def edge_floats():
    weight = helper.make_tensor("w", TensorProto.FLOAT, [5], EDGES)
    nodes = [make_node("Gather", ["w", "x"], ["y"])]
    return onnx_model(nodes, [info("x", [5], TensorProto.INT64)], [info("y", [5])], [weight])


def typed_twin():
    model = add_weight()
    model.graph.initializer.append(helper.make_tensor("twin", TensorProto.FLOAT, [64], WEIGHT))
    model.graph.node[0].CopyFrom(make_node("Sum", ["x", "w", "twin"], ["y"]))
    return model


def annotated():
    model = add_weight()
    model.producer_name, model.doc_string, model.graph.doc_string = "maker", "model", "graph"
    model.graph.node[0].doc_string = "node"
    helper.set_model_props(model, {"key": "value"})
    model.opset_import.append(helper.make_opsetid("ai.onnx.ml", 3))
    del model.graph.initializer[:]
    sparse = helper.make_sparse_tensor(constant("w", np.float32([7])), constant("", [0]), [64])
    model.graph.sparse_initializer.append(sparse)
    return model


X, TRUE = {"x": WEIGHT}, {"c": np.array(True)}
# The model, its inputs and its result.
KINDS = {
    "capture": (onnx_with_branches, X | TRUE, 2 * WEIGHT),
    "twelve levels": (lambda: nested_ifs(12), X | TRUE, -WEIGHT),
    "nested functions": (lambda: doubling_calls(2), X, WEIGHT + 0),
    "shared name": (lambda: with_names("n", "n"), X, -WEIGHT - WEIGHT),
    "no names": (lambda: with_names("", ""), X, -WEIGHT - WEIGHT),
    "empty names": (empty_names, X, np.minimum(WEIGHT, 5)),
    "reversed diamonds": (reversed_diamonds, {"x": WEIGHT + 1}, WEIGHT + 1),
    "listed constant": (lambda: listed_weight(3), X, 2 * WEIGHT),
    "default": (lambda: listed_weight(4), X, 2 * WEIGHT),
    "overridden default": (lambda: listed_weight(4), X | {"w": WEIGHT + 1}, 2 * WEIGHT + 1),
    "scalars": (scalars, {"x": np.array(2, np.float32)}, np.array(2, np.float32)),
    "omitted 0": (omitted_zero, {"x": np.ones((2, 3), np.float32)}, np.full((2, 3), 0.5, "f")),
    "edge floats": (edge_floats, {"x": np.arange(5)}, EDGES),
    "typed twin": (typed_twin, X, 3 * WEIGHT),
    "annotations": (annotated, X, np.float32([7, *WEIGHT[1:]])),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("kind", KINDS)
def test_the_result_stays(kind, route, folder):
    make, inputs, expected = KINDS[kind]
    save(make(), folder / "in/m.onnx")
    follow(route)
    model = load(folder / "out/m.onnx")
    assert model.graph.output[0].type.tensor_type.HasField("shape")
    for node in model.graph.node:
        node.ClearField("name")  # ONNX Runtime takes no twins.
    result = evaluate(save(model, folder / "run.onnx"), **inputs)
    np.testing.assert_array_equal(result, expected, strict=True)
    if kind == "edge floats":
        assert result.tobytes() == expected.tobytes()


@pytest.mark.parametrize("kind", KINDS)
def test_reports_take_it(kind, folder):
    save(KINDS[kind][0](), folder / "m.onnx")
    for line in REPORTS:
        result = run(*line.format("m.onnx").split(), "--json")
        is_fault = line == "check {}" and kind in ["shared name", "reversed diamonds"]
        assert result.returncode == is_fault, result
        assert json.loads(result.stdout)
    do("view m.onnx m.dot")


@pytest.mark.parametrize("route", COPIES)
def test_a_copy_keeps_annotations_sparse_weights_and_unused_imports(route, folder):
    save(annotated(), folder / "in/m.onnx")
    follow(route)
    assert load(folder / "out/m.onnx") == annotated()


@pytest.mark.parametrize("route", ["extract", "clean-up", "inline"])
def test_an_edit_keeps_annotations(route, folder):
    save(annotated(), folder / "in/m.onnx")
    follow(route)
    result, source = load(folder / "out/m.onnx"), annotated()
    for field in ["ir_version", "producer_name", "doc_string", "metadata_props"]:
        assert getattr(result, field) == getattr(source, field)
    assert result.graph.node[0].doc_string == "node"
    assert result.graph.sparse_initializer == source.graph.sparse_initializer


def test_a_translation_writes_no_unused_import(folder):
    save(annotated(), folder / "in/m.onnx")
    follow("translate")
    assert [entry.domain for entry in load(folder / "out/m.onnx").opset_import] == [""]


@pytest.mark.parametrize("route", [*FILE_ROUTES, "clean-up", "inline"])
def test_odd_attributes_survive(route, folder):
    model = add_weight()
    node = model.graph.node[0]
    node.domain = "d"
    model.opset_import.append(helper.make_opsetid("d", 1))
    node.attribute.add(name="byte", type=AttributeProto.STRING, s=b"\x80")
    node.attribute.add(name="none", type=AttributeProto.FLOATS)
    save(model, folder / "in/m.onnx")
    follow(route, "--allow-unchecked" if route == "tune" else "")
    assert load(folder / "out/m.onnx").graph.node[0] == node


def shadowing():
    """The loop's body calls its own input `x`, as the model does."""
    goes_on = info("c", [], TensorProto.BOOL)
    body = branch("body", [make_node("Add", ["x", "x"], ["twice"])])
    body.input.extend([info("i", [], TensorProto.INT64), goes_on, info("x")])
    body.output.insert(0, goes_on)
    nodes = [make_node("Loop", ["three", "", "x"], ["y"], body=body)]
    return onnx_model(nodes, initializers=[constant("three", 3)])


@pytest.mark.parametrize("route", ROUTES)
def test_the_innermost_name_binds(route, folder):
    save(shadowing(), folder / "in/m.onnx")
    follow(route)
    np.testing.assert_array_equal(evaluate(folder / "out/m.onnx", x=WEIGHT), 8 * WEIGHT)


@pytest.mark.parametrize("route", ["inline", "translate"])
def test_inlined_names_are_the_same_each_time(route, folder):
    save(doubling_calls(3), folder / "in/m.onnx")
    follow(route)
    first = load(folder / "out/m.onnx")
    follow(route)
    assert load(folder / "out/m.onnx") == first
    onnx.checker.check_model(first, full_check=True)


def test_a_path_of_100_000_nodes(folder):
    names = ["x", *(f"v{i}" for i in range(99_999)), "y"]
    nodes = [make_node("Neg", [names[i]], [names[i + 1]]) for i in range(100_000)]
    save(onnx_model(nodes[::-1]), folder / "in/m.onnx")
    for line in ["info in/m.onnx", "diff in/m.onnx in/m.onnx", "view in/m.onnx m.dot"]:
        do(line)
    do("split in/m.onnx parts --parts 2")
    do("merge parts merged.onnx")
    do("check merged.onnx")
    do(f"convert merged.onnx m.air --passes {CLEAN_UP}")
    do("aliases m.air")
    do("extract m.air out/m.onnx --outputs y")
    assert len(load(folder / "out/m.onnx").graph.node) == 100_000


def external(model, location: str, name: str = "w"):
    tensor = next(tensor for tensor in model.graph.initializer if tensor.name == name)
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    return model


@pytest.mark.parametrize("route", FILE_ROUTES)
def test_weights_in_a_cache_reach_another_folder_the_same_each_time(route, folder):
    (folder / "blobs").mkdir()
    (folder / "blobs/1").write_bytes(WEIGHT.tobytes())
    save(external(add_weight(), "w.bin"), folder / "blobs/2")
    (folder / "in/w.bin").symlink_to("../blobs/1")
    (folder / "in/m.onnx").symlink_to("../blobs/2")
    outputs = []
    for _ in range(2):
        follow(route, "--weights external")
        outputs.append({n: data for n, data in files_in(folder / "out").items() if n[0] != "."})
    assert outputs[0] == outputs[1]
    shutil.rmtree(folder / "blobs")
    np.testing.assert_array_equal(evaluate(folder / "out/m.onnx", x=WEIGHT), 2 * WEIGHT)


@pytest.mark.parametrize(
    "line", ["extract m.onnx m.onnx --outputs y", "tune m.onnx m.onnx --command 'cp {in} {out}'"]
)
def test_saving_over_the_input(line, folder):
    save(add_weight(), folder / "m.onnx")
    do(f"{line} --weights external")
    first = files_in(folder)
    do(f"{line} --weights external")
    assert files_in(folder) == first
    np.testing.assert_array_equal(evaluate(folder / "m.onnx", x=WEIGHT), 2 * WEIGHT)


@pytest.mark.parametrize("location", ["../private", "{}/private", "link", "up/private"])
def test_no_command_reads_weights_outside_the_folder(location, folder):
    (folder / "private").write_bytes(WEIGHT.tobytes())
    (folder / "in/link").symlink_to("../private")
    (folder / "in/up").symlink_to("..")
    save(external(add_weight(), location.format(folder)), folder / "in/m.onnx")
    for line in [*(lines[0] for lines in ROUTES.values()), "verify in/m.onnx in/m.onnx"]:
        result = do(line, 1 if line.startswith("batch") else 2)
        assert "outside the model's folder" in result.stdout + result.stderr
    assert "outside the model's folder" in do("check in/m.onnx", 1).stdout


def test_a_file_constant_cannot_read_outside_the_folder(folder):
    (folder / "private").write_bytes(WEIGHT.tobytes())
    for path in ["../private", str(folder / "private")]:
        op = ge_op("w", "FileConstant", [], [ge_desc([64])], file_path=path)
        write_ge(ge_model(op), folder / "in/m.air")
        assert "missing from the model's folder" in do("convert in/m.air out/m.air", 2).stderr


def test_a_model_over_2_gb_is_never_copied_whole(folder):
    model = add_weight()
    model.graph.initializer.add(name="huge", dims=[2**29 + 4], data_type=TensorProto.FLOAT)
    model.graph.node.append(make_node("Neg", ["huge"], ["z"]))
    model.graph.output.append(info("z", None))
    save(external(model, "huge.bin", "huge"), folder / "m.onnx")
    with (folder / "huge.bin").open("wb") as sparse:
        sparse.truncate(2**31 + 16)
    for line in ["info m.onnx", "find m.onnx", "view m.onnx m.dot"]:
        do(line)
    do("convert m.onnx out/shapes.onnx --passes infer-shapes --weights strip --dump-passes out")
    assert load(folder / "out/shapes.onnx").graph.output[1] == info("z", [2**29 + 4])
    do("extract m.onnx out/part.air --outputs y")
    for line in [
        "extract m.onnx out/m.onnx --outputs z",
        "convert m.onnx out/m.txt",
    ]:
        assert "2 GB" in do(f"{line} --weights inline", 2).stderr
    assert sum(len(data) for data in files_in(folder / "out").values()) < 10_000


@pytest.mark.parametrize("name", ["../../escaped", "{}/escaped", "a:b/..", ".."])
def test_names_in_a_model_name_no_file(name, folder):
    name = name.format(folder)
    model = ge_add_weight()
    model.name = model.graph[0].name = model.graph[0].op[1].name = name
    model.graph[0].op[2].input[1] = f"{name}:0"
    write_ge(model, folder / "in/m.air")
    for line in [
        "convert in/m.air out/a.air --passes remove-dead-code --dump-passes out/dumps",
        "extract in/m.air out/b.air --outputs add:0",
        "split in/m.air out/parts --by nodes=1",
        "merge out/parts out/c.air",
        "tune in/m.air out/d.air --command 'cp {in} {out}'",
        "batch in out/batch --to air",
    ]:
        do(f"{line} --weights external")
    assert sorted(path.name for path in folder.iterdir()) == ["in", "out"]
    assert list(files_in(folder / "in")) == ["m.air"]
    for result in ["a.air", "c.air", "d.air", "batch/m.air"]:
        assert read_ge(folder / "out" / result).graph[0].name == name


def test_a_subgraph_with_a_path_for_a_name_can_be_extracted(folder):
    body = ge_graph(ge_data("x", [2], _parent_node_index=0), ge_output("x:0"), name="../a:b")
    call = ge_op("call", "PartitionedCall", ["x:0"], [ge_desc([2])], subgraphs=[body.name])
    model = ge_model(ge_data("x", [2]), call, ge_output("call:0"), subgraphs=[body])
    write_ge(model, folder / "in/m.air")
    do("extract in/m.air out/m.air --graph ../a:b")
    assert read_ge(folder / "out/m.air").graph[0].name == "../a:b"
    assert sorted(files_in(folder)) == ["in", "in/m.air", "out", "out/m.air"]
