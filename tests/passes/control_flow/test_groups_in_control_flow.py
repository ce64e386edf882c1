"""parallel-group among loops and conditionals: whatever ran before it must still run after it."""

import copy
import itertools
import random
import re
from collections import defaultdict

import numpy as np
import pytest
from dataflow import interpret
from programs import DataflowWriter, FunctionalWriter, RandomProgram

from support import carry, ge_attribute, ge_ops, read_ge, run, write_ge

STREAMS = "next-iteration,merge-to-stream-merge,switch-to-stream-switch"
REFUSED_MEMBER = r"member '([^']+)', but has both|'([^']+)' \(\w+\): this .* different ends"
FEEDS = [[np.int32(a), np.int32(b), np.array(p)] for a, b, p in [(2, 5, True), (3, -4, False)]]


def after_passes(model, passes, folder):
    return read_ge(carry(write_ge(model, folder / "a.air"), folder / "b.air", "--passes", passes))


def tag(model, groups):
    for name, group in groups.items():
        ge_ops(model)[name].attr["_parallel_group"].CopyFrom(ge_attribute(group))
    return model


def random_groups(model, seed, count):
    names = [op.name for op in ge_ops(model).values() if op.type in ("Add", "Mul", "Less", "Print")]
    chosen = random.Random(seed).sample(names, min(count, len(names)))
    return {name: "gh"[i % 3 == 2] for i, name in enumerate(chosen)}


class Streams:
    """Runs a lowered graph without values. A loop makes one pass or none."""

    def __init__(self, model):
        self.ops = ge_ops(model)
        self.sources = {
            name: [text.rsplit(":", 1)[0] for text in op.input if text]
            for name, op in self.ops.items()
        }
        self.readers = defaultdict(set)
        for name, sources in self.sources.items():
            for source in [*sources, self.last_of_pass(name)]:
                self.readers[source].add(name)

    def last_of_pass(self, name):
        """For the false side of a loop, the node that ends a pass."""
        end = name.replace("/StreamSwitch_f", "_Next_StreamActive")
        return end if end != name and end in self.ops else None

    def is_ready(self, name, done, seed):
        op, sources = self.ops[name], self.sources[name]
        if op.type == "StreamMerge":
            return any(s in done and self.ops[s].type == "StreamActive" for s in sources)
        if not done.issuperset(sources):
            return False
        if op.type != "StreamSwitch":
            return True
        is_true = random.Random(f"{seed}{sources[0]}").random() < 0.6
        if end := self.last_of_pass(name):
            return not is_true or end in done
        return is_true == op.attr["_switch_true_branch_flag"].b

    def run(self, seed):
        done, pending = set(), list(self.ops)
        while pending:
            name = pending.pop()
            if name not in done and self.is_ready(name, done, seed):
                done.add(name)
                pending += self.readers[name]
        return done

    def followers(self, name):
        found, pending = set(), [name]
        while pending:
            new = self.readers[pending.pop()] - found
            found |= new
            pending += new
        return found


def assert_ordered_without_deadlock(before, after, groups):
    before, after = Streams(before), Streams(after)
    followers = {name: after.followers(name) for name in groups}
    for seed in range(6):
        done = before.run(seed)
        assert after.run(seed) == done
        for a, b in itertools.combinations(done & groups.keys(), 2):
            assert groups[a] != groups[b] or (a in followers[b]) != (b in followers[a]), (a, b)


@pytest.mark.parametrize("seed", range(12))
def test_random_nest_of_dataflow_computes_the_same(seed, tmp_path):
    model = RandomProgram(DataflowWriter(), seed, prints=True).model
    ordered = after_passes(tag(model, random_groups(model, seed, 12)), "parallel-group", tmp_path)
    for feed in FEEDS:
        assert interpret(ordered, feed) == interpret(model, feed)


@pytest.mark.parametrize("seed", range(25))
def test_random_nest_of_streams_is_ordered_without_deadlock(seed, tmp_path):
    model = RandomProgram(FunctionalWriter(), seed, prints=True).model
    lowered = after_passes(model, f"lower-control-flow,{STREAMS}", tmp_path)
    groups = random_groups(lowered, seed, 12)
    source, target = tmp_path / "c.air", tmp_path / "d.air"
    while True:
        write_ge(tag(copy.deepcopy(lowered), groups), source)
        result = run("convert", source, target, "--passes", "parallel-group")
        if result.returncode == 0:
            break
        # GE rejects these members too, so try without them.
        refusal = re.search(REFUSED_MEMBER, result.stderr)
        assert refusal, result.stderr
        del groups[refusal[1] or refusal[2]]
    assert_ordered_without_deadlock(lowered, read_ge(target), groups)


def test_members_around_a_loop_wait_for_its_ends(tmp_path):
    w = DataflowWriter()
    a, b = w.input(0, "int32"), w.input(1, "int32")
    inside = []

    def step(i):
        inside.append(w.op("Add", i, w.const(1)))
        return inside

    first = w.op("Neg", a)
    (last,) = w.loop(lambda i: [w.op("Less", i, w.const(3))], step, [b])
    other = w.op("Neg", last)
    groups = {value.node: "g" for value in (first, *inside, other)}
    model = tag(w.model([first, last, other]), groups)
    lowered = after_passes(model, f"{STREAMS},attach-stream-label", tmp_path)
    ordered = after_passes(lowered, "parallel-group", tmp_path)
    assert_ordered_without_deadlock(lowered, ordered, groups)
    ops = ge_ops(ordered)
    # The order holds even if the body never runs.
    assert any(op.type == "Enter" and f"{first.node}:-1" in op.input for op in ops.values())
