"""Files that GE itself wrote."""

import onnx
import pytest
from google.protobuf import text_format

from samples import through
from support import carry, read_ge


@pytest.fixture(scope="module")
def dumps(reference_dir):
    patterns = ["corpus/*/ge_proto_*.txt", "recorded/formats/**/graph.txt"]
    patterns.append("recorded/formats/**/ge_proto_*.txt")
    found = sorted(path for pattern in patterns for path in reference_dir.glob(pattern))
    assert len(found) >= 30
    return found


@pytest.mark.parametrize("route", [[], [".air"], [".onnx"], [".textproto"]], ids=str)
def test_dumps_come_back_byte_for_byte(dumps, route, tmp_path):
    changed = [
        dump
        for dump in dumps
        if through(dump, [*route, ".txt"], tmp_path).read_bytes() != dump.read_bytes()
    ]
    assert changed == []


def test_carried_dumps_pass_the_checker(dumps, tmp_path):
    for dump in dumps:
        model = onnx.load(carry(dump, tmp_path / "carried.onnx"))
        onnx.checker.check_model(model, full_check=True)
        assert "ge" in {opset.domain for opset in model.opset_import}, dump
        assert {node.domain for node in model.graph.node if node.op_type != "Identity"} == {"ge"}


def test_protobuf_reads_what_is_written_for_recorded_graphs(reference_dir, tmp_path):
    graphs = sorted(reference_dir.glob("recorded/formats/**/graph.txt"))
    assert graphs
    for graph in graphs:
        assert read_ge(carry(graph, tmp_path / "out.air")) == read_ge(graph), graph
        text = carry(graph, tmp_path / "out.textproto").read_text()
        binary = onnx.load(carry(graph, tmp_path / "out.onnx"))
        assert text_format.Parse(text, onnx.ModelProto()) == binary, graph


@pytest.mark.parametrize("route", [[".air"], [".txt"], [".onnx", ".air"]], ids=str)
def test_recorded_air_files_stay_equal(reference_dir, route, tmp_path):
    files = sorted(reference_dir.glob("recorded/formats/**/graph.air"))
    assert files
    for file in files:
        assert read_ge(through(file, route, tmp_path)) == read_ge(file), file
