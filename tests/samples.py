"""Small models that several test files share."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from support import (
    carry,
    ge_const,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_output,
)

WEIGHT = np.arange(64, dtype=np.float32)


def info(name: str, shape=(64,), element=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, element, shape)


def onnx_model(nodes, inputs=None, outputs=None, initializers=(), ir_version=10, **fields):
    """By default, from `x` to `y`, both float[64]."""
    graph = helper.make_graph(
        nodes,
        "main",
        [info("x")] if inputs is None else inputs,
        [info("y")] if outputs is None else outputs,
        initializers,
    )
    fields.setdefault("opset_imports", [helper.make_opsetid("", 21)])
    return helper.make_model(graph, ir_version=ir_version, **fields)


def add_weight(weight: np.ndarray = WEIGHT):
    """y = x + w"""
    node = helper.make_node("Add", ["x", "w"], ["y"], name="add")
    return onnx_model([node], initializers=[numpy_helper.from_array(weight, "w")])


def branch(name: str, nodes, initializers=()):
    """A graph without inputs whose result is its last node's."""
    return helper.make_graph(nodes, name, [], [info(nodes[-1].output[0])], initializers)


def onnx_with_branches():
    """y = x + w if c else x * inner, where only the branches read `x` and the weights."""
    node = helper.make_node(
        "If",
        ["c"],
        ["y"],
        then_branch=branch("then", [helper.make_node("Add", ["x", "w"], ["sum"])]),
        else_branch=branch(
            "else",
            [helper.make_node("Mul", ["x", "inner"], ["product"])],
            [numpy_helper.from_array(WEIGHT + 1, "inner")],
        ),
    )
    inputs = [info("x"), info("c", [], TensorProto.BOOL)]
    return onnx_model([node], inputs, initializers=[numpy_helper.from_array(WEIGHT, "w")])


def ge_add_weight(weight: np.ndarray = WEIGHT):
    return ge_model(
        ge_data("x", [64]),
        ge_const("w", weight),
        ge_op("add", "Add", ["x:0", "w:0"], [ge_desc([64])]),
        ge_output("add:0"),
    )


def ge_with_control_flow():
    """Unsorted, with a cycle, a control edge, an empty slot, a subgraph and an unowned graph."""
    body = ge_graph(ge_data("arg", _parent_node_index=0), ge_output("arg:0"), name="body")
    model = ge_model(
        ge_op("merge", "Merge", ["x:0", "next:0"], 2),
        ge_data("x"),
        ge_const("k", np.array([1, 2], np.int32)),
        ge_op("call", "PartitionedCall", ["merge:0", "", "k:-1"], subgraphs=["body"], fast=True),
        ge_op("next", "NextIteration", ["call:0"]),
        ge_output("merge:1"),
        subgraphs=[body, ge_graph(ge_op("idle", "NoOp", outputs=0), name="unowned")],
    )
    model.graph[0].input.append("x:0")
    model.graph[0].output.append("merge:1")
    model.attr["stream_num"].i = 0
    return model


def save(model, path: Path) -> Path:
    """Writes an ONNX model as it is, in binary."""
    path.write_bytes(model.SerializeToString())
    return path


def load(path: Path):
    """Reads a binary ONNX model, leaving external data where it is."""
    return onnx.ModelProto.FromString(path.read_bytes())


def through(source: Path, suffixes: Iterable[str], folder: Path | None = None) -> Path:
    """Converts to each format in turn, without translating."""
    for step, suffix in enumerate(suffixes):
        source = carry(source, (folder or source.parent) / f"step{step}{suffix}")
    return source


def evaluate(path: Path, **inputs) -> np.ndarray:
    """The first result that ONNX Runtime computes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options).run(None, inputs)[0]


def files_in(folder: Path) -> dict[str, bytes | None]:
    """Everything below the folder, with None for a folder."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
