"""Walks and edits graphs from Python. ONNX's checker and ONNX Runtime judge the edits."""

import copy
import gc
import pickle
import random
import threading

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import graphport
from graphport import Type
from support import (
    ge_const,
    ge_data,
    ge_desc,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    read_ge,
    write_ge,
)

W = np.array([1.5, -2, 3], np.float32)
X = np.array([-4, 0.5, 1], np.float32)


def parse(text, *initializers, ir_version=10):
    proto = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": 21]> {text}')
    proto.graph.initializer.extend(initializers)
    return proto


def sample():
    text = """main (float[n] x) => (float[n] y) {
        [add] sum = Add(x, w)
        [act] y = LeakyRelu<alpha = 0.5>(sum)
    }"""
    return graphport.from_onnx(parse(text, numpy_helper.from_array(W, "w")))


def ge_sample(folder):
    model = ge_model(
        ge_data("x", [3]),
        ge_const("w", W),
        ge_op("add", "Add", ["x:0", "w:0"], [ge_desc([3])]),
        ge_op("act", "LeakyRelu", ["add:0"], [ge_desc([3])], negative_slope=0.5),
        ge_output("act:0"),
    )
    return graphport.load(write_ge(model, folder / "sample.air"))


def branching():
    text = """main (bool c, float[3] x) => (float[3] y) {
        [choose] y = If(c) <then_branch = yes () => (float[3] a) { [inner] a = Neg(x) },
                            else_branch = no () => (float[3] b) { b = Abs(x) }>
    }"""
    return graphport.from_onnx(parse(text))


@pytest.fixture(params=["onnx", "ge"])
def model(request, tmp_path):
    return sample() if request.param == "onnx" else ge_sample(tmp_path)


def outputs(model, **feeds):
    proto = graphport.to_onnx(model)
    onnx.checker.check_model(proto, full_check=True)
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"x": X, **feeds})


def leaky(values, slope=0.5):
    return np.where(values > 0, values, slope * values)


def test_walking_onnx():
    graph = sample().graph
    add, act = graph.node("add"), graph.node("act")
    assert [node.role for node in graph.nodes].count("operator") == 2
    assert (add.op_type, add.domain, add.graph) == ("Add", "", graph)
    assert [value.name for value in add.inputs] == ["x", "w"]
    assert graph.inputs == [graph.value("x")]
    assert graph.outputs == act.outputs
    assert graph.value("sum").uses == [(act, 0)]
    assert graph.value("x").type == Type(np.float32, ["n"])
    assert graph.value("sum").type is None
    assert act.attributes == {"alpha": 0.5}
    assert len({add, graph.node("add"), act}) == 2
    with pytest.raises(KeyError, match="nothing"):
        graph.node("nothing")


def test_walking_subgraphs():
    model = branching()
    choose = model.graph.node("choose")
    branch = choose.attributes["then_branch"]
    assert (branch.name, branch.owner) == ("yes", choose)
    assert set(model.graphs) == {model.graph, *choose.subgraphs}
    assert [value.name for value in (*choose.inputs, *choose.captures)] == ["c", "x"]
    assert branch.node("inner").inputs[0].node.role == "capture"


def test_inserting_a_node(model):
    graph = model.graph
    total = graph.node("add").outputs[0]
    scaled = graph.add_node("Mul", [total, graph.add_constant(np.float32(2), "two")], name="mul")
    total.replace_uses(scaled.outputs[0])
    np.testing.assert_array_equal(outputs(model)[0], leaky(2 * (X + W)))


def test_removing_a_node_keeps_the_name_of_the_result(model):
    (name,) = [output.name for output in graphport.to_onnx(sample()).graph.output]
    act = model.graph.node("act")
    with pytest.raises(graphport.Error, match="still used"):
        model.graph.remove(act)
    act.outputs[0].replace_uses(act.inputs[0])
    model.graph.remove(act)
    np.testing.assert_array_equal(outputs(model)[0], X + W)
    assert model.family == "ge" or graphport.to_onnx(model).graph.output[0].name == name


def test_new_inputs_outputs_and_weights(model):
    graph = model.graph
    add = graph.node("add")
    weight = add.inputs[1]
    weight.array = np.float32([10])
    other = graph.add_node("Sub", [graph.add_input("z", Type("float32", [3])), weight], name="sub")
    other.outputs[0].type = Type("float32", [3])
    graph.outputs = [other.outputs[0], *graph.outputs]
    difference, result = outputs(model, z=W)
    np.testing.assert_array_equal(difference, W - 10)
    np.testing.assert_array_equal(result, leaky(X + 10))


