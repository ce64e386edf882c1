#include "graphport/passes/control_flow/lower/expansion.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/adjacency.h"
#include "graphport/passes/control_flow/conditions.h"
#include "graphport/passes/control_flow/lower/callee.h"
#include "graphport/passes/inline_graph.h"

namespace graphport::control_flow {
namespace {

using Values = std::vector<ValueId>;

enum class Form : uint8_t { kOther, kIf, kCase, kWhile, kFor, kCall };

Form FormOf(const Node& node) {
  if (node.family() != Family::kGe) return Form::kOther;
  const std::string_view type = OperatorType(node);
  if (type == "If" || type == "StatelessIf" || type == "_If") return Form::kIf;
  if (type == "Case" || type == "StatelessCase") return Form::kCase;
  if (type == "While" || type == "StatelessWhile" || type == "_While") return Form::kWhile;
  if (type == "PartitionedCall" || type == "StatefulPartitionedCall") return Form::kCall;
  return type == "For" ? Form::kFor : Form::kOther;
}

constexpr uint32_t kFalseOutput = 0;
constexpr uint32_t kTrueOutput = 1;

// What a subgraph has become.
struct Outcome {
  Values results;            // By output of the owner.
  NodeId effects = kNoNode;  // Follows the nodes that every result must wait for, if any.
};

struct LoopValue {
  ValueId initial;
  const Type* type = nullptr;
  bool varies = true;
};

class Expansion {
 public:
  Expansion(Model& model, Graph& graph, NodeId owner, NodeMaker& maker, Effects& effects)
      : model_(model),
        graph_(graph),
        id_(owner),
        owner_(graph.node(owner)),
        maker_(maker),
        effects_(effects) {}

  absl::Status Run(bool is_guarded) {
    for (const Input& input : owner_.inputs) {
      if (!input.source) return ErrorAt(graph_, id_, "one of its inputs is not connected");
      operands_.push_back(input.source);
    }
    ABSL_RETURN_IF_ERROR(Bind());
    switch (FormOf(owner_)) {
      case Form::kWhile:
        ExpandWhile();
        break;
      case Form::kFor:
        ExpandFor();
        break;
      case Form::kCall:
        ExpandCall(is_guarded);
        break;
      default:
        ExpandBranches();
    }
    if (!graph_.control_outputs(id_).empty()) CopyControlOutputs(graph_, id_, Done());
    for (uint32_t i = 0; i < owner_.outputs.size(); ++i)
      graph_.ReplaceAllUses({id_, i}, results_[i]);
    model_.EraseNode(graph_, id_);
    return absl::OkStatus();
  }

 private:
  absl::Status Bind() {
    const Form form = FormOf(owner_);
    const size_t inputs = owner_.inputs.size();
    const size_t outputs = owner_.outputs.size();
    const size_t subgraphs = owner_.subgraphs.size();
    const bool fits =
        (form == Form::kIf && inputs >= 1 && subgraphs == 2) ||
        (form == Form::kCase && inputs >= 1 && subgraphs >= 1) ||
        (form == Form::kWhile && inputs >= 1 && inputs == outputs && subgraphs == 2) ||
        (form == Form::kFor && inputs == outputs + 3 && subgraphs == 1) ||
        (form == Form::kCall && subgraphs == 1);
    if (!fits)
      return ErrorAt(graph_, id_, "it does not have the inputs, outputs and subgraphs of its type");
    for (size_t i = 0; i < subgraphs; ++i) {
      const size_t result_count = form == Form::kWhile && i == 0 ? 1 : outputs;
      ABSL_ASSIGN_OR_RETURN(callees_.emplace_back(),
                            BindCallee(model_, graph_, id_, i, result_count));
    }
    if (form != Form::kIf && form != Form::kWhile) return absl::OkStatus();
    const Graph& tested = form == Form::kIf ? graph_ : *callees_[0].graph;
    const Type* const type =
        tested.output(form == Form::kIf ? operands_[0] : ResultsOf(tested)[0]).type;
    if (type != nullptr && type->element == ElementType::kString &&
        type->shape.value_or(Shape()).empty())
      return ErrorAt(graph_, id_, "its condition is a string");
    return absl::OkStatus();
  }

  std::string Named(std::string_view suffix) const {
    return absl::StrCat(owner_.name, "/", suffix);
  }
  const Type* TypeOf(ValueId value) const { return graph_.output(value).type; }

