"""Attention, rotary embeddings and gated activations."""

import math

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from translation import (
    ONNX_TEST_DATA,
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

# Batch, head, position, feature.
Q, K, V = random_array(2, 4, 3, 8), random_array(2, 2, 5, 8), random_array(2, 2, 5, 8, seed=1)
STEP = Q[:, :, :1].copy()
COS, SIN = random_array(1, 1, 3, 8), random_array(1, 1, 3, 8, seed=1)
SHIFT = random_array(1, 4, 3, 5)
MASK = random_array(2, 3, 5) > 0.5
TEMPLATE = np.triu(np.ones((16, 16), bool), 1)
AHEAD = np.arange(5) - np.arange(3)[:, None]
QUERY_LENGTHS, KEY_LENGTHS = np.int64([3, 2]), np.int64([4, 5])


def attend(hidden=False, scale=1.0, shift=0, query=Q):
    weights = np.exp(query @ K.repeat(2, 1).swapaxes(2, 3) * scale + shift) * np.logical_not(hidden)
    return weights / weights.sum(-1, keepdims=True).clip(1e-30) @ V.repeat(2, 1)


def arranged(x, layout):
    x = x if layout == "BNSD" else x.transpose((2, 0, 1, 3) if layout == "SBH" else (0, 2, 1, 3))
    return (x.reshape(*x.shape[:2], -1) if layout[-1] == "H" else x).copy()


def per_batch(lengths):
    return lengths[:, None, None, None]


@pytest.mark.parametrize(
    ("layout", "inputs", "attributes", "expected"),
    [
        ("BSH", [], {}, attend()),
        ("BSND", [SHIFT], {"scale_value": 0.5}, attend(scale=0.5, shift=SHIFT)),
        ("BNSD", [None, MASK], {}, attend(MASK[:, None] | (AHEAD > 0))),
        (
            "BNSD",
            [None, np.uint8(MASK[0])],
            {"pre_tokens": 1, "next_tokens": 2},
            attend(MASK[0] | (AHEAD > 2) | (AHEAD < -1)),
        ),
        ("BSH", [None, MASK[:, None]], {"sparse_mode": 1}, attend(MASK[:, None])),
        ("BSH", [None, TEMPLATE], {"sparse_mode": 2}, attend(AHEAD > 0)),
        ("BSH", [None, TEMPLATE], {"sparse_mode": 3}, attend(AHEAD > 2)),
        (
            "BSH",
            [None, TEMPLATE],
            {"sparse_mode": 4, "pre_tokens": 1},
            attend((AHEAD > 2) | (AHEAD < 1)),
        ),
        (
            "BSH",
            [None, TEMPLATE, QUERY_LENGTHS, KEY_LENGTHS],
            {"sparse_mode": 3},
            attend(
                (per_batch(KEY_LENGTHS - QUERY_LENGTHS) < AHEAD)
                | (np.arange(3)[:, None] >= per_batch(QUERY_LENGTHS))
            ),
        ),
    ],
)
def test_prompt_attention(tmp_path, layout, inputs, attributes, expected):
    operands = [arranged(x, layout) for x in (Q, K, V)]
    options = {"num_heads": 4, "num_key_value_heads": 2, "input_layout": layout, **attributes}
    actual = run_ge_node(tmp_path, "PromptFlashAttention", *operands, *inputs, **options)
    assert_same(actual, [arranged(expected, layout)])


def test_decoding_step_has_a_mask_and_a_length_for_each_batch_entry(tmp_path):
    inputs = [STEP, K, V, None, MASK[:, 0].copy(), KEY_LENGTHS]
    actual = run_ge_node(tmp_path, "IncreFlashAttention", *inputs, num_heads=4, input_layout="BNSD")
    hidden = MASK[:, None, :1] | (np.arange(5) >= per_batch(KEY_LENGTHS))
    assert_same(actual, [attend(hidden, query=STEP)])


def test_unified_attention(tmp_path):
    options = {"num_heads": 4, "input_layout": "BNSD_BSND", "scale": 0.25}
    actual = run_ge_node(tmp_path, "FusedInferAttentionScore", Q, K, V, None, MASK, **options)
    assert_same(actual, [arranged(attend(MASK[:, None], 0.25), "BSND")])


def test_training_attention_gives_its_result_last(tmp_path):
    inputs = [*(arranged(x, "SBH") for x in (Q, K, V)), None, None, None, MASK[0]]
    options = {"head_num": 4, "input_layout": "SBH", "next_tockens": 1, "outputs": 4, "used": [3]}
    actual = run_ge_node(tmp_path, "FlashAttentionScore", *inputs, **options)
    assert_same(actual, [arranged(attend(MASK[0] | (AHEAD > 1)), "SBH")])


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "reason"),
    [
        ("PromptFlashAttention", [], {"input_layout": "TND"}, "TND"),
        ("PromptFlashAttention", [], {"sparse_mode": 5}, "sparse_mode"),
        ("PromptFlashAttention", [None, SHIFT], {}, "mask of floats"),
        ("IncreFlashAttention", [*[None] * 10, np.int32([[0], [1]])], {}, "input 13"),
        ("FlashAttentionScore", [], {"head_num": 4, "keep_prob": 0.5}, "keep_prob"),
    ],
)
def test_attention_refusal(tmp_path, op_type, inputs, attributes, reason):
    options = {"num_heads": 4, "input_layout": "BNSD", **attributes}
    assert reason in ge_refusal(ge_node_model(op_type, Q, K, V, *inputs, **options), tmp_path)


