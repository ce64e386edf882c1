#include "graphport/converters/ops/translate.h"

#include <algorithm>
#include <ranges>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "graphport/converters/ops/blockers.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/converters/ops/model_header.h"
#include "graphport/converters/ops/onnx_forms.h"
#include "graphport/converters/ops/root_graph.h"
#include "graphport/converters/ops/translator.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/ge_order.h"

namespace graphport {
namespace ops {
namespace {

constexpr int kDefaultOpset = 21;

// Looks from the root down, so not in functions or graphs that nothing owns.
template <typename Matches>
bool HasNode(const Model& model, Matches matches) {
  std::vector<GraphId> pending = {model.root().id()};
  while (!pending.empty()) {
    const Graph& graph = model.graph(pending.back());
    pending.pop_back();
    for (const NodeId id : graph.nodes()) {
      if (matches(graph.node(id))) return true;
      for (const Subgraph& subgraph : graph.node(id).subgraphs) {
        if (subgraph.id != kNoGraph) pending.push_back(subgraph.id);
      }
    }
  }
  return false;
}

bool IsOnnxOperator(const Node& node) {
  return node.family() == Family::kOnnx && node.role == Role::kOperator;
}

// Rules leave nodes behind whose values turned out to be known, or were not wanted.
void EraseUnreadNodes(Translator& translator, Graph& graph) {
  const std::vector<NodeId> nodes = graph.nodes();
  for (const NodeId id : std::views::reverse(nodes)) {
    const Node& node = graph.node(id);
    const bool is_removable = (node.role == Role::kOperator || node.role == Role::kConstant) &&
                              !translator.IsCopy(graph, id);
    if (is_removable && graph.control_outputs(id).empty() && graph.control_inputs(id).empty() &&
        std::ranges::none_of(node.outputs, &Output::used)) {
      translator.output().model().EraseNode(graph, id);
    }
  }
}

// Makes the new root the model's, and drops the graphs that it does not need.
void ReplaceGraphs(Translator& translator, Model& model, bool keeps_functions) {
  const GraphId root = translator.output().graph().id();
  std::vector<GraphId> order = {root};
  for (const GraphId id : model.graphs()) {
    if (id != root) order.push_back(id);
  }
  model.SetOrder(order);
  for (const GraphId id : order) {
    if (id == root || !model.contains(id) || model.graph(id).owner_graph() != kNoGraph) continue;
    if (!keeps_functions || !model.graph(id).header().is_function) model.EraseGraph(id);
  }
}

void Finish(Translator& translator, Model& model) {
  OutputGraphs& output = translator.output();
  for (const GraphId id : output.graphs()) {
    if (!model.contains(id)) continue;
    Graph& graph = model.graph(id);
    EraseUnreadNodes(translator, graph);
    for (const NodeId node : graph.nodes()) {
      const Node& unnamed = graph.node(node);
      if (unnamed.name.empty() &&
          (unnamed.role == Role::kOperator || unnamed.role == Role::kConstant)) {
        output.Name(graph, node, absl::StrCat(graph.header().name, "/", unnamed.type));
      }
    }
    if (output.family() == Family::kGe) translator.ge_emitter().FinishBoundary(graph);
  }
  if (output.family() == Family::kGe) NumberNodes(model, output.graph());
}

absl::Status RefusalError(const std::vector<Refusals>& refusals, Family target,
                          std::string_view advice) {
  size_t count = 0;
  for (const Refusals& entry : refusals) count += entry.count;
  const std::string message =
      absl::StrCat(count, count == 1 ? " node" : " nodes", " cannot be translated to ",
                   NameOf(target), " exactly:\n", ToText(refusals), "\n", advice);
  return WithBlockers(absl::UnimplementedError(message), CountByType(refusals));
}

// The first opset to try; a node that needs a later one makes the translation start again.
absl::StatusOr<int> ChooseOpset(int source, bool is_fixed, const TranslateOptions& options) {
  if (options.opset && (*options.opset < kOldestTargetOpset || *options.opset > kRuleOpset)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--opset must be from ", kOldestTargetOpset, " to ", kRuleOpset));
  }
  if (is_fixed && options.opset.value_or(source) != source) {
    return absl::InvalidArgumentError(absl::StrCat("the model has ONNX nodes of opset ", source,
                                                   ", and --opset does not convert those"));
  }
  if (is_fixed) return source;
  return options.opset.value_or(source == 0 ? kDefaultOpset
                                            : std::clamp(source, kOldestTargetOpset, kRuleOpset));
}

absl::StatusOr<TranslateReport> TranslateCopy(Model& model, Family target,
                                              const TranslateOptions& options) {
  const OnnxHeader header = ReadOnnxHeader(model);
  const bool has_onnx_operators = HasNode(model, IsOnnxOperator);
  const bool is_opset_fixed = target == Family::kOnnx && has_onnx_operators;
  ABSL_ASSIGN_OR_RETURN(int opset, ChooseOpset(header.opset(), is_opset_fixed, options));
  std::optional<Translator> translator;
  while (true) {
    translator.emplace(model, target, opset);
    TranslateRoot(*translator, model.root(), header.opset());
    if (translator->needed_opset() == opset || is_opset_fixed || options.opset) break;
    opset = translator->needed_opset();
    model.EraseGraph(translator->output().graph().id());
  }
  TranslateReport report{translator->refusals()};
  if (translator->has_lost_edge())
    return RefusalError(report.refusals, target,
                        "--translate none carries the whole model instead.");
  if (!report.refusals.empty() && options.mode == TranslateMode::kAll) {
    return RefusalError(report.refusals, target, "--translate known carries these nodes instead.");
  }
  const bool keeps_onnx_nodes = has_onnx_operators && (is_opset_fixed || !report.refusals.empty());
  ReplaceGraphs(*translator, model, keeps_onnx_nodes);
  Finish(*translator, model);
  if (target == Family::kOnnx) {
    WriteOnnxHeader(header, opset, keeps_onnx_nodes, model);
  } else {
    WriteGeHeader(header, keeps_onnx_nodes, model);
  }
  return report;
}

}  // namespace
}  // namespace ops

std::string ToText(const std::vector<Refusals>& refusals) {
  constexpr size_t kMostReasonsPerType = 4;
  std::string text;
  for (size_t first = 0, end = 0; first < refusals.size(); first = end) {
    size_t hidden = 0;
    const std::string type = absl::Utf8SafeCEscape(refusals[first].type);
    for (; end < refusals.size() && refusals[end].type == refusals[first].type; ++end) {
      const Refusals& entry = refusals[end];
      if (end - first >= kMostReasonsPerType) {
        hidden += entry.count;
        continue;
      }
      absl::StrAppend(&text, text.empty() ? "  " : "\n  ", type, " (", entry.count,
                      entry.count == 1 ? " node, " : " nodes, such as ", Quote(entry.example_node),
                      " in graph ", Quote(entry.example_graph), "): ", entry.reason);
    }
    if (hidden != 0) absl::StrAppend(&text, "\n  ", type, " (", hidden, " more): other reasons");
  }
  return text;
}

absl::StatusOr<TranslateReport> Translate(Model& model, Family target,
                                          const TranslateOptions& options) {
  const auto is_foreign = [&](const Node& node) { return node.family() != target; };
  const bool translates = options.mode != TranslateMode::kNone &&
                          (model.family() != target || ops::HasNode(model, is_foreign));
  if (options.opset && (target != Family::kOnnx ||
                        (!translates && options.opset != ops::ReadOnnxHeader(model).opset()))) {
    return absl::InvalidArgumentError(
        "--opset applies only where GE operators are translated to ONNX");
  }
  if (!translates && options.input_shapes.empty()) return TranslateReport();
  Model copy = model;
  ABSL_RETURN_IF_ERROR(ApplyInputShapes(options.input_shapes, copy));
  absl::StatusOr<TranslateReport> report = TranslateReport();
  try {
    if (translates) report = ops::TranslateCopy(copy, target, options);
  } catch (const ops::Refusal& refusal) {
    return ErrorAt(model.root(), kNoNode, refusal.what());
  } catch (const ops::LimitExceeded& limit) {
    return ErrorAt(model.root(), kNoNode, limit.message);
  }
  if (report.ok()) model = std::move(copy);
  return report;
}

}  // namespace graphport
