"""Tables of cases for operators that are plain formulas."""

import numpy as np
import pytest
from onnx import helper

from support import ge_const, ge_desc, ge_op
from translation import assert_same, onnx_model, run_ge_node


def floats(*values) -> np.ndarray:
    return np.array(values, np.float32)


def ints(*values, dtype=np.int32) -> np.ndarray:
    return np.array(values, dtype)


def constant(values, dtype=np.int32, name="constant"):
    return ge_const(name, np.array(values, dtype))


def left_out(*shape: int):
    """An int32 constant of a dump without weights."""
    desc = ge_desc(shape, "int32")
    return ge_op("left_out", "Const", [], [desc], value={"t": {"desc": desc}})


def case(op_type: str, inputs: list, expected, **attributes):
    """`expected` is an array, or a list of one for each output."""
    return pytest.param(op_type, inputs, expected, attributes, id=op_type)


def ge_cases(*cases):
    """A test that translates and runs each case. Expected float64 stands for the input's type."""

    @pytest.mark.parametrize(("op_type", "inputs", "expected", "attributes"), cases)
    def test(tmp_path, op_type, inputs, expected, attributes):
        expected = [np.asarray(e) for e in (expected if isinstance(expected, list) else [expected])]
        first = inputs[0][0] if isinstance(inputs[0], tuple) else inputs[0]
        expected = [e.astype(first.dtype) if e.dtype == np.float64 else e for e in expected]
        options = {"outputs": len(expected), **attributes}
        assert_same(run_ge_node(tmp_path, op_type, *inputs, **options), expected)

    return test


def dynamic_model(body: str, inputs: list, results: str, opset: int = 21, **initializers):
    """A model whose inputs a, b, c have the arrays' types and ranks, but no fixed sizes."""

    def declare(name, array):
        element = helper.tensor_dtype_to_string(helper.np_dtype_to_tensor_dtype(array.dtype))
        sizes = f"[{','.join('?' * array.ndim)}]" if array.ndim else ""
        return f"{element.split('.')[1].lower()}{sizes} {name}"

    declared = ", ".join(map(declare, "abc", inputs))
    return onnx_model(f"g ({declared}) => ({results}) {{ {body} }}", opset, **initializers)


def types_in(ge_model) -> list[str]:
    return [op.type for op in ge_model.graph[0].op if op.type not in ("Data", "Const", "NetOutput")]
