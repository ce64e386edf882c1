"""Results load in ONNX Runtime even where it has no kernel for the element type."""

import numpy as np
import pytest

from support import ge_data, ge_model, ge_op, ge_output
from translation import assert_same, ge_to_onnx, run_onnx

FLOAT32, UINT16, BFLOAT16 = 0, 7, 27
X = np.float32([[1, 5], [3, 2]])


@pytest.mark.parametrize(
    ("element", "op_type", "input_count", "attributes", "expected"),
    [
        (BFLOAT16, "Add", 2, {}, X + X),
        (BFLOAT16, "MatMul", 2, {}, X @ X),
        (BFLOAT16, "Neg", 1, {}, -X),
        (BFLOAT16, "OnesLike", 1, {}, np.ones_like(X)),
        (BFLOAT16, "TileD", 1, {"multiples": [1, 2]}, np.tile(X, [1, 2])),
        (UINT16, "Sort", 1, {}, np.sort(X)),
        (UINT16, "Einsum", 2, {"equation": "ij,jk->ik", "N": 2}, X @ X),
    ],
)
def test_computes_in_a_wider_type(tmp_path, element, op_type, input_count, attributes, expected):
    model = ge_model(
        ge_data("x", X.shape),
        ge_op("narrow", "Cast", ["x:0"], dst_type=element),
        ge_op("node", op_type, ["narrow:0"] * input_count, 1 + (op_type == "Sort"), **attributes),
        ge_op("y", "Cast", ["node:0"], dst_type=FLOAT32),
        ge_output("y:0"),
    )
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [X]), [expected])
