"""The passes, on random models and ONNX's own, judged by ONNX Runtime and ONNX's inference.

GRAPHPORT_THOROUGH=1 takes every backend model, and many more seeds.
"""

import itertools
import os
import random

import numpy as np
import onnx
import pytest
from cleaning import PASSES, cleaned

from backend_cases import CASES, _assert_expected, is_runnable
from support import convert
from translation import assert_same, onnx_model, random_array, run_onnx

THOROUGH = bool(os.environ.get("GRAPHPORT_THOROUGH"))
AWKWARD = ["test_affine_grid_2d_expanded", "test_cast_FLOAT_to_INT2", "test_scan_sum", "test_stft"]
SAMPLE = sorted({*list(CASES)[:: 1 if THOROUGH else 97], *AWKWARD})


class RandomModel:
    """Writes ONNX text with repeats, dead values, constants, branches, loops and calls."""

    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.names = (f"v{i}" for i in itertools.count())
        self.functions = []

    def expression(self, values: list[str], conditions: list[str], depth: int) -> str:
        a, b = self.random.choices(values[-6:] + values[:3], k=2)
        forms = [f"Identity({a})", f"Tanh({a})", f"Add({a}, {b})", f"Sub({a}, {b})"]
        forms += [f"Constant<value_floats=[1.0, {self.random.randrange(2)}.0]>()"]
        forms += [f"f.{name}({conditions[0]}, {a}, {b})" for name in self.functions]
        kind = self.random.randrange(8 if depth < 2 else 6)
        if kind == 6:
            then, other = (self.subgraph("", "", values, conditions, depth) for _ in range(2))
            return f"If<then_branch={then}, else_branch={other}>({self.random.choice(conditions)})"
        if kind == 7:
            i, go, state = itertools.islice(self.names, 3)
            inputs = f"int64 {i}, bool {go}, float[2] {state}"
            body = self.subgraph(inputs, f"bool {go}, ", [*values, state], conditions, depth)
            return f'Loop<body={body}>(two, "", {a})'
        return self.random.choice(forms)

    def nodes(self, values: list[str], conditions: list[str], depth: int) -> tuple[str, list[str]]:
        lines, new = [], []
        for _ in range(self.random.randrange(2, 4) if depth else 14):
            expression = self.expression(values + new, conditions, depth)
            for _ in range(1 if "body=" in expression or "If<" in expression else 2):
                new.append(next(self.names))
                lines.append(f"{new[-1]} = {expression}")
        return "\n".join(lines), new

    def subgraph(self, inputs, results, values, conditions, depth) -> str:
        nodes, new = self.nodes(values, conditions, depth + 1)
        return f"{next(self.names)} ({inputs}) => ({results}float[2] {new[-1]}) {{ {nodes} }}"

    def build(self) -> onnx.ModelProto:
        start = """two = Constant<value_int=2>()  yes = Constant<value=bool {1}>()
                   no = Less(two, two)"""
        conditions = ["c", "yes", "no"]
        imports = 'opset_import: ["": 21, "f": 1]'
        text = ""
        for name in ("first", "second"):
            nodes, new = self.nodes(["x", "w"], conditions, 1)
            text += f'<domain: "f", {imports}> {name}(c, x, w) => ({new[-1]}) {{ {start} {nodes} }}'
            self.functions.append(name)
        nodes, new = self.nodes(["x", "w"], conditions, 0)
        results = ", ".join(f"float[2] {name}" for name in self.random.sample(new, 5))
        root = f"g (bool c, float[2] x) => ({results}) {{ {start} {nodes} }}"
        return onnx_model(f"<ir_version: 10, {imports}> {root} {text}", w=random_array(2, seed=1))


def add_control_edges(graph, generator: random.Random):
    pairs = [sorted(generator.sample(range(len(graph.node)), 2)) for _ in range(12)]
    lines = [f"{graph.node[a].output[0]}\t{graph.node[b].output[0]}\n" for a, b in pairs]
    graph.metadata_props.add(key="graphport.v1.control_edges", value="".join(lines))


@pytest.mark.parametrize("seed", range(400 if THOROUGH else 9))
def test_any_order_keeps_the_outputs_of_a_random_model(tmp_path, seed):
    model = RandomModel(seed).build()
    passes = random.Random(seed).choices(PASSES, k=8)
    inputs = [np.array(seed % 2 == 0), random_array(2)]
    if seed % 3 == 0:
        add_control_edges(model.graph, random.Random(seed))
    cleaned(model, tmp_path, *passes, inputs=inputs)
    in_ge = [name for name in passes if name not in ("infer-shapes", "fold-constants")]
    convert(tmp_path / "in.onnx", tmp_path / "ge.air", "--passes", ",".join(["translate", *in_ge]))
    back = convert(tmp_path / "ge.air", tmp_path / "back.onnx")
    assert_same(run_onnx(back, inputs), run_onnx(model, inputs))


def with_constant_inputs(model: onnx.ModelProto, folder) -> onnx.ModelProto:
    if model.graph.initializer or not all(
        v.type.HasField("tensor_type") for v in model.graph.input
    ):
        return model
    result = onnx.ModelProto.FromString(model.SerializeToString())
    for i, value in enumerate(model.graph.input):
        result.graph.initializer.append(onnx.load_tensor(folder / f"test_data_set_0/input_{i}.pb"))
        result.graph.initializer[-1].name = value.name
    if model.ir_version >= 4:
        del result.graph.input[:]
    return result


@pytest.mark.parametrize("name", SAMPLE)
def test_a_backend_model_keeps_its_outputs_also_with_constant_inputs(tmp_path, name):
    model = onnx.load(CASES[name] / "model.onnx")
    if name == "test_mvn":
        pytest.skip("ONNX's full checker rejects the original")
    for version in (model, with_constant_inputs(model, CASES[name])):
        result = cleaned(version, tmp_path, *PASSES, *PASSES)
        if is_runnable(CASES[name]):
            _assert_expected(result, version, CASES[name])


def facts(graph) -> set[tuple]:
    """Every element type, rank and size that the graph declares."""
    found = set()
    for value in [*graph.value_info, *graph.output]:
        tensor = value.type.tensor_type
        found |= {(value.name, "element", tensor.elem_type)} if tensor.elem_type else set()
        found |= (
            {(value.name, "rank", len(tensor.shape.dim))} if tensor.HasField("shape") else set()
        )
        sizes = enumerate(tensor.shape.dim)
        found |= {(value.name, i, dim.dim_value) for i, dim in sizes if dim.HasField("dim_value")}
    return found


@pytest.mark.parametrize("name", SAMPLE)
def test_infers_at_least_what_onnx_does(tmp_path, name):
    model = onnx.load(CASES[name] / "model.onnx")
    if any(node.domain for node in model.graph.node):
        pytest.skip("only the standard domain is inferred")
    for value in model.graph.output:
        value.ClearField("type")
    onnx.save(model, tmp_path / "in.onnx")
    ours = onnx.load(
        convert(tmp_path / "in.onnx", tmp_path / "out.onnx", "--passes", "infer-shapes")
    )
    assert facts(onnx.shape_inference.infer_shapes(model).graph) <= facts(ours.graph)
