"""An ONNX model whose weights, which may exceed 2 GB, lie in a file beside it."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper

WIDTH = 2048


def write(path: Path, byte_count: int) -> None:
    """A chain of matrix products, each with weights of its own."""
    generator = np.random.default_rng(1)
    first = generator.normal(scale=WIDTH**-0.5, size=(WIDTH, WIDTH)).astype(np.float32)
    data = path.with_suffix(".data")
    nodes, weights = [], []
    with data.open("wb") as file:
        for i in range(max(1, byte_count // first.nbytes)):
            weight = onnx.TensorProto(name=f"w{i}", dims=first.shape)
            weight.data_type, weight.data_location = weight.FLOAT, weight.EXTERNAL
            place = {"location": data.name, "offset": file.tell(), "length": first.nbytes}
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            file.write(np.roll(first, i).tobytes())
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"x{i}", weight.name], [f"x{i + 1}"]))
    source, result = (
        helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.FLOAT, [1, WIDTH])
        for i in (0, len(nodes))
    )
    graph = helper.make_graph(nodes, "main", [source], [result], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    path.write_bytes(model.SerializeToString())
