import math

import numpy as np
import pytest

from elementwise import case, dynamic_model, floats, ge_cases, ints, types_in
from support import ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    onnx_refusal,
    onnx_to_ge,
    random_array,
    run_onnx,
)

X, Y, Z = (random_array(2, 3, seed=seed) for seed in range(3))
POSITIVE = np.abs(X) + 1
UNIT = np.tanh(X) * 0.9
TOPS, BOTTOMS = ints(7, -7, 7, -7, 6, -6), ints(2, 2, -2, -2, 3, 3)
REAL_TOPS, REAL_BOTTOMS = TOPS.astype(np.float32), BOTTOMS.astype(np.float32)
HUGE = ints(2**62 + 1, -(2**62) - 1, dtype=np.int64)
TWO = np.array(2, np.float32)

test_plain_functions = ge_cases(
    *(
        case(name, [X], getattr(np, name.lower())(X))
        for name in ["Abs", "Ceil", "Cos", "Cosh", "Exp", "Expm1", "Floor", "Rint", "Sign", "Sin"]
    ),
    *(case(name, [X], getattr(np, name.lower())(X)) for name in ["Sinh", "Square", "Tan"]),
    *(
        case(name, [UNIT], getattr(np, "arc" + name[1:])(UNIT))
        for name in ["Acos", "Asin", "Asinh", "Atan", "Atanh"]
    ),
    case("Acosh", [POSITIVE], np.arccosh(POSITIVE)),
    case("Erf", [X], np.vectorize(math.erf)(X)),
    case("Erfc", [X], np.vectorize(math.erfc)(X)),
    case("Inv", [X], 1 / X),
    case("Reciprocal", [X], 1 / X),
    case("Neg", [X], -X),
    case("Log1p", [UNIT], np.log1p(UNIT)),
    case("Sqrt", [POSITIVE], POSITIVE**0.5),
    case("Rsqrt", [POSITIVE], POSITIVE**-0.5),
    case("Trunc", [X * 3], np.trunc(X * 3)),
)

test_attributes_that_onnx_lacks = ge_cases(
    case("Exp", [X], 2 ** (3 * X + 1), base=2.0, scale=3.0, shift=1.0),
    case("Log", [POSITIVE], np.log10(3 * POSITIVE + 1), base=10.0, scale=3.0, shift=1.0),
    case("Power", [X], (2 * X + 1) ** 3, power=3.0, scale=2.0, shift=1.0),
    case("Round", [floats(0.5, 1.5, 2.5, -0.5)], floats(0, 2, 2, 0)),
    case("Round", [floats(1.26, -0.44)], floats(1.3, -0.4), decimals=1),
    case("Round", [floats(126, 250)], floats(100, 200), decimals=-2),
    case("Round", [TOPS], TOPS),
    case("Adds", [TOPS], TOPS + 2, value=2.7),
    case("Muls", [X], X * 2.5, value=2.5),
    case("Axpy", [X, Y], X + 3 * Y, alpha=3.0),
    case(
        "NanToNum",
        [floats(np.nan, np.inf, -np.inf, 4)],
        floats(1, 2, 3, 4),
        nan=1.0,
        posinf=2.0,
        neginf=3.0,
    ),
)

test_several_operands = ge_cases(
    case("Add", [X, Y[0]], X + Y[0]),
    case("AddV2", [X, Y], X + Y),
    case("Sub", [X, Y], X - Y),
    case("Mul", [X > 0, Y > 0], (X > 0) & (Y > 0)),
    case("Pow", [ints(2, 3, dtype=np.int8)] * 2, ints(4, 27, dtype=np.int8)),
    case("Maximum", [ints(1, 5, dtype=np.int16), ints(3, dtype=np.int16)], np.int16([3, 5])),
    case("Minimum", [X, Y], np.minimum(X, Y)),
    case("MaxN", [X, Y, Z], np.max([X, Y, Z], 0)),
    case("SquaredDifference", [X, Y], (X - Y) ** 2),
    case("AddN", [TOPS, BOTTOMS, TOPS], 2 * TOPS + BOTTOMS, N=3),
    case("AccumulateNV2", [X, Y, Z], X + Y + Z, N=3),
    case("Eltwise", [X, Y, Z], X * Y * Z, N=3, mode=0),
    case("Eltwise", [X, Y], X + Y, N=2),
    case("Eltwise", [X, Y], 2 * X - Y, N=2, coeff=[2.0, -1.0]),
    case("Eltwise", [X, Y], np.maximum(X, Y), N=2, mode=2),
    case("ClipByValue", [X, floats(-0.5), TWO], X.clip(-0.5, 2)),
    case("ClipByValue", [X * 9, np.array(-TWO), TWO], (X * 9).clip(-2, 2)),
    case("ClipByValueV2", [X * 9, -POSITIVE, POSITIVE], (X * 9).clip(-POSITIVE, POSITIVE)),
    case("Addcdiv", [X, Y, Z, TWO], X + 2 * Y / Z),
    case("Addcmul", [X, Y, Z, TWO], X + 2 * Y * Z),
    case("AxpyV2", [X, Y, TWO], X + 2 * Y),
    case("FusedMulAdd", [X, Y, Z], X * Y + Z),
    case("FusedMulAddAdd", [X, Y, Z, X], X * Y + Z + X),
    case("Lerp", [X, Y, Z], X * (1 - Z) + Y * Z),
    case("MulNoNan", [floats(np.inf, 2), floats(0, 3)], floats(0, 6)),
    case("Xdivy", [floats(0, 6), floats(0, 3)], floats(0, 2)),
    case("Xlogy", [floats(0, 2), floats(0, math.e)], floats(0, 2)),
    case("Xlog1py", [floats(0, 2), floats(-1, math.e - 1)], floats(0, 2)),
)

