"""Writes a program as GE's If and While, or as the dataflow that TensorFlow 1 would emit."""

import itertools
import random
from dataclasses import dataclass, field

import numpy as np

from support import ge_const, ge_data, ge_desc, ge_graph, ge_model, ge_op, ge_output


@dataclass(eq=False)
class Scope:
    parent: "Scope | None" = None
    bring: object = None  # Makes a value of the parent readable here.
    pivot: "Value | None" = None
    ops: list = field(default_factory=list)
    imported: dict = field(default_factory=dict)
    effects: list = field(default_factory=list)


@dataclass(frozen=True)
class Value:
    node: str
    output: int
    dtype: str
    scope: Scope

    def __str__(self):
        return f"{self.node}:{self.output}"


def after(*values):
    return [f"{value.node}:-1" for value in values]


class Writer:
    """All values are scalars. Names say nothing, and nodes come in no useful order."""

    def __init__(self):
        self.root = self.scope = Scope()
        self.names = (f"n{i}" for i in itertools.count())
        self.subgraphs = []

    def read(self, value, scope=None):
        scope = scope or self.scope
        if value.scope is scope:
            return value
        if value not in scope.imported:
            scope.imported[value] = scope.bring(self.read(value, scope.parent))
        return scope.imported[value]

    def add(self, op_type, inputs, dtypes, scope=None, **attributes):
        scope, name = scope or self.scope, next(self.names)
        descs = [ge_desc((), dtype) for dtype in dtypes]
        scope.ops.append(ge_op(name, op_type, list(map(str, inputs)), descs, **attributes))
        return [Value(name, i, dtype, scope) for i, dtype in enumerate(dtypes or [""])]

    def op(self, op_type, *operands):
        dtype = "bool" if op_type == "Less" else operands[0].dtype
        return self.add(op_type, [self.read(value) for value in operands], [dtype])[0]

    def input(self, index, dtype):
        name = next(self.names)
        self.root.ops.append(ge_data(name, (), dtype, index))
        return Value(name, 0, dtype, self.root)

    def const(self, number):
        op = ge_const(next(self.names), np.array(number, np.int32))
        op.input.extend(after(self.scope.pivot) if self.scope.pivot else [])
        self.scope.ops.append(op)
        return Value(op.name, 0, "int32", self.scope)

    def print(self, value):
        self.scope.effects += self.add("Print", [self.read(value)], [])

    def inside(self, scope, function, *arguments):
        outer, self.scope = self.scope, scope
        results = [self.read(value) for value in function(*arguments)]
        self.scope = outer
        return results

    def model(self, results):
        ops = list(self.root.ops)
        random.Random(0).shuffle(ops)
        output = ge_output(*map(str, results), *after(*self.root.effects))
        return ge_model(*ops, output, subgraphs=self.subgraphs)


class FunctionalWriter(Writer):
    def owner(self, op_type, operands, calls, dtypes=None):
        """A call is a function and the operands that it takes. What it captures is appended."""
        operands = [self.read(value) for value in operands]
        fixed, bodies = len(operands), []

        def argument(scope, slot):
            return self.add("Data", [""], [operands[slot].dtype], scope, _parent_node_index=slot)[0]

        def capture(scope, value):
            operands.append(value)
            return argument(scope, len(operands) - 1)

        for function, slots in calls:
            scope = Scope(self.scope)
            scope.bring = lambda value, scope=scope: capture(scope, value)
            bodies.append(
                (scope, self.inside(scope, function, *(argument(scope, i) for i in slots)))
            )
        scope, results = bodies[-1]
        count = len(results)
        if op_type in ("While", "For"):
            results += [argument(scope, slot) for slot in range(fixed, len(operands))]
        names = [next(self.names) for _ in bodies]
        for name, (scope, values) in zip(names, bodies, strict=True):
            output = ge_output(*map(str, values), *after(*scope.effects))
            self.subgraphs.append(ge_graph(*scope.ops, output, name=name))
        return self.add(op_type, operands, [v.dtype for v in results], subgraphs=names)[:count]

    def cond(self, predicate, then_branch, else_branch):
        return self.owner("If", [predicate], [(then_branch, []), (else_branch, [])])

    def loop(self, test, step, initial):
        slots = range(len(initial))
        return self.owner("While", initial, [(test, slots), (step, slots)])


