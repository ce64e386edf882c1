"""`graphport trace`: which files are stages, what each changed, and the life of a node."""

import json
import os

import pytest

from support import convert, ge_data, ge_model, ge_op, ge_output, run, write_ge


def chain(*links):
    """Each link is a name, a type and the names of its origins."""
    ops = [ge_data("x")]
    for name, op_type, *origins in links:
        attributes = {"_datadump_original_op_names": origins} if origins else {}
        ops.append(ge_op(name, op_type, [f"{ops[-1].name}:0"], **attributes))
    return ge_model(*ops, ge_output(f"{ops[-1].name}:0"))


STAGES = {
    "2_graph_0_PreRunBegin": chain(("conv", "Conv2D"), ("act", "Relu"), ("id", "Identity")),
    "9_graph_0_Clean_up": chain(("conv", "Conv2D"), ("act", "Relu")),
    "10_graph_0_Rename": chain(("conv", "Conv2D"), ("act_1", "Relu", "act")),
    "11_graph_0_Fuse": chain(("both", "Conv2D", "conv", "act")),
    "12_graph_0_Build": chain(("both", "Conv2D", "conv", "act")),
}


@pytest.fixture
def dumps(tmp_path):
    for name, model in STAGES.items():
        write_ge(model, tmp_path / f"ge_proto_{name}.txt")
    return tmp_path


def trace(*arguments) -> list[dict]:
    result = run("trace", *arguments, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["series"]


def events(life) -> list[tuple[str, str]]:
    return [(event["stage"], event["status"]) for event in life["events"]]


def test_each_stage_says_what_it_changed(dumps):
    assert run("trace", dumps).stdout.splitlines() == [
        "graph 0, 5 stages",
        "    2 PreRunBegin, 5 nodes",
        "    9 Clean_up, 5 -> 4 nodes: 1 removed, 1 changed (1 rewired)",
        "        removed: 1 Identity",
        "        changed: 1 edges",
        "   10 Rename, 4 nodes: 1 changed (1 renamed)",
        "        changed: 1 name",
        "   11 Fuse, 4 -> 3 nodes: 2 fused into 1",
        "        fused:   1 Conv2D + Relu -> Conv2D",
        "   12 Build, 3 nodes: no differences",
    ]


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ("act", [("PreRunBegin", "present"), ("Rename", "changed"), ("Fuse", "fused")]),
        ("Relu", [("PreRunBegin", "present"), ("Rename", "changed"), ("Fuse", "fused")]),
        ("id", [("PreRunBegin", "present"), ("Clean_up", "removed")]),
        ("both", [("Fuse", "fused")]),
    ],
)
def test_the_life_of_a_node(dumps, node, expected):
    (life,) = trace(dumps, node)[0]["lives"]
    assert events(life) == expected


def test_a_node_that_was_fused_before_the_first_stage(dumps):
    (life,) = trace(dumps, "act", "--stages", "3")[0]["lives"]
    assert (life["name"], events(life)) == ("both", [("Build", "present")])


def test_a_folder_of_views(dumps):
    (dumps / "views").mkdir()
    for name in STAGES:
        convert(dumps / f"ge_proto_{name}.txt", dumps / f"views/ge_onnx_{name}.pbtxt")
    protos, views = trace(dumps, "act")
    assert events(views["lives"][0]) == events(protos["lives"][0])


def test_a_node_comes_back(dumps):
    write_ge(STAGES["2_graph_0_PreRunBegin"], dumps / "ge_proto_13_graph_0_Again.txt")
    (life,) = trace(dumps, "id")[0]["lives"]
    assert events(life)[1:] == [("Clean_up", "removed"), ("Again", "added")]


