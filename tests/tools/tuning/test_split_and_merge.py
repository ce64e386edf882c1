"""`split` and `merge`: the original comes back, the parts run, and bad sets of parts are named."""

import random
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from samples import ge_with_control_flow, onnx_with_branches
from support import (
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
from translation import ONNX_TEST_DATA, assert_same, onnx_model, random_array, run_onnx, session


def split(source, folder, *flags) -> list[Path]:
    result = run("split", source, folder, *flags)
    assert result.returncode == 0, result.stderr
    return [Path(line) for line in result.stdout.splitlines()]


def merge(*paths) -> Path:
    result = run("merge", *paths)
    assert result.returncode == 0, result.stderr
    return paths[-1]


def error_of(*arguments) -> str:
    result = run(*arguments)
    assert result.returncode == 2, result.stderr
    return result.stderr


def saved(model, path) -> Path:
    onnx.save(model, path)
    return path


def run_in_turn(parts, feeds: dict) -> dict:
    values = dict(feeds)
    for part in parts:
        onnx.checker.check_model(part, full_check=True)
        runner = session(part)
        names = [output.name for output in runner.get_outputs()]
        results = runner.run(None, {i.name: values[i.name] for i in runner.get_inputs()})
        values.update(zip(names, results, strict=True))
    return values


def random_onnx(seed):
    """With shared weights, captures, several outputs to a node, and every kind of result."""
    rng = random.Random(seed)
    values, lines = ["x", "y", "w", "v"], []
    for i in range(rng.randrange(8, 20)):
        a, b = rng.choice(values), rng.choice(values[-3:])
        branch = f"() => (float[4] r{i}) {{ r{i} = %s }}"
        choices = [
            f"n{i} = Add({a}, {b})",
            f"n{i} = Tanh({b})",
            f"h{i}, k{i} = Split<num_outputs = 2>({b})  n{i} = Concat<axis = 0>(k{i}, h{i})",
            f"n{i} = If(p) <then_branch = t {branch % f'Neg({a})'},"
            f" else_branch = e {branch % f'Abs({b})'}>",
        ]
        lines.append(rng.choice(choices))
        values.append(f"n{i}")
    results = ", ".join(f"float[4] {name}" for name in [values[-1], *rng.sample(values[:-1], 3)])
    # Every node leads to a result, so that each part has an output.
    text = f"""g (float[4] y, bool p, float[4] x) => ({results}, float[4] all)
               {{ {" ".join(lines)} all = Sum({", ".join(values)}) }}"""
    model = onnx_model(text, w=random_array(4), v=random_array(4, seed=1))
    helper.set_model_props(model, {"seed": str(seed)})
    model.graph.doc_string = "random"
    return onnx.shape_inference.infer_shapes(model) if seed % 2 else model


@pytest.mark.parametrize("seed", range(12))
def test_random_onnx_parts_run_in_turn_and_merge_to_the_original(seed, tmp_path):
    model = random_onnx(seed)
    parts = split(saved(model, tmp_path / "in.onnx"), tmp_path / "parts", "--parts", 2 + seed % 6)
    assert len(parts) == 2 + seed % 6
    feeds = {
        "y": random_array(4, seed=2),
        "p": np.array(seed % 3 == 0),
        "x": random_array(4, seed=3),
    }
    values = run_in_turn(parts, feeds)
    assert_same([values[o.name] for o in model.graph.output], run_onnx(model, list(feeds.values())))
    random.Random(seed).shuffle(parts)
    assert onnx.load(merge(*parts, tmp_path / "out.onnx")) == model


def random_ge(seed):
    """Unsorted, with control edges, empty slots and cut points of its own."""
    rng = random.Random(seed)
    ops = [ge_data("x", [4]), ge_const("w", random_array(4))]
    ops.append(ge_op("old", "PlaceHolder", [""], [ge_desc([4])], _peerNodeName="elsewhere"))
    for i in range(rng.randrange(8, 20)):
        inputs = [f"{op.name}:{rng.randrange(len(op.output_desc))}" for op in rng.choices(ops, k=2)]
        controls = [f"{op.name}:-1" for op in rng.sample(ops, rng.randrange(3))]
        descs = [ge_desc([4])] * rng.randrange(1, 3)
        ops.append(
            ge_op(f"n{i}", rng.choice(["Add", "End", "Mul"]), [*inputs, "", *controls], descs)
        )
    ops.append(ge_output(f"{ops[-1].name}:0", "x:0", f"{ops[4].name}:0", f"{ops[5].name}:-1"))
    rng.shuffle(ops)
    model = ge_model(*ops)
    model.graph[0].output.append("n1:0")
    model.graph[0].attr["note"].s = b"kept"
    model.name = "random"
    return model


@pytest.mark.parametrize("seed", range(12))
def test_random_ge_graphs_come_back_byte_for_byte(seed, tmp_path):
    source = convert(write_ge(random_ge(seed), tmp_path / "random.air"), tmp_path / "in.txt")
    policy = ["--parts", 2 + seed % 5] if seed % 3 else ["--by", "types=Add"]
    parts = split(source, tmp_path / "parts", *policy)
    assert merge(tmp_path / "parts", tmp_path / "out.txt").read_bytes() == source.read_bytes()

    # What GE's own merge needs, and no part reads a later one.
    given = set()
    for graph in [read_ge(part).graph[0] for part in parts]:
        assert graph.attr["_is_root_graph"].b
        for op in graph.op:
            if op.type == "Data" and "_peerNodeName" in op.attr:
                assert op.attr["_peerNodeName"].s in given
        for op in [op for op in graph.op if "_aliasName" in op.attr]:
            names, slots = op.attr["_aliasName"].list, op.attr["_aliasIndexes"].list
            assert names.val_type and slots.val_type
            for name, slot in zip(names.s, slots.i, strict=True):
                assert slot >= 0 or f"{name.decode()}NoOp:-1" in op.input
            given.update(names.s)


@pytest.mark.parametrize("path", sorted(ONNX_TEST_DATA.glob("light/*.onnx")), ids=lambda p: p.stem)
def test_light_models_come_back_from_balanced_parts(path, tmp_path):
    parts = split(path, tmp_path / "parts", "--parts", 5)
    sizes = [len(onnx.load(part).graph.node) for part in parts]
    assert max(sizes) <= 1.2 * sum(sizes) / 5 + 1
    for part in parts:
        onnx.checker.check_model(part, full_check=True)
    assert onnx.load(merge(tmp_path / "parts", tmp_path / "out.onnx")) == onnx.load(path)


def test_dumps_come_back_byte_for_byte(reference_dir, tmp_path):
    dumps = [
        *reference_dir.glob("corpus/*/ge_proto_*"),
        *reference_dir.glob("recorded/formats/**/graph.txt"),
    ]
    assert len(dumps) > 25
    for dump in dumps:
        split(
            dump,
            tmp_path / "parts",
            "--by",
            "nodes=1" if dump.stat().st_size < 110_000 else "nodes=20",
        )
        assert merge(tmp_path / "parts", tmp_path / "out.txt").read_bytes() == dump.read_bytes(), (
            dump
        )


def test_subgraphs_stay_with_their_owner(tmp_path):
    source = convert(write_ge(ge_with_control_flow(), tmp_path / "a.air"), tmp_path / "in.air")
    split(source, tmp_path / "ge", "--by", "nodes=1")
    assert merge(tmp_path / "ge", tmp_path / "out.air").read_bytes() == source.read_bytes()
    split(saved(onnx_with_branches(), tmp_path / "in.onnx"), tmp_path / "onnx", "--by", "nodes=1")
    assert onnx.load(merge(tmp_path / "onnx", tmp_path / "out.onnx")) == onnx_with_branches()


def test_a_dataflow_loop_is_never_cut(tmp_path):
    loop = [
        ge_op("enter", "Enter", ["before:0"], frame_name="f"),
        ge_op("merge", "Merge", ["enter:0", "next:0"], 2),
        ge_op("cond", "LoopCond", ["merge:0"]),
        ge_op("switch", "Switch", ["merge:0", "cond:0"], 2),
        ge_op("next", "NextIteration", ["switch:1"]),
        ge_op("exit", "Exit", ["switch:0"]),
    ]
    around = [ge_data("x"), ge_op("before", "Relu", ["x:0"]), ge_op("after", "Relu", ["exit:0"])]
    source = write_ge(ge_model(*around, *loop, ge_output("after:0")), tmp_path / "in.air")
    middle = split(source, tmp_path / "parts", "--parts", 3)[1]
    assert {op.name for op in loop} <= set(ge_ops(read_ge(middle)))
    assert "1 to 3 parts, not 4" in error_of("split", source, tmp_path / "parts", "--parts", 4)


CHAIN = """g (float[N,8] x) => (float[N,8] y) {
    a = MatMul(x, w)  b = Relu(a)  c = MatMul(b, v)  d = Tanh(c)  e = Add(d, a)
    y = Identity(e) }"""


@pytest.fixture
def chain(tmp_path):
    model = onnx_model(CHAIN, w=random_array(8, 8), v=random_array(8, 8, seed=1))
    return saved(model, tmp_path / "chain.onnx")


def contents(parts):
    return [(p.stem, "".join(node.output[0] for node in onnx.load(p).graph.node)) for p in parts]


def test_policies(chain, tmp_path):
    def by(policy):
        return contents(split(chain, tmp_path / "parts", "--by", policy))

    tuned, other = "aicore_subgraph_", "subgraph_"
    assert by("nodes=4") == [(tuned + "0", "abcd"), (tuned + "1", "ey")]
    assert by("weights=0.3K") == [(tuned + "0", "ab"), (tuned + "1", "cdey")]
    expected = [(tuned + "0", "a"), (other + "0", "b"), (tuned + "1", "c"), (other + "1", "dey")]
    assert by("types=MatMul") == by("names=^[ac]$") == expected
    lines = "\ufeff# parts\r\ny late\r\ne late\r\nd late\r\n\r\na early\r\nb\tearly\r\nc early\r\n"
    (tmp_path / "list").write_text(lines)
    assert by(f"file={tmp_path / 'list'}") == [(tuned + "0", "abc"), (tuned + "1", "dey")]
    assert len(list((tmp_path / "parts").iterdir())) == 2


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("a 0\nb 1\nc 0\nd 0\ne 0\ny 0", "a cycle among the parts '0', '1'"),
        ("a 0", "node 'b' (Relu): the assignment does not list it"),
        ("a 0\nz 0", "line 2 of the assignment: the root graph has no node 'z'"),
    ],
)
def test_a_bad_assignment_is_refused(lines, cause, chain, tmp_path):
    (tmp_path / "list").write_text(lines)
    assert cause in error_of(
        "split", chain, tmp_path / "parts", "--by", f"file={tmp_path / 'list'}"
    )
    assert not (tmp_path / "parts").exists()