def test_an_attribute_takes_its_declared_kind(model):
    act = model.graph.node("act")
    name = "alpha" if model.family == "onnx" else "negative_slope"
    act.set_attribute(name, 2)
    np.testing.assert_array_equal(outputs(model)[0], leaky(X + W, 2))
    with pytest.raises(TypeError, match="its kind is float"):
        act.set_attribute(name, "steep")
    with pytest.raises(TypeError):
        act.attributes[name] = 1
    act.remove_attribute(name)
    assert name not in act.attributes


def test_a_fraction_is_no_int():
    graph = sample().graph
    with pytest.raises(TypeError, match="its kind is int"):
        graph.add_node("Softmax", graph.inputs, {"axis": 0.5})
    assert len(graph.nodes) == len(sample().graph.nodes)


@pytest.mark.parametrize("value", [3, 0.5, "text", "\udc80", [1, 2], [0.5, 1.0], ["a"], []])
def test_undeclared_attributes_survive_saving(model, value, tmp_path):
    model.graph.node("add").set_attribute("note", value)
    path = tmp_path / ("out.onnx" if model.family == "onnx" else "out.air")
    graphport.save(model, path)
    assert graphport.load(path).graph.node("add").attributes["note"] == value


def test_a_new_ge_node_has_its_ports(tmp_path):
    model = ge_sample(tmp_path)
    x = model.graph.inputs[0]
    model.graph.add_node("MatMulV2", [x, x], {"transpose_x1": 1}, name="product")
    model.graph.node("act").add_control_input(model.graph.node("product"))
    graphport.save(model, tmp_path / "out.txt")
    ops = ge_ops(read_ge(tmp_path / "out.txt"))
    assert ops["product"].input == ["x:0", "x:0", "", ""]
    assert ops["product"].attr["_input_name_key"].list.s == [b"bias", b"offset_w", b"x1", b"x2"]
    assert ops["product"].attr["transpose_x1"].b is True
    assert ops["act"].input == ["add:0", "product:-1"]


def test_a_constant_in_an_old_model_is_listed_as_an_input():
    proto = parse("main (float[3] x) => (float[3] y) { [add] y = Add(x, x) }", ir_version=3)
    proto.opset_import[0].version = 8
    model = graphport.from_onnx(proto)
    model.graph.node("add").set_input(1, model.graph.add_constant(W))
    np.testing.assert_array_equal(outputs(model)[0], X + W)


ELEMENT_TYPES = [t for t in TensorProto.DataType.values() if t != TensorProto.UNDEFINED]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("element", ELEMENT_TYPES, ids=TensorProto.DataType.Name)
def test_arrays_agree_with_onnx(element, raw):
    if element == TensorProto.STRING:
        tensor = helper.make_tensor("w", element, [3, 1], [b"a", b"", "π".encode()])
    else:
        values = np.array([[1], [0.5], [1]]).astype(helper.tensor_dtype_to_np_dtype(element))
        make_typed = lambda: helper.make_tensor("w", element, [3, 1], values.ravel())  # noqa: E731
        tensor = numpy_helper.from_array(values, "w") if raw else make_typed()
    expected = numpy_helper.to_array(tensor)
    model = graphport.from_onnx(parse("main (float x) => (float y) { y = Neg(x) }", tensor))
    array = model.graph.value("w").array
    assert not array.flags.writeable
    if element != TensorProto.STRING:
        assert (array.dtype, array.shape) == (expected.dtype, expected.shape)
        assert array.tobytes() == expected.tobytes()
    model.graph.add_constant(array, "copy")
    added = graphport.to_onnx(model).graph.initializer[-1]
    assert (added.name, added.data_type) == ("copy", element)
    np.testing.assert_array_equal(numpy_helper.to_array(added), expected)


@pytest.mark.parametrize("array", [W.astype(">f4"), W[::-1], np.zeros([0, 2], np.int8)])
def test_arrays_in_any_memory_order(array):
    np.testing.assert_array_equal(sample().graph.add_constant(array).array, array)


def test_weights_are_views_of_the_file_that_outlive_the_model(tmp_path):
    weights = np.arange(3 << 20, dtype=np.float32)
    path = write_ge(ge_model(ge_const("w", weights), ge_output("w:0")), tmp_path / "large.air")
    array = graphport.load(path).graph.value("w:0").array
    gc.collect()
    with open("/proc/self/maps") as maps:  # noqa: PTH123
        (start, end) = next(line for line in maps if str(path) in line).split()[0].split("-")
    assert int(start, 16) <= array.ctypes.data < int(end, 16)
    path.unlink()
    np.testing.assert_array_equal(array, weights)


