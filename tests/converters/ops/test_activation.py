import math

import numpy as np
import pytest

from elementwise import case, dynamic_model, floats, ge_cases, ints, types_in
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    random_array,
    run_onnx,
)

X = np.linspace(-7, 7, 30, dtype=np.float32)
CUBE = random_array(3, 3, 3, 3)
SLOPES = floats(0.1, 0.2, 0.3)
SOFTPLUS = np.log1p(np.exp(X))
ERF_GELU = X / 2 * (1 + np.vectorize(math.erf)(X / 2**0.5))
TANH_GELU = X / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (X + 0.044715 * X**3)))
FAST_CURVE = 0.5 - 0.1444 * (np.minimum(0.7071 * abs(X), 1.769) - 1.769) ** 2
NEWER_THAN_OPSET_11 = [
    case("Gelu", [X], TANH_GELU),
    case("GeluV2", [X], ERF_GELU),
    case("HardSwish", [X], X * (X + 3).clip(0, 6) / 6),
    case("Mish", [X], X * np.tanh(SOFTPLUS)),
    case("CeluV2", [X], np.where(X > 0, X, 2 * np.expm1(X / 2)), alpha=2.0),
]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def leaky(x, slope):
    return np.where(x < 0, x * slope, x)


test_formulas = ge_cases(
    *NEWER_THAN_OPSET_11,
    case("GeluV2", [X], TANH_GELU, approximate="tanh"),
    case("FastGelu", [X], X * sigmoid(1.702 * X)),
    case("FastGeluV2", [X], X * (0.5 + np.sign(X) * FAST_CURVE)),
    case("Swish", [X], X * sigmoid(2 * X), scale=2.0),
    case("Sigmoid", [X], sigmoid(X)),
    case("LogSigmoid", [X], np.log(sigmoid(X))),
    case("Logit", [floats(0, 0.5, 0.75)], np.log([1 / 9, 1, 3]), eps=0.1),
    case("Tanh", [X], np.tanh(X)),
    case("Relu", [ints(-1, 2, dtype=np.int64)], np.int64([0, 2])),
    case("SquaredRelu", [X], X.clip(0) ** 2),
    case("Relu6", [X], X.clip(0, 6)),
    case("Relu6D", [X], X.clip(0, 6)),
    case("LeakyRelu", [X], X.clip(0)),
    case("HardSigmoid", [X], (X / 6 + 0.5).clip(0, 1)),
    case("Elu", [X], 3 * np.where(X > 0, X, 2 * np.expm1(X)), alpha=2.0, scale=3.0),
    case("Elu", [X], 3 * np.where(X > 0, X, np.expm1(X / 2)), scale=3.0, input_scale=0.5),
    case(
        "Celu", [X], np.where(X > 0, 4 * X, 2 * np.expm1(X / 3)), alpha1=2.0, alpha2=3.0, alpha3=4.0
    ),
    case("Selu", [X], 1.050701 * np.where(X > 0, X, 1.673263 * np.expm1(X))),
    case("Softplus", [X], SOFTPLUS),
    case("BNLL", [X], SOFTPLUS),
    case(
        "SoftplusV2",
        [X],
        np.where(X > 0.5, X, np.log1p(np.exp(2 * X)) / 2),
        beta=2.0,
        threshold=1.0,
    ),
    case("Softsign", [X], X / (1 + abs(X))),
    case("Shrink", [X], np.where(abs(X) > 2, X - np.sign(X), 0), lambd=2.0, bias=1.0),
    case("HardShrink", [X], np.where(abs(X) > 0.5, X, 0)),
    case("SoftShrink", [X], X - X.clip(-0.5, 0.5)),
    case("Threshold", [floats(0, 1, 2)], floats(0, 0, 1), threshold=1.0),
    case("ThresholdedRelu", [floats(0, 1, 2)], floats(0, 0, 2)),
    case("ThresholdV2", [floats(0, 1, 2), floats(1), floats(9)], floats(9, 9, 2)),
    case("ThresholdV2", [floats(0, 1, 2), floats(1)], floats(0, 0, 2)),
    case("ThresholdV2D", [floats(0, 1, 2)], floats(9, 9, 2), threshold=1.0, value=9.0),
)

test_prelu_weights_go_with_channels = ge_cases(
    case("PRelu", [(CUBE, "NCHW"), SLOPES], leaky(CUBE, SLOPES[:, None, None])),
    case("PRelu", [(CUBE, "NHWC"), SLOPES], leaky(CUBE, SLOPES)),
    case("PRelu", [CUBE[0], SLOPES], leaky(CUBE[0], SLOPES[:, None])),
    case("PRelu", [CUBE, SLOPES[:, None]], leaky(CUBE, SLOPES[:, None])),
    case("PRelu", [CUBE.astype(np.float64), np.float64([2])], leaky(CUBE, np.float64(2))),
)


@pytest.mark.parametrize(("op_type", "inputs", "expected", "attributes"), NEWER_THAN_OPSET_11)
def test_older_opsets_get_the_formula(tmp_path, op_type, inputs, expected, attributes):
    model = ge_to_onnx(ge_node_model(op_type, *inputs, **attributes), tmp_path, "--opset", "11")
    assert model.opset_import[0].version == 11
    assert_same(run_onnx(model, inputs), [expected.astype(np.float32)])


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ge_node_model("GeluV2", X, approximate="fast"), "approximate"),
        (ge_node_model("Celu", X, alpha2=0.0), "alpha of 0"),
        (ge_node_model("SoftplusV2", X, beta=0.0), "beta"),
        (ge_node_model("Relu6D", X, scale=2.0), "scale"),
        (ge_node_model("PRelu", CUBE, SLOPES[:2]), "each channel"),
        (ge_node_model("PRelu", (CUBE[0], "NHWC"), SLOPES), "NHWC"),
    ],
)
def test_refusals(tmp_path, model, reason):
    assert reason in ge_refusal(model, tmp_path)


@pytest.mark.parametrize(
    ("shape", "is_native"), [((3, 1, 1), True), ((), True), ((3,), False), ((3, 3, 1), False)]
)
def test_prelu_is_native_only_for_channels(tmp_path, shape, is_native):
    slope = random_array(*shape)
    model = dynamic_model("y = PRelu(a, slope)", [CUBE], "float[?,?,?,?] y", 9, slope=slope)
    assert ("PRelu" in types_in(assert_survives(model, [CUBE], tmp_path))) == is_native


@pytest.mark.parametrize(
    ("body", "ge_type"),
    [
        ("Gelu(a)", "GeluV2"),
        ("Selu(a)", "Selu"),
        ("Selu<gamma=2.0>(a)", "Elu"),
        ("Celu<alpha=2.0>(a)", "Celu"),
        ("ThresholdedRelu(a)", "SelectV2"),
    ],
)
def test_there_and_back(tmp_path, body, ge_type):
    x = np.append(X, floats(-np.inf))
    middle = assert_survives(dynamic_model(f"y = {body}", [x], "float[?] y"), [x], tmp_path)
    assert types_in(middle)[-1] == ge_type
