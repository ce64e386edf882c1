"""Loading, converting, saving, splitting and verifying."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

from graphport import _core
from graphport._core import Model
from graphport._options import (
    ConvertOptions,
    Format,
    InputShapes,
    ModelOrPath,
    StrPath,
    TransformOptions,
    as_paths,
)
from graphport._report import Report, warn

if TYPE_CHECKING:
    import onnx


def load(path: StrPath, *, allow_missing_weights: bool = False) -> Model:
    """Reads a model of any format, without translating it.

    The model refers to its weight files, and to a file of over 8 MB. These may be replaced or
    deleted, but not rewritten in place.
    """
    return _core.load(path, allow_missing_weights)


def save(model: Model, path: StrPath, **options: Unpack[ConvertOptions]) -> None:
    """Writes the model as `convert` would, translating it if need be. It is left as it is."""
    warn(_core.save(model, path, options))


def convert(source: StrPath, target: StrPath, **options: Unpack[ConvertOptions]) -> None:
    """Converts one file to another."""
    warn(_core.convert(source, target, options))


def translate(
    model: Model, family: Literal["onnx", "ge"], /, **options: Unpack[TransformOptions]
) -> Model:
    """A new model with the operators of `family`."""
    translated, notes = _core.transform(model, family, options)
    warn(notes)
    return translated


def run_passes(
    model: Model, passes: Sequence[str], *, groups: dict[str, str] | None = None
) -> Model:
    """A new model, after these passes. `groups` maps a name to a pattern of node names."""
    options = {"passes": passes, "groups": groups, "translate": "none"}
    changed, notes = _core.transform(model, model.family, options)
    warn(notes)
    return changed


def passes() -> dict[str, str]:
    """The name of each pass, and what it does."""
    return _core.passes()


def from_onnx(proto: "onnx.ModelProto", *, base_dir: StrPath = "") -> Model:
    """Copies an ONNX message. External data that it has not loaded is looked for in `base_dir`."""
    return _core.load_bytes(proto.SerializeToString(), Path(base_dir, "<ModelProto>"))


def to_onnx(model: Model, **options: Unpack[TransformOptions]) -> "onnx.ModelProto":
    """The model as an ONNX message with all its weights, translated if need be."""
    import onnx

    # A folder also serves models over 2 GB, which protobuf cannot parse in one piece.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        warn(_core.save(model, path, {**options, "to": "onnx"}))
        return onnx.load(path)


def split(
    source: ModelOrPath,
    folder: StrPath,
    *,
    parts: int | None = None,
    by: str | None = None,
    to: Format | None = None,
    weights: Literal["auto", "inline", "external"] = "auto",
) -> list[Path]:
    """Cuts a model into runnable parts, and returns their files in an order in which they run.

    Give either `parts`, or `by` as on the command line, such as "nodes=500" or "types=Conv".
    """
    return _core.split(source, folder, parts, by, {"to": to, "weights": weights})


def merge(parts: StrPath | Iterable[StrPath]) -> Model:
    """Joins a folder of parts, or the parts in any order."""
    return _core.merge(as_paths(parts))


def verify(
    a: ModelOrPath,
    b: ModelOrPath,
    *,
    input_shapes: InputShapes | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
) -> Report:
    """Whether ONNX Runtime gets the same outputs from both models, on random inputs."""
    return Report(*_core.verify(a, b, input_shapes, seed, rtol, atol))
