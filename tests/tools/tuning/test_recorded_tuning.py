"""Export and merge, beside what GE made of the same parts."""

import shutil
from pathlib import Path

import pytest

from support import (
    ge_const,
    ge_data,
    ge_desc,
    ge_model,
    ge_op,
    ge_ops,
    ge_output,
    read_ge,
    run,
    write_ge,
)
from translation import random_array

RANKS = "_src_out_peer_index_for_ge_txt_load"
# GE is wrong on these; what it did in 2020 is right.
AS_IN_2020 = {"const-across-cut", "const-in-partition", "bad-no-root-graph-attr"}
NOT_MERGEABLE = {"no-exe-flag", "bad-unknown-peer"}
MIXED = "placeholder-with-data-and-control-consumers"


def structure(path, with_attributes=True):
    def attributes(op):
        for name in op.attr:
            # GE leaves the kind out of its port names.
            if name.endswith(("_name_key", "_name_value")):
                op.attr[name].list.ClearField("val_type")
        return {name: value for name, value in op.attr.items() if name != RANKS}

    return {
        op.name: (
            op.type,
            [source for source in op.input if source and not source.endswith(":-1")],
            {source for source in op.input if source.endswith(":-1")},
            attributes(op) if with_attributes else None,
        )
        for graph in read_ge(path).graph
        for op in graph.op
    }


def expected_merge(case, folder):
    if case.name == MIXED:
        return {
            "x": ("Data", [], set(), None),
            "relu": ("Relu", ["x:0"], set(), None),
            "abs": ("Abs", ["relu:0"], set(), None),
            "side": ("NoOp", [], {"relu:-1"}, None),
            "out": ("NetOutput", ["abs:0"], {"side:-1"}, None),
        }
    is_old = case.name in AS_IN_2020 or (
        folder == "exe.2020" and (case / "after.2020.txt").exists()
    )
    return structure(case / ("after.2020.txt" if is_old else "after.txt"))


@pytest.mark.parametrize("folder", ["exe", "exe.2020"])
def test_parts_from_ge_merge_as_recorded(folder, reference_dir, tmp_path):
    cases = [path.parent for path in reference_dir.glob(f"recorded/tuning/*/{folder}")]
    assert len(cases) > 10
    for case in cases:
        moved = shutil.copytree(case / folder, tmp_path / case.name)
        result = run("merge", moved, tmp_path / "out.txt")
        assert result.returncode == (2 if case.name in NOT_MERGEABLE else 0), (case, result.stderr)
        if result.returncode == 0:
            actual = structure(tmp_path / "out.txt", case.name != MIXED)
            assert actual == expected_merge(case, folder), case
            assert read_ge(tmp_path / "out.txt").graph[0].name == "whole_graph_after_tune"


def test_partitions_become_runnable_as_recorded(reference_dir, tmp_path):
    for case in sorted((reference_dir / "recorded/tuning").iterdir()):
        result = run(
            "split", "--partitioned", *sorted(case.glob("before_*.txt")), tmp_path / "parts"
        )
        assert result.returncode == (0 if (case / "exe").exists() else 2), (case, result.stderr)
        if result.returncode != 0 or case.name in NOT_MERGEABLE:
            continue
        assert run("merge", tmp_path / "parts", tmp_path / "out.txt").returncode == 0, case
        assert structure(tmp_path / "out.txt", case.name != MIXED) == expected_merge(case, "exe"), (
            case
        )
        # We keep constants inline, and give a stand-in one kind of consumer, as GE's merge needs.
        if not case.name.startswith("const-") and case.name != MIXED:
            recorded = [structure(path) for path in sorted((case / "exe").glob("*.txt"))]
            assert all(structure(Path(part)) in recorded for part in result.stdout.splitlines()), (
                case
            )


def stand_in(name, peer, producer):
    attributes = {"_peerNodeName": peer, "_parentNodeName": producer, "_parentNodeAnchorIndex": 0}
    return ge_data(name, [2], **attributes)


def test_parts_of_a_subgraph_go_to_the_node_that_lists_it(tmp_path):
    root = ge_model(
        ge_data("x", [2]),
        ge_op("call", "PartitionedCall", ["x:0"], subgraphs=["f"]),
        ge_output("call:0"),
    )
    ends = ge_op("end", "NetOutput", ["w:0"], 0, _aliasName=["end"], _aliasIndexes=[0])
    head = ge_model(ge_const("w", random_array(2)), ends)
    relu = ge_op("relu", "Relu", ["in:0"], [ge_desc([2])])
    tail = ge_model(stand_in("in", "end", "w"), relu, ge_output("relu:0", name="result"))
    for model, name in [(head, "head"), (tail, "tail")]:
        model.graph[0].name = name
        model.graph[0].attr["_parent_graph_name"].s = b"f"
    paths = [write_ge(m, tmp_path / f"{i}.txt") for i, m in enumerate([tail, root, head])]
    assert run("merge", *paths, tmp_path / "out.txt").returncode == 0
    merged = read_ge(tmp_path / "out.txt")
    assert [graph.name for graph in merged.graph] == ["whole_graph_after_tune", "f"]
    assert ge_ops(merged, 1)["relu"].input == ["w:0"]
    for given, cause in [([1], "subgraph 'f'"), ([0, 1], "peer 'end'"), ([1, 2], "no part reads")]:
        result = run("merge", *[paths[i] for i in given], tmp_path / "bad.txt")
        assert result.returncode == 2 and cause in result.stderr