def test_a_small_file_may_be_rewritten_after_loading(tmp_path):
    path, weight = tmp_path / "m.onnx", np.ones((1 << 14, 1), np.float32)
    original = sample()
    original.graph.value("w").array = weight
    graphport.save(original, path)
    model = graphport.load(path)
    onnx.save(graphport.to_onnx(sample()), path)
    np.testing.assert_array_equal(model.graph.value("w").array, weight)


def test_a_large_file_that_was_rewritten_is_an_error(tmp_path):
    path, original = tmp_path / "m.onnx", sample()
    original.graph.value("w").array = np.ones((3 << 20, 1), np.float32)
    graphport.save(original, path)
    replaced = graphport.load(path)
    graphport.save(replaced, path)
    model = graphport.load(path)
    node = model.graph.node("act")
    derived = [model.copy(), graphport.run_passes(model, []), graphport.extract(path, outputs="y")]
    onnx.save(graphport.to_onnx(sample()), path)
    for each in (model, *derived):
        with pytest.raises(graphport.Error, match="rewritten"):
            graphport.to_onnx(each)
    with pytest.raises(graphport.Error, match="rewritten"):
        _ = node.name
    assert repr(node) == "<unreadable Node>"
    assert replaced.graph.value("w").array.all()


def test_new_results_get_their_types():
    model = sample()
    graph = model.graph
    y = graph.outputs[0]
    y.replace_uses(graph.add_node("Cast", [y], {"to": TensorProto.INT64}).outputs[0])
    graph.outputs = [*graph.outputs, graph.value("sum")]
    rounded, total = outputs(model)
    np.testing.assert_array_equal(rounded, leaky(X + W).astype(np.int64), strict=True)
    np.testing.assert_array_equal(total, X + W, strict=True)


def test_inputs_and_outputs_keep_their_names(model):
    graph = model.graph
    for name in ("x", ""):
        with pytest.raises(graphport.Error, match="name"):
            graph.add_input(name, Type("float32", [3]))
    if model.family == "onnx":
        for old, new in ("xy", "yx"):
            with pytest.raises(graphport.Error, match="already"):
                graph.value(old).name = new
        graph.value("y").name = "y"
    graph.node("act").name = "x"
    np.testing.assert_array_equal(outputs(model)[0], leaky(X + W))


def test_ge_inputs_stay_numbered_without_gaps(tmp_path):
    graph = ge_sample(tmp_path).graph
    old, new = graph.inputs[0], graph.add_input("z", Type("float32", [3]))
    old.replace_uses(new)
    graph.remove(old.node)
    assert new.node.attributes["index"] == 0


def test_numbers_without_a_width_take_the_one_at_hand(model):
    graph = model.graph
    add = graph.node("add")
    add.inputs[1].array = [1, 0.1, 3]
    np.testing.assert_array_equal(outputs(model)[0], leaky(X + np.float32([1, 0.1, 3])))
    assert graph.add_constant([0.5]).type.dtype == "float32"
    assert graph.add_constant(np.float64(0.5)).type.dtype == "float64"
    with pytest.raises(ValueError, match="not int8"):
        graph.add_constant(np.int8(1)).array = 300


def test_a_constant_operator_follows_its_value():
    model = sample()
    node = model.graph.add_node("Constant", [], {"value": numpy_helper.from_array(W)})
    node.outputs[0].array = np.int64([1, 2])
    node.set_attribute("value", np.float32(2))
    model.graph.node("add").set_input(1, node.outputs[0])
    np.testing.assert_array_equal(outputs(model)[0], leaky(X + 2))


def test_a_function_imports_the_domains_of_its_new_nodes():
    proto = parse("""main (float[3] x) => (float[3] y) { y = my.F(x) }
        <domain: "my", opset_import: ["": 21]> F (i) => (o) { o = Neg(i) }""")
    proto.opset_import.add(domain="my", version=1)
    model = graphport.from_onnx(proto)
    function = model.graphs[1]
    signs = function.add_node("Binarizer", function.outputs, domain="ai.onnx.ml")
    negated = function.add_node("Neg", signs.outputs, domain="ai.onnx")
    function.nodes[-3].set_input(0, negated.outputs[0])
    np.testing.assert_array_equal(outputs(model)[0], [-1, 0, 0])


def test_an_attribute_has_the_kind_of_the_models_opset():
    proto = parse("main (float[3] x) => (float[3] y) { y = Neg(x) }")
    proto.opset_import[0].version = 11
    graph = graphport.from_onnx(proto).graph
    with pytest.raises(TypeError, match="its kind is ints"):
        graph.add_node("ReduceSum", graph.inputs, {"axes": 0})


