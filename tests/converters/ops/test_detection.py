"""Regions of interest and suppression of boxes."""

import numpy as np
import pytest

from images import ints, one_node
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    onnx_refusal,
    random_array,
    run_ge_node,
)

# Linear, so the mean over a region is the value at its centre.
RAMP = np.fromfunction(lambda n, _, h, w: 100 * n + 10 * h + w, (2, 1, 8, 8), dtype=np.float32)
ROIS = np.array([[1, 2, 4, 10, 8]], np.float32)
POOLED = {"spatial_scale": 0.5, "pooled_height": 1, "pooled_width": 2}
BOXES = np.array([[0, 0, 1, 1], [0, 0.1, 1, 1.1], [5, 5, 6, 6], [8, 8, 9, 9]], np.float32)
SCORES = np.array([0.8, 0.9, 0.7, 0.1], np.float32)
LIMITS = [ints("most", 4), ints("iou", 0.5, np.float32), ints("least", 0.2, np.float32)]


@pytest.mark.parametrize(("mode", "shift"), [(0, 0), (2, 5.5)])
def test_roi_end_mode(mode, shift, tmp_path):
    [y] = run_ge_node(tmp_path, "ROIAlign", RAMP, ROIS, roi_end_mode=mode, **POOLED)
    assert_same(y, np.array([[[[132, 134]]]], np.float32) - shift)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({}, "roi_end_mode 1"),
        ({"roi_end_mode": 3}, "roi_end_mode 3"),
        ({"roi_end_mode": 0, "pool_mode": "max"}, "pool_mode"),
    ],
)
def test_other_frameworks_variants_are_refused(attributes, message, tmp_path):
    assert message in ge_refusal(
        ge_node_model("ROIAlign", RAMP, ROIS, **POOLED, **attributes), tmp_path
    )


def test_roi_pooling_has_a_scale_for_each_axis(tmp_path):
    scales = {"spatial_scale_h": 0.25, "spatial_scale_w": 0.5}
    [y] = run_ge_node(tmp_path, "ROIPooling", RAMP, ROIS, pooled_h=1, pooled_w=1, **scales)
    assert_same(y, np.array([[[[125]]]], np.float32))


@pytest.mark.parametrize(
    ("version", "limits", "attributes", "expected"),
    [
        ("", 1, {}, [[1, 2, 3]]),
        ("V2", 2, {}, [[1, 2, 3]]),
        ("V3", 3, {}, [[1, 2]]),
        ("V4", 3, {"outputs": 2, "pad_to_max_output_size": True}, [[1, 2, 0, 0], 2]),
    ],
)
def test_single_class_suppression(version, limits, attributes, expected, tmp_path):
    results = run_ge_node(
        tmp_path, f"NonMaxSuppression{version}", BOXES, SCORES, *LIMITS[:limits], **attributes
    )
    assert_same(results, [np.array(values, np.int32) for values in expected])


def test_suppression_gives_int32_rows(tmp_path):
    [rows] = run_ge_node(tmp_path, "NonMaxSuppressionV6", BOXES[None], SCORES[None, None], *LIMITS)
    assert_same(rows, np.array([[0, 0, 1], [0, 0, 2]], np.int32))


REGIONS = {"x": random_array(2, 3, 8, 8), "r": ROIS[:, 1:], "i": np.array([1])}


@pytest.mark.parametrize("opset", [10, 16])
def test_roi_align_survives(opset, tmp_path):
    model = one_node("RoiAlign<output_height=2, spatial_scale=0.6>(x, r, i)", REGIONS, opset, True)
    assert_survives(model, list(REGIONS.values()), tmp_path)


def test_roi_align_of_maxima_is_refused(tmp_path):
    assert "max" in onnx_refusal(one_node('RoiAlign<mode="max">(x, r, i)', REGIONS), tmp_path)


def test_max_roi_pool_survives(tmp_path):
    inputs = {"x": REGIONS["x"], "r": ROIS}
    model = one_node("MaxRoiPool<pooled_shape=[2,3], spatial_scale=0.5>(x, r)", inputs)
    assert_survives(model, list(inputs.values()), tmp_path)
