"""Reads .om files that the tests pack themselves, and those of the corpus."""

import random
import struct

import numpy as np
import pytest

from support import (
    carry,
    fails,
    ge_attribute,
    ge_class,
    ge_const,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    read_ge,
    run,
)

DEFINITION, WEIGHTS, KERNELS, SUBMODEL = 0, 1, 3, 7
BIAS = np.array([1.5, -2, 3], np.float32)


def pack(*blocks, wide=False, version=None, **header_bytes) -> bytes:
    """Each block is a list of (partition type, bytes or message)."""
    body = b""
    for block in blocks:
        parts = [(t, p if isinstance(p, bytes) else p.SerializeToString()) for t, p in block]
        body += struct.pack("<I4x" if wide else "<I", len(parts))
        offset = 0
        for kind, content in parts:
            body += struct.pack("<I4xQQ" if wide else "<III", kind, offset, len(content))
            offset += len(content)
        body += b"".join(content for _, content in parts)
    header = bytearray(256)
    version = version or (2 if len(blocks) > 1 else 1)
    struct.pack_into("<4sII", header, 0, b"IMOD", 256, version << 28)
    struct.pack_into("<Q" if wide else "<I", header, 184 if wide else 76, len(body))
    header[156:160] = struct.pack("<I", len(blocks)) if version == 2 else b"1.11"
    for name, value in header_bytes.items():
        header[{"encrypted": 80, "kind": 82}[name]] = value
    return bytes(header) + body


def stored_const(name, array, offset):
    op = ge_const(name, array)
    tensor = op.attr["value"].t
    tensor.data = b""
    tensor.desc.data_offset, tensor.desc.weight_size = offset, array.nbytes
    return op


def adder(offset=8):
    return ge_model(
        ge_data("x", [3]),
        stored_const("bias", BIAS, offset),
        ge_op("sum", "Add", ["x:0", "bias:0"], [ge_desc([3])]),
        ge_output("sum:0"),
    )


def adder_block(model=None):
    weights = b"\xff" * 8 + BIAS.tobytes()
    return [(KERNELS, b"code"), (WEIGHTS, weights), (DEFINITION, model or adder())]


def read(content, tmp_path):
    (tmp_path / "model.om").write_bytes(content)
    return read_ge(carry(tmp_path / "model.om", tmp_path / "out.air"))


def refusal(content, tmp_path):
    (tmp_path / "model.om").write_bytes(content)
    message = fails(tmp_path / "model.om", tmp_path / "out.air")
    assert not (tmp_path / "out.air").exists()
    return message


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("version", [1, 2])
def test_graph_and_weights_are_read_from_either_table(wide, version, tmp_path):
    expected = adder()
    ge_ops(expected)["bias"].attr["value"].t.data = BIAS.tobytes()
    assert read(pack(adder_block(), wide=wide, version=version), tmp_path) == expected


def test_data_in_the_graph_wins_over_the_partition(tmp_path):
    model = adder()
    ge_ops(model)["bias"].attr["value"].t.data = (BIAS * 2).tobytes()
    assert read(pack(adder_block(model)), tmp_path) == model


def test_compiled_subgraphs_replace_their_namesakes_and_keep_their_own_weights(tmp_path):
    def body(*ops):
        return ge_graph(*ops, ge_output(f"{ops[-1].name}:0"), name="body")

    root = ge_model(
        stored_const("bias", BIAS, 0),
        ge_op("call", "PartitionedCall", subgraphs=["body"]),
        subgraphs=[body(stored_const("uncompiled", BIAS, 4096))],
    )
    compiled = ge_class("ModelDef")(graph=[body(stored_const("inner", BIAS, 0))])
    blocks = [
        [(DEFINITION, root), (WEIGHTS, BIAS.tobytes())],
        [(DEFINITION, compiled), (WEIGHTS, (-BIAS).tobytes())],
    ]
    model = read(pack(*blocks, wide=True), tmp_path)
    assert [graph.name for graph in model.graph] == ["main", "body"]
    assert ge_ops(model)["bias"].attr["value"].t.data == BIAS.tobytes()
    assert ge_ops(model, 1)["inner"].attr["value"].t.data == (-BIAS).tobytes()
    (tmp_path / "out.air").unlink()
    assert "graph named 'body'" in refusal(pack(*blocks, blocks[1]), tmp_path)


def submodel(content):
    return ge_class("AttributeDef")(bt=content).SerializeToString().replace(b"\x2a", b"\x1a", 1)


def test_a_flow_model_gives_the_graphs_of_its_submodels(tmp_path):
    flow = ge_class("ModelDef")(graph=[ge_graph(ge_op("node", "FlowNode"), name="flow")])
    parts = [(SUBMODEL, submodel(pack(adder_block()))), (SUBMODEL, submodel(b"a function"))]
    model = read(pack([(DEFINITION, flow), *parts], wide=True, kind=3), tmp_path)
    assert [graph.name for graph in model.graph] == ["flow", "main"]
    assert ge_ops(model, 1)["bias"].attr["value"].t.data == BIAS.tobytes()


def test_file_constants_are_found_in_the_weight_folder(tmp_path):
    (tmp_path / "weight").mkdir()
    (tmp_path / "weight/weight_1f").write_bytes(BIAS.tobytes())
    op = ge_op("w", "FileConstant", [], [ge_desc([3])], shape=[3], dtype=0, location="weight_1f")
    (tmp_path / "model.om").write_bytes(pack([(DEFINITION, ge_model(op, ge_output("w:0")))]))
    model = read_ge(carry(tmp_path / "model.om", tmp_path / "out.air", "--weights", "inline"))
    assert ge_ops(model)["w"].attr["value"].t.data == BIAS.tobytes()


