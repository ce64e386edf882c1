"""Slicing, reversing and rotating."""

import numpy as np
import pytest

from data_cases import case, check, counting, i32, i64
from translation import assert_survives, onnx_model

X = counting(3, 4, 5)
s_ = np.s_


def strided_slice(index) -> tuple[list, dict]:
    """TensorFlow's lists and masks for a NumPy index. Masked entries hold misleading numbers."""
    rows = []
    masks = dict.fromkeys(["begin", "end", "ellipsis", "new_axis", "shrink_axis"], 0)
    for bit, item in enumerate(index):
        if isinstance(item, slice):
            masks["begin"] |= (item.start is None) << bit
            masks["end"] |= (item.stop is None) << bit
            rows.append([1 if n is None else n for n in (item.start, item.stop, item.step)])
        else:
            name = {None: "new_axis", ...: "ellipsis"}.get(item, "shrink_axis")
            masks[name] |= 1 << bit
            rows.append([item, item + 1, 1] if name == "shrink_axis" else [1, 1, 1])
    return np.transpose(rows).tolist(), {f"{name}_mask": mask for name, mask in masks.items()}


@pytest.mark.parametrize("form", ["constant", "run-time", "attribute"])
@pytest.mark.parametrize(
    "index",
    [
        s_[1:3, 0:-1:2],
        s_[:2, 1:, ::-1],
        s_[2::-2, :0:-1],
        s_[-1, :, 2],
        s_[..., -1],
        s_[None, 1, ..., None, 1::2],
        s_[1, None, 2, None],
        s_[:, :, :, ..., None],
        s_[:, -9::-1],
    ],
    ids=str,
)
def test_strided_slice(index, form, tmp_path):
    (begin, end, strides), masks = strided_slice(index)
    rows = {
        "constant": ("StridedSlice", [X, begin, end, strides], X[index], masks),
        "run-time": ("StridedSlice", [X, i32(begin), i64(end), strides], X[index], masks),
        "attribute": (
            "StridedSliceD",
            [X],
            X[index],
            dict(masks, begin=begin, end=end, strides=strides),
        ),
    }
    check(rows[form], tmp_path)


def reversed_sequences():
    result = X.copy()
    for batch, length in enumerate([2, 5, 1, 3]):
        result[:, batch, :length] = X[:, batch, :length][:, ::-1]
    return result


GE_CASES = [
    case("StridedSlice", [X, [2], [0], i32([-1])], X[2:0:-1]),
    case(
        "StridedSlice",
        [X, [1, 0], [0, 0], [1, 1]],
        X[None],
        new_axis_mask=3,
        ellipsis_mask=2,
        shrink_axis_mask=1,
    ),
    case("StridedSlice", [X, [0, 0], [1, 1], [1, 1]], "ellipses", ellipsis_mask=3),
    case("StridedSlice", [X, [0], [1], i32([1])], "must be a constant", end_mask=1),
    case("StridedSliceV2", [X, [1], [5], [2], [2]], X[:, :, 1::2]),
    case("StridedSliceV2", [X, [1, 1], [2, 0]], X[1, 1:], end_mask=2, shrink_axis_mask=1),
    case("StridedSliceV2", [X, [1], [5], [2]], "its masks", end_mask=1),
    case("StridedSliceV3", [X, i32([3]), i64([0]), [1], [-1]], X[:, 3:0:-1]),
    case("Slice", [X, [1, 2, 0], [2, -1, 3]], X[1:, 2:, :3]),
    case("Slice", [X, i32([1, 2, 0]), i32([2, -1, 3])], X[1:, 2:, :3]),
    case("Slice", [X, [-1, 0, 0], [1, 1, 1]], "negative"),
    case("SliceD", [X], X[1:2, 2:, :3], offsets=[1, 2, 0], size=[1, -1, 3]),
    case("SliceDV2", [X, i32([1, 2, 0])], X[1:2, 2:, :3], size=[1, -1, 3]),
    case("SliceWithAxes", [X, [1], [2]], X[:, :, 1:3], axes=[2]),
    case("Crop", [X, counting(1, 2, 3)], X[:, 1:3, 1:4], axis=1, offsets=[1]),
    case("AsStrided", [X, [2, 3], [1, 5], [20]], X[1, :3, :2].T),
    case("ReverseV2", [X, i32([0, -1])], X[::-1, :, ::-1]),
    case("ReverseV2D", [X], X[:, ::-1], axis=[1]),
    case("ReverseSequence", [X, i32([2, 5, 1, 3])], reversed_sequences(), batch_dim=1, seq_dim=2),
    case("Roll", [X], np.roll(X, (1, -7), (0, 2)), shifts=[1, -7], dims=[0, -1]),
    case("Roll", [X], np.roll(X, 7), shifts=[7]),
    case("RollV2", [X, i32(3), 1], np.roll(X, 3, 1)),
]


@pytest.mark.parametrize("row", GE_CASES)
def test_ge_operator(row, tmp_path):
    check(row, tmp_path)


@pytest.mark.parametrize(
    ("node", "opset"),
    [
        ("Slice<starts = [1, -2], ends = [9, 9], axes = [0, 2]>(x)", 9),
        ("Slice(x, early, earlier, one, back)", 13),
    ],
)
def test_slice_survives(node, opset, tmp_path):
    text = f"g (float[N, 4, C] x) => (float[?, ?, ?] y) {{ y = {node} }}"
    constants = {"early": [-9], "earlier": [-99], "one": [1], "back": [-1]}
    model = onnx_model(text, opset, **{name: i64(v) for name, v in constants.items()})
    assert_survives(model, [X], tmp_path)
