"""Translates models through the command line, and judges the results by outside oracles."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from support import ROOT, convert, fails, ge_data, ge_model, ge_op, ge_output, read_ge, write_ge

ONNX_TEST_DATA = Path(onnx.__file__).parent / "backend/test/data"

PORT_NAME_ATTRIBUTES = {
    "_input_name_key",
    "_input_name_value",
    "_output_name_key",
    "_output_name_value",
    "_opt_input",
    "_parent_node_index",
}
VENDOR_ATTRIBUTES = {"allowzero", "auto_pad", "need_fusion", "output_shape"}
VALUE_FIELDS = {
    "int": "i",
    "float": "f",
    "bool": "b",
    "string": "s",
    "type": "dt",
    "tensor": "t",
    "rows": "list_list_int",
}

onnxruntime.set_default_logger_severity(4)


@dataclass
class Signature:
    inputs: list[str]
    outputs: list[str]
    kinds: dict[str, str]
    required: set[str]


@functools.cache
def signatures() -> dict[str, Signature]:
    table = {}
    for row in re.findall(
        r'^"(.*)",$', (ROOT / "converters/ops/ge_signatures.inc").read_text(), re.M
    ):
        name, inputs, outputs, attributes, _ = row.split("|")
        declared = re.findall(r"(\w+) ([^=;]+)(=[^;]*)?", attributes)
        kinds = {attribute: kind for kind, attribute, _ in declared}
        required = {attribute for _, attribute, default in declared if not default}
        table[name] = Signature(inputs.split(), outputs.split(), kinds, required)
    return table


def _check_ports(op, side: str, ports: list[str], count: int):
    names = [name.decode() for name in op.attr[f"_{side}_name_key"].list.s] if count else []
    slots = list(op.attr[f"_{side}_name_value"].list.i) if count else []
    assert sorted(slots) == list(range(count)), (op.name, side)
    in_order = "".join(f"{name} " for _, name in sorted(zip(slots, names, strict=True)))
    pattern = "".join(rf"({p[:-1]}\d+ )*" if p[-1] == "*" else f"{p.rstrip('?')} " for p in ports)
    assert re.fullmatch(pattern, in_order), (op.name, in_order)


def _check_op(op, producers):
    signature = signatures().get(op.type) or Signature(["__input*"], [], {}, set())
    assert op.type in signatures() or op.type == "NetOutput"
    assert op.has_out_attr
    assert signature.required <= set(op.attr), op.name
    for name, value in op.attr.items():
        field = value.WhichOneof("value")
        assert field != "list" or value.list.val_type, (op.name, name)
        if name in signature.kinds:
            assert field == VALUE_FIELDS.get(signature.kinds[name], "list"), (op.name, name)
        else:
            is_known = name in PORT_NAME_ATTRIBUTES | VENDOR_ATTRIBUTES | {"_parallel_group"}
            assert is_known or name.startswith("_graphport_"), (op.name, name)
    _check_ports(op, "input", signature.inputs, len(op.input_desc))
    _check_ports(op, "output", signature.outputs, len(op.output_desc))
    assert all(desc.dtype and desc.layout for desc in op.output_desc), op.name
    for source, desc in zip(op.input, op.input_desc, strict=False):
        if source:
            name, output = source.rsplit(":", 1)
            assert desc.layout and desc.dtype == producers[name].output_desc[int(output)].dtype


def check_compilable(model):
    """Asserts what GE's compiler needs, beyond what its loader does."""
    for graph in model.graph:
        producers = {op.name: op for op in graph.op}
        assert len(producers) == len(graph.op)
        indices = [op.attr["index"].i for op in graph.op if op.type == "Data"]
        assert sorted(indices) == list(range(len(indices)))
        assert [op.type for op in graph.op].count("NetOutput") == 1
        for op in graph.op:
            _check_op(op, producers)


def remove_undeclared(model):
    """Leaves only what GE's signatures declare, so that nothing else can carry the meaning."""

    def keep_only(attributes, is_kept):
        for name in [name for name in attributes if not is_kept(name)]:
            del attributes[name]

    for graph in model.graph:
        graph.attr.clear()
        for op in graph.op:
            declared = signatures()[op.type].kinds if op.type != "NetOutput" else {}
            keep_only(op.attr, (set(declared) | PORT_NAME_ATTRIBUTES).__contains__)
            for desc in [*op.input_desc, *op.output_desc]:
                keep_only(desc.attr, lambda name: not name.startswith("_graphport"))
    return model