def test_edits_that_onnx_cannot_hold_are_refused():
    text = "main (float[3] x, float[3] w) => (float[3] y) { y = Add(x, w) }"
    graph = graphport.from_onnx(parse(text, numpy_helper.from_array(W, "w"))).graph
    with pytest.raises(graphport.Error, match="only an operator"):
        graph.value("x").node.set_attribute("note", 1)
    with pytest.raises(graphport.Error, match="no element type"):
        graph.value("x").type = Type("qint8", [3])
    with pytest.raises(graphport.Error, match="its default"):
        graph.value("w").type = Type("float32", [4])
    with pytest.raises(graphport.Error, match="outer value"):
        branching().graphs[1].value("x").name = "z"
    with pytest.raises(TypeError, match="list of sizes"):
        Type("float32", "batch")


def test_copying():
    model = sample()
    for other in (copy.copy(model), copy.deepcopy(model)):
        other.graph.node("add").name = "changed"
    assert model.graph.node("add").op_type == "Add"
    value_type = Type("bfloat16", [1, "n", None], "ND")
    assert pickle.loads(pickle.dumps(value_type)) == value_type


def test_stale_handles_raise():
    model = branching()
    choose = model.graph.node("choose")
    branch, result = choose.subgraphs[0], choose.outputs[0]
    inner = branch.nodes[0]
    model.graph.outputs = [model.graph.value("x")]
    model.graph.remove(choose)
    for use in (
        lambda: choose.inputs,
        lambda: result.type,
        lambda: branch.nodes,
        lambda: inner.name,
        lambda: model.graph.remove(choose),
        lambda: model.graph.add_node("Neg", [result]),
    ):
        with pytest.raises(graphport.StaleHandleError):
            use()
    assert repr(inner) == "<removed Node>"


def test_edits_that_would_break_the_structure_are_refused():
    model = branching()
    choose = model.graph.node("choose")
    branch = choose.subgraphs[0]
    with pytest.raises(graphport.Error, match="another graph"):
        branch.add_node("Neg", [model.graph.value("x")])
    with pytest.raises(graphport.Error, match="another graph"):
        choose.set_input(0, branching().graph.value("c"))
    with pytest.raises(graphport.Error, match="structure"):
        choose.remove_attribute("then_branch")
    with pytest.raises(graphport.Error, match="bound"):
        branch.outputs = []


def test_a_cycle_is_reported_when_saving(tmp_path):
    model = sample()
    model.graph.node("add").set_input(0, model.graph.outputs[0])
    with pytest.raises(graphport.Error, match="cycle"):
        graphport.save(model, tmp_path / "out.air")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(8))
def test_random_calls_on_live_and_stale_handles_raise_at_worst(seed, tmp_path):
    pick = random.Random(seed).choice
    model = branching() if seed % 2 else graphport.translate(branching(), "ge")
    graphs = model.graphs
    nodes = [node for graph in graphs for node in graph.nodes]
    values = [value for node in nodes for value in node.outputs]
    calls = [
        lambda: nodes.append(pick(graphs).add_node("Neg", [pick(values)])),
        lambda: values.extend(pick(nodes).outputs),
        lambda: values.append(pick(graphs).add_constant(W)),
        lambda: pick(graphs).remove(pick(nodes)),
        lambda: pick(nodes).set_input(pick(range(3)), pick([None, *values])),
        lambda: pick(nodes).add_control_input(pick(nodes)),
        lambda: pick(values).replace_uses(pick(values)),
        lambda: setattr(pick(graphs), "outputs", [pick(values)]),
        lambda: setattr(pick(values), "array", W),
        lambda: graphport.save(model, tmp_path / pick(["a.onnx", "a.air"])),
        lambda: graphport.run_passes(model, [pick(list(graphport.passes()))]),
        lambda: str(model),
    ]
    outcomes = set()
    for _ in range(300):
        try:
            pick(calls)()
            outcomes.add("done")
        except (graphport.Error, IndexError):
            outcomes.add("refused")
    assert outcomes == {"done", "refused"}


def test_a_model_can_be_edited_while_another_thread_saves_it(tmp_path):
    model = sample()
    saver = threading.Thread(
        target=lambda: [graphport.save(model, tmp_path / f"{i}.air") for i in range(20)]
    )
    saver.start()
    while saver.is_alive():
        model.graph.remove(model.graph.add_node("Neg", model.graph.inputs))
    for i in range(20):
        np.testing.assert_array_equal(
            outputs(graphport.load(tmp_path / f"{i}.air"))[0], leaky(X + W)
        )
