"""Tensor descriptors as GE dumps them."""

import enum
import functools
import math

from inputs.ge_text import Text, Value, attributes, field, message, nonzero_field
from inputs.network import Shape, Sizes, Tensor

_FORMAT_NUMBERS = {"NCHW": 0, "ND": 2, "FORMAT_RESERVED": 40}


class Style(enum.Enum):
    # After shape inference in 2020: few attributes, and descriptors that repeat exactly.
    EARLY_2020 = enum.auto()
    # After the build in 2026: many attributes, memory offsets, and some one-off descriptors.
    BUILT_2026 = enum.auto()


def padded_size(tensor: Tensor) -> int:
    element_size = 8 if isinstance(tensor, Sizes) else 4
    return (math.prod(tensor.shape) * element_size + 31) // 32 * 32 + 32


def describe(tensor: Tensor, style: Style, origin_name: str = "", data_offset: int = 0) -> str:
    """The body of a TensorDescriptor."""
    dtype = "DT_INT64" if isinstance(tensor, Sizes) else "DT_FLOAT"
    body = _describe(dtype, tensor.shape, padded_size(tensor), style, origin_name)
    return body + nonzero_field("data_offset", data_offset)


@functools.cache
def describe_unconnected(style: Style) -> str:
    return message("shape") + _layout_and_attributes("FORMAT_RESERVED", {}, style) + _DEVICE


_DEVICE = field("device_type", "NPU")


@functools.cache
def _describe(dtype: str, shape: Shape, size: int, style: Style, origin_name: str) -> str:
    values: dict[str, Value] = {"origin_data_type": dtype, "origin_shape": shape}
    if style is Style.EARLY_2020:
        values["shape_range"] = message("list_list_int")
    else:
        values["shape_range"] = values["origin_shape_range"] = _ranges(shape)
    if origin_name:
        values |= {"_datadump_origin_name": origin_name, "_datadump_origin_output_index": 0}
    return (
        f"dtype: {dtype}\n"
        + message("shape", field("dim", *shape))
        + _layout_and_attributes("NCHW" if len(shape) == 4 else "ND", values, style)
        + field("size", size)
        + _DEVICE
        + field("real_dim_cnt", len(shape))
    )


def _layout_and_attributes(layout: str, values: dict[str, Value], style: Style) -> str:
    origin = "NCHW" if layout == "NCHW" else "ND"
    values = values | {"origin_format": origin}
    if style is Style.EARLY_2020:
        return field("layout", layout) + attributes(values) + field("has_out_attr", True)
    values |= {
        "format_for_int": _FORMAT_NUMBERS[layout],
        "origin_format_for_int": _FORMAT_NUMBERS[origin],
        "origin_shape_initialized": "origin_shape" in values,
    }
    return field("layout", layout) + attributes(values)


def _ranges(shape: Shape) -> Text:
    return message("list_list_int", *(message("list_list_i", field("list_i", n, n)) for n in shape))
