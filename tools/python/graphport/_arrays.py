"""Between a model's tensors and NumPy's arrays. The extension module calls these."""

import math
import sys
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from graphport._core import Error, Type

_OTHER_DTYPES = {
    "bfloat16": ml_dtypes.bfloat16,
    "float8e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "float8e5m2": ml_dtypes.float8_e5m2,
    "float8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "float8e8m0": ml_dtypes.float8_e8m0fnu,
    "float4e2m1": ml_dtypes.float4_e2m1fn,
    "qint8": np.int8,
    "qint16": np.int16,
    "qint32": np.int32,
    "quint8": np.uint8,
    "quint16": np.uint16,
}
_OWN_NAMES = {np.dtype(dtype): name for name, dtype in _OTHER_DTYPES.items() if name[0] != "q"}
# A model packs these, lowest bits first, while NumPy gives each a byte.
_PACKED_BITS = {"int4": 4, "uint4": 4, "float4e2m1": 4, "int2": 2, "uint2": 2}


def element_name(dtype: DTypeLike) -> str:
    if isinstance(dtype, str):
        return dtype
    dtype = np.dtype(dtype)
    return "string" if dtype.kind in "OSTU" else _OWN_NAMES.get(dtype, dtype.name)


def _sizes(tensor_type: Type) -> tuple[int, ...]:
    sizes = tuple(size for size in tensor_type.shape or () if isinstance(size, int))
    if sizes != tensor_type.shape:
        raise Error(f"an array cannot have the shape {tensor_type.shape}")
    return sizes


def _dtype(name: str) -> np.dtype[Any]:
    try:
        dtype: np.dtype[Any] = np.dtype(_OTHER_DTYPES.get(name, name))
    except TypeError:
        raise Error(f"NumPy has no type for {name}") from None
    return dtype


def view(content: bytes | NDArray[np.uint8], tensor_type: Type) -> NDArray[Any]:
    name, sizes = tensor_type.dtype, _sizes(tensor_type)
    dtype = _dtype(name)
    array = np.frombuffer(content, np.uint8)
    if bits := _PACKED_BITS.get(name):
        shifts = np.arange(0, 8, bits, dtype=np.uint8)
        array = ((array[:, None] >> shifts) & np.uint8(2**bits - 1)).ravel()[: math.prod(sizes)]
        array.flags.writeable = False
    return np.ndarray(sizes, dtype, buffer=array)


def of_strings(strings: list[bytes], tensor_type: Type) -> NDArray[np.object_]:
    array = np.array(strings, dtype=object)
    array.flags.writeable = False
    return array.reshape(_sizes(tensor_type))


def _is_proto(values: object) -> bool:
    # Whoever has one has imported onnx.
    return "onnx" in sys.modules and isinstance(values, sys.modules["onnx"].TensorProto)


def is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray) or _is_proto(value)


def _as_array(values: ArrayLike, former: Type | None) -> NDArray[Any]:
    if _is_proto(values):
        values = sys.modules["onnx"].numpy_helper.to_array(values)
    array = np.asarray(values)
    if hasattr(values, "dtype") or array.dtype.kind not in "bif":
        return array
    if former is None or former.dtype in ("string", "undefined"):
        return array.astype(np.float32) if array.dtype == np.float64 else array
    narrowed = array.astype(_dtype(former.dtype))
    if not former.dtype.startswith(("float", "bfloat", "complex")) and (narrowed != array).any():
        raise ValueError(
            f"these values are not {former.dtype}; give a NumPy array to change the type"
        )
    return narrowed


def flatten(values: ArrayLike, former: Type | None) -> tuple[Type, bytes | list[bytes]]:
    array = _as_array(values, former)
    tensor_type = Type(array.dtype, array.shape)
    if tensor_type.dtype == "string":
        items = array.ravel().tolist()
        if not all(isinstance(item, str | bytes) for item in items):
            raise TypeError("an array of objects must hold str or bytes")
        return tensor_type, [item.encode() if isinstance(item, str) else item for item in items]
    if bits := _PACKED_BITS.get(tensor_type.dtype):
        codes = np.ascontiguousarray(array).view(np.uint8).reshape(-1, 1)
        stream = np.unpackbits(codes, axis=1, count=bits, bitorder="little")
        return tensor_type, np.packbits(stream, bitorder="little").tobytes()
    return tensor_type, array.astype(array.dtype.newbyteorder("="), copy=False).tobytes()
