#include "graphport/ir/boundary.h"

#include <algorithm>
#include <utility>

namespace graphport {
namespace {

// The nodes in ascending order of an int attribute, those without it last and in graph order.
void SortByAttribute(const Graph& graph, std::string_view name, std::vector<NodeId>& nodes) {
  std::ranges::stable_sort(nodes, {}, [&](NodeId id) {
    return graph.node(id).attributes.Get<int64_t>(name).value_or(INT64_MAX);
  });
}

}  // namespace

std::vector<NodeId> InputsOf(const Graph& graph) {
  const bool is_ge = graph.header().family == Family::kGe;
  std::vector<NodeId> inputs = is_ge ? graph.nodes() : graph.header().listed_inputs;
  std::erase_if(inputs, [&](NodeId id) {
    return !graph.contains(id) || graph.node(id).role != Role::kInput;
  });
  if (is_ge) SortByAttribute(graph, "index", inputs);
  return inputs;
}

NodeId OutputNodeOf(const Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).role == Role::kOutput) return id;
  }
  return kNoNode;
}

std::vector<ValueId> ResultsOf(const Graph& graph) {
  std::vector<ValueId> results;
  if (const NodeId output = OutputNodeOf(graph); output != kNoNode) {
    for (const Input& input : graph.node(output).inputs) results.push_back(input.source);
    return results;
  }
  results = graph.header().listed_outputs;
  std::erase_if(results, [&](ValueId value) { return !graph.contains(value.node); });
  for (ValueId& value : results) {
    if (value.index >= graph.node(value.node).outputs.size()) value = {};
  }
  std::vector<NodeId> returns = graph.nodes();
  std::erase_if(returns, [&](NodeId id) {
    return !graph.node(id).attributes.Has("retval_index") || graph.node(id).inputs.empty();
  });
  SortByAttribute(graph, "retval_index", returns);
  for (const NodeId id : returns) results.push_back(graph.node(id).inputs[0].source);
  return results;
}

const Tensor* ConstantOf(const Node& node) {
  if (node.role != Role::kConstant && (node.type != "Constant" || !node.dialect.empty())) {
    return nullptr;
  }
  const std::string_view name = node.type == "FileConstant" ? kFileValue : kValue;
  return node.attributes.Get<const Tensor*>(name).value_or(nullptr);
}

}  // namespace graphport
