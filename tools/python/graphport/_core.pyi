from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TensorProto

from graphport._options import InputShapes, ModelOrPath, StrPath

__version__: str

class Error(Exception):
    """A failure, with the command line's message."""

class StaleHandleError(Error):
    """The node or graph has been removed from its model."""

class Type:
    """The type of a value. A size is a number, a name, or None if it is unknown."""

    def __init__(
        self, dtype: DTypeLike, shape: Sequence[int | str | None] | None = None, layout: str = ""
    ) -> None: ...
    @property
    def kind(
        self,
    ) -> Literal["tensor", "sparse_tensor", "sequence", "map", "optional", "opaque"]: ...
    @property
    def dtype(self) -> str:
        """Such as "float32", "bfloat16" or "string"."""
    @property
    def shape(self) -> tuple[int | str | None, ...] | None:
        """None if the rank is unknown."""
    @property
    def layout(self) -> str:
        """GE's, such as "NCHW"."""

class Model:
    """A model of either family. `str` gives a listing of its graphs."""

    @property
    def family(self) -> Literal["onnx", "ge"]: ...
    @property
    def graph(self) -> Graph:
        """The root graph."""
    @property
    def graphs(self) -> list[Graph]:
        """The root, then all subgraphs and functions."""
    @property
    def opsets(self) -> dict[str, int]: ...
    def copy(self) -> Model:
        """Copies the nodes, and shares the weights. So do `copy.copy` and `copy.deepcopy`."""

class Graph:
    @property
    def name(self) -> str: ...
    @property
    def owner(self) -> Node | None:
        """The node that holds this subgraph."""
    @property
    def nodes(self) -> list[Node]:
        """A new list, so a loop over it may edit the graph. It has the boundary too; see `role`."""
    @property
    def inputs(self) -> list[Value]: ...
    @property
    def outputs(self) -> list[Value]:
        """Those of the root graph can be assigned."""
    @outputs.setter
    def outputs(self, values: Sequence[Value]) -> None: ...
    def node(self, name: str) -> Node:
        """The first of this name, found by a scan. Raises KeyError."""
    def value(self, name: str) -> Value:
        """The first of this name, found by a scan. Raises KeyError."""
    def add_node(
        self,
        op_type: str,
        inputs: Sequence[Value | None],
        attributes: dict[str, Any] | None = None,
        *,
        name: str = "",
        outputs: int = 1,
        domain: str | None = None,
    ) -> Node:
        """Adds an operator with so many outputs. A new ONNX domain is imported at version 1."""
    def add_constant(self, array: ArrayLike | TensorProto, name: str = "") -> Value:
        """Python's floats become float32."""
    def add_input(self, name: str, type: Type) -> Value: ...
    def remove(self, node: Node) -> None:
        """Its outputs must be unused. The order that its control edges imposed stays."""
    def sort(self) -> None:
        """Puts each node after those that it depends on. Saving ONNX does this by itself."""

class Node:
    name: str
    @property
    def graph(self) -> Graph: ...
    @property
    def op_type(self) -> str: ...
    @property
    def domain(self) -> str:
        """An ONNX domain, or "ge"."""
    @property
    def role(self) -> Literal["operator", "input", "capture", "constant", "output"]: ...
    @property
    def inputs(self) -> list[Value | None]:
        """None is an optional input that is left out."""
    @property
    def captures(self) -> list[Value | None]:
        """The outer values that its ONNX subgraphs read, through their "capture" nodes."""
    @property
    def outputs(self) -> list[Value]: ...
    @property
    def control_inputs(self) -> list[Node]: ...
    @property
    def control_outputs(self) -> list[Node]: ...
    @property
    def subgraphs(self) -> list[Graph | None]:
        """None stands for a graph that is in another file."""
    @property
    def attributes(self) -> Mapping[str, Any]:
        """Read-only. A kind of value that Python has no form for shows as `...`."""
    def set_input(self, index: int, value: Value | None) -> None: ...
    def set_attribute(self, name: str, value: Any) -> None:
        """The value takes the kind that the operator declares, or raises TypeError."""
    def remove_attribute(self, name: str) -> None: ...
    def add_control_input(self, node: Node) -> None: ...
    def remove_control_input(self, node: Node) -> None: ...

class Value:
    """An output of a node."""

    name: str
    """In GE it is "node:index", and cannot be assigned."""
    @property
    def node(self) -> Node: ...
    @property
    def index(self) -> int: ...
    @property
    def type(self) -> Type | None:
        """None if the model does not say; the pass infer-shapes fills ONNX's in."""
    @type.setter
    def type(self, value: Type) -> None: ...
    @property
    def array(self) -> NDArray[Any] | None:
        """A constant's values, or an input's default, as a read-only view. Assigning copies.

        None for other values, and for weights that the file does not have. An array brings its own
        element type, while a list of Python's numbers keeps the present one.
        """
    @array.setter
    def array(self, values: ArrayLike | TensorProto) -> None: ...
    @property
    def uses(self) -> list[tuple[Node, int]]:
        """The nodes that read it, each with the number of its input."""
    def replace_uses(self, replacement: Value) -> None:
        """Lets all its readers read `replacement`, except the node that gives that."""

# The package's own functions wrap these.

_Options = Mapping[str, object]
_Report = tuple[bool, str, str]

def load(path: StrPath, allow_missing_weights: bool, /) -> Model: ...
def load_bytes(content: bytes, path: StrPath, /) -> Model: ...
def convert(source: StrPath, target: StrPath, options: _Options, /) -> list[str]: ...
def transform(model: Model, family: str, options: _Options, /) -> tuple[Model, list[str]]: ...
def save(model: Model, path: StrPath, options: _Options, /) -> list[str]: ...
def split(
    source: ModelOrPath, folder: StrPath, parts: int | None, by: str | None, options: _Options, /
) -> list[Path]: ...
def merge(parts: Sequence[StrPath], /) -> Model: ...
def verify(
    a: ModelOrPath,
    b: ModelOrPath,
    input_shapes: InputShapes | None,
    seed: int,
    rtol: float | None,
    atol: float | None,
    /,
) -> _Report: ...
def passes() -> dict[str, str]: ...
def info(source: ModelOrPath, /) -> _Report: ...
def check(source: ModelOrPath, /) -> _Report: ...
def find(source: ModelOrPath, filters: _Options, /) -> _Report: ...
def diff(a: ModelOrPath, b: ModelOrPath, all: bool, /) -> _Report: ...
def trace(folder: StrPath, node: str, all: bool, /) -> _Report: ...
def extract(
    source: ModelOrPath, selection: _Options, input_shapes: InputShapes | None, types: list[str], /
) -> tuple[Model, list[str]]: ...

# The input, the output below the folder, the input's size, and why it is bound to fail.
_Job = tuple[Path, Path, int, str]

def run_batch(
    inputs: list[StrPath],
    folder: StrPath,
    options: _Options,
    settings: _Options,
    progress: Callable[[int, int], object] | None,
    run_elsewhere: Callable[[list[_Job], int], list[str]] | None,
    /,
) -> _Report: ...
def run_job(job: _Job, folder: StrPath, options: _Options, verify: bool, /) -> str: ...
def fail_job(job: _Job, cause: str, /) -> str: ...
