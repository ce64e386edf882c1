#include "graphport/converters/ops/rules/loops.h"

#include <algorithm>

#include "graphport/converters/ops/idioms.h"

namespace graphport::ops {
namespace {

// What a loop of no passes gives. A size that is not known is 0 then, as in ONNX Runtime.
Value EmptyStack(Builder& builder, const Type& item) {
  Require(item.is_tensor() && item.shape, "the rank of a scan output is not known");
  Ints sizes = {0};
  for (const Dim& dim : item.shape.value_or(Shape()))
    sizes.push_back(std::max<int64_t>(dim.size, 0));
  const Payload nothing = {item.element == ElementType::kString ? Payload::Form::kStrings
                                                                : Payload::Form::kDense};
  return builder.Constant(
      builder.pool().NewTensor(builder.pool().TensorType(item.element, sizes), nothing));
}

Value Stack(Builder& builder, Value stack, Value item, Value pass) {
  const Value row = Unsqueeze(builder, item, {0});
  const auto appended = [&] { return Values{builder.Onnx("Concat", {stack, row}, {{"axis", 0}})}; };
  if (item.is_static()) return appended()[0];
  // The empty stack has guessed the sizes, so the first row replaces it.
  return builder.If(
      WithNumber(builder, "Equal", pass, 0), [&] { return Values{row}; }, appended)[0];
}

Values Part(const Values& values, size_t first, size_t count) {
  const auto start = values.begin() + static_cast<ptrdiff_t>(first);
  return {start, start + static_cast<ptrdiff_t>(count)};
}

}  // namespace

LoopPass CountedLoop(
    Builder& builder, Value trip_count, Value condition, const Values& state, bool has_scanned,
    absl::FunctionRef<LoopPass(Value pass, Value condition, const Values& state)> body) {
  // The While carries the pass, the condition, the state and the stacks, in this order.
  constexpr size_t kFirstState = 2;
  Values initial = {builder.Int64(0),
                    condition ? condition : builder.Scalar(1, ElementType::kBool)};
  initial.insert(initial.end(), state.begin(), state.end());
  const size_t first_stack = initial.size();
  Types items;
  const auto goes_on = [&](const Values& carried) {
    return trip_count
               ? builder.Onnx("And", {builder.Onnx("Less", {carried[0], trip_count}), carried[1]})
               : carried[1];
  };
  const auto step = [&](const Values& carried) {
    const LoopPass pass = body(carried[0], carried[1], Part(carried, kFirstState, state.size()));
    Values next = {WithNumber(builder, "Add", carried[0], 1),
                   pass.condition ? pass.condition : carried[1]};
    next.insert(next.end(), pass.state.begin(), pass.state.end());
    items.clear();
    for (const Value& item : pass.scanned) {
      items.push_back(item.type());
      if (carried.size() > first_stack)
        next.push_back(Stack(builder, carried[next.size()], item, carried[0]));
    }
    return next;
  };
  // Only the body tells what the stacks hold, so a first loop, which nothing reads, finds that out.
  if (has_scanned) builder.While(initial, goes_on, step);
  for (const Type* item : items) initial.push_back(EmptyStack(builder, *item));
  const Values results = builder.While(initial, goes_on, step);
  return {results[1], Part(results, kFirstState, state.size()),
          Part(results, first_stack, items.size())};
}

}  // namespace graphport::ops
