"""Small files that stand for very much: by nesting, by calls, or by a number."""

import numpy as np
from onnx import AttributeProto, TensorProto, helper, numpy_helper
from onnx.helper import make_node

from samples import info, onnx_model
from support import ge_const, ge_data, ge_desc, ge_graph, ge_model, ge_op, ge_output

IMPORTS = [helper.make_opsetid("", 21), helper.make_opsetid("d", 1)]


def with_functions(bodies, inputs=None):
    """y = f0(x). Function i has the nodes `bodies[i]`, from `x` to `y`."""
    functions = [
        helper.make_function("d", f"f{i}", ["x"], ["y"], nodes, IMPORTS)
        for i, nodes in enumerate(bodies)
    ]
    return onnx_model([call(0, "x", "y")], inputs, opset_imports=IMPORTS, functions=functions)


def call(function: int, source: str, target: str):
    return make_node(f"f{function}", [source], [target], domain="d")


def doubling_calls(levels: int, leaf=None):
    bodies = [[call(i + 1, "x", "t"), call(i + 1, "t", "y")] for i in range(levels)]
    return with_functions([*bodies, leaf or [make_node("Neg", ["x"], ["y"])]])


def chain_of_calls(depth: int):
    bodies = [[call(i + 1, "x", "y")] for i in range(depth - 1)]
    return with_functions([*bodies, [make_node("Neg", ["x"], ["y"])]])


def add_body(node, name: str, attribute: str = "body"):
    """Builds in place, since protobuf does not copy deep messages."""
    graph = node.attribute.add(name=attribute, type=AttributeProto.GRAPH).g
    graph.name = name
    return graph


def nested_ifs(depth: int):
    """y = -x if c else x, where the innermost branch reads the root's input."""
    model = onnx_model([], [info("x"), info("c", [], TensorProto.BOOL)])
    graph = model.graph
    for i in range(depth):
        node = graph.node.add(op_type="If", input=["c"], output=[graph.output[0].name])
        other = add_body(node, f"else{i}", "else_branch")
        other.node.append(make_node("Identity", ["x"], [f"e{i}"]))
        other.output.append(info(f"e{i}"))
        graph = add_body(node, f"then{i}", "then_branch")
        graph.output.append(info(f"y{i}"))
    graph.node.append(make_node("Neg", ["x"], [graph.output[0].name]))
    return model


def nested_loops(depth: int):
    """Each loop runs once, and the value grows in the innermost."""
    once = numpy_helper.from_array(np.array(1), "once")
    model = onnx_model([], outputs=[info("y", [None])], initializers=[once])
    graph, source, target = model.graph, "x", "y"
    for i in range(depth):
        node = graph.node.add(op_type="Loop", input=["once", "", source], output=[target])
        graph, source, target = add_body(node, f"body{i}"), f"x{i}", f"y{i}"
        goes_on = info(f"c{i}", [], TensorProto.BOOL)
        graph.input.extend([info(f"i{i}", [], TensorProto.INT64), goes_on, info(source, [None])])
        graph.output.extend([goes_on, info(target, [None])])
    graph.node.append(make_node("Concat", [source, source], [target], axis=0))
    return model


def nested_sequence_maps(depth: int):
    model = onnx_model([], [info("x"), info("zero", [], TensorProto.INT64)])
    graph, source, target = model.graph, "x", "y"
    for i in range(depth):
        graph.node.append(make_node("SequenceConstruct", [source], [f"s{i}"]))
        node = graph.node.add(op_type="SequenceMap", input=[f"s{i}"], output=[f"m{i}"])
        graph.node.append(make_node("SequenceAt", [f"m{i}", "zero"], [target]))
        graph, source, target = add_body(node, f"body{i}"), f"x{i}", f"y{i}"
        graph.input.append(info(source))
        graph.output.append(info(target))
    graph.node.append(make_node("Neg", [source], [target]))
    return model


def nested_whiles(depth: int, inside: str):
    """Each While counts a number up to 3, and has the next in its "cond" or its "body"."""
    number, truth = ge_desc([], "int32"), ge_desc([], "bool")

    def loop(level):
        return ge_op("w", "While", ["x:0"], [number], subgraphs=[f"cond{level}", f"body{level}"])

    graphs = []
    for level in range(depth):
        for role, op_type, operand, result in [
            ("cond", "Less", 3, truth),
            ("body", "Add", 1, number),
        ]:
            inner = [loop(level + 1)] if role == inside and level + 1 < depth else []
            graph = ge_graph(
                ge_data("x", [], "int32", _parent_node_index=0),
                ge_const("k", np.array(operand, np.int32)),
                *inner,
                ge_op("r", op_type, ["w:0" if inner else "x:0", "k:0"], [result]),
                ge_output("r:0"),
                name=f"{role}{level}",
            )
            if role == "body":
                graph.op[-1].input_desc[0].attr["_parent_node_index"].i = 0
            graphs.append(graph)
    return ge_model(ge_data("x", [], "int32"), loop(0), ge_output("w:0"), subgraphs=graphs)


def twice_owned_subgraphs(depth: int):
    def graph(level):
        calls = [
            ge_op(name, "PartitionedCall", [source], subgraphs=[f"g{level + 1}"])
            for name, source in ([("a", "x:0"), ("b", "a:0")] if level < depth else [])
        ]
        ops = [ge_data("x", _parent_node_index=0), *calls]
        return ge_graph(*ops, ge_output(f"{ops[-1].name}:0"), name=f"g{level}")

    model = ge_model(subgraphs=[graph(level) for level in range(depth + 1)])
    del model.graph[0]
    return model


def sparse_weights(count: int, size: int):
    """y is the sum of `count` tensors of `size` floats, each with one that is not 0."""
    names = [f"w{i}" for i in range(count)]
    model = onnx_model([make_node("Sum", names, ["y"])], [], [info("y", [size])])
    for name in names:
        values = numpy_helper.from_array(np.ones(1, np.float32), name)
        indices = numpy_helper.from_array(np.array([size - 1]))
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [size]))
    return model


def large_inputs(count: int, size: int):
    names = [f"x{i}" for i in range(count)]
    inputs = [info(name, [size]) for name in names]
    return onnx_model([make_node("Sum", names, ["y"])], inputs, [info("y", [size])])


def view_of(nodes: int, attributes: str) -> str:
    """GE's ONNX-shaped view, in which each node has these attributes."""
    node = 'node {{ name: "n{}" op_type: "ge:N" {} }}\n'
    return f"ir_version: 6 graph {{ {''.join(node.format(i, attributes) for i in range(nodes))} }}"
