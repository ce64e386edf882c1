"""Tables of cases for the GE operators that move data, which must give NumPy's results exactly."""

import numpy as np
import pytest

from support import ge_const, ge_desc, ge_op
from translation import assert_same, ge_node_model, ge_refusal, run_ge_node


def counting(*shape: int, dtype=np.float32) -> np.ndarray:
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)


def i32(values) -> np.ndarray:
    return np.array(values, np.int32)


def i64(values) -> np.ndarray:
    return np.array(values, np.int64)


def f32(values) -> np.ndarray:
    return np.array(values, np.float32)


def absent(*shape: int, name="absent"):
    """An int32 constant that the dump left out."""
    desc = ge_desc(shape, "int32")
    return ge_op(name, "Const", [], [desc], value={"t": {"desc": desc}})


def _operands(inputs) -> list:
    """A Python number or list stands for an int32 constant. An array is a run-time input."""
    return [
        ge_const(f"const{slot}", i32(item)) if isinstance(item, int | list) else item
        for slot, item in enumerate(inputs)
    ]


def case(op_type: str, inputs: list, expected, **attributes):
    """`expected` is an array, a list of them, or part of the message of a refusal."""
    return pytest.param((op_type, inputs, expected, attributes), id=op_type)


def check(row, folder):
    op_type, inputs, expected, attributes = row
    if isinstance(expected, str):
        model = ge_node_model(op_type, *_operands(inputs), **attributes)
        assert expected in ge_refusal(model, folder)
        return
    expected = expected if isinstance(expected, list) else [np.asarray(expected)]
    options = {"outputs": len(expected), **attributes}
    assert_same(run_ge_node(folder, op_type, *_operands(inputs), **options), expected, 1e-6, 0)
