"""Weights outside the model, and the --weights option."""

import filecmp
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from samples import (
    WEIGHT,
    add_weight,
    evaluate,
    files_in,
    ge_add_weight,
    info,
    load,
    onnx_model,
    onnx_with_branches,
    save,
)
from support import carry, convert, fails, ge_desc, ge_model, ge_op, ge_ops, read_ge, run, write_ge

EXTERNAL = ("--weights", "external")
STRIP = ("--weights", "strip")
DATA = WEIGHT.tobytes()


def external_tensor(name, count, **entries):
    tensor = TensorProto(name=name, dims=[count], data_type=TensorProto.FLOAT)
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def onnx_external(folder, location="w.bin", **entries):
    model = add_weight()
    model.graph.initializer[0].CopyFrom(external_tensor("w", 64, location=location, **entries))
    return save(model, folder / "in.onnx")


def located_const(name, count, location):
    value = {"t": {"desc": ge_desc([count])}}
    return ge_op(name, "Const", value=value, location=location, length=4 * count)


def ge_external(folder, location="w.bin"):
    return write_ge(ge_model(located_const("w", 64, location)), folder / "in.air")


def file_constant(folder, **attributes):
    op = ge_op("w", "FileConstant", [], [ge_desc([64])], shape=[64], dtype={"dt": 0}, **attributes)
    return write_ge(ge_model(op), folder / "in.txt")


def weight_of(path) -> bytes:
    """The bytes of `w`, found the way the format's own loader finds them."""
    if path.suffix == ".onnx":
        return onnx.load(path).graph.initializer[0].raw_data
    attributes = ge_ops(read_ge(path))["w"].attr
    if "location" not in attributes:
        return attributes["value"].t.data
    content = (path.parent / attributes["location"].s.decode()).read_bytes()
    return content[attributes["offset"].i :][: attributes["length"].i]


def inline_model(folder, suffix, weight=WEIGHT):
    path = folder / f"in{suffix}"
    if suffix == ".onnx":
        return save(add_weight(weight), path)
    return write_ge(ge_add_weight(weight), path)


@pytest.fixture(params=[".onnx", ".air", ".txt"])
def suffix(request):
    return request.param


@pytest.fixture(params=[onnx_external, ge_external])
def make_external(request):
    return request.param


@pytest.fixture
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


def test_auto_brings_small_weights_inline(make_external, tmp_path, out):
    (tmp_path / "w.bin").write_bytes(DATA)
    source = make_external(tmp_path)
    assert weight_of(convert(source, out / source.name)) == DATA
    assert list(files_in(out)) == [source.name]


def test_onnx_offsets_are_followed(tmp_path, out):
    (tmp_path / "w.bin").write_bytes(b"pad" + DATA + b"more")
    assert load(convert(onnx_external(tmp_path, offset=3), out / "m.onnx")) == add_weight()


def test_external_weights_move_with_their_folder(suffix, tmp_path, out):
    source = inline_model(tmp_path, suffix)
    assert DATA not in convert(source, out / f"m{suffix}", *EXTERNAL).read_bytes()
    moved = shutil.move(out, tmp_path / "moved") / f"m{suffix}"
    assert weight_of(moved) == DATA
    back = convert(moved, tmp_path / f"back{suffix}", "--weights", "inline")
    assert back.read_bytes() == convert(source, tmp_path / f"direct{suffix}").read_bytes()


def test_paths_may_be_bare_names(suffix, tmp_path):
    convert(inline_model(tmp_path, suffix).name, f"a{suffix}", *EXTERNAL, cwd=tmp_path)
    convert(f"a{suffix}", f"b{suffix}", *EXTERNAL, cwd=tmp_path)
    assert weight_of(tmp_path / f"b{suffix}") == DATA


