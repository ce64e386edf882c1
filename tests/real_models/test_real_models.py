"""Real models go to GE and back, and agree with the original. `make test-real` runs this."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import convert, read_ge
from translation import assert_same, check_compilable, random_array, run_onnx

FOLDER = os.environ.get("GRAPHPORT_REAL_MODELS")
pytestmark = pytest.mark.skipif(not FOLDER, reason="make test-real downloads the real models")


def tokens(limit, *shape):
    return np.random.default_rng(0).integers(0, limit, shape)


# Other sizes than the export saw. Piper's two scales of noise are 0.
INPUTS = {
    "minilm": lambda: [tokens(30000, 3, 11), np.tri(3, 11, 7, np.int64), tokens(2, 3, 11)],
    "piper": lambda: [tokens(100, 1, 24), np.array([24]), np.array([0, 1, 0], np.float32)],
    "resnet": lambda: [random_array(3, 3, 224, 224)],
    "vit": lambda: [random_array(1, 3, 224, 224)],
    "gpt2": lambda: [tokens(50000, 3, 11)],
    "whisper": lambda: [random_array(1, 80, 3000), tokens(50000, 1, 9)],
}


@pytest.mark.parametrize("name", INPUTS)
def test_real_model_agrees_with_itself_after_ge(name, tmp_path):
    original = Path(FOLDER, f"{name}.onnx")
    middle = convert(original, tmp_path / "middle.air")
    check_compilable(read_ge(middle))
    back = convert(middle, tmp_path / "back.onnx")
    onnx.checker.check_model(back, full_check=True)
    inputs = INPUTS[name]()
    expected = run_onnx(original, inputs)
    assert_same(run_onnx(back, inputs), expected, rtol=1e-3, atol=1e-4 * np.abs(expected[0]).max())
    middle.unlink()
    back.unlink()
