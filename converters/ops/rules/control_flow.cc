#include <algorithm>

#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/loops.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport::ops {
namespace {

using enum ElementType;

// A branch that is never taken need not even be valid for the shapes at hand.
Values Branch(Op& op, Value condition, absl::FunctionRef<Values()> then_branch,
              absl::FunctionRef<Values()> else_branch) {
  const std::optional<Ints> known = condition.KnownInts();
  if (known) return (*known)[0] != 0 ? then_branch() : else_branch();
  return op.If(condition, then_branch, else_branch);
}

Values Joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Removes and returns all but the first `count`.
Values SplitOff(Values& values, size_t count) {
  Require(count <= values.size(), "it has too few inputs, or its body too few results");
  const Values tail(values.begin() + static_cast<ptrdiff_t>(count), values.end());
  values.resize(count);
  return tail;
}

void IfToGe(Op& op) {
  const size_t then_branch = op.SubgraphIndex("then_branch");
  const size_t else_branch = op.SubgraphIndex("else_branch");
  // For GE any tensor with an element is true, even [false].
  const Value condition = AsScalar(op, op.In(0));
  op.Return(Branch(
      op, condition, [&] { return op.Call(then_branch, {}); },
      [&] { return op.Call(else_branch, {}); }));
}

// A body may declare the pass or the condition as a list of one.
Value AsDeclared(Op& op, Value scalar, const Graph& body, size_t input) {
  const std::vector<NodeId> inputs = InputsOf(body);
  const Type* const type = input < inputs.size() ? body.output({inputs[input], 0}).type : nullptr;
  return Unsqueeze(op, scalar,
                   Iota(0, type != nullptr ? std::ssize(type->shape.value_or(Shape())) : 0));
}

void LoopToGe(Op& op) {
  const size_t body = op.SubgraphIndex("body");
  const auto scalar = [&](size_t input) {
    return op.Optional(input) ? AsScalar(op, op.In(input)) : Value();
  };
  const Values state = op.Inputs(2);
  const LoopPass end = CountedLoop(
      op, scalar(0), scalar(1), state, [&](Value pass, Value condition, const Values& current) {
        const Values head = {AsDeclared(op, pass, op.subgraph(body), 0),
                             AsDeclared(op, condition, op.subgraph(body), 1)};
        Values results = op.Call(body, Joined(head, current));
        Values next = SplitOff(results, 1);
        Values scanned = SplitOff(next, state.size());
        return LoopPass{AsScalar(op, results[0]), next, scanned};
      });
  op.Return(Joined(end.state, end.scanned));
}

Value SizeAlong(Op& op, Value x, int64_t axis) {
  return x.dim(axis).known() ? op.Int64(x.size(axis))
                             : op.Onnx("Gather", {op.Onnx("Shape", {x}), op.Int64(x.Axis(axis))});
}

// Calls `body` on the state and on one slice of each sequence, and stacks its further results.
Values ScanSlices(Op& op, const Values& state, const Values& sequences, const Ints& axes,
                  const Ints& directions, absl::FunctionRef<Values(const Values&)> body) {
  const Value length = SizeAlong(op, sequences[0], axes[0]);
  const LoopPass end = CountedLoop(op, length, {}, state, [&](Value pass, Value, Values arguments) {
    for (size_t i = 0; i < sequences.size(); ++i) {
      const Value index =
          directions[i] == 0 ? pass : op.Onnx("Sub", {WithNumber(op, "Sub", length, 1), pass});
      arguments.push_back(op.Onnx("Gather", {sequences[i], index}, {{"axis", axes[i]}}));
    }
    Values next = body(arguments);
    Values scanned = SplitOff(next, state.size());
    return LoopPass{{}, next, scanned};
  });
  return Joined(end.state, end.scanned);
}

// Opset 8 has a batch axis in front of everything.
void BatchedScanToGe(Op& op, size_t body, size_t scanned_count) {
  const Values operands = op.Inputs(1);
  const Ints directions = op.IntList("directions", Ints(scanned_count));
  const Ints zeros(operands.size());
  op.Return(ScanSlices(op, {}, operands, zeros, zeros, [&](Values state) {
    const Values sequences = SplitOff(state, operands.size() - scanned_count);
    return ScanSlices(op, state, sequences, zeros, directions,
                      [&](const Values& arguments) { return op.Call(body, arguments); });
  }));
}

void ScanToGe(Op& op) {
  const size_t body = op.SubgraphIndex("body");
  const auto count = static_cast<size_t>(op.Int("num_scan_inputs"));
  Require(count >= 1 && count <= op.input_count(), "its num_scan_inputs is out of range");
  if (op.opset() < 9) return BatchedScanToGe(op, body, count);
  Values state = op.Inputs();
  const Values sequences = SplitOff(state, state.size() - count);
  Values results = ScanSlices(op, state, sequences, op.IntList("scan_input_axes", Ints(count)),
                              op.IntList("scan_input_directions", Ints(count)),
                              [&](const Values& arguments) { return op.Call(body, arguments); });
  const Ints axes = op.IntList("scan_output_axes", Ints(results.size()));
  const Ints directions = op.IntList("scan_output_directions", Ints(results.size()));
  for (size_t i = 0; state.size() + i < results.size(); ++i) {
    Value& stack = results[state.size() + i];
    if (directions[i] != 0)
      stack = op.Onnx("Slice", {stack, op.Int64s({-1}), op.Int64s({INT64_MIN}), op.Int64s({0}),
                                op.Int64s({-1})});
    Ints order = Iota(1, stack.rank());
    order.insert(order.begin() + stack.Axis(axes[i]), 0);
    stack = Transpose(op, stack, order);
  }
  op.Return(results);
}

// Nothing unless the graph declares them all.
std::optional<List<ElementType>> DeclaredResultElements(const Graph& graph) {
  List<ElementType> elements;
  for (const SlotId slot : ResultSlotsOf(graph)) {
    const Type* const type = graph.TypeOf(graph.node(slot.node).inputs[slot.index]);
    if (type == nullptr || !type->is_tensor() || type->element == kUndefined) return std::nullopt;
    elements.push_back(type->element);
  }
  return elements;
}

void SequenceMapToGe(Op& op) {
  const size_t body = op.SubgraphIndex("body");
  const auto call_at = [&](Value position) {
    Values arguments = op.Inputs();
    for (Value& argument : arguments) {
      if (!argument.type()->is_tensor()) argument = op.Onnx("SequenceAt", {argument, position});
    }
    return op.Call(body, arguments);
  };
  std::optional<List<ElementType>> elements = DeclaredResultElements(op.subgraph(body));
  if (!elements) {
    // Nothing reads this call; it only tells the types, and doubles the work at each level.
    elements.emplace();
    for (const Value& item : call_at(op.Int64(0))) elements->push_back(item.element());
  }
  Values empty;
  for (const ElementType element : *elements)
    empty.push_back(op.Onnx("SequenceEmpty", {}, {{"dtype", element}}));
  op.Return(CountedLoop(op, op.Onnx("SequenceLength", {op.In(0)}), {}, empty,
                        [&](Value pass, Value, Values sequences) {
                          const Values items = call_at(pass);
                          for (size_t i = 0; i < sequences.size(); ++i)
                            sequences[i] = op.Onnx("SequenceInsert", {sequences[i], items[i]});
                          return LoopPass{{}, sequences};
                        })
                .state);
}

// A scalar is true unless it is zero, and any other tensor unless it is empty.
Value GeTruth(Op& op, Value value) {
  if (value.rank() == 0) {
    Require(value.element() != kString, "its condition is a string");
    return Cast(op, value, kBool);
  }
  if (const std::optional<int64_t> count = ElementCount(*value.type()))
    return op.Scalar(*count != 0 ? 1 : 0, kBool);
  return Cast(op, op.Onnx("Size", {value}), kBool);
}

void IfToOnnx(Op& op) {
  const Values inputs = op.Inputs();
  op.Return(Branch(
      op, GeTruth(op, op.In(0)), [&] { return op.Call(0, inputs); },
      [&] { return op.Call(1, inputs); }));
}

// Halving the range keeps the nesting shallow. An index outside it takes the last branch.
Values CaseAmong(Op& op, Value index, size_t first, size_t end) {
  if (end - first == 1) return op.Call(first, op.Inputs());
  const size_t middle = (first + end) / 2;
  return Branch(
      op, WithNumber(op, "Less", index, static_cast<double>(middle)),
      [&] { return CaseAmong(op, index, first, middle); },
      [&] { return CaseAmong(op, index, middle, end); });
}

void CaseToOnnx(Op& op) {
  const auto count = static_cast<int64_t>(op.subgraph_count());
  Require(count != 0, "it has no branches");
  const Value index = Cast(op, AsScalar(op, op.In(0)), kInt64);
  const Value is_negative = WithNumber(op, "Less", index, 0);
  op.Return(CaseAmong(op, op.Onnx("Where", {is_negative, op.Int64(count), index}), 0, count));
}

// Whether the body hands this value on untouched, so that it need not go round the loop.
bool IsInvariant(const Graph& body, const Node& results, size_t slot) {
  const auto binding = [](Attributes attributes) { return attributes.Get<int64_t>(kParentIndex); };
  if (slot >= results.inputs.size() || !results.inputs[slot].source ||
      results.inputs[slot].type == nullptr)
    return false;
  const Node& source = body.node(results.inputs[slot].source.node);
  return source.role == Role::kInput && binding(source.attributes) == slot &&
         binding(results.inputs[slot].type->attributes) == slot;
}

// ONNX's Loop needs its condition twice, before the first pass and after each, which would double
// a nest of loops in conditions at each level. This one asks once, at the start of a pass.
Values WhileWithOneTest(Op& op, const Values& initial, absl::FunctionRef<Value(const Values&)> test,
                        absl::FunctionRef<Values(const Values&)> step) {
  Values results = op.While(
      Joined({op.Scalar(1, kBool)}, initial), [](const Values& carried) { return carried[0]; },
      [&](Values carried) {
        Values state = SplitOff(carried, 1);
        const Value goes_on = test(state);
        return Joined({goes_on},
                      op.If(goes_on, [&] { return step(state); }, [&] { return state; }));
      });
  return SplitOff(results, 1);
}

bool HasSubgraphs(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(),
                             [&](NodeId id) { return !graph.node(id).subgraphs.empty(); });
}