@pytest.mark.parametrize("name", ["m.onnx", "a..b.onnx", "模型 1.onnx", "n" * 240 + ".onnx"])
def test_the_runtime_finds_external_weights_of_branches(name, tmp_path, out):
    result = convert(save(onnx_with_branches(), tmp_path / "in.onnx"), out / name, *EXTERNAL)
    onnx.checker.check_model(result)
    assert len(files_in(out)) == 2
    product = evaluate(result, x=WEIGHT, c=np.array(False))
    np.testing.assert_array_equal(product, WEIGHT * (WEIGHT + 1))


@pytest.mark.parametrize(("own", "host"), [(".onnx", ".air"), (".air", ".onnx")])
def test_carried_weights_can_be_external(own, host, tmp_path, out):
    carried = carry(inline_model(tmp_path, own), out / f"m{host}", *EXTERNAL)
    assert DATA not in carried.read_bytes()
    assert weight_of(carry(carried, tmp_path / f"back{own}")) == DATA


def test_saving_again_or_over_the_input_changes_nothing(suffix, tmp_path, out):
    source = inline_model(tmp_path, suffix)
    target = convert(source, out / f"m{suffix}", *EXTERNAL)
    first = files_in(out)
    convert(source, target, *EXTERNAL)
    assert files_in(out) == first
    convert(target, target, *EXTERNAL)
    assert files_in(out) == first


def test_replaced_weights_are_removed(suffix, tmp_path, out):
    target = convert(inline_model(tmp_path, suffix), out / f"m{suffix}", *EXTERNAL)
    count = len(files_in(out))
    convert(inline_model(tmp_path, suffix, -WEIGHT), target, *EXTERNAL)
    assert len(files_in(out)) == count
    convert(target, target)
    assert list(files_in(out)) == [target.name]
    assert weight_of(target) == (-WEIGHT).tobytes()


def test_model_and_weights_may_be_links_into_a_cache(make_external, tmp_path, out):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    (blobs / "1234").write_bytes(DATA)
    blob = make_external(blobs)
    (snapshot / "w.bin").symlink_to("../blobs/1234")
    (snapshot / blob.name).symlink_to(f"../blobs/{blob.name}")
    assert weight_of(convert(snapshot / blob.name, out / blob.name)) == DATA


def test_locations_outside_the_folder_are_refused(make_external, tmp_path, out):
    (tmp_path / "w.bin").write_bytes(DATA)
    (tmp_path / "model").mkdir()
    for location in ["../w.bin", str(tmp_path / "w.bin")]:
        source = make_external(tmp_path / "model", location)
        assert "outside the model's folder" in fails(source, out / source.name)


def test_a_missing_or_short_file_is_named(make_external, tmp_path, out):
    source = make_external(tmp_path)
    message = fails(source, out / source.name)
    assert "node 'w'" in message
    assert "'w.bin' is missing" in message
    (tmp_path / "w.bin").write_bytes(DATA[:-1])
    assert "has 255 bytes, but 256 are needed" in fails(source, out / source.name)
    assert files_in(out) == {}


def test_names_in_the_model_do_not_steer_where_files_go(tmp_path, out):
    model = ge_add_weight()
    model.name = model.graph[0].name = model.graph[0].op[1].name = "../../a:b"
    model.graph[0].op[2].input[1] = "../../a:b:0"
    result = convert(write_ge(model, tmp_path / "in.air"), out / "m.air", *EXTERNAL)
    assert DATA in files_in(out).values()
    assert read_ge(convert(result, tmp_path / "back.air")) == model


