import numpy as np
import pytest

from elementwise import case, dynamic_model, floats, ge_cases, ints
from translation import assert_survives, ge_node_model, ge_refusal, random_array

A, B = ints(1, 2, 3, -4), ints(2, 2, 1, 1)
P, Q = np.array([True, True, False, False]), np.array([True, False, True, False])
X, Y = random_array(4, 4), random_array(4, 4, seed=1)
SPECIAL = floats(1, np.inf, -np.inf, np.nan)

test_comparisons = ge_cases(
    case("Equal", [A, B], A == B),
    case("NotEqual", [A, B], A != B),
    case("Greater", [A, B], A > B),
    case("GreaterEqual", [A, B], A >= B),
    case("Less", [A, B], A < B),
    case("LessEqual", [A, B], A <= B),
    case("ApproximateEqual", [floats(1, 1), floats(1.05, 2)], Q[:2], tolerance=0.1),
    case("IsClose", [SPECIAL, floats(1.05, np.inf, np.inf, np.nan)], P, rtol=0.1),
    case("IsClose", [SPECIAL, floats(2, 0, 0, np.nan)], np.isnan(SPECIAL), equal_nan=True),
    case("IsNan", [SPECIAL], np.isnan(SPECIAL)),
    case("IsInf", [SPECIAL.astype(np.float16)], np.isinf(SPECIAL)),
    case("IsFinite", [SPECIAL], np.isfinite(SPECIAL)),
    case("IsPosInf", [SPECIAL], np.isposinf(SPECIAL)),
    case("IsNegInf", [SPECIAL], np.isneginf(SPECIAL)),
)

test_bits = ge_cases(
    case("LogicalAnd", [P, Q], P & Q),
    case("LogicalOr", [P, Q], P | Q),
    case("LogicalNot", [P], ~P),
    case("BitwiseAnd", [A, B], A & B),
    case("BitwiseOr", [A, B], A | B),
    case("BitwiseXor", [P, Q], P ^ Q),
    case("Invert", [A], ~A),
    *(
        case(name, [A.astype(dtype), B.astype(dtype)], shift(A.astype(dtype), B.astype(dtype)))
        for name, shift in [("LeftShift", np.left_shift), ("RightShift", np.right_shift)]
        for dtype in [np.int8, np.uint16, np.int32, np.int64]
    ),
)

test_selection = ge_cases(
    case("Select", [Q, X, Y], np.stack([X[0], Y[1], X[2], Y[3]])),
    case("Select", [X > 0, X, Y], np.where(X > 0, X, Y)),
    case("SelectV2", [Q, X, Y], np.stack([X[:, 0], Y[:, 1], X[:, 2], Y[:, 3]], 1)),
    case("SelectV2", [Q, P, ~P], P == Q),
    case("SelectV2", [Q, A.astype(np.int8), B.astype(np.int8)], np.int8([1, 2, 3, 1])),
    case("MaskedFill", [X, Q, np.array(9, np.float32)], np.where(Q, 9, X)),
)


def test_floats_are_not_shifted(tmp_path):
    assert "integers" in ge_refusal(ge_node_model("LeftShift", X, Y), tmp_path)


@pytest.mark.parametrize(
    ("body", "inputs", "opset"),
    [
        ("Xor(a, b)", [P, Q], 7),
        ("Less(a, b)", [SPECIAL, X[0]], 7),
        ("IsInf<detect_negative=0>(a)", [SPECIAL], 10),
        ("IsInf<detect_negative=0, detect_positive=0>(a)", [SPECIAL], 10),
    ],
)
def test_there_and_back(tmp_path, body, inputs, opset):
    assert_survives(dynamic_model(f"y = {body}", inputs, "bool[?] y", opset), inputs, tmp_path)
