"""Convolutions of both directions, against NumPy and ONNX Runtime."""

import numpy as np
import pytest

from images import absent, ints, one_node, relayout, types_of, windows
from support import ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_refusal,
    onnx_to_ge,
    random_array,
    run_ge_node,
    run_onnx,
)


def convolve(x, w, strides, pairs, dilations=None, groups=1, fill=0):
    rank = x.ndim - 2
    seen = windows(x, w.shape[2:], strides, pairs, fill, dilations)
    axes = [1, *range(-rank, 0)]
    parts = zip(np.split(seen, groups, 1), np.split(w, groups), strict=True)
    return np.concatenate(
        [np.moveaxis(np.tensordot(a, b, (axes, axes)), -1, 1) for a, b in parts], 1
    )


def spread(x, w, strides, starts, sizes, groups=1):
    """The transposed convolution, cut to `sizes` from `starts`."""
    y = np.zeros((len(x), w.shape[1] * groups, *[32] * len(sizes)), np.float32)
    parts = zip(np.split(x, groups, 1), np.split(w, groups), np.split(y, groups, 1), strict=True)
    for inputs, weights, result in parts:
        for cell in np.ndindex(x.shape[2:]):
            place = [
                slice(c * s, c * s + k) for c, s, k in zip(cell, strides, w.shape[2:], strict=True)
            ]
            result[:, :, *place] += np.tensordot(inputs[:, :, *cell], weights, 1)
    return y[:, :, *(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))]


X = random_array(2, 4, 6, 7)
W = random_array(6, 2, 3, 2)
PAIRS = [(1, 0), (2, 1)]


@pytest.mark.parametrize(
    ("op_type", "layout", "filter_layout"),
    [("Conv2D", "NCHW", "NCHW"), ("Conv2D", "NHWC", "HWCN"), ("Conv2DV2", "NHWC", "NHWC")],
)
def test_lists_follow_the_descriptors_layout(op_type, layout, filter_layout, tmp_path):
    bias = random_array(6)
    [y] = run_ge_node(
        tmp_path,
        op_type,
        (relayout(X, "NCHW", layout), layout),
        (relayout(W, "NCHW", filter_layout), filter_layout),
        bias,
        strides=[{"H": 2}.get(axis, 1) for axis in layout],
        dilations=[{"W": 2}.get(axis, 1) for axis in layout],
        pads=[1, 0, 2, 1],
        groups=2,
        data_format="NHWC",
    )
    expected = convolve(X, W, [2, 1], PAIRS, [1, 2], 2) + bias[:, None, None]
    assert_same(y, relayout(expected, "NCHW", layout))


@pytest.mark.parametrize(
    ("op_type", "attributes", "pairs"),
    [
        ("Conv2D", {"padding": "SAME"}, [(0, 1), (1, 1)]),
        ("Conv2D", {"padding": "VALID"}, [(0, 0), (0, 0)]),
        ("Conv2D", {"padding": "EXPLICIT"}, PAIRS),
        ("Conv2D", {"padding": "VALID", "auto_pad": "SAME_LOWER"}, [(1, 0), (1, 1)]),
        ("Conv2D", {"pads": [-1] * 4}, [(0, 1), (1, 1)]),
        ("Conv2DV2", {"pad_mode": "SAME"}, [(0, 1), (1, 1)]),
    ],
)
def test_padding_overrides_pads(op_type, attributes, pairs, tmp_path):
    lists = {"strides": [1, 1, 2, 1], "dilations": [1, 1, 1, 2], "pads": [1, 0, 2, 1]}
    [y] = run_ge_node(tmp_path, op_type, (X, "NCHW"), W, groups=2, **lists | attributes)
    assert_same(y, convolve(X, W, [2, 1], pairs, [1, 2], 2))


@pytest.mark.parametrize("op_type", ["Conv3D", "Conv3DV2"])
def test_volumes(op_type, tmp_path):
    x, w = random_array(1, 2, 4, 5, 6), random_array(3, 2, 2, 3, 2)
    [y] = run_ge_node(
        tmp_path,
        op_type,
        (relayout(x, "NCDHW", "NDHWC"), "NDHWC"),
        (relayout(w, "NCDHW", "DHWCN"), "DHWCN"),
        strides=[1, 2, 1, 3, 1],
        pads=[0, 1, 2, 0, 1, 1],
    )
    assert_same(y, relayout(convolve(x, w, [2, 1, 3], [(0, 1), (2, 0), (1, 1)]), "NCDHW", "NDHWC"))


