"""Reshaping, transposing, joining, splitting and repeating."""

import numpy as np
import pytest

from data_cases import absent, case, check, counting, i32, i64
from support import ge_data, ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_to_onnx,
    onnx_model,
    run_onnx,
)

X = counting(2, 3, 4)
Y = counting(2, 1, 4)
EMPTY = counting(3, 0)
COPIES = ["TensorMove", "GuaranteeConst", "Snapshot", "StopGradient", "PreventGradient"]

GE_CASES = [
    case("Reshape", [X, [4, -1]], X.reshape(4, 6)),
    case("Reshape", [X, i32([4, -1])], X.reshape(4, 6)),
    case("Reshape", [EMPTY, [0, 5]], EMPTY.reshape(0, 5)),
    case("Reshape", [EMPTY, i64([0, 5])], EMPTY.reshape(0, 5)),
    case("Reshape", [X, [0, -1]], X.reshape(2, 12), allowzero=0),
    case("Reshape", [X, [1, 3]], X.reshape(2, 1, 3, 4), axis=1, num_axes=1),
    case("Reshape", [X, [1]], X.reshape(2, 3, 4, 1), axis=-1, num_axes=0),
    case("Reshape", [X], X.reshape(2, 3, 2, 2), axis=1, shape=[0, 2, -1]),
    case("Reshape", [X, [1]], "out of range", axis=2, num_axes=2),
    case("Flatten", [X], X.reshape(6, 4), axis=2),
    case("FlattenV2", [X], X.reshape(2, 12)),
    case("FlattenV2", [X], X.reshape(6, 4), axis=0, end_axis=1),
    case("FlattenV2", [counting(0, 2, 3)], counting(0, 6)),
    case("Squeeze", [Y[None]], Y[:, 0]),
    case("SqueezeV2", [Y[None]], Y, axis=[0]),
    case("SqueezeV3", [Y[None]], Y[:, 0]),
    case("SqueezeV3", [Y[None], [-2]], Y[None, :, 0]),
    case("SqueezeV3", [Y, i32([1])], Y[:, 0]),
    case("Unsqueeze", [X], X[None, ..., None], axes=[0, 4]),
    case("UnsqueezeV2", [X], X[:, None], axis=[1]),
    case("UnsqueezeV3", [X, [-1]], X[..., None]),
    case("ExpandDims", [X, -2], X[:, :, None]),
    case("ExpandDims", [X, i32(1)], X[:, None]),
    case("Transpose", [X, [2, 0, -2]], X.transpose(2, 0, 1)),
    case("Transpose", [X, i32([2, 0, 1])], "must be a constant"),
    case("TransposeD", [X], X.transpose(1, 2, 0), perm=[1, 2, 0]),
    case("TransposeD", [X], "repeated", perm=[1, 1, 0]),
    case("Permute", [X], X.transpose(2, 0, 1), order=[2]),
    case("ConfusionTranspose", [X, [6, 4]], X.reshape(6, 4).T, perm=[1, 0], transpose_first=False),
    case(
        "ConfusionTransposeD",
        [X],
        X.T.reshape(6, 4),
        perm=[2, 1, 0],
        shape=[6, 4],
        transpose_first=True,
    ),
    case("Shape", [X], i32([2, 3, 4])),
    case("Shape", [X], i64([2, 3, 4]), dtype=9),
    case("ShapeN", [X, Y], [i32([2, 3, 4]), i32([2, 1, 4])]),
    case("Size", [X], i32(24)),
    case("Rank", [X], i32(3)),
    case(
        "GatherShapes",
        [X, Y],
        i32([1, 4]),
        axes={"list_list_int": {"list_list_i": [{"list_i": [1, 1]}, {"list_i": [0, 2]}]}},
    ),
    *(case(op_type, [X], X) for op_type in COPIES),
    *(case(t, [X], X, shape=[2, 3, 4]) for t in ["EnsureShape", "PlaceholderWithDefault"]),
    case("IdentityN", [X, Y], [X, Y]),
    case("Concat", [1, X, Y], np.hstack([X, Y]), N=2),
    case("ConcatV2", [X, Y, -2], np.hstack([X, Y]), N=2),
    case("ConcatD", [X, Y], np.hstack([X, Y]), N=2, concat_dim=1),
    case("ConcatV2D", [X, Y], np.hstack([X, Y]), N=2, concat_dim=1),
    case("ConcatV2", [X, Y, 1], "its N", N=3),
    case("Pack", [X, -X], np.stack([X, -X], -1), N=2, axis=-1),
    case("Unpack", [X], [X[:, 0], X[:, 1], X[:, 2]], num=3, axis=-2),
    case("Split", [2, X], np.split(X, 2, 2), num_split=2),
    case("SplitD", [X], np.split(X, 3, 1), num_split=3, split_dim=1),
    case("Split", [1, X], "evenly", num_split=2, outputs=2),
    case("SplitV", [X, [1, -1, 1], 2], np.split(X, [1, 3], 2), num_split=3),
    case("SplitV", [X, i32([1, -1, 1]), 2], np.split(X, [1, 3], 2), num_split=3),
    case("SplitVD", [X], np.split(X, [2], 1), num_split=2, split_dim=1, size_splits=[-1, 1]),
    case("Expand", [Y, [3, 1]], Y.repeat(3, 1)),
    case("ExpandD", [Y], Y.repeat(3, 1), shape=[-1, 3, -1]),
    case("BroadcastTo", [Y, i32([2, 3, 4])], Y.repeat(3, 1)),
    case("BroadcastToD", [Y], Y.repeat(3, 1), shape=[2, 3, 4]),
    case("Tile", [X, i32([1, 2, 3])], np.tile(X, [1, 2, 3])),
    case("Tile", [X, [2]], np.tile(X, 2)),
    case("TileD", [X], np.tile(X, [2, 1, 1, 2]), multiples=[2, 1, 1, 2]),
    case("TileWithAxis", [X], np.tile(X, [1, 2, 1]), tiles=2),
    case("RepeatInterleave", [X, [2]], X.repeat(2, 1), axis=1),
    case("RepeatInterleave", [X, [2, 1]], "one element", axis=0),
]


