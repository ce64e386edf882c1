"""Files that carry the other family: those of earlier releases, edited ones and damaged ones."""

import random
from pathlib import Path

import onnx
import pytest
from google.protobuf import text_format

from samples import WEIGHT, add_weight, ge_with_control_flow, load, save
from support import carry, fails, ge_ops, read_ge, run, write_ge

# Written by the first release. Never write them again: every later release must open them.
V1 = Path(__file__).parent / "v1"


def test_onnx_that_carries_ge_in_version_1(tmp_path):
    assert read_ge(carry(V1 / "carries_ge.onnx", tmp_path / "out.air")) == read_ge(V1 / "ge.txt")


def test_ge_that_carries_onnx_in_version_1(tmp_path):
    expected = text_format.Parse((V1 / "onnx.textproto").read_text(), onnx.ModelProto())
    assert load(carry(V1 / "carries_onnx.air", tmp_path / "out.onnx")) == expected


def test_a_later_version_is_refused(tmp_path):
    model = read_ge(V1 / "carries_onnx.air")
    model.graph[0].op[0].attr["_graphport_carried"].i = 2
    error = fails(write_ge(model, tmp_path / "in.air"), tmp_path / "out.air")
    assert "format version 2, which needs a later graphport" in error


def test_a_role_must_fit_the_nodes_outputs(tmp_path):
    model = read_ge(V1 / "carries_onnx.air")
    ge_ops(model)["w"].attr["_graphport_carried_role"].i = 4
    error = fails(write_ge(model, tmp_path / "in.air"), tmp_path / "out.air")
    assert "node 'w' (Const): the label _graphport_carried_role is damaged" in error


def test_a_weight_that_is_changed_in_the_host_counts(tmp_path):
    host = read_ge(carry(save(add_weight(), tmp_path / "in.onnx"), tmp_path / "host.air"))
    ge_ops(host)["w"].attr["value"].t.data = (-WEIGHT).tobytes()
    result = carry(write_ge(host, tmp_path / "host.air"), tmp_path / "out.onnx")
    assert load(result) == add_weight(-WEIGHT)


def test_an_attribute_that_is_changed_in_the_host_counts(tmp_path):
    host = load(carry(write_ge(ge_with_control_flow(), tmp_path / "in.air"), tmp_path / "h.onnx"))
    call = next(node for node in host.graph.node if node.name == "call")
    next(attribute for attribute in call.attribute if attribute.name == "fast").i = 0
    expected = ge_with_control_flow()
    ge_ops(expected)["call"].attr["fast"].b = False
    assert read_ge(carry(save(host, tmp_path / "h.onnx"), tmp_path / "out.air")) == expected


def leaves(message):
    """Each number and byte string, as (message, field, index in a list or None)."""
    for field, value in message.ListFields():
        if field.message_type is None:
            for index in range(len(value)) if field.is_repeated else [None]:
                yield message, field, index
        elif field.message_type.GetOptions().map_entry:
            for key in sorted(value):
                yield from leaves(value[key])
        else:
            for item in value if field.is_repeated else [value]:
                yield from leaves(item)


def damage(model, rng: random.Random) -> None:
    """Changes one value, and keeps the message well formed."""
    places = list(leaves(model))
    owner, field, index = rng.choice(places)
    held = getattr(owner, field.name)
    value = held if index is None else held[index]
    if rng.random() < 0.2:
        owner.ClearField(field.name) if index is None else held.pop(index)
        return
    if field.type == field.TYPE_INT64:
        value = rng.choice([-1, 0, 1, 2, 3, 4, 5, 2**32 - 1, 2**62])
    elif field.type == field.TYPE_BYTES and value and rng.random() < 0.5:
        at = rng.randrange(len(value))
        value = value[:at] + rng.randbytes(1) + value[at + 1 :]
    else:
        other, _, at = rng.choice([place for place in places if place[1] == field])
        value = getattr(other, field.name) if at is None else getattr(other, field.name)[at]
    if index is None:
        setattr(owner, field.name, value)
    else:
        held[index] = value


def check_damaged(name: str, seed: int, folder: Path) -> None:
    rng = random.Random(seed)
    model = load(V1 / name) if name.endswith(".onnx") else read_ge(V1 / name)
    for _ in range(rng.randint(1, 3)):
        damage(model, rng)
    (folder / name).write_bytes(model.SerializeToString(deterministic=True))
    target = folder / rng.choice(["out.onnx", "out.air", "out.txt"])
    flags = ["--translate", "none", "--weights", rng.choice(["auto", "external", "strip"])]
    result = run("convert", folder / name, target, *flags)
    assert result.returncode in (0, 2), (seed, result.stderr)
    if result.returncode == 0:
        again = run("convert", target, folder / f"again{target.suffix}", "--translate", "none")
        assert again.returncode == 0, (seed, again.stderr)


@pytest.mark.parametrize("name", ["carries_ge.onnx", "carries_onnx.air"])
def test_damage_is_refused_or_gives_a_readable_file(name, tmp_path):
    for seed in range(200):
        check_damaged(name, seed, tmp_path)
