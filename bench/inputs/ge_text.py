"""Prints GE's messages as libprotobuf's C++ printer does.

Python's own printer would take minutes at these sizes, and spells some floats differently.
"""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

_ESCAPES = [chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in range(256)]
for _character, _letter in zip("\n\r\t\"'\\", "nrt\"'\\", strict=True):
    _ESCAPES[ord(_character)] = f"\\{_letter}"


class Text(str):
    """Fields that are already printed, such as the body of an attribute's value."""


# Strings must need no escapes, and floats at most six digits.
Scalar: TypeAlias = bool | int | float | str | bytes
Value: TypeAlias = Scalar | Sequence[Scalar]

_VALUE_FIELDS = {bool: "b", int: "i", float: "f", str: "s"}
_LIST_TYPES = {bool: "BOOL", int: "INT", float: "FLOAT", str: "STRING"}


def indent(text: str) -> str:
    return "  " + text[:-1].replace("\n", "\n  ") + "\n" if text else ""


def message(name: str, *body: str) -> Text:
    return Text(f"{name} {{\n{indent(''.join(body))}}}\n")


def field(name: str, *values: Scalar) -> str:
    return "".join([f"{name}: {_literal(value)}\n" for value in values])


def nonzero_field(name: str, value: int) -> str:
    """A plain proto3 number, which is left out at its default."""
    return field(name, value) if value else ""


def untyped_list(values: Sequence[Scalar]) -> Text:
    """A list without `val_type`, as recent versions write their bookkeeping."""
    return message("list", _elements(values))


def attributes(values: Mapping[str, Value]) -> str:
    return "".join(
        message("attr", field("key", key), message("value", _attribute_body(values[key])))
        for key in sorted(values)
    )


def _attribute_body(value: Value) -> str:
    if isinstance(value, Text):
        return value
    if isinstance(value, Scalar):
        return _elements([value])
    list_type = _LIST_TYPES[type(value[0]) if value else str]
    return message("list", _elements(value), f"val_type: VT_LIST_{list_type}\n")


def _elements(values: Sequence[Scalar]) -> str:
    return field(_VALUE_FIELDS[type(values[0])], *values) if values else ""


def _literal(value: Scalar) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    if isinstance(value, bytes):
        return f'"{value.decode("latin-1").translate(_ESCAPES)}"'
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