void WhileToOnnx(Op& op) {
  op.Ignore({"parallel_iterations"});
  const Values inputs = op.Inputs();
  const Graph& body = op.subgraph(1);
  const NodeId results = OutputNodeOf(body);
  Ints varying;
  for (int64_t i = 0; i < inputs.size(); ++i) {
    if (results == kNoNode || !IsInvariant(body, body.node(results), i)) varying.push_back(i);
  }
  if (varying.empty()) varying.push_back(0);
  const auto picked = [&](const Values& all) {
    Require(all.size() == inputs.size(), "its body does not give a result for each input");
    Values some;
    for (const int64_t i : varying) some.push_back(all[i]);
    return some;
  };
  const auto completed = [&](const Values& some) {
    Values all = inputs;
    for (size_t i = 0; i < varying.size(); ++i) all[varying[i]] = some[i];
    return all;
  };
  const auto test = [&](const Values& state) {
    return GeTruth(op, op.Call(0, completed(state))[0]);
  };
  const auto step = [&](const Values& state) { return picked(op.Call(1, completed(state))); };
  op.Return(completed(HasSubgraphs(op.subgraph(0))
                          ? WhileWithOneTest(op, picked(inputs), test, step)
                          : op.While(picked(inputs), test, step)));
}

void ForToOnnx(Op& op) {
  Values range = op.Inputs();
  const Values state = SplitOff(range, 3);
  const Value start = AsScalar(op, range[0]);
  const Value step = AsScalar(op, range[2]);
  const auto wide = [&](Value value) { return Cast(op, AsScalar(op, value), kInt64); };
  const Value distance = op.Onnx("Abs", {op.Onnx("Sub", {wide(range[1]), wide(start)})});
  const Value stride = op.Onnx("Abs", {wide(step)});
  Values results = op.While(
      Joined({op.Int64(0)}, state),
      [&](const Values& carried) {
        return op.Onnx("Less", {op.Onnx("Mul", {carried[0], stride}), distance});
      },
      [&](Values carried) {
        const Values current = SplitOff(carried, 1);
        const Value variable =
            op.Onnx("Add", {start, op.Onnx("Mul", {Cast(op, carried[0], step.element()), step})});
        return Joined({WithNumber(op, "Add", carried[0], 1)},
                      op.Call(0, Joined({variable, range[1], step}, current)));
      });
  op.Return(SplitOff(results, 1));
}

