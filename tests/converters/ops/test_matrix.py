"""Matrix products, and the layers that add or scale along an axis."""

import numpy as np
import pytest

from support import ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    onnx_model,
    random_array,
    run_ge_node,
)

A, B, ROW = random_array(3, 4), random_array(4, 5), random_array(5)
STACK, IMAGE, CHANNELS = random_array(2, 4, 3), random_array(2, 3, 3, 3), random_array(3)
WEIGHT = random_array(5, 3, 3, 3)
DENSE = IMAGE.reshape(2, -1) @ WEIGHT.reshape(5, -1).T
BYTES = np.arange(-120, 120, 20, dtype=np.int8).reshape(3, 4)
BYTE_PRODUCT = BYTES.astype(np.int32) @ BYTES.T.astype(np.int32)
COLUMN = CHANNELS[:, None, None]
NHWC = (0, 2, 3, 1)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "expected"),
    [
        ("MatMul", [A.T.copy(), B], {"transpose_x1": True}, A @ B),
        ("MatMulV2", [A, B.T.copy(), ROW], {"transpose_x2": True}, A @ B + ROW),
        ("MatMulV2", [BYTES, BYTES], {"transpose_x2": True}, BYTE_PRODUCT),
        ("MatMulV3", [A, B], {}, A @ B),
        ("BatchMatMul", [STACK, B], {"adj_x1": True}, STACK.swapaxes(1, 2) @ B),
        ("BatchMatMulV2", [STACK, B, ROW], {"adj_x1": True}, STACK.swapaxes(1, 2) @ B + ROW),
        ("BatchMatMulV3", [A.T.copy(), STACK], {"adj_x2": True}, A.T @ STACK.swapaxes(1, 2)),
        ("GEMM", [A, B, A @ B, np.float32([2]), np.float32([3])], {}, 5 * A @ B),
        ("Dot", [ROW, ROW], {}, np.array(ROW @ ROW)),
        ("Einsum", [A, B], {"equation": "ij,jk->ki", "N": 2}, (A @ B).T),
        ("MatrixDeterminant", [IMAGE], {}, np.linalg.det(IMAGE)),
        ("FullyConnection", [IMAGE, WEIGHT, ROW], {"num_output": 5}, DENSE + ROW),
        ("FullyConnection", [A, B], {"num_output": 5, "transpose": True}, A @ B),
        ("FullyConnection", [STACK, A.T.copy()], {"num_output": 4, "axis": 2}, STACK @ A),
        (
            "FullyConnection",
            [(IMAGE.transpose(NHWC).copy(), "NHWC"), (WEIGHT, "NCHW")],
            {"num_output": 5},
            DENSE,
        ),
        (
            "FullyConnection",
            [IMAGE, WEIGHT],
            {"num_output": 5, "outputs": [ge_desc([2, 5, 1, 1])]},
            DENSE[..., None, None],
        ),
        ("BiasAdd", [IMAGE, CHANNELS], {}, IMAGE + CHANNELS),
        ("BiasAdd", [IMAGE, CHANNELS], {"data_format": "NCHW"}, IMAGE + COLUMN),
        ("BiasAdd", [(STACK, "NCHW"), CHANNELS], {}, STACK + CHANNELS),
        ("Bias", [IMAGE, CHANNELS], {}, IMAGE + COLUMN),
        ("Bias", [IMAGE, CHANNELS], {"axis": -2}, IMAGE + CHANNELS[:, None]),
        ("Scale", [IMAGE, CHANNELS, CHANNELS], {}, IMAGE * COLUMN + COLUMN),
        ("Scale", [IMAGE, COLUMN[None]], {}, IMAGE * COLUMN),
        ("Scale", [IMAGE, IMAGE[0, 0]], {"num_axes": 2}, IMAGE * IMAGE[0, 0][..., None]),
    ],
)
def test_ge_operator(tmp_path, op_type, inputs, attributes, expected):
    assert_same(run_ge_node(tmp_path, op_type, *inputs, **attributes), [expected])


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "reason"),
    [
        ("MatMulV2", [BYTES, BYTES.T], {"offset_x": 3}, "offset_x"),
        ("FullyConnection", [IMAGE, WEIGHT], {"num_output": 4}, "num_output"),
        ("BiasAdd", [(IMAGE, "NCHW"), CHANNELS], {"data_format": "NHWC"}, "data_format"),
        ("Scale", [IMAGE, CHANNELS], {"num_axes": 2}, "num_axes"),
    ],
)
def test_ge_refusal(tmp_path, op_type, inputs, attributes, reason):
    assert reason in ge_refusal(ge_node_model(op_type, *inputs, **attributes), tmp_path)


def test_vectors_and_dynamic_sizes_survive(tmp_path):
    model = onnx_model("""g (float[N,4,3] x, float[4] u, float[3] v)
        => (float[N,3] left, float[N,4] right, float both) {
        left = MatMul(u, x)  right = MatMul(x, v)  both = MatMul(v, v) }""")
    assert_survives(model, [STACK, A[0], CHANNELS], tmp_path)


def test_gemm_keeps_alpha_without_c(tmp_path):
    model = onnx_model(
        "g (float[N,4] a, float[4,5] b) => (float[N,5] y) { y = Gemm<alpha = 0.5>(a, b) }"
    )
    assert_survives(model, [A, B], tmp_path)


@pytest.mark.parametrize("zero_points", ["", ", one, each"])
def test_integer_product_survives(tmp_path, zero_points):
    model = onnx_model(
        f"""g (int8[3,4] a, int8[4,3] b) => (int32[3,3] y) {{
        y = MatMulInteger(a, b{zero_points}) }}""",
        one=np.array(-100, np.int8),
        each=np.int8([1, -2, 90]),
    )
    assert_survives(model, [BYTES, BYTES.T.copy()], tmp_path)
