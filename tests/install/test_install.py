"""Installs graphport in each way, and converts a model with it outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from support import GRAPHPORT, ROOT, convert

MODEL = ROOT / "examples/tiny_cnn.textproto"
CONSUMER = Path(__file__).parent / "consumer"


def call(*command, **options) -> str:
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_converts(command, folder, **options):
    call(*command, MODEL, "installed.air", cwd=folder, **options)
    expected = convert(MODEL, folder / "expected.air")
    assert (folder / "installed.air").read_bytes() == expected.read_bytes()


@pytest.fixture
def repository(tmp_path) -> str:
    """The URL of a repository with the checkout's present files, committed or not."""
    folder = tmp_path / "repository"
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    call(*git, "init", "--initial-branch", "main")
    call(*git, "add", ".")
    call(*git, "commit", "--no-gpg-sign", "--message", "Snapshot")
    return folder.as_uri()


def test_the_archive_runs_anywhere_with_an_empty_environment(tmp_path):
    archive = Path(call(sys.executable, ROOT / "cmake/package.py", GRAPHPORT, tmp_path).strip())
    assert re.fullmatch(r"graphport-\d+\.\d+\.\d+-linux-\w+\.tar\.gz", archive.name)
    with tarfile.open(archive) as file:
        file.extractall(tmp_path / "some place", filter="data")
    (folder,) = (tmp_path / "some place").iterdir()
    program = folder / "bin/graphport"

    assert_converts([program, "convert"], tmp_path, env={})
    loads = subprocess.run(
        [program, "verify", MODEL, tmp_path / "installed.air"],
        env={"LD_DEBUG": "libs"},
        capture_output=True,
        text=True,
    )
    assert loads.returncode == 0
    assert f"calling init: {folder}/bin/../lib/libonnxruntime" in loads.stderr
    assert sys.prefix not in loads.stderr

    for name in ("libonnx", "libprotobuf", "libabseil", "libstdcxx", "onnxruntime-cpp", "cli11"):
        assert any((folder / "licenses" / name).iterdir())


def configure(folder, *definitions):
    call("cmake", "-S", CONSUMER, "-B", folder, "-G", "Ninja", *(f"-D{d}" for d in definitions))


def test_find_package_after_the_installation_has_moved(tmp_path):
    call("cmake", "--install", GRAPHPORT.parent.parent, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "prefix")
    assert_converts([prefix / "bin/graphport", "convert"], tmp_path, env={})
    configure(tmp_path / "build", f"graphport_ROOT={prefix}")
    call("cmake", "--build", tmp_path / "build")
    assert_converts([tmp_path / "build/consumer"], tmp_path)


def test_fetch_content_adds_no_tests_or_benchmarks(repository, tmp_path):
    configure(tmp_path / "build", f"GRAPHPORT_URL={repository}")
    targets = call("ninja", "-C", tmp_path / "build", "-t", "targets", "all")
    assert "graphport_tools" in targets
    assert not re.search(r"graphport-build/(tests|bench|examples)/", targets)


@pytest.mark.compiles_everything
def test_fetch_content_builds(repository, tmp_path):
    configure(tmp_path / "build", f"GRAPHPORT_URL={repository}")
    call("cmake", "--build", tmp_path / "build", "--target", "consumer")
    assert_converts([tmp_path / "build/consumer"], tmp_path)


USER_PROGRAM = """
import sys
import {first}, {second}, numpy, onnxruntime
assert graphport.__file__.startswith(sys.prefix)
model = graphport.load(sys.argv[1])
graphport.save(model, sys.argv[2])
back = graphport.to_onnx(graphport.load(sys.argv[2]))
onnx.checker.check_model(back, full_check=True)
session = onnxruntime.InferenceSession(back.SerializeToString())
(image,) = session.get_inputs()
session.run(None, {{image.name: numpy.ones([1, *image.shape[1:]], "float32")}})
assert graphport.verify(model, graphport.from_onnx(back)).ok
"""


def assert_pip_installs(requirement, folder):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder / "venv")
    python = folder / "venv/bin/python"
    flags = ["--no-build-isolation", "--no-index"]
    call(python, "-m", "pip", "install", *flags, requirement, cwd=folder, env=environment)
    assert_converts([folder / "venv/bin/graphport", "convert"], folder, env={})
    for first, second in (("onnx", "graphport"), ("graphport", "onnx")):
        program = USER_PROGRAM.format(first=first, second=second)
        assert_converts([python, "-c", program], folder, env=environment)
    (package,) = folder.glob("venv/lib/python3.??/site-packages/graphport")
    assert {"py.typed", "_core.pyi"} <= {file.name for file in package.iterdir()}


def test_a_wheel(tmp_path):
    flags = ["--no-build-isolation", "--no-deps", "--wheel-dir", tmp_path]
    call(sys.executable, "-m", "pip", "wheel", *flags, ROOT)
    (wheel,) = tmp_path.glob("graphport-*.whl")
    assert_pip_installs(wheel, tmp_path)


@pytest.mark.compiles_everything
def test_pip_from_git(repository, tmp_path):
    assert_pip_installs(f"git+{repository}", tmp_path)
