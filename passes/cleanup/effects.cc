#include "graphport/passes/cleanup/effects.h"

#include <algorithm>

#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/passes/cleanup/pure_operators.h"
#include "graphport/passes/control_flow/stream_attributes.h"

namespace graphport {
namespace {

bool ReusesAnInput(const Output& output) {
  return output.type != nullptr &&
         (ReusedInputOf(*output.type) || output.type->attributes.Has(kSourceVariable));
}

// Whatever its type, the compiler may have given a GE node a stream, or another node's memory.
bool IsPlaced(const Node& node) {
  return IsOnStream(node) || node.attributes.Get<bool>("reference") == true ||
         node.attributes.Get<bool>("_output_reuse_input") == true ||
         std::ranges::any_of(node.outputs, ReusesAnInput);
}

// Whether GE may let the node's outputs share the memory of its inputs.
bool IsView(const Node& node) {
  const std::string_view type = node.type;
  return !node.subgraphs.empty() || type == "Reshape" || type == "ExpandDims" ||
         type == "Bitcast" || type == "StopGradient" || type == "IdentityN" ||
         type.starts_with("Squeeze") || type.starts_with("Unsqueeze") ||
         type.starts_with("Flatten");
}

// Inside a function, a branch or body may be whatever graph the caller passes.
bool IsCallersGraph(const Attribute* attribute) {
  return attribute->As<AttributeReference>() &&
         (attribute->name == "body" || attribute->name.ends_with("_branch"));
}

}  // namespace

bool Effects::Has(const Graph& graph, const Node& node, int depth) {
  if (node.family() != graph.header().family) return true;
  if (node.family() == Family::kGe && (node.type == "RefData" || IsPlaced(node))) return true;
  if (node.role != Role::kOperator || node.attributes.Has(kReturnIndex)) return false;
  if (std::ranges::any_of(node.attributes, IsCallersGraph)) return true;
  const Graph* const function = functions_.CalledBy(node);
  if (function != nullptr ? HasAny(function->id(), depth + 1) : !IsPureOperator(node)) return true;
  return std::ranges::any_of(node.subgraphs,
                             [&](const Subgraph& inner) { return HasAny(inner.id, depth + 1); });
}

bool Effects::HasAny(GraphId id, int depth) {
  if (!model_.contains(id) || depth > kMaxNesting) return true;
  // The first answer stands for a function that calls itself.
  const auto [known, is_new] = by_graph_.try_emplace(id, true);
  if (!is_new) return known->second;
  const Graph& graph = model_.graph(id);
  const bool has_any = std::ranges::any_of(
      graph.nodes(), [&](NodeId node) { return Has(graph, graph.node(node), depth); });
  by_graph_[id] = has_any;
  return has_any;
}

std::vector<bool> Effects::ExposedNodes(const Graph& graph) {
  std::vector<bool> is_exposed(graph.id_limit());
  std::vector<NodeId> pending;
  const auto expose = [&](NodeId id) {
    if (id == kNoNode || is_exposed[IndexOf(id)]) return;
    is_exposed[IndexOf(id)] = true;
    pending.push_back(id);
  };
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).family() == Family::kGe && Has(graph, id)) expose(id);
  }
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    const Node& node = graph.node(id);
    if (IsView(node) || Has(graph, id)) {
      for (const Input& input : node.inputs) expose(input.source.node);
    }
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      for (const SlotId use : graph.uses({id, i})) {
        if (IsView(graph.node(use.node))) expose(use.node);
      }
    }
  }
  return is_exposed;
}

bool SteersExecution(const Node& node) {
  return IsSwitch(node) || IsMerge(node) || IsEnter(node) || IsExit(node) ||
         IsNextIteration(node) || (node.family() == Family::kGe && node.type.starts_with("Stream"));
}

bool IsOnStream(const Node& node) { return node.attributes.Has(streams::kLabel); }

std::vector<bool> ResultNodes(const Graph& graph) {
  std::vector<bool> gives_result(graph.id_limit());
  std::vector<ValueId> results = ResultsOf(graph);
  const std::vector<ValueId>& listed = graph.header().listed_outputs;
  results.insert(results.end(), listed.begin(), listed.end());
  for (const ValueId value : results) {
    if (graph.contains(value.node)) gives_result[IndexOf(value.node)] = true;
  }
  if (!results.empty() || OutputNodeOf(graph) != kNoNode) return gives_result;
  for (const NodeId id : graph.nodes())
    gives_result[IndexOf(id)] = std::ranges::none_of(graph.node(id).outputs, &Output::used);
  return gives_result;
}

}  // namespace graphport