def test_graphs_and_processes_are_traced_apart(tmp_path):
    names = [
        "pid_1_deviceid_0/ge_proto_00000000_graph_10_A.txt",
        "pid_1_deviceid_0/ge_proto_00000001_graph_2_A.txt",
        "pid_1_deviceid_0/ge_proto_00000002_aclop_graph_2_A.txt",
        "pid_1_deviceid_0/ge_proto_00000003_graph_10_B.TXT",
        "pid_2_deviceid_0/ge_proto_00000000_graph_10_C.txt",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_ge(chain(), tmp_path / name)
    for other in ("ge_onnx_00000007_graph_10_A.pbtxt", "ge_readable_0_graph_2_A.txt", "1_log.txt"):
        (tmp_path / "pid_1_deviceid_0" / other).write_text("never read")
    found = [
        (series["folder"][:5], series["graph"], [stage["name"] for stage in series["stages"]])
        for series in trace(tmp_path)
    ]
    assert found == [
        ("pid_1", "graph 2", ["A"]),
        ("pid_1", "aclop graph 2", ["A"]),
        ("pid_1", "graph 10", ["A", "B"]),
        ("pid_2", "graph 10", ["C"]),
    ]


def test_older_names_take_the_graph_of_their_twins(tmp_path):
    for number, (graph, stage) in enumerate([(1, "A"), (2, "A"), (2, "B"), (1, "B")]):
        write_ge(chain(), tmp_path / f"ge_proto_{number:05}_{stage}.txt")
        (tmp_path / f"ge_onnx_{number + 1:05}_graph_{graph}_{stage}.pbtxt").touch()
    numbers = [[stage["number"] for stage in series["stages"]] for series in trace(tmp_path)]
    assert numbers == [[0, 3], [1, 2]]


def test_an_unreadable_stage_stops_nothing(dumps):
    broken = dumps / "ge_proto_10_graph_0_Rename.txt"
    broken.write_text(broken.read_text()[:200])
    (series,) = trace(dumps, "act")
    assert broken.name in series["stages"][2]["error"]
    assert events(series["lives"][0]) == [("PreRunBegin", "present"), ("Fuse", "fused")]
    assert "10 Rename: cannot be read" in run("trace", dumps, "act").stdout


def test_the_output_is_the_same_at_any_thread_count(dumps):
    (dumps / "ge_proto_3_graph_0_Broken.txt").write_text("graph {")
    write_ge(chain(("act", "Abs")), dumps / "ge_proto_4_graph_1_Other.txt")
    outputs = {
        run("trace", dumps, "act", "--json", env={**os.environ, "GRAPHPORT_THREADS": count}).stdout
        for count in ("1", "2", "3", "8")
    }
    assert len(outputs) == 1
    assert len(json.loads(outputs.pop())["series"]) == 2


def test_errors(dumps):
    (dumps / "empty").mkdir()
    for arguments, message in [
        ([dumps, "nobody"], "no stage has a node of the name or type 'nobody'"),
        ([dumps / "empty"], "no dumps here"),
        ([dumps / "missing"], "cannot list"),
        ([dumps, "--stages", "Nothing"], "no stage is selected"),
    ]:
        result = run("trace", *arguments)
        assert (result.returncode, result.stdout) == (2, "")
        assert message in result.stderr


@pytest.mark.parametrize("pattern", ["*", "ge_onnx_*"])
def test_where_the_leaky_relus_of_the_protein_dumps_went(reference_dir, tmp_path, pattern):
    for path in (reference_dir / "corpus/protein_2020").glob(pattern):
        (tmp_path / path.name).symlink_to(path)
    (series,) = trace(tmp_path, "LeakyRelu")
    assert (len(series["stages"]), len(series["lives"])) == (19, 24)
    for life in series["lives"]:
        (fusion,) = [event for event in life["events"] if event["status"] == "fused"]
        assert fusion["stage"] == "mergedComputeGraph"
        assert fusion["after"]["name"] == life["name"].replace("relu", "conv") + life["name"]


def test_torchair_dumps_are_a_series_for_each_graph_and_process(tmp_path):
    stages = {"original": chain(("act", "Relu"), ("id", "Identity")), "optimized": chain()}
    for process in ("rank_0_pid_7", "rank_1_pid_8"):
        for name, model in stages.items():
            path = tmp_path / f"dynamo_{name}_graph_1_{process}_ts_20250101120000123456.txt"
            write_ge(model.graph[0], path)
    series = trace(tmp_path, "relu")
    assert [one["graph"] for one in series] == [
        "graph 1 of rank_0_pid_7",
        "graph 1 of rank_1_pid_8",
    ]
    for one in series:
        assert events(one["lives"][0]) == [("original", "present"), ("optimized", "removed")]
