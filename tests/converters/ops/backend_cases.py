"""ONNX's backend tests, taken through GE and back with every undeclared attribute removed.

Run it to see the outcomes: `PYTHONPATH=tests python backend_cases.py [--update] [REGEX]`.
"""

import argparse
import collections
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from support import read_ge, run, write_ge
from translation import ONNX_TEST_DATA, assert_same, check_compilable, remove_undeclared, session

REFUSALS = Path(__file__).with_name("backend_refusals.txt")
CASES = {path.parent.name: path.parent for path in sorted(ONNX_TEST_DATA.glob("*/*/model.onnx"))}


@dataclass
class Outcome:
    kind: str  # "passed", "refused", or "unrunnable" if ONNX Runtime fails on the original.
    reason: str = ""


def _load_value(path: Path, value_type: onnx.TypeProto):
    message, convert = {
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }.get(value_type.WhichOneof("value"), (onnx.TensorProto, numpy_helper.to_array))
    return convert(message.FromString(path.read_bytes()))


def _assert_expected(model: onnx.ModelProto, original: onnx.ModelProto, folder: Path):
    runner = session(model)
    constants = {tensor.name for tensor in original.graph.initializer}
    declared = [value for value in original.graph.input if value.name not in constants]
    data = folder / "test_data_set_0"
    inputs = [_load_value(data / f"input_{i}.pb", v.type) for i, v in enumerate(declared)]
    expected = [
        _load_value(data / f"output_{i}.pb", v.type) for i, v in enumerate(original.graph.output)
    ]
    feeds = {i.name: value for i, value in zip(runner.get_inputs(), inputs, strict=True)}
    is_half = any(isinstance(e, np.ndarray) and e.dtype == np.float16 for e in expected)
    assert_same(
        runner.run(None, feeds),
        expected,
        rtol=4e-3 if is_half else 1e-3,
        atol=1e-3 if is_half else 1e-5,
    )


def is_runnable(folder: Path) -> bool:
    original = onnx.load(folder / "model.onnx")
    try:
        _assert_expected(original, original, folder)
    except Exception:
        return False
    return True


def _refusal(source: Path, target: Path) -> str | None:
    result = run("convert", source, target)
    assert result.returncode in (0, 2), result.stderr
    lines = result.stderr.splitlines()
    return (
        re.sub(r" \(\d+ node.*?\): ", ": ", lines[len(lines) > 1]).strip()
        if result.returncode
        else None
    )


def try_case(folder: Path, scratch: Path) -> Outcome:
    """Asserts that whatever is not refused is valid, and right if ONNX Runtime can tell."""
    reason = _refusal(folder / "model.onnx", scratch / "middle.air")
    if reason is None:
        middle = read_ge(scratch / "middle.air")
        check_compilable(middle)
        reason = _refusal(
            write_ge(remove_undeclared(middle), scratch / "bare.air"), scratch / "back.onnx"
        )
    if reason is None:
        onnx.checker.check_model(scratch / "back.onnx", full_check=True)
    if not is_runnable(folder):
        return Outcome("unrunnable", reason or "")
    if reason is not None:
        return Outcome("refused", reason)
    _assert_expected(onnx.load(scratch / "back.onnx"), onnx.load(folder / "model.onnx"), folder)
    return Outcome("passed")


def listed_refusals() -> set[str]:
    return {line.split()[0] for line in REFUSALS.read_text().splitlines() if line[0] != "#"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--update", action="store_true", help=f"rewrite {REFUSALS.name}")
    arguments = parser.parse_args()
    outcomes = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in filter(re.compile(arguments.pattern).search, CASES):
            try:
                outcome = try_case(CASES[name], Path(scratch))
            except Exception as error:
                outcome = Outcome("WRONG", " ".join(repr(error).split())[:400])
            outcomes[name] = outcome
            if outcome.reason:
                print(name, outcome.kind, outcome.reason)
    print(dict(collections.Counter(outcome.kind for outcome in outcomes.values())))
    if arguments.update:
        header = "# The backend tests that ONNX Runtime passes and graphport refuses.\n"
        refused = [f"{n}  {o.reason}\n" for n, o in outcomes.items() if o.kind == "refused"]
        REFUSALS.write_text(header + "".join(refused))


if __name__ == "__main__":
    main()
