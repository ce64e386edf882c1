#include "graphport/tools/inspect/selection.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_split.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/constants.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/tools/inspect/node_filter.h"
#include "graphport/tools/inspect/selection_names.h"

namespace graphport {
namespace {

constexpr size_t kNoLimit = SIZE_MAX;

using NodeFlags = std::vector<bool>;  // By node id.

// An input cannot stand in for it, since its readers may write to it.
bool IsVariable(const Node& node) {
  const std::string_view type = OperatorType(node);
  return node.family() == Family::kGe &&
         (type == "Variable" || type == "VariableV2" || type == "VarHandleOp");
}

absl::Status CheckCombination(const Selection& selection) {
  const bool has_limits =
      selection.depth || !selection.stop_names.empty() || !selection.stop_types.empty();
  if (has_limits && !selection.names_a_part()) {
    return absl::InvalidArgumentError(
        "--depth, --stop and --stop-type need --around, --start, --end, --inputs or --outputs");
  }
  if (selection.around.empty() && selection.direction != Direction::kBoth)
    return absl::InvalidArgumentError("--direction needs --around");
  if (!selection.around.empty() &&
      !(selection.starts.empty() && selection.ends.empty() && selection.outputs.empty())) {
    return absl::InvalidArgumentError("--around does not go with --start, --end or --outputs");
  }
  return absl::OkStatus();
}

class Selector {
 public:
  Selector(const Graph& graph, ResolvedNames names)
      : graph_(graph),
        nodes_(graph.nodes()),
        names_(std::move(names)),
        cuts_(names_.inputs.begin(), names_.inputs.end()),
        is_stop_(graph.id_limit()) {
    for (const NodeId id : names_.stops) is_stop_[IndexOf(id)] = true;
    for (const ValueId value : names_.inputs) cut_nodes_.insert(value.node);
  }

  absl::Status StopAtTypes(const std::vector<std::string>& lists) {
    for (const std::string& list : lists) {
      for (const std::string_view type : absl::StrSplit(list, ',')) {
        bool exists = false;
        for (const NodeId id : nodes_) {
          if (!HasType(graph_.node(id), type)) continue;
          is_stop_[IndexOf(id)] = true;
          exists = true;
        }
        if (!exists) return ErrorAt(graph_, kNoNode, "no node has the type " + Quote(type));
      }
    }
    return absl::OkStatus();
  }

  SelectedPart Whole() const {
    SelectedPart part{.is_kept = NodeFlags(graph_.id_limit(), true), .results = GraphResults()};
    if (part.results.empty()) part.results = Leaving(part.is_kept);
    return Finish(std::move(part));
  }

  SelectedPart Around(size_t depth, Direction direction) const {
    NodeFlags kept(graph_.id_limit());
    for (const Direction way : {Direction::kForward, Direction::kBackward}) {
      if (direction != way && direction != Direction::kBoth) continue;
      const NodeFlags reached = Reach(names_.around, way, depth);
      for (size_t i = 0; i < kept.size(); ++i) kept[i] = kept[i] || reached[i];
    }
    return Finish({.is_kept = kept, .named_nodes = names_.around, .results = Leaving(kept)});
  }

  // Without a depth, inputs bring all else that their readers need, and start nodes do not.
  SelectedPart Onward(size_t depth) const {
    const NodeFlags after = ReachFromStarts(depth);
    SelectedPart part{.is_kept = after, .named_nodes = names_.starts, .results = Leaving(after)};
    if (names_.starts.empty() && depth == kNoLimit) {
      std::vector<NodeId> readers = nodes_;
      std::erase_if(readers,
                    [&](NodeId id) { return !after[IndexOf(id)] || IsGraphExit(graph_.node(id)); });
      part.is_kept = Reach(readers, Direction::kBackward, kNoLimit);
    }
    return Finish(std::move(part));
  }

  SelectedPart Upstream(size_t depth) const {
    return UpToEnds(Reach(LastNodes(), Direction::kBackward, depth));
  }

  absl::StatusOr<SelectedPart> Between(size_t depth) const {
    const std::vector<NodeId> last = LastNodes();
    const NodeFlags after = ReachFromStarts(depth);
    NodeFlags kept = Reach(last, Direction::kBackward, depth);
    for (const NodeId id : last) {
      if (!after[IndexOf(id)]) return ErrorAt(graph_, id, "no path leads to it from the start");
    }
    for (const NodeId id : names_.starts) {
      if (!kept[IndexOf(id)]) return ErrorAt(graph_, id, "no path leads from it to the end");
    }
    for (size_t i = 0; i < kept.size(); ++i) kept[i] = kept[i] && after[i];
    return UpToEnds(std::move(kept));
  }

