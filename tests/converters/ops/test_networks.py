"""Whole networks: ONNX's light models with random weights, and the protein network's dumps."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from support import ROOT, convert, fails, read_ge, run
from translation import (
    ONNX_TEST_DATA,
    assert_same,
    check_compilable,
    ge_to_onnx,
    onnx_to_ge,
    random_array,
    run_onnx,
    session,
)

LIGHT_MODELS = sorted((ONNX_TEST_DATA / "light").glob("light_*.onnx"))
assert len(LIGHT_MODELS) == 9


def with_random_weights(model):
    """The light models fill their weights with one number, which would hide a wrong layout."""
    graph = model.graph
    random = np.random.default_rng(0)
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    variances = {node.input[4] for node in graph.node if node.op_type == "BatchNormalization"}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        name, shape = node.output[0], tensors[node.input[0]]
        values = random.random(shape, np.float32) - 0.5
        values = values * np.float32(4 / np.sqrt(np.prod(shape[1:]))) if len(shape) > 1 else values
        graph.initializer.append(
            numpy_helper.from_array(values + np.float32(name in variances), name)
        )
        graph.input.append(onnx.helper.make_tensor_value_info(name, 1, shape.tolist()))
        graph.node.remove(node)
    # A softmax over random weights may hide errors, so its input is compared too.
    if graph.node[-1].op_type == "Softmax":
        graph.output.add().CopyFrom(graph.output[0])
        graph.output[1].name = graph.node[-1].input[0]
    return model


@pytest.mark.parametrize("path", LIGHT_MODELS, ids=lambda path: path.stem)
def test_light_model_gives_the_same_outputs_after_ge(path, tmp_path):
    model = with_random_weights(onnx.load(path))
    onnx.save(model, tmp_path / "in.onnx")
    back = convert(convert(tmp_path / "in.onnx", tmp_path / "middle.air"), tmp_path / "back.onnx")
    onnx.checker.check_model(back, full_check=True)
    image = [random_array(1, 3, 224, 224)]
    expected = run_onnx(tmp_path / "in.onnx", image)
    assert np.isfinite(expected[-1]).all() and expected[-1].std() > 1e-3
    assert_same(run_onnx(back, image), expected, rtol=1e-3, atol=1e-4 * np.abs(expected[-1]).max())
    for file in tmp_path.iterdir():
        file.unlink()


@pytest.mark.parametrize("path", LIGHT_MODELS, ids=lambda path: path.stem)
def test_light_model_becomes_compilable_ge_with_static_shapes(path, tmp_path):
    model = onnx.load(path)
    middle = onnx_to_ge(model, tmp_path)
    assert (
        min(d for op in middle.graph[0].op for desc in op.output_desc for d in desc.shape.dim) > 0
    )
    back = ge_to_onnx(middle, tmp_path)
    constants = {tensor.name for tensor in model.graph.initializer}
    assert list(back.graph.input) == [i for i in model.graph.input if i.name not in constants]
    assert back.graph.output == model.graph.output
    assert [(o.domain, o.version) for o in back.opset_import] == [("", 9)]


def test_the_example_goes_to_ge_text_and_back(tmp_path):
    example = ROOT / "examples/tiny_cnn.textproto"
    middle = convert(example, tmp_path / "tiny.txt")
    check_compilable(read_ge(middle))
    image = [random_array(2, 1, 8, 8)]
    expected = run_onnx(onnx.load(example), image)
    assert_same(run_onnx(convert(middle, tmp_path / "back.onnx"), image), expected)


def protein_dump(reference_dir, stage):
    (path,) = (reference_dir / "corpus/protein_2020").glob(f"ge_proto_{stage:05}_*.txt")
    return path


@pytest.mark.parametrize("stage", [1, 2, 6, 7, 8, 10, 19, 20])
def test_protein_network_has_the_shapes_that_ge_inferred(stage, reference_dir, tmp_path):
    result = run("convert", protein_dump(reference_dir, stage), tmp_path / "protein.onnx")
    assert (result.returncode, result.stderr) == (
        0,
        "graphport: 50 absent weights became graph inputs\n",
    )
    model = onnx.load(tmp_path / "protein.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert len(session(model).get_inputs()) == 51

    del model.graph.value_info[:]
    model.graph.output[0].type.tensor_type.ClearField("shape")
    graph = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    inferred = {
        value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        for value in [*graph.input, *graph.value_info, *graph.output]
    }
    recorded = read_ge(protein_dump(reference_dir, 8)).graph[0].op
    assert inferred == {
        op.name: list(op.output_desc[0].shape.dim) for op in recorded if op.type != "NetOutput"
    }


@pytest.mark.parametrize("stage", [23, 24, 35])
def test_fused_protein_network_is_refused(stage, reference_dir, tmp_path):
    message = fails(protein_dump(reference_dir, stage), tmp_path / "protein.onnx")
    assert "Conv2D (25 nodes" in message and "earlier stage" in message
