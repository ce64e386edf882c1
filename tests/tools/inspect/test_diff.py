"""`graphport diff`: every edit that matters shows, once, and nothing else does."""

import json
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from support import (
    convert,
    ge_attribute,
    ge_const,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    run,
    write_ge,
)

ORIGINS = "_datadump_original_op_names"


def save(model, path):
    if isinstance(model, onnx.ModelProto):
        onnx.save(model, path.with_suffix(".onnx"))
        return path.with_suffix(".onnx")
    return write_ge(model, path.with_suffix(".air"))


def diff_files(a, b, *flags) -> dict:
    result = run("diff", a, b, "--json", *flags)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert report["same"] == (result.returncode == 0)
    return report


@pytest.fixture
def diff(tmp_path):
    return lambda a, b, *flags: diff_files(save(a, tmp_path / "a"), save(b, tmp_path / "b"), *flags)


def brief(report) -> list[str]:
    """A line for each change, and for each thing that differs without changes."""
    entries = [("model", "changed", report["model"])] if report["model"] else []
    entries += [(graph["name"], graph["status"], graph["changes"]) for graph in report["graphs"]]
    for node in report["nodes"]:
        name = (node["after"] or node["before"][0])["name"]
        entries.append((name, node["status"], node["changes"]))
    return [
        f"{name}: {what}"
        for name, status, changes in entries
        for what in [change["subject"] for change in changes] or [status]
    ]


def ge_sample():
    desc = ge_desc([1, 4], layout="NCHW")
    branches = [
        ge_graph(
            ge_data(f"{name}_x", _parent_node_index=0),
            ge_op(f"{name}_op", op_type, [f"{name}_x:0"], scale=1.0),
            ge_output(f"{name}_op:0", name=f"{name}_out"),
            name=name,
        )
        for name, op_type in (("then", "Relu"), ("else", "Neg"))
    ]
    options = {"func": {"attr": {"a": {"i": 1}, "b": {"s": b"x"}}}}
    ports = {"_input_name_key": ["x1", "x2"], "_input_name_value": [0, 1]}
    return ge_model(
        ge_data("x", [1, 4]),
        ge_const("w", np.zeros(40, np.float32)),
        ge_op("conv", "Conv2D", ["x:0", "w:0"], [desc], pads=[1, 1], options=options),
        ge_op("relu", "Relu", ["conv:0"], [desc]),
        ge_op("split", "Split", ["relu:0"], [desc, desc]),
        ge_op("sub", "Sub", ["split:0", "split:1", "w:-1"], [desc], **ports),
        ge_op("if", "If", ["sub:0"], subgraphs=["then", "else"]),
        ge_output("if:0"),
        subgraphs=branches,
    )


def assign(target, values):
    target[:] = values


def set_attribute(holder, name, value):
    holder.attr[name].CopyFrom(ge_attribute(value))


# Each takes the model and its root's operators.
GE_EDITS = {
    "conv: attribute pads": lambda m, o: set_attribute(o["conv"], "pads", [1, 2]),
    "conv: attribute _private": lambda m, o: set_attribute(o["conv"], "_private", 0),
    "conv: attribute blob": lambda m, o: set_attribute(o["conv"], "blob", {"bt": b"\xff"}),
    "conv: attribute options": lambda m, o: set_attribute(o["conv"].attr["options"].func, "a", 2),
    "conv: stream_id": lambda m, o: setattr(o["conv"], "stream_id", 3),
    "conv: output 0 type": lambda m, o: setattr(o["conv"].output_desc[0], "dtype", "DT_INT8"),
    "conv: output 0 layout": lambda m, o: setattr(o["conv"].output_desc[0], "layout", "NHWC"),
    "conv: input 0 shape": lambda m, o: assign(o["conv"].input_desc[0].shape.dim, [-2]),
    "conv: output 0 attribute a": lambda m, o: set_attribute(o["conv"].output_desc[0], "a", 1),
    "relu: operator": lambda m, o: setattr(o["relu"], "type", "Relu6"),
    "w: weights": lambda m, o: o["w"].attr["value"].t.ClearField("data"),
    "sub: control input": lambda m, o: o["sub"].input.pop(),
    "sub: input 1": lambda m, o: assign(o["sub"].input, ["split:0", "split:0", "w:-1"]),
    "sub: input 0 port": lambda m, o: set_attribute(o["sub"], "_input_name_key", ["y", "x2"]),
    "if: subgraph 2": lambda m, o: o["if"].subgraph_name.append(""),
    "else_op: attribute scale": lambda m, o: set_attribute(m.graph[2].op[1], "scale", 2.0),
    "main: attribute a": lambda m, o: set_attribute(m.graph[0], "a", True),
    "model: attribute a": lambda m, o: set_attribute(m, "a", "b"),
    "model: problem": lambda m, o: o["relu"].input.append("nowhere:-1"),
}


