"""Cases that GE leaves open, or on which ONNX and ONNX Runtime disagree."""

import numpy as np
import pytest

from elementwise import ints, types_in
from support import ge_const, ge_data, ge_model, ge_op, ge_output
from translation import (
    assert_same,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    onnx_refusal,
    onnx_to_ge,
    random_array,
    run_onnx,
)

X = random_array(3, 4)


@pytest.mark.parametrize("op_type", ["Div", "RealDiv", "DivNoNan"])
def test_integer_quotient_that_may_be_negative_is_refused(tmp_path, op_type):
    two = ge_const("two", ints(2))
    for top in (ints(7), ge_const("top", ints(-7))):
        assert "may be negative" in ge_refusal(ge_node_model(op_type, top, two), tmp_path)


def quotient_of_sizes(op_type: str, step: str):
    return ge_model(
        ge_data("x", [-1, -1]),
        ge_const("two", ints(2)),
        ge_op("shape", "Shape", ["x:0"]),
        ge_op("top", step, ["shape:0", "two:0"]),
        ge_op("y", op_type, ["top:0", "two:0"]),
        ge_output("y:0"),
    )


@pytest.mark.parametrize("op_type", ["Div", "RealDiv"])
def test_sizes_are_divided_unless_something_is_subtracted(tmp_path, op_type):
    model = ge_to_onnx(quotient_of_sizes(op_type, "Add"), tmp_path)
    assert_same(run_onnx(model, [X]), [(ints(*X.shape) + 2) // 2])
    assert "may be negative" in ge_refusal(quotient_of_sizes(op_type, "Sub"), tmp_path)


@pytest.mark.parametrize(
    ("node", "ge_type", "indices", "wrapped"),
    [
        ("GatherElements<axis = 1>(x, i)", "GatherElements", [[-1, 1]], [[3, 1]]),
        ("ScatterElements(x, i, u)", "ScatterElements", [[-1, 1]], [[2, 1]]),
        ("ScatterND(x, i, v)", "TensorScatterUpdate", [[-1, -2]], [[2, 2]]),
    ],
)
def test_ge_gets_no_negative_indices(tmp_path, node, ge_type, indices, wrapped):
    text = f"g (float[3,4] x, int64[1,2] i) => (float[?,?] y) {{ y = {node} }}"
    middle = onnx_to_ge(onnx_model(text, u=X[:1, :2], v=X[0, :1]), tmp_path)
    ops = {op.type: op for op in middle.graph[0].op}
    # The graph now returns the indices that the operator gets.
    ops["NetOutput"].input[0] = ops[ge_type].input[1]
    ops["NetOutput"].input_desc[0].CopyFrom(ops[ge_type].input_desc[1])
    assert_same(run_onnx(ge_to_onnx(middle, tmp_path), [X, np.int64(indices)]), [np.int64(wrapped)])


def test_indices_that_cannot_be_negative_are_left_alone(tmp_path):
    model = onnx_model(
        "g (float[3,4] x) => (float[?,?] y) { i = ArgMax(x) y = GatherElements(x, i) }"
    )
    assert "SelectV2" not in types_in(onnx_to_ge(model, tmp_path))


@pytest.mark.parametrize("node", ["MaxPool<{}>(x)", "AveragePool<{}>(x)", "Conv<{}>(x, w)"])
@pytest.mark.parametrize("size", ["8", "N"])
def test_same_padding_that_would_crop_is_refused(tmp_path, node, size):
    node = node.format('kernel_shape = [1], strides = [4], auto_pad = "SAME_UPPER"')
    text = f"g (float[1,1,{size}] x) => (float[?,?,?] y) {{ y = {node} }}"
    model = onnx_model(text, w=random_array(1, 1, 1))
    assert "disagree on auto_pad" in onnx_refusal(model, tmp_path)


def test_ge_same_convolution_starts_at_the_first_cell(tmp_path):
    image = random_array(1, 1, 8, 8)
    model = ge_node_model(
        "Conv2D",
        ge_data("x", [1, 1, -1, -1], layout="NCHW"),
        ge_const("w", np.ones((1, 1, 1, 1), np.float32)),
        strides=[1, 1, 4, 4],
        pads=[-1] * 4,
    )
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [image]), [image[..., ::4, ::4]])


def test_squeeze_with_no_axes_is_refused_if_a_size_may_be_one(tmp_path):
    def squeeze(sizes):
        text = f"g (float[{sizes}] x) => (float[?,?] y) {{ y = Squeeze(x, axes) }}"
        return onnx_model(text, axes=np.int64([]))

    for sizes in ("1,4", "N,4"):
        assert "empty list of axes" in onnx_refusal(squeeze(sizes), tmp_path)
    assert_same(run_onnx(ge_to_onnx(onnx_to_ge(squeeze("3,4"), tmp_path), tmp_path), [X]), [X])
