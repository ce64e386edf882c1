#include "graphport/converters/ops/rules.h"

#include <stdexcept>
#include <vector>

namespace graphport::ops {
namespace {

using Pairs = std::vector<std::pair<std::string_view, std::string_view>>;

void Add(Rules::Table& table, std::string_view type, Rule rule) {
  if (!table.emplace(type, std::move(rule)).second)
    throw std::logic_error("two rules for " + std::string(type));
}

}  // namespace

const Rules& Rules::All() {
  static const Rules all = [] {
    Rules rules;
    AddActivationRules(rules);
    AddArithmeticRules(rules);
    AddAttentionRules(rules);
    AddConstantRules(rules);
    AddControlFlowRules(rules);
    AddConvolutionRules(rules);
    AddDetectionRules(rules);
    AddIndexingRules(rules);
    AddLayoutRules(rules);
    AddLogicRules(rules);
    AddLossRules(rules);
    AddMatrixRules(rules);
    AddNormalisationRules(rules);
    AddPaddingRules(rules);
    AddPoolingRules(rules);
    AddQuantisationRules(rules);
    AddRandomRules(rules);
    AddRecurrentRules(rules);
    AddReductionRules(rules);
    AddResizeRules(rules);
    AddSequenceRules(rules);
    AddShapeRules(rules);
    AddSignalRules(rules);
    AddSlicingRules(rules);
    AddTextRules(rules);
    return rules;
  }();
  return all;
}

void Rules::FromOnnx(std::string_view type, std::string_view result,
                     std::function<void(Op&)> translate, Evidence evidence) {
  Add(from_onnx_, type, {std::move(translate), std::string(result), evidence});
}

void Rules::FromGe(std::string_view type, std::string_view result,
                   std::function<void(Op&)> translate, Evidence evidence) {
  Add(from_ge_, type, {std::move(translate), std::string(result), evidence});
}

void Rules::Same(std::string_view onnx, std::string_view ge, AttributePairs attributes,
                 Evidence evidence) {
  SameFromGe(onnx, ge, attributes, evidence);
  const auto translate = [ge, pairs = Pairs(attributes)](Op& op) {
    Attrs renamed;
    for (const auto& [onnx_name, ge_name] : pairs)
      renamed.emplace_back(ge_name, op.Read(onnx_name).value);
    op.ReturnGe(ge, op.Inputs(), renamed);
  };
  FromOnnx(onnx, ge, translate, evidence);
}

void Rules::SameFromGe(std::string_view onnx, std::string_view ge, AttributePairs attributes,
                       Evidence evidence) {
  const auto translate = [onnx, pairs = Pairs(attributes)](Op& op) {
    Attrs renamed;
    for (const auto& [onnx_name, ge_name] : pairs)
      renamed.emplace_back(onnx_name, op.Read(ge_name).value);
    op.Return(op.OnnxN(onnx, op.output_count(), op.Inputs(), renamed));
  };
  FromGe(ge, onnx, translate, evidence);
}

}  // namespace graphport::ops
