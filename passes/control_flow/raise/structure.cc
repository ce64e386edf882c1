#include "graphport/passes/control_flow/raise/structure.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/passes/control_flow/conditions.h"
#include "graphport/passes/control_flow/raise/dissolve.h"
#include "graphport/passes/control_flow/raise/frames.h"

namespace graphport::control_flow {
namespace {

// What the walk knows about a node's outputs.
struct Flow {
  Context context;          // They are live exactly when it runs.
  uint32_t splits = 0;      // Of a Switch: its construct, whose sides replace `context`.
  uint32_t leaves = 0;      // The loop after whose last test they are computed, until its Exit.
  ValueId origin;           // The value of which they are copies, if any.
  bool is_delayed = false;  // A control edge holds up one of the copies since `origin`.
};

// The inputs of a Merge, by the context in which each is live.
using Alternatives = std::map<Context, ValueId>;

bool IsConstantEnter(const Node& enter) {
  return enter.attributes.Get<bool>("is_constant").value_or(false);
}

// Two reads of it may differ.
bool IsMutable(const Node& node) {
  const std::string_view type = OperatorType(node);
  return type.starts_with("Variable") || type.starts_with("Assign") || type == "RefData";
}

class StructureFinder {
 public:
  StructureFinder(Graph& graph, NodeMaker& maker)
      : graph_(graph), maker_(maker), flows_(graph.id_limit()), is_result_(graph.id_limit()) {
    structure_.constructs.emplace_back();
    structure_.placements.resize(graph.id_limit());
    for (const ValueId value : graph.header().listed_outputs) {
      if (graph.contains(value.node)) is_result_[IndexOf(value.node)] = true;
    }
  }

  absl::StatusOr<Structure> Run() {
    for (const NodeId id : graph_.nodes()) ABSL_RETURN_IF_ERROR(CheckSlots(id));
    ABSL_ASSIGN_OR_RETURN(const std::vector<Step> steps, OrderByFrames(graph_));
    for (const Step& step : steps)
      ABSL_RETURN_IF_ERROR(step.node != kNoNode ? Visit(step.node) : OpenLoop(step.enters));
    ABSL_RETURN_IF_ERROR(CheckLoops());
    for (const ValueId value : graph_.header().listed_outputs) {
      if (graph_.contains(value.node) && ContextOf(value) != Context()) return Escapes(value.node);
    }
    for (const NodeId pivot : pivots_) RemoveControlOutputs(graph_, pivot);
    DissolveRelays(graph_, relays_, structure_, maker_);
    return std::move(structure_);
  }

 private:
  ValueId SourceOf(NodeId id, uint32_t slot) const { return graph_.input({id, slot}).source; }
  Flow& FlowOf(NodeId id) { return flows_[IndexOf(id)]; }
  Construct& ConstructOf(Context context) { return structure_.constructs[context.construct]; }
  std::string Label(NodeId id) const { return Quote(LabelOf(graph_, id)); }

  Context ContextOf(ValueId value) {
    const Flow& flow = FlowOf(value.node);
    return flow.splits != 0 ? Context{flow.splits, value.index} : flow.context;
  }
  ValueId OriginOf(ValueId value) {
    const ValueId origin = FlowOf(value.node).origin;
    return origin ? origin : value;
  }
  bool IsHeader(Context context) {
    return ConstructOf(context).is_loop && context.side == Context::kHeader;
  }

  // Whether `inner` runs only when `outer` does.
  bool Encloses(Context outer, Context inner) {
    while (inner.construct > outer.construct) inner = ConstructOf(inner).parent;
    return inner == outer || (inner.construct == outer.construct && IsHeader(outer));
  }

  absl::Status Escapes(NodeId id) {
    return ErrorAt(graph_, id,
                   "the graph's results need it, but it is inside a branch or a loop, with no "
                   "Merge or Exit after it");
  }

  absl::Status CheckSlots(NodeId id) {
    const Node& node = graph_.node(id);
    if (OperatorType(node) == "SwitchN") return ErrorAt(graph_, id, "SwitchN cannot be raised");
    if (!IsDataflowControl(node)) return absl::OkStatus();
    const auto connected = static_cast<size_t>(
        std::ranges::count_if(node.inputs, [](const Input& input) { return !!input.source; }));
    const size_t ports = IsSwitch(node) ? 2 : 1;
    const bool fits = IsMerge(node) ? connected != 0 && node.outputs.size() <= 2
                                    : connected == ports && node.inputs.size() == ports &&
                                          node.outputs.size() <= ports;
    if (fits && !node.outputs.empty()) return absl::OkStatus();
    return ErrorAt(graph_, id, "it does not have the inputs and outputs of its type");
  }

