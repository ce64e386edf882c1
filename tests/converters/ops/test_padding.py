"""Padding in its modes and forms."""

import numpy as np
import pytest

from data_cases import case, check, counting, f32, i32, i64
from translation import assert_survives, onnx_model, onnx_refusal

X = counting(3, 4)
PAIRS = [[1, 2], [0, 3]]
ROWS = {"list_list_int": {"list_list_i": [{"list_i": pair} for pair in PAIRS]}}
MODES = {"reflect": "reflect", "edge": "edge", "circular": "wrap", "symmetric": "symmetric"}
SEVENS = np.pad(X, PAIRS, constant_values=7)

GE_CASES = [
    case("Pad", [X, PAIRS], np.pad(X, PAIRS)),
    case("Pad", [X.astype(np.int16), i32(PAIRS)], np.pad(X, PAIRS).astype(np.int16)),
    case("Pad", [X, [[1, 2]]], "two paddings for each axis"),
    case("PadD", [X], np.pad(X, PAIRS), paddings=ROWS),
    case("PadV2", [X, PAIRS, f32([7])], SEVENS),
    case("PadV2D", [X, f32(7)], SEVENS, paddings=ROWS),
    case("PadV3", [X, [1, 2, 0, 3], f32(7)], SEVENS),
    case("PadV3", [X, i64([1, 0, 2, 3]), f32(7)], SEVENS, paddings_contiguous=False),
    case("PadV3D", [X], SEVENS, paddings=ROWS, constant_values=7),
    *(case("PadV3", [X, PAIRS], np.pad(X, PAIRS, own), mode=ge) for ge, own in MODES.items()),
    case("PadV3", [X, PAIRS], "its mode", mode="mean"),
    case("MirrorPad", [X, PAIRS], np.pad(X, PAIRS, "reflect"), mode="REFLECT"),
    case("MirrorPad", [X, i32(PAIRS)], np.pad(X, PAIRS, "symmetric"), mode="SYMMETRIC"),
]


@pytest.mark.parametrize("row", GE_CASES)
def test_ge_operator(row, tmp_path):
    check(row, tmp_path)


def padding_model(node: str, opset: int):
    text = f"g (float[N, C] x) => (float[?, ?] y) {{ y = {node} }}"
    return onnx_model(text, opset, pads=i64([2, -1]), last=i64([-1]), sizes=i64([6, 1]))


@pytest.mark.parametrize(
    ("node", "opset"),
    [
        ("Pad<pads = [1, 0, 2, 3], value = 1.5>(x)", 7),
        ('Pad<pads = [1, 0, 2, 3], mode = "edge">(x)', 10),
        ("Pad(x, pads, , last)", 18),
        ("CenterCropPad(x, sizes)", 18),
    ],
)
def test_padding_survives(node, opset, tmp_path):
    assert_survives(padding_model(node, opset), [X], tmp_path)


def test_unknown_mode_is_refused(tmp_path):
    model = padding_model('Pad<mode = "symmetric">(x, pads, , last)', 18)
    assert "its mode symmetric" in onnx_refusal(model, tmp_path)
