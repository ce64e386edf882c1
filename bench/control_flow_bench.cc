// Times raise-control-flow and lower-control-flow on generated graphs.

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "benchmark/benchmark.h"
#include "graphport/ir/model.h"
#include "graphport/ir/text_form.h"
#include "graphport/passes/control_flow/lower.h"
#include "graphport/passes/control_flow/raise.h"

namespace graphport {
namespace {

// Nodes that are repeated. They read v$0 and give v$1.
struct Unit {
  int64_t node_count;
  std::string_view text;
};

constexpr Unit kConditionalsInARow = {4, R"(
  s$1 = ge.Switch(v$0, p) : int32[], int32[]
  f$1 = ge.Neg(s$1) : int32[]
  t$1 = ge.Abs(s$1:1) : int32[]
  v$1 = ge.Merge(f$1, t$1) : int32[], int32[])"};

// All in one If, with an operand and a result for each.
constexpr Unit kWideConditional = {5, R"(
  x$1 = ge.Neg(v0) : int32[]
  s$1 = ge.Switch(x$1, p) : int32[], int32[]
  t$1 = ge.Abs(s$1:1) : int32[]
  m$1 = ge.Merge(s$1, t$1) : int32[], int32[]
  v$1 = ge.Add(m$1, v$0) : int32[])"};

constexpr Unit kLoopsInARow = {9, R"(
  e$1 = ge.Enter(v$0) {frame_name="f$1"} : int32[]
  k$1 = ge.Enter(v0) {frame_name="f$1", is_constant=true} : int32[]
  m$1 = ge.Merge(e$1, n$1) : int32[], int32[]
  l$1 = ge.Less(m$1, k$1) : bool[]
  c$1 = ge.LoopCond(l$1) : bool[]
  s$1 = ge.Switch(m$1, c$1) : int32[], int32[]
  a$1 = ge.Add(s$1:1, k$1) : int32[]
  n$1 = ge.NextIteration(a$1) : int32[]
  v$1 = ge.Exit(s$1) : int32[])"};

Model Repeat(const Unit& unit, int64_t node_count) {
  std::string text =
      "graph g { v0 = ge.Data() {index=0} : int32[] p = ge.Data() {index=1} : bool[]";
  const int64_t count = node_count / unit.node_count;
  for (int64_t i = 0; i < count; ++i) absl::SubstituteAndAppend(&text, unit.text, i, i + 1);
  return ParseTextForm(absl::StrCat(text, " out = ge.NetOutput(v", count, ") }")).value();
}

void Time(benchmark::State& state, const Model& model, absl::StatusOr<bool> (*pass)(Model&)) {
  Model copy(Family::kGe);
  for (auto _ : state) {
    state.PauseTiming();
    copy = model;
    state.ResumeTiming();
    if (!pass(copy).value_or(false)) return state.SkipWithError("the pass did nothing");
  }
}

void Raise(benchmark::State& state, const Unit& unit) {
  Time(state, Repeat(unit, state.range()), RaiseControlFlow);
}

void Lower(benchmark::State& state, const Unit& unit) {
  Model model = Repeat(unit, state.range());
  RaiseControlFlow(model).IgnoreError();
  Time(state, model, LowerControlFlow);
}

void Sizes(benchmark::Benchmark* bench) {
  bench->Arg(20'000)->Arg(200'000)->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Raise, conditionals_in_a_row, kConditionalsInARow)->Apply(Sizes);
BENCHMARK_CAPTURE(Raise, wide_conditional, kWideConditional)->Apply(Sizes);
BENCHMARK_CAPTURE(Raise, loops_in_a_row, kLoopsInARow)->Apply(Sizes);
BENCHMARK_CAPTURE(Lower, conditionals_in_a_row, kConditionalsInARow)->Apply(Sizes);
BENCHMARK_CAPTURE(Lower, wide_conditional, kWideConditional)->Apply(Sizes);
BENCHMARK_CAPTURE(Lower, loops_in_a_row, kLoopsInARow)->Apply(Sizes);

}  // namespace
}  // namespace graphport
