"""`graphport verify` and `convert --verify`."""

import json
import os

import numpy as np
import onnx
import pytest

from support import ROOT, convert, run
from translation import onnx_model

EXAMPLE = ROOT / "examples/tiny_cnn.textproto"


def saved(folder, name, text, opset=21, **initializers):
    onnx.save(onnx_model(text, opset, **initializers), folder / name)
    return folder / name


def scaling(folder, name, factor):
    text = "g (float[N,3] x) => (float[N,3] y) { y = Mul(x, k) }"
    return saved(folder, name, text, k=np.array(factor, np.float32))


def verify(*arguments):
    result = run("verify", "--json", *arguments)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert report["match"] == (result.returncode == 0)
    return report


def test_a_ge_side_is_translated_and_the_report_says_so(tmp_path):
    result = run("verify", EXAMPLE, convert(EXAMPLE, tmp_path / "tiny.air"))
    assert result.returncode == 0, result.stderr
    assert "tiny.air was translated from GE" in result.stdout
    assert "output 'probabilities': float32[2,3], max error" in result.stdout


def test_errors_are_measured_against_the_tolerance(tmp_path):
    a, b = scaling(tmp_path, "a.onnx", 2), scaling(tmp_path, "b.onnx", 2.02)
    np.save(tmp_path / "x.npy", np.array([[0, 1, -50]], np.float32))
    (output,) = verify(a, b, "--input", f"x={tmp_path / 'x.npy'}")["outputs"]
    assert (output["match"], output["mismatches"], output["elements"]) == (False, 2, 3)
    assert output["max_error"] == pytest.approx(1, rel=1e-4)
    assert not verify(a, b)["match"]
    assert verify(a, b, "--rtol", "0.02")["match"]
    assert verify(a, b, "--atol", "0.03")["match"]


def test_the_seed_decides_the_inputs(tmp_path):
    a, b = scaling(tmp_path, "a.onnx", 2), scaling(tmp_path, "b.onnx", 3)
    assert verify(a, b, "--seed", "1") == verify(a, b, "--seed", "1") != verify(a, b, "--seed", "2")


def test_input_files_in_both_formats_and_orders_give_the_same_values(tmp_path):
    a, b = scaling(tmp_path, "a.onnx", [1, 1, 1]), scaling(tmp_path, "b.onnx", [1, 2, 1])
    x = np.array([[100, 1, 200], [300, 7, 400]], np.float32)
    np.save(tmp_path / "c.npy", x)
    np.save(tmp_path / "f.npy", np.asfortranarray(x))
    onnx.save_tensor(onnx.numpy_helper.from_array(x), tmp_path / "x.pb")
    for name in ["c.npy", "f.npy", "x.pb"]:
        assert verify(a, b, "--input", tmp_path / name)["outputs"][0]["max_error"] == 7


@pytest.mark.parametrize("content", [b"", b"\x93NUMPY", b"\x93NUMPY\1\0\xff\xff{", b"hello"])
def test_a_bad_input_file_is_an_error_that_names_it(content, tmp_path):
    (tmp_path / "bad.npy").write_bytes(content)
    a = scaling(tmp_path, "a.onnx", 2)
    result = run("verify", a, a, "--input", tmp_path / "bad.npy")
    assert result.returncode == 2 and "bad.npy" in result.stderr


def test_indices_are_valid_and_reach_the_whole_table(tmp_path):
    text = "g (int64[200] ids) => (float[200] y) { y = Gather(table, ids) }"
    table = np.arange(10, dtype=np.float32)
    a = saved(tmp_path, "a.onnx", text, table=table)
    assert verify(a, a)["match"]
    assert not verify(a, saved(tmp_path, "b.onnx", text, table=table + (table == 9)))["match"]


def test_inputs_that_give_nan_are_replaced_or_refused(tmp_path):
    text = "g (float[9] x) => (float[9] y) { r = Sqrt(x)  s = Neg(r)  y = %s(s) }"
    a = saved(tmp_path, "a.onnx", text % "Neg")
    assert not verify(a, saved(tmp_path, "b.onnx", text % "Relu"))["match"]
    hopeless = saved(tmp_path, "c.onnx", text % "Log")
    result = run("verify", hopeless, hopeless)
    assert result.returncode == 2 and "only NaN" in result.stderr


