"""Writes the random network as a GE text dump."""

import collections
import random
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from inputs.ge_descriptors import Style, describe, describe_unconnected, padded_size
from inputs.ge_operators import Operator, operator_for
from inputs.ge_text import Value, attributes, field, indent, message, nonzero_field, untyped_list
from inputs.network import Network, Sizes, Tensor, Weight

SEED = 2
_SIDES = (7, 13, 14, 19, 26, 28, 38, 56, 112, 224)
_HOST_OPERATORS = ("Data", "Const", "Reshape", "NetOutput")


def write_structure(path: Path, byte_count: int, style: Style) -> None:
    """Weights are absent, as in most dumps."""
    widths = (16, 24, 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024, 2048)
    with path.open("w") as file:
        _Dump(file, style, weights=None).write(Network(SEED, widths, _SIDES), byte_count)


def write_weights(path: Path, byte_count: int) -> None:
    """Escaped float32 weights make up nearly all of the file."""
    with path.open("w") as file:
        dump = _Dump(file, Style.BUILT_2026, weights=np.random.default_rng(SEED))
        dump.write(Network(SEED, (64, 96, 128, 192, 256), _SIDES), byte_count)


class _Dump:
    def __init__(self, file: TextIO, style: Style, weights: np.random.Generator | None) -> None:
        self._file = file
        self._style = style
        self._weights = weights
        self._random = random.Random(SEED)
        self._op_names: list[str] = []
        # By tensor name.
        self._producers: dict[str, str] = {}
        self._offsets: dict[str, int] = {}
        self._memory_size = 0
        self._consumer_counts: collections.Counter[str] = collections.Counter()

    def write(self, network: Network, byte_count: int) -> None:
        self._file.write("graph {\n" + indent(field("name", "ge_default_bench")))
        for index, tensor in enumerate(network.inputs):
            self._write_op(tensor.name, Operator("Data", attributes={"index": index}), [], tensor)
        while self._file.tell() < byte_count:
            for node in network.next_stage():
                for tensor in node.inputs:
                    if tensor.name not in self._producers:
                        self._write_constant(tensor)
                self._write_op(node.name[1:], operator_for(node), node.inputs, node.output)
        self._write_op("Node_Output", Operator("NetOutput", ["__input0"]), [network.output], None)
        graph_attributes = attributes({"_session_graph_id": "0_1", "_graph_unknown_flag": False})
        self._file.write(indent(graph_attributes) + "}\n")
        self._file.write(attributes({"memory_size": self._memory_size, "stream_num": 4}))

    def _write_constant(self, tensor: Tensor) -> None:
        data = b""
        if isinstance(tensor, Sizes):
            data = np.array(tensor.values, "<i8").tobytes()
        elif isinstance(tensor, Weight) and self._weights is not None:
            data = tensor.draw(self._weights).tobytes()
        values: dict[str, Value] = {}
        if data:
            descriptor = message("desc", describe(tensor, self._style))
            values["value"] = message("t", descriptor, field("data", data))
        folded = self._random.random() < 0.5
        name = f"dynamic_const_{len(self._op_names)}" if folded else tensor.name
        self._write_op(name, Operator("Const", (), values), [], tensor)

    def _write_op(
        self, name: str, operator: Operator, inputs: Sequence[Tensor], output: Tensor | None
    ) -> None:
        if output:
            self._producers[output.name] = name
            self._offsets[output.name] = self._memory_size
            self._memory_size += padded_size(output)
        ports = [*operator.ports, *operator.optional_ports]
        edges = self._edges(inputs, len(ports))
        values = operator.attributes | self._signature(operator, ports, output)
        built = self._style is Style.BUILT_2026
        if built:
            values |= self._build_notes(name, operator, edges)
        # Fusion leaves the original's name in a descriptor, which then occurs only once.
        origin_name = name if built and inputs and self._random.random() < 0.25 else ""
        slots = [self._describe_input(x) for x in inputs]
        if output and operator.op_type == "Data":
            slots.append(describe(output, self._style))
        slots += [describe_unconnected(self._style)] * (len(ports) - len(slots))
        op = message(
            "op",
            field("name", name),
            field("type", operator.op_type),
            field("input", *edges),
            attributes(values),
            field("has_out_attr", True),
            nonzero_field("id", len(self._op_names)),
            self._placement(inputs, output) if built else "",
            *(message("input_desc", slot) for slot in slots),
            message("output_desc", describe(output, self._style, origin_name)) if output else "",
        )
        self._file.write(indent(op))
        self._op_names.append(name)

    def _edges(self, inputs: Sequence[Tensor], slot_count: int) -> list[str]:
        edges = [f"{self._producers[x.name]}:0" for x in inputs]
        # Files from 2020 leave out the unconnected slots after the last connected one.
        if self._style is Style.BUILT_2026 or not inputs:
            edges += [""] * (slot_count - len(inputs))
        if inputs and self._random.random() < 0.03:
            edges.append(f"{self._random.choice(self._op_names[-50:])}:-1")
        return edges

    def _describe_input(self, tensor: Tensor) -> str:
        placed = self._style is Style.BUILT_2026 and isinstance(tensor, Weight)
        offset = self._offsets[tensor.name] if placed else 0
        return describe(tensor, self._style, data_offset=offset)

    def _signature(
        self, operator: Operator, ports: list[str], output: Tensor | None
    ) -> dict[str, Value]:
        names = sorted(ports)
        slots = [ports.index(name) for name in names]
        values: dict[str, Value] = {}
        if self._style is Style.EARLY_2020:
            if ports:
                values |= {"_input_name_idx_key": names, "_input_name_idx_value": slots}
            else:
                values["_datadump_original_op_names"] = []
            if operator.optional_ports:
                values["_opt_input"] = operator.optional_ports
            return values
        lists: dict[str, Sequence[str] | Sequence[int]] = {
            "_input_name_key": names,
            "_input_name_value": slots,
            "_opt_input": operator.optional_ports,
            "_output_name_key": ["y"] if output else [],
            "_output_name_value": [0] if output else [],
            "_ir_attr_names": list(operator.attributes),
        }
        return {key: untyped_list(items) for key, items in lists.items() if items}

    def _build_notes(self, name: str, operator: Operator, edges: list[str]) -> dict[str, Value]:
        on_host = operator.op_type in _HOST_OPERATORS
        engine = "DNN_VM_GE_LOCAL" if on_host else "AIcoreEngine"
        values: dict[str, Value] = {
            "OwnerGraphIsUnknown": False,
            "_ge_attr_op_kernel_lib_name": f"{engine}_OP_STORE" if on_host else engine,
            "_lxfusion_engine_name": engine,
        }
        if edges:
            ranks = [self._consumer_counts[edge] if edge else -1 for edge in edges]
            self._consumer_counts.update(edges)
            values["_src_out_peer_index_for_ge_txt_load"] = untyped_list(ranks)
        if not on_host:
            kernel = f"te_{operator.op_type.lower()}_{self._random.getrandbits(64):016x}__kernel0"
            values |= {
                # The key itself differs from node to node.
                f"{name}_kernelname": kernel,
                "INPUT_IS_VAR": [False] * len(operator.ports),
                "OUTPUT_IS_VAR": [False],
                "_datadump_original_op_names": [name],
                "_fe_imply_type": 6,
                "tvm_blockdim": self._random.choice((1, 2, 8, 30, 32)),
                "tvm_magic": "RT_DEV_BINARY_MAGIC_ELF",
            }
            for flag in ("_is_unknown_shape", "_op_no_tiling", "is_first_node", "is_last_node"):
                if self._random.random() < 0.5:
                    values[flag] = False
        return values

    def _placement(self, inputs: Sequence[Tensor], output: Tensor | None) -> str:
        return (
            nonzero_field("stream_id", self._random.randrange(4) if inputs else -1)
            + field("src_name", *(self._producers[x.name] for x in inputs))
            + field("src_index", *[0] * len(inputs))
            + field("input_i", *(self._offsets[x.name] for x in inputs))
            + (field("output_i", self._offsets[output.name]) if output else "")
            + field("is_input_const", *(isinstance(x, Weight | Sizes) for x in inputs))
        )
