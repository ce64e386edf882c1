"""Gathering, scattering and selecting."""

import numpy as np
import pytest

from data_cases import case, check, counting, f32, i32, i64
from translation import assert_survives, onnx_model

X = counting(2, 3, 4)
M = counting(3, 4)
PICKS = i32([[2, 0], [1, 1]])
TUPLES = i32([[2, 1], [0, 3]])
ROWS = i32([2, 0])
HOT = i32([2, -1, 0, 3])
SPARSE = np.array([[0, 5, 0], [7, 0, 1]], np.int16)
REPEATS = i32([4, 1, 4, 9, 1, 4])
COMBINE = {
    "Update": lambda _, new: new,
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Max": np.maximum,
    "Min": np.minimum,
}


def written(x, index, updates, how="Update"):
    result = x.copy()
    result[index] = COMBINE[how](x[index], updates)
    return result


def scatters(prefix, kinds, indices, index, updates):
    return [
        case(prefix + how, [M, indices, updates], written(M, index, updates, how))
        for how in kinds.split()
    ]


def one_hot(on, off):
    return np.where(HOT[:, None] == np.arange(3), on, off)


TWO = f32([100, -100])
AT_TUPLES = ([2, 0], [1, 3])
IN_COLUMNS = ([[0], [1]], PICKS)

GE_CASES = [
    case("Gather", [M, PICKS], M[PICKS]),
    case("Gather", [X, PICKS], X[[[0], [1]], PICKS], batch_dims=1),
    case("Gather", [M, PICKS], "is_preprocessed", is_preprocessed=True),
    case("GatherV2", [X, i64(-1), [1]], X[:, -1], negative_index_support=True),
    case("GatherV2", [X, PICKS, 2], np.stack([X[b][:, PICKS[b]] for b in (0, 1)]), batch_dims=-1),
    case("GatherV2", [X, PICKS, i32(1)], "must be a constant"),
    case("GatherV2D", [X, PICKS], X[:, :, PICKS], axis=-1),
    case("Embedding", [M, PICKS], M[PICKS]),
    case("GatherElements", [M[:2], PICKS], M[IN_COLUMNS], dim=1),
    case("GatherD", [M[:2], 1, PICKS], M[IN_COLUMNS]),
    case("GatherNd", [M, TUPLES], M[AT_TUPLES]),
    case("IndexByTensor", [X, PICKS, ROWS], X[:, PICKS, ROWS], indices_mask=[0, 1, 1]),
    case(
        "IndexByTensor",
        [X[None], i64([1]), ROWS],
        X[None][:, [1], :, ROWS],
        indices_mask=[0, 1, 0, 1],
    ),
    case("OneHot", [HOT, 3, f32(5), f32(2)], one_hot(f32(5), f32(2))),
    case("OneHot", [i32(1), 3, f32(5), f32(2)], f32([2, 5, 2])),
    case("OneHotD", [HOT, i32(5), i32(2)], one_hot(i32(5), i32(2)).T, depth=3, axis=0),
    *scatters("TensorScatter", "Update Add Sub Max Min", TUPLES, AT_TUPLES, TWO),
    *scatters("ScatterNd", "Update Add Sub Max Min", TUPLES, AT_TUPLES, TWO),
    *scatters("ScatterNonAliasing", "Add", TUPLES, AT_TUPLES, TWO),
    *scatters("Scatter", "Update Add Sub Mul Max Min", ROWS, ROWS, counting(2, 4) + 2),
    *scatters("Scatter", "Update", ROWS, ROWS, f32(0.5)),
    *scatters("Inplace", "Update Add Sub", ROWS, ROWS, counting(2, 4)),
    case("ScatterNd", [i32([[1], [3], [1]]), f32([1, 2, 4]), [4]], f32([0, 5, 0, 2])),
    case("ScatterNdD", [TUPLES, TWO], written(0 * M, AT_TUPLES, TWO), shape=[3, 4]),
    case("ScatterElements", [TWO, i32([1]), f32([3])], f32([100, 3])),
    case("ScatterElements", [TWO, i32([1]), f32([3])], "its reduction", reduction="mean"),
    case("ScatterElementsV2", [TWO, i32([1]), f32([3])], f32([100, -300]), reduction="mul"),
    case("ScatterElementsV2", [TWO, i32([1]), f32([3])], "include_self", include_self=False),
    case("ScatterAddWithAxis", [TWO, i32([1, 1]), f32([3, 4])], f32([100, -93]), axis=0),
    case("IndexAdd", [M, ROWS, M[:, :2]], written(M, np.s_[:, ROWS], M[:, :2], "Add"), axis=1),
    case("InplaceIndexAdd", [M, ROWS, M[:2], f32(2)], written(M, ROWS, 2 * M[:2], "Add"), axis=0),
    case(
        "Scatter",
        [X, i32([1, 0]), -X[:, :2]],
        written(X, ([[0], [1]], [[1, 2], [0, 1]]), -X[:, :2]),
        reduce="update",
        axis=-2,
    ),
    case("Scatter", [X, ROWS, X], "its reduce", reduce="add"),
    case("InvertPermutation", [i32([2, 0, 1])], i32([1, 2, 0])),
    case("Where", [SPARSE], np.argwhere(SPARSE)),
    case("NonZero", [SPARSE], np.argwhere(SPARSE)),
    case("NonZero", [SPARSE], i32(np.nonzero(SPARSE)), transpose=True, dtype=3),
    case("MaskedSelect", [X, M > 6], X[:, M > 6].ravel()),
    case("Trilu", [M], np.tril(M)),
    case("Trilu", [SPARSE, i32([1])], np.triu(SPARSE, 1), upper=1),
    case("Tril", [X], np.tril(X, -1), diagonal=-1),
    case("Triu", [M > 3], np.triu(M > 3, 1), diagonal=1),
    case("MatrixBandPart", [M, 1, 0], np.triu(np.tril(M), -1)),
    case("MatrixBandPart", [M, -1, 1], np.tril(M, 1)),
    case("Unique", [REPEATS], [i32([4, 1, 9]), i32([0, 1, 0, 2, 1, 0])]),
    case(
        "UniqueWithCounts",
        [REPEATS],
        [i32([4, 1, 9]), i64([0, 1, 0, 2, 1, 0]), i64([3, 2, 1])],
        out_idx=9,
    ),
    case(
        "UniqueWithCountsAndSorting",
        [REPEATS],
        [i32([1, 4, 9]), i64([1, 0, 1, 2, 0, 1]), i64([2, 3, 1])],
        return_inverse=True,
        return_counts=True,
    ),
    case("UniqueWithCountsAndSorting", [REPEATS], "its output 1", outputs=3),
]


