"""Times the smallest and the largest conversions, and prints two Markdown tables.

The large inputs and outputs need 15 GB of disk, and the text takes minutes to generate.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import checks
from cases import BUILD, CASES
from inputs import external_weights
from inputs.cache import Input
from processes import MB, Job, best_times
from scripts import new_parser, print_head, print_row, run_in_scratch_folder

SMALL_RUNS = 50
LARGE: dict[str, tuple[Input, str, Callable[[Job], None]]] = {
    "GE text to GE text": (
        replace(CASES["ge-structure"].input, size=3000 * MB),
        ".txt",
        checks.same_bytes,
    ),
    "ONNX to `.air`, external weights": (
        Input("external.onnx", 5000 * MB, external_weights.write),
        ".air",
        checks.no_difference,
    ),
}


def version_seconds(program: Path) -> float:
    start = time.perf_counter()
    subprocess.run([program, "--version"], capture_output=True, check=True)
    return time.perf_counter() - start


def time_small(folder: Path, program: Path) -> None:
    convert = (program, "convert")
    binary, text = folder / "small.onnx", folder / "small.txt"
    Job(convert, BUILD.parent / "examples/tiny_cnn.textproto", binary).run()
    Job(convert, binary, text).run()
    jobs = {
        "ONNX to ONNX": Job(convert, binary, folder / "out.onnx"),
        "ONNX to `.air`": Job(convert, binary, folder / "out.air"),
        "GE text to ONNX": Job(convert, text, folder / "out.onnx"),
    }
    version = min(version_seconds(program) for _ in range(SMALL_RUNS))
    peer = BUILD / "release/bin/schema_peer"
    schemas = min(float(subprocess.check_output(peer)) for _ in range(SMALL_RUNS))
    print_head("A small model", "Time", "Over the sum of the first two")
    print_row("`graphport --version`", f"{version * 1000:.1f} ms", "")
    print_row("libonnx's schema set-up", f"{schemas * 1000:.1f} ms", "")
    for work, seconds in zip(jobs, best_times(list(jobs.values()), SMALL_RUNS), strict=True):
        print_row(work, f"{seconds * 1000:.1f} ms", f"{seconds / (version + schemas):.2f}x")


def time_large(folder: Path, program: Path, scale: float, runs: int) -> None:
    print_head("Work", "Input", "Time", "Time of `cp`")
    for work, (model, suffix, check) in LARGE.items():
        for share in (0.1, 1):
            source = model.path(BUILD / "bench/inputs", scale * share)
            data = source.with_suffix(".data")
            bulk = data if data.exists() else source
            rounds = []
            for _ in range(runs):
                # A new folder, since an unlinked model would leave its weight files.
                with tempfile.TemporaryDirectory(dir=folder) as name:
                    copy_seconds = Job(["cp"], bulk, Path(name, "copy")).run()
                    Path(name, "copy").unlink()
                    ours = Job((program, "convert"), source, Path(name, f"out{suffix}"))
                    rounds.append((ours.run(), copy_seconds))
                    check(ours)
            seconds = (f"{min(times):.2f} s" for times in zip(*rounds, strict=True))
            print_row(work, f"{bulk.stat().st_size / MB:,.0f} MB", *seconds)


def main() -> None:
    arguments = new_parser(__doc__, "3 GB and 5 GB", runs=3).parse_args()
    program = arguments.graphport
    run_in_scratch_folder(lambda folder: time_small(folder, program))
    print()
    run_in_scratch_folder(
        lambda folder: time_large(folder, program, arguments.scale, arguments.runs)
    )


if __name__ == "__main__":
    main()
