"""Checks that a finished conversion wrote the right thing. Each raises BenchmarkError if not."""

import filecmp
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from processes import BenchmarkError, Job


def same_bytes(job: Job) -> None:
    if not filecmp.cmp(job.source, job.target, shallow=False):
        raise BenchmarkError(f"the output differs from {job.source}")


def same_onnx_message(job: Job) -> None:
    if onnx.load(job.source) != onnx.load(job.target):
        raise BenchmarkError(f"the output is another message than {job.source}")


def no_difference(job: Job) -> None:
    """For a model too large to run. graphport's own `diff` reads all the weights."""
    if subprocess.run(
        [job.program[0], "diff", job.source, job.target], capture_output=True
    ).returncode:
        raise BenchmarkError(f"graphport diff tells the output from {job.source}")


def same_results(job: Job) -> None:
    """Nothing here can run a GE model, so it is translated back and run as ONNX."""
    back = job.target.with_name("back.onnx")
    Job(job.program, job.target, back, job.options).run()
    expected, actual = _evaluate(job.source), _evaluate(back)
    tolerance = 1e-4 * np.abs(expected).max()
    if expected.shape != actual.shape or not np.allclose(actual, expected, atol=tolerance):
        raise BenchmarkError(f"translated back, the model gives {actual} and not {expected}")


def _evaluate(model: Path) -> NDArray[np.float32]:
    options = onnxruntime.SessionOptions()
    # For one run of a huge graph, these would cost far more than they save.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_reuse = options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    generator = np.random.default_rng(0)
    feeds = {x.name: generator.random(x.shape, dtype=np.float32) for x in session.get_inputs()}
    return np.asarray(session.run(None, feeds)[0], np.float32)
