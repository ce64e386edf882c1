"""Quantised operators. Scales are powers of two, so that ties are exact."""

import numpy as np
import pytest

from support import ge_const, ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    onnx_model,
    random_array,
    run_ge_node,
)

FLOAT, HALF, INT8 = 0, 1, 2
X = np.float32([[-300, -2.5, -1.25, -0.25], [0.25, 0.75, 1.25, 300], [0, 1, 3, 5], [7, -7, 9, 2]])
SCALES, OFFSETS = np.float32([2, 0.5, 4, 1]), np.float32([1, -3, 0, 2])
BYTES = np.arange(-120, 120, 15, dtype=np.int8).reshape(4, 4)
WIDE = BYTES.astype(np.float32)
SUMS = np.arange(-32, 32, dtype=np.int32).reshape(1, 4, 4, 4)
PRODUCT = WIDE @ WIDE.T
WORDS = SCALES.view(np.uint32).astype(np.uint64)
PACKED = ge_const("scale", WORDS)
NIBBLES = (np.arange(32).reshape(4, 8) * 5 % 16) - 8
GROUPED = random_array(4, 2)


def int8(values):
    return np.clip(np.round(values), -128, 127).astype(np.int8)


def packed_with_offsets():
    words = (SCALES / 1024).view(np.uint32).astype(np.int64)
    words |= (OFFSETS.astype(np.int64) & 511) << 37 | 1 << 46
    return ge_const("scale", words.astype(np.uint64))


CASES = [
    ("AscendQuant", [X], {"scale": 2.0, "offset": 1.0}, [int8(X * 2 + 1)]),
    ("AscendQuant", [X], {"scale": 2.0, "offset": 0.0, "sqrt_mode": True}, [int8(X * 4)]),
    ("AscendQuant", [X], {"scale": 1.0, "offset": 0.0, "round_mode": "Trunc"}, [int8(np.trunc(X))]),
    ("AscendQuant", [X], {"scale": 1.0, "offset": 0.0, "round_mode": "Ceil"}, [int8(np.ceil(X))]),
    ("AscendQuantV2", [X, SCALES], {"round_mode": "floor"}, [int8(np.floor(X * SCALES))]),
    ("AscendQuantV2", [X, SCALES, OFFSETS], {"axis": -2}, [int8(X.T * SCALES + OFFSETS).T]),
    ("AscendAntiQuant", [BYTES], {"scale": 0.5, "offset": 20.0}, [(WIDE + 20) * 0.5]),
    (
        "AscendAntiQuantV2",
        [BYTES, SCALES, OFFSETS],
        {"sqrt_mode": True},
        [np.float16((WIDE + OFFSETS) * SCALES**2)],
    ),
    (
        "Quantize",
        [X, SCALES, np.int8(OFFSETS)],
        {"dtype": "torch.qint8"},
        [int8(X / SCALES + OFFSETS)],
    ),
    ("Quantize", [X, SCALES[:1]], {"dtype": "torch.quint8"}, [np.uint8(np.round(X / 2).clip(0))]),
    (
        "Quantize",
        [np.float32([1e20, -1e20]), SCALES[:1]],
        {"dtype": "torch.qint32"},
        [np.int32([2**31 - 1, -(2**31)])],
    ),
    ("AscendDequant", [(SUMS, "NCHW"), PACKED], {}, [np.float32(SUMS * SCALES[:, None, None])]),
    (
        "AscendDequant",
        [(SUMS, "NHWC"), SCALES],
        {"relu_flag": True, "outputs": [ge_desc(SUMS.shape, "float16", "NHWC")]},
        [np.float16(SUMS * SCALES).clip(0)],
    ),
    ("AscendRequant", [SUMS[0, 0] * 2, PACKED], {}, [int8(SUMS[0, 0] * 2 * SCALES)]),
    (
        "DynamicQuant",
        [np.float32([[127, 5, 1, 3], [0, 0, 0, 0]]), SCALES],
        {},
        [np.int8([[127, 1, 2, 2], [0, 0, 0, 0]]), np.float32([2, 0])],
    ),
    (
        "QuantBatchMatmulV3",
        [BYTES, BYTES, SCALES, None, np.int32(OFFSETS), SCALES],
        {"dtype": FLOAT, "transpose_x2": True},
        [(PRODUCT + OFFSETS) * SCALES * SCALES[:, None]],
    ),
    (
        "QuantBatchMatmulV3",
        [BYTES, BYTES.T.copy(), SCALES / 1024, None, OFFSETS],
        {"dtype": HALF},
        [np.float16(PRODUCT * SCALES / 1024 + OFFSETS)],
    ),
    (
        "QuantBatchMatmulV3",
        [BYTES, BYTES.T.copy(), packed_with_offsets()],
        {"dtype": INT8},
        [int8(PRODUCT * SCALES / 1024 + OFFSETS)],
    ),
    (
        "WeightQuantBatchMatmulV2",
        [X, BYTES, SCALES, OFFSETS, None, None, OFFSETS],
        {},
        [X @ ((WIDE + OFFSETS) * SCALES) + OFFSETS],
    ),
    (
        "WeightQuantBatchMatmulV2",
        [X, BYTES, GROUPED],
        {"transpose_weight": True, "antiquant_group_size": 2},
        [X @ (WIDE * GROUPED.repeat(2, 1)).T],
    ),
    (
        "WeightQuantBatchMatmulV2",
        [
            X,
            ((NIBBLES & 15) << np.arange(0, 32, 4)).sum(1, keepdims=True).astype(np.int32),
            SCALES[:1],
        ],
        {},
        [X @ np.float32(NIBBLES * 2)],
    ),
]


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "expected"), CASES)
def test_ge_operator(tmp_path, op_type, inputs, attributes, expected):
    options = {"outputs": len(expected), **attributes}
    assert_same(run_ge_node(tmp_path, op_type, *inputs, **options), expected)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "reason"),
    [
        ("AscendQuantV2", [X, SCALES], {"round_mode": "hybrid"}, "round_mode"),
        ("AscendDequant", [SUMS, ge_const("scale", WORDS | np.uint64(3 << 32))], {}, "a shift"),
        ("AscendDequant", [SUMS, WORDS], {}, "must be a constant"),
        ("Quantize", [X, SCALES], {"dtype": "torch.bits8"}, "torch.bits8"),
        ("WeightQuantBatchMatmulV2", [X, BYTES, SCALES, None, WORDS], {}, "input 4"),
    ],
)
def test_ge_refusal(tmp_path, op_type, inputs, attributes, reason):
    assert reason in ge_refusal(ge_node_model(op_type, *inputs, **attributes), tmp_path)


