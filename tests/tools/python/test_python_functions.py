"""The package's functions give what the command line gives."""

import ast
import json
import pickle
import subprocess
import sys

import numpy as np
import onnx
import pytest

import graphport
from support import (
    ROOT,
    convert,
    fails,
    ge_const,
    ge_data,
    ge_desc,
    ge_model,
    ge_op,
    ge_output,
    run,
    write_ge,
)

CNN = ROOT / "examples/tiny_cnn.textproto"


@pytest.fixture
def cnn(tmp_path):
    return convert(CNN, tmp_path / "cnn.onnx")


def test_the_version_is_the_programs():
    assert run("--version").stdout == f"graphport {graphport.__version__}\n"


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, []),
        ({"translate": "none", "to": "ge-text"}, ["--translate", "none", "--to", "ge-text"]),
        ({"weights": "strip"}, ["--weights", "strip"]),
        (
            {"passes": ["parallel-group"], "groups": {"g": "."}},
            ["--passes", "parallel-group", "--group", "g=."],
        ),
    ],
)
def test_convert_and_save_write_the_same_bytes(cnn, options, flags, tmp_path):
    expected = convert(cnn, tmp_path / "expected.air", *flags).read_bytes()
    graphport.convert(str(cnn), tmp_path / "converted.air", **options)
    model = graphport.load(cnn)
    listing = str(model)
    graphport.save(model, tmp_path / "saved.air", **options)
    assert (tmp_path / "converted.air").read_bytes() == expected
    assert (tmp_path / "saved.air").read_bytes() == expected
    assert str(model) == listing


def test_shapes_and_opset(tmp_path):
    dump = ge_model(ge_data("x", [-1, -1]), ge_op("y", "Relu", ["x:0"]), ge_output("y:0"))
    model = graphport.load(write_ge(dump, tmp_path / "dump.txt"))
    translated = graphport.translate(model, "onnx", input_shapes={"x": [2, None]}, opset=13)
    assert (model.family, translated.family, translated.opsets) == ("ge", "onnx", {"": 13})
    assert translated.graph.inputs[0].type.shape[0] == 2


def test_messages_go_in_and_out(cnn):
    proto = onnx.load(cnn)
    assert graphport.to_onnx(graphport.from_onnx(proto)) == proto


