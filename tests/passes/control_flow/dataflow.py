"""Runs a GE graph without subgraphs by TensorFlow 1's rules: tagged tokens, which may be dead."""

from collections import defaultdict, deque

import numpy as np

DEAD = "dead"
DONE = "done"
CONTROL = -1
DTYPES = {1: np.float32, 7: np.int32, 8: np.int64, 11: np.bool_}
CAST_TYPES = {0: np.float32, 3: np.int32, 9: np.int64, 12: np.bool_}

OPERATORS = {
    "Abs": np.abs,
    "Add": np.add,
    "Equal": np.equal,
    "Greater": np.greater,
    "Less": np.less,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Rank": lambda x: np.int32(x.ndim),
    "ReduceAny": lambda x, axes: x.any(tuple(axes)),
    "Reshape": np.reshape,
    "Size": lambda x: np.int64(x.size),
    "Sub": np.subtract,
    "NoOp": lambda: 0,
    **dict.fromkeys(["Enter", "Exit", "Identity", "LoopCond", "NextIteration"], lambda x: x),
}


def _compute(op, operands, inputs):
    if op.type == "Data":
        return inputs[op.attr["index"].i]
    if op.type == "Const":
        tensor = op.attr["value"].t
        return np.frombuffer(tensor.data, DTYPES[tensor.desc.dtype]).reshape(tensor.desc.shape.dim)
    if op.type == "Cast":
        return operands[0].astype(CAST_TYPES[op.attr["dst_type"].i])
    return np.asarray(OPERATORS[op.type](*operands))


class Interpreter:
    """A tag is a tuple of (frame, pass). A node fires once for each tag that reaches it."""

    def __init__(self, model, inputs):
        assert len(model.graph) == 1
        self.ops = {op.name: op for op in model.graph[0].op}
        self.inputs = inputs
        self.readers = defaultdict(list)
        self.sources = {}
        for op in self.ops.values():
            edges = [text.rsplit(":", 1) for text in op.input if text]
            self.sources[op.name] = [(name, int(output)) for name, output in edges]
            for slot, source in enumerate(self.sources[op.name]):
                self.readers[source].append((op.name, slot))
        self.queue = deque()
        self.arrived = defaultdict(dict)
        self.passes = defaultdict(set)
        self.invariants = defaultdict(list)
        self.printed = []
        self.results = None

    def run(self):
        for name, sources in self.sources.items():
            if not sources:
                self.fire(self.ops[name], (), {})
        while self.queue:
            name, slot, tag, token = self.queue.popleft()
            tokens = self.arrived[name, tag]
            assert slot not in tokens, name
            tokens[slot] = token
            # A loop's Merge hears from its Enter or from its NextIteration, never from both.
            sources = self.sources[name]
            silent = any(self.ops[source].type == "NextIteration" for source, _ in sources)
            if len(tokens) == len(sources) - silent:
                self.fire(self.ops[name], tag, tokens)
        assert self.results is not None, "the graph is stuck"
        return self.results

    def send(self, name, tag, outputs):
        for output, token in outputs.items():
            self.queue.extend((*reader, tag, token) for reader in self.readers[name, output])

    def start_pass(self, tag):
        frame = (tag[:-1], tag[-1][0])
        if tag not in self.passes[frame]:
            self.passes[frame].add(tag)
            for name, outputs in self.invariants[frame]:
                self.send(name, tag, outputs)

    def fire(self, op, tag, tokens):
        data = {i: t for i, t in sorted(tokens.items()) if self.sources[op.name][i][1] != CONTROL}
        operands = list(data.values())
        is_dead = any(token is DEAD for token in tokens.values())
        if op.type == "NetOutput":
            assert not is_dead and tag == ()
            self.results = operands
        elif op.type == "Merge":
            live = [
                (token, np.array(i, np.int32)) for i, token in data.items() if token is not DEAD
            ]
            assert len(live) <= 1, op.name
            value, index = live[0] if live else (DEAD, DEAD)
            self.send(op.name, tag, {0: value, 1: index, CONTROL: DONE if live else DEAD})
        elif is_dead:
            self.deliver(op, tag, {0: DEAD, 1: DEAD, CONTROL: DEAD})
        elif op.type == "Switch":
            assert operands[1].shape == () and operands[1].dtype == bool, op.name
            taken = int(operands[1])
            self.send(op.name, tag, {taken: operands[0], 1 - taken: DEAD, CONTROL: DONE})
        elif op.type == "Print":
            self.printed.append(operands[0].tolist())
            self.send(op.name, tag, {CONTROL: DONE})
        else:
            self.deliver(op, tag, {0: _compute(op, operands, self.inputs), CONTROL: DONE})

    def deliver(self, op, tag, outputs):
        is_dead = outputs[0] is DEAD
        if op.type == "Enter":
            name = op.attr["frame_name"].s
            first = (*tag, (name, 0))
            self.start_pass(first)
            if op.attr["is_constant"].b:
                self.invariants[tag, name].append((op.name, outputs))
                for started in sorted(self.passes[tag, name]):
                    self.send(op.name, started, outputs)
            else:
                self.send(op.name, first, outputs)
        elif op.type == "NextIteration":
            following = (*tag[:-1], (tag[-1][0], tag[-1][1] + 1))
            if not is_dead:
                self.start_pass(following)
                self.send(op.name, following, outputs)
        elif op.type == "Exit":
            if not is_dead or self.is_in_dead_loop(op, tag):
                self.send(op.name, tag[:-1], outputs)
        else:
            self.send(op.name, tag, outputs)

    def is_in_dead_loop(self, op, tag):
        """An Exit is dead on every pass but the last. That counts only if its Switch was dead."""
        while op.type != "Switch":
            op = self.ops[self.sources[op.name][0][0]]
        return self.arrived[op.name, tag][1] is DEAD


def interpret(model, inputs):
    """The graph's results, and what its Print nodes saw, sorted."""
    interpreter = Interpreter(model, inputs)
    return interpreter.run(), sorted(interpreter.printed)
