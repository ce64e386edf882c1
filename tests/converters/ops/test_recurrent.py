"""Recurrent layers."""

import numpy as np
import pytest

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
    run_ge_node,
    run_onnx,
)

STEPS, BATCH, WIDTH, HIDDEN = 4, 3, 5, 2
X = random_array(STEPS, BATCH, WIDTH)
H, C = random_array(1, BATCH, HIDDEN), random_array(1, BATCH, HIDDEN, seed=1)
STACKED, BIAS = random_array(WIDTH + HIDDEN, 4 * HIDDEN), random_array(4 * HIDDEN)
# With the gates in the order "iofj".
ONNX_WEIGHTS = [
    w[None].copy() for w in (STACKED[:WIDTH].T, STACKED[WIDTH:].T, np.hstack([BIAS, 0 * BIAS]))
]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(order, forget_bias=0.0):
    """Every h and every c."""
    hs, cs = [H[0]], [C[0]]
    for x in X:
        sums = np.split(np.hstack([x, hs[-1]]) @ STACKED + BIAS, 4, 1)
        i, j, f, o = (sums[order.index(gate)] for gate in "ijfo")
        cs.append(sigmoid(f + forget_bias) * cs[-1] + sigmoid(i) * np.tanh(j))
        hs.append(sigmoid(o) * np.tanh(cs[-1]))
    return np.stack(hs[1:]), np.stack(cs[1:])


def layer_model(op_type, attributes, has_options):
    directions = 2 if "bidirectional" in attributes else 1
    rows = HIDDEN * {"RNN": 1, "GRU": 3, "LSTM": 4}[op_type]
    shapes = {"w": (rows, WIDTH), "r": (rows, HIDDEN), "b": (2 * rows,), "p": (3 * HIDDEN,)}
    shapes |= {"h": (BATCH, HIDDEN), "c": (BATCH, HIDDEN)}
    weights = {name: random_array(directions, *s, seed=ord(name)) for name, s in shapes.items()}
    options = ", b, lengths, h" + ", c, p" * (op_type == "LSTM")
    states = ["last_h", "last_c"][: 1 + (op_type == "LSTM")]
    declared = ", ".join(f"float[D,N,H] {state}" for state in states)
    return onnx_model(
        f"""g (float[T,N,{WIDTH}] x) => (float[T,D,N,H] y, {declared}) {{
        y, {", ".join(states)} = {op_type}<hidden_size = {HIDDEN}, {attributes}>
            (x, w, r{options * has_options}) }}""",
        14,
        lengths=np.int32([4, 2, 0]),
        **weights,
    )


@pytest.mark.parametrize("has_options", [False, True])
@pytest.mark.parametrize(
    ("op_type", "attributes", "ge_type"),
    [
        ("LSTM", 'direction = "bidirectional"', "CommonLSTM"),
        ("LSTM", 'direction = "bidirectional", clip = 0.7', "While"),
        ("LSTM", "input_forget = 1", "While"),
        (
            "LSTM",
            'activations = ["HardSigmoid", "Softsign", "ScaledTanh"], '
            "activation_alpha = [0.3, 0.8], activation_beta = [0.4, 1.5]",
            "While",
        ),
        ("GRU", "linear_before_reset = 1", "CommonGRU"),
        ("GRU", 'direction = "reverse", clip = 0.7', "While"),
        ("GRU", 'linear_before_reset = 1, activations = ["Sigmoid", "Relu"]', "While"),
        ("RNN", 'direction = "bidirectional", activations = ["Relu", "Tanh"]', "While"),
    ],
)
def test_layer_survives(tmp_path, op_type, attributes, ge_type, has_options):
    middle = assert_survives(layer_model(op_type, attributes, has_options), [X], tmp_path)
    assert ge_type in {op.type for op in middle.graph[0].op}


@pytest.mark.parametrize("clip", ["", ", clip = 99.0"])
def test_batch_may_come_first(tmp_path, clip):
    model = onnx_model(
        f"""g (float[N,T,{WIDTH}] x) => (float[N,T,1,H] y, float[N,1,H] last_h) {{
        y, last_h = LSTM<hidden_size = {HIDDEN}, layout = 1{clip}>(x, w, r, b, "", h, c) }}""",
        **dict(zip("wrb", ONNX_WEIGHTS, strict=True)),
        h=H.swapaxes(0, 1),
        c=C.swapaxes(0, 1),
    )
    hs = lstm("iofj")[0].swapaxes(0, 1)
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert_same(run_onnx(back, [X.swapaxes(0, 1).copy()]), [hs[:, :, None], hs[:, -1:]])


def test_unknown_activation_is_refused(tmp_path):
    model = layer_model("RNN", 'activations = ["Cos"]', has_options=False)
    assert "the activation Cos" in onnx_refusal(model, tmp_path)


def test_common_lstm_takes_its_size_from_the_weights(tmp_path):
    inputs = [X, *ONNX_WEIGHTS, None, H, C]
    hs, cs = lstm("iofj")
    actual = run_ge_node(tmp_path, "CommonLSTM", *inputs, outputs=3, hidden_size=0)
    assert_same(actual, [hs[:, None], hs[-1:], cs[-1:]])


@pytest.mark.parametrize("order", ["ijfo", "ifjo"])
def test_dynamic_rnn_gives_every_state(tmp_path, order):
    options = {"outputs": 8, "used": [0, 1, 2], "gate_order": order, "forget_bias": 1.0}
    hs, cs = lstm(order, 1.0)
    actual = run_ge_node(tmp_path, "DynamicRNN", X, STACKED, BIAS, None, H, C, **options)
    assert_same(actual, [hs, hs, cs])


def test_dynamic_rnn_v2(tmp_path):
    inputs = [X, STACKED[:WIDTH], STACKED[WIDTH:], BIAS, None, H, C]
    assert_same(run_ge_node(tmp_path, "DynamicRNNV2", *inputs), [lstm("ijfo")[0]])


@pytest.mark.parametrize("order", ["zrh", "rzh"])
def test_dynamic_gru(tmp_path, order):
    weight, bias = STACKED[:, HIDDEN:].copy(), BIAS[HIDDEN:]
    z, r = order.index("z"), order.index("r")
    hs = [H[0]]
    for x in X:
        a = np.split(x @ weight[:WIDTH] + bias, 3, 1)
        b = np.split(hs[-1] @ weight[WIDTH:] - bias, 3, 1)
        update = sigmoid(a[z] + b[z])
        hs.append((1 - update) * np.tanh(a[2] + sigmoid(a[r] + b[r]) * b[2]) + update * hs[-1])
    inputs = [X, weight[:WIDTH], weight[WIDTH:], bias, -bias, None, H[0]]
    actual = run_ge_node(tmp_path, "DynamicGRUV2", *inputs, outputs=2, gate_order=order)
    assert_same(actual, [np.stack(hs[1:])] * 2)


@pytest.mark.parametrize(
    ("more_inputs", "attributes", "reason"),
    [
        ([np.int32([4, 2, 1])], {}, "input 3"),
        ([], {"gate_order": "ijff"}, "gate_order"),
        ([], {"cell_clip": 1.0}, "cell_clip"),
        ([], {"outputs": 4}, "output 3"),
    ],
)
def test_dynamic_rnn_refusal(tmp_path, more_inputs, attributes, reason):
    model = ge_node_model("DynamicRNN", X, STACKED, BIAS, *more_inputs, **attributes)
    assert reason in ge_refusal(model, tmp_path)