@pytest.mark.parametrize("expected", GE_EDITS)
def test_one_edit_of_a_ge_model_is_one_change(diff, expected):
    edited = ge_sample()
    GE_EDITS[expected](edited, ge_ops(edited))
    assert brief(diff(ge_sample(), edited)) == [expected]
    assert brief(diff(edited, ge_sample())) == [expected]


def test_swapped_branches_differ(diff):
    edited = ge_sample()
    ge_ops(edited)["if"].subgraph_name[:] = ["else", "then"]
    assert brief(diff(ge_sample(), edited)) == ["if: subgraph 0", "if: subgraph 1"]


def test_bookkeeping_counts_only_if_asked(diff):
    edited = ge_sample()
    conv = ge_ops(edited)["conv"]
    conv.id = 7
    conv.src_name.append("x")
    conv.output_i.append(512)
    set_attribute(conv, "_session_graph_id", "1_2")
    edited.graph[0].op.reverse()
    assert diff(ge_sample(), edited)["same"]
    assert brief(diff(ge_sample(), edited, "--all")) == [
        "main: order",
        *(
            f"conv: {what}"
            for what in ("attribute _session_graph_id", "output_i", "src_name", "id")
        ),
    ]


def test_text_and_binary_are_the_same(tmp_path):
    text = write_ge(ge_sample(), tmp_path / "a.txt")
    assert diff_files(text, write_ge(ge_sample(), tmp_path / "a.air"), "--all")["same"]


def test_beside_a_view_only_what_a_view_holds_counts(tmp_path):
    model = ge_sample()
    source = write_ge(model, tmp_path / "a.txt")
    view = convert(source, tmp_path / "ge_onnx_a.pbtxt")
    assert brief(diff_files(source, view)) == brief(diff_files(view, source)) == []
    assert "conv: attribute options" in brief(diff_files(source, view, "--all"))
    set_attribute(ge_ops(model)["conv"], "mode", "text")
    assert brief(diff_files(write_ge(model, source), view)) == ["conv: attribute mode"]


def test_text_leads_with_a_summary(tmp_path):
    edited = ge_sample()
    set_attribute(ge_ops(edited)["conv"], "pads", [1, 2])
    files = save(ge_sample(), tmp_path / "a"), save(edited, tmp_path / "b")
    summary = "14 nodes: 1 changed\n  changed: 1 pads\n"
    details = "\nchanged conv (Conv2D)\n    attribute pads: [1, 1] -> [1, 2]\n"
    assert run("diff", *files).stdout == summary + details
    assert run("diff", *files, "--summary").stdout == summary


def ge_chain(*links):
    """Each link is a name, a type and the names of its origins."""
    ops = [ge_data("x")]
    for name, op_type, *origins in links:
        attributes = {ORIGINS: origins} if origins else {}
        ops.append(ge_op(name, op_type, [f"{ops[-1].name}:0"], **attributes))
    return ge_model(*ops, ge_output(f"{ops[-1].name}:0"))


@pytest.mark.parametrize("name", ["conv_relu", "conv"])
def test_fusion_does_not_rewire_the_consumer(diff, name):
    before = ge_chain(("conv", "Conv2D"), ("relu", "Relu"), ("neg", "Neg"))
    (node,) = diff(before, ge_chain((name, "Conv2D", "conv", "relu"), ("neg", "Neg")))["nodes"]
    assert (node["status"], node["after"]["name"]) == ("fused", name)
    assert [source["name"] for source in node["before"]] == ["conv", "relu"]