class DataflowWriter(Writer):
    def add(self, op_type, inputs, dtypes, scope=None, **attributes):
        scope = scope or self.scope
        # In a loop, a node that reads only invariants must be told when to run.
        if scope.pivot and all(value in scope.imported.values() for value in inputs):
            inputs = [*inputs, *after(scope.pivot)]
        values = super().add(op_type, inputs, dtypes, scope, **attributes)
        if scope is not self.root:
            self.root.ops.append(scope.ops.pop())
        return values

    def const(self, number):
        value = super().const(number)
        if self.scope is not self.root:
            self.root.ops.append(self.scope.ops.pop())
        return value

    def moved(self, value, scope):
        return Value(value.node, value.output, value.dtype, scope)

    def finish(self, scope, results):
        if not scope.effects:
            return results
        return [
            self.add("Identity", [v, *after(*scope.effects)], [v.dtype], scope)[0] for v in results
        ]

    def cond(self, predicate, then_branch, else_branch):
        outer, predicate = self.scope, self.read(predicate)
        pivots = self.add("Switch", [predicate, predicate], ["bool"] * 2)
        predicate = self.op("Identity", predicate)
        sides = []
        for side, function in ((1, then_branch), (0, else_branch)):
            scope = Scope(outer)
            scope.pivot = self.add("Identity", [pivots[side]], ["bool"], scope)[0]
            scope.bring = lambda value, side=side, scope=scope: self.moved(
                self.add("Switch", [value, predicate], [value.dtype] * 2, outer)[side], scope
            )
            sides.append(self.finish(scope, self.inside(scope, function)))
        return [
            self.add("Merge", [f, t], [t.dtype, "int32"])[0] for t, f in zip(*sides, strict=True)
        ]

    def loop(self, test, step, initial):
        outer, frame, scope = self.scope, next(self.names), Scope(self.scope)

        def enter(value, is_constant=True):
            attributes = {"frame_name": frame, "is_constant": is_constant}
            return self.moved(
                self.add("Enter", [value], [value.dtype], outer, **attributes)[0], scope
            )

        scope.bring = enter
        merges, merge_ops = [], []
        for value in initial:
            first = enter(self.read(value), is_constant=False)
            merges += self.add("Merge", [first], [value.dtype, "int32"], scope)[:1]
            merge_ops.append(self.root.ops[-1])
        scope.pivot = merges[0]
        go = self.add(
            "LoopCond", self.finish(scope, self.inside(scope, test, *merges)), ["bool"], scope
        )
        scope.effects = []
        switches = [self.add("Switch", [m, *go], [m.dtype] * 2, scope) for m in merges]
        current = [self.add("Identity", [s[1]], [s[1].dtype], scope)[0] for s in switches]
        scope.pivot = current[0]
        results = self.finish(scope, self.inside(scope, step, *current))
        for op, value in zip(merge_ops, results, strict=True):
            op.input.append(str(self.add("NextIteration", [value], [value.dtype], scope)[0]))
        return [self.add("Exit", [s[0]], [s[0].dtype])[0] for s in switches]


class RandomProgram:
    """A nest of conditionals and loops on two int32 scalars and a bool."""

    def __init__(self, writer, seed, prints=False):
        self.writer, self.random, self.prints = writer, random.Random(seed), prints
        numbers = [writer.input(0, "int32"), writer.input(1, "int32")]
        self.model = writer.model(self.block(numbers, [writer.input(2, "bool")], 3, 3))

    def block(self, numbers, flags, depth, result_count):
        w, choose = self.writer, self.random.choice
        numbers, flags = list(numbers), list(flags)
        for _ in range(self.random.randint(1, 3) + depth):
            kind = choose(["op", "const", "flag", "print"] + ["cond", "loop"] * (depth > 0))
            if kind == "op":
                numbers.append(w.op(choose(["Add", "Sub", "Mul"]), numbers[-1], choose(numbers)))
            elif kind == "const":
                numbers.append(w.const(self.random.randint(-9, 9)))
            elif kind == "flag":
                flags.append(w.op("Less", choose(numbers), choose(numbers)))
            elif kind == "cond":
                numbers += self.cond(numbers, flags, depth - 1)
            elif kind == "loop":
                numbers += self.loop(numbers, flags, depth - 1)
            elif self.prints:
                w.print(choose(numbers))
        return [numbers[-1], *(choose(numbers) for _ in range(result_count - 1))]

    def cond(self, numbers, flags, depth):
        count = self.random.randint(1, 2)

        def branch():
            return self.block(numbers, flags, depth, count)

        return self.writer.cond(self.random.choice(flags), branch, branch)

    def loop(self, numbers, flags, depth):
        w = self.writer
        state = [self.random.choice(numbers) for _ in range(self.random.randint(1, 2))]

        def test(counter, *current):
            limit = w.const(self.random.randint(0, 3))
            if self.random.random() < 0.3:
                low, high = self.block([*numbers, *current], flags, min(depth, 1), 2)
                (limit,) = w.cond(w.op("Less", low, high), lambda: [limit], lambda: [w.const(1)])
            return [w.op("Less", counter, limit)]

        def step(counter, *current):
            following = self.block([*numbers, counter, *current], flags, depth, len(state))
            return [w.op("Add", counter, w.const(1)), *following]

        return w.loop(test, step, [w.const(0), *state])[1:]
