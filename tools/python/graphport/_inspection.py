"""The commands that answer questions about a model."""

from typing import Unpack

from graphport import _core
from graphport._core import Model
from graphport._options import InputShapes, ModelOrPath, Names, Selection, StrPath
from graphport._report import Report, warn


def info(source: ModelOrPath) -> Report:
    """Inputs and outputs, operators, weights, subgraphs, and where dynamic shapes arise."""
    return Report(*_core.info(source))


def check(source: ModelOrPath) -> Report:
    """Everything that is wrong with the model, and what would not translate."""
    return Report(*_core.check(source))


def find(
    source: ModelOrPath,
    *,
    name: Names = (),
    type: Names = (),
    attribute: Names = (),
    shape: str | None = None,
    dtype: str = "",
    layout: str = "",
    stream: int | None = None,
) -> Report:
    """The nodes that pass all the filters, which are spelt as on the command line."""
    filters = {"name": name, "type": type, "attribute": attribute, "stream": stream}
    return Report(
        *_core.find(source, {**filters, "shape": shape, "dtype": dtype, "layout": layout})
    )


def diff(a: ModelOrPath, b: ModelOrPath, *, all: bool = False) -> Report:
    """What differs. With `all`, ids, order and bookkeeping count too."""
    return Report(*_core.diff(a, b, all))


def trace(folder: StrPath, node: str = "", *, all: bool = False) -> Report:
    """What each stage in a folder of dumps changed, or the life of one node."""
    return Report(*_core.trace(folder, node, all))


def extract(
    source: ModelOrPath,
    *,
    input_shapes: InputShapes | None = None,
    tensor_types: dict[str, str] | None = None,
    **selection: Unpack[Selection],
) -> Model:
    """A valid model of the selected part, which shares the weights.

    `tensor_types` gives types that cannot be inferred, as in {"x": "float32[1,?]"}.
    """
    types = [f"{name}={text}" for name, text in (tensor_types or {}).items()]
    part, notes = _core.extract(source, selection, input_shapes, types)
    warn(notes)
    return part
