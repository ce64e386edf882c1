#include "graphport/passes/control_flow/attach_stream_label.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/passes/control_flow/stream_builder.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace streams {
namespace {

class Labeller {
 public:
  explicit Labeller(Graph& graph) : graph_(graph), pool_(graph.pool()), states_(graph.id_limit()) {}

  absl::StatusOr<bool> Run() {
    Classify();
    // The last start to reach a node decides its label. Going backwards, each is visited once.
    for (const NodeId id : std::views::reverse(switches_)) ABSL_RETURN_IF_ERROR(LabelBranch(id));
    for (const NodeId id : std::views::reverse(merges_)) LabelAfterMerge(id);
    for (const NodeId id : activators_) ABSL_RETURN_IF_ERROR(LabelLoop(id));
    if (!cache_operators_.empty()) {
      const Attribute* const label = NewLabel(Concatenate(pool_, graph_.header().name, "_Cmo"));
      for (const NodeId id : cache_operators_) state(id).label = label;
    }
    for (const NodeId id : nodes_) {
      if (state(id).label != nullptr) Update(id, state(id).label);
    }
    return changed_;
  }

 private:
  enum class Kind : uint8_t { kPlain, kEnter, kActivator, kBranchEnd };

  struct State {
    const Attribute* label = nullptr;  // The new one.
    NodeId head_of = kNoNode;          // The last switch with a control edge to the node.
    Kind kind = Kind::kPlain;
  };

  State& state(NodeId id) { return states_[IndexOf(id)]; }

  void Classify() {
    for (const NodeId id : nodes_) {
      const Node& node = graph_.node(id);
      if (node.family() != Family::kGe) continue;
      const std::string_view type = OperatorType(node);
      if (type == "StreamSwitch" || type == "StreamMerge" || type == "NetOutput" || IsMerge(node)) {
        state(id).kind = Kind::kBranchEnd;
        if (type == "StreamMerge" && !node.attributes.Has(kNextIterationNode))
          merges_.push_back(id);
        if (!IsBranchSwitch(node)) continue;
        switches_.push_back(id);
        for (const NodeId head : graph_.control_outputs(id)) state(head).head_of = id;
      } else if (type == "StreamActive") {
        state(id).kind = Kind::kActivator;
        activators_.push_back(id);
      } else if (type == "Cmo") {
        cache_operators_.push_back(id);
      } else if (IsEnter(node)) {
        state(id).kind = Kind::kEnter;
      }
    }
  }

  absl::Status LabelBranch(NodeId id) {
    const Node& node = graph_.node(id);
    const auto input =
        std::ranges::find_if(node.inputs, [](const Input& each) { return !!each.source; });
    if (input == node.inputs.end()) return ErrorAt(graph_, id, "it has no data input");
    const bool is_true_side = node.attributes.Get<bool>(kTrueBranch).value_or(false);
    const std::string_view label =
        Concatenate(pool_, graph_.node(input->source.node).name, is_true_side ? "_t" : "_f");
    Update(id, NewActiveLabels(pool_, label));
    SpreadInBranch(id, NewLabel(label));
    return absl::OkStatus();
  }

  void LabelAfterMerge(NodeId id) {
    state(id).label = NewLabel(graph_.node(id).name);
    SpreadInBranch(id, state(id).label);
  }

  void SpreadInBranch(NodeId start, const Attribute* label) {
    pending_.push_back(start);
    Spread(label, [&](NodeId from, NodeId to) {
      const State& next = state(to);
      return next.kind != Kind::kBranchEnd && (next.head_of == kNoNode || next.head_of == start) &&
             (state(from).kind != Kind::kEnter || next.kind == Kind::kActivator);
    });
  }

  absl::Status LabelLoop(NodeId activator) {
    for (const NodeId id : graph_.control_inputs(activator)) {
      if (state(id).kind == Kind::kEnter) pending_.push_back(id);
    }
    if (pending_.empty()) return absl::OkStatus();
    const StringSpan labels =
        graph_.node(activator).attributes.Get<StringSpan>(kActiveLabels).value_or(StringSpan());
    if (labels.size() != 1 || labels[0].empty()) {
      return ErrorAt(graph_, activator,
                     absl::StrCat("it follows the Enter ", Quote(LabelOf(graph_, pending_[0])),
                                  ", so its ", kActiveLabels, " must hold exactly one label"));
    }
    const Attribute* const outer = PresentLabel(activator);
    if (outer != nullptr && !outer->As<std::string_view>().value_or("").empty()) {
      for (const NodeId enter : pending_) state(enter).label = outer;
    }
    Spread(NewLabel(labels[0]), [&](NodeId from, NodeId to) {
      const Kind kind = state(to).kind;
      return kind != Kind::kEnter && PresentLabel(to) == nullptr &&
             (kind != Kind::kActivator || state(from).kind != Kind::kEnter);
    });
    return absl::OkStatus();
  }

  // From the pending nodes, to those without a new label.
  template <typename MayFollow>
  void Spread(const Attribute* label, MayFollow may_follow) {
    while (!pending_.empty()) {
      const NodeId from = pending_.back();
      pending_.pop_back();
      ForEachSuccessor(graph_, from, [&](NodeId to) {
        if (state(to).label != nullptr || !may_follow(from, to)) return;
        state(to).label = label;
        pending_.push_back(to);
      });
    }
  }

  const Attribute* NewLabel(std::string_view label) { return NewAttribute(pool_, kLabel, label); }

  const Attribute* PresentLabel(NodeId id) {
    return state(id).label != nullptr ? state(id).label : graph_.node(id).attributes.Find(kLabel);
  }

  void Update(NodeId id, const Attribute* attribute) {
    const Attribute* const former = graph_.node(id).attributes.Find(attribute->name);
    if (former != nullptr && former->value == attribute->value) return;
    SetAttribute(graph_, id, attribute);
    changed_ = true;
  }

  Graph& graph_;
  Pool& pool_;
  const std::vector<NodeId> nodes_ = graph_.nodes();
  std::vector<State> states_;
  std::vector<NodeId> switches_;
  std::vector<NodeId> merges_;
  std::vector<NodeId> activators_;
  std::vector<NodeId> cache_operators_;
  std::vector<NodeId> pending_;
  bool changed_ = false;
};

absl::StatusOr<bool> QualifyLabels(Graph& graph) {
  if (graph.owner_graph() == kNoGraph) return false;
  const std::vector<NodeId> nodes = graph.nodes();
  absl::flat_hash_set<std::string_view> activated;
  for (const NodeId id : nodes) {
    const auto labels = graph.node(id).attributes.Get<StringSpan>(kActiveLabels);
    if (labels) activated.insert(labels->begin(), labels->end());
  }
  bool changed = false;
  for (const NodeId id : nodes) {
    const auto label = graph.node(id).attributes.Get<std::string_view>(kLabel).value_or("");
    if (label.empty() || activated.contains(label)) continue;
    graph.SetAttribute(id, kLabel, absl::StrCat(graph.header().name, "/", label));
    changed = true;
  }
  return changed;
}

}  // namespace
}  // namespace streams

absl::StatusOr<bool> AttachStreamLabel(Model& model) {
  return ForEachGraph(model, [](Graph& graph) { return streams::Labeller(graph).Run(); });
}

absl::StatusOr<bool> QualifyStreamLabels(Model& model) {
  return ForEachGraph(model, streams::QualifyLabels);
}

}  // namespace graphport
