"""What is measured, beside which peer, and the target for each."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import checks
from inputs import ge_dump, onnx_model
from inputs.cache import Input
from inputs.ge_descriptors import Style
from processes import MB, Job

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"


@dataclass(frozen=True)
class Peer:
    name: str
    program: Sequence[str | Path]


@dataclass(frozen=True)
class Case:
    work: str
    input: Input
    output_suffix: str
    peer: Peer
    check: Callable[[Job], None]
    # The peer's time over graphport's.
    least_speedup: float
    # In bytes, given the size of the input file.
    most_heap: Callable[[int], int] | None = None


_TEXT_FORMAT = Peer("libprotobuf", [BUILD / "release/bin/text_format_peer"])
_ONNX_IR = Peer("onnx-ir", [sys.executable, BENCH / "peers/onnx_ir_peer.py"])
_CP = Peer("cp", ["cp"])

_MANY_NODES = Input("nodes.onnx", 100_000, onnx_model.write_many_nodes)
_HEAVY_WEIGHTS = Input("weights.onnx", 1000 * MB, onnx_model.write_heavy_weights)


def _ge_structure(year: int, style: Style) -> Case:
    return Case(
        f"GE text to GE text, structure in the style of {year}",
        Input(f"structure_{year}.txt", 100 * MB, partial(ge_dump.write_structure, style=style)),
        ".txt",
        _TEXT_FORMAT,
        checks.same_bytes,
        least_speedup=10,
        most_heap=lambda file_size: file_size,
    )


CASES = {
    "ge-structure": _ge_structure(2026, Style.BUILT_2026),
    "ge-structure-2020": _ge_structure(2020, Style.EARLY_2020),
    "ge-weights": Case(
        "GE text to GE text, escaped weights",
        Input("weights.txt", 100 * MB, ge_dump.write_weights),
        ".txt",
        _TEXT_FORMAT,
        checks.same_bytes,
        least_speedup=5,
    ),
    "onnx-nodes": Case(
        "ONNX to ONNX, many nodes",
        _MANY_NODES,
        ".onnx",
        _ONNX_IR,
        checks.same_onnx_message,
        least_speedup=30,
    ),
    "onnx-weights": Case(
        "ONNX to ONNX, inline weights",
        _HEAVY_WEIGHTS,
        ".onnx",
        _CP,
        checks.same_onnx_message,
        least_speedup=0.8,
        most_heap=lambda _: 256 * MB,
    ),
    "air-nodes": Case(
        "ONNX to .air, translated, many nodes",
        _MANY_NODES,
        ".air",
        _ONNX_IR,
        checks.same_results,
        least_speedup=10,
    ),
    "air-weights": Case(
        "ONNX to .air, translated, inline weights",
        _HEAVY_WEIGHTS,
        ".air",
        _CP,
        checks.same_results,
        least_speedup=0.8,
        most_heap=lambda _: 256 * MB,
    ),
}
