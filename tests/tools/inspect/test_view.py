"""`graphport view`, judged by what an XML parser finds in Graphviz's output."""

import random
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

from support import (
    convert,
    ge_const,
    ge_data,
    ge_desc,
    ge_graph,
    ge_model,
    ge_op,
    ge_output,
    run,
    write_ge,
)

SVG = "{http://www.w3.org/2000/svg}"
HEADER = '<ir_version: 9, opset_import: ["" : 18]>\n'
BRANCHES = """g (float[N,3] x, bool p) => (float[N,3] y) <float[3] w = {1, 2, 3}> {
  [relu] a = Relu(x)
  [choose] y = If(p) <
    then_branch = yes () => (float[N,3] r) { [scale] r = Mul(a, w) },
    else_branch = no () => (float[N,3] s) { [neg] s = Neg(a) }>
}"""


@dataclass
class Shape:
    lines: list
    fill: str
    stroke: str
    dashed: bool
    tooltip: str


class Picture:
    """Boxes by their second line, which is the name, and arrows by the names of their ends."""

    def __init__(self, path):
        shapes = {"node": {}, "edge": {}, "cluster": {}}
        for group in ElementTree.parse(path).iter(SVG + "g"):
            if group.get("class") not in shapes:
                continue
            outline = next(e for e in group.iter() if e.tag in (SVG + "path", SVG + "polygon"))
            link = next(group.iter(SVG + "a"), {})
            shapes[group.get("class")][group.find(SVG + "title").text] = Shape(
                [
                    text.text.strip().replace("\N{MULTIPLICATION SIGN}", "*")
                    for text in group.iter(SVG + "text")
                ],
                outline.get("fill"),
                outline.get("stroke"),
                "stroke-dasharray" in outline.attrib,
                link.get("{http://www.w3.org/1999/xlink}title"),
            )
        name = {key: box.lines[:2][-1] for key, box in shapes["node"].items()}
        self.all_boxes = list(shapes["node"].values())
        self.boxes = {name[key]: box for key, box in shapes["node"].items()}
        self.arrows = {
            tuple(name[end] for end in key.split("->")): arrow
            for key, arrow in shapes["edge"].items()
        }
        self.clusters = [cluster.lines[0] for cluster in shapes["cluster"].values()]


def view(source, *flags, **options):
    target = source.with_name("view.svg")
    result = run("view", source, target, *flags, **options)
    assert result.returncode == 0, result.stderr
    return Picture(target)


def save_onnx(folder, text):
    onnx.save(onnx.parser.parse_model(HEADER + text), folder / "in.onnx")
    return folder / "in.onnx"


def chain(names):
    sources = ["x", *names]
    ops = [
        ge_op(name, "Relu", [f"{source}:0"]) for source, name in zip(sources, names, strict=False)
    ]
    return [ge_data("x", [2]), *ops, ge_output(f"{names[-1]}:0")]


def save_ge(folder, ops, name="in.air", **subgraphs):
    return write_ge(ge_model(*ops, **subgraphs), folder / name)


def test_clusters_captures_constants_and_inferred_shapes(tmp_path):
    picture = view(save_onnx(tmp_path, BRANCHES), env={})
    assert picture.clusters == ["yes (choose:then_branch)", "no (choose:else_branch)"]
    assert set(picture.boxes) == {"x", "p", "relu", "scale", "neg", "r", "s", "choose", "y"}
    assert picture.boxes["scale"].lines == ["Mul", "scale", "w: float32 3"]
    assert picture.arrows["relu", "scale"].lines == ["float32 N*3"]
    assert {("r", "choose"), ("s", "choose"), ("choose", "y")} < set(picture.arrows)


def test_a_selection_shows_its_neighbours_faintly(tmp_path):
    picture = view(save_ge(tmp_path, chain(list("abcdefg"))), "--around", "d", "--depth", "1")
    assert {name: box.dashed for name, box in picture.boxes.items()} == {
        "b": True,
        "c": False,
        "d": False,
        "e": False,
        "f": True,
    }
    assert set(view(save_onnx(tmp_path, BRANCHES), "--graph", "no").boxes) == {"a", "neg", "s"}


