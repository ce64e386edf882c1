"""ONNX models of extreme shapes, each with about the given number of nodes."""

import random
from collections.abc import Sequence
from pathlib import Path

import onnx
from onnx import helper

NESTING = 30
_VECTOR = (8,)


def _value(name: str, shape: Sequence[int]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _start(shape: Sequence[int] = _VECTOR) -> onnx.ModelProto:
    model = onnx.ModelProto(ir_version=8, producer_name="graphport-bench")
    model.opset_import.add(version=17)
    model.graph.name = "main"
    model.graph.input.append(_value("x", shape))
    return model


def _add(graph: onnx.GraphProto, op_type: str, inputs: Sequence[str], name: str) -> onnx.NodeProto:
    node: onnx.NodeProto = graph.node.add(name=name, op_type=op_type, input=inputs, output=[name])
    return node


def _finish(path: Path, model: onnx.ModelProto, shape: Sequence[int] = _VECTOR) -> None:
    model.graph.output.append(_value(model.graph.node[-1].output[0], shape))
    path.write_bytes(model.SerializeToString())


def write_fan_out(path: Path, node_count: int) -> None:
    """Every node reads the input, and one more reads them all."""
    model = _start()
    names = [f"branch{i}" for i in range(node_count)]
    for name in names:
        slope = helper.make_attribute("alpha", 1 / len(name))
        _add(model.graph, "LeakyRelu", ["x"], name).attribute.append(slope)
    _add(model.graph, "Sum", names, "total")
    _finish(path, model)


def write_nesting(path: Path, node_count: int) -> None:
    """A chain of towers of conditionals, whose innermost branches read the outermost graph."""
    model = _start()
    model.graph.input.append(helper.make_tensor_value_info("p", onnx.TensorProto.BOOL, []))
    source = "x"
    for tower in range(max(1, node_count // (2 * NESTING))):
        graph = model.graph
        for level in range(NESTING):
            name = f"tower{tower}/{level}"
            node = _add(graph, "If", ["p"], name)
            graph, other = (
                node.attribute.add(name=role, type=onnx.AttributeProto.GRAPH).g
                for role in ("then_branch", "else_branch")
            )
            graph.name, other.name = f"{name}/then", f"{name}/else"
            _add(other, "Neg", [source], f"{name}/neg")
            other.output.append(_value(f"{name}/neg", _VECTOR))
            graph.output.append(_value(f"tower{tower}/{level + 1}", _VECTOR))
        _add(graph, "Relu", [source], f"tower{tower}/{NESTING}")
        source = f"tower{tower}/0"
    _finish(path, model)


def write_distinct_types(path: Path, node_count: int) -> None:
    """A chain in which hardly any two values have the same shape."""
    generator = random.Random(1)
    model = _start((1, 1, 1))
    source = "x"
    for i in range(node_count // 2):
        sizes = [generator.randrange(1, 1000) for _ in range(3)]
        model.graph.initializer.append(
            helper.make_tensor(f"sizes{i}", onnx.TensorProto.INT64, [3], sizes)
        )
        _add(model.graph, "Expand", [source, f"sizes{i}"], f"expand{i}")
        source = _add(model.graph, "ReduceMax", [f"expand{i}"], f"max{i}").name
    _finish(path, model, (1, 1, 1))
