"""Runs the command line, and reads and builds GE models with Python's own protobuf."""

import functools
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

ROOT = Path(__file__).resolve().parent.parent
GRAPHPORT = Path(os.environ.get("GRAPHPORT", ROOT / "build/release/bin/graphport")).resolve()


def run(*arguments, **options) -> subprocess.CompletedProcess:
    """Runs graphport. `options` go to subprocess.run."""
    return subprocess.run(
        [GRAPHPORT, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="backslashreplace",
        **{"timeout": 300, **options},
    )


def convert(source, target, *flags, **options) -> Path:
    """Asserts that the conversion succeeds, and returns `target`."""
    result = run("convert", source, target, *flags, **options)
    assert result.returncode == 0, result.stderr
    return Path(target)


def fails(source, target, *flags, **options) -> str:
    """Asserts that the conversion ends with an error, and returns the message."""
    result = run("convert", source, target, *flags, **options)
    assert result.returncode == 2, (result.returncode, result.stderr)
    return result.stderr


def carry(source, target, *flags, **options) -> Path:
    """`convert` without translation."""
    return convert(source, target, "--translate", "none", *flags, **options)


@functools.cache
def _ge_pool() -> descriptor_pool.DescriptorPool:
    with tempfile.TemporaryDirectory() as folder:
        compiled = Path(folder, "ge.desc")
        subprocess.run(
            ["protoc", f"-I{ROOT / 'converters/wire'}", f"-o{compiled}", "ge.proto"], check=True
        )
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes())
    pool = descriptor_pool.DescriptorPool()
    pool.Add(files.file[0])
    return pool


def ge_class(name: str):
    """The class of a message of ge.proto, such as "ModelDef"."""
    return message_factory.GetMessageClass(_ge_pool().FindMessageTypeByName(f"ge.proto.{name}"))


def parse_ge(text: str, message: str = "ModelDef"):
    return text_format.Parse(text, ge_class(message)())


def read_ge(path: Path):
    """The ModelDef in a .air file or a text file."""
    if path.suffix == ".air":
        return ge_class("ModelDef").FromString(path.read_bytes())
    return parse_ge(path.read_text())


def write_ge(message, path: Path) -> Path:
    if path.suffix == ".air":
        path.write_bytes(message.SerializeToString(deterministic=True))
    else:
        path.write_text(text_format.MessageToString(message))
    return path


def ge_ops(model, graph: int = 0) -> dict:
    """The operators of one graph, by name."""
    return {op.name: op for op in model.graph[graph].op}


def ge_desc(shape: Sequence[int] = (), dtype="float32", layout: str = "ND", **attributes):
    """A TensorDescriptor. `dtype` is numpy's, or a name such as "DT_BF16"."""
    if not str(dtype).startswith("DT_"):
        name = np.dtype(dtype).name
        dtype = "DT_" + {"float32": "FLOAT", "float64": "DOUBLE"}.get(name, name.upper())
    return ge_class("TensorDescriptor")(
        dtype=dtype, shape={"dim": shape}, layout=layout, attr=_ge_attributes(attributes)
    )


def ge_attribute(value):
    """The AttrDef for a Python value, a numpy array, a descriptor or the fields in a dict."""
    attribute = ge_class("AttrDef")
    if isinstance(value, attribute):
        return value
    if isinstance(value, dict):
        return attribute(**value)
    if isinstance(value, ge_class("TensorDescriptor")):
        return attribute(td=value)
    if isinstance(value, np.ndarray):
        return attribute(t={"desc": ge_desc(value.shape, value.dtype), "data": value.tobytes()})
    is_list = isinstance(value, list | tuple)
    items = [v.encode() if isinstance(v, str) else v for v in (value if is_list else [value])]
    kinds = {bool: ("b", "BOOL"), int: ("i", "INT"), float: ("f", "FLOAT"), bytes: ("s", "STRING")}
    field, kind = kinds[type(items[0]) if items else int]
    if is_list:
        return attribute(list={field: items, "val_type": f"VT_LIST_{kind}"})
    return attribute(**{field: items[0]})


def _ge_attributes(values: dict) -> dict:
    return {name: ge_attribute(value) for name, value in values.items()}


def ge_op(name, op_type, inputs=(), outputs=1, *, input_descs=None, subgraphs=(), **attributes):
    """An OpDef. `inputs` are GE's strings ("x:0", "x:-1", ""); `outputs` a count or descriptors.

    Without `input_descs`, `ge_graph` copies each from the producer.
    """
    return ge_class("OpDef")(
        name=name,
        type=op_type,
        input=inputs,
        attr=_ge_attributes(attributes),
        input_desc=input_descs,
        output_desc=[ge_desc()] * outputs if isinstance(outputs, int) else outputs,
        subgraph_name=subgraphs,
        has_out_attr=True,
    )


def ge_data(name, shape: Sequence[int] = (), dtype="float32", index=0, layout="ND", **attributes):
    desc = ge_desc(shape, dtype, layout)
    return ge_op(name, "Data", [""], [desc], input_descs=[desc], index=index, **attributes)


def ge_const(name, array: np.ndarray, **attributes):
    return ge_op(name, "Const", [], [ge_desc(array.shape, array.dtype)], value=array, **attributes)


def ge_output(*inputs, name="Node_Output"):
    return ge_op(name, "NetOutput", inputs, 0)


def ge_graph(*ops, name="main"):
    graph = ge_class("GraphDef")(name=name, op=ops)
    outputs = {f"{op.name}:{i}": desc for op in ops for i, desc in enumerate(op.output_desc)}
    for op in graph.op:
        if not op.input_desc:
            slots = [source for source in op.input if not source.endswith(":-1")]
            op.input_desc.extend(outputs.get(source, ge_desc()) for source in slots)
    return graph


def ge_model(*ops, subgraphs=()):
    """A ModelDef whose root graph has `ops`. `subgraphs` come from `ge_graph`."""
    return ge_class("ModelDef")(graph=[ge_graph(*ops), *subgraphs])
