"""Sliding windows in NumPy, and small models around one image operator."""

import numpy as np
from onnx import helper

from support import ge_const, ge_desc, ge_op
from translation import onnx_model


def relayout(array, source: str, target: str):
    return np.ascontiguousarray(array.transpose([source.index(axis) for axis in target]))


def windows(x, kernel, strides, pairs, fill=0.0, dilations=None):
    """[N, C, *cells, *kernel] for a channels-first `x`. `pairs` pad the spatial axes."""
    dilations = dilations or [1] * len(kernel)
    padded = np.pad(x, [(0, 0), (0, 0), *pairs], constant_values=fill)
    extents = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(padded, extents, range(2, x.ndim))
    return view[:, :, *(slice(None, None, step) for step in [*strides, *dilations])]


def ints(name: str, values, dtype=np.int32):
    return ge_const(name, np.array(values, dtype))


def absent(name: str, shape, dtype=np.int32):
    """A constant whose payload the dump left out."""
    desc = ge_desc(shape, dtype)
    return ge_op(name, "Const", [], [desc], value={"t": {"desc": desc}})


def one_node(call: str, inputs: dict, opset=21, dynamic=False, results="float y", **constants):
    """The model `y = call`. If `dynamic`, the first input has only its channels fixed."""
    declared = []
    for name, array in inputs.items():
        is_open = dynamic and not declared
        sizes = [f"d{i}" if is_open and i != 1 else str(n) for i, n in enumerate(array.shape)]
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        kind = helper.tensor_dtype_to_string(element).split(".")[1].lower()
        declared.append(f"{kind}[{','.join(sizes)}] {name}".replace("[]", ""))
    names = ", ".join(result.split()[1] for result in results.split(", "))
    text = f"g ({', '.join(declared)}) => ({results}) {{ {names} = {call} }}"
    model = onnx_model(text, opset, **constants)
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return model


def types_of(model) -> set[str]:
    return {op.type for op in model.graph[0].op}
