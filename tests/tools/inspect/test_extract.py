"""`graphport extract`, judged by onnx.utils, ONNX's checker and ONNX Runtime."""

import json
import random

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from support import (
    convert,
    ge_const,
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

HEADER = '<ir_version: 9, opset_import: ["" : 18, "local" : 1]>\n'
RESIDUAL = """
g (float[N,4] x) => (float[N,2] y) <float[4] w = {1, 2, 3, 4}, float[2,4] m = {1,0,0,0,0,1,0,0}> {
  [relu] a = Relu(x)
  [scale] b = Mul(a, w)
  [tanh] c = Tanh(b)
  [add] d = Add(c, a)
  [flip] t = Transpose(m)
  [dense] y = MatMul(d, t)
}"""
NESTED = """
g (float[2] x, bool p) => (float[2] y) <float[2] deep = {5, 6}, float[2] spare = {7, 8}> {
  [first] a = Add(x, spare)
  [outer] y = If(p) <
    then_branch = yes () => (float[2] r) {
      [inner] r = If(p) <
        then_branch = twin () => (float[2] s) { [use] m = Mul(a, deep)  [last] s = Neg(m) },
        else_branch = twin () => (float[2] u) { [last] u = Abs(a) }>
    },
    else_branch = no () => (float[2] v) { v = Identity(a) }>
}"""


def save(folder, text):
    onnx.save(onnx.parser.parse_model(HEADER + text), folder / "in.onnx")
    return folder / "in.onnx"


def extract(source, *flags, name=None):
    target = source.with_name(name or "part" + source.suffix)
    result = run("extract", source, target, *flags)
    assert result.returncode == 0, result.stderr
    if target.suffix != ".onnx":
        return read_ge(target)
    onnx.checker.check_model(target, full_check=True)
    return onnx.load(target)


def refused(source, *flags):
    target = source.with_name("refused" + source.suffix)
    result = run("extract", source, target, *flags)
    assert result.returncode == 2 and not target.exists(), result.stderr
    return result.stderr


def names(items):
    return [item.name for item in items]


def shape(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def evaluate(model, **feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def floats(*values):
    return np.array(values, np.float32)


@pytest.mark.parametrize(
    "flags, nodes, inputs, outputs",
    [
        ("--inputs a --outputs c", "scale tanh", "a", "c"),
        ("--outputs c,a", "relu scale tanh", "x", "c a"),
        ("--inputs d", "flip dense", "d", "y"),
        ("--inputs b --outputs d", "relu tanh add", "b x", "d"),
        ("--inputs b --inputs a --outputs add:0", "tanh add", "b a", "d"),
        ("--inputs w --outputs b", "relu scale", "w x", "b"),
        ("--inputs c --outputs c", "", "c", "c"),
        ("--start scale --end add", "scale tanh add", "a", "d"),
        ("--start add", "add flip dense", "c a", "y"),
        ("--end b", "relu scale", "x", "b"),
        ("--end add --depth 1", "relu tanh add", "x b", "d"),
        ("--around tanh --depth 0", "tanh", "b", "c"),
        ("--around tanh --depth 1", "scale tanh add", "a", "d"),
        ("--around scale --depth 1", "relu scale tanh", "x", "a c"),
        ("--around tanh --direction forward", "tanh add flip dense", "b a", "y"),
        ("--around tanh --depth 1 --direction backward", "scale tanh", "a", "c"),
        ("--start scale --stop add", "scale tanh add", "a", "d"),
        ("--end tanh --stop-type Mul", "scale tanh", "a", "c"),
    ],
)
def test_selections(tmp_path, flags, nodes, inputs, outputs):
    graph = extract(save(tmp_path, RESIDUAL), *flags.split()).graph
    assert names(graph.node) == nodes.split()
    assert names(graph.input) == inputs.split()
    assert names(graph.output) == outputs.split()
    assert shape(graph.input[0]) == ([4] if inputs.startswith("w") else ["N", 4])


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_onnx_utils(tmp_path, seed):
    rng = random.Random(seed)
    values, lines = ["x", "z", "w"], []
    for i in range(20):
        operator = rng.choice(["Add", "Sub", "Max", "Tanh", "Neg"])
        operands = rng.choices(values[-6:], k=1 if operator in ("Tanh", "Neg") else 2)
        lines.append(f"[n{i}] v{i} = {operator}({', '.join(operands)})")
        values.append(f"v{i}")
    head = "g (float[3] x, float[3] z) => (float[3] v19) <float[3] w = {1, 2, 3}>"
    source = save(tmp_path, head + "{" + "\n".join(lines) + "}")
    inputs, outputs = ["x", "z", *rng.sample(values[3:15], 3)], rng.sample(values[15:], 2)
    onnx.utils.extract_model(str(source), str(tmp_path / "oracle.onnx"), inputs, outputs)
    oracle = onnx.load(tmp_path / "oracle.onnx")
    part = extract(source, "--inputs", ",".join(inputs), "--outputs", ",".join(outputs))
    for field in ("node", "input", "output", "initializer"):
        assert getattr(part.graph, field) == getattr(oracle.graph, field)
    feeds = {name: floats(*(rng.random() for _ in range(3))) for name in inputs}
    np.testing.assert_array_equal(evaluate(part, **feeds), evaluate(oracle, **feeds))


def test_names_the_other_inputs_that_it_needs(tmp_path):
    flags = ["--inputs", "b", "--outputs", "d", "--json"]
    result = run("extract", save(tmp_path, RESIDUAL), tmp_path / "part.onnx", *flags)
    assert "also needs the input 'x'" in result.stderr
    report = json.loads(result.stdout)
    assert [(i["name"], i["type"], i["added"]) for i in report["inputs"]] == [
        ("b", "float32[N,4]", False),
        ("x", "float32[N,4]", True),
    ]
    assert report["operators"] == 3


def test_one_output_of_a_kept_node_becomes_an_input(tmp_path):
    text = "g (float[4] x) => (float[2] y) { a, b = Split<num_outputs = 2>(x)  y = Sub(a, b) }"
    part = extract(save(tmp_path, text), "--inputs", "a", "--outputs", "y")
    assert evaluate(part, a=floats(10, 20), x=floats(0, 0, 1, 2))[0].tolist() == [9, 18]


def test_a_capture_is_a_use_at_any_depth(tmp_path):
    part = extract(save(tmp_path, NESTED), "--around", "outer", "--depth", "0")
    assert names(part.graph.initializer) == ["deep"]
    assert evaluate(part, a=floats(1, 2), p=np.array(True))[0].tolist() == [-5, -12]


@pytest.mark.parametrize(
    "flags", ["--start use", "--graph inner:then_branch", "--graph twin --outputs s"]
)
def test_a_selection_in_a_subgraph_is_a_model(tmp_path, flags):
    part = extract(save(tmp_path, NESTED), *flags.split())
    assert shape(part.graph.input[0]) == [2]
    assert evaluate(part, a=floats(1, 2))[0].tolist() == [-5, -12]


def test_a_loop_body_keeps_its_interface(tmp_path):
    text = """g (int64 n, float[2] x, float[2] k) => (float[2] y, float[?,2] all) {
      [loop] y, all = Loop(n, , x) <body = body (int64 i, bool go, float[2] s)
        => (bool go, float[2] t, float[2] t) { t = Mul(s, k) }> }"""
    part = extract(save(tmp_path, text), "--graph", "loop:0")
    assert names(part.graph.input) == ["i", "go", "s", "k"]
    results = evaluate(part, i=np.array(0), go=np.array(True), s=floats(1, 2), k=floats(3, 4))
    assert [result.tolist() for result in results] == [True, [3, 8], [3, 8]]


def test_only_needed_functions_stay(tmp_path):
    function = '<domain: "local", opset_import: ["" : 18, "local" : 1]>\n'
    text = f"""g (float[2] x) => (float[2] y) {{ a = local.Other(x)  y = local.Outer(a) }}
      {function} Other (p) => (q) {{ q = Abs(p) }}
      {function} Inner (p) => (q) {{ [neg] q = Neg(p) }}
      {function} Outer (p) => (q) {{ q = local.Inner(p) }}"""
    source = save(tmp_path, text)
    part = extract(source, "--inputs", "a")
    assert names(part.functions) == ["Inner", "Outer"]
    assert evaluate(part, a=floats(1, -2))[0].tolist() == [-1, 2]
    assert "inline-calls" in refused(source, "--around", "neg")


def test_ir_version_3_lists_its_constants(tmp_path):
    text = """<ir_version: 3, opset_import: ["" : 8]>
      g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { a = Neg(x)  y = Add(a, w) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    part = extract(tmp_path / "in.onnx", "--inputs", "a")
    assert evaluate(part, a=floats(1, 1))[0].tolist() == [2, 3]


def test_a_type_that_cannot_be_inferred_is_asked_for(tmp_path):
    text = "g (float[2] x) => (float[2] y) { a = local.Mystery(x)  b = Neg(a)  y = Abs(b) }"
    source = save(tmp_path, text)
    flags = ["--inputs", "a", "--outputs", "b", "--tensor-type"]
    assert "'a' cannot be inferred" in refused(source, *flags[:-1])
    assert "should look like" in refused(source, *flags, "a=float")
    assert "no input or output 'y'" in refused(source, *flags, "y=float32[2]")
    assert shape(extract(source, *flags, "a=float32[n,2]").graph.output[0]) == ["n", 2]


def test_input_shape_reaches_the_outputs(tmp_path):
    part = extract(save(tmp_path, RESIDUAL), "--inputs", "d", "--input-shape", "d:7,4")
    assert shape(part.graph.output[0]) == [7, 2]


def test_copies_only_kept_weights_of_a_model_over_2_gb(tmp_path):
    size = 3 << 28
    huge = onnx.TensorProto(name="huge", dims=[size], data_type=1, data_location=1)
    small = onnx.TensorProto(name="small", dims=[2], data_type=1, data_location=1)
    for tensor, offset, length in ((huge, 0, 4 * size), (small, 4 * size, 8)):
        for key, value in {"location": "w.bin", "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
    with (tmp_path / "w.bin").open("wb") as weights:
        weights.seek(4 * size)
        weights.write(floats(3, 4).tobytes())
    text = "g (int64[2] i) => (float[2] y) { a = Gather(huge, i)  y = Mul(a, small) }"
    model = onnx.parser.parse_model(HEADER + text)
    model.graph.initializer.extend([huge, small])
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    part = extract(tmp_path / "in.onnx", "--inputs", "a")
    (tmp_path / "w.bin").unlink()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2000
    assert numpy_helper.to_array(part.graph.initializer[0]).tolist() == [3, 4]


def test_annotations_of_dropped_tensors_go(tmp_path):
    model = onnx.parser.parse_model(HEADER + RESIDUAL)
    for name in "ac":
        model.graph.quantization_annotation.add(tensor_name=name)
    helper.set_model_props(model, {"author": "us"})
    onnx.save(model, tmp_path / "in.onnx")
    part = extract(tmp_path / "in.onnx", "--inputs", "b", "--outputs", "c")
    assert [entry.tensor_name for entry in part.graph.quantization_annotation] == ["c"]
    assert part.metadata_props == model.metadata_props


@pytest.mark.parametrize(
    "text, flags, message",
    [
        (RESIDUAL, "", "say what to extract"),
        (RESIDUAL, "--around Scael", "no node or tensor 'Scael'; did you mean 'scale'"),
        (RESIDUAL, "--outputs c,dens", "'dens'; did you mean 'dense'"),
        (RESIDUAL, "--outputs add:1", "it has no output 1"),
        (RESIDUAL, "--start add --end relu", "no path"),
        (RESIDUAL, "--end add --stop-type Conv", "no node has the type 'Conv'"),
        (RESIDUAL, "--end add --direction forward", "--direction needs --around"),
        (RESIDUAL.replace("[tanh]", "[relu]"), "--end relu", "2 nodes are called 'relu'"),
        (NESTED, "--around last", "'twin' (or 'inner:else_branch')"),
        (NESTED, "--start first --end use", "'first' is in 'g', 'use' is in 'twin'"),
        (NESTED, "--graph maybe", "no graph 'maybe'; it has 'g'"),
    ],
)
def test_errors(tmp_path, text, flags, message):
    assert message in refused(save(tmp_path, text), *flags.split())


def test_translates_only_the_part(tmp_path):
    source = save(tmp_path, RESIDUAL.replace("Relu(x)", "local.Mystery(x)"))
    flags = ["--inputs", "a", "--outputs", "d", "--tensor-type", "a=float32[1,4]"]
    ge = extract(source, *flags, name="part.air")
    assert {"Data", "Tanh", "NetOutput"} < {op.type for op in ge.graph[0].op}
    back = onnx.load(convert(tmp_path / "part.air", tmp_path / "back.onnx"))
    expected = np.tanh(floats(1, 2, 3, 4)) + 1
    np.testing.assert_allclose(evaluate(back, a=np.ones((1, 4), np.float32))[0][0], expected, 1e-6)


def ge_chain(folder, desc):
    ops = [
        ge_data("x", [2, 3]),
        ge_const("w", floats(1, 2, 3)),
        ge_op("early", "NoOp", [], 0, _stream_label="gone"),
        ge_op("a", "Relu", ["x:0"], [desc]),
        ge_op("b", "Mul", ["a:0", "w:0", "early:-1"], [desc], _class=["loc:@early"]),
        ge_op("wake", "StreamActive", ["b:-1"], 0, _active_label_list=["gone", "here"]),
        ge_op("c", "Neg", ["b:0", "wake:-1"], [desc], _stream_label="here"),
        ge_op("d", "Add", ["c:0", "x:0"], [desc]),
        ge_output("d:0"),
    ]
    ops[6].dst_name.append("d")
    model = ge_model(*ops)
    model.attr["attr_model_out_nodes_name"].list.s.append(b"d:0")
    return write_ge(model, folder / "in.txt")


def test_a_ge_part_has_its_own_boundary_and_nothing_stale(tmp_path):
    part = extract(ge_chain(tmp_path, ge_desc([2, 3])), "--start", "b", "--end", "c")
    ops = ge_ops(part)
    assert {name: (op.type, op.input) for name, op in ops.items()} == {
        "a": ("Data", [""]),
        "w": ("Const", []),
        "b": ("Mul", ["a:0", "w:0"]),
        "wake": ("StreamActive", ["b:-1"]),
        "c": ("Neg", ["b:0", "wake:-1"]),
        "Node_Output": ("NetOutput", ["c:0"]),
    }
    assert ops["a"].attr["index"].i == 0 and part.graph[0].input == ["a:0"]
    assert ops["a"].output_desc[0].shape.dim == ops["Node_Output"].input_desc[0].shape.dim == [2, 3]
    assert ops["wake"].attr["_active_label_list"].list.s == [b"here"]
    assert not any(word in str(part) for word in ("early", "gone", '"d"', "d:0"))


def test_ge_inputs_are_numbered_afresh(tmp_path):
    ops = ge_ops(extract(ge_chain(tmp_path, ge_desc([2, 3])), "--inputs", "c:0"))
    assert {n: op.attr["index"].i for n, op in ops.items() if op.type == "Data"} == {"c": 0, "x": 1}


def test_the_markers_of_a_partition_become_data_and_net_output(tmp_path):
    desc = [ge_desc([2])]
    ops = [ge_op("in", "PlaceHolder", [], desc), ge_op("a", "Neg", ["in:0"], desc)]
    source = write_ge(ge_model(*ops, ge_op("out", "End", ["a:0"], desc)), tmp_path / "in.txt")
    for flags in ("--outputs out", "--end out", "--start in", "--graph main"):
        part = extract(source, *flags.split()).graph[0].op
        assert [(op.type, op.input) for op in part] == [
            ("Data", [""]),
            ("Neg", ["in:0"]),
            ("NetOutput", ["a:0"]),
        ]


def test_shapes_that_ge_has_not_inferred_yet(tmp_path):
    part = extract(ge_chain(tmp_path, ge_desc()), "--around", "a", "--depth", "0")
    assert ge_ops(part)["Node_Output"].input_desc[0].shape.dim == [2, 3]
    part = extract(tmp_path / "in.txt", "--around", "b", "--depth", "0", name="part.onnx")
    assert evaluate(part, a=np.ones((2, 3), np.float32))[0].tolist() == [[1, 2, 3]] * 2


def test_an_unset_shape_does_not_become_a_scalar(tmp_path):
    ops = [ge_data("x", [2]), ge_op("a", "Mystery", ["x:0"]), ge_op("b", "Neg", ["a:0"])]
    source = write_ge(ge_model(*ops), tmp_path / "in.txt")
    assert ge_ops(extract(source, "--start", "b"))["a"].output_desc[0].shape.dim == [-2]
    result = run("extract", source, tmp_path / "part.onnx", "--start", "b")
    assert result.returncode == 2 and "--input-shape" in result.stderr
    part = extract(source, "--start", "b", "--input-shape", "a:5", name="part.onnx")
    assert shape(part.graph.output[0]) == [5]


def test_a_ge_subgraph_loses_its_ties_to_the_owner(tmp_path):
    desc = ge_desc([3])
    result = ge_desc([3], _parent_node_index=0)
    body = ge_graph(
        ge_data("p", [3], _parent_node_index=1),
        ge_data("q", [3], index=1, _parent_node_index=0),
        ge_op("sub", "Sub", ["p:0", "q:0"], [desc]),
        ge_op("out", "NetOutput", ["sub:0"], 0, input_descs=[result]),
        name="body",
    )
    call = ge_op("call", "PartitionedCall", ["x:0", "w:0"], [desc], subgraphs=["body"])
    root = [ge_data("x", [3]), ge_const("w", floats(1, 2, 3)), call, ge_output("call:0")]
    source = write_ge(ge_model(*root, subgraphs=[body]), tmp_path / "in.air")
    assert "_parent_node_index" not in str(extract(source, "--graph", "body"))
    part = extract(source, "--around", "sub", name="part.onnx")
    assert evaluate(part, q=floats(1, 1, 1))[0].tolist() == [0, 1, 2]
    assert names(extract(source, "--end", "call").graph) == ["main", "body"]


def test_parts_of_real_dumps_are_closed_and_typed(reference_dir, tmp_path):
    for source in sorted((reference_dir / "corpus/protein_2020").glob("ge_proto_*"))[::6]:
        whole = read_ge(source).graph[0].op
        centre = [op.name for op in whole if op.type == "Conv2D"][5]
        result = run("extract", source, tmp_path / "part.txt", "--around", centre)
        assert (result.returncode, result.stderr) == (0, "")
        ops = ge_ops(read_ge(tmp_path / "part.txt"))
        assert centre in ops and len(ops) < len(whole) / 4
        for op in ops.values():
            producers = [entry.rpartition(":")[0] for entry in op.input]
            assert {*producers, *op.src_name, *op.dst_name} <= {"", *ops}
            if op.type in ("Data", "NetOutput"):
                assert all(len(desc.shape.dim) >= 4 for desc in op.input_desc)


def test_a_value_that_a_loop_carries_has_a_shape(tmp_path):
    text = """g (float[1,3] x, int64 n) => (float[?,3] y) {
      grown = Loop(n, , x) <body = b (int64 i, bool go, float[?,3] s) => (bool on, float[?,3] t) {
        on = Identity(go)
        t = Concat<axis=0>(s, x) }>
      y = Relu(grown)
    }"""
    [cut] = extract(save(tmp_path, text), "--inputs", "grown").graph.input
    assert helper.printable_type(cut.type) == "FLOAT, ?x3"


def test_stripped_weights_need_no_files(tmp_path):
    source = save(tmp_path, RESIDUAL)
    model = onnx.load(source)
    for weight in model.graph.initializer:
        weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight), weight.name))
    onnx.save(model, source, save_as_external_data=True, location="w.bin", size_threshold=0)
    (tmp_path / "w.bin").unlink()
    assert "w.bin" in refused(source, "--end", "scale")
    part = extract(source, "--end", "scale", "--weights", "strip")
    assert names(part.graph.input) == ["x", "w"]


def test_stop_types_are_matched_as_by_find(tmp_path):
    part = extract(save(tmp_path, RESIDUAL), "--start", "scale", "--stop-type", "tanh")
    assert names(part.graph.node) == ["scale", "tanh"]
