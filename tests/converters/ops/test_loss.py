import numpy as np
import pytest

from elementwise import case, dynamic_model, floats, ge_cases, ints
from translation import assert_survives, ge_node_model, ge_refusal, random_array

X, Y = random_array(3, 4), random_array(3, 4, seed=1)
LABELS, WEIGHTS = ints(0, 3, 1), floats(1, 2, 3, 4)
CHANCES = np.exp(X) / np.exp(X).sum(1, keepdims=True)
LOSSES = -np.log(CHANCES[range(3), LABELS])
ONE_HOT = np.eye(4, dtype=np.float32)[LABELS]
SIGMOID = 1 / (1 + np.exp(-X))

test_losses = ge_cases(
    # Label 0 is ignored by default.
    case("SoftmaxCrossEntropyLoss", [X, LABELS], [LOSSES[1:].mean(), np.log(CHANCES)]),
    case(
        "SoftmaxCrossEntropyLoss",
        [X, LABELS, WEIGHTS],
        LOSSES * floats(1, 0, 2),
        ignore_index=3,
        reduction="none",
    ),
    case("NLLLoss", [X, ints(-100, 3, 1), WEIGHTS], [-(4 * X[1, 3] + 2 * X[2, 1]) / 6, 6.0]),
    case("NLLLoss", [X, LABELS], [-(X * ONE_HOT).sum(), 3.0], reduction="sum"),
    case("SoftmaxCrossEntropyWithLogits", [X, ONE_HOT], [LOSSES, CHANCES - ONE_HOT]),
    case("SparseSoftmaxCrossEntropyWithLogits", [X, LABELS], [LOSSES, CHANCES - ONE_HOT]),
    case(
        "SigmoidCrossEntropyWithLogits",
        [X, ONE_HOT],
        -np.log(np.where(ONE_HOT, SIGMOID, 1 - SIGMOID)),
    ),
    case("MseLoss", [X, Y], ((X - Y) ** 2).mean()),
    case("MseLoss", [X, Y], (X - Y) ** 2, reduction="none"),
    case("L2Loss", [X], (X * X).sum() / 2),
)


def test_unknown_reduction(tmp_path):
    assert "reduction" in ge_refusal(ge_node_model("MseLoss", X, Y, reduction="max"), tmp_path)


@pytest.mark.parametrize("op_type", ["SoftmaxCrossEntropyLoss", "NegativeLogLikelihoodLoss"])
def test_label_0_counts_there_and_back(tmp_path, op_type):
    inputs = [X, LABELS.astype(np.int64), WEIGHTS]
    assert_survives(
        dynamic_model(f"y = {op_type}(a, b, c)", inputs, "float y", 13), inputs, tmp_path
    )
