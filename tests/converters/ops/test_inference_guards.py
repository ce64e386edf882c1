"""Invalid nodes on which libonnx's own inference crashes."""

import onnx
import pytest

from support import fails, run


@pytest.mark.parametrize(
    ("outputs", "node", "cause"),
    [
        ("y", "Attention<q_num_heads=2, kv_num_heads=0>(x, x, x)", "kv_num_heads is not positive"),
        ("y, mean", "LayerNormalization<axis=2147483648>(x, x)", "axis 2147483648 is out of range"),
        ("y, z", "Split<num_outputs=2147483648>(x)", "it has 2 outputs"),
        ("y", "SplitToSequence(x, zero)", "size of its parts is not positive"),
        ("y", "Expand(x, sizes)", "4000000000 axes, and the limit is 1024"),
        ("y", "ConstantOfShape(sizes)", "4000000000 axes"),
        ("y", 'Resize(x, "", "", sizes)', "4000000000 axes"),
    ],
)
def test_the_node_is_refused(outputs, node, cause, tmp_path):
    text = f"""<ir_version: 11, opset_import: ["": 23]>
        g (float[2,4,8] x, int64[4000000000] sizes) => (float[2,4,8] y) <int64 zero = {{0}}>
        {{ [bad] {outputs} = {node} }}"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "in.onnx")
    assert cause in fails(tmp_path / "in.onnx", tmp_path / "out.air")
    result = run("check", tmp_path / "in.onnx")
    assert result.returncode == 1
    assert cause in result.stdout
