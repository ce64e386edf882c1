"""Pooling of both directions, against NumPy and ONNX Runtime."""

import numpy as np
import pytest

from images import ints, one_node, relayout, types_of, windows
from support import ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    random_array,
    run_ge_node,
)

X = random_array(2, 3, 6, 7)
VOLUME = random_array(1, 2, 4, 6, 5)


def pool(reduce, x, kernel, strides, pairs, dilations=None):
    """`reduce` skips the pads, which are NaN."""
    seen = windows(x, kernel, strides, pairs, np.nan, dilations)
    return reduce(seen, axis=tuple(range(-len(kernel), 0)))


def zero_padded(x, *pairs):
    return np.pad(x, [(0, 0), (0, 0), *pairs])


@pytest.mark.parametrize("op_type", ["MaxPool", "MaxPoolExt2", "MaxPoolV2", "AvgPool"])
@pytest.mark.parametrize(
    ("padding", "pairs"), [("SAME", [(0, 1), (0, 1)]), ("VALID", [(0, 0)] * 2)]
)
def test_tensorflow_forms_default_to_nhwc(op_type, padding, pairs, tmp_path):
    lists = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 3, 1]}
    inputs = [ints(name, lists.pop(name)) for name in list(lists) if op_type == "MaxPoolV2"]
    [y] = run_ge_node(
        tmp_path, op_type, relayout(X, "NCHW", "NHWC"), *inputs, padding=padding, **lists
    )
    expected = pool(np.nanmean if op_type == "AvgPool" else np.nanmax, X, [3, 2], [2, 3], pairs)
    assert_same(y, relayout(expected, "NCHW", "NHWC"))


WINDOW = {"ksize": [1, 1, 3, 3], "strides": [1, 1, 2, 2], "pads": [1, 1, 0, 1]}
CAFFE = {"window": [3, 3], "stride": [2, 2], "pad": [1, 1, 0, 1]}
FLOOR, CEIL, OVERHANG = [(1, 1), (0, 1)], [(1, 2), (0, 2)], [(0, 1), (0, 1)]
PADDED = zero_padded(X, *FLOOR)
MEAN, MAX = X.mean((2, 3), keepdims=True), X.max((2, 3), keepdims=True)


def pool3(reduce, x, pairs):
    return pool(reduce, x, [3, 3], [2, 2], pairs)


@pytest.mark.parametrize(
    ("op_type", "attributes", "expected"),
    [
        ("MaxPoolV3", WINDOW, pool3(np.nanmax, X, FLOOR)),
        ("MaxPoolV3", WINDOW | {"ceil_mode": True}, pool3(np.nanmax, X, CEIL)),
        ("MaxPoolV3", WINDOW | {"padding_mode": "VALID"}, pool3(np.max, X, [(0, 0)] * 2)),
        ("MaxPoolV3", WINDOW | {"padding_mode": "SAME"}, pool3(np.nanmax, X, [(0, 1), (1, 1)])),
        ("MaxPoolV3", WINDOW | {"global_pooling": True}, MAX),
        ("AvgPoolV2", WINDOW, pool3(np.nanmean, X, FLOOR)),
        ("AvgPoolV2", WINDOW | {"exclusive": False}, pool3(np.mean, PADDED, [(0, 0)] * 2)),
        (
            "AvgPoolV2",
            WINDOW | {"exclusive": False, "ceil_mode": True},
            pool3(np.nanmean, PADDED, OVERHANG),
        ),
        (
            "AvgPoolV2",
            WINDOW | {"divisor_override": 5, "ceil_mode": True},
            pool3(np.nansum, X, CEIL) / 5,
        ),
        ("AvgPool", {"ksize": [1, 1, -1, -1], "strides": [1] * 4, "padding": "VALID"}, MEAN),
        ("Pooling", CAFFE, pool3(np.nanmax, X, CEIL)),
        ("Pooling", CAFFE | {"ceil_mode": 1}, pool3(np.nanmax, X, FLOOR)),
        ("Pooling", CAFFE | {"mode": 1}, pool3(np.nanmean, PADDED, OVERHANG)),
        ("Pooling", {"mode": 1, "global_pooling": True}, MEAN),
        (
            "Pooling",
            {"window": [2, 2], "stride": [2, 2], "pad": [1] * 4},
            pool(np.nanmax, X, [2, 2], [2, 2], [(1, 1), (1, 0)]),
        ),
        ("GlobalAveragePool", {}, MEAN),
        ("GlobalLpPool", {"p": 3.0}, np.cbrt((abs(X) ** 3).sum((2, 3), keepdims=True))),
        *(
            (
                f"MaxPoolWithArgmaxV{version}",
                {"ksize": [1, 3, 3, 1], "strides": [1, 2, 2, 1], "pads": [1, 1, 0, 1]},
                pool3(np.nanmax, X, [(1, 1), (0, 0)]),
            )
            for version in (1, 2)
        ),
    ],
)
def test_images(op_type, attributes, expected, tmp_path):
    assert_same(run_ge_node(tmp_path, op_type, (X, "NCHW"), **attributes), [expected])