def test_external_data_of_a_message(cnn, tmp_path):
    proto = onnx.load(convert(cnn, tmp_path / "raw.onnx"))
    for tensor in proto.graph.initializer:
        tensor.CopyFrom(
            onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name)
        )
    onnx.save(proto, tmp_path / "external.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(graphport.Error, match="missing"):
        graphport.from_onnx(proto)
    assert graphport.diff(graphport.from_onnx(proto, base_dir=tmp_path), cnn).ok


def test_errors_have_the_command_lines_message(tmp_path):
    path = tmp_path / "broken\udcff.txt"
    path.write_text('graph { op { name: "a" input: "b:0" } }')
    with pytest.raises(graphport.Error) as error:
        graphport.convert(path, tmp_path / "out.air")
    assert f"graphport: {error.value}\n" == fails(path, tmp_path / "out.air")
    assert pickle.loads(pickle.dumps(error.value)).args == error.value.args


def test_wrong_options(cnn, tmp_path):
    with pytest.raises(TypeError, match="'wieghts'"):
        graphport.convert(cnn, tmp_path / "out.air", wieghts="strip")
    with pytest.raises(ValueError, match="auto, inline, external, strip"):
        graphport.convert(cnn, tmp_path / "out.air", weights="heavy")
    with pytest.raises(graphport.Error, match="no-such-pass"):
        graphport.run_passes(graphport.load(cnn), ["no-such-pass"])


def test_notes_become_warnings(tmp_path):
    dump = ge_model(
        ge_data("x", [3]), ge_op("y", "Unheard", ["x:0"], [ge_desc([3])]), ge_output("y:0")
    )
    source = write_ge(dump, tmp_path / "dump.txt")
    with pytest.warns(UserWarning, match="Unheard") as caught:
        graphport.convert(source, tmp_path / "out.onnx", translate="known")
    assert caught[0].filename == __file__


def test_passes_give_a_new_model(cnn):
    model = graphport.load(cnn)
    model.graph.add_node("Neg", model.graph.inputs, name="dead")
    cleaned = graphport.run_passes(model, ["remove-dead-code"])
    assert "remove-dead-code" in graphport.passes()
    assert graphport.diff(cleaned, cnn).ok
    assert not graphport.diff(model, cnn).ok


@pytest.mark.parametrize("in_memory", [False, True])
def test_split_and_merge(cnn, in_memory, tmp_path):
    files = graphport.split(graphport.load(cnn) if in_memory else cnn, tmp_path / "parts", parts=2)
    assert sorted(files) == sorted((tmp_path / "parts").iterdir())
    assert len(files) == 2
    for parts in (tmp_path / "parts", reversed(files)):
        assert graphport.to_onnx(graphport.merge(parts)) == onnx.load(cnn)


def test_reports_are_the_commands(cnn, tmp_path):
    dump = convert(cnn, tmp_path / "cnn.txt")
    other = convert(cnn, tmp_path / "other.onnx", "--weights", "strip")
    for report, arguments in [
        (graphport.info(dump), ["info", dump]),
        (graphport.check(cnn), ["check", cnn]),
        (graphport.find(dump, type="Conv2D"), ["find", dump, "--type", "Conv2D"]),
        (graphport.diff(cnn, other), ["diff", cnn, other]),
        (graphport.verify(cnn, dump, seed=3), ["verify", cnn, dump, "--seed", "3"]),
    ]:
        result = run(*arguments)
        assert (report.ok, str(report)) == (result.returncode == 0, result.stdout)
        assert report.data == json.loads(run(*arguments, "--json").stdout)
        with pytest.raises(TypeError, match=r"\.ok"):
            bool(report)


def test_trace(cnn, tmp_path):
    convert(cnn, tmp_path / "ge_proto_00001_Begin.txt")
    convert(cnn, tmp_path / "ge_proto_00002_Stripped.txt", "--weights", "strip")
    assert str(graphport.trace(tmp_path)) == run("trace", tmp_path).stdout


def test_verify_sees_an_edit(cnn):
    model = graphport.load(cnn)
    weight = next(n.outputs[0] for n in model.graph.nodes if n.role == "constant")
    weight.array = np.flip(weight.array) * np.float32(3)
    assert not graphport.verify(cnn, model).ok


def test_extract_agrees_with_onnx(cnn, tmp_path):
    proto = onnx.load(cnn)
    first, last = proto.graph.node[0].output[0], proto.graph.node[2].output[0]
    onnx.utils.extract_model(cnn, tmp_path / "expected.onnx", [first], [last])
    part = graphport.extract(cnn, inputs=first, outputs=[last])
    assert graphport.verify(tmp_path / "expected.onnx", part).ok


def test_the_gil_is_released(cnn, tmp_path):
    # The load can end only if this thread goes on to write into the pipe.
    program = """if True:
        import graphport, os, pathlib, sys, threading
        os.mkfifo("pipe")
        loader = threading.Thread(target=lambda: print(graphport.load("pipe").family))
        loader.start()
        pathlib.Path("pipe").write_bytes(pathlib.Path(sys.argv[1]).read_bytes())
    """
    result = subprocess.run(
        [sys.executable, "-c", program, cnn], cwd=tmp_path, capture_output=True, timeout=60
    )
    assert (result.stdout, result.stderr) == (b"onnx\n", b"")


def test_the_stubs_name_what_the_module_has():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def declared(body):
        return public(
            n.target.id if isinstance(n, ast.AnnAssign) else getattr(n, "name", "_") for n in body
        )

    stub = ast.parse((ROOT / "tools/python/graphport/_core.pyi").read_text())
    assert declared(stub.body) == public(dir(graphport._core))
    for item in stub.body:
        if isinstance(item, ast.ClassDef):
            assert declared(item.body) == public(vars(getattr(graphport._core, item.name)))


@pytest.mark.parametrize(
    "work",
    [
        "graphport.translate(model, 'ge')",
        "model.graph.value('filter').array",
        "graphport.batch(path, 'out', to='air', progress=lambda *_: time.sleep(0.001))",
    ],
)
def test_a_program_can_end_while_a_daemon_thread_works(work, tmp_path):
    program = f"""
import sys, threading, time, graphport
path = sys.argv[1]
model = graphport.load(path)
has_begun = threading.Event()
def work():
    while True:
        {work}
        has_begun.set()
threading.Thread(target=work, daemon=True).start()
has_begun.wait(60)
"""
    command = [sys.executable, "-c", program, ROOT / "examples/tiny_cnn.textproto"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_weight_file_that_was_rewritten_is_not_mixed_with_the_old_graph(tmp_path):
    weights = np.arange(1 << 14, dtype=np.float32)
    source = write_ge(ge_model(ge_const("w", weights), ge_output("w:0")), tmp_path / "in.air")
    model = graphport.load(convert(source, tmp_path / "external.air", "--weights", "external"))
    (file,) = tmp_path.glob("air_weight/*/*")
    file.write_bytes((-weights).tobytes() + b"more")
    with pytest.raises(graphport.Error, match="rewritten"):
        graphport.save(model, tmp_path / "out.air")