  void Place(NodeId id, Part part, Context home) {
    flows_.resize(graph_.id_limit());
    structure_.placements.resize(graph_.id_limit());
    structure_.placements[IndexOf(id)] = {part, home};
    FlowOf(id).context = structure_.OutputContext(id);
  }

  ValueId AddPart(Part part, Context home, NodeId model, absl::Span<const ValueId> inputs,
                  const Type* type) {
    const NodeId id = maker_.Add(graph_, "Merge", graph_.node(model).name, inputs, {type});
    graph_.SetOperator(id, kGeDialect, OperatorType(graph_.node(model)));  // For messages.
    Place(id, part, home);
    return {id, 0};
  }

  ValueId AddIndex(NodeId merge, uint32_t slot, Context home) {
    const std::string name = absl::StrCat(graph_.node(merge).name, "/index", slot);
    const ValueId index = maker_.Constant(graph_, name, static_cast<int32_t>(slot));
    Place(index.node, Part::kOrdinary, home);
    return index;
  }

  bool IsNeeded(ValueId value) const {
    return value.index < graph_.node(value.node).outputs.size() &&
           (graph_.output(value).used() || is_result_[IndexOf(value.node)]);
  }

  absl::StatusOr<uint32_t> AddConstruct(Construct construct, NodeId cause) {
    construct.depth = structure_.DepthOf(construct.parent) + 1;
    if (construct.depth > kMaxNesting)
      return ErrorAt(graph_, cause, absl::StrCat("it is nested more than ", kMaxNesting, " deep"));
    structure_.constructs.push_back(construct);
    return static_cast<uint32_t>(structure_.constructs.size() - 1);
  }

  absl::Status AddTest(uint32_t construct, NodeId reader, ValueId predicate) {
    const ValueId origin = OriginOf(predicate);
    if (HasStatedType(graph_, origin) && graph_.output(origin).type->element != ElementType::kBool)
      return ErrorAt(graph_, reader, "its predicate " + Label(origin.node) + " is not a bool");
    const bool is_loop = structure_.constructs[construct].is_loop;
    const ValueId read = is_loop ? ValueId{reader, 0} : origin;
    structure_.constructs[construct].test =
        AddPart(Part::kTest, {construct, 0}, reader, {read}, nullptr).node;
    const bool is_loop_cond = IsLoopCond(graph_.node(origin.node));
    const ValueId tested = is_loop_cond ? OriginOf(SourceOf(origin.node, 0)) : origin;
    if (!MayHaveOneElement(graph_.output(tested).type))
      return ErrorAt(graph_, reader, "its predicate " + Label(tested.node) + " is not one element");
    structure_.constructs[construct].has_scalar_predicate = IsKnownScalar(graph_, tested);
    return absl::OkStatus();
  }

  // Any node but a Merge runs when all its predecessors do: in the innermost of their contexts.
  absl::Status PlaceAfterPredecessors(NodeId id) {
    Context home;
    NodeId innermost = kNoNode;
    const auto meet = [&](NodeId before, Context context) {
      FlowOf(id).leaves = std::max(FlowOf(id).leaves, FlowOf(before).leaves);
      if (Encloses(context, home)) return absl::OkStatus();
      if (!Encloses(home, context)) {
        return ErrorAt(graph_, id,
                       absl::StrCat("it needs both ", Label(innermost), " and ", Label(before),
                                    ", whose branches or loops are not nested in one another"));
      }
      home = context;
      innermost = before;
      return absl::OkStatus();
    };
    const Node& node = graph_.node(id);
    for (const Input& input : node.inputs) {
      if (!input.source) continue;
      ABSL_RETURN_IF_ERROR(meet(input.source.node, ContextOf(input.source)));
    }
    for (const NodeId before : graph_.control_inputs(id))
      ABSL_RETURN_IF_ERROR(meet(before, FlowOf(before).context));
    Place(id, Part::kOrdinary, home);
    if (home == Context()) return absl::OkStatus();
    const std::string_view type = OperatorType(node);
    if (node.role == Role::kOutput || type == "End" || node.attributes.Has("retval_index"))
      return Escapes(innermost);
    // A ControlTrigger runs after dead inputs too.
    if (node.role == Role::kInput || type == "ControlTrigger")
      return ErrorAt(graph_, id, "it cannot move into the branch or loop of " + Label(innermost));
    return absl::OkStatus();
  }

