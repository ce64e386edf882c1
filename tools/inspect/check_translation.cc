#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/converters/ops/graph_walker.h"
#include "graphport/converters/ops/model_header.h"
#include "graphport/converters/ops/onnx_forms.h"
#include "graphport/converters/ops/root_graph.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/passes/cleanup/expansion.h"
#include "graphport/tools/inspect/check_parts.h"
#include "graphport/tools/inspect/wording.h"
#include "graphport/tools/pipeline/translation.h"

namespace graphport::checks {
namespace {

// These become structured control flow before any rule is looked for.
bool IsRaised(const Node& node) {
  return IsEnter(node) || IsExit(node) || IsMerge(node) || IsSwitch(node) ||
         IsNextIteration(node) || IsLoopCond(node) || node.type.starts_with("Stream");
}

std::vector<Refusals> OperatorsWithoutRules(const Model& model, Family target) {
  Model copy = model;
  const int opset = ops::ReadOnnxHeader(copy).opset();
  ops::Translator translator(copy, target, ops::kRuleOpset);
  std::map<std::string, Refusals> by_type;
  ForEachNode(model, [&](const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    if (node.family() == target || node.role != Role::kOperator || ops::IsResultNode(node) ||
        IsRaised(node) || translator.FindFunction(node) != nullptr) {
      return;
    }
    const bool is_standard = node.family() == Family::kGe || node.dialect.empty();
    if (is_standard && translator.HasRule(node.family(), OperatorType(node), opset)) return;
    const std::string type = wording::OperatorName(node);
    Refusals& entry = by_type[type];
    if (entry.count++ != 0) return;
    entry = {type, "there is no rule for this operator", std::string(graph.header().name),
             LabelOf(graph, id), 1};
  });
  std::vector<Refusals> refusals;
  refusals.reserve(by_type.size());
  for (auto& [type, entry] : by_type) refusals.push_back(std::move(entry));
  std::ranges::stable_sort(refusals, std::greater(), &Refusals::count);
  return refusals;
}

// ONNX needs no passes first, so this saves what Translate spends on naming and numbering the
// result, and on a second copy of the model.
absl::StatusOr<TranslateReport> TryRulesOfOnnx(Model& model) {
  ABSL_RETURN_IF_ERROR(CheckExpansion(model, SparseTensors::kBecomeDense));
  try {
    const int opset = ops::ReadOnnxHeader(model).opset();
    ops::Translator translator(model, Family::kGe, ops::kRuleOpset);
    ops::TranslateRoot(translator, model.root(), opset);
    return TranslateReport{translator.refusals()};
  } catch (const ops::Refusal& refusal) {
    return absl::UnimplementedError(refusal.what());
  } catch (const ops::LimitExceeded& limit) {
    return absl::UnimplementedError(limit.message);
  }
}

}  // namespace

void TryTranslation(const Model& model, bool sound, CheckReport& report) {
  report.target = model.family() == Family::kGe ? Family::kOnnx : Family::kGe;
  report.translation_obstacle = "the model has faults that stop it from loading";
  if (sound) {
    Model copy = model;
    absl::StatusOr<TranslateReport> result =
        report.target == Family::kGe
            ? TryRulesOfOnnx(copy)
            : RaiseAndTranslate(copy, report.target, {.mode = TranslateMode::kKnown});
    // A last line of advice is about convert's flags.
    const std::string_view message = result.status().message();
    report.translation_obstacle = message.substr(0, message.rfind("\n--translate"));
    if (result.ok()) {
      report.untranslatable = std::move(result->refusals);
      return;
    }
  }
  report.untranslatable = OperatorsWithoutRules(model, report.target);
}

}  // namespace graphport::checks