@pytest.mark.parametrize(
    ("shape", "layout"), [((4, 2), "HWCN"), ((1, 8), "HWCN"), ((4, 2), "NCHW")]
)
def test_depthwise_filters(shape, layout, tmp_path):
    w = random_array(3, 2, 4, 2)
    given = relayout(w.reshape(3, 2, *shape), "HWCN", layout)
    [y] = run_ge_node(
        tmp_path,
        "DepthwiseConv2D",
        (X, "NCHW"),
        (given, layout),
        strides=[1] * 4,
        pads=[1, 0, 2, 1],
    )
    by_channel = np.einsum("nchwij,ijck->nckhw", windows(X, [3, 2], [1, 1], PAIRS), w)
    assert_same(y, by_channel.reshape(2, 8, 5, 9))


def test_int8_is_padded_with_offset_x(tmp_path):
    x, w, bias = (X * 30).astype(np.int8), (W * 30).astype(np.int8), np.arange(6, dtype=np.int32)
    [y] = run_ge_node(
        tmp_path,
        "Conv2D",
        (x, "NCHW"),
        w,
        bias,
        strides=[1] * 4,
        pads=[1, 0, 2, 1],
        groups=2,
        offset_x=-7,
    )
    expected = convolve(x.astype(np.int32), w.astype(np.int32), [1, 1], PAIRS, groups=2, fill=-7)
    assert_same(y, expected + bias[:, None, None])


@pytest.mark.parametrize(
    "op_type",
    [
        *(
            f"Conv2D{form}"
            for form in ("Transpose", "TransposeD", "BackpropInput", "BackpropInputD")
        ),
        *(
            f"Conv3D{form}{end}"
            for form in ("Transpose", "BackpropInput")
            for end in ("", "D", "V2")
        ),
        "DepthwiseConv2DBackpropInput",
        "DepthwiseConv2DBackpropInputD",
    ],
)
def test_input_size_is_the_shape_of_the_result(op_type, tmp_path):
    depth = [2] if op_type.startswith("Conv3D") else []
    standard, layout, filter_layout = (
        ("NCDHW", "NDHWC", "DHWCN") if depth else ("NCHW", "NHWC", "HWCN")
    )
    x, w = random_array(1, 4, *depth, 3, 4), random_array(4, 1, *depth, 3, 2)
    operands = [
        (relayout(x, standard, layout), layout),
        (relayout(w, standard, filter_layout), filter_layout),
    ]
    sizes, strides = [3] * len(depth) + [7, 10], [1] * len(depth) + [2, 3]
    attributes = {"strides": [1, *strides, 1], "pads": [0, 0] * len(depth) + [1, 0, 2, 1]}
    if op_type.startswith("Depthwise"):
        operands[1] = (operands[1][0].reshape(3, 2, 2, 2), "HWCN")
    else:
        attributes["groups"] = 2
    if "Backprop" in op_type:
        operands.reverse()
    if op_type.endswith("D"):
        attributes["input_size"] = [1, *sizes, 2]
    else:
        operands.insert(0, ints("size", [1, *sizes, 2]))
    [y] = run_ge_node(tmp_path, op_type, *operands, **attributes)
    expected = spread(x, w, strides, [0] * len(depth) + [1, 2], sizes, 2)
    assert_same(y, relayout(expected, standard, layout))


SMALL, FILTER = random_array(1, 2, 3, 4), random_array(2, 3, 3, 4)


@pytest.mark.parametrize(
    ("size", "attributes", "starts", "sizes"),
    [
        (ints("s", [0] * 4), {"output_padding": [0, 0, 1, 0]}, [1, 2], [7, 7]),
        (ints("s", [0] * 4), {"auto_pad": "SAME_LOWER"}, [1, 1], [6, 8]),
        (ints("s", [0] * 4), {"output_shape": [6, 7]}, [1, 2], [6, 7]),
        (ints("s", [1, 3, 5, 7]), {"padding": "SAME"}, [1, 1], [5, 7]),
        (np.array([1, 3, 5, 7], np.int32), {"padding": "SAME"}, [1, 1], [5, 7]),
        (np.array([1, 3, 7, 8], np.int32), {}, [1, 2], [7, 8]),
        (absent("s", [4]), {"outputs": [ge_desc([1, 3, 7, 8])]}, [1, 2], [7, 8]),
    ],
)
def test_transposed_sizes(size, attributes, starts, sizes, tmp_path):
    [y] = run_ge_node(
        tmp_path,
        "Conv2DTranspose",
        size,
        (SMALL, "NCHW"),
        FILTER,
        strides=[1, 1, 2, 2],
        pads=[1, 0, 2, 1],
        **attributes,
    )
    assert_same(y, spread(SMALL, FILTER, [2, 2], starts, sizes))


