"""Normalisation and softmax."""

import numpy as np
import pytest

from support import ge_const, ge_desc
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    onnx_model,
    onnx_to_ge,
    random_array,
    run_ge_node,
    run_onnx,
)

# All sizes but the batch are equal, so that a wrong axis shows in the values.
X, OTHER = random_array(2, 4, 4, 4), random_array(2, 4, 4, 4, seed=1)
GAMMA, BETA, MEAN = (random_array(4, seed=seed) for seed in range(3))
VARIANCE = np.float32([0.001, 0.5, 1, 2])
PLANE = random_array(4, 4)
STORED = [X, GAMMA, BETA, MEAN, VARIANCE]
BATCH = (0, 2, 3)
SUMS = [X.sum(BATCH), (X * X).sum(BATCH)]
GROUPS = X.reshape(2, 2, -1)


def first(vector):
    return vector[:, None, None]


def mean(x, axes):
    return x.mean(axes, keepdims=True)


def variance(x, axes):
    return x.var(axes, keepdims=True)


def inverse(x, axes, epsilon):
    return 1 / np.sqrt(variance(x, axes) + epsilon)


def standard(x, axes, epsilon):
    return (x - mean(x, axes)) * inverse(x, axes, epsilon)


def affine(x):
    return x * first(GAMMA) + first(BETA)


def stored(epsilon, factor=1.0):
    return (X - first(MEAN) * factor) / np.sqrt(first(VARIANCE) * factor + epsilon)


def rms(x, gamma):
    scale = 1 / np.sqrt(mean(x * x, tuple(range(-gamma.ndim, 0))) + 1e-6)
    return [x * scale * gamma, scale]


def layer(x):
    return [standard(x, -1, 1e-5) * GAMMA + BETA, mean(x, -1), inverse(x, -1, 1e-5)]


def grouped(epsilon):
    return affine(standard(GROUPS, 2, epsilon).reshape(X.shape))


def softmax(x, axes):
    return np.exp(x) / np.exp(x).sum(axes, keepdims=True)


CHANNELS_LAST = (X - MEAN) / np.sqrt(VARIANCE + 1e-4) * GAMMA + BETA
TRAINED = affine(standard(X, BATCH, 1e-4))
WINDOWS = sum(np.pad(X * X, [(0, 0), (1, 1), (0, 0), (0, 0)])[:, i : i + 4] for i in range(3))

