// Operators on strings, and n-gram counting.
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/formulas.h"

namespace graphport::ops {
namespace {

using enum Evidence;

// GE's operator broadcasts only scalars.
void StringConcatToGe(Op& op) {
  Values parts = op.Inputs();
  if (!parts[0].is_static() || parts[0].type() != parts[1].type()) {
    parts[0] = op.Onnx("Expand", {parts[0], ShapeOf(op, parts[1])});
    parts[1] = op.Onnx("Expand", {parts[1], ShapeOf(op, parts[0])});
  }
  op.ReturnGe("StringJoin", parts, {{"N", 2}});
}

void StringJoinToOnnx(Op& op) {
  const Values parts = CountedInputs(op);
  const std::string_view text = op.pool().Copy(op.String("separator"));
  const Value separator = op.Constant(op.pool().NewTensor(
      op.pool().TensorType(ElementType::kString, Shape()),
      {.form = Payload::Form::kStrings, .strings = op.pool().CopyArray(StringSpan{text})}));
  Value joined = parts[0];
  for (size_t i = 1; i < parts.size(); ++i) {
    if (!text.empty()) joined = op.Onnx("StringConcat", {joined, separator});
    joined = op.Onnx("StringConcat", {joined, parts[i]});
  }
  op.Return(joined);
}

// Without a locale ONNX means American English, and GE the C locale.
void StringNormalizerToGe(Op& op) {
  const std::string_view locale = op.Has("locale") ? op.String("locale") : "";
  Attrs attributes = {{"case_change_action", op.String("case_change_action")},
                      {"is_case_sensitive", op.Bool("is_case_sensitive")},
                      {"locale", locale.empty() ? "en_US.UTF-8" : locale}};
  if (op.Has("stopwords")) attributes.emplace_back("stopwords", op.StringList("stopwords"));
  op.ReturnGe("StringNormalizer", {op.In(0)}, attributes);
}

// ONNX leaves out the lists that GE has empty.
template <typename T>
void AddUnlessEmpty(Attrs& attributes, std::string_view name, List<T> list) {
  if (!list.empty()) attributes.emplace_back(name, std::move(list));
}

void StringNormalizerToOnnx(Op& op) {
  Attrs attributes = {{"case_change_action", op.String("case_change_action")},
                      {"is_case_sensitive", op.Bool("is_case_sensitive")},
                      {"locale", op.String("locale")}};
  AddUnlessEmpty(attributes, "stopwords", op.StringList("stopwords"));
  op.Return(op.Onnx("StringNormalizer", {op.In(0)}, attributes));
}

// Both families name them alike.
Attrs TfIdfAttributes(Op& op) {
  Attrs attributes = {{"mode", op.String("mode")}};
  for (const std::string_view name : {"max_gram_length", "max_skip_count", "min_gram_length"})
    attributes.emplace_back(name, op.Int(name));
  for (const std::string_view name : {"ngram_counts", "ngram_indexes", "pool_int64s"})
    AddUnlessEmpty(attributes, name, op.IntList(name, {}));
  if (op.Has("pool_strings"))
    AddUnlessEmpty(attributes, "pool_strings", op.StringList("pool_strings"));
  if (op.Has("weights")) AddUnlessEmpty(attributes, "weights", op.FloatList("weights"));
  return attributes;
}

}  // namespace

void AddTextRules(Rules& rules) {
  rules.FromOnnx("StringConcat", "StringJoin", StringConcatToGe, kInferred);
  rules.FromGe("StringJoin", "StringConcat", StringJoinToOnnx, kInferred);
  rules.Same("RegexFullMatch", "StaticRegexFullMatch", {{"pattern", "pattern"}}, kInferred);
  rules.FromOnnx("StringNormalizer", "StringNormalizer", StringNormalizerToGe, kInferred);
  rules.FromGe("StringNormalizer", "StringNormalizer", StringNormalizerToOnnx, kInferred);
  rules.FromOnnx("TfIdfVectorizer", "TfIdfVectorizer",
                 [](Op& op) { op.ReturnGe("TfIdfVectorizer", {op.In(0)}, TfIdfAttributes(op)); });
  rules.FromGe("TfIdfVectorizer", "TfIdfVectorizer", [](Op& op) {
    op.Return(op.Onnx("TfIdfVectorizer", {op.In(0)}, TfIdfAttributes(op)));
  });
}

}  // namespace graphport::ops
