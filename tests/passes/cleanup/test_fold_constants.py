import numpy as np
import onnx
import pytest
from cleaning import cleaned, operators

from support import convert, fails, ge_data, ge_desc, ge_model, ge_op, ge_output, write_ge
from translation import onnx_model, random_array

X = random_array(2, 3)
W = random_array(2, 3, seed=1)


def left_of(text, folder, inputs=(X,), opset=21, **weights) -> list[str]:
    model = onnx_model(text, opset, **weights)
    return operators(cleaned(model, folder, "fold-constants", inputs=inputs).graph)


def test_only_the_last_value_becomes_an_initializer(tmp_path):
    text = """g (float[2,3] x) => (float[2,3] y, float[2,3] b) {
        two = Constant<value_float=2.0>()  a = Mul(w, two)  b = Exp(a)  y = Add(x, b) }"""
    graph = cleaned(onnx_model(text, w=W), tmp_path, "fold-constants", inputs=[X]).graph
    assert operators(graph) == ["Add"]
    assert [tensor.name for tensor in graph.initializer] == ["b"]


def test_static_sizes_fold_and_symbolic_ones_stay(tmp_path):
    text = """g (float[{},3] x) => (int64[2] s, int64 last, int64 n) {{
        r = Relu(x)  s = Shape(r)  last = Gather(s, one)  n = Size(x) }}"""
    assert left_of(text.format(2), tmp_path, one=np.array(1)) == ["Relu"]
    assert left_of(text.format("N"), tmp_path, one=np.array(1)) == ["Relu", "Shape", "Size"]


def test_a_stale_declaration_is_not_believed(tmp_path):
    text = "g (float[N,3] x) => (int64[2] s) <float[1,3] r> { r = Relu(x)  s = Shape(r) }"
    assert "Shape" in left_of(text, tmp_path, None)


def test_sizes_that_depend_on_folded_values_take_more_rounds(tmp_path):
    text = """g (float[2,3] x) => (float[?] y) {
        i = NonZero(w)  n = Size(i)  f = Cast<to=1>(n)  r = Sqrt(f)  y = Range(f, r, step) }"""
    assert left_of(text, tmp_path, w=W, step=np.array(-1, np.float32)) == []


def test_folds_inside_a_loop_but_not_what_it_carries(tmp_path):
    text = """g (float[2,3] x) => (float[2,3] y) { a = Neg(w)
        y = Loop(n, "", w) <body=b (int64 i, bool c, float[2,3] s) => (bool d, float[2,3] t) {
            d = Or(c, c)  e = Exp(a)  u = Abs(s)  t = Sub(e, u) }> }"""
    assert left_of(text, tmp_path, w=W, n=np.array(3)) == ["Loop", "Or", "Abs", "Sub"]


def test_defaults_randomness_and_quantised_weights_stay(tmp_path):
    text = """g (float[2,3] w) => (float[2,3] a, float[2,3] b, float[2] c) {
        a = Neg(w)  b = RandomNormalLike(k)  c = DequantizeLinear(q, scale) }"""
    weights = {"w": W, "k": W, "q": np.int8([1, 2]), "scale": np.array(2, np.float32)}
    assert len(left_of(text, tmp_path, None, **weights)) == 3


def test_before_ir_4_an_initializer_is_a_constant_and_must_be_listed(tmp_path):
    text = """<ir_version: 3, opset_import: ["": 8]>
        g (float[2,3] x, float[2,3] w) => (float[2,3] y) { a = Neg(w)  y = Add(x, a) }"""
    assert left_of(text, tmp_path, w=W) == ["Add"]


def test_an_absent_weight_stays(tmp_path):
    desc = [ge_desc([2])]
    model = ge_model(
        ge_op("w", "Const", [], desc), ge_op("y", "Neg", ["w:0"], desc), ge_output("y:0")
    )
    source = write_ge(model, tmp_path / "in.air")
    target = convert(source, tmp_path / "out.onnx", "--passes", "translate,fold-constants")
    assert operators(onnx.load(target).graph) == ["Neg"]


@pytest.mark.parametrize(("count", "stays"), [(2**18, False), (2**18 + 3, True), (2**40, True)])
def test_a_result_may_exceed_its_inputs_by_a_mebibyte(tmp_path, count, stays):
    text = "g () => (float[?] y) { y = ConstantOfShape(n) }"
    assert bool(left_of(text, tmp_path, None, n=np.array([count]))) == stays


def test_repeated_doubling_stops(tmp_path):
    steps = " ".join(f"v{i + 1} = Concat<axis=0>(v{i}, v{i})" for i in range(36))
    left = left_of(f"g () => (float[?,3] v36) {{ {steps} }}", tmp_path, None, v0=W)
    assert 10 < len(left) < 20


def test_what_onnx_runtime_cannot_run_stays_and_the_rest_folds(tmp_path):
    text = """g () => (int16[1] a, float[1,3] c, int32[1] d, int32[1] e, float[2,3] f, int32[1] g) {
        a = Mul(short, short)  b = Gather(w, far)  c = Neg(b)  zero = Sub(least, least)
        d = Mod(least, zero)  e = Div(least, minus)  f = Neg(w)  g = Div(least, least)
        h = Cast<to=11>(w)  unused = Tan(h) }"""
    ints = {"least": np.int32([-(2**31)]), "minus": np.int32([-1]), "short": np.int16([1])}
    left = left_of(text, tmp_path, None, w=W, far=np.array([7]), **ints)
    assert set(left) - {"Mul", "Tan"} == {"Gather", "Neg", "Mod", "Div"}
    assert (left.count("Neg"), left.count("Div")) == (1, 1)


def test_the_size_of_an_unknown_operators_result_stays(tmp_path):
    text = """<ir_version: 10, opset_import: ["": 21, "my": 1]>
        g () => (int64 n) { a = my.Op(w)  n = Size(a) }"""
    assert left_of(text, tmp_path, None, w=W) == ["Op", "Size"]


def test_strings_fold(tmp_path):
    text = "g () => (string[2] y) { y = StringConcat(s, s) }"
    assert left_of(text, tmp_path, [], s=np.array(["a", "bc"], object)) == []


def test_control_edges_keep_their_paths(tmp_path):
    desc = [ge_desc([2])]
    model = ge_model(
        ge_data("x", [2]),
        ge_op("first", "Abs", ["x:0"], desc),
        ge_op("second", "Neg", ["x:0", "first:-1"], desc),
        ge_op("sizes", "Shape", ["second:0"], [ge_desc([1], "int64")], dtype=9),
        ge_output("first:0", "sizes:0"),
    )
    source = write_ge(model, tmp_path / "in.air")
    target = convert(source, tmp_path / "out.onnx", "--passes", "translate,fold-constants")
    assert "Shape" in operators(onnx.load(target).graph)


def test_says_so_if_onnx_runtime_is_missing(tmp_path, monkeypatch):
    onnx.save(onnx_model("g () => (float[2,3] y) { y = Neg(w) }", w=W), tmp_path / "in.onnx")
    monkeypatch.setenv("GRAPHPORT_ONNXRUNTIME", str(tmp_path / "none.so"))
    message = fails(tmp_path / "in.onnx", tmp_path / "out.onnx", "--passes", "fold-constants")
    assert "cannot load ONNX Runtime" in message