CASES = [
    ("BatchNorm", STORED, {"is_training": False}, [CHANNELS_LAST]),
    ("BatchNorm", [(X, "NCHW"), GAMMA, BETA], {}, [TRAINED, X.mean(BATCH)]),
    (
        "FusedBatchNormV2",
        STORED,
        {"data_format": "NCHW", "exponential_avg_factor": 0.25},
        [TRAINED, 0.75 * MEAN + 0.25 * X.mean(BATCH)],
    ),
    ("BatchNorm3D", [X[..., None], GAMMA, BETA], {}, [TRAINED[..., None]]),
    ("BatchNormExt2", STORED, {"is_training": False}, [CHANNELS_LAST]),
    ("BNInfer", [(X, "NHWC"), *STORED[1:]], {"epsilon": 1e-4}, [CHANNELS_LAST]),
    (
        "BNInference",
        [X, MEAN, VARIANCE, np.float32([4]), GAMMA, BETA],
        {},
        [affine(stored(1e-5, 0.25))],
    ),
    ("BNInference", [X, MEAN, VARIANCE, np.float32([0])], {}, [stored(1e-5, 0)]),
    (
        "BNInferenceD",
        [X, MEAN, VARIANCE, GAMMA, BETA],
        {"epsilon": 0.5},
        [affine((X + first(MEAN)) * first(VARIANCE))],
    ),
    ("BNTrainingReduce", [X], {}, SUMS),
    (
        "BNTrainingUpdate",
        [X, *SUMS, *STORED[1:]],
        {"epsilon": 1e-4, "factor": 0.25, "outputs": 5, "used": [0, 1, 3]},
        [TRAINED, 0.75 * MEAN + 0.25 * X.mean(BATCH), X.mean(BATCH)],
    ),
    ("BNTrainingUpdateV2", [X, *SUMS, GAMMA, BETA], {"epsilon": 1e-4}, [TRAINED, X.mean(BATCH)]),
    ("BNTrainingUpdateV3", [X, *SUMS, GAMMA, BETA], {"epsilon": 1e-4}, [TRAINED]),
    (
        "LayerNorm",
        [X, GAMMA, BETA],
        {"begin_params_axis": -1},
        [standard(X, None, 1e-7) * GAMMA + BETA, mean(X, None), variance(X, None)],
    ),
    ("LayerNorm", [X, OTHER, X], {"begin_norm_axis": 3}, [standard(X, 3, 1e-7) * OTHER + X]),
    ("LayerNormV3", [X, GAMMA, BETA], {"begin_norm_axis": -1, "begin_params_axis": -1}, layer(X)),
    ("LayerNormV4", [X, ge_const("sizes", np.int32([4, 4]))], {}, [standard(X, (2, 3), 1e-5)]),
    (
        "AddLayerNorm",
        [X, OTHER, GAMMA, BETA, MEAN],
        {},
        [*layer(X + OTHER + MEAN), X + OTHER + MEAN],
    ),
    ("InplaceAddLayerNorm", [X, OTHER, GAMMA, BETA], {}, [*layer(X + OTHER), X + OTHER]),
    ("RmsNorm", [X, PLANE], {}, rms(X, PLANE)),
    ("GemmaRmsNorm", [X, GAMMA], {}, rms(X, 1 + GAMMA)),
    ("AddRmsNorm", [X, OTHER, GAMMA], {}, [*rms(X + OTHER, GAMMA), X + OTHER]),
    ("InplaceAddRmsNorm", [X, OTHER, GAMMA], {}, [*rms(X + OTHER, GAMMA), X + OTHER]),
    (
        "GroupNorm",
        [X, GAMMA, BETA],
        {"num_groups": 2, "data_format": "NHWC", "outputs": [ge_desc(), *[ge_desc([4])] * 2]},
        [grouped(1e-4), GROUPS.mean(2).ravel(), GROUPS.var(2).ravel()],
    ),
    (
        "GroupNormV2",
        [X, GAMMA, BETA],
        {"num_groups": 2},
        [grouped(1e-5), GROUPS.mean(2), inverse(GROUPS, 2, 1e-5)[..., 0]],
    ),
    (
        "GroupNormSilu",
        [X, GAMMA, BETA],
        {"num_groups": 2},
        [grouped(1e-5) / (1 + np.exp(-grouped(1e-5)))],
    ),
    (
        "InstanceNorm",
        [X, GAMMA, BETA],
        {"data_format": "NDHWC"},
        [affine(standard(X, (2, 3), 1e-6)), mean(X, (2, 3)), variance(X, (2, 3))],
    ),
    ("InstanceNorm", [(X, "NHWC"), GAMMA, BETA], {}, [standard(X, (1, 2), 1e-6) * GAMMA + BETA]),
    ("MVNV2", [X], {"eps": 0.5}, [(X - mean(X, BATCH)) / (np.sqrt(variance(X, BATCH)) + 0.5)]),
    ("MVN", [X], {"across_channels": True, "normalize_variance": False}, [X - mean(X, (1, 2, 3))]),
    ("LRN", [X], {"depth_radius": 1}, [X / np.sqrt(1 + WINDOWS)]),
    (
        "L2Normalize",
        [X],
        {"axis": [1, 3], "eps": 16.0},
        [X / np.sqrt(np.maximum((X * X).sum((1, 3), keepdims=True), 16))],
    ),
    ("SoftmaxV2", [X], {"axes": [0, 2]}, [softmax(X, (0, 2))]),
    ("SoftmaxV2", [X], {"axes": [2], "need_fusion": 1}, [softmax(X, (2, 3))]),
    (
        "SoftmaxV2",
        [X.astype(np.float16)],
        {"half_to_float": True},
        [softmax(X.astype(np.float16).astype(np.float32), -1)],
    ),
    ("LogSoftmaxV2", [X], {"axes": [1]}, [np.log(softmax(X, 1))]),
    ("HardMax", [X], {"axis": 1}, [np.float32(X.max(1, keepdims=True) == X)]),
]


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "expected"), CASES)
def test_ge_operator(tmp_path, op_type, inputs, attributes, expected):
    options = {"outputs": len(expected), **attributes}
    assert_same(run_ge_node(tmp_path, op_type, *inputs, **options), expected)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "reason"),
    [
        ("BatchNorm", STORED, {"outputs": 3}, "Bessel"),
        ("BNInference", [X, MEAN, VARIANCE, MEAN[:1]], {"use_global_stats": False}, "global_stats"),
        ("GroupNorm", [X, GAMMA, BETA], {"num_groups": 0}, "num_groups"),
        ("InstanceNorm", [X[None], GAMMA, BETA], {"data_format": "NDHWC"}, "no layout"),
        ("LRN", [X], {"norm_region": "WITHIN_CHANNEL"}, "norm_region"),
        ("L2Normalize", [X], {}, "no axes"),
    ],
)
def test_ge_refusal(tmp_path, op_type, inputs, attributes, reason):
    assert reason in ge_refusal(ge_node_model(op_type, *inputs, **attributes), tmp_path)


