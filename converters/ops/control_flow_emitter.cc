#include "graphport/converters/ops/control_flow_emitter.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/known_elements.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"

namespace graphport::ops {
namespace {

// Earlier forms of If and Loop cannot have shapes that vary.
constexpr int kControlFlowOpset = 11;
constexpr int kSequenceControlFlowOpset = 14;

Types TypesOf(const Values& values) {
  Types types;
  for (const Value& value : values) types.push_back(value.type());
  return types;
}

Types WidenAll(const Types& types, const Values& values, Pool& pool) {
  Require(types.size() == values.size(), "its subgraphs give ", values.size(), " results where ",
          types.size(), " are needed");
  Types widened;
  for (size_t i = 0; i < types.size(); ++i)
    widened.push_back(Widen(types[i], values[i].type(), pool));
  return widened;
}

template <typename T>
List<T> Joined(List<T> first, const List<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A value that starts empty is there to grow, and the body need not be valid for the empty one.
const Type* WithoutZeroSizes(const Type* type, Pool& pool) {
  if (ElementCount(*type) != 0) return type;
  std::vector<Dim> dims(type->shape->begin(), type->shape->end());
  std::ranges::replace(dims, Dim{0}, Dim());
  return pool.TensorType(type->element, Shape(dims));
}

}  // namespace

ControlFlowEmitter::Body ControlFlowEmitter::Build(std::string_view role,
                                                   const Types& argument_types,
                                                   absl::FunctionRef<Values(const Values&)> fill) {
  const std::string name = absl::StrCat(translator_.current_label(), "_", role);
  Body body{&output_.Enter(name)};
  const absl::Cleanup leave = [&] { output_.Leave(); };
  int depth = 0;
  for (const Scope* scope = body.scope; scope->parent != nullptr; scope = scope->parent) ++depth;
  Require(depth <= kMaxNesting, "its subgraphs would nest more than ", kMaxNesting, " deep");
  Values arguments;
  for (const Type* type : argument_types) {
    arguments.push_back(output_.AddArgument(type, absl::StrCat(name, "/input", arguments.size())));
  }
  body.results = fill(arguments);
  // This finds the last captures.
  for (const Value& result : body.results) output_.Place(result);
  return body;
}

// The outer values that any of the bodies read. In GE each body gets a Data node for all of them.
Values ControlFlowEmitter::Bind(absl::Span<const Body> bodies, size_t first_slot) {
  Values captures;
  absl::flat_hash_map<const ValueState*, int64_t> slots;
  for (const Body& body : bodies) {
    for (const auto& [value, node] : body.scope->captures) {
      if (slots.try_emplace(&value.state(), first_slot + captures.size()).second)
        captures.push_back(value);
    }
  }
  for (const Body& body : bodies) {
    Graph& graph = body.scope->graph;
    if (output_.family() == Family::kGe) {
      int64_t slot = 0;
      for (const NodeId id : body.scope->arguments) graph.SetAttribute(id, kParentIndex, slot++);
      for (const Value& value : captures)
        graph.header().listed_inputs.push_back(output_.Capture(*body.scope, value));
    }
    for (const auto& [value, node] : body.scope->captures)
      graph.SetAttribute(node, kParentIndex, slots[&value.state()]);
  }
  return captures;
}

void ControlFlowEmitter::Close(const Body& body, const Types& types, bool binds_to_owner) {
  output_.Reenter(*body.scope);
  const absl::Cleanup leave = [&] { output_.Leave(); };
  output_.AddResults(body.results, types, binds_to_owner);
}

Values ControlFlowEmitter::AddOwner(std::string_view type, Values operands, const Values& captures,
                                    absl::Span<const Body> bodies, const Types& outputs) {
  operands = Joined(std::move(operands), captures);
  NodeId id = kNoNode;
  if (output_.family() == Family::kGe) {
    id = translator_.ge_emitter().Add(type, operands, {}, outputs);
  } else {
    const bool has_sequence = !std::ranges::all_of(outputs, &Type::is_tensor);
    translator_.RequireOpset(has_sequence ? kSequenceControlFlowOpset : kControlFlowOpset, type);
    Pool& pool = output_.pool();
    const Attributes attributes = type == "If"
                                      ? pool.With(pool.With({}, "then_branch", SubgraphRange{0}),
                                                  "else_branch", SubgraphRange{1})
                                      : pool.With({}, "body", SubgraphRange{0});
    id = output_.AddNode(type, operands, attributes, outputs);
    output_.graph().SetCaptureCount(id, captures.size());
  }
  std::vector<Subgraph> subgraphs;
  for (const Body& body : bodies) subgraphs.push_back({body.scope->graph.id()});
  output_.model().SetSubgraphs(output_.graph(), id, subgraphs);
  return output_.OutputsOf(id, outputs);
}

Values ControlFlowEmitter::If(Value condition, absl::FunctionRef<Values()> then_branch,
                              absl::FunctionRef<Values()> else_branch) {
  const std::array bodies = {Build("then", {}, [&](const Values&) { return then_branch(); }),
                             Build("else", {}, [&](const Values&) { return else_branch(); })};
  const Types types = WidenAll(TypesOf(bodies[0].results), bodies[1].results, output_.pool());
  if (types.empty()) return {};
  const Values captures = Bind(bodies, 1);
  for (const Body& body : bodies) Close(body, {}, true);
  return AddOwner("If", {condition}, captures, bodies, types);
}

// Gives the present body one more argument, and returns that with `item` as a further row. The
// argument's first value and its type are appended to `initial` and `types`.
Value ControlFlowEmitter::AddStack(Value item, Values& initial, Types& types) {
  Require(item.type()->is_tensor() && item.has_rank(), "the rank of a scan output is not known");
  Builder builder(translator_);
  Pool& pool = output_.pool();
  Ints sizes = {Dim::kUnknown};
  for (const Dim& dim : item.shape()) sizes.push_back(dim.size);
  types.push_back(pool.TensorType(item.element(), sizes));
  const Value stack =
      output_.AddArgument(types.back(), absl::StrCat(output_.graph().header().name, "/stack"));
  // After no passes a size that is not known is 0, as in ONNX Runtime.
  std::ranges::replace(sizes, Dim::kUnknown, 0);
  const Payload nothing = {item.element() == ElementType::kString ? Payload::Form::kStrings
                                                                  : Payload::Form::kDense};
  initial.push_back(output_.NewValue(
      {.type = pool.TensorType(item.element(), sizes),
       .scope = output_.scope().parent,
       .constant = pool.NewTensor(pool.TensorType(item.element(), sizes), nothing)}));
  const Value row = Unsqueeze(builder, item, {0});
  const auto appended = [&] { return Values{builder.Onnx("Concat", {stack, row}, {{"axis", 0}})}; };
  if (item.is_static()) return appended()[0];
  // The empty stack has guessed the sizes, so the first row replaces it.
  const Value rows = builder.Onnx("Gather", {builder.Onnx("Shape", {stack}), builder.Int64(0)});
  return If(WithNumber(builder, "Equal", rows, 0), [&] { return Values{row}; }, appended)[0];
}

Values ControlFlowEmitter::While(const Values& carried,
                                 absl::FunctionRef<Value(const Values&)> condition,
                                 absl::FunctionRef<Values(const Values&)> body) {
  Pool& pool = output_.pool();
  const bool is_ge = output_.family() == Family::kGe;
  // ONNX's body also takes the iteration and the condition, and gives the next condition.
  const Types extra = is_ge ? Types()
                            : Types{pool.TensorType(ElementType::kInt64, Shape()),
                                    pool.TensorType(ElementType::kBool, Shape())};
  // Rules rely on static sizes, so the body is built again until it gives the types that it takes.
  // An inner loop goes on from what it found before, or the time would double with each level.
  Types& settled = translator_.SettledLoopTypes(TypesOf(carried));
  // What an empty sequence will hold shows in a build for the first pass alone.
  bool is_first_pass = settled.empty() && std::ranges::any_of(carried, IsEmptySequence);
  for (size_t i = 0; i < carried.size(); ++i) {
    if (i == settled.size()) settled.push_back(WithoutZeroSizes(carried[i].type(), pool));
    if (!IsEmptySequence(carried[i])) settled[i] = Widen(settled[i], carried[i].type(), pool);
  }
  Types types;
  Values initial;
  Body loop{};
  for (Types taken; taken != settled || loop.scope == nullptr;) {
    if (loop.scope != nullptr) output_.model().EraseGraph(loop.scope->graph.id());
    types = taken = settled;
    initial = carried;
    loop = Build("body", Joined(extra, taken), [&](const Values& arguments) {
      const Values state(arguments.begin() + std::ssize(extra), arguments.end());
      for (size_t i = 0; is_first_pass && i < state.size(); ++i) {
        if (IsEmptySequence(carried[i])) state[i].state().elements = Shape();
      }
      Values next = body(state);
      for (size_t i = taken.size(); is_ge && i < next.size(); ++i)
        next[i] = AddStack(next[i], initial, types);
      settled = WidenAll(types, next, pool);
      settled.resize(taken.size());
      for (size_t i = 0; i < state.size(); ++i) {
        if (IsEmptySequence(state[i])) settled[i] = next[i].type();
      }
      return is_ge ? next : Joined({condition(next)}, next);
    });
    if (std::exchange(is_first_pass, false)) taken.clear();
  }
  if (!is_ge) {
    const Values operands = Joined({Value(), condition(initial)}, initial);
    const Values captures = Bind({loop}, operands.size());
    Close(loop, Joined({nullptr}, types), true);
    return AddOwner("Loop", operands, captures, {loop}, types);
  }
  std::array bodies = {
      Build("cond", types, [&](const Values& arguments) { return Values{condition(arguments)}; }),
      loop};
  // GE's loop has no captures: such values go round it unchanged.
  const Values captures = Bind(bodies, initial.size());
  bodies[1].results = Joined(loop.results, captures);
  Close(bodies[0], {}, false);
  Close(bodies[1], types, true);
  Values results = AddOwner("While", initial, captures, bodies, Joined(types, TypesOf(captures)));
  results.resize(initial.size());
  return results;
}

}  // namespace graphport::ops
