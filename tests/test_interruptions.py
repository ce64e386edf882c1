"""Whatever happens to a command, each output is a whole model with its own weights."""

import os
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.helper import make_node

from samples import files_in, info, onnx_model, save
from support import GRAPHPORT, convert, run

COUNT = 1 << 16
EXTERNAL = "--weights external"
WRITERS = [
    f"convert in/m.onnx out/m.onnx {EXTERNAL}",
    f"convert in/m.onnx out/m.air {EXTERNAL}",
    f"extract in/m.onnx out/m.onnx --outputs y {EXTERNAL}",
    f"split in/m.onnx out --parts 2 {EXTERNAL}",
    f"split in/m.onnx out --parts 2 --to air {EXTERNAL}",
    f"merge parts out/m.onnx {EXTERNAL}",
    f"tune in/m.onnx out/m.onnx --command 'cp {{in}} {{out}}' --work work {EXTERNAL}",
    f"batch in out --to air {EXTERNAL}",
]


def two_weights(value: float, count: int = COUNT):
    weights = [numpy_helper.from_array(np.full(count, value, np.float32), name) for name in "ab"]
    nodes = [make_node("Add", ["x", "a"], ["t"]), make_node("Mul", ["t", "b"], ["y"])]
    return onnx_model(nodes, [info("x", [count])], [info("y", [count])], weights)


def prepare(folder, model):
    for name in ["in", "out"]:
        (folder / name).mkdir(exist_ok=True)
    save(model, folder / "in/m.onnx")
    assert run("split", "in/m.onnx", "parts", "--parts", 2, cwd=folder).returncode == 0


def with_external_data(folder):
    source = folder / "m.onnx"
    onnx.save(two_weights(1), source, save_as_external_data=True, location="w.bin")
    return source


def models_in(folder):
    return {name: data for name, data in files_in(folder).items() if ".graphport-batch" not in name}


@pytest.mark.parametrize("command", WRITERS)
def test_a_full_disk_changes_nothing(command, tmp_path):
    prepare(tmp_path, two_weights(1, 64))
    assert run(*shlex.split(command), cwd=tmp_path).returncode == 0
    before = models_in(tmp_path / "out")
    prepare(tmp_path, two_weights(2))
    result = run(
        *shlex.split(command),
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (COUNT, COUNT)),
    )
    assert result.returncode in ([1] if command.startswith("batch") else [2])
    assert "File too large" in result.stdout + result.stderr
    assert models_in(tmp_path / "out") == before


@pytest.mark.parametrize(
    "command",
    [
        "convert in/m.onnx /dev/stdout --to onnx",
        "convert in/m.onnx /dev/stdout --to ge-text",
        "extract in/m.onnx /dev/stdout --to onnx --outputs y",
        "merge parts /dev/stdout --to onnx",
        "info in/m.onnx",
        "find in/m.onnx --json",
    ],
)
def test_a_closed_pipe_is_an_error(command, tmp_path):
    prepare(tmp_path, two_weights(1))
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        result = subprocess.run(
            [GRAPHPORT, *command.split()], cwd=tmp_path, stdout=pipe, stderr=subprocess.PIPE
        )
    assert result.returncode == 2
    assert b"cannot write" in result.stderr


@pytest.mark.parametrize("suffix", [".onnx", ".air"])
def test_a_kill_at_each_step_leaves_the_old_or_the_new_model(suffix, tmp_path):
    """It is killed as soon as it has added so many files to the folder."""
    sources = [save(two_weights(value, 16 * COUNT), tmp_path / f"{value}.onnx") for value in [1, 2]]
    inline = [convert(source, tmp_path / f"inline{suffix}").read_bytes() for source in sources]
    for added in range(5):
        folder = tmp_path / f"out{added}"
        folder.mkdir()
        target = convert(sources[0], folder / f"m{suffix}", *EXTERNAL.split())
        before = names_below(folder)
        with subprocess.Popen([GRAPHPORT, "convert", sources[1], target, *EXTERNAL.split()]) as job:
            while job.poll() is None and len(names_below(folder) - before) < added:
                pass
            job.kill()
        assert convert(target, tmp_path / f"back{suffix}").read_bytes() in inline


def names_below(folder):
    """Unlike rglob, this bears folders that vanish."""
    return {
        Path(place, name) for place, folders, files in os.walk(folder) for name in folders + files
    }


CHANGES = {
    "cut by a byte": ("os.truncate(path, os.path.getsize(path) - 1)", "shrank"),
    "emptied": ("os.truncate(path, 0)", "shrank"),
    "rewritten": ("open(path, 'r+b').write(b'other'); os.utime(path, (1, 1))", "was rewritten"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_weights_that_change_during_tuning_reach_no_output(change, tmp_path):
    code, cause = CHANGES[change]
    source, target = with_external_data(tmp_path), tmp_path / "out.onnx"
    target.write_text("precious")
    tuner = tmp_path / "tuner.py"
    tuner.write_text(f"import os, shutil, sys\nshutil.copy(*sys.argv[1:])\npath = 'w.bin'\n{code}")
    command = shlex.join([sys.executable, str(tuner), "{in}", "{out}"])
    result = run("tune", source, target, "--parts", 1, "--command", command, cwd=tmp_path)
    assert result.returncode == 2
    assert cause in result.stderr
    assert target.read_text() == "precious"


@pytest.mark.parametrize(
    "command", ["convert --to onnx", "convert --to ge-text", "extract --to air --outputs y"]
)
@pytest.mark.parametrize("change", CHANGES)
def test_weights_that_change_while_they_are_written_are_reported(change, command, tmp_path):
    code, cause = CHANGES[change]
    name, *flags = command.split()
    arguments = [GRAPHPORT, name, with_external_data(tmp_path), "/dev/stdout", *flags]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.read(1)  # The rest does not fit in the pipe, so it waits.
        exec(code, {"os": os, "path": tmp_path / "w.bin"})
        message = job.communicate()[1].decode()
    assert job.returncode == 2
    assert cause in message