  // For an operator whose outputs are like its first input.
  ValueId Add(std::string_view type, absl::Span<const ValueId> inputs, NodeId after = kNoNode) {
    const std::vector<const Type*> outputs(type == "Switch" ? 2 : 1, TypeOf(inputs[0]));
    const NodeId id = maker_.Add(graph_, type, Named(type), inputs, outputs);
    if (after != kNoNode) graph_.AddControlEdge(after, id);
    return {id, 0};
  }

  ValueId Compare(std::string_view type, ValueId value, int32_t number, NodeId pivot) {
    const ValueId constant = maker_.Constant(graph_, Named("Const"), number);
    graph_.AddControlEdge(pivot, constant.node);
    return maker_.Compute(graph_, type, Named(type), {value, constant},
                          maker_.Descriptor(ElementType::kBool));
  }

  ValueId Merge(const Values& inputs, const Type* type) {
    return {maker_.Add(graph_, "Merge", Named("Merge"), inputs,
                       {type, maker_.Descriptor(ElementType::kInt32)}),
            0};
  }

  // The Identity gives the side a node of its own, from which control edges can start.
  ValueId Side(ValueId split, uint32_t output) { return Add("Identity", {{split.node, output}}); }

  NodeId After(const std::vector<NodeId>& nodes, std::string_view suffix) {
    if (nodes.empty()) return kNoNode;
    if (nodes.size() == 1) return nodes[0];
    const NodeId id = maker_.Add(graph_, "NoOp", Named(suffix), {}, {});
    for (const NodeId before : nodes) graph_.AddControlEdge(before, id);
    return id;
  }

  // What the owner waited for, beside the values that its subgraphs read.
  std::vector<NodeId> Prerequisites(size_t first_argument) const {
    std::vector<NodeId> nodes = graph_.control_inputs(id_).ToVector();
    for (size_t i = first_argument; i < operands_.size(); ++i) {
      if (graph_.node(operands_[i].node).role == Role::kOperator &&
          std::ranges::none_of(callees_, [&](const Callee& callee) { return callee.reads[i]; }))
        nodes.push_back(operands_[i].node);
    }
    return nodes;
  }

  NodeId Done() {
    if (done_ == kNoNode)
      done_ =
          ends_.empty() ? maker_.Add(graph_, "NoOp", Named("done"), {}, {}) : After(ends_, "done");
    return done_;
  }

  // Nodes without predecessors follow `pivot`, and so run only when and as often as it does.
  Outcome Inline(const Callee& callee, absl::FunctionRef<ValueId(uint32_t)> argument,
                 NodeId pivot) {
    const auto bind = [&](NodeId id) {
      const uint32_t operand = callee.operand_of_input[IndexOf(id)];
      return callee.reads[operand] ? argument(operand) : ValueId();
    };
    InlinedGraph inlined = InlineGraph(model_, *callee.graph, graph_, bind, "");
    absl::flat_hash_set<NodeId> givers;
    for (const ValueId result : inlined.results) givers.insert(result.node);
    for (const NodeId id : inlined.nodes) {
      const Node& node = graph_.node(id);
      const bool is_sink = !HasSuccessors(graph_, id) && !givers.contains(id);
      if (pivot != kNoNode && !HasPredecessors(graph_, id)) graph_.AddControlEdge(pivot, id);
      if (node.role == Role::kOperator && (is_sink || effects_.Has(graph_, id)))
        inlined.awaited.push_back(id);
    }
    Outcome outcome{.effects = After(inlined.awaited, "effects")};
    for (const uint32_t position : callee.result_positions)
      outcome.results.push_back(inlined.results[position]);
    return outcome;
  }

  Values AfterEffects(Outcome outcome) {
    for (ValueId& result : outcome.results) {
      if (outcome.effects != kNoNode) result = Add("Identity", {result}, outcome.effects);
    }
    return outcome.results;
  }

  void ExpandCall(bool is_guarded) {
    std::vector<NodeId> prerequisites = Prerequisites(0);
    const bool must_wait = !prerequisites.empty();
    if (is_guarded && !operands_.empty()) prerequisites.push_back(operands_[0].node);
    const NodeId start = After(prerequisites, "start");
    const auto argument = [&](uint32_t i) {
      return must_wait ? Add("Identity", {operands_[i]}, start) : operands_[i];
    };
    const Outcome outcome = Inline(callees_[0], argument, start);
    results_ = AfterEffects(outcome);
    for (const ValueId result : results_) ends_.push_back(result.node);
    for (const NodeId end : {start, outcome.effects}) {
      if (end != kNoNode) ends_.push_back(end);
    }
  }

