#include "graphport/converters/ops/rules/loops.h"

#include "graphport/converters/ops/idioms.h"

namespace graphport::ops {
namespace {

Values Part(const Values& values, size_t first, size_t count) {
  const auto start = values.begin() + static_cast<ptrdiff_t>(first);
  return {start, start + static_cast<ptrdiff_t>(count)};
}

}  // namespace

LoopPass CountedLoop(
    Builder& builder, Value trip_count, Value condition, const Values& state,
    absl::FunctionRef<LoopPass(Value pass, Value condition, const Values& state)> body) {
  // The While carries the pass, the condition and the state, in this order.
  constexpr size_t kFirstState = 2;
  Values initial = {builder.Int64(0),
                    condition ? condition : builder.Scalar(1, ElementType::kBool)};
  initial.insert(initial.end(), state.begin(), state.end());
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
    next.insert(next.end(), pass.scanned.begin(), pass.scanned.end());
    return next;
  };
  const Values results = builder.While(initial, goes_on, step);
  return {results[1], Part(results, kFirstState, state.size()),
          Part(results, initial.size(), results.size() - initial.size())};
}

}  // namespace graphport::ops