def test_joined_names_tell_a_fusion_of_neighbours(diff):
    before = ge_chain(("c1", "Conv2D"), ("r1", "Relu"), ("c11", "Conv2D"), ("r11", "Relu"))
    report = diff(before, ge_chain(("c1r1", "Conv2D"), ("c11r11", "Conv2D")))
    assert brief(report) == ["c1r1: fused", "c11r11: fused"]
    assert diff(before, ge_chain(("c1r11", "Conv2D")))["summary"]["fused"] == 0


def test_a_fused_node_is_fused_again(diff):
    before = ge_chain(("ab", "A", "a", "b"), ("c", "C"))
    (node,) = diff(before, ge_chain(("abc", "A", "a", "b", "c")))["nodes"]
    assert [source["name"] for source in node["before"]] == ["ab", "c"]


def test_an_old_origin_absorbs_nothing(diff):
    before = ge_chain(("a1", "A", "a"), ("a2", "B", "a"))
    assert brief(diff(before, ge_chain(("a1", "A", "a")))) == [
        "a2: removed",
        "Node_Output: input 0",
    ]


def test_a_rename_is_followed_both_ways(diff):
    before = ge_chain(("old", "Concat"), ("neg", "Neg"))
    after = ge_chain(("new", "ConcatD", "old"), ("neg", "Neg"))
    assert brief(diff(before, after)) == ["new: name", "new: operator"]
    after = ge_chain(("new", "Concat", "old"), ("neg", "Neg"))
    assert brief(diff(after, before)) == ["old: name"]


def test_a_node_that_moves_to_a_subgraph_is_not_removed(diff):
    part = ge_graph(ge_data("in"), ge_op("relu", "Relu", ["in:0"]), name="part")
    call = ge_op("call", "PartitionedCall", ["x:0"], subgraphs=["part"])
    after = ge_model(ge_data("x"), call, ge_output("call:0"), subgraphs=[part])
    report = diff(ge_chain(("relu", "Relu")), after)
    assert "relu: graph" in brief(report)
    assert report["summary"]["removed"] == 0


def value(name, shape=(2,), element=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, element, shape)


def onnx_model(nodes, inputs=("x",), outputs=("y",), weights=(), **fields):
    graph = helper.make_graph(
        nodes, "g", [value(name) for name in inputs], [value(name) for name in outputs], weights
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], **fields)


def onnx_sample():
    def branch(name, *operands):
        return helper.make_graph(
            [helper.make_node("Sub", operands, [name])], name, [], [value(name)]
        )

    body = [helper.make_node("Elu", ["p"], ["q"], alpha=1.0)]
    opsets = [helper.make_opsetid("", 18)]
    types = [helper.make_tensor_type_proto(TensorProto.FLOAT, [1])]
    nodes = [
        helper.make_node("Add", ["x", "w"], ["a"]),
        helper.make_node("F", ["z"], ["b"], domain="own", types=types),
        helper.make_node(
            "If", ["a"], ["y"], then_branch=branch("t", "a", "b"), else_branch=branch("e", "a", "b")
        ),
    ]
    return onnx_model(
        nodes,
        inputs=("x", "z"),
        weights=[numpy_helper.from_array(np.float32([1, 2]), "w")],
        functions=[helper.make_function("own", "F", ["p"], ["q"], body, opsets)],
    )


def else_branch(model):
    return model.graph.node[2].attribute[0].g


ONNX_EDITS = {
    "g: opset": lambda m: setattr(m.opset_import[0], "version", 17),
    "g: inputs": lambda m: m.graph.input.reverse(),
    "model: ir_version": lambda m: setattr(m, "ir_version", 8),
    "model: metadata_props": lambda m: helper.set_model_props(m, {"labels": "cat"}),
    "w: weights": lambda m: setattr(m.graph.initializer[0], "raw_data", bytes(8)),
    "x: output 0 shape": lambda m: m.graph.input[0].CopyFrom(value("x", ["N"])),
    "outputs: input 1": lambda m: m.graph.output.add(name="a"),
    "b: overload": lambda m: setattr(m.graph.node[1], "overload", "v2"),
    "b: attribute types": lambda m: m.graph.node[1].attribute[0].type_protos.add(),
    "e: input 0": lambda m: assign(else_branch(m).node[0].input, ["b", "b"]),
    "q: attribute alpha": lambda m: setattr(m.functions[0].node[0].attribute[0], "f", 2),
    "own.F: opset": lambda m: setattr(m.functions[0].opset_import[0], "version", 17),
}