def test_control_edges_are_dashed(tmp_path):
    ops = [
        ge_data("x", [1, 3, 8, 8], layout="NCHW"),
        ge_const("axis", np.array([1], np.int32)),
        ge_op("wait", "NoOp", [], 0),
        ge_op("sum", "ReduceSum", ["x:0", "axis:0", "wait:-1"]),
    ]
    picture = view(save_ge(tmp_path, ops))
    assert picture.arrows["wait", "sum"].dashed and not picture.arrows["x", "sum"].dashed
    assert picture.arrows["x", "sum"].lines == ["float32 1*3*8*8 NCHW"]
    assert picture.boxes["sum"].lines[2:] == ["const [1]"]


@pytest.mark.parametrize("by", ["_parallel_group", "_stream_label", "stream_id"])
def test_colours(tmp_path, by):
    ops = chain(list("abc"))
    for op, key in zip(ops[1:], [1, 2, 1], strict=False):
        if by == "stream_id":
            op.stream_id = key
        else:
            op.attr[by].s = str(key).encode()
    color = "group" if "group" in by else "stream"
    boxes = view(save_ge(tmp_path, ops), "--color", color).boxes
    assert boxes["a"].fill == boxes["c"].fill
    assert len({boxes[name].fill for name in "xab"}) == 3
    assert boxes["b"].lines[2] == f"{color} 2"


def test_diff(tmp_path):
    def model(middle, alpha, *more):
        return [
            ge_data("x", [2]),
            ge_op("same", "Abs", ["x:0"]),
            ge_op("leaky", "LeakyRelu", ["same:0"], negative_slope=alpha),
            *more,
            ge_output("leaky:0", f"{middle}:0"),
        ]

    before = save_ge(tmp_path, model("old", 0.5, ge_op("old", "Tanh", ["same:0"])), "before.air")
    after = save_ge(tmp_path, model("new", 0.25, ge_op("new", "Mul", ["x:0", "leaky:0"])))
    picture = view(after, "--diff", before)
    assert len({picture.boxes[name].fill for name in ("same", "leaky", "old", "new")}) == 4
    assert picture.boxes["old"].dashed and picture.arrows["same", "old"].dashed
    assert re.search("negative_slope.*0.5 → 0.25", picture.boxes["leaky"].lines[2])
    assert "old" not in view(after, "--diff", before, "--around", "leaky", "--depth", "0").boxes


def test_a_diff_with_the_onnx_shaped_view_shows_only_real_changes(tmp_path):
    ops = chain(list("abc"))
    shaped = convert(save_ge(tmp_path, ops), tmp_path / "ge_onnx_1.pbtxt")
    ops[2].attr["alpha"].i = 1
    source = save_ge(tmp_path, ops)
    for later, earlier in ((shaped, source), (source, shaped)):
        boxes = view(later, "--diff", earlier).boxes
        assert [name for name, box in boxes.items() if box.fill != "white"] == ["b"]


def test_collapses_by_scope(tmp_path):
    names = [f"net/block{i}/part{j}/op{k}" for i in range(8) for j in range(5) for k in range(9)]
    source = save_ge(tmp_path, chain(names))
    for flags, scopes in (([], 40), (["--max-nodes", 30], 8)):
        boxes = view(source, *flags).all_boxes
        assert len(boxes) == scopes + 2
        assert boxes[1].lines[0] == ("net/block0/part0" if scopes == 40 else "net/block0")
        assert boxes[1].lines[1:] == [f"{360 // scopes} nodes", f"{360 // scopes} Relu"]
    assert len(view(source, "--max-nodes", 400).all_boxes) == 362


def test_collapses_by_pytorch_module_and_names_what_all_layers_read(tmp_path):
    lines = "".join(f"v{i + 1} = Mul(v{i}, mask) " for i in range(40))
    text = f"g (float v0, float mask) => (float v40) {{ {lines} }}"
    model = onnx.load(save_onnx(tmp_path, text))
    for i, node in enumerate(model.graph.node):
        scopes = str(["", "net", f"net.h.{i // 5}", "mul"])
        node.metadata_props.add(key="pkg.torch.onnx.name_scopes", value=scopes)
    onnx.save(model, tmp_path / "in.onnx")
    blocks = {box.lines[0]: box for box in view(tmp_path / "in.onnx", "--max-nodes", 30).all_boxes}
    assert blocks["net.h.0"].lines[1:] == ["5 nodes", "5 Mul"]
    assert blocks["net.h.7"].lines[1:] == ["5 nodes", "5 Mul", "also reads mask"]