@pytest.mark.parametrize(
    ("opset", "attributes", "scale", "zero"),
    [
        (10, "", np.float32(0.5), np.int8(3)),
        (13, "", np.float32(0.5), np.int8(0)),
        (13, "<axis = 1>", SCALES, np.uint8([0, 0, 0, 0])),
        (13, "<axis = -2>", SCALES, np.uint8([1, 3, 128, 255])),
        (21, "<axis = 1, block_size = 3>", abs(GROUPED), np.int16(GROUPED * 99)),
    ],
)
def test_quantising_and_back_keeps_ties(tmp_path, opset, attributes, scale, zero):
    model = onnx_model(
        f"""g (float[N,C] x) => ({zero.dtype}[N,C] q, float[N,C] y) {{
        q = QuantizeLinear{attributes}(x, scale, zero)
        y = DequantizeLinear{attributes}(q, scale, zero) }}""",
        opset,
        scale=np.array(scale),
        zero=np.array(zero),
    )
    assert_survives(model, [X], tmp_path)


def test_dynamic_quantisation_of_zeros_survives(tmp_path):
    model = onnx_model("""g (float[N] x) => (uint8[N] y, float scale, uint8 zero) {
        y, scale, zero = DynamicQuantizeLinear(x) }""")
    assert_survives(model, [np.zeros(3, np.float32)], tmp_path)


@pytest.mark.parametrize(
    ("node", "weight"),
    [
        ("QLinearMatMul({})", BYTES),
        ("QLinearConv<pads = [0, 1, 0, 0], group = 2>({}, bias)", BYTES.reshape(4, 2, 1, 2)),
    ],
)
def test_scales_for_each_channel_survive(tmp_path, node, weight):
    model = onnx_model(
        f"""g (uint8[N,4,4,4] x) => (uint8[N,4,4,4] y) {{
        y = {node.format("x, small, zero, w, scales, zeros, large, zero")} }}""",
        small=np.array(0.25, np.float32),
        large=np.array(16, np.float32),
        zero=np.array(33, np.uint8),
        w=weight,
        scales=SCALES,
        zeros=np.zeros(4, np.int8),
        bias=np.int32([100, -200, 300, 0]),
    )
    assert_survives(model, [np.uint8(SUMS + 32)], tmp_path)