@pytest.mark.parametrize("row", GE_CASES)
def test_ge_operator(row, tmp_path):
    check(row, tmp_path)


def described(op_type, inputs, *expected, **attributes):
    outputs = [ge_desc(array.shape) for array in expected]
    return case(op_type, inputs, list(expected), outputs=outputs, **attributes)


@pytest.mark.parametrize(
    "row",
    [
        described("Reshape", [X, absent(2)], X.reshape(4, 6)),
        described("ExpandDims", [X, absent()], X[:, None]),
        described("Transpose", [X, absent(3)], X.transpose(1, 2, 0)),
        described("ConcatV2", [X, Y, absent()], np.hstack([X, Y]), N=2),
        described("SplitV", [X, absent(2), absent(name="b")], *np.split(X, [1], 2), num_split=2),
        described("Tile", [X, absent(3)], np.tile(X, [1, 2, 3])),
        described("BroadcastTo", [Y, absent(3)], Y.repeat(3, 1)),
        described("GatherV2", [X, i32([1, 0, 1, 1, 0]), absent()], X[:, [1, 0, 1, 1, 0]]),
        case("Transpose", [counting(2, 2), absent(2)], "leaves out", outputs=[ge_desc([2, 2])]),
        case("ConcatV2", [X, Y, absent()], "leaves out", N=2),
    ],
)
def test_absent_constant_follows_from_descriptors(row, tmp_path):
    check(row, tmp_path)


@pytest.mark.parametrize(
    ("op_type", "attributes", "expected"),
    [
        ("FlattenV2", {"axis": 0, "end_axis": 1}, [X.reshape(6, 4)]),
        ("Reshape", {"axis": 1, "num_axes": 1, "shape": [0, 1]}, [X.reshape(2, 3, 1, 4)]),
        ("SplitD", {"split_dim": 2, "num_split": 2}, np.split(X, 2, 2)),
        ("SplitVD", {"split_dim": 2, "num_split": 2, "size_splits": [1, -1]}, np.split(X, [1], 2)),
    ],
)
def test_ge_operator_with_unknown_sizes(op_type, attributes, expected, tmp_path):
    model = ge_node_model(op_type, ge_data("x", [-1] * 3), outputs=len(expected), **attributes)
    assert_same(run_onnx(ge_to_onnx(model, tmp_path), [X]), expected)


def test_reshape_to_sizes_of_tensors_stays_plain(tmp_path):
    model = onnx_model(
        """g (float[N, S, 4] x) => (float[N, S, 2, 2] y) {
            shape = Shape(x)
            n = Gather(shape, zero)  ns = Unsqueeze(n, front)
            s = Gather(shape, one)   ss = Unsqueeze(s, front)
            sizes = Concat<axis = 0>(ns, ss, heads)
            y = Reshape(x, sizes)
        }""",
        zero=i64(0),
        one=i64(1),
        front=i64([0]),
        heads=i64([2, 2]),
    )
    ops = assert_survives(model, [X], tmp_path).graph[0].op
    (reshape,) = [op for op in ops if op.type == "Reshape"]
    assert "allowzero" in reshape.attr and reshape.attr["allowzero"].i == 0
    assert "SelectV2" not in {op.type for op in ops}


@pytest.mark.parametrize(
    ("body", "opset"),
    [
        ("s = Constant<value_ints = [0, 0, 2, -1]>() y = Reshape(x, s)", 13),
        ("s = Concat<axis = 0>(given, twos) y = Reshape(x, s)", 13),
        (
            "n = Shape<start = 1, end = -1>(x) s = Concat<axis = 0>(zero, n, twos) "
            "y = Reshape(x, s)",
            15,
        ),
        ("u = Unsqueeze<axes = [0, 4]>(x) y = Squeeze<axes = [0]>(u)", 9),
        ("u = Unsqueeze(x, zero) a, y = Split<axis = 2, num_outputs = 2>(u)", 18),
        ("u = Unsqueeze<axes = [0]>(x) a, y = Split<axis = -1, split = [1, 3]>(u)", 11),
        ("u = Unsqueeze<axes = [0]>(x) a, y = Split<axis = 3>(u)", 7),
    ],
)
def test_unknown_sizes_survive(body, opset, tmp_path):
    text = f"g (float[N, S, C] x, int64[2] given) => (float[?, ?, ?, ?] y) {{ {body} }}"
    model = onnx_model(text, opset, zero=i64([0]), twos=i64([2, 2]))
    assert_survives(model, [X, i64([0, 3])], tmp_path)