def test_other_shapes_types_and_interfaces_differ(tmp_path):
    a = scaling(tmp_path, "a.onnx", 1)
    for text in [
        "g (float[N,3] x) => (float[3,N] y) { y = Transpose(x) }",
        "g (float[N,3] x) => (double[N,3] y) { y = Cast<to = 11>(x) }",
        "g (float[N,3] x, float z) => (float[N,3] y) { y = Identity(x) }",
        "g (int32[N,3] x) => (float[N,3] y) { y = Cast<to = 1>(x) }",
    ]:
        assert not verify(a, saved(tmp_path, "b.onnx", text))["match"]


def test_inputs_and_outputs_pair_by_name(tmp_path):
    body = "{ y = Sub(a, b)  z = Relu(a) }"
    first = saved(
        tmp_path, "a.onnx", "g (float[3] a, float[3] b) => (float[3] y, float[3] z)" + body
    )
    second = saved(
        tmp_path, "b.onnx", "g (float[3] b, float[3] a) => (float[3] z, float[3] y)" + body
    )
    assert verify(first, second)["match"]


def test_an_opset_too_new_for_the_runtime_is_converted_down(tmp_path):
    text = "g (float[3] x) => (float[3] y) { y = Relu(x) }"
    report = verify(saved(tmp_path, "new.onnx", text, 27), saved(tmp_path, "old.onnx", text, 13))
    assert report["match"] and "from opset 27 down to" in report["notes"][0]


def test_convert_verify_writes_only_what_matches(tmp_path):
    result = run("convert", EXAMPLE, tmp_path / "good.air", "--verify")
    assert result.returncode == 0 and "The models match" in result.stderr
    assert (tmp_path / "good.air").exists()
    # Without its weights the model has another interface.
    result = run("convert", EXAMPLE, tmp_path / "bad.air", "--verify", "--weights", "strip")
    assert result.returncode == 1 and "nothing was written" in result.stderr
    assert not (tmp_path / "bad.air").exists()


def test_only_verifying_needs_onnx_runtime(tmp_path):
    environment = {**os.environ, "GRAPHPORT_ONNXRUNTIME": str(tmp_path / "none.so")}
    convert(EXAMPLE, tmp_path / "tiny.air", env=environment)
    result = run("verify", EXAMPLE, EXAMPLE, env=environment)
    assert result.returncode == 2 and "cannot load ONNX Runtime" in result.stderr


def test_nodes_may_share_a_name(tmp_path):
    text = "g (float[3] x) => (float[3] z) { [same] y = Neg(x)  [same] z = Relu(y) }"
    model = saved(tmp_path, "twins", text)
    assert run("verify", model, model).returncode == 0


def test_a_crash_of_onnx_runtime_is_an_error(tmp_path):
    text = """g (string[2] s) => (string[3,2] y) {
        y = Loop(n, "") <body = b (int64 i, bool c) => (bool d, string[2] o) {
            d = Identity(c)  o = Identity(s) }> }"""
    loop = saved(tmp_path, "loop.onnx", text, n=np.array(3))
    text = "g (string[2] s) => (string[3,2] y) { y = Expand(s, n) }"
    plain = saved(tmp_path, "plain.onnx", text, n=np.array([3, 2]))
    for models in [(loop, plain), (plain, loop)]:
        result = run("verify", *models)
        assert result.returncode == 2
        assert f"{loop}: " in result.stderr
        assert "ONNX Runtime crashed" in result.stderr


def test_other_inputs_are_tried_after_a_crash(tmp_path):
    # ONNX Runtime does not survive a remainder by zero, which a negative input gives here.
    text = """g (float[64] x) => (int32[64] y) {
        r = Relu(x)  c = Ceil(r)  d = Cast<to = 6>(c)  y = Mod(d, d) }"""
    model = saved(tmp_path, "mod.onnx", text)
    assert verify(model, model)["match"]
