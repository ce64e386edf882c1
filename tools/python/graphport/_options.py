"""The types of arguments that several functions take."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

from graphport._core import Model

StrPath: TypeAlias = str | os.PathLike[str]
ModelOrPath: TypeAlias = Model | StrPath
Names: TypeAlias = str | Sequence[str]
Format: TypeAlias = Literal["onnx", "onnx-text", "ge-text", "air", "ge-onnx"]
InputShapes: TypeAlias = Mapping[str, Sequence[int | None]] | str


class TransformOptions(TypedDict, total=False):
    """The flags of `graphport convert` that change the model."""

    translate: Literal["all", "known", "none"]
    passes: Sequence[str]
    groups: dict[str, str]
    input_shapes: InputShapes
    opset: int | None
    dump_passes: StrPath


class ConvertOptions(TransformOptions, total=False):
    """The flags of `graphport convert`."""

    to: Format
    weights: Literal["auto", "inline", "external", "strip"]


class Selection(TypedDict, total=False):
    """The flags of `graphport extract` that choose the part."""

    graph: str
    inputs: Names
    outputs: Names
    start: Names
    end: Names
    around: Names
    depth: int
    direction: Literal["both", "forward", "backward"]
    stop: Names
    stop_type: Names


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)
