"""ONNX's backend tests after ONNX -> GE -> ONNX: each is right or is a listed refusal."""

import json

import pytest

from backend_cases import CASES, is_runnable, listed_refusals, try_case
from support import run

SHARD_COUNT = 16


@pytest.mark.parametrize("shard", range(SHARD_COUNT))
def test_backend_cases_are_right_or_listed_as_refused(shard, tmp_path, subtests):
    listed = listed_refusals()
    for name in list(CASES)[shard::SHARD_COUNT]:
        with subtests.test(name):
            outcome = try_case(CASES[name], tmp_path)
            assert (outcome.kind == "refused") == (name in listed), outcome


def test_nine_in_ten_of_the_cases_that_onnx_runtime_passes_are_translated():
    runnable = sum(map(is_runnable, CASES.values()))
    assert runnable > 1500 and len(listed_refusals()) <= runnable / 10


def test_enough_operators_have_rules():
    tables = json.loads(run("operators", "--json").stdout)
    assert sum(entry["becomes"] is not None for entry in tables["onnx"]) >= 180
    assert len(tables["ge"]) >= 250