@pytest.mark.parametrize(
    ("op_type", "attributes", "expected"),
    [
        (
            "MaxPool3D",
            {
                "ksize": [2],
                "strides": [1, 2, 1],
                "pads": [1, 0, 0, 1, 1, 1],
                "padding": "CALCULATED",
            },
            pool(np.nanmax, VOLUME, [2] * 3, [1, 2, 1], [(1, 0), (0, 1), (1, 1)]),
        ),
        (
            "MaxPool3D",
            {"ksize": [1, 2, 3, 2, 1], "strides": [2], "padding": "SAME"},
            pool(np.nanmax, VOLUME, [2, 3, 2], [2] * 3, [(0, 0), (0, 1), (0, 1)]),
        ),
        (
            "AvgPool3D",
            {"ksize": [2], "strides": [2], "pads": [1, 0, 1]},
            pool(
                np.mean, zero_padded(VOLUME, (1, 1), (0, 0), (1, 1)), [2] * 3, [2] * 3, [(0, 0)] * 3
            ),
        ),
        (
            "AdaptiveAvgPool3d",
            {"output_size": [2, 2, 1]},
            pool(np.mean, VOLUME, [2, 3, 5], [2, 3, 5], [(0, 0)] * 3),
        ),
        ("AdaptiveMaxPool3d", {"output_size": [1, 1, 1]}, VOLUME.max((2, 3, 4), keepdims=True)),
    ],
)
def test_volumes(op_type, attributes, expected, tmp_path):
    [y] = run_ge_node(
        tmp_path, op_type, (relayout(VOLUME, "NCDHW", "NDHWC"), "NDHWC"), **attributes
    )
    assert_same(y, relayout(expected, "NCDHW", "NDHWC"))


@pytest.mark.parametrize("op_type", ["AdaptiveAvgPool", "AdaptiveAvgPool2d", "AdaptiveMaxPool2d"])
def test_adaptive_cells_overlap(op_type, tmp_path):
    if op_type == "AdaptiveAvgPool":
        [y] = run_ge_node(tmp_path, op_type, X, ints("size", [2, 3]))
    else:
        [y] = run_ge_node(tmp_path, op_type, X, output_size=[2, 3])
    assert_same(y, pool(np.max if "Max" in op_type else np.mean, X, [3, 3], [3, 2], [(0, 0)] * 2))


@pytest.mark.parametrize("with_batch", [False, True])
def test_tensorflow_argmax(with_batch, tmp_path):
    x = relayout(X, "NCHW", "NHWC")
    y, argmax = run_ge_node(
        tmp_path,
        "MaxPoolWithArgmax",
        x,
        outputs=2,
        ksize=[1, 3, 3, 1],
        strides=[1, 2, 2, 1],
        padding="SAME",
        include_batch_in_index=with_batch,
    )
    assert_same(y, relayout(pool3(np.nanmax, X, [(0, 1), (1, 1)]), "NCHW", "NHWC"))
    assert_same(np.stack([(x if with_batch else x[n]).flat[argmax[n]] for n in range(2)]), y)


@pytest.mark.parametrize(
    ("op_type", "x"), [("MaxPoolWithArgmaxV3", X), ("MaxPool3DWithArgmaxV2", VOLUME)]
)
def test_torch_argmax(op_type, x, tmp_path):
    rank = x.ndim - 2
    lists = {"ksize": [2] * rank, "strides": [1] * rank, "pads": [1] * rank, "dilation": [2] * rank}
    y, argmax = run_ge_node(tmp_path, op_type, x, outputs=2, **lists)
    assert_same(y, pool(np.nanmax, x, [2] * rank, [1] * rank, [(1, 1)] * rank, [2] * rank))
    planes, places = (v.reshape(*x.shape[:2], -1) for v in (x, argmax))
    assert argmax.dtype == np.int32
    assert_same(np.take_along_axis(planes, places, 2).reshape(y.shape), y)


