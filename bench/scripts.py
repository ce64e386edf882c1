"""What the benchmark scripts share: flags, a scratch folder, and Markdown tables."""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cases import BUILD
from processes import BenchmarkError


def _positive(text: str) -> float:
    if float(text) <= 0:
        raise argparse.ArgumentTypeError("must be positive")
    return float(text)


def new_parser(description: str | None, sizes: str, runs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=_positive, default=1, help=f"factor on {sizes}")
    parser.add_argument(
        "--runs",
        type=int,
        choices=range(1, 1000),
        default=runs,
        metavar="N",
        help="report the best of this many",
    )
    parser.add_argument(
        "--graphport",
        type=lambda text: Path(text).resolve(),
        default=BUILD / "release/bin/graphport",
    )
    return parser


def run_in_scratch_folder(measure: Callable[[Path], None]) -> None:
    """Exits with status 1 if a program fails or its output is wrong."""
    (BUILD / "bench").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILD / "bench") as folder:
        try:
            measure(Path(folder))
        except BenchmarkError as error:
            sys.exit(str(error))


def cpu_seconds() -> float:
    """Of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_head(*titles: str) -> None:
    print_row(*titles)
    print_row(*["---"] * len(titles))


def against_target(figure: str, target: str, met: bool) -> str:
    return f"{figure} ({'meets' if met else '**misses**'} {target})"