def test_engines_decide_what_is_tuned(tmp_path):
    engines = {"a": "AIcoreEngine", "b": "aicpu_tf_kernel", "c": "AIcoreEngine"}
    nodes = [
        ge_op(name, "Relu", [f"{source}:0"], _ge_attr_op_kernel_lib_name=engines[name])
        for source, name in zip("xab", "abc", strict=True)
    ]
    source = write_ge(ge_model(ge_data("x"), *nodes, ge_output("c:0")), tmp_path / "in.txt")
    names = [part.name for part in split(source, tmp_path / "parts", "--by", "engine")]
    assert names == ["aicore_subgraph_0.txt", "subgraph_0.txt", "aicore_subgraph_1.txt"]


def test_cuts_go_where_few_values_cross(tmp_path):
    # Ten residual blocks of three nodes: only one value crosses between two blocks.
    block = "a{0} = Relu(x{0})  b{0} = Tanh(a{0})  x{1} = Add(b{0}, x{0})"
    body = " ".join(block.format(i, i + 1) for i in range(11))
    source = saved(
        onnx_model(f"g (float[2] x0) => (float[2] x11) {{ {body} }}"), tmp_path / "in.onnx"
    )
    assert len(onnx.load(split(source, tmp_path / "parts", "--parts", 2)[1]).graph.input) == 1


