"""Long, wide and many-graph models take linear time, and any number of threads."""

import os

import numpy as np
import pytest
from onnx import helper, numpy_helper
from onnx.helper import make_node

from samples import branch, info, load, onnx_model, save, through
from support import carry, convert, ge_graph, ge_model, ge_op, read_ge, write_ge

WIDTH = 20_000


def path(length=100_000):
    names = ["x", *(f"v{i}" for i in range(length - 1)), "y"]
    return onnx_model([make_node("Neg", [names[i]], [names[i + 1]]) for i in range(length)])


def many_results():
    names = [f"v{i}" for i in range(WIDTH)]
    nodes = [make_node("Split", ["x"], names), make_node("Sum", names, ["y"])]
    return onnx_model(nodes, outputs=[info(name) for name in names])


def many_subgraphs():
    body = branch("same", [make_node("Neg", ["x"], ["inner"])])
    nodes = [make_node("Call", [], [f"v{i}"], domain="d", body=body) for i in range(WIDTH)]
    return onnx_model(nodes, outputs=[])


def many_attributes():
    return onnx_model([make_node("N", ["x"], ["y"], **{f"a{i}": i for i in range(5 * WIDTH)})])


@pytest.mark.parametrize("make", [path, many_results, many_subgraphs, many_attributes])
def test_onnx_comes_back_through_ge(make, tmp_path):
    source = save(make(), tmp_path / "in.onnx")
    assert through(source, [".air", ".onnx"]).read_bytes() == source.read_bytes()


def test_wide_ge_comes_back_through_onnx(tmp_path):
    names = [f"n{i}" for i in range(WIDTH)]
    model = ge_model(
        ge_op("sink", "Case", [f"{name}:-1" for name in names], subgraphs=names),
        *(ge_op(name, "N", ["source:0", "source:-1"]) for name in names),
        ge_op("source", "N"),
        subgraphs=[ge_graph(name=name) for name in names],
    )
    assert read_ge(through(write_ge(model, tmp_path / "in.air"), [".onnx", ".air"])) == model


def test_stripping_a_subgraph_with_many_weights(tmp_path):
    names = [f"w{i}" for i in range(WIDTH)]
    weights = [numpy_helper.from_array(np.ones(2, np.float32), name) for name in names]
    body = branch("body", [helper.make_node("Sum", names, ["sum"])], weights)
    source = save(onnx_model([make_node("Call", [], ["y"], body=body)]), tmp_path / "in.onnx")
    result = convert(source, tmp_path / "out.onnx", "--weights", "strip")
    assert [value.name for value in load(result).graph.input] == ["x", *names]


@pytest.mark.parametrize("suffix", [".onnx", ".textproto", ".txt", ".air"])
def test_the_thread_count_does_not_show(suffix, tmp_path):
    source = carry(save(path(5000), tmp_path / "in.onnx"), tmp_path / "in.txt")
    outputs = {
        carry(
            source, tmp_path / f"out{suffix}", env=os.environ | {"GRAPHPORT_THREADS": count}
        ).read_bytes()
        for count in ["1", "2", "7"]
    }
    assert len(outputs) == 1