  void MarkAsCopy(NodeId id) {
    const ValueId source = SourceOf(id, 0);
    FlowOf(id).origin = OriginOf(source);
    FlowOf(id).is_delayed = FlowOf(source.node).is_delayed || !graph_.control_inputs(id).empty();
  }

  void MarkAsRelay(NodeId id) {
    MarkAsCopy(id);
    relays_.push_back(id);
  }

  absl::Status Visit(NodeId id) {
    const Node& node = graph_.node(id);
    if (IsMerge(node)) return VisitMerge(id);
    ABSL_RETURN_IF_ERROR(PlaceAfterPredecessors(id));
    if (IsSwitch(node)) return VisitSwitch(id);
    if (IsLoopCond(node)) return VisitLoopCond(id);
    if (IsExit(node)) return VisitExit(id);
    if (IsNextIteration(node)) return VisitNextIteration(id);
    VisitOperator(id);
    return absl::OkStatus();
  }

  void VisitOperator(NodeId id) {
    const Node& node = graph_.node(id);
    const std::string_view type = OperatorType(node);
    if ((type != "Identity" && type != "MemcpyAsync") || node.inputs.size() != 1 ||
        node.outputs.size() != 1)
      return;
    const ValueId source = SourceOf(id, 0);
    if (!source || IsMutable(graph_.node(OriginOf(source).node))) return;
    MarkAsCopy(id);
    if (FlowOf(source.node).splits != 0 && !FlowOf(id).is_delayed &&
        OriginOf(source) == OriginOf(SourceOf(source.node, 1)))
      pivots_.push_back(id);
  }

  absl::Status VisitSwitch(NodeId id) {
    const ValueId predicate = SourceOf(id, 1);
    const ValueId origin = OriginOf(predicate);
    const Context home = FlowOf(id).context;
    if (IsLoopCond(graph_.node(origin.node)) && ContextOf(origin) == home) {
      ExitOnFalse(id);
      FlowOf(id).splits = home.construct;
    } else {
      uint32_t& construct = conditionals_[{home.construct, home.side, origin}];
      if (construct == 0) {
        ABSL_ASSIGN_OR_RETURN(construct, AddConstruct({.parent = home}, id));
        ABSL_RETURN_IF_ERROR(AddTest(construct, id, predicate));
      }
      FlowOf(id).splits = construct;
    }
    // The test reads the origin, and so no longer waits for what the copies did.
    if (FlowOf(predicate.node).is_delayed) graph_.AddControlEdge(predicate.node, id);
    MarkAsRelay(id);
    return absl::OkStatus();
  }

  // What follows the false side runs once, so it belongs after the loop.
  void ExitOnFalse(NodeId id) {
    const ValueId last{id, 0};
    if (!IsNeeded(last)) return;
    const Context header = FlowOf(id).context;
    const ValueId final =
        AddPart(Part::kFinal, header, id, {SourceOf(id, 0)}, graph_.output(last).type);
    FlowOf(final.node).leaves = header.construct;
    graph_.ReplaceAllUses(last, final);
  }

  absl::Status VisitLoopCond(NodeId id) {
    const Context home = FlowOf(id).context;
    if (!IsHeader(home)) return ErrorAt(graph_, id, "it does not run once for each pass of a loop");
    if (const NodeId other = ConstructOf(home).test; other != kNoNode) {
      return ErrorAt(graph_, id,
                     absl::StrCat("the frame ", Quote(ConstructOf(home).name),
                                  " has another LoopCond, ", Label(other)));
    }
    relays_.push_back(id);
    return AddTest(home.construct, id, SourceOf(id, 0));
  }

  absl::Status VisitExit(NodeId id) {
    const uint32_t loop = std::exchange(FlowOf(id).leaves, 0);
    if (loop == 0 || FlowOf(id).context != structure_.constructs[loop].parent)
      return ErrorAt(graph_, id, "it does not follow just the false side of a loop's Switch");
    MarkAsRelay(id);
    return absl::OkStatus();
  }

