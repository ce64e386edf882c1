// Sequences, which GE holds as handles, and optionals, which it does not have.
#include "graphport/converters/ops/rules.h"

namespace graphport::ops {
namespace {

using enum Evidence;

void SequenceEmptyToGe(Op& op) {
  op.ReturnGe("SequenceEmpty", {},
              {{"dtype", op.Has("dtype") ? op.Element("dtype") : ElementType::kFloat32}});
}

// An optional that is known to hold a value is that value.
Value Content(Op& op) {
  const Value value = op.Optional(0);
  Require(value && value.type()->kind != TypeKind::kOptional,
          "GE has no value that may be missing");
  return value;
}

void OptionalHasElementToGe(Op& op) {
  const bool has_element = op.Optional(0) && Content(op);
  op.Return(op.Scalar(has_element ? 1 : 0, ElementType::kBool));
}

}  // namespace

void AddSequenceRules(Rules& rules) {
  for (const std::string_view type :
       {"SequenceAt", "SequenceConstruct", "SequenceErase", "SequenceInsert", "SequenceLength"})
    rules.Same(type, type);
  rules.Same("ConcatFromSequence", "ConcatFromSequence",
             {{"axis", "axis"}, {"new_axis", "new_axis"}});
  rules.FromOnnx("SequenceEmpty", "SequenceEmpty", SequenceEmptyToGe);
  rules.FromGe("SequenceEmpty", "SequenceEmpty", [](Op& op) {
    op.Return(op.Onnx("SequenceEmpty", {}, {{"dtype", op.Element("dtype")}}));
  });
  rules.Same("SplitToSequence", "SplitToSequence", {{"axis", "axis"}, {"keepdims", "keepdims"}});

  for (const std::string_view type : {"Optional", "OptionalGetElement"}) {
    const auto translate = [](Op& op) {
      op.Ignore({"type"});
      op.Return(Content(op));
    };
    rules.FromOnnx(type, "its input, if that is sure to be there", translate, kInferred);
  }
  rules.FromOnnx("OptionalHasElement", "Const, if the answer is fixed", OptionalHasElementToGe,
                 kInferred);
}

}  // namespace graphport::ops
