"""Measures the time and heap of whole processes."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MB = 10**6
_FIRST_HEAP_TRIED = 32 * MB
_MOST_HEAP = 2**14 * MB
_HEAP_PRECISION = 0.05


class BenchmarkError(Exception):
    """A program failed, or its output is wrong."""


@dataclass(frozen=True)
class Job:
    """A run of `program... source target options...`."""

    program: Sequence[str | Path]
    source: Path
    target: Path
    options: Sequence[str] = ()

    def run(self, wrapper: Sequence[str] = ()) -> float:
        """Returns the seconds from start to exit."""
        # Freeing the previous output is no part of the work.
        self.target.unlink(missing_ok=True)
        command = [*wrapper, *self.program, self.source, self.target, *self.options]
        start = time.perf_counter()
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise BenchmarkError(
                f"{' '.join(map(str, command))} ended with status {result.returncode}\n"
                + result.stderr.decode(errors="replace")
            )
        return seconds

    def fits(self, heap: int) -> bool:
        try:
            self.run(["prlimit", f"--data={heap}", "--core=0"])
        except BenchmarkError:
            return False
        return True


def best_times(jobs: Sequence[Job], runs: int) -> list[float]:
    """The jobs take turns, so that a change in the machine's load meets them all alike."""
    rounds = [[job.run() for job in jobs] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def smallest_heap(job: Job) -> int:
    """The smallest data limit, to within a few percent, under which the job succeeds."""
    low, high = 0, _FIRST_HEAP_TRIED
    while not job.fits(high):
        if high >= _MOST_HEAP:
            raise BenchmarkError(f"fails even with {high // MB} MB of heap")
        low, high = high, 2 * high
    while high - low > _HEAP_PRECISION * high:
        middle = (low + high) // 2
        low, high = (low, middle) if job.fits(middle) else (middle, high)
    return high