@pytest.mark.parametrize(
    ("op_type", "attributes", "message"),
    [
        ("MaxPoolV3", WINDOW | {"data_format": "NHWC"}, "data_format"),
        ("MaxPoolV3", WINDOW | {"padding_mode": "FULL"}, "FULL"),
        ("MaxPoolV3", WINDOW | {"strides": [1, 1, 0, 1]}, "malformed"),
        (
            "MaxPoolV3",
            {
                "ksize": [1] * 4,
                "strides": [1, 1, 2, 2],
                "ceil_mode": True,
                "outputs": [ge_desc([2, 3, 4, 4])],
            },
            "its descriptor says",
        ),
        ("Pooling", {"stride": [2, 2]}, "wholly outside"),
        ("Pooling", {"mode": 2}, "0 or 1"),
        (
            "MaxPoolWithArgmaxV1",
            {"ksize": [1] * 4, "strides": [1] * 4, "pads": [0] * 4, "outputs": 2},
            "output 1",
        ),
        ("GlobalLpPool", {"p": 1.5}, "integer"),
    ],
)
def test_refusals(op_type, attributes, message, tmp_path):
    assert message in ge_refusal(ge_node_model(op_type, (X, "NCHW"), **attributes), tmp_path)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("call", "opset", "x"),
    [
        ('MaxPool<kernel_shape=[3,2], strides=[2,2], auto_pad="SAME_LOWER">', 8, X),
        ('AveragePool<kernel_shape=[3,2], strides=[2,2], auto_pad="SAME_LOWER">', 7, X),
        ('AveragePool<kernel_shape=[3,3,2], strides=[2,2,2], auto_pad="SAME_UPPER">', 19, VOLUME),
        (
            'AveragePool<kernel_shape=[3],strides=[2],auto_pad="SAME_UPPER",count_include_pad=1>',
            19,
            X[0],
        ),
        ("MaxPool<kernel_shape=[3,2], strides=[2,2], pads=[0,1,0,1], ceil_mode=1>", 12, X),
        (
            "MaxPool<kernel_shape=[2,3], strides=[2,2], dilations=[2,2], "
            "pads=[1,1,0,1], ceil_mode=1>",
            12,
            X,
        ),
        (
            "AveragePool<kernel_shape=[3,2], strides=[2,2], pads=[1,1,1,1], "
            "ceil_mode=1, count_include_pad=1>",
            19,
            X,
        ),
        ("LpPool<kernel_shape=[3,2], strides=[2,2], p=3>", 11, X),
        ("GlobalLpPool<p=3>", 11, X),
        ("GlobalMaxPool", 11, VOLUME),
    ],
)
def test_there_and_back(call, opset, x, dynamic, tmp_path):
    assert_survives(one_node(f"{call}(x)", {"x": x}, opset, dynamic), [x], tmp_path)


@pytest.mark.parametrize("order", [0, 1])
def test_indices_prefer_the_first_of_equal_values(order, tmp_path):
    x = np.round(VOLUME)
    call = f"MaxPool<kernel_shape=[2,3,2], pads=[1,1,1,0,1,0], storage_order={order}>(x)"
    model = one_node(call, {"x": x}, dynamic=True, results="float y, int64 i")
    assert_survives(model, [x], tmp_path)


def test_a_window_in_the_padding_does_not_reach_later_shapes(tmp_path):
    call = "MaxPool<kernel_shape=[1,1], strides=[2,2], ceil_mode=1>(x)"
    middle = assert_survives(one_node(call, {"x": X}, 12), [X], tmp_path)
    [node] = [op for op in middle.graph[0].op if op.type == "MaxPoolV3"]
    assert (node.attr["ceil_mode"].b, node.output_desc[0].shape.dim) == (False, [2, 3, 3, 4])


def test_unpooling_counts_in_the_output_shape(tmp_path):
    inputs = {"x": X[:1, :1, :2, :2], "i": np.array([[[[1, 8], [15, 18]]]])}
    call = "MaxUnpool<kernel_shape=[2,2], strides=[2,2]>(x, i, s)"
    model = one_node(call, inputs, s=np.array([1, 1, 5, 5]))
    assert "ScatterElements" in types_of(assert_survives(model, list(inputs.values()), tmp_path))
