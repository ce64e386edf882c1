"""Runs clean-up passes through the command line."""

from pathlib import Path

import onnx

from support import convert, fails
from translation import assert_same, run_onnx

PASSES = [
    "inline-calls",
    "infer-shapes",
    "fold-constants",
    "fold-conditions",
    "remove-identities",
    "merge-common-subexpressions",
    "remove-dead-code",
]


def cleaned(model: onnx.ModelProto, folder: Path, *passes: str, inputs=None) -> onnx.ModelProto:
    """The result is valid, has the same interface, and computes the same for `inputs`."""
    onnx.save(model, folder / "in.onnx")
    flags = ["--passes", ",".join(passes)]
    result = onnx.load(convert(folder / "in.onnx", folder / "out.onnx", *flags))
    onnx.checker.check_model(result, full_check=True)
    assert [v.name for v in result.graph.output] == [v.name for v in model.graph.output]
    if model.ir_version >= 4:
        assert [v.name for v in result.graph.input] == [v.name for v in model.graph.input]
    if inputs is not None:
        assert_same(run_onnx(result, inputs), run_onnx(model, inputs))
    return result


def refusal(model: onnx.ModelProto, folder: Path, name: str) -> str:
    onnx.save(model, folder / "in.onnx")
    return fails(folder / "in.onnx", folder / "out.onnx", "--passes", name)


def operators(graph) -> list[str]:
    """The types of the nodes at every depth."""
    types = []
    for node in graph.node:
        types.append(node.op_type)
        for attribute in node.attribute:
            types += operators(attribute.g)
    return types