def session(model) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model if isinstance(model, Path) else model.SerializeToString()
    return onnxruntime.InferenceSession(source, options)


def run_onnx(model, inputs: list) -> list:
    """The outputs for inputs in the model's order."""
    runner = session(model)
    return runner.run(None, {i.name: v for i, v in zip(runner.get_inputs(), inputs, strict=True)})


def assert_same(actual, expected, rtol=1e-4, atol=1e-5):
    """Compares arrays, or lists of them, in type, shape and value."""
    if isinstance(expected, list | tuple):
        assert len(actual) == len(expected)
        for a, e in zip(actual, expected, strict=True):
            assert_same(a, e, rtol, atol)
    elif expected is None:
        assert actual is None
    else:
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "fc":
            np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol)
        else:
            np.testing.assert_array_equal(actual, expected)


def ge_to_onnx(model, folder: Path, *flags) -> onnx.ModelProto:
    """Translates a GE model. The result has passed ONNX's full checker."""
    result = onnx.load(convert(write_ge(model, folder / "in.air"), folder / "out.onnx", *flags))
    onnx.checker.check_model(result, full_check=True)
    return result


def ge_refusal(model, folder: Path, *flags) -> str:
    return fails(write_ge(model, folder / "in.air"), folder / "out.onnx", *flags)


def onnx_to_ge(model: onnx.ModelProto, folder: Path, *flags):
    """Translates an ONNX model. The result has passed `check_compilable`."""
    onnx.save(model, folder / "in.onnx")
    result = read_ge(convert(folder / "in.onnx", folder / "out.air", *flags))
    check_compilable(result)
    return result


def onnx_refusal(model: onnx.ModelProto, folder: Path, *flags) -> str:
    onnx.save(model, folder / "in.onnx")
    return fails(folder / "in.onnx", folder / "out.air", *flags)


def assert_survives(model: onnx.ModelProto, inputs: list, folder: Path, **tolerance):
    """Asserts that the model computes the same after GE, and returns the GE model."""
    middle = onnx_to_ge(model, folder)
    bare = type(middle)()
    bare.CopyFrom(middle)
    expected = run_onnx(model, inputs)
    for version in (middle, remove_undeclared(bare)):
        assert_same(run_onnx(ge_to_onnx(version, folder), inputs), expected, **tolerance)
    return middle


def onnx_model(text: str, opset: int = 21, **initializers: np.ndarray) -> onnx.ModelProto:
    """From ONNX's own syntax: "g (float[N] x) => (float[N] y) { y = Relu(x) }"."""
    version = helper.find_min_ir_version_for([helper.make_opsetid("", min(max(opset, 9), 25))])
    header = f'<ir_version: {version}, opset_import: ["": {opset}]>'
    model = onnx.parser.parse_model(text if text.lstrip().startswith("<") else header + text)
    model.graph.initializer.extend(numpy_helper.from_array(v, k) for k, v in initializers.items())
    return model


def ge_node_model(op_type: str, *inputs, outputs=1, used=None, **attributes):
    """One GE operator. An input is an array (Data), `(array, layout)`, an OpDef or None.

    `outputs` is a count or descriptors, and `used` lists those that are results.
    """
    sources, names, index = [], [], 0
    for slot, item in enumerate(inputs):
        if isinstance(item, np.ndarray | tuple):
            array, layout = item if isinstance(item, tuple) else (item, "ND")
            item = ge_data(f"in{slot}", array.shape, array.dtype, index, layout)
            index += 1
        sources += [] if item is None else [item]
        names.append("" if item is None else f"{item.name}:0")
    node = ge_op("node", op_type, names, outputs, **attributes)
    results = [f"node:{i}" for i in (range(len(node.output_desc)) if used is None else used)]
    return ge_model(*sources, node, ge_output(*results))


def run_ge_node(folder: Path, op_type: str, *inputs, **options) -> list:
    """The results of `ge_node_model`, translated and run."""
    arrays = [
        i[0] if isinstance(i, tuple) else i for i in inputs if isinstance(i, np.ndarray | tuple)
    ]
    return run_onnx(ge_to_onnx(ge_node_model(op_type, *inputs, **options), folder), arrays)


def random_array(*shape: int, dtype=np.float32, seed: int = 0) -> np.ndarray:
    return np.asarray(np.random.default_rng([seed, *shape]).standard_normal(shape)).astype(dtype)
