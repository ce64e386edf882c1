"""Converts, inspects and edits ONNX models and the graph files of Ascend's Graph Engine (GE)."""

from graphport._batch import batch
from graphport._conversion import (
    convert,
    from_onnx,
    load,
    merge,
    passes,
    run_passes,
    save,
    split,
    to_onnx,
    translate,
    verify,
)
from graphport._core import Error, Graph, Model, Node, StaleHandleError, Type, Value, __version__
from graphport._inspection import check, diff, extract, find, info, trace
from graphport._report import Report

__all__ = [
    "Error",
    "Graph",
    "Model",
    "Node",
    "Report",
    "StaleHandleError",
    "Type",
    "Value",
    "__version__",
    "batch",
    "check",
    "convert",
    "diff",
    "extract",
    "find",
    "from_onnx",
    "info",
    "load",
    "merge",
    "passes",
    "run_passes",
    "save",
    "split",
    "to_onnx",
    "trace",
    "translate",
    "verify",
]
