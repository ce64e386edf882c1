#include "graphport/passes/cleanup/splicer.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/edit/nesting.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/passes/cleanup/body_bindings.h"
#include "graphport/passes/cleanup/replace_value.h"
#include "graphport/passes/inline_graph.h"
#include "graphport/passes/parallel_group/parallel_group.h"

namespace graphport {
namespace {

bool HasDataflow(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [&](NodeId id) { return SteersExecution(graph.node(id)); });
}

bool CanLeave(const Graph& body, Family family) {
  return std::ranges::all_of(body.nodes(), [&](NodeId id) {
    const Node& node = body.node(id);
    if (node.family() != family) return false;
    return family == Family::kOnnx || (!node.type.starts_with("Variable") &&
                                       (node.role != Role::kInput || node.type == "Data"));
  });
}

// Whether the node is there from the start, so that nothing needs to wait for it.
bool IsAlwaysReady(const Graph& graph, NodeId id) {
  return graph.node(id).role != Role::kOperator && graph.control_inputs(id).empty();
}

// GE's kernels find their ports by name.
void NamePorts(Graph& graph, NodeId identity) {
  const size_t count = graph.node(identity).outputs.size();
  for (const auto& [side, port] : {std::pair(Side::kInput, "x"), std::pair(Side::kOutput, "y")}) {
    std::vector<std::string_view> names(count, port);
    for (size_t i = 0; count > 1 && i < count; ++i)
      names[i] = graph.pool().Copy(absl::StrCat(port, i));
    SetPortNames(graph, identity, side, names);
  }
}

}  // namespace

Splicer::Splicer(Model& model, Graph& graph, Effects& effects)
    : model_(model),
      graph_(graph),
      gives_result_(ResultNodes(graph)),
      keeps_order_(graph.control_edge_count() != 0),
      has_dataflow_(HasDataflow(graph)) {
  for (const NodeId id : graph.nodes())
    keeps_order_ |= graph.node(id).family() == Family::kGe && effects.Has(graph, id);
}

absl::StatusOr<bool> Splicer::ReplaceEach(
    absl::FunctionRef<absl::StatusOr<Replacement>(NodeId)> replace) {
  std::vector<NodeId> order;
  std::vector<NodeId> pending = graph_.nodes();
  std::ranges::reverse(pending);
  bool changed = false;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    ABSL_ASSIGN_OR_RETURN(const Replacement nodes, replace(id));
    if (nodes) {
      pending.insert(pending.end(), nodes->rbegin(), nodes->rend());
      changed = true;
    } else {
      order.push_back(id);
    }
  }
  graph_.SetOrder(std::move(order));
  return changed;
}

absl::StatusOr<Splicer::Replacement> Splicer::Splice(NodeId owner, const Graph& body) {
  const Node& node = graph_.node(owner);
  if (node.family() != graph_.header().family || IsOnStream(node) ||
      !CanLeave(body, node.family())) {
    return std::nullopt;
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<ValueId> arguments, ArgumentsOf(graph_, owner, body));
  const bool body_has_dataflow = HasDataflow(body);
  has_dataflow_ |= body_has_dataflow;
  keeps_order_ |= body.control_edge_count() != 0;

  const uint32_t first_new = graph_.id_limit();
  const NodeId start = keeps_order_ ? JoinProducers(owner) : kNoNode;
  const InlinedGraph inlined = InlineGraph(
      model_, body, graph_, [&](NodeId input) { return arguments[IndexOf(input)]; },
      LabelOf(graph_, owner) + "/");
  ABSL_ASSIGN_OR_RETURN(std::vector<ValueId> results,
                        InOwnerOrder(graph_, owner, body, inlined.results));
  Adopt(owner, inlined.nodes);
  if (keeps_order_) {
    if (start != kNoNode) StartAfter(start, inlined.nodes);
    std::vector<NodeId> last = inlined.awaited;
    // In dataflow the last nodes may be in a branch that is not taken, and would never finish.
    for (const NodeId id : inlined.nodes) {
      if (!body_has_dataflow && !HasSuccessors(graph_, id) && !IsAlwaysReady(graph_, id))
        last.push_back(id);
    }
    for (const ValueId result : results) {
      if (result && IndexOf(result.node) >= first_new && !IsAlwaysReady(graph_, result.node))
        last.push_back(result.node);
    }
    if (last.empty() && start != kNoNode) last.push_back(start);
    FinishBeforeSuccessors(owner, std::move(last), results);
  }

  std::vector<NodeId> nodes;
  for (uint32_t i = first_new; i < graph_.id_limit(); ++i) nodes.push_back(NodeId{i});
  // GE calls a result after its node.
  if (node.family() == Family::kGe && IndexOf(owner) < gives_result_.size() &&
      gives_result_[IndexOf(owner)] && !results.empty()) {
    TurnIntoIdentity(owner, results);
    nodes.push_back(owner);
    return nodes;
  }
  for (uint32_t i = 0; i < results.size(); ++i) {
    if (!results[i]) continue;
    const std::string_view name = node.outputs[i].name;
    if (IndexOf(results[i].node) >= first_new && !name.empty()) graph_.Rename(results[i], name);
    ReplaceValue(graph_, {owner, i}, results[i]);
  }
  model_.EraseNode(graph_, owner);
  return nodes;
}