def rotated(x, partners):
    """`partners` lists where each element's partner is. The earlier of a pair is negated."""
    signs = np.float32(np.sign(np.arange(8) - partners))
    return x * COS + signs * x[..., partners] * SIN


HALVES, NEIGHBOURS, QUARTERS = (np.arange(8) ^ bit for bit in (4, 1, 2))
LEFT, RIGHT = Q[..., :4], Q[..., 4:]
ERF_GELU = LEFT * (1 + np.float32(np.vectorize(math.erf)(LEFT / 2**0.5))) / 2
TANH_GELU = RIGHT * (1 + np.tanh((2 / math.pi) ** 0.5 * (RIGHT + 0.044715 * RIGHT**3))) / 2


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "expected"),
    [
        ("RotaryMul", [Q, COS, SIN], {}, [rotated(Q, HALVES)]),
        ("RotaryPositionEmbedding", [Q, COS, SIN], {}, [rotated(Q, HALVES)]),
        ("RotaryPositionEmbedding", [Q, COS, SIN], {"mode": 1}, [rotated(Q, NEIGHBOURS)]),
        ("RotaryPositionEmbedding", [Q, COS, SIN], {"mode": 2}, [rotated(Q, QUARTERS)]),
        (
            "RotaryPositionEmbedding",
            [Q, COS, SIN],
            {"mode": 3},
            [rotated(Q[..., [0, 2, 4, 6, 1, 3, 5, 7]], HALVES)],
        ),
        (
            "ApplyRotaryPosEmb",
            [Q, -Q, COS, SIN],
            {"layout": 3},
            [rotated(Q, HALVES), rotated(-Q, HALVES)],
        ),
        ("SwiGlu", [Q], {"dim": 1}, [Q[:, :2] / (1 + np.exp(-Q[:, :2])) * Q[:, 2:]]),
        ("GeGluV2", [Q], {}, [LEFT * TANH_GELU, TANH_GELU]),
        ("GeGluV2", [Q], {"approximate": 0, "activate_left": True}, [ERF_GELU * RIGHT, ERF_GELU]),
    ],
)
def test_ge_operator(tmp_path, op_type, inputs, attributes, expected):
    actual = run_ge_node(tmp_path, op_type, *inputs, outputs=len(expected), **attributes)
    assert_same(actual, expected)


def test_attention_survives_with_dynamic_sizes(tmp_path):
    model = onnx_model(
        """g (float[B,N,S,D] q, float[B,M,T,D] k, float[B,M,T,D] v, bool[S,T] mask)
            => (float[B,N,S,D] y) { y = Attention<is_causal = 1>(q, k, v, mask) }""",
        24,
    )
    assert_survives(model, [Q, K, V, AHEAD != -1], tmp_path)


def test_rotary_embedding_survives_with_dynamic_sizes(tmp_path):
    model = onnx_model(
        """g (float[B,S,32] x, int64[B,S] at) => (float[B,S,32] y) {
        y = RotaryEmbedding<num_heads = 4, interleaved = 1, rotary_embedding_dim = 4>
            (x, cos, sin, at) }""",
        23,
        cos=random_array(9, 2),
        sin=random_array(9, 2, seed=1),
    )
    assert_survives(model, [arranged(Q, "BSH"), np.int64([[0, 1, 2], [8, 4, 6]])], tmp_path)


# ONNX Runtime cannot run the originals, so the backend tests do not compare their values.
@pytest.mark.parametrize("name", ["linear_attention_gated_delta", "causal_conv_with_state_basic"])
def test_function_bodies_of_opset_27(tmp_path, name):
    folder = ONNX_TEST_DATA / "node" / f"test_{name}"
    inputs, expected = (
        [numpy_helper.to_array(onnx.load_tensor(p)) for p in sorted(folder.glob(f"*/{side}_*.pb"))]
        for side in ("input", "output")
    )
    back = ge_to_onnx(onnx_to_ge(onnx.load(folder / "model.onnx"), tmp_path), tmp_path)
    assert_same(run_onnx(back, inputs), expected)
