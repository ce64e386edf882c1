"""Times each command on models of several shapes, at two sizes, and prints Markdown tables.

A cell has the time at the usual size, and the factor by which it grows at ten times that size. The
Python rows time the call alone, on a model that is loaded already.
"""

import argparse
import importlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cases import BUILD, CASES
from inputs import shapes
from inputs.cache import Input
from processes import BenchmarkError
from scripts import cpu_seconds, print_head, print_row

if TYPE_CHECKING:
    import graphport
else:
    sys.path.insert(0, str(BUILD / "release/python"))
    graphport = importlib.import_module("graphport")

PROGRAM = BUILD / "release/bin/graphport"
SHAPES = {
    "many-nodes": CASES["onnx-nodes"].input,
    "fan-out": Input("fan_out.onnx", 100_000, shapes.write_fan_out),
    "nesting": Input("nesting.onnx", 100_000, shapes.write_nesting),
    "distinct-types": Input("distinct.onnx", 100_000, shapes.write_distinct_types),
    "weights": Input("weights.onnx", 200_000_000, CASES["onnx-weights"].input.write),
}
# They run in this order in one folder, so a command may read what an earlier one wrote.
COMMANDS = (
    "convert in.onnx copy.onnx",
    "convert in.onnx model.air",
    "convert model.air copy.air",
    "convert model.air back.onnx",
    "convert in.onnx carried.air --translate none",
    "convert in.onnx clean.onnx --passes remove-dead-code,merge-common-subexpressions",
    "info in.onnx",
    "info model.air",
    "check in.onnx",
    "check model.air",
    "find in.onnx --type Relu",
    "diff in.onnx copy.onnx",
    "diff model.air copy.air",
    "extract in.onnx part.onnx --around {node} --depth 1",
    "view in.onnx picture.dot",
    "aliases model.air",
    "split in.onnx parts --parts 10",
    "merge parts merged.onnx",
)

Times = dict[str, float]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"any of {', '.join(SHAPES)} (default: all)")
    parser.add_argument("--scale", type=float, default=1, help="factor on 100,000 nodes and 200 MB")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.shapes if name not in SHAPES]:
        parser.error(f"unknown shape {unknown[0]}; choose from {', '.join(SHAPES)}")
    return arguments


def run(command: str, folder: Path) -> None:
    result = subprocess.run([PROGRAM, *command.split()], cwd=folder, capture_output=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{command} failed\n{result.stderr.decode(errors='replace')}")


def walk(model: "graphport.Model") -> int:
    return sum(len(node.inputs) for graph in model.graphs for node in graph.nodes)


def measure(source: Path, clock: Callable[[], float]) -> Times:
    times: Times = {}

    def record(name: str, work: Callable[[], object]) -> None:
        start = clock()
        work()
        times[name] = clock() - start

    model = graphport.load(source)
    operators = [node.name for node in model.graph.nodes if node.role == "operator"]
    node = operators[len(operators) // 2]
    with tempfile.TemporaryDirectory(dir=BUILD / "bench") as name:
        folder = Path(name)
        (folder / "in.onnx").symlink_to(source)
        for command in COMMANDS:
            shown = command.format(node="NODE")
            record(f"`{shown}`", partial(run, command.format(node=node), folder))
        record("Python: `load`", lambda: graphport.load(source))
        record("Python: `save` as ONNX", lambda: graphport.save(model, folder / "saved.onnx"))
        record("Python: `translate`", lambda: graphport.translate(model, "ge"))
        record("Python: `diff`", lambda: graphport.diff(model, model))
        record("Python: the inputs of every node", lambda: walk(model))
    return times


def main() -> int:
    arguments = parse_arguments()
    clock = cpu_seconds if arguments.cpu else time.perf_counter
    columns: dict[str, list[Times]] = {}
    for name in arguments.shapes or SHAPES:
        scales = (arguments.scale, 10 * arguments.scale)
        sources = [SHAPES[name].path(BUILD / "bench/inputs", scale) for scale in scales]
        try:
            columns[name] = [measure(source, clock) for source in sources]
        except BenchmarkError as error:
            print(f"{name}: {error}", file=sys.stderr)
            return 1
    print_head("Work", *columns)
    for work in next(iter(columns.values()))[0]:
        cells = [f"{a[work]:.3f} s, {b[work] / a[work]:.0f}x" for a, b in columns.values()]
        print_row(work, *cells)
    return 0


if __name__ == "__main__":
    sys.exit(main())