@pytest.mark.parametrize("expected", ONNX_EDITS)
def test_one_edit_of_an_onnx_model_is_one_change(diff, expected):
    edited = onnx_sample()
    ONNX_EDITS[expected](edited)
    assert brief(diff(onnx_sample(), edited)) == [expected]
    assert brief(diff(edited, onnx_sample())) == [expected]


def test_the_names_of_inputs_and_outputs_count(diff):
    def model(source, result):
        return onnx_model([helper.make_node("Relu", [source], [result])], [source], [result])

    assert brief(diff(model("x", "y"), model("u", "y"))) == ["u: output 0 name"]
    assert brief(diff(model("x", "y"), model("x", "v"))) == ["outputs: input 0 name"]


def test_how_an_onnx_file_is_written_does_not_count(diff, tmp_path):
    edited = onnx_sample()
    edited.producer_name = edited.graph.name = edited.graph.node[0].doc_string = "other"
    edited.graph.node[2].attribute.reverse()
    edited.graph.node[0].domain = "ai.onnx"
    edited.graph.node.insert(0, edited.graph.node.pop(1))
    assert diff(onnx_sample(), edited)["same"]
    text = convert(tmp_path / "a.onnx", tmp_path / "a.textproto")
    assert diff_files(tmp_path / "a.onnx", text, "--all")["same"]


@pytest.mark.parametrize("dtype", ["float32", "float16", "float64", "int8", "int64", "bool"])
def test_weights_are_compared_by_value(diff, dtype):
    def model(array, raw):
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        data = array.tobytes() if raw else array
        weights = [helper.make_tensor("w", element, array.shape, data, raw)]
        return onnx_model([helper.make_node("Identity", ["w"], ["y"])], weights=weights)

    array = (np.arange(20_000) % 3 - 1).astype(dtype)
    assert diff(model(array, raw=True), model(array, raw=False))["same"]
    other = array.copy()
    other[[1, -1]] = 1
    (node,) = diff(model(array, raw=True), model(other, raw=False))["nodes"]
    assert node["changes"][0]["detail"] == "2 of 20000 values differ, by at most 1"


def test_weights_that_cannot_be_read_are_not_the_same(tmp_path):
    inline = save(onnx_sample(), tmp_path / "inline")
    a, b = tmp_path / "a.onnx", tmp_path / "b.onnx"
    for path in a, b:
        location = f"{path.stem}.bin"
        onnx.save(
            onnx_sample(), path, save_as_external_data=True, location=location, size_threshold=0
        )
    assert diff_files(inline, a)["same"]
    (tmp_path / "a.bin").unlink()
    assert "w: weights" in brief(diff_files(a, b))
    b.write_bytes(a.read_bytes())
    result = run("diff", a, b)
    assert result.returncode == 2
    assert "'a.bin' is missing" in result.stderr


@pytest.mark.parametrize("seed", range(20))
def test_shuffled_and_renamed_graphs_are_the_same_until_an_edge_moves(diff, seed):
    rng = random.Random(seed)
    recipe = []
    for count in range(1, 60):
        op_type, arity = rng.choice([("Relu", 1), ("Relu", 1), ("Sub", 2)])
        recipe.append((op_type, [rng.randrange(count) for _ in range(arity)]))

    def model(prefix):
        names = ["x", *(f"{prefix}{i}" for i in range(len(recipe) - 1)), "y"]
        nodes = [
            helper.make_node(op_type, [names[i] for i in operands], [name], "shared" * (seed % 2))
            for (op_type, operands), name in zip(recipe, names[1:], strict=True)
        ]
        rng.shuffle(nodes)
        return onnx_model(nodes)

    before = model("a")
    assert brief(diff(before, model("b"))) == []
    recipe[-1][1][0] = 0 if recipe[-1][1][0] else 1
    assert not diff(before, model("b"))["same"]


