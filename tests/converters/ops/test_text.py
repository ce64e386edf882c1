"""Strings and n-grams."""

import numpy as np
import pytest

from data_cases import i64
from support import ge_data
from translation import (
    assert_same,
    assert_survives,
    ge_node_model,
    ge_to_onnx,
    onnx_model,
    onnx_refusal,
    run_onnx,
)

WORDS = np.array(["The", "cat", "sat"], object)


def test_join_puts_the_separator_between(tmp_path):
    inputs = [ge_data("a", [3], "DT_STRING"), ge_data("b", [], "DT_STRING", 1)]
    model = ge_to_onnx(ge_node_model("StringJoin", *inputs, N=2, separator=", "), tmp_path)
    assert_same(run_onnx(model, [WORDS, np.array("too", object)]), [WORDS + ", too"])


@pytest.mark.parametrize(
    ("output", "body"),
    [
        ("string[N, N]", "column = Unsqueeze(x, one) y = StringConcat(column, x)"),
        ("bool[N]", 'y = RegexFullMatch<pattern = ".at">(x)'),
        ("string[?]", 'y = StringNormalizer<stopwords = ["the"], locale = "C">(x)'),
        (
            "float[2]",
            """y = TfIdfVectorizer<mode = "TFIDF", min_gram_length = 1, max_gram_length = 2,
                max_skip_count = 0, ngram_counts = [0, 1], ngram_indexes = [1, 0],
                pool_strings = ["cat", "cat", "sat"], weights = [0.5, 2.0]>(x)""",
        ),
    ],
)
def test_strings_survive(output, body, tmp_path):
    model = onnx_model(f"g (string[N] x) => ({output} y) {{ {body} }}", one=i64([1]))
    assert_survives(model, [WORDS], tmp_path)


def test_split_is_refused(tmp_path):
    model = onnx_model("g (string[3] x) => (string[3, ?] y, int64[3] n) { y, n = StringSplit(x) }")
    assert "no rule" in onnx_refusal(model, tmp_path)