def test_parts_in_the_other_family_are_translated(chain, tmp_path):
    parts = split(
        chain, tmp_path / "parts", "--parts", 3, "--to", "ge-text", "--weights", "external"
    )
    assert [part.suffix for part in parts] == [".txt"] * 3
    moved = (tmp_path / "parts").rename(tmp_path / "moved")
    inputs = [random_array(2, 8)]
    assert_same(run_onnx(merge(moved, tmp_path / "out.onnx"), inputs), run_onnx(chain, inputs))


def test_the_first_form_can_be_made_runnable_later(chain, tmp_path):
    source = convert(chain, tmp_path / "in.txt")
    cut = split(source, tmp_path / "cut", "--parts", 2, "--placeholders")
    assert {"End", "PlaceHolder"} <= {op.type for part in cut for op in read_ge(part).graph[0].op}
    assert "not in runnable form" in error_of("merge", tmp_path / "cut", tmp_path / "out.txt")
    assert run("split", "--partitioned", *cut, tmp_path / "parts").returncode == 0
    merged = read_ge(merge(tmp_path / "parts", tmp_path / "out.txt"))
    edges = [{n: list(op.input) for n, op in ge_ops(m).items()} for m in (merged, read_ge(source))]
    assert edges[0] == edges[1]


def rewrite(part, edit):
    model = onnx.load(part)
    edit(model.graph)
    onnx.save(model, part)