 private:
  template <typename Visit>
  void ForEachNeighbour(NodeId id, Direction way, Visit visit) const {
    const Node& node = graph_.node(id);
    if (way == Direction::kBackward) {
      for (const Input& input : node.inputs) {
        if (input.source && !cuts_.contains(input.source)) visit(input.source.node);
      }
      for (const NodeId from : graph_.control_inputs(id)) {
        if (!cut_nodes_.contains(from)) visit(from);
      }
      return;
    }
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      if (cuts_.contains({id, i})) continue;
      for (const SlotId use : graph_.uses({id, i})) visit(use.node);
    }
    for (const NodeId to : graph_.control_outputs(id)) visit(to);
  }

  NodeFlags Reach(std::vector<NodeId> front, Direction way, size_t depth) const {
    NodeFlags reached(graph_.id_limit());
    for (const NodeId id : front) reached[IndexOf(id)] = true;
    for (size_t step = 0; step < depth && !front.empty(); ++step) {
      for (const NodeId id : std::exchange(front, {})) {
        ForEachNeighbour(id, way, [&](NodeId next) {
          if (!reached[IndexOf(next)] && !is_stop_[IndexOf(next)]) front.push_back(next);
          reached[IndexOf(next)] = true;
        });
      }
    }
    return reached;
  }

  NodeFlags ReachFromStarts(size_t depth) const {
    std::vector<NodeId> first = names_.starts;
    std::vector<NodeId> stops;
    for (const ValueId value : names_.inputs) {
      for (const SlotId use : graph_.uses(value))
        (is_stop_[IndexOf(use.node)] ? stops : first).push_back(use.node);
    }
    NodeFlags reached = Reach(first, Direction::kForward, depth);
    for (const NodeId id : stops) reached[IndexOf(id)] = true;
    return reached;
  }

  std::vector<NodeId> LastNodes() const {
    std::vector<NodeId> last = names_.ends;
    for (const ValueId value : names_.outputs) {
      if (!cuts_.contains(value)) last.push_back(value.node);
    }
    return last;
  }

  SelectedPart UpToEnds(NodeFlags kept) const {
    std::vector<ValueId> results = names_.outputs;
    for (const NodeId id : names_.ends) {
      AddOutputs(id, results);
      if (!IsGraphExit(graph_.node(id))) continue;
      for (const Input& input : graph_.node(id).inputs) {
        if (input.source && kept[IndexOf(input.source.node)]) results.push_back(input.source);
      }
    }
    std::vector<NodeId> named = LastNodes();
    named.insert(named.end(), names_.starts.begin(), names_.starts.end());
    return Finish({.is_kept = std::move(kept), .named_nodes = named, .results = Distinct(results)});
  }

  // Those that anything reads, or else all that the node computes.
  void AddOutputs(NodeId id, std::vector<ValueId>& values) const {
    const Node& node = graph_.node(id);
    const bool is_read = std::ranges::any_of(node.outputs, &Output::used);
    for (uint32_t i = 0; i < node.outputs.size() && !IsGraphExit(node); ++i) {
      const bool is_omitted = node.family() == Family::kOnnx && node.outputs[i].name.empty();
      if (is_read ? node.outputs[i].used() : !is_omitted) values.push_back({id, i});
    }
  }

  std::vector<ValueId> GraphResults() const {
    std::vector<ValueId> results = ResultsOf(graph_);
    const NodeId list = OutputNodeOf(graph_);
    // A part of a split has further exits.
    for (const NodeId id : nodes_) {
      const Node& node = graph_.node(id);
      if (id == list || !IsGraphExit(node) || node.attributes.Has(kReturnIndex)) continue;
      for (const Input& input : node.inputs) results.push_back(input.source);
    }
    std::erase(results, ValueId());
    return results;
  }

  // The graph's own results first, then what the rest of the graph reads or nothing does.
  std::vector<ValueId> Leaving(const NodeFlags& kept) const {
    std::vector<ValueId> values = GraphResults();
    std::erase_if(values, [&](ValueId value) { return !kept[IndexOf(value.node)]; });
    const NodeFlags is_constant = ConstantNodes();
    for (const NodeId id : nodes_) {
      if (!kept[IndexOf(id)]) continue;
      const Node& node = graph_.node(id);
      const bool is_source = is_constant[IndexOf(id)] || IsGraphEntry(node) || IsVariable(node);
      std::vector<ValueId> outputs;
      AddOutputs(id, outputs);
      for (const ValueId value : outputs) {
        bool is_read_inside = false;
        bool is_read_outside = false;
        for (const SlotId use : graph_.uses(value))
          (kept[IndexOf(use.node)] ? is_read_inside : is_read_outside) = true;
        if (!cuts_.contains(value) && (!is_read_inside || (is_read_outside && !is_source)))
          values.push_back(value);
      }
    }
    return Distinct(values);
  }

