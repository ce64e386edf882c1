"""Reads TorchAir's .pbtxt, and names the files that are not models."""

import io
import json
import zipfile

import numpy as np
import onnxruntime
import pytest
from google.protobuf import json_format

from support import (
    carry,
    convert,
    fails,
    ge_const,
    ge_data,
    ge_desc,
    ge_model,
    ge_op,
    ge_output,
    read_ge,
)

BIAS = np.array([1.5, -2, 3], np.float32)


def sample():
    model = ge_model(
        ge_data("x", [3]),
        ge_const("a:b", BIAS, _readable_value='it\'s "π"\n\\'),
        ge_op("sum", "Add", ["x:0", "a:b:0"], [ge_desc([3])]),
        ge_output("sum:0", "x:-1"),
    )
    model.graph[0].name = ""
    return model


def as_pbtxt(model, prefix="") -> str:
    def attribute(key, message):
        literal = repr(str(message).encode())[1:]
        return f'  attr {{\n    key: "{key}"\n    value {{ s: {prefix}{literal} }}\n  }}\n'

    text = ""
    for op in model.graph[0].op:
        text += f'node {{\n  name: "{op.name}"\n  op: "{op.type}"\n'
        for source in op.input:
            text += f'  input: "{"^" + source[:-3] if source.endswith(":-1") else source}"\n'
        text += "".join(attribute(key, value) for key, value in op.attr.items())
        text += "".join(attribute("[i]x", desc) for desc in op.input_desc)
        text += "".join(attribute("[o]y", desc) for desc in op.output_desc)
        text += "}\n"
    return text


@pytest.mark.parametrize(
    "save",
    [
        as_pbtxt,
        lambda model: as_pbtxt(model, prefix="b"),
        lambda model: "\ufeff# exported\r\n" + as_pbtxt(model).replace("\n", "\r\n"),
    ],
    ids=["plain", "bytes literals", "Windows"],
)
def test_nodes_edges_attributes_and_descriptors_come_back(save, tmp_path):
    (tmp_path / "dynamo.pbtxt").write_bytes(save(sample()).encode())
    assert read_ge(carry(tmp_path / "dynamo.pbtxt", tmp_path / "out.air")) == sample()


def test_it_translates_and_runs(tmp_path):
    (tmp_path / "dynamo.pbtxt").write_text(as_pbtxt(sample()))
    session = onnxruntime.InferenceSession(convert(tmp_path / "dynamo.pbtxt", tmp_path / "a.onnx"))
    np.testing.assert_array_equal(session.run(None, {"x": BIAS})[0], 2 * BIAS)


def archive(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        for name in names:
            file.writestr(name, "{}")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b'node { op: "A" attr { key: "T" value { type: DT_FLOAT } } }',
            "1:40: TorchAir writes no",
        ),
        (b'node { op: "A" input: "x" }', "looks like a TensorFlow graph"),
        (b'node { op: "A"\n attr { key: "k" value { s: "i: x" } } }', '2:7: the value of "k"'),
        (b'node { op: "A" input: "x:0"', 'expected "}", found the end'),
        (b'graph("main"):\n  %x : [#users=1] = Node[type=Data]\n', "ge_readable listing"),
        (b'\xef\xbb\xbfgraph("main"):\r\n', "use the ge_proto_*.txt dump"),
        (json_format.MessageToJson(sample()).encode(), "use the .om that it was printed from"),
        (json.dumps({"hidden_size": 8}).encode(), "this is JSON, not a model"),
        (archive("model/manifest.json"), "this is a .om2 package"),
        (archive("notes.txt"), "this is a ZIP archive"),
    ],
    ids=range(10),
)
def test_other_and_broken_files_say_what_they_are(content, message, tmp_path):
    (tmp_path / "input").write_bytes(content)
    assert message in fails(tmp_path / "input", tmp_path / "out.air")
