"""Resizing and sampling of both directions, against NumPy and ONNX Runtime."""

import numpy as np
import pytest

from images import absent, ints, one_node, relayout, types_of
from support import ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    random_array,
    run_ge_node,
)

X = random_array(2, 3, 4, 5)
NHWC = relayout(X, "NCHW", "NHWC")
VOLUME = random_array(1, 2, 3, 4, 5)


def places(old: int, new: int, flag: str):
    cells = np.arange(new)
    if flag == "align_corners":
        return cells * (old - 1) / (new - 1)
    return (cells + 0.5) * old / new - 0.5 if flag else cells * old / new


def resized(x, sizes, mode: str, flag: str = ""):
    for axis, size in enumerate(sizes, 2):
        at = places(x.shape[axis], size, flag)
        if mode == "nearest":
            x = x.take(np.floor(at + (0.5 if flag else 0)).astype(int), axis)
        else:
            x = np.apply_along_axis(lambda v, at=at: np.interp(at, range(len(v)), v), axis, x)
    return x.astype(np.float32)


@pytest.mark.parametrize("flag", ["", "align_corners", "half_pixel_centers"])
@pytest.mark.parametrize(("stem", "mode"), [("Bilinear", "linear"), ("NearestNeighbor", "nearest")])
def test_tensorflow_forms(stem, mode, flag, tmp_path):
    flags = {flag: True} if flag else {}
    expected = resized(X, [2, 9], mode, flag)
    [y] = run_ge_node(
        tmp_path, f"Resize{stem}V2", (NHWC, "NHWC"), np.array([2, 9], np.int32), **flags
    )
    assert_same(y, relayout(expected, "NCHW", "NHWC"))
    assert_same(
        run_ge_node(tmp_path, f"Resize{stem}V2D", (X, "NCHW"), size=[2, 9], **flags), [expected]
    )


def test_the_result_tells_an_absent_size_and_layout(tmp_path):
    [y] = run_ge_node(
        tmp_path, "ResizeBilinearV2", NHWC, absent("s", [2]), outputs=[ge_desc([2, 8, 9, 3])]
    )
    assert_same(y, relayout(resized(X, [8, 9], "linear"), "NCHW", "NHWC"))


def test_bilinear_gives_floats(tmp_path):
    x = (abs(X) * 50).astype(np.uint8)
    [y] = run_ge_node(tmp_path, "ResizeBilinearV2D", (x, "NCHW"), size=[8, 9])
    assert_same(y, resized(x, [8, 9], "linear"))


@pytest.mark.parametrize("scales", [[1, 1, 2, 2], [], [1, 1, 1, 1]])
def test_resize_with_both_scales_and_sizes(scales, tmp_path):
    lists = ints("r", [], np.float32), ints("f", scales, np.float32), ints("s", [2, 3, 8, 10])
    [y] = run_ge_node(tmp_path, "Resize", X, *lists, mode="linear")
    assert_same(y, resized(X, [8, 10], "linear", "half_pixel"))


def test_upsample_scales_the_values(tmp_path):
    [y] = run_ge_node(tmp_path, "Upsample", X, scale=0.5, stride_w=3)
    assert_same(y, X.repeat(2, 2).repeat(3, 3) / 2)


@pytest.mark.parametrize(
    ("op_type", "mode", "flag"),
    [("UpsampleNearest3d", "nearest", ""), ("UpsampleTrilinear3d", "linear", "half_pixel")],
)
def test_volumes(op_type, mode, flag, tmp_path):
    [y] = run_ge_node(tmp_path, op_type, VOLUME, output_size=[6, 2, 8])
    assert_same(y, resized(VOLUME, [6, 2, 8], mode, flag))


def test_bicubic(tmp_path):
    [y] = run_ge_node(tmp_path, "ResizeBicubicV2", X, ints("s", [4, 9]), align_corners=True)
    assert_same(y[..., ::2], X)
    assert_same(y[..., 3], X[..., :4] @ np.array([-3, 19, 19, -3], np.float32) / 32)


@pytest.mark.parametrize(
    ("op_type", "x"), [("GridSampler2D", X), ("GridSample", X), ("GridSampler3D", VOLUME)]
)
def test_grid_lists_the_last_axis_first(op_type, x, tmp_path):
    rank = x.ndim - 2
    grid = np.tile(np.array([1, -1, -1][:rank], np.float32), [len(x), *[1] * (rank + 1)])
    [y] = run_ge_node(tmp_path, op_type, x, grid, interpolation_mode="", padding_mode="")
    assert_same(y, x[..., -1:][:, :, *[slice(1)] * (rank - 1)] / 2**rank)


@pytest.mark.parametrize(
    ("op_type", "x", "attributes", "message"),
    [
        ("ResizeBilinearV2D", X, {}, "no layout"),
        (
            "ResizeBilinearV2D",
            (X, "NCHW"),
            {"align_corners": True, "half_pixel_centers": True},
            "both",
        ),
        ("Resize", X, {}, "neither"),
        ("Resize", X, {"mode": "area"}, "area"),
    ],
)
def test_refusals(op_type, x, attributes, message, tmp_path):
    assert message in ge_refusal(ge_node_model(op_type, x, size=[2, 2], **attributes), tmp_path)


COORDINATES = "coordinate_transformation_mode"
DOUBLE, MIXED = [1, 1, 2, 3], [1, 1, 0.6, 1.7]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("call", "opset", "scales", "emitted"),
    [
        ("Upsample<scales=[1.0,1.0,2.0,3.0]>(x)", 7, DOUBLE, "ResizeNearestNeighborV2"),
        ('Upsample<mode="linear">(x, s)', 9, DOUBLE, "Resize"),
        ("Resize(x, s)", 10, MIXED, "Resize"),
        ('Resize<mode="linear">(x, s)', 10, MIXED, "Resize"),
        ("Resize(x, , s)", 13, DOUBLE, "ResizeNearestNeighborV2"),
        (f'Resize<{COORDINATES}="asymmetric", nearest_mode="floor">(x, , s)', 13, MIXED, "Resize"),
        (f'Resize<{COORDINATES}="tf_half_pixel_for_nn">(x, s, s)', 11, MIXED, "GatherV2"),
        ('Resize<mode="cubic", axes=[3,2]>(x, , s)', 18, [2, 0.6], "Resize"),
        ('Resize<mode="cubic", antialias=1, exclude_outside=1>(x, , s)', 18, MIXED, "GatherV2"),
        (
            f'Resize<mode="linear", {COORDINATES}="half_pixel_symmetric">(x, , s)',
            19,
            MIXED,
            "GatherV2",
        ),
    ],
)
def test_there_and_back(call, opset, scales, emitted, dynamic, tmp_path):
    model = one_node(call, {"x": X}, opset, dynamic, s=np.array(scales, np.float32))
    assert emitted in types_of(assert_survives(model, [X], tmp_path))


def test_grid_sample_at_opset_16(tmp_path):
    inputs = {"x": X, "g": random_array(2, 3, 2, 2)}
    model = one_node('GridSample<mode="bicubic", padding_mode="border">(x, g)', inputs, 16, True)
    assert_survives(model, list(inputs.values()), tmp_path)
