import numpy as np
import pytest

from elementwise import case, constant, dynamic_model, floats, ge_cases, ints, left_out, types_in
from support import ge_desc
from translation import (
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    random_array,
)

X = random_array(2, 3, 4)
TIES = floats([1, 3, 3, 0], [2, 2, 0, 0])
FLAGS = X > 0
NO_AXES = constant([])
FUNCTIONS = {"Sum": np.sum, "Mean": np.mean, "Max": np.max, "Min": np.min, "Prod": np.prod}
ORDER = np.argsort(-X, axis=-1).astype(np.int32)
DESCENDING = -np.sort(-X)
TOP_TWO = [DESCENDING[..., :2], ORDER[..., :2]]

test_reductions = ge_cases(
    *(case(f"Reduce{n}", [X, constant([0, -1])], f(X, (0, 2))) for n, f in FUNCTIONS.items()),
    *(
        case(f"Reduce{n}D", [X], f(X, 1, keepdims=True), axes=[1], keep_dims=True)
        for n, f in FUNCTIONS.items()
    ),
    case("ReduceSum", [X, constant(1, np.int64)], X.sum(1)),
    case("ReduceSum", [X, ints(1)], X.sum(1), outputs=[ge_desc([-1, -1])]),
    case("ReduceSum", [np.int8([1, 2]), constant(0)], np.int8(3)),
    case("ReduceAll", [FLAGS, constant([0])], FLAGS.all(0)),
    case("ReduceAny", [FLAGS, constant([0])], FLAGS.any(0)),
    case("ReduceAllD", [FLAGS[:0]], np.ones((3, 4), bool), axes=[0]),
    case("ReduceAnyD", [FLAGS], FLAGS.any(2), axes=[2]),
    case("ReduceLogSum", [abs(X), constant([1])], np.log(abs(X).sum(1))),
    case("ReduceLogSumExp", [X, constant([1])], np.log(np.exp(X).sum(1))),
    case("EuclideanNorm", [X, constant([1])], np.linalg.norm(X, axis=1)),
    case("EuclideanNormD", [X], np.linalg.norm(X, axis=1), axes=[1]),
    case("SquareSumV1", [X], (X * X).sum(1), axis=[1]),
    case("Reduction", [X], 2 * abs(X).sum((1, 2)), operation=2, axis=1, coeff=2.0),
    case("ReduceStd", [X], [X.std(1, ddof=1), X.mean(1)], dim=[1]),
    case("ReduceStdV2", [X], [X.std(), X.mean()], correction=0),
    case("ReduceVar", [X], [X.var(2, ddof=1), X.mean(2)], dim=[-1]),
    case("LpNorm", [X], np.linalg.norm(X)),
    case("LpNorm", [X], abs(X).max(1, keepdims=True), p=2**31 - 1, axes=[1], keepdim=True),
    *(
        case("LpNormV2", [X], np.linalg.norm(X, p, axis=1), p=p, axes=[1])
        for p in [0.0, 1.0, 3.0, -np.inf]
    ),
)

test_empty_axes = ge_cases(
    case("ReduceSum", [X, NO_AXES], X, keep_dims=True),
    case("ReduceSum", [X, NO_AXES], X, outputs=[ge_desc(X.shape)]),
    case("ReduceSum", [X, NO_AXES], X.sum(), noop_with_empty_axes=False),
    case("ReduceSum", [X, NO_AXES], X.sum(), outputs=[ge_desc([])]),
    case("ReduceSum", [X, NO_AXES], X, input_descs=[ge_desc(), ge_desc()]),
    case(
        "ReduceMax", [X, NO_AXES], X.max(keepdims=True), keep_dims=True, outputs=[ge_desc([1] * 3)]
    ),
    case("SquareSumV1", [X], X * X, axis=[], keep_dims=True, noop_with_empty_axes=True),
)

test_constants_that_descriptors_determine = ge_cases(
    case("ReduceSum", [X, left_out(1)], X.sum(1), outputs=[ge_desc([2, 4])]),
    case(
        "ReduceSum", [X, left_out(1)], X.sum(0)[None], keep_dims=True, outputs=[ge_desc([1, 3, 4])]
    ),
    case("ArgMaxV2", [X, left_out()], X.argmax(1), outputs=[ge_desc([2, 4], "int64")]),
    case(
        "TopK", [X, left_out()], TOP_TWO, outputs=[ge_desc([2, 3, 2]), ge_desc([2, 3, 2], "int32")]
    ),
)

