"""Every model in ONNX's backend test data comes back as an equal message."""

from pathlib import Path

import onnx
import pytest

from samples import load, through

MODELS = sorted((Path(onnx.__file__).parent / "backend/test/data").rglob("*.onnx"))
SHARDS = 8


def test_the_package_ships_its_models():
    assert len(MODELS) > 1500


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("route", [[], [".textproto"], [".txt"], [".air"]], ids=str)
def test_models_come_back_equal(route, shard, tmp_path):
    changed = []
    for model in MODELS[shard::SHARDS]:
        result = through(model, [*route, ".onnx"], tmp_path)
        # Bytes are quicker to compare, and under them a NaN equals itself.
        if result.read_bytes() != model.read_bytes() and load(result) != load(model):
            changed.append(model)
    assert changed == []
