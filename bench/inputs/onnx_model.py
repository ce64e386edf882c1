"""Writes the random network as an ONNX model, in the manner of PyTorch's exporter."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from inputs.network import Network, Node, Sizes, Tensor, Weight

SEED = 1


def write_many_nodes(path: Path, node_count: int) -> None:
    """Narrow layers, so that the time goes into structure and not weights."""
    network = Network(SEED, widths=range(2, 9), sides=(4, 6, 7, 8, 12, 14))
    _write(path, network, node_count, lambda node: 1)


def write_heavy_weights(path: Path, byte_count: int) -> None:
    network = Network(SEED, widths=(128, 192, 256, 384, 512, 640), sides=(7, 14))
    _write(path, network, byte_count, _weight_bytes)


def _weight_bytes(node: Node) -> int:
    return sum(4 * math.prod(x.shape) for x in node.inputs if isinstance(x, Weight))


def _value_info(tensor: Tensor) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, onnx.TensorProto.FLOAT, tensor.shape)


def _write(path: Path, network: Network, size: int, size_of: Callable[[Node], int]) -> None:
    """Adds whole stages until the nodes' sizes add up to `size`."""
    generator = np.random.default_rng(SEED)
    model = onnx.ModelProto(ir_version=8, producer_name="graphport-bench")
    model.opset_import.add(version=17)
    graph = model.graph
    graph.name = "main_graph"
    while size > 0:
        for node in network.next_stage():
            size -= size_of(node)
            _append(graph, node, generator)
    graph.input.extend(map(_value_info, network.inputs))
    graph.output.append(_value_info(network.output))
    path.write_bytes(model.SerializeToString())


def _append(graph: onnx.GraphProto, node: Node, generator: np.random.Generator) -> None:
    for x in node.inputs:
        if isinstance(x, Weight):
            graph.initializer.append(numpy_helper.from_array(x.draw(generator), x.name))
        elif isinstance(x, Sizes):
            graph.initializer.append(numpy_helper.from_array(np.array(x.values, np.int64), x.name))
    graph.node.add(
        name=node.name,
        op_type=node.op_type,
        input=[x.name for x in node.inputs],
        output=[node.output.name],
        attribute=[helper.make_attribute(*item) for item in node.attributes.items()],
    )
