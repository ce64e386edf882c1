"""Times `graphport batch` on one core and on two, and beside a pool of two onnx-ir processes.

It prints a Markdown table. The exit status is 1 if a conversion fails or is wrong; a missed target
only shows in the table.
"""

import argparse
import filecmp
import os
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import onnx

from cases import BENCH, BUILD, CASES
from processes import BenchmarkError, Job
from scripts import (
    against_target,
    cpu_seconds,
    new_parser,
    print_head,
    print_row,
    run_in_scratch_folder,
)

BACKEND_MODELS = Path(onnx.__file__).parent / "backend/test/data"
DUMP_CASES = ("ge-structure", "ge-structure-2020", "ge-weights")
COPIES_OF_EACH_DUMP = 4
# For some seconds after many files are deleted, ext4 can be slow to create new ones.
SETTLING_SECONDS = 6
LEAST_SCALING = 1.7
LEAST_SPEEDUP = 5


def link_dumps(folder: Path, scale: float) -> Path:
    folder.mkdir()
    for case in DUMP_CASES:
        dump = CASES[case].input.path(BUILD / "bench/inputs", scale)
        for copy in range(COPIES_OF_EACH_DUMP):
            (folder / f"ge_proto_{copy}_{dump.name}").symlink_to(dump)
    return folder


def best_run(jobs: Sequence[Job], runs: int) -> list[tuple[float, float]]:
    """The wall and CPU seconds of each job. They take turns, and each starts without outputs."""

    def measure(job: Job) -> tuple[float, float]:
        shutil.rmtree(job.target, ignore_errors=True)
        os.sync()
        time.sleep(SETTLING_SECONDS)
        start = cpu_seconds()
        return job.run(), cpu_seconds() - start

    rounds = [[measure(job) for job in jobs] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def check(job: Job, pattern: str) -> int:
    """Returns the number of models, each of which must have come back unchanged."""
    sources = list(job.source.rglob(pattern))
    for source in sources:
        target = job.target / source.relative_to(job.source)
        is_same = target.exists() and (
            filecmp.cmp(source, target, shallow=False)
            or (source.suffix == ".onnx" and onnx.load(source) == onnx.load(target))
        )
        if not is_same:
            raise BenchmarkError(f"{target} differs from {source}")
    return len(sources)


def describe(times: tuple[float, float]) -> str:
    return f"{times[0]:.2f} s ({times[1]:.2f} s of CPU)"


def ratio(slow: tuple[float, float], fast: tuple[float, float], least: float) -> str:
    factor = slow[0] / fast[0]
    return against_target(f"{factor:.2f}x", f"{least}x", factor >= least)


def compare(folder: Path, arguments: argparse.Namespace) -> None:
    def ours(source: Path, to: str) -> list[Job]:
        program = [arguments.graphport, "batch"]
        return [Job(program, source, folder / f"{to}{j}", ["--to", to, f"-j{j}"]) for j in (1, 2)]

    print_head("Work", "`-j1`", "`-j2`", "Scaling", "Two onnx-ir processes", "Speed-up")
    jobs = ours(BACKEND_MODELS, "onnx")
    pool = Job([sys.executable, BENCH / "peers/onnx_ir_pool.py"], BACKEND_MODELS, folder / "peer")
    one, two, peer = best_run([*jobs, pool], arguments.runs)
    print_row(
        f"ONNX to ONNX, {check(jobs[1], '*.onnx'):,} backend models",
        *(describe(one), describe(two), ratio(one, two, LEAST_SCALING)),
        *(describe(peer), ratio(peer, two, LEAST_SPEEDUP)),
    )
    jobs = ours(link_dumps(folder / "dumps", arguments.scale), "ge-text")
    one, two = best_run(jobs, arguments.runs)
    print_row(
        f"GE text to GE text, {check(jobs[1], '*.txt')} dumps of {100 * arguments.scale:g} MB",
        *(describe(one), describe(two), ratio(one, two, LEAST_SCALING), "", ""),
    )


def main() -> None:
    arguments = new_parser(__doc__, "100 MB for each dump", runs=3).parse_args()
    run_in_scratch_folder(lambda folder: compare(folder, arguments))


if __name__ == "__main__":
    main()