NodeId Splicer::AddNode(NodeId owner, std::string_view type, std::string_view suffix) {
  const bool is_ge = graph_.header().family == Family::kGe;
  return graph_.AddNode({.dialect = is_ge ? kGeDialect : "",
                         .type = type,
                         .name = absl::StrCat(LabelOf(graph_, owner), "/", suffix)});
}

ValueId Splicer::AddIdentity(NodeId owner, ValueId value) {
  const NodeId id = AddNode(owner, "Identity", "value");
  graph_.ResizeInputs(id, 1);
  graph_.ResizeOutputs(id, 1);
  graph_.Connect(value, {id, 0});
  graph_.SetType(ValueId{id, 0}, graph_.output(value).type);
  if (graph_.header().family == Family::kGe) NamePorts(graph_, id);
  return {id, 0};
}

// A node that runs after all of these; none if there are none.
NodeId Splicer::Join(NodeId owner, std::vector<NodeId> nodes, std::string_view suffix) {
  std::ranges::sort(nodes);
  if (nodes.empty()) return kNoNode;
  if (nodes.front() == nodes.back()) return nodes.front();
  const bool is_ge = graph_.header().family == Family::kGe;
  const NodeId junction = AddNode(owner, is_ge ? "NoOp" : "Constant", suffix);
  if (!is_ge) {
    Pool& pool = graph_.pool();
    const Type* const empty = pool.TensorType(ElementType::kFloat32, IntSpan({0}));
    graph_.SetAttribute(junction, kValue, pool.NewTensor(empty, Payload::Dense("")));
    graph_.ResizeOutputs(junction, 1);
  }
  for (const NodeId id : nodes) graph_.AddControlEdge(id, junction);
  return junction;
}

NodeId Splicer::JoinProducers(NodeId owner) {
  std::vector<NodeId> producers = graph_.control_inputs(owner).ToVector();
  for (const Input& input : graph_.node(owner).inputs) {
    if (!input.source || IsAlwaysReady(graph_, input.source.node)) continue;
    // A control edge cannot tell the outputs of a Switch apart.
    const bool needs_pivot = IsSwitch(graph_.node(input.source.node));
    producers.push_back((needs_pivot ? AddIdentity(owner, input.source) : input.source).node);
  }
  return Join(owner, std::move(producers), "start");
}

// Outside dataflow, where a control input says when a constant exists, constants need not wait.
void Splicer::StartAfter(NodeId start, const std::vector<NodeId>& nodes) {
  const auto waits = [&](NodeId id) {
    return id == start ||
           (id != kNoNode && id >= nodes.front() && (has_dataflow_ || !IsAlwaysReady(graph_, id)));
  };
  for (const NodeId id : nodes) {
    const auto source_waits = [&](const Input& input) { return waits(input.source.node); };
    if (waits(id) && std::ranges::none_of(graph_.node(id).inputs, source_waits) &&
        std::ranges::none_of(graph_.control_inputs(id).ToVector(), waits)) {
      graph_.AddControlEdge(start, id);
    }
  }
}

// Readers wait through an Identity, because a control input means something else to a Merge.
void Splicer::FinishBeforeSuccessors(NodeId owner, std::vector<NodeId> last,
                                     std::vector<ValueId>& results) {
  const NodeId finish = Join(owner, std::move(last), "finish");
  if (finish == kNoNode) return;
  CopyControlOutputs(graph_, owner, finish);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!graph_.node(owner).outputs[i].used() || results[i].node == finish) continue;
    results[i] = AddIdentity(owner, results[i]);
    graph_.AddControlEdge(finish, results[i].node);
  }
}

// Fits the new nodes to their new graph.
void Splicer::Adopt(NodeId owner, const std::vector<NodeId>& nodes) {
  const Attribute* const group = graph_.node(owner).attributes.Find(kParallelGroupAttribute);
  for (const NodeId id : nodes) {
    const Node& node = graph_.node(id);
    if (group != nullptr && node.role == Role::kOperator && !node.attributes.Has(group->name))
      graph_.SetAttributes(id, graph_.pool().With(node.attributes, group));
    if (node.role != Role::kConstant || !graph_.header().is_function) continue;
    // A function has no initializers.
    if (const auto sparse = node.attributes.Get<const SparseTensor*>(kValue))
      graph_.SetAttributes(id, graph_.pool().With({}, "sparse_value", *sparse));
    graph_.SetOperator(id, "", "Constant");
  }
}

void Splicer::TurnIntoIdentity(NodeId owner, const std::vector<ValueId>& results) {
  EraseSubgraphs(model_, graph_, owner);
  graph_.SetOperator(owner, kGeDialect, results.size() == 1 ? "Identity" : "IdentityN");
  graph_.SetAttributes(owner, {});
  graph_.SetRest(owner, "");
  graph_.ResizeInputs(owner, 0);
  graph_.ResizeInputs(owner, results.size());
  for (uint32_t i = 0; i < results.size(); ++i) graph_.Connect(results[i], {owner, i});
  NamePorts(graph_, owner);
}

}  // namespace graphport
