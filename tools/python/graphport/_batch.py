"""Converts a tree or a list of models."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from graphport import _core
from graphport._options import ConvertOptions, StrPath, as_paths
from graphport._report import Report

if TYPE_CHECKING:
    import distributed


def batch(
    inputs: StrPath | Iterable[StrPath],
    folder: StrPath,
    *,
    jobs: int | None = None,
    memory: int | None = None,
    report: StrPath | None = None,
    shard: str = "0/1",
    verify: bool = False,
    progress: Callable[[int, int], object] | None = None,
    client: "distributed.Client | None" = None,
    **options: Unpack[ConvertOptions],
) -> Report:
    """Converts folders and models into `folder`, in the format `to`. The same call resumes.

    A model that fails raises nothing: `ok` is then false, and `data` lists a record for each model.
    `progress` gets the number of models done, and of all. With a Dask `client`, its workers do the
    work in place of `jobs` cores and `memory` bytes; they must see the files under the same paths.
    """
    paths = as_paths(inputs)
    on_cluster = None
    if client is not None:
        from graphport._cluster import run_jobs

        # Workers have their own working directories.
        paths, folder = [Path(path).absolute() for path in paths], Path(folder).absolute()
        if "dump_passes" in options:
            options["dump_passes"] = Path(options["dump_passes"]).absolute()
        on_cluster = functools.partial(run_jobs, client, folder, options, verify, progress)
    settings = {
        "jobs": jobs or 0,
        "memory": memory or 0,
        "report": report or "",
        "shard": shard,
        "verify": verify,
    }
    return Report(*_core.run_batch(paths, folder, options, settings, progress, on_cluster))