def test_a_tuner_may_rewrite_insides_and_reuse_names(chain, tmp_path):
    parts = split(chain, tmp_path / "parts", "--parts", 3)

    def scale_twice(graph):
        name = graph.node[0].input[0]
        graph.node[0].input[0] = "back"
        graph.node.insert(0, helper.make_node("Mul", [name, "factor"], ["scaled"]))
        graph.node.insert(1, helper.make_node("Div", ["scaled", "factor"], ["back"]))
        graph.initializer.append(
            numpy_helper.from_array(np.float32(len(graph.input) + 1), "factor")
        )

    for part in parts:
        rewrite(part, scale_twice)
    merged = merge(tmp_path / "parts", tmp_path / "out.onnx")
    onnx.checker.check_model(merged, full_check=True)
    assert len(onnx.load(merged).graph.node) == 12
    inputs = [random_array(2, 8)]
    assert_same(run_onnx(merged, inputs), run_onnx(chain, inputs))


def test_a_bad_set_of_parts_is_an_error_that_names_the_part(chain, tmp_path):
    a, b, c = split(chain, tmp_path / "parts", "--parts", 3)
    out = tmp_path / "out.onnx"
    assert "aicore_subgraph_1 is missing" in error_of("merge", a, c, out)
    assert "aicore_subgraph_0 is missing" in error_of("merge", b, c, out)
    assert "aicore_subgraph_2 is missing" in error_of("merge", a, b, out)
    copy = shutil.copy(b, tmp_path / "copy.onnx")
    assert "copy.onnx: it repeats" in error_of("merge", a, b, copy, c, out)
    assert "named like a part" in error_of("merge", a, b, c)

    retrained = onnx_model(CHAIN, w=random_array(8, 8, seed=5), v=random_array(8, 8, seed=1))
    stranger = split(saved(retrained, tmp_path / "other.onnx"), tmp_path / "other", "--parts", 3)[0]
    assert f"{stranger}: it is from another model" in error_of("merge", stranger, b, c, out)

    rewrite(c, lambda graph: setattr(graph.input[0].type.tensor_type, "elem_type", 11))
    assert "was float32[N,8] and is now float64[N,8]" in error_of("merge", a, b, c, out)
    b.write_bytes(b.read_bytes()[:40])
    assert str(b) in error_of("merge", tmp_path / "parts", out)
    assert not out.exists()


