"""Operators that make a tensor from a few numbers."""

import numpy as np
import pytest

from data_cases import case, check, counting, f32, i32, i64
from support import ge_const
from translation import assert_survives, onnx_model

X = counting(2, 3, dtype=np.int32)
HALVES = [np.array(n, np.float16) for n in (1, 3, 0.5)]

GE_CASES = [
    case("Fill", [i32([2, 3]), ge_const("value", f32(7))], np.full((2, 3), 7, np.float32)),
    case("FillD", [i64([7])], np.full((2, 3), 7), dims=[2, 3]),
    case("Fills", [X], np.full_like(X, 7), value=7.0),
    case("ZerosLike", [X], np.zeros_like(X)),
    case("OnesLike", [X > 2], np.ones_like(X, bool)),
    case("Empty", [i32([2, 3])], np.zeros_like(X), init=True),
    case("Eye", [], np.eye(3, dtype=np.float32), num_rows=3),
    case("Eye", [], i32([np.eye(2, 3)] * 4), num_rows=2, num_columns=3, batch_shape=[4], dtype=3),
    case("Range", [i32([1]), 7, 2], i32([1, 3, 5])),
    case("Range", HALVES, np.arange(1, 3, 0.5, np.float16)),
    case("Range", [i32(7), 1, -2], i32([7, 5, 3, 1]), is_closed=True),
    case("Range", [f32(1), f32(2), f32(0.5)], f32([1, 1.5, 2]), is_closed=True),
    case("Range", [f32(1), f32(2.25), f32(0.5)], f32([1, 1.5, 2]), is_closed=True),
    case("Range", [f32(1), 7, 2], "differ in type"),
    case("RangeD", [i32([0, 1, 2])], i32([1, 3, 5]), start=1.0, limit=7.0, delta=2.0),
    case("LinSpace", [f32(1), f32(3), 5], f32([1, 1.5, 2, 2.5, 3])),
    case("LinSpace", [f32(1), f32(3), i32(1)], f32([1])),
]


@pytest.mark.parametrize("row", GE_CASES)
def test_ge_operator(row, tmp_path):
    check(row, tmp_path)


def test_eye_of_unknown_size_survives(tmp_path):
    model = onnx_model("g (int32[N, M] x) => (float[N, M] y) { y = EyeLike<k = -1, dtype = 1>(x) }")
    assert_survives(model, [X], tmp_path)