  absl::Status VisitNextIteration(NodeId id) {
    if (!graph_.control_outputs(id).empty() || !FeedsOnlyMerges(id))
      return ErrorAt(graph_, id, "it must lead only to Merges, and only by data edges");
    relays_.push_back(id);
    return absl::OkStatus();
  }

  bool FeedsOnlyMerges(NodeId id) const {
    bool only_merges = true;
    ForEachSuccessor(graph_, id, [&](NodeId after) { only_merges &= IsMerge(graph_.node(after)); });
    return only_merges;
  }

  absl::Status OpenLoop(const std::vector<NodeId>& enters) {
    for (const NodeId id : enters) ABSL_RETURN_IF_ERROR(PlaceAfterPredecessors(id));
    const auto first = std::ranges::find_if_not(
        enters, [&](NodeId id) { return IsConstantEnter(graph_.node(id)); });
    if (first == enters.end()) return ErrorAt(graph_, enters[0], "its frame has no loop variable");
    const Context parent = FlowOf(*first).context;
    const auto name = graph_.node(*first).attributes.Get<std::string_view>("frame_name");
    ABSL_ASSIGN_OR_RETURN(
        const uint32_t loop,
        AddConstruct({.parent = parent, .is_loop = true, .name = name.value_or("")}, *first));
    first_enters_.emplace_back(loop, *first);
    for (const NodeId id : enters) {
      const bool is_constant = IsConstantEnter(graph_.node(id));
      if (is_constant ? !Encloses(FlowOf(id).context, parent) : FlowOf(id).context != parent)
        return ErrorAt(graph_, id, "it is not in the same branch or loop as " + Label(*first));
      if (!is_constant && !FeedsOnlyMerges(id))
        return ErrorAt(graph_, id, "it is not constant, so it must lead only to Merges");
      FlowOf(id) = {.context = {loop, Context::kHeader}};
      MarkAsRelay(id);
    }
    return absl::OkStatus();
  }

  bool IsVariableEnter(NodeId id) const {
    return IsEnter(graph_.node(id)) && !IsConstantEnter(graph_.node(id));
  }

  absl::Status VisitMerge(NodeId id) {
    std::vector<uint32_t> slots;
    bool is_variable = false;
    for (uint32_t i = 0; i < graph_.node(id).inputs.size(); ++i) {
      const ValueId source = SourceOf(id, i);
      if (!source) continue;
      slots.push_back(i);
      is_variable |= IsVariableEnter(source.node) || IsNextIteration(graph_.node(source.node));
    }
    ABSL_ASSIGN_OR_RETURN(const ValueId value,
                          is_variable ? AddVariable(id, slots) : AddJoins(id, slots));
    const Context home = ContextOf(value);
    const bool is_new = slots.size() > 1;
    // A Merge waits for its control inputs, but runs even if they are dead.
    for (const NodeId before : graph_.control_inputs(id)) {
      const Context context = FlowOf(before).context;
      const bool is_outer = is_variable
                                ? Encloses(structure_.of(before).home, ConstructOf(home).parent)
                                : Encloses(context, home);
      const bool is_in_branch =
          is_new && !is_variable && context.construct == structure_.of(value.node).home.construct;
      if ((!is_outer && !is_in_branch) || (IsVariableEnter(before) && !is_variable))
        return ErrorAt(graph_, id, "it waits for " + Label(before) + " of another branch or loop");
      if (!is_new) continue;
      graph_.RemoveControlEdge(before, id);
      graph_.AddControlEdge(before, value.node);
    }
    const Type* const type = graph_.output({id, 0}).type;
    for (const uint32_t slot : slots)
      FlowOf(id).leaves = std::max(FlowOf(id).leaves, FlowOf(SourceOf(id, slot).node).leaves);
    if (is_variable) FlowOf(id).leaves = 0;
    maker_.SetPorts(graph_, id, {value}, {type});
    Place(id, Part::kOrdinary, home);
    MarkAsRelay(id);
    return absl::OkStatus();
  }