  // Each test sends the operands to its branch, or on to the next test. If has just one.
  void ExpandBranches() {
    const bool is_case = FormOf(owner_) == Form::kCase;
    const NodeId start = After(Prerequisites(1), "start");
    Values rest = operands_;
    ValueId pivot = Add("Identity", {is_case ? rest[0] : Truth(rest[0])}, start);
    std::vector<Values> alternatives(std::max<size_t>(owner_.outputs.size(), 1));
    const auto add_branch = [&](const Callee& callee, absl::FunctionRef<ValueId(uint32_t)> argument,
                                ValueId branch_pivot) {
      Outcome outcome = Inline(callee, argument, branch_pivot.node);
      if (outcome.results.empty()) outcome.results = {branch_pivot};  // To tell when it is done.
      const Values results = AfterEffects(outcome);
      for (size_t i = 0; i < results.size(); ++i) alternatives[i].push_back(results[i]);
    };
    // For each operand, one past the last branch that reads it.
    std::vector<size_t> ends(rest.size());
    for (size_t branch = 0; branch < callees_.size(); ++branch) {
      for (size_t i = 0; i < rest.size(); ++i) {
        if (callees_[branch].reads[i]) ends[i] = branch + 1;
      }
    }
    for (size_t branch = 0; branch + 1 < callees_.size(); ++branch) {
      const ValueId predicate =
          is_case ? Compare("Equal", pivot, static_cast<int32_t>(branch), pivot.node) : pivot;
      const ValueId split = Add("Switch", {pivot, predicate});
      for (size_t i = 0; i < rest.size(); ++i) {
        if (branch < ends[i]) rest[i] = Add("Switch", {rest[i], predicate});
      }
      add_branch(
          callees_[branch], [&](uint32_t i) { return Side(rest[i], kTrueOutput); },
          Side(split, kTrueOutput));
      pivot = Side(split, kFalseOutput);
    }
    const NodeId gate = callees_.size() == 1 ? pivot.node : kNoNode;
    add_branch(
        callees_.back(), [&](uint32_t i) { return Add("Identity", {rest[i]}, gate); }, pivot);
    for (size_t i = 0; i < alternatives.size(); ++i) {
      const Type* const type = owner_.outputs.empty() ? TypeOf(pivot) : owner_.outputs[i].type;
      results_.push_back(callees_.size() == 1 ? alternatives[i][0] : Merge(alternatives[i], type));
      ends_.push_back(results_.back().node);
    }
  }

  using Stage = absl::FunctionRef<Outcome(absl::FunctionRef<ValueId(uint32_t)>, NodeId pivot)>;

  // Returns the last values. At least one must vary.
  Values AddLoop(const std::vector<LoopValue>& values, Stage test, Stage step) {
    const NodeId start = After(Prerequisites(0), "start");
    Values current;
    for (const LoopValue& value : values) {
      const ValueId enter = Add("Enter", {value.initial}, start);
      graph_.SetAttribute(enter.node, "frame_name", owner_.name);
      graph_.SetAttribute(enter.node, "is_constant", !value.varies);
      current.push_back(value.varies ? Merge({enter, {}}, value.type) : enter);
    }
    const auto first = std::ranges::find(values, true, &LoopValue::varies) - values.begin();
    const Outcome tested = test([&](uint32_t i) { return current[i]; }, current[first].node);
    const ValueId predicate = Add("LoopCond", {tested.results[0]}, tested.effects);

    // Invariants get a Switch too, so that no node of the body runs for the last test.
    Values splits(values.size());
    Values inside(values.size());
    const auto argument = [&](uint32_t i) {
      if (!splits[i]) splits[i] = Add("Switch", {current[i], predicate});
      if (!inside[i]) inside[i] = Side(splits[i], kTrueOutput);
      return inside[i];
    };
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (values[i].varies) splits[i] = Add("Switch", {current[i], predicate});
    }
    const Outcome stepped = step(argument, argument(first).node);
    Values last(values.size());
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (!values[i].varies) continue;
      const ValueId next = Add("NextIteration", {stepped.results[i]}, stepped.effects);
      graph_.Connect(next, {current[i].node, 1});
      graph_.SetType(SlotId{current[i].node, 1}, TypeOf(next));
      last[i] = Add("Exit", {splits[i]});
      ends_.push_back(last[i].node);
    }
    return last;
  }

