import numpy as np
import pytest

from elementwise import dynamic_model
from translation import (
    assert_same,
    assert_survives,
    ge_to_onnx,
    onnx_model,
    onnx_refusal,
    onnx_to_ge,
    random_array,
    run_onnx,
)

REAL, PAIRS = random_array(2, 6, 5, 1), random_array(2, 6, 5, 2)
COMPLEX = PAIRS[..., 0] + 1j * PAIRS[..., 1]


def assert_gives(tmp_path, body, inputs, expected, opset=20):
    parts = [expected.real, expected.imag] if np.iscomplexobj(expected) else [expected]
    element = "double" if inputs[0].dtype == np.float64 else "float"
    model = dynamic_model(f"y = {body}", inputs, f"{element}[?,?,?,?] y", opset)
    model.graph.input[0].type.tensor_type.shape.dim[-1].dim_value = inputs[0].shape[-1]
    back = ge_to_onnx(onnx_to_ge(model, tmp_path), tmp_path)
    assert_same(run_onnx(back, inputs), [np.stack(parts, -1).astype(inputs[0].dtype)])


@pytest.mark.parametrize(
    ("body", "inputs", "expected"),
    [
        ("DFT(a)", [REAL], np.fft.fft(REAL[..., 0])),
        ("DFT(a)", [PAIRS.astype(np.float64)], np.fft.fft(COMPLEX)),
        ("DFT<onesided=1>(a, b)", [REAL, np.array(8)], np.fft.rfft(REAL[..., 0], 8)),
        ("DFT<inverse=1>(a, b)", [PAIRS, np.array(3)], np.fft.ifft(COMPLEX, 3)),
        ("DFT<inverse=1, onesided=1>(a)", [PAIRS], np.fft.irfft(COMPLEX)),
        ("DFT<inverse=1, onesided=1>(a, b)", [PAIRS, np.array(5)], np.fft.irfft(COMPLEX, 5)),
        ("DFT<inverse=1, onesided=1>(a, b)", [PAIRS, np.array(12)], np.fft.irfft(COMPLEX, 12)),
        *(('DFT(a, "", b)', [PAIRS, np.array(a)], np.fft.fft(COMPLEX, axis=a)) for a in range(3)),
        ('DFT(a, "", b)', [PAIRS, np.array(-3)], np.fft.fft(COMPLEX, axis=1)),
    ],
)
def test_dft(tmp_path, body, inputs, expected):
    assert_gives(tmp_path, body, inputs, expected)


def test_dft_took_axis_1_before_opset_20(tmp_path):
    assert_gives(tmp_path, "DFT(a)", [PAIRS], np.fft.fft(COMPLEX, axis=1), 17)


def test_stft(tmp_path):
    signal, window = random_array(2, 20, 1), random_array(8)
    frames = np.stack([signal[:, start : start + 8, 0] for start in range(0, 13, 3)], 1)
    step = np.array(3)
    assert_gives(tmp_path, "STFT(a, b, c)", [signal, step, window], np.fft.rfft(frames * window))
    body = 'STFT<onesided=0>(a, b, "", c)'
    assert_gives(tmp_path, body, [signal, step, np.array(8)], np.fft.fft(frames))


@pytest.mark.parametrize("settings", [(80, 400, 16000, 0, 8000), (20, 512, 22050, 30, 7600)])
def test_mel_weight_matrix(tmp_path, settings):
    inputs = [*map(np.array, settings[:3]), *(np.array(s, np.float32) for s in settings[3:])]
    model = onnx_model(
        "g (int64 a, int64 b, int64 c, float d, float e) => (float[?,?] y)"
        "{ y = MelWeightMatrix(a, b, c, d, e) }"
    )
    assert_survives(model, inputs, tmp_path)


def test_signal_must_be_real_or_complex(tmp_path):
    model = onnx_model("g (float[1,4,3] x) => (float[1,4,2] y) { y = DFT(x) }")
    assert "neither 1 nor 2" in onnx_refusal(model, tmp_path)