def test_deconvolution_has_two_strides(tmp_path):
    bias = random_array(3)
    [y] = run_ge_node(
        tmp_path, "Deconvolution", SMALL, FILTER, bias, strides=[2, 1], pads=[1, 0, 2, 1]
    )
    assert_same(y, spread(SMALL, FILTER, [2, 1], [1, 2], [6, 4]) + bias[:, None, None])


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("Conv2D", [(SMALL, "NHWC"), FILTER], {}, "filter has no layout"),
        ("Conv2D", [(X, "NCHW"), W], {"groups": 2, "offset_x": 1}, "offset_x"),
        ("Conv2D", [(X, "NCHW"), W], {"strides": [2, 1, 1, 1]}, "the batch"),
        ("Conv2D", [(X, "NCHW"), W], {"padding": "FULL"}, "FULL"),
        ("Conv2DTranspose", [ints("s", [1, 3, 9, 9]), (SMALL, "NCHW"), FILTER], {}, "does not fit"),
        ("Conv2DTranspose", [absent("s", [4]), (SMALL, "NCHW"), FILTER], {}, "leaves out"),
    ],
)
def test_refusals(op_type, inputs, attributes, message, tmp_path):
    model = ge_node_model(op_type, *inputs, **{"strides": [1] * 4, "pads": [0] * 4} | attributes)
    assert message in ge_refusal(model, tmp_path)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    ("call", "x", "w"),
    [
        ('Conv<auto_pad="SAME_LOWER", strides=[2,3], group=2>', X, W),
        ('Conv<auto_pad="SAME_UPPER", strides=[2], group=2>', X[:, :, :, 0], W[:, :, :, 0]),
        ('ConvTranspose<auto_pad="SAME_LOWER", strides=[2,3]>', SMALL, FILTER),
        ('ConvTranspose<auto_pad="SAME_UPPER", strides=[4,2]>', SMALL, FILTER),
        ("ConvTranspose<output_shape=[6,7], strides=[2,2]>", SMALL, FILTER),
        (
            "ConvTranspose<pads=[1,2], output_padding=[1], strides=[2]>",
            SMALL[:, :, 0],
            FILTER[:, :, 0],
        ),
    ],
)
def test_there_and_back(call, x, w, dynamic, tmp_path):
    assert_survives(one_node(f"{call}(x, w)", {"x": x}, 11, dynamic, w=w), [x], tmp_path)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_conv_integer_with_a_zero_point_for_each_channel(dtype, tmp_path):
    x, w = ((v * 40).astype(np.int32).astype(dtype) for v in (X, W))
    inputs = {"x": x, "w": w, "a": np.array(9, dtype), "b": np.arange(6, dtype=dtype)}
    model = one_node("ConvInteger<pads=[1,2,0,1], group=2>(x, w, a, b)", inputs, results="int32 y")
    middle = onnx_to_ge(model, tmp_path)
    assert "Conv2D" in types_of(middle)
    centred = w.astype(np.int32) - np.arange(6, dtype=np.int32).reshape(6, 1, 1, 1)
    expected = convolve(x.astype(np.int32) - 9, centred, [1, 1], PAIRS, groups=2)
    assert_same(run_onnx(ge_to_onnx(middle, tmp_path), list(inputs.values())), [expected])


def test_deform_conv(tmp_path):
    inputs = {
        "x": X,
        "w": W,
        "o": random_array(2, 24, 3, 8),
        "b": random_array(6),
        "m": random_array(2, 12, 3, 8),
    }
    attributes = "group=2, offset_group=2, strides=[2,1], dilations=[1,2], pads=[1,2,0,1]"
    model = one_node(f"DeformConv<{attributes}>(x, w, o, b, m)", inputs)
    assert_survives(model, list(inputs.values()), tmp_path)


def test_output_padding_with_auto_pad_is_refused(tmp_path):
    call = 'ConvTranspose<auto_pad="SAME_UPPER", strides=[2,2], output_padding=[1,1]>(x, w)'
    assert "disagree" in onnx_refusal(one_node(call, {"x": SMALL}, w=FILTER), tmp_path)