  const Type* InputType(const Callee& callee, uint32_t operand) const {
    const NodeId input = callee.input_of_operand[operand];
    const Type* const declared = input != kNoNode ? callee.graph->output({input, 0}).type : nullptr;
    return declared != nullptr ? declared : TypeOf(operands_[operand]);
  }

  void ExpandWhile() {
    const Callee& body = callees_[1];
    std::vector<LoopValue> values;
    values.reserve(operands_.size());
    for (uint32_t i = 0; i < operands_.size(); ++i)
      values.push_back({operands_[i], InputType(body, i), !body.hands_on[i]});
    if (std::ranges::none_of(values, &LoopValue::varies)) values[0].varies = true;
    results_ = AddLoop(
        values,
        [&](auto argument, NodeId pivot) {
          Outcome outcome = Inline(callees_[0], argument, pivot);
          outcome.results[0] = Truth(outcome.results[0]);
          return outcome;
        },
        [&](auto argument, NodeId pivot) { return Inline(body, argument, pivot); });
    const std::vector<ValueId>& listed = graph_.header().listed_outputs;
    for (uint32_t i = 0; i < results_.size(); ++i) {
      if (results_[i]) continue;
      const bool is_read = owner_.outputs[i].used() || !listed.empty();
      results_[i] = is_read ? Add("Identity", {operands_[i]}, Done()) : operands_[i];
    }
  }

  // The constants of the formula must be in the condition's frame.
  ValueId Truth(ValueId condition) {
    const size_t first_new_node = graph_.id_limit();
    const ValueId truth = TruthOf(maker_, graph_, condition, owner_.name);
    for (size_t index = first_new_node; index < graph_.id_limit(); ++index) {
      if (graph_.node(NodeId(index)).role == Role::kConstant)
        graph_.AddControlEdge(condition.node, NodeId(index));
    }
    return truth;
  }

  // The operands are the counter, its limit, its step and the values. One more variable holds the
  // distance that is left, because the counter may move away from the limit.
  void ExpandFor() {
    constexpr uint32_t kCounter = 0, kLimit = 1, kStep = 2, kFirstValue = 3;
    const auto distance = static_cast<uint32_t>(operands_.size());
    std::vector<LoopValue> values;
    values.reserve(operands_.size() + 1);
    for (uint32_t i = 0; i < operands_.size(); ++i)
      values.push_back({operands_[i], InputType(callees_[0], i), i != kLimit && i != kStep});
    const ValueId whole = Add("Abs", {Add("Sub", {operands_[kLimit], operands_[kCounter]})});
    values.push_back({whole, TypeOf(whole)});
    const Values last = AddLoop(
        values,
        [&](auto argument, NodeId pivot) {
          return Outcome{{Compare("Greater", argument(distance), 0, pivot)}};
        },
        [&](auto argument, NodeId pivot) {
          Outcome outcome = Inline(callees_[0], argument, pivot);
          Values& next = outcome.results;
          next.insert(next.begin(), {Add("Add", {argument(kCounter), argument(kStep)}), {}, {}});
          next.push_back(Add("Sub", {argument(distance), Add("Abs", {argument(kStep)})}));
          return outcome;
        });
    results_.assign(last.begin() + kFirstValue, last.end() - 1);
  }

  Model& model_;
  Graph& graph_;
  NodeId id_;
  const Node& owner_;
  NodeMaker& maker_;
  Effects& effects_;
  Values operands_;
  std::vector<Callee> callees_;
  Values results_;
  std::vector<NodeId> ends_;  // Once these have run, so has everything.
  NodeId done_ = kNoNode;
};

}  // namespace

bool IsExpandable(const Node& node) { return FormOf(node) != Form::kOther; }

absl::Status Expand(Model& model, Graph& graph, NodeId owner, bool is_guarded, NodeMaker& maker,
                    Effects& effects) {
  return Expansion(model, graph, owner, maker, effects).Run(is_guarded);
}

}  // namespace graphport::control_flow