@pytest.mark.parametrize("row", GE_CASES)
def test_ge_operator(row, tmp_path):
    check(row, tmp_path)


@pytest.mark.parametrize(
    ("node", "opset", "rank"),
    [
        ("GatherND<batch_dims = 1>(x, tuples)", 13, 1),
        ('ScatterND<reduction = "add">(x, tuples, two)', 18, 2),
        ('ScatterND<reduction = "mul">(x, tuples, two)', 18, 2),
        ("Compress<axis = 1>(x, mask)", 11, 2),
        ("OneHot<axis = 1>(hot, depth, values)", 11, 2),
    ],
)
def test_unknown_sizes_and_negative_indices_survive(node, opset, rank, tmp_path):
    is_batched = node.startswith("GatherND")
    model = onnx_model(
        f"g (float[N, M] x) => (float[{', '.join('?' * rank)}] y) {{ y = {node} }}",
        opset,
        tuples=i64([[-1], [0], [2]] if is_batched else [[-1, 1], [0, -2]]),
        two=TWO,
        mask=np.array([False, True, True]),
        hot=i64([1, -1, 3, -4]),
        depth=i64([3]),
        values=f32([2, 5]),
    )
    assert_survives(model, [M], tmp_path)


@pytest.mark.parametrize("attributes", ["sorted = 0", "axis = 0", "axis = -1, sorted = 0"])
def test_unique_survives(attributes, tmp_path):
    shape = "?, ?" if "axis" in attributes else "?"
    model = onnx_model(
        f"""g (float[N, M] x) => (float[{shape}] y, int64[?] a, int64[?] b, int64[?] c) {{
            y, a, b, c = Unique<{attributes}>(x)
        }}"""
    )
    x = f32([[2, 1, 2, 0], [1, 3, 1, 0], [2, 1, 2, 0], [1, 2, 1, 5]])
    assert_survives(model, [x], tmp_path)
