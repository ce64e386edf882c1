"""Sequences and optionals."""

import pytest

from data_cases import counting, i64
from translation import assert_survives, onnx_model, onnx_refusal

X = counting(3, 2)


def test_sequence_operators_survive(tmp_path):
    model = onnx_model(
        """g (float[N, 2] x) => (float[?, ?] y, int64 length, float[?, ?] z) {
            rows = SplitToSequence<keepdims = 0>(x)
            last = SequenceAt(rows, back)
            fewer = SequenceErase(rows, front)
            more = SequenceInsert(fewer, last, front)
            y = ConcatFromSequence<axis = 1, new_axis = 1>(more)
            none = SequenceEmpty()
            one = SequenceInsert(none, x)
            length = SequenceLength(one)
            pair = SequenceConstruct(x, x)
            z = ConcatFromSequence<axis = 0>(pair)
        }""",
        front=i64(0),
        back=i64(-1),
    )
    assert_survives(model, [X], tmp_path)


def test_optional_with_a_value_is_that_value(tmp_path):
    model = onnx_model(
        """g (float[N, 2] x) => (float[N, 2] y, bool has) {
            maybe = Optional(x)
            has = OptionalHasElement(maybe)
            y = OptionalGetElement(maybe)
        }""",
    )
    assert_survives(model, [X], tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "g (optional(float[2]) x) => (bool y) { y = OptionalHasElement(x) }",
        "g (float[2] x) => (optional(float[2]) y) { y = Optional(x) }",
    ],
)
def test_optional_at_the_boundary_is_refused(text, tmp_path):
    assert "optional" in onnx_refusal(onnx_model(text), tmp_path)