@pytest.mark.parametrize("kind", ["onnx", "air"])
def test_parts_from_the_first_release_still_merge(kind, tmp_path):
    stored = Path(__file__).parent / "v1"
    merged = merge(stored / kind, tmp_path / f"out.{kind}")
    assert merged.read_bytes() == (stored / f"original.{kind}").read_bytes()


def test_a_computed_reshape_of_an_old_opset_can_be_cut(tmp_path):
    block = """s{0} = Shape(x{0})  n{0} = Gather(s{0}, first)  t{0} = Concat<axis = 0>(n{0}, six)
               r{0} = Reshape(x{0}, t{0})  x{1} = Tanh(r{0})"""
    body = " ".join(block.format(i, i + 1) for i in range(4))
    text = f"g (float[N,2,3] x0) => (float[N,6] x4) {{ {body} }}"
    model = onnx_model(text, 11, first=np.array([0]), six=np.array([6]))
    parts = split(saved(model, tmp_path / "in.onnx"), tmp_path / "parts", "--parts", 4)
    assert [len(onnx.load(part).graph.node) for part in parts] == [5] * 4
    x = random_array(5, 2, 3)
    assert_same([run_in_turn(parts, {"x0": x})["x4"]], run_onnx(model, [x]))


def test_size_names_that_tuners_make_up_stay_apart(chain, tmp_path):
    parts = split(chain, tmp_path / "parts", "--parts", 3)

    def declare(graph):
        name = graph.node[0].output[0]
        graph.value_info.append(helper.make_tensor_value_info(name, 1, ["N", "unk__0"]))

    for part in parts[1:]:
        rewrite(part, declare)
    merged = onnx.load(merge(tmp_path / "parts", tmp_path / "out.onnx"))
    shapes = [[d.dim_param for d in v.type.tensor_type.shape.dim] for v in merged.graph.value_info]
    assert [shape for shape in shapes if shape[1]] == [["N", "unk__0"], ["N", "unk__0_1"]]


def test_a_part_may_not_fix_the_open_size_of_an_input(chain, tmp_path):
    def fix(graph):
        graph.input[0].type.tensor_type.shape.dim[0].dim_value = 2

    rewrite(split(chain, tmp_path / "parts", "--parts", 3)[1], fix)
    message = error_of("merge", tmp_path / "parts", tmp_path / "out.onnx")
    assert "was float32[N,8] and is now float32[2,8]" in message


def test_a_tuner_may_change_inner_types_and_nothing_else(tmp_path):
    text = """g (float[4] x) => (float[4] y) {
        a = Cast<to = 11>(x)  b = Cast<to = 1>(a)  c = Relu(b)  y = Tanh(c) }"""
    model = onnx.shape_inference.infer_shapes(onnx_model(text))
    parts = split(saved(model, tmp_path / "in.onnx"), tmp_path / "parts", "--parts", 2)

    def use_half(graph):
        graph.node[0].attribute[0].i = graph.value_info[0].type.tensor_type.elem_type = 10

    rewrite(parts[0], use_half)
    use_half(model.graph)
    assert onnx.load(merge(*parts, tmp_path / "out.onnx")) == model


def test_fields_that_a_tuner_sets_on_ge_nodes_are_kept(tmp_path):
    def place(model):
        for op in model.graph[0].op:
            op.workspace_bytes.append(64)
        return model

    source = convert(write_ge(random_ge(1), tmp_path / "random.air"), tmp_path / "in.air")
    for part in split(source, tmp_path / "parts", "--parts", 6):
        write_ge(place(read_ge(part)), part)
    assert read_ge(merge(tmp_path / "parts", tmp_path / "out.air")) == place(read_ge(source))