void CallToOnnx(Op& op) {
  op.Ignore({"config", "config_proto", "executor_type"});
  op.Return(op.Call(0, op.Inputs()));
}

// Whatever writes to one has no rule, so a variable that is translated is only read.
void VariableToOnnx(Op& op) {
  op.Ignore({"index", "value", "container", "shared_name"});
  const Type* const descriptor = op.OutputDescriptor(0);
  Require(descriptor != nullptr && descriptor->shape, "its rank is not known");
  const Type* const type =
      op.OutType()->shape ? op.OutType() : op.pool().TensorType(descriptor->element, Shape());
  op.Return(op.Constant(op.pool().NewTensor(type, {})));
}

}  // namespace

void AddControlFlowRules(Rules& rules) {
  rules.FromOnnx("If", "If", IfToGe);
  rules.FromOnnx("Loop", "While", LoopToGe, Evidence::kInferred);
  rules.FromOnnx("Scan", "While", ScanToGe, Evidence::kInferred);
  rules.FromOnnx("SequenceMap", "While", SequenceMapToGe, Evidence::kInferred);
  for (const std::string_view type : {"If", "StatelessIf", "_If"})
    rules.FromGe(type, "If", IfToOnnx);
  for (const std::string_view type : {"While", "StatelessWhile", "_While"})
    rules.FromGe(type, "Loop", WhileToOnnx);
  for (const std::string_view type : {"Case", "StatelessCase"})
    rules.FromGe(type, "nested If", CaseToOnnx, Evidence::kInferred);
  for (const std::string_view type : {"PartitionedCall", "StatefulPartitionedCall"})
    rules.FromGe(type, "its subgraph, in place", CallToOnnx);
  for (const std::string_view type : {"Variable", "VariableV2"})
    rules.FromGe(type, "a graph input, if it is only read", VariableToOnnx);
  rules.FromGe("For", "Loop", ForToOnnx);
  rules.FromGe("NoOp", "control edges", [](Op& /*op*/) {});
}

}  // namespace graphport::ops
