"""The command line's own behaviour."""

import re

import pytest

from samples import add_weight, load, save
from support import convert, fails, run


def test_version():
    result = run("--version")
    assert result.returncode == 0
    assert re.fullmatch(r"graphport \d+\.\d+\.\d+\n", result.stdout)


@pytest.mark.parametrize("arguments", [["--help"], ["convert", "--help"]])
def test_help_has_examples(arguments):
    result = run(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Examples:\n  graphport convert " in result.stdout


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ([], "convert"),
        (["transmute"], "transmute"),
        (["convert", "in.onnx"], "OUT"),
        (["convert", "in.onnx", "out.onnx", "--weights", "heavy"], "external"),
    ],
)
def test_wrong_usage(arguments, hint):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert hint in result.stderr


def test_success_is_silent(tmp_path):
    result = run("convert", save(add_weight(), tmp_path / "in.onnx"), tmp_path / "out.onnx")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_content_decides_the_input_and_to_the_output(tmp_path):
    source = save(add_weight(), tmp_path / "binary.txt")
    text = convert(source, tmp_path / "text.air", "--to", "ONNX-text")
    assert text.read_text().startswith("ir_version: 10\n")
    assert load(convert(text, tmp_path / "OUT.ONNX")) == add_weight()


@pytest.mark.parametrize("name", ["out.bin", "out"])
def test_a_name_that_gives_no_format(name, tmp_path):
    assert "--to" in fails(save(add_weight(), tmp_path / "in.onnx"), tmp_path / name)