def key_of(number):
    digits = [number % 127] + ([number // 127] if number >= 127 else [])
    return "\0" + "".join(chr(digit + 1) for digit in digits)


def compress(model):
    """Hides every attribute of nodes and descriptors, behind two-digit keys too."""
    names, has_strings, strings = [f"unused{i}" for i in range(125)], [False] * 125, []

    def number_of(text):
        strings.append(text)
        return len(strings) - 1

    def hide(attributes):
        for name in list(attributes):
            value = ge_class("AttrDef")()
            value.CopyFrom(attributes[name])
            del attributes[name]
            key = key_of(len(names))
            names.append(name)
            has_strings.append(value.HasField("s") or bool(value.list.s))
            if value.HasField("s"):
                value = ge_attribute(number_of(value.s))
            elif value.list.s:
                value = ge_attribute([number_of(text) for text in value.list.s])
            elif value.HasField("t"):
                hide(value.t.desc.attr)
            attributes[key].CopyFrom(value)

    for op in model.graph[0].op:
        for owner in (op, *op.input_desc, *op.output_desc):
            hide(owner.attr)
    tables = {
        "om_compress_version": 1,
        "attr_name_enum": names,
        "attrs_use_string_value": has_strings,
        "attr_value_enum": strings,
    }
    for name, value in tables.items():
        model.attr[name].CopyFrom(ge_attribute(value))
    return model


def annotated():
    model = adder()
    ops = ge_ops(model)
    for name, value in {"mode": "fast", "tags": ["a", "", "b"], "axes": [1, 0], "n": 0}.items():
        for owner in (ops["sum"], ops["sum"].input_desc[1], ops["bias"].attr["value"].t.desc):
            owner.attr[name].CopyFrom(ge_attribute(value))
    return model


def test_compressed_names_and_values_are_expanded(tmp_path):
    expected = read(pack(adder_block(annotated())), tmp_path)
    assert read(pack(adder_block(compress(annotated()))), tmp_path) == expected


def test_an_ordinary_attribute_wins_over_its_compressed_copy(tmp_path):
    model = compress(annotated())
    ge_ops(model)["sum"].attr["mode"].s = b"fresh"
    assert ge_ops(read(pack(adder_block(model)), tmp_path))["sum"].attr["mode"].s == b"fresh"


def test_compressed_strings_cannot_multiply_a_model(tmp_path):
    model = compress(annotated())
    model.attr["attr_value_enum"].list.s[0] = b"x" * 2**20
    number = list(model.attr["attr_name_enum"].list.s).index(b"tags")
    ge_ops(model)["x"].attr[key_of(number)].CopyFrom(ge_attribute([0] * 1000))
    assert "more than 256 times the model's size" in refusal(pack(adder_block(model)), tmp_path)


def without(model, table):
    del model.attr[table]
    return model


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: pack(adder_block(), encrypted=1), "encrypted .om model"),
        (lambda: pack(adder_block(), kind=5), "bundle of .om models"),
        (lambda: pack(adder_block(), version=3), "version 0x30000000"),
        (lambda: pack(adder_block())[:100], "the header is cut short"),
        (lambda: pack(adder_block())[:-1], "byte 256: the header announces"),
        (lambda: pack([(KERNELS, b"code")]), "holds no graph"),
        (lambda: pack([(DEFINITION, b"\x3a\x7f")]), "the ModelDef at byte 272"),
        (lambda: pack(adder_block(adder(offset=9))), "node 'bias' (Const): its 12 bytes at"),
        (lambda: pack(adder_block(adder(offset=-1))), "lie outside the 20 bytes"),
        (
            lambda: pack(adder_block(without(compress(annotated()), "attr_name_enum"))),
            "node 'x': the compressed attribute name",
        ),
        (
            lambda: pack(adder_block(without(compress(annotated()), "attr_value_enum"))),
            "is not in the table",
        ),
    ],
)
def test_unsupported_and_damaged_files_say_what_they_are(content, message, tmp_path):
    assert message in refusal(content(), tmp_path)


def test_a_changed_byte_never_crashes(tmp_path):
    whole = pack(adder_block(compress(annotated())), wide=True, version=2)
    generator = random.Random(1)
    for place in [*range(256, 336, 4), *generator.sample(range(len(whole)), 60)]:
        damaged = bytearray(whole)
        damaged[place] ^= generator.randrange(1, 256)
        (tmp_path / "model.om").write_bytes(damaged)
        assert run("convert", tmp_path / "model.om", tmp_path / "out.txt").returncode in (0, 2)


@pytest.mark.parametrize("name", ["mobile/SobelCustom.om", "modelzoo/a3c_pong_model.om"])
def test_real_files_give_their_graph_and_weights(reference_dir, name, tmp_path):
    content = (reference_dir / "corpus" / name).read_bytes()
    (count,) = struct.unpack_from("<I", content, 256)
    start = 260 + 12 * count
    table = struct.iter_unpack("<III", content[260:start])
    parts = {kind: content[start + offset :][:size] for kind, offset, size in table}
    expected = ge_class("ModelDef").FromString(parts[DEFINITION])
    for op in expected.graph[0].op:
        if op.type == "Const":
            tensor = op.attr["value"].t
            tensor.data = parts[WEIGHTS][tensor.desc.data_offset :][: tensor.desc.weight_size]
    assert read(content, tmp_path) == expected