@pytest.mark.parametrize("reach", [3, 5000])
@pytest.mark.parametrize("most", [1, 7, 300])
def test_collapses_without_scopes_and_counts_every_node(tmp_path, reach, most):
    rng = random.Random(1)
    ops = [ge_data("n0")]
    for i in range(1, 3000):
        sources = [f"n{rng.randrange(max(0, i - reach), i)}:0" for _ in range(2)]
        ops.append(ge_op(f"n{i}", "Add", sources))
    boxes = view(save_ge(tmp_path, ops), "--max-nodes", most).all_boxes
    counts = [re.fullmatch(r"(\d+) nodes", box.lines[0]) for box in boxes]
    assert sum(int(count[1]) if count else 1 for count in counts) == 3000
    assert min(most // 2, 10) <= len(boxes) <= most


def test_a_broken_graph(tmp_path):
    inner = ge_graph(ge_op("again", "PartitionedCall", subgraphs=["inner"]), name="inner")
    ops = [
        ge_op("a", "Add", ["b:0", "nowhere:0"], input_descs=[ge_desc()] * 2),
        ge_op("b", "Neg", ["a:0"]),
        ge_op("call", "PartitionedCall", ["b:0"], subgraphs=["inner", "lost"]),
    ]
    picture = view(save_ge(tmp_path, ops, subgraphs=[inner]))
    assert {("a", "b"), ("b", "a")} < set(picture.arrows)
    assert "nowhere" in picture.boxes["a"].tooltip
    assert picture.boxes["a"].stroke != picture.boxes["b"].stroke
    cycle = "g (float x) => (float y) { [p] a = Add(b, lost)  [q] b = Neg(a) }"
    assert set(view(save_onnx(tmp_path, cycle)).boxes) >= {"p", "q", "y"}


@pytest.mark.parametrize(
    "name, shown",
    [
        (b'"]; n9 [label="x', None),
        (b"<b>&amp;&foo;</b>]]>--", None),
        (b"\\N\\G\\n\\\\l\\", None),
        ("卷积/é😀".encode(), None),
        (b"a\x00\x1b\n\xff\xc3b\xef\xbf\xbe", r"a\x00\x1b\x0a\xff\xc3b\xef\xbf\xbe"),
    ],
)
def test_names_stay_text(tmp_path, name, shown):
    source = save_onnx(tmp_path, BRANCHES)
    mark = "Z" * len(name)
    model = onnx.load(source)
    model.graph.name = model.graph.node[0].name = model.graph.node[1].attribute[0].g.name = mark
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = mark
    source.write_bytes(model.SerializeToString().replace(mark.encode(), name))
    picture = view(source)
    shown = shown or name.decode()
    assert len(picture.all_boxes) == 9
    assert picture.boxes[shown].tooltip.replace("\u200b", "").strip() == shown
    assert picture.arrows["x", shown].lines == [f"float32 {shown}*3"]


def test_dot_is_the_same_each_time(tmp_path):
    source = save_onnx(tmp_path, BRANCHES)
    for name in ("a.dot", "b.GV"):
        assert run("view", source, tmp_path / name).returncode == 0
    text = (tmp_path / "a.dot").read_text()
    assert text.startswith("digraph") and text == (tmp_path / "b.GV").read_text()


@pytest.mark.parametrize(
    "target, flags, message",
    [
        ("old.png", [], "ends in .svg"),
        ("old.svg", ["--around", "rleu"], "did you mean 'relu'"),
        ("old.svg", ["--max-nodes", "9999", "--timeout", "0.001"], "timed out"),
    ],
)
def test_an_error_leaves_the_old_picture(tmp_path, target, flags, message):
    source = save_ge(tmp_path, chain(["relu", *(f"n{i}" for i in range(3000))]))
    (tmp_path / target).write_text("old")
    result = run("view", source, tmp_path / target, *flags)
    assert result.returncode == 2 and message in result.stderr
    assert (tmp_path / target).read_text() == "old"


def test_a_long_cluster_title_keeps_the_name_of_its_graph(tmp_path):
    graph, owner = "graph_" + "g" * 40, "call_" + "c" * 40
    ops = [ge_op(owner, "PartitionedCall", subgraphs=[graph])]
    source = save_ge(tmp_path, ops, subgraphs=[ge_graph(ge_op("a", "NoOp"), name=graph)])
    assert view(source).clusters == [graph]