@pytest.mark.parametrize(
    ("opset", "shape", "node"),
    [
        (15, (2, 4), "y = BatchNormalization(x, gamma, beta, mean, variance)"),
        (15, (2, 4, 1, 2, 3, 2), "y = BatchNormalization(x, gamma, beta, mean, variance)"),
        (7, (2, 4, 4), "y = BatchNormalization<spatial = 0>(x, plane, plane, plane, squares)"),
        (
            15,
            (2, 4, 3),
            "z, m, v = BatchNormalization<training_mode = 1, momentum = 0.7>"
            "(x, gamma, beta, mean, variance)  s = Add(m, v)  c = Unsqueeze(s, one)  y = Add(z, c)",
        ),
        (17, (2, 3, 4), "y = LayerNormalization(x, gamma)"),
        (17, (2, 4, 4), "y = LayerNormalization<axis = 1>(x, gamma, beta)"),
        (17, (2, 4, 4), "y = LayerNormalization(x, plane, beta)"),
        (23, (2, 4, 4), "y = RMSNormalization<axis = -2>(x, gamma)"),
        (21, (2, 4, 3), "y = GroupNormalization<num_groups = 2>(x, gamma, beta)"),
        (9, (2, 4, 3), "y = InstanceNormalization(x, gamma, beta)"),
        (9, (2, 4, 3), "y = MeanVarianceNormalization<axes = [2]>(x)"),
        (9, (2, 4, 3), "z = Relu(x)  y = LpNormalization<p = 1>(z)"),
        (11, (2, 4, 3), "y = Hardmax(x)"),
        (11, (2, 4, 3), "y = LogSoftmax(x)"),
    ],
)
def test_survives_with_a_dynamic_batch(tmp_path, opset, shape, node):
    sizes = ",".join(["N", *map(str, shape[1:])])
    weights = {"gamma": GAMMA, "beta": BETA, "mean": MEAN, "variance": VARIANCE}
    weights |= {"plane": PLANE, "squares": PLANE**2, "one": np.int64([1])}
    model = onnx_model(f"g (float[{sizes}] x) => (float[{sizes}] y) {{ {node} }}", opset, **weights)
    assert_survives(model, [random_array(*shape)], tmp_path)


def test_lrn_of_even_size_looks_further_ahead(tmp_path):
    model = onnx_model(
        "g (float[N,4,4,4] x) => (float[N,4,4,4] y) { y = LRN<size = 2, alpha = 3.0>(x) }"
    )
    sums = X**2 + np.pad(X[:, 1:] ** 2, [(0, 0), (0, 1), (0, 0), (0, 0)])
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert_same(run_onnx(back, [X]), [X / (1 + 1.5 * sums) ** 0.75])


def test_group_normalisation_of_opset_18_scales_whole_groups(tmp_path):
    model = onnx_model(
        """g (float[2,4,4,4] x, float[2] s, float[2] b) => (float[2,4,4,4] y) {
        y = GroupNormalization<num_groups = 2>(x, s, b) }""",
        18,
    )
    expected = standard(GROUPS, 2, 1e-5) * GAMMA[:2, None] + BETA[:2, None]
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert_same(run_onnx(back, [X, GAMMA[:2], BETA[:2]]), [expected.reshape(X.shape)])