@pytest.mark.parametrize("prefix", ["a", "b"])
def test_a_removed_node_does_not_ripple(diff, prefix):
    def chain(prefix, skipped):
        kept = [i for i in range(200) if i not in skipped]
        names = ["x", *(f"{prefix}{i}" for i in kept[:-1]), "y"]
        types = ["Relu", "Neg", "Abs"]
        return onnx_model(
            [helper.make_node(types[i % 3], [names[n]], [names[n + 1]]) for n, i in enumerate(kept)]
        )

    assert brief(diff(chain("a", []), chain(prefix, [100]))) == [
        "a100: removed",
        f"{prefix}101: input 0",
    ]


def test_two_families_are_compared_through_translation(tmp_path):
    def model(alpha):
        return onnx_model([helper.make_node("LeakyRelu", ["x"], ["y"], alpha=alpha)])

    source = save(model(0.5), tmp_path / "a")
    translated = convert(source, tmp_path / "a.txt")
    report = diff_files(source, translated)
    assert report["same"]
    assert "translation to GE" in report["notes"][0]
    assert diff_files(translated, source)["same"]
    assert diff_files(translated, convert(translated, tmp_path / "back.onnx"))["same"]
    other = save(model(0.25), tmp_path / "b")
    assert brief(diff_files(other, translated)) == ["y: attribute negative_slope"]


def test_names_stay_text(tmp_path):
    def model(name):
        return onnx_model([helper.make_node("Relu", ["x"], ["y"], name)])

    b = tmp_path / "b.onnx"
    b.write_bytes(model("\x1b[2J\n@").SerializeToString().replace(b"\n@", b"\n\xff"))
    a = save(model("a"), tmp_path / "a")
    assert "\x1b" not in run("diff", a, b).stdout
    assert diff_files(a, b)["nodes"][0]["after"]["name"] == r"\033[2J\n\377"


def test_an_unreadable_file_is_an_error(tmp_path):
    result = run("diff", save(ge_sample(), tmp_path / "a"), tmp_path / "missing.txt")
    assert (result.returncode, result.stdout) == (2, "")
    assert "missing.txt" in result.stderr


@pytest.mark.parametrize("number", ["00001", "00023", "00035"])
def test_ge_s_own_twins_are_the_same(reference_dir, number):
    twins = (reference_dir / "corpus/protein_2020").glob(f"ge_*_{number}_*")
    assert brief(diff_files(*twins)) == []


def test_the_fusions_in_the_protein_dumps(reference_dir):
    folder = reference_dir / "corpus/protein_2020"
    (a,), (b,) = (folder.glob(f"ge_proto_{number}_*") for number in ("00020", "00023"))
    summary = diff_files(a, b)["summary"]
    assert summary["most_frequent"]["fused"] == {
        "Conv2D + LeakyRelu -> Conv2D": 24,
        "Conv2D + Sigmoid -> Conv2D": 1,
    }
    assert (summary["added"], summary["removed"]) == (161 - 103 + 25, 0)


@pytest.mark.parametrize(("operands", "changed"), [(["x:0", "w:0"], 0), (["w:0", "x:0"], 1)])
def test_beside_a_view_of_level_3_only_the_structure_counts(tmp_path, operands, changed):
    view = tmp_path / "ge_onnx_1_Build.pbtxt"
    view.write_text("""producer_name: "GE" graph {
        node { output: "x:0" name: "x" op_type: "ge:Data" }
        node { output: "w:0" name: "w" op_type: "ge:Const" }
        node { input: "x:0" input: "w:0" name: "sub" op_type: "ge:Sub" } }""")
    ops = [ge_data("x", [2]), ge_const("w", np.ones(2)), ge_op("sub", "Sub", operands, 2, mode=1)]
    full = save(ge_model(*ops), tmp_path / "full")
    for pair in (view, full), (full, view):
        report = diff_files(*pair)
        assert (report["same"], len(report["nodes"])) == (not changed, changed)
    assert not diff_files(view, full, "--all")["same"]


def test_recorded_views_of_level_3_equal_their_graphs(reference_dir):
    views = sorted(reference_dir.glob("recorded/formats/**/ge_onnx_level3.pbtxt"))
    assert views
    assert [
        view for view in views if not diff_files(view.with_name("graph.txt"), view)["same"]
    ] == []
