"""The GE operator that stands in a dump for each node of the random network."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from inputs.ge_text import Value
from inputs.network import Node


@dataclass(frozen=True)
class Operator:
    op_type: str
    ports: Sequence[str] = ("x",)
    attributes: dict[str, Value] = field(default_factory=dict)
    optional_ports: Sequence[str] = ()


def operator_for(node: Node) -> Operator:
    given = node.attributes

    def window(name: str) -> list[int]:
        sizes = given[name]
        assert isinstance(sizes, list)
        return [1, 1, *sizes]

    match node.op_type:
        case "Conv":
            attributes: dict[str, Value] = {
                "data_format": "NCHW",
                "dilations": window("dilations"),
                "groups": given["group"],
                "offset_x": 0,
                "pads": given["pads"],
                "strides": window("strides"),
            }
            return Operator("Conv2D", ("x", "filter"), attributes, ("bias", "offset_w"))
        case "MaxPool" | "AveragePool":
            attributes = {
                "ceil_mode": False,
                "data_format": "NCHW",
                "global_pooling": False,
                "ksize": window("kernel_shape"),
                "padding_mode": "CALCULATED",
                "pads": given["pads"],
                "strides": window("strides"),
            }
            op_type = "MaxPoolV3" if node.op_type == "MaxPool" else "AvgPoolV2"
            return Operator(op_type, attributes=attributes)
        case "Gemm":
            attributes = {"transpose_x1": False, "transpose_x2": "transB" in given, "offset_x": 0}
            return Operator("MatMulV2", ("x1", "x2"), attributes, ("bias", "offset_w"))
        case "BatchNormalization":
            ports = ("x", "scale", "offset", "mean", "variance")
            return Operator("BNInfer", ports, {"epsilon": given["epsilon"]})
        case "Concat":
            count = len(node.inputs)
            attributes = {"N": count, "concat_dim": given["axis"]}
            return Operator("ConcatD", [f"x{i}" for i in range(count)], attributes)
        case "GlobalAveragePool":
            return Operator("ReduceMeanD", attributes={"axes": [2, 3], "keep_dims": True})
        case "LeakyRelu":
            return Operator("LeakyRelu", attributes={"negative_slope": given["alpha"]})
        case "Reshape":
            return Operator("Reshape", ("x", "shape"), {"axis": 0, "num_axes": -1})
        case "Softmax":
            return Operator("SoftmaxV2", attributes={"axes": [-1]})
        case "Transpose":
            return Operator("TransposeD", attributes={"perm": given["perm"]})
        case "Add" | "Mul":
            return Operator(node.op_type, ("x1", "x2"))
        case _:
            return Operator(node.op_type)