  absl::StatusOr<ValueId> AddVariable(NodeId merge, std::vector<uint32_t> slots) {
    if (!IsVariableEnter(SourceOf(merge, slots[0]).node)) std::ranges::reverse(slots);
    if (slots.size() != 2 || !IsVariableEnter(SourceOf(merge, slots[0]).node) ||
        !IsNextIteration(graph_.node(SourceOf(merge, slots[1]).node))) {
      return ErrorAt(graph_, merge,
                     "a loop's Merge needs just one NextIteration and one Enter that is not "
                     "constant");
    }
    const ValueId first = SourceOf(merge, slots[0]);
    const Context header = ContextOf(first);
    const auto add = [&](ValueId initial, ValueId next, const Type* type) {
      return AddPart(Part::kVariable, header, merge, {initial, next}, type);
    };
    if (IsNeeded({merge, 1})) {
      const ValueId initial = AddIndex(merge, slots[0], ConstructOf(header).parent);
      const ValueId next = AddIndex(merge, slots[1], {header.construct, Context::kBody});
      graph_.ReplaceAllUses({merge, 1}, add(initial, next, graph_.output(next).type));
    }
    const ValueId variable = add(first, SourceOf(merge, slots[1]), graph_.output({merge, 0}).type);
    variables_.push_back(variable.node);
    return variable;
  }

  absl::StatusOr<ValueId> AddJoins(NodeId merge, const std::vector<uint32_t>& slots) {
    const bool needs_index = IsNeeded({merge, 1});
    Alternatives values;
    Alternatives indices;
    for (const uint32_t slot : slots) {
      const ValueId source = SourceOf(merge, slot);
      const Context context = ContextOf(source);
      if (!values.emplace(context, source).second) return Overlaps(merge, source);
      if (needs_index) indices[context] = AddIndex(merge, slot, context);
    }
    ABSL_ASSIGN_OR_RETURN(const ValueId value, Join(merge, values, graph_.output({merge, 0}).type));
    if (needs_index) {
      ABSL_ASSIGN_OR_RETURN(const ValueId index,
                            Join(merge, indices, maker_.Descriptor(ElementType::kInt32)));
      graph_.ReplaceAllUses({merge, 1}, index);
    }
    return value;
  }

  absl::Status Overlaps(NodeId merge, ValueId input) {
    return ErrorAt(graph_, merge,
                   "its input " + Label(input.node) + " can be live together with another");
  }

  // Pairs the two sides of the innermost conditional, until one value is left.
  absl::StatusOr<ValueId> Join(NodeId merge, Alternatives& alternatives, const Type* type) {
    while (alternatives.size() > 1) {
      const auto [context, if_true] = *alternatives.rbegin();
      alternatives.erase(context);
      const auto [other, if_false] = *alternatives.rbegin();
      alternatives.erase(other);
      if (other.construct != context.construct || ConstructOf(context).is_loop) {
        return ErrorAt(graph_, merge,
                       "none of its inputs is live exactly when " + Label(if_true.node) +
                           " is dead, as the other side of one predicate would be");
      }
      const ValueId join = AddPart(Part::kJoin, other, merge, {if_false, if_true}, type);
      if (!alternatives.emplace(ContextOf(join), join).second) return Overlaps(merge, if_true);
    }
    return alternatives.begin()->second;
  }

  absl::Status CheckLoops() {
    for (const auto& [loop, enter] : first_enters_) {
      const Construct& construct = structure_.constructs[loop];
      if (construct.test == kNoNode)
        return ErrorAt(graph_, enter, "its frame " + Quote(construct.name) + " has no LoopCond");
    }
    for (const NodeId variable : variables_) {
      const NodeId next = SourceOf(variable, 1).node;
      const Context body{structure_.of(variable).home.construct, Context::kBody};
      if (!Encloses(FlowOf(next).context, body))
        return ErrorAt(graph_, next, "it does not run on every pass of the loop that it continues");
    }
    return absl::OkStatus();
  }

  Graph& graph_;
  NodeMaker& maker_;
  Structure structure_;
  std::vector<Flow> flows_;      // By node.
  std::vector<bool> is_result_;  // By node: whether the graph lists one of its outputs.
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, ValueId>, uint32_t> conditionals_;
  std::vector<std::pair<uint32_t, NodeId>> first_enters_;
  std::vector<NodeId> variables_;
  std::vector<NodeId> relays_;
  std::vector<NodeId> pivots_;  // Their control edges say only which branch a node is in.
};

}  // namespace

bool IsDataflowControl(const Node& node) {
  return IsSwitch(node) || IsMerge(node) || IsEnter(node) || IsExit(node) ||
         IsNextIteration(node) || IsLoopCond(node);
}

absl::StatusOr<Structure> FindStructure(Graph& graph, NodeMaker& maker) {
  return StructureFinder(graph, maker).Run();
}

}  // namespace graphport::control_flow
