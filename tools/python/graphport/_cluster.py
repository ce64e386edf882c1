"""Runs the jobs of a batch on a Dask cluster."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import distributed

from graphport import _core
from graphport._options import StrPath

if TYPE_CHECKING:
    from graphport._core import _Job


def _run_job(job: "_Job", folder: StrPath, options: Mapping[str, object], verify: bool) -> str:
    # Dask pickles functions by name, which those of an extension module do not allow.
    return _core.run_job(job, folder, options, verify)


def run_jobs(
    client: distributed.Client,
    folder: StrPath,
    options: Mapping[str, object],
    verify: bool,
    progress: Callable[[int, int], object] | None,
    jobs: list["_Job"],
    total: int,
) -> list[str]:
    """The report's line for each job. Dask itself repeats those of a worker that is lost.

    `total` also counts the models that are up to date.
    """
    lines: dict[int, str] = {}

    def run(indices: list[int]) -> list[int]:
        """Starts the largest first. Returns those on which Dask gave up, after several deaths."""
        futures = {
            client.submit(
                _run_job, jobs[i], folder, options, verify, pure=False, priority=jobs[i][2]
            ): i
            for i in sorted(indices, key=lambda i: -jobs[i][2])
        }
        suspects = []
        try:
            for future in distributed.as_completed(futures):
                try:
                    finish(futures[future], future.result())
                except distributed.KilledWorker:
                    suspects.append(futures[future])
        finally:
            client.cancel(list(futures))
        return sorted(suspects)

    def finish(index: int, line: str) -> None:
        lines[index] = line
        if progress is not None:
            progress(total - len(jobs) + len(lines), total)

    # A suspect may only have shared its workers with the model that killed them, so it runs alone.
    for index in run(list(range(len(jobs)))):
        if run([index]):
            finish(index, _core.fail_job(jobs[index], "each worker that converted it died"))
    return [lines[index] for index in range(len(jobs))]
