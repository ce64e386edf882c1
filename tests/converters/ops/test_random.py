import numpy as np
import pytest

from elementwise import constant, dynamic_model, floats, ints, types_in
from translation import (
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_to_ge,
    run_ge_node,
    run_onnx,
)

ONES = np.ones(20000, np.float32)


def there_and_back(tmp_path, body, inputs, results, opset=21):
    middle = onnx_to_ge(dynamic_model(body, inputs, results, opset), tmp_path)
    return run_onnx(ge_to_onnx(middle, tmp_path), inputs)


@pytest.mark.parametrize(
    ("body", "mean", "deviation"),
    [
        ("RandomNormal<shape=[20000], mean=3.0, scale=2.0, seed=1.0>()", 3, 2),
        ("RandomNormalLike<seed=0.0>(a)", 0, 1),
        ("RandomUniform<shape=[20000], low=1.0, high=4.0, seed=1.0>()", 2.5, 0.75**0.5),
        ("RandomUniformLike<seed=1.0>(a)", 0.5, 12**-0.5),
        ("Bernoulli<seed=1.0>(a)", 0.2, 0.4),
    ],
)
def test_distributions(tmp_path, body, mean, deviation):
    (y,) = there_and_back(tmp_path, f"y = {body}", [ONES * 0.2], "float[?] y")
    assert y.shape == ONES.shape
    assert (y.mean(), y.std()) == pytest.approx((mean, deviation), abs=0.05)


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("RandomUniformLike<seed=0.0>(a)", "float"),
        ("RandomNormalLike<seed=5.0, dtype=11>(a)", "double"),
        ("Multinomial<seed=5.0, sample_size=9>(a)", "int32"),
    ],
)
def test_seeds_come_back(tmp_path, body, result):
    inputs = [floats([0, 1, 2])]
    assert_survives(dynamic_model(f"y = {body}", inputs, f"{result}[?,?] y"), inputs, tmp_path)


def test_second_seed_matters(tmp_path):
    a, b = (
        run_ge_node(tmp_path, "RandomUniform", constant([9]), dtype={"dt": 0}, seed=7, seed2=seed2)
        for seed2 in (1, 2)
    )
    assert not np.array_equal(a, b)


def test_float16_stays_below_1(tmp_path):
    (y,) = run_ge_node(tmp_path, "RandomUniform", ints(50000), dtype={"dt": 1}, seed=1)
    assert y.dtype == np.float16 and 0.99 < y.max() < 1


def test_integers_leave_out_the_maximum(tmp_path):
    bounds = constant(-2, name="min"), constant(2, name="max")
    (y,) = run_ge_node(tmp_path, "RandomUniformInt", constant([999]), *bounds, seed=1)
    assert y.dtype == np.int32 and set(y) == {-2, -1, 0, 1}


def test_stateless_bernoulli(tmp_path):
    seeds = constant(1, np.int64, "seed"), constant(0, np.int64, "offset")
    (y,) = run_ge_node(tmp_path, "StatelessBernoulliV2", floats(0, 1, 1), *seeds)
    assert y.dtype == np.float32 and y.tolist() == [0, 1, 1]


def test_dropout_at_inference(tmp_path):
    model = dynamic_model("y, m = Dropout(a)", [ONES], "float[?] y, bool[?] m", 13)
    assert "Identity" in types_in(assert_survives(model, [ONES], tmp_path))
    assert run_ge_node(tmp_path, "Dropout", floats(1, 2), dropout_ratio=0.9)[0].tolist() == [1, 2]


@pytest.mark.parametrize(("training", "kept"), [(True, 0.25), (False, 1)])
def test_dropout_follows_training_mode(tmp_path, training, kept):
    inputs = [ONES, np.array(0.75, np.float32), np.array(training)]
    body = "y, m = Dropout<seed=1>(a, b, c)"
    y, mask = there_and_back(tmp_path, body, inputs, "float[?] y, bool[?] m")
    assert mask.mean() == pytest.approx(kept, abs=0.02)
    np.testing.assert_allclose(y, mask / kept)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ge_node_model("Dropout", ONES, scale_train=False), "scale_train"),
        (ge_node_model("Multinomial", floats([0, 1]), ints(3)), "num_samples"),
        (ge_node_model("RandomUniform", ints(3), dtype={"dt": 3}), "floats"),
    ],
)
def test_refusals(tmp_path, model, reason):
    assert reason in ge_refusal(model, tmp_path)