test_rounding_of_divisions = ge_cases(
    *(
        case(name, [tops, bottoms], np.array(expected, tops.dtype))
        for tops, bottoms in [(TOPS, BOTTOMS), (REAL_TOPS, REAL_BOTTOMS)]
        for name, expected in [
            ("FloorDiv", [3, -4, -4, 3, 2, -2]),
            ("TruncateDiv", [3, -3, -3, 3, 2, -2]),
            ("FloorMod", [1, 1, -1, -1, 0, 0]),
            ("Mod", [1, -1, 1, -1, 0, 0]),
            ("TruncateMod", [1, -1, 1, -1, 0, 0]),
        ]
    ),
    case("Mod", [HUGE, np.int64([2])], np.int64([1, -1])),
    case("FloorDiv", [HUGE, np.int64([2])], HUGE // 2),
    case("Div", [X, Y], X / Y),
    case("Div", [np.uint32([7, 8]), np.uint32([2])], np.uint32([3, 4])),
    case("RealDiv", [np.uint32([7, 8]), np.uint32([2])], np.uint32([3, 4])),
    case("RealDiv", [ints(7, 8), ints(2)], floats(3.5, 4), outputs=[ge_desc([2])]),
    case("DivNoNan", [floats(1, 0, 6), floats(0, 0, 4)], floats(0, 0, 1.5)),
    case("DivNoNan", [np.uint32([1, 6]), np.uint32([0, 3])], np.uint32([0, 2])),
)

test_casts = ge_cases(
    case("Cast", [floats(1.7, -1.7)], ints(1, -1), dst_type=3),
    case("Cast", [TOPS], TOPS.astype(np.float16), dst_type=1),
    case("Cast", [X], X, dst_type=0),
    case("CastLike", [TOPS, X], REAL_TOPS),
    case("Bitcast", [TOPS], TOPS.view(np.uint32), type={"dt": 8}),
    case("Bitcast", [X], X.view(np.int32), type={"dt": 3}),
)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ge_node_model("Eltwise", X, Y, N=2, mode=3), "mode 3"),
        (ge_node_model("Eltwise", X, Y, N=2, coeff=[1.0]), "one coeff for each"),
        (ge_node_model("Eltwise", X, Y, N=2, mode=2, coeff=[1.0, 2.0]), "coeff"),
        (ge_node_model("AddN", X, Y, N=3), "its N"),
        (ge_node_model("Exp", X, base=-2.0), "base"),
        (ge_node_model("Log", X, base=1.0), "base"),
        (ge_node_model("Round", TOPS, decimals=-1), "decimals"),
        (ge_node_model("Bitcast", X, type={"dt": 2}), "width"),
    ],
)
def test_refusals(tmp_path, model, reason):
    assert reason in ge_refusal(model, tmp_path)


@pytest.mark.parametrize(
    ("body", "inputs", "result", "opset", "types"),
    [
        ("Div(a, b)", [TOPS, BOTTOMS], "int32[?]", 13, ["TruncateDiv"]),
        ("Div(a, b)", [X, Y], "float[?,?]", 7, ["RealDiv"]),
        ("Mod(a, b)", [TOPS, BOTTOMS], "int32[?]", 10, ["FloorMod"]),
        ("Mod<fmod=1>(a, b)", [X, Y], "float[?,?]", 13, ["Mod"]),
        ("Max(a, b, c)", [X, Y[0], TWO], "float[?,?]", 8, ["Maximum"] * 2),
        ("Mean(a, b)", [X, Y[0]], "float[?,?]", 8, ["Add", "RealDiv"]),
        ("Clip<min=0.0, max=0.5>(a)", [X], "float[?,?]", 7, ["ClipByValue"]),
        ("Clip<min=0.0>(a)", [X.astype(np.float16)], "float16[?,?]", 10, ["Maximum"]),
        ("Clip(a, b, c)", [X, TWO, np.array(-TWO)], "float[?,?]", 13, ["Maximum", "Minimum"]),
        ("Pow(a, b)", [ints(4, 9), floats(0.5)], "int32[?]", 15, ["Cast", "Cast", "Pow", "Cast"]),
    ],
)
def test_there_and_back(tmp_path, body, inputs, result, opset, types):
    model = dynamic_model(f"y = {body}", inputs, f"{result} y", opset)
    assert types_in(assert_survives(model, inputs, tmp_path)) == types


def test_old_broadcasting_starts_at_the_axis(tmp_path):
    model = dynamic_model("y = Sub<broadcast=1, axis=0>(a, b)", [X, X[:, 0]], "float[?,?] y", 6)
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert_same(run_onnx(back, [X, Y[:, 0].copy()]), [X - Y[:, :1]])


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("to", [17, 19])
def test_cast_to_float8(tmp_path, to, saturate):
    x = floats(0.3, 1e6, -np.inf, np.nan)
    body = f"t = Cast<to={to}, saturate={saturate}>(a) y = Cast<to=1>(t)"
    middle = assert_survives(dynamic_model(body, [x], "float[?] y"), [x], tmp_path)
    assert ("ClipByValue" in types_in(middle)) == bool(saturate)


@pytest.mark.parametrize(
    ("to", "name", "reason"), [(8, "string", "strings"), (24, "float8e8m0", "rounds")]
)
def test_casts_that_ge_lacks(tmp_path, to, name, reason):
    model = onnx_model(f"g (float[2] x) => ({name}[2] y) {{ y = Cast<to={to}>(x) }}", 24)
    assert reason in onnx_refusal(model, tmp_path)