test_ordering = ge_cases(
    case("ArgMaxV2", [TIES, constant(1)], np.int64([1, 0])),
    case("ArgMin", [TIES, constant([-1])], ints(3, 2), dtype={"dt": 3}),
    case("ArgMaxD", [X], X.argmax(0), dimension=0),
    case("ArgMinD", [X], X.argmin(0), dimension=0),
    case("ArgMaxWithValue", [TIES], [ints(1, 0), floats(3, 2)], dimension=1),
    case(
        "ArgMinWithValue", [TIES], [ints([3], [2]), floats([0], [0])], dimension=1, keep_dims=True
    ),
    case("TopK", [X, np.array(2, np.int32)], TOP_TWO),
    case("TopKD", [X, floats(0)], TOP_TWO, k=2),
    case("TopKV2D", [X, constant(2), floats(0)], TOP_TWO),
    case(
        "TopKV2",
        [X, constant(1)],
        [X.min(0)[None], X.argmin(0)[None]],
        dim=0,
        largest=False,
        indices_dtype=9,
    ),
    case("Sort", [X], [DESCENDING, ORDER], descending=True),
    case("Sort", [TIES], [np.sort(TIES), ints([3, 0, 1, 2], [2, 3, 0, 1])], stable=True),
    case("SortV2", [X], np.sort(X, 1), axis=1),
)

test_running_totals = ge_cases(
    case("Cumsum", [X, constant([1])], X.cumsum(1)),
    case("CumsumD", [ints(1, 2, 3)], ints(5, 3, 0), axis=0, exclusive=True, reverse=True),
    case("Cumprod", [X, constant(1)], X.cumprod(1)),
    case("CumprodD", [ints(2, 3, 4)], ints(1, 2, 6), axis=0, exclusive=True),
)


def test_ambiguous_axes_become_an_input(tmp_path):
    model = ge_node_model("ReduceSum", random_array(3, 3), left_out(1), outputs=[ge_desc([3])])
    assert len(ge_to_onnx(model, tmp_path).graph.input) == 2


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ge_node_model("ReduceSumD", X, axes=[], keep_dims=True), "axes are empty"),
        (ge_node_model("ReduceSum", X, constant([3])), "out of range"),
        (ge_node_model("LpNorm", X, epsilon=0.1), "epsilon"),
        (ge_node_model("Reduction", X, operation=5), "out of range"),
        (ge_node_model("ArgMaxV2", X, ints(1)), "must be a constant"),
        (
            ge_node_model("ArgMaxV2", random_array(3, 3), left_out(), outputs=[ge_desc([3])]),
            "leaves out",
        ),
    ],
)
def test_refusals(tmp_path, model, reason):
    assert reason in ge_refusal(model, tmp_path)


@pytest.mark.parametrize(
    ("body", "inputs", "results", "opset"),
    [
        ("y = ReduceMean<axes=[1]>(a)", [X], "float[?,?,?] y", 7),
        ("y = ReduceL2<axes=[-1], keepdims=0>(a)", [X], "float[?,?] y", 11),
        ("y = ReduceL2(a)", [ints(3, 4)], "int32[?] y", 18),
        ("y = ReduceSumSquare(a, b)", [X, np.int64([2])], "float[?,?,?] y", 18),
        ("y = ReduceSum(a, b)", [X, np.int64([])], "float[?,?,?] y", 13),
        ("y = ReduceSum<noop_with_empty_axes=1>(a, b)", [X, np.int64([])], "float[?,?,?] y", 13),
        ("y = ReduceL1<noop_with_empty_axes=1>(a)", [X], "float[?,?,?] y", 18),
        ("y = ReduceMin(a, b)", [FLAGS, np.int64([0])], "bool[?,?,?] y", 20),
        ("y = ArgMax<axis=-1, select_last_index=1>(a)", [TIES], "int64[?,?] y", 13),
        ("y, i = TopK<k=2>(a)", [TIES], "float[?,?] y, int64[?,?] i", 9),
        ("y, i = TopK<axis=1>(a, b)", [X, np.int64([2])], "float[?,?,?] y, int64[?,?,?] i", 11),
    ],
)
def test_there_and_back(tmp_path, body, inputs, results, opset):
    assert_survives(dynamic_model(body, inputs, results, opset), inputs, tmp_path)


def test_all_axes_are_listed(tmp_path):
    middle = assert_survives(
        dynamic_model("y = ReduceSum(a)", [X], "float[1,1,1] y"), [X], tmp_path
    )
    (axes,) = (op.attr["value"].t.data for op in middle.graph[0].op if op.type == "Const")
    assert axes == ints(0, 1, 2).tobytes()


def test_all_axes_of_an_unknown_rank(tmp_path):
    body = "t = Reshape(a, b) y = ReduceMax<keepdims=0>(t)"
    inputs = [X, np.int64([4, 6])]
    assert_survives(dynamic_model(body, inputs, "float y"), inputs, tmp_path)


def test_top_k_has_int32_indices_in_ge(tmp_path):
    model = onnx_model(
        "g (float[2,4] x) => (float[2,1] y, int64[2,1] i) { y, i = TopK(x, k) }", k=np.int64([1])
    )
    assert types_in(assert_survives(model, [TIES], tmp_path)) == ["TopK", "Cast"]
