"""The device's private layouts, and the operators that move blocks between axes."""

import math

import numpy as np
import pytest

from images import ints, one_node, relayout, windows
from support import ge_const, ge_desc, ge_model, ge_op, ge_output
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_refusal,
    ge_to_onnx,
    random_array,
    run_ge_node,
    run_onnx,
)


def up(size, block):
    return -(-size // block)


def fractal_z(x, c0, groups):
    (count, cg, height, width), (o, c, h, w) = x.shape, np.indices(x.shape)
    ng = count // groups
    e = min(groups, math.lcm(math.lcm(cg, c0) // cg, math.lcm(ng, 16) // ng))
    c1, g = up(e * cg, c0), o // ng
    ci, co = g % e * cg + c, g % e * ng + o % ng
    first = ((g // e * c1 + ci // c0) * height + h) * width + w
    return (up(groups, e) * c1 * height * width, up(e * ng, 16), 16, c0), (
        first,
        co // 16,
        co % 16,
        ci % c0,
    )


def placement(x, layout, c0, groups):
    """The stored shape, and where each element of a channels-first tensor goes."""
    if layout == "FRACTAL_Z":
        return fractal_z(x, c0, groups)
    if layout in ("FRACTAL_NZ", "FRACTAL_ZZ"):
        (*batch, rows, columns), (*b, m, k) = x.shape, np.indices(x.shape)
        if layout == "FRACTAL_NZ":
            return (*batch, up(columns, c0), up(rows, 16), 16, c0), (
                *b,
                k // c0,
                m // 16,
                m % 16,
                k % c0,
            )
        return (*batch, up(rows, c0), up(columns, c0), c0, c0), (
            *b,
            m // c0,
            k // c0,
            m % c0,
            k % c0,
        )
    (count, channels, *depth, height, width), (n, c, *d, h, w) = x.shape, np.indices(x.shape)
    c1, fractal = up(channels, c0), (up(count, 16), 16, c0)
    if layout == "FRACTAL_Z_3D":
        first = ((d[0] * c1 + c // c0) * height + h) * width + w
        return (depth[0] * c1 * height * width, *fractal), (first, n // 16, n % 16, c % c0)
    if layout == "FRACTAL_Z_C04":
        k = (h * width + w) * 4 + c
        return (up(4 * height * width, c0), *fractal), (k // c0, n // 16, n % 16, k % c0)
    if layout == "C1HWNCoC0":
        return (c1, height, width, count, c0, c0), (c // c0, h, w, n, c % c0, c % c0)
    return (count, *depth, c1, height, width, c0), (n, *d, c // c0, h, w, c % c0)


def pack(x, layout, c0=16, groups=1):
    shape, places = placement(x, layout, c0, groups)
    stored = np.zeros(shape, x.dtype)
    stored[places] = x
    return stored


def described(stored, layout, plain=None, origin="NCHW", **attributes):
    if plain is not None:
        attributes |= {"origin_format": origin, "origin_shape": list(plain.shape)}
    return ge_desc(stored.shape, stored.dtype, layout, **attributes)


def data(desc):
    return ge_op("x", "Data", [""], [desc], input_descs=[desc], index=0)


def trans_data(source, target, **attributes):
    formats = {"src_format": source.layout, "dst_format": target.layout}
    return ge_node_model("TransData", data(source), outputs=[target], **formats | attributes)


def assert_converts(source, target, given, expected, folder, **attributes):
    assert_same(
        run_onnx(ge_to_onnx(trans_data(source, target, **attributes), folder), [given]), [expected]
    )


@pytest.mark.parametrize("has_origin", [False, True])
@pytest.mark.parametrize(
    ("layout", "origin", "shape", "c0", "groups"),
    [
        ("NC1HWC0", "NCHW", (2, 19, 3, 2), 16, 1),
        ("NC1HWC0", "NHWC", (2, 19, 3, 2), 8, 1),
        ("NC1HWC0_C04", "NCHW", (2, 3, 3, 2), 4, 1),
        ("NDC1HWC0", "NDHWC", (2, 19, 4, 3, 2), 16, 1),
        ("FRACTAL_Z", "HWCN", (18, 35, 3, 2), 32, 1),
        ("FRACTAL_Z", "NCHW", (40, 4, 3, 2), 16, 5),
        ("FRACTAL_Z", "HWCN", (18, 1, 3, 2), 16, 18),
        ("FRACTAL_Z", "NCHW", (32, 16, 1, 2), 16, 2),
        ("FRACTAL_Z_3D", "DHWCN", (18, 19, 2, 3, 2), 16, 1),
        ("FRACTAL_Z_C04", "NCHW", (18, 3, 3, 2), 16, 1),
        ("FRACTAL_NZ", "ND", (2, 18, 19), 8, 1),
        ("FRACTAL_ZZ", "ND", (2, 18, 35), 16, 1),
        ("C1HWNCoC0", "HWCN", (2, 19, 3, 2), 16, 1),
    ],
)
def test_trans_data_in_both_directions(layout, origin, shape, c0, groups, has_origin, tmp_path):
    x = random_array(*shape)
    stored = pack(x, layout, c0, groups)
    plain = x if origin == "ND" else relayout(x, "NCHW" if x.ndim == 4 else "NCDHW", origin)
    outer = described(plain, origin)
    inner = described(stored, layout, plain if has_origin else None, origin)
    assert_converts(outer, inner, plain, stored, tmp_path, groups=groups)
    assert_converts(inner, outer, stored, plain, tmp_path, groups=groups)


X = random_array(2, 19, 3, 2)
NHWC = relayout(X, "NCHW", "NHWC")


@pytest.mark.parametrize("plain", [None, X])
def test_between_plain_layouts(plain, tmp_path):
    assert_converts(described(X, "NCHW"), described(NHWC, "NHWC", plain), X, NHWC, tmp_path)


@pytest.mark.parametrize(
    ("shape", "wide", "layout"),
    [
        ((19,), (1, 19, 1, 1), "NC1HWC0"),
        ((3, 19), (3, 19, 1, 1), "NC1HWC0"),
        ((19,), (1, 19), "FRACTAL_NZ"),
    ],
)
def test_short_shapes_are_widened(shape, wide, layout, tmp_path):
    x = random_array(*shape)
    stored = pack(x.reshape(wide), layout)
    assert_converts(described(stored, layout, x), described(x, "NCHW"), stored, x, tmp_path)


def test_bytes_default_to_blocks_of_32(tmp_path):
    x = (X * 30).astype(np.int8)
    assert_converts(
        described(x, "NCHW"), ge_desc(), x, pack(x, "NC1HWC0", 32), tmp_path, dst_format="NC1HWC0"
    )


def test_only_blocked_axes_need_sizes(tmp_path):
    inner = ge_desc(
        [-1, 2, -1, -1, 16], layout="NC1HWC0", origin_format="NCHW", origin_shape=[-1, 19, -1, -1]
    )
    outer = ge_desc([-1, 19, -1, -1], layout="NCHW")
    assert_converts(inner, outer, pack(X, "NC1HWC0"), X, tmp_path)
    assert_converts(outer, inner, X, pack(X, "NC1HWC0"), tmp_path)


@pytest.mark.parametrize("attributes", [{}, {"format_for_int": 0x05000204}])
def test_convolution_computes_in_the_origin_view(attributes, tmp_path):
    x, w = random_array(1, 8, 4, 4), random_array(6, 4, 3, 3)
    seen = windows(x, [3, 3], [1, 1], [(0, 0)] * 2).reshape(2, 4, 2, 2, 3, 3)
    y = np.einsum("gchwij,gncij->gnhw", seen, w.reshape(2, 3, 4, 3, 3)).reshape(1, 6, 2, 2)
    stored = pack(w, "FRACTAL_Z", groups=2)
    weight = ge_const("w", stored)
    weight.output_desc[0].CopyFrom(described(stored, "FRACTAL_Z", w, **attributes))
    blocked = described(pack(y, "NC1HWC0"), "NC1HWC0", y)
    model = ge_model(
        data(described(x, "NCHW", x)),
        weight,
        ge_op("t", "TransData", ["x:0"], [described(pack(x, "NC1HWC0"), "NC1HWC0", x)]),
        ge_op("c", "Conv2D", ["t:0", "w:0"], [blocked], strides=[1] * 4, pads=[0] * 4, groups=2),
        ge_op("back", "TransData", ["c:0"], [described(y, "NCHW", y)]),
        ge_output("back:0"),
    )
    result = ge_to_onnx(model, tmp_path)
    assert [node.input[0] for node in result.graph.node if node.op_type == "Conv"] == ["x"]
    assert_same(run_onnx(result, [x]), [y])


@pytest.mark.parametrize(
    ("source", "target", "attributes", "message"),
    [
        (
            described(X, "NCHW"),
            ge_desc([2, 3, 3, 2, 16], layout="NC1HWC0"),
            {},
            "no way to be stored",
        ),
        (described(X, "NCHW"), ge_desc([2, 3, 2, 2, 16], layout="NHWC1C0"), {}, "NHWC1C0"),
        (described(X, "ND"), ge_desc([2, 2, 3, 2, 16], layout="NC1HWC0"), {}, "which axes"),
        (ge_desc([2, 2, 3, 2, 16], layout="NC1HWC0"), ge_desc(layout="NCHW"), {}, "not known"),
        (described(X, "NCHW"), ge_desc(layout="FRACTAL_Z"), {"groups": 3}, "groups"),
        (
            described(X, "NCHW"),
            ge_desc(layout="FRACTAL_Z"),
            {"dst_format": "NC1HWC0"},
            "dst_format",
        ),
        (
            ge_desc([3, 3], layout="NCHW"),
            ge_desc([3, 1, 3, 1, 16], layout="FRACTAL_Z"),
            {},
            "no way",
        ),
    ],
)
def test_refusals(source, target, attributes, message, tmp_path):
    assert message in ge_refusal(trans_data(source, target, **attributes), tmp_path)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_depth_and_space_default_to_nhwc(dtype, tmp_path):
    x = np.arange(2 * 4 * 6 * 3, dtype=dtype).reshape(2, 4, 6, 3)
    blocks = [x[:, h::2, w::2] for h in range(2) for w in range(2)]
    deep = np.concatenate(blocks, 3)
    assert_same(run_ge_node(tmp_path, "SpaceToDepth", x, block_size=2), [deep])
    assert_same(run_ge_node(tmp_path, "DepthToSpace", deep, block_size=2), [x])
    shuffled = np.stack(blocks, 4).reshape(deep.shape)
    assert_same(run_ge_node(tmp_path, "DepthToSpace", shuffled, block_size=2, mode="CRD"), [x])


@pytest.mark.parametrize(
    ("form", "layout"),
    [("", "NHWC"), ("D", "NHWC"), ("D", "NCHW"), ("ND", "NHWC"), ("NDD", "NHWC")],
)
def test_space_and_batch(form, layout, tmp_path):
    x, pairs = random_array(2, 3, 4, 5), [[1, 0], [0, 2]]
    blocks = [2, 3] if "ND" in form else [2, 2]
    padded = np.pad(x, [(0, 0), *pairs, (0, 0)])
    batched = np.concatenate(
        [padded[:, h :: blocks[0], w :: blocks[1]] for h, w in np.ndindex(*blocks)]
    )
    x, batched = (relayout(v, "NHWC", layout) for v in (x, batched))
    for stem, name, given, expected in [
        ("SpaceToBatch", "paddings", x, batched),
        ("BatchToSpace", "crops", batched, x),
    ]:
        inputs = {"": [ints("m", pairs)], "ND": [ints("b", blocks), ints("m", pairs)]}.get(form, [])
        attributes = {"block_shape": blocks} if "ND" in form else {"block_size": 2}
        attributes[name] = [1, 0, 0, 2]
        assert_same(
            run_ge_node(tmp_path, stem + form, (given, layout), *inputs, **attributes), [expected]
        )


def test_columns_add_up_where_they_overlap(tmp_path):
    seen = windows(np.arange(12).reshape(1, 1, 3, 4), [2, 2], [1, 2], [(1, 1), (0, 0)], -1)
    places = seen.reshape(8, 4).T
    x = random_array(1, 1, 4, 8)
    expected = np.bincount(places.ravel() + 1, x.ravel())[1:].reshape(1, 1, 3, 4).astype(np.float32)
    lists = {"dilation": [1, 1], "padding": [1, 0], "stride": [1, 2]}
    size = ints("s", [3, 4])
    assert_same(run_ge_node(tmp_path, "Col2im", x, size, kernel_size=[2, 2], **lists), [expected])
    assert_same(
        run_ge_node(tmp_path, "Col2ImV2", x[0], size, ints("k", [2, 2]), **lists), [expected]
    )


def test_columns_with_uneven_pads_survive(tmp_path):
    x = random_array(2, 8, 6)
    call = "Col2Im<pads=[1,0,0,2], strides=[1,2], dilations=[2,1]>(x, s, k)"
    assert_survives(
        one_node(call, {"x": x}, 18, True, s=np.array([3, 4]), k=np.array([2, 2])), [x], tmp_path
    )