@pytest.mark.parametrize(
    "attributes",
    [
        {"location": "weight/w.bin", "offset": 0, "length": 256},
        {"location": "weight/all.bin", "offset": 3},
        {"file_path": "weight/w.bin"},
        {"_location_4_recover": "exe/weight/w.bin"},
        {"location": "/home/someone/build/weight/w.bin"},
    ],
)
def test_a_file_constant_gets_a_file_beside_the_output(attributes, tmp_path, out):
    (tmp_path / "weight").mkdir()
    (tmp_path / "weight/w.bin").write_bytes(DATA)
    (tmp_path / "weight/all.bin").write_bytes(b"pad" + DATA + b"more")
    source = file_constant(tmp_path, **attributes)
    carried = carry(source, out / "carried.onnx")
    for result in [convert(source, out / "a.txt"), carry(carried, out / "b.txt")]:
        assert ge_ops(read_ge(result))["w"].type == "FileConstant"
        assert weight_of(result) == DATA
    inlined = ge_ops(read_ge(convert(source, out / "c.txt", "--weights", "inline")))["w"]
    assert (inlined.type, list(inlined.attr)) == ("Const", ["value"])
    assert inlined.attr["value"].t.data == DATA


def test_a_stripped_file_constant_names_no_file(tmp_path, out):
    source = file_constant(tmp_path, location="w.bin", length=256)
    assert "'w.bin' is missing" in fails(source, out / "m.txt")
    again = convert(convert(source, out / "m.txt", *STRIP), out / "again.txt")
    assert set(ge_ops(read_ge(again))["w"].attr) == {"shape", "dtype"}


def test_strip_makes_inputs_of_onnx_weights_at_any_depth(tmp_path, out):
    model = onnx_with_branches()
    model.graph.initializer.append(numpy_helper.from_array(np.array([8, 8]), "shape"))
    result = run("convert", save(model, tmp_path / "in.onnx"), out / "m.onnx", *STRIP)
    assert "2 absent weights became graph inputs" in result.stderr
    graph = load(out / "m.onnx").graph
    assert list(graph.input[2:]) == [info("w"), info("inner")]
    assert [tensor.name for tensor in graph.initializer] == ["shape"]
    product = evaluate(out / "m.onnx", x=WEIGHT, c=np.array(False), w=WEIGHT, inner=-WEIGHT)
    np.testing.assert_array_equal(product, -WEIGHT * WEIGHT)


def test_strip_needs_no_weight_files(tmp_path, out):
    assert load(convert(onnx_external(tmp_path), out / "m.onnx", *STRIP)).graph.input[1] == info(
        "w"
    )
    constant = ge_ops(read_ge(convert(ge_external(tmp_path), out / "m.air", *STRIP)))["w"]
    assert list(constant.attr) == []
    assert constant.output_desc[0].shape.dim == [64]


@pytest.mark.parametrize("suffix", [".onnx", ".air"])
def test_weights_beyond_2_gb_go_to_files(suffix, tmp_path):
    count = 2**29 + 4
    with (tmp_path / "w.bin").open("wb") as sparse:
        sparse.seek(4 * count - 4)
        sparse.write(b"last")
    source, target = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    if suffix == ".onnx":
        weights = [external_tensor("w", count, location="w.bin")]
        save(onnx_model([helper.make_node("Neg", ["w"], ["y"])], initializers=weights), source)
    else:
        write_ge(ge_model(located_const("w", count, "w.bin")), source)
    try:
        assert "2 GB; use --weights auto" in fails(source, target, "--weights", "inline")
        assert not target.exists()
        convert(source, target)
        if suffix == ".onnx":
            location = load(target).graph.initializer[0].external_data[0].value
        else:
            location = ge_ops(read_ge(target))["w"].attr["location"].s.decode()
        assert filecmp.cmp(tmp_path / location, tmp_path / "w.bin", shallow=False)
    finally:
        # pytest keeps the folders of its last runs.
        shutil.rmtree(tmp_path)


def test_weights_that_a_copy_of_the_replaced_model_uses_are_kept(suffix, tmp_path, out):
    target = carry(inline_model(tmp_path, suffix), out / f"m{suffix}", "--weights", "external")
    backup = shutil.copy(target, out / f"backup{suffix}")
    carry(inline_model(tmp_path, suffix, WEIGHT + 1), target, "--weights", "external")
    assert weight_of(backup) == WEIGHT.tobytes() != weight_of(target)