  static std::vector<ValueId> Distinct(const std::vector<ValueId>& values) {
    absl::flat_hash_set<ValueId> seen;
    std::vector<ValueId> distinct;
    for (const ValueId value : values) {
      if (seen.insert(value).second) distinct.push_back(value);
    }
    return distinct;
  }

  // Constants, and nodes that read nothing else, such as the Transpose of a weight.
  NodeFlags ConstantNodes() const {
    NodeFlags is_constant(graph_.id_limit());
    std::vector<uint32_t> constant_inputs(graph_.id_limit());
    std::vector<NodeId> pending = nodes_;
    std::erase_if(pending, [&](NodeId id) { return !HoldsConstant(graph_.node(id)); });
    std::vector<uint32_t> fed_inputs(graph_.id_limit());
    for (const NodeId id : nodes_) {
      for (const Input& input : graph_.node(id).inputs)
        fed_inputs[IndexOf(id)] += input.source ? 1 : 0;
    }
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (is_constant[IndexOf(id)]) continue;
      is_constant[IndexOf(id)] = true;
      for (uint32_t i = 0; i < graph_.node(id).outputs.size(); ++i) {
        if (cuts_.contains({id, i})) continue;
        for (const SlotId use : graph_.uses({id, i})) {
          const uint32_t reader = IndexOf(use.node);
          if (++constant_inputs[reader] == fed_inputs[reader] && !is_stop_[reader])
            pending.push_back(use.node);
        }
      }
    }
    return is_constant;
  }

  SelectedPart Finish(SelectedPart part) const {
    part.graph = graph_.id();
    part.cuts = names_.inputs;
    // Some of GE's exits have outputs, which repeat their inputs.
    for (ValueId& value : part.results) {
      const Node& node = graph_.node(value.node);
      if (IsGraphExit(node))
        value = value.index < node.inputs.size() ? node.inputs[value.index].source : ValueId();
    }
    std::erase(part.results, ValueId());
    const NodeFlags is_constant = ConstantNodes();
    std::vector<NodeId> pending;
    for (const NodeId id : nodes_) {
      if (IsGraphExit(graph_.node(id))) part.is_kept[IndexOf(id)] = false;
      if (part.is_kept[IndexOf(id)]) pending.push_back(id);
    }
    while (!pending.empty()) {
      const Node& reader = graph_.node(pending.back());
      pending.pop_back();
      for (const Input& input : reader.inputs) {
        const NodeId from = input.source.node;
        if (!input.source || cuts_.contains(input.source) || part.is_kept[IndexOf(from)]) continue;
        if (!is_constant[IndexOf(from)] && !IsVariable(graph_.node(from))) continue;
        part.is_kept[IndexOf(from)] = true;
        pending.push_back(from);
      }
    }
    return part;
  }

  const Graph& graph_;
  std::vector<NodeId> nodes_;
  ResolvedNames names_;
  absl::flat_hash_set<ValueId> cuts_;
  absl::flat_hash_set<NodeId> cut_nodes_;
  NodeFlags is_stop_;
};

}  // namespace

absl::StatusOr<SelectedPart> Select(const Model& model, const Selection& selection) {
  ABSL_RETURN_IF_ERROR(CheckCombination(selection));
  ABSL_ASSIGN_OR_RETURN(ResolvedNames names, ResolveNames(model, selection));
  const Graph& graph = model.graph(names.graph);
  Selector selector(graph, std::move(names));
  ABSL_RETURN_IF_ERROR(selector.StopAtTypes(selection.stop_types));
  if (!selection.names_a_part()) return selector.Whole();
  if (!selection.around.empty())
    return selector.Around(selection.depth.value_or(kDefaultDepthAround), selection.direction);
  const size_t depth = selection.depth.value_or(kNoLimit);
  if (selection.ends.empty() && selection.outputs.empty()) return selector.Onward(depth);
  if (selection.starts.empty()) return selector.Upstream(depth);
  return selector.Between(depth);
}

SelectedPart SelectUpstream(const Graph& graph, std::vector<ValueId> values) {
  return Selector(graph, {.outputs = std::move(values)}).Upstream(kNoLimit);
}

bool IsGraphEntry(const Node& node) {
  return node.role == Role::kInput || node.role == Role::kCapture ||
         (node.family() == Family::kGe && node.type == "PlaceHolder");
}

bool IsGraphExit(const Node& node) {
  if (node.role == Role::kOutput) return true;
  return node.family() == Family::kGe && (node.type == "End" || node.attributes.Has(kReturnIndex));
}

bool HoldsConstant(const Node& node) { return node.role == Role::kConstant || IsConstant(node); }

}  // namespace graphport
