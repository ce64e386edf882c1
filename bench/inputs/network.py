"""An endless random network in ONNX's operators, from which both formats' inputs are written.

Each stage is a small image classifier with its own resolution, widths and blocks. The previous
stage's result gates it, and the output is the sum of all results. Values therefore stay bounded at
any depth, and every node has an effect on the output.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
Attribute = int | float | list[int]

CLASSES = 10
STAGE_NAMES = ("backbone", "encoder", "decoder", "neck", "aux_head", "feature_extractor")


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape


@dataclass(frozen=True)
class Weight(Tensor):
    """A float32 constant. Its values are drawn on demand, as most GE dumps leave them out."""

    low: float
    high: float

    def draw(self, generator: np.random.Generator) -> NDArray[np.float32]:
        values = generator.random(self.shape, dtype=np.float32)
        values *= self.high - self.low
        values += self.low
        return values


@dataclass(frozen=True)
class Sizes(Tensor):
    """An int64 constant that holds a shape."""

    values: Shape


@dataclass(frozen=True)
class Node:
    name: str
    op_type: str
    inputs: Sequence[Tensor]
    output: Tensor
    attributes: dict[str, Attribute]


class Network:
    """Grows by `next_stage`. Each constant is used by exactly one node."""

    def __init__(self, seed: int, widths: Sequence[int], sides: Sequence[int]) -> None:
        self._random = random.Random(seed)
        self._widths = widths
        self._nodes: list[Node] = []
        self._stage_count = 0
        self._scope = ""
        self._images = [Tensor(f"pixel_values_{side}", (1, 3, side, side)) for side in sides]
        self._logits = Tensor("prior", (1, CLASSES))
        self.inputs = [*self._images, self._logits]
        self.output = self._logits

    def next_stage(self) -> list[Node]:
        self._nodes = []
        stage = f"/model/{self._random.choice(STAGE_NAMES)}.{self._stage_count}"
        self._stage_count += 1

        self._scope = f"{stage}/stem"
        x = self._convolve("conv", self._random.choice(self._images), self._width())
        x = self._gate(x, self._logits)
        blocks = (self._residual, self._branches, self._excite, self._attend, self._downsample)
        for index in range(self._random.randint(2, 9)):
            self._scope = f"{stage}/layers.{index}"
            x = self._random.choices(blocks, weights=(5, 3, 2, 2, 1))[0](x)

        self._scope = f"{stage}/head"
        self._logits = self._dense("classifier", self._squeeze(x), CLASSES)
        self.output = self._add("total", "Add", [self.output, self._logits])
        return self._nodes

    def _residual(self, x: Tensor) -> Tensor:
        y = self._convolve("conv1", x, self._width())
        if self._random.random() < 0.3:
            y = self._normalize(y)
        y = self._convolve("conv2", self._activate("act1", y), x.shape[1])
        return self._activate("act2", self._add("shortcut", "Add", [x, y]))

    def _branches(self, x: Tensor) -> Tensor:
        parts = [
            self._activate(f"branch{i}/act", self._convolve(f"branch{i}/conv", x, self._width()))
            for i in range(self._random.randint(2, 4))
        ]
        shape = (1, sum(part.shape[1] for part in parts), *x.shape[2:])
        return self._convolve("fuse", self._add("cat", "Concat", parts, shape, axis=1), x.shape[1])

    def _excite(self, x: Tensor) -> Tensor:
        hidden = self._dense("fc", self._squeeze(x), self._width())
        return self._gate(x, self._activate("act", hidden))

    def _attend(self, x: Tensor) -> Tensor:
        _, channels, height, width = x.shape
        pixels = height * width
        rows = self._reshape("flatten", x, (channels, pixels))
        tokens = self._add("tokens", "Transpose", [rows], (pixels, channels), perm=[1, 0])
        query = self._dense("attn/q_proj", tokens, channels)
        scores = self._add("attn/scores", "Gemm", [rows, query], (channels, channels))
        scaled = self._add("attn/scale", "Mul", [scores, self._weight("scale", (1,), 1 / pixels)])
        attention = self._add("attn/softmax", "Softmax", [scaled], axis=-1)
        mixed = self._add("attn/mix", "Gemm", [attention, rows], rows.shape)
        return self._add("shortcut", "Add", [x, self._reshape("unflatten", mixed, x.shape)])

    def _downsample(self, x: Tensor) -> Tensor:
        side = (x.shape[2] + 1) // 2
        op_type = self._random.choice(("MaxPool", "AveragePool"))
        shape = (*x.shape[:2], side, side)
        return self._add(
            "pool", op_type, [x], shape, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2]
        )

    def _gate(self, x: Tensor, features: Tensor) -> Tensor:
        gate = self._add("gate/act", "Sigmoid", [self._dense("gate/fc", features, x.shape[1])])
        gate = self._reshape("gate/view", gate, (1, x.shape[1], 1, 1))
        return self._add("gate", "Mul", [x, gate])

    def _squeeze(self, x: Tensor) -> Tensor:
        pooled = self._add("avgpool", "GlobalAveragePool", [x], (*x.shape[:2], 1, 1))
        return self._reshape("flatten", pooled, x.shape[:2])

    def _convolve(self, label: str, x: Tensor, channels: int) -> Tensor:
        kernel = self._random.choice((1, 1, 3))
        dilation = 2 if kernel > 1 and self._random.random() < 0.1 else 1
        inputs = [x, self._kernel(label, (channels, x.shape[1], kernel, kernel))]
        if self._random.random() < 0.6:
            inputs.append(self._weight(f"{label}/bias", (channels,), 0.1))
        return self._add(
            label,
            "Conv",
            inputs,
            (1, channels, *x.shape[2:]),
            dilations=[dilation] * 2,
            group=1,
            kernel_shape=[kernel] * 2,
            pads=[kernel // 2 * dilation] * 4,
            strides=[1, 1],
        )

    def _dense(self, label: str, x: Tensor, width: int) -> Tensor:
        kernel = self._kernel(label, (width, x.shape[1]))
        inputs = [x, kernel, self._weight(f"{label}/bias", (width,), 0.1)]
        return self._add(label, "Gemm", inputs, (x.shape[0], width), alpha=1.0, beta=1.0, transB=1)

    def _normalize(self, x: Tensor) -> Tensor:
        statistics = [
            Weight(self._parameter_name(f"bn/{name}"), x.shape[1:2], 0.5, 1.0)
            for name in ("weight", "bias", "running_mean", "running_var")
        ]
        epsilon = self._random.choice((1e-5, 1e-3))
        return self._add("bn", "BatchNormalization", [x, *statistics], epsilon=epsilon)

    def _activate(self, label: str, x: Tensor) -> Tensor:
        if self._random.random() < 0.2:
            return self._add(label, "LeakyRelu", [x], alpha=self._random.choice((0.01, 0.1, 0.2)))
        return self._add(label, "Relu", [x])

    def _reshape(self, label: str, x: Tensor, shape: Shape) -> Tensor:
        sizes = Sizes(f"{self._scope}/{label}/Constant_output_0", (len(shape),), shape)
        return self._add(label, "Reshape", [x, sizes], shape)

    def _width(self) -> int:
        return self._random.choice(self._widths)

    def _kernel(self, label: str, shape: Shape) -> Weight:
        return self._weight(f"{label}/weight", shape, math.sqrt(3 / math.prod(shape[1:])))

    def _weight(self, label: str, shape: Shape, bound: float) -> Weight:
        return Weight(self._parameter_name(label), shape, -bound, bound)

    def _parameter_name(self, label: str) -> str:
        return f"{self._scope[1:]}/{label}".replace("/", ".")

    def _add(
        self,
        label: str,
        op_type: str,
        inputs: Sequence[Tensor],
        shape: Shape | None = None,
        **attributes: Attribute,
    ) -> Tensor:
        """Appends a node. Without `shape`, its output has the shape of its first input."""
        name = f"{self._scope}/{label}/{op_type}"
        output = Tensor(f"{name}_output_0", shape or inputs[0].shape)
        self._nodes.append(Node(name, op_type, inputs, output, attributes))
        return output
