"""The peer for batches: two processes load and save each .onnx file of a tree with onnx-ir."""

import contextlib
import multiprocessing
import sys
from pathlib import Path

import onnx_ir


def convert(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    # It lacks a few element types, and a batch goes on after a bad file.
    with contextlib.suppress(onnx_ir.serde.SerdeError):
        onnx_ir.save(onnx_ir.load(source), target)


if __name__ == "__main__":
    sources, targets = map(Path, sys.argv[1:])
    jobs = [(path, targets / path.relative_to(sources)) for path in sources.rglob("*.onnx")]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.starmap(convert, jobs)
