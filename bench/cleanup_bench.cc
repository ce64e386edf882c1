// Times each clean-up pass, and alias analysis, on demanding graphs of 20,000 and 200,000 nodes.

#include <array>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "benchmark/benchmark.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/ir/text_form.h"
#include "graphport/passes/aliases/aliases.h"
#include "graphport/tools/pipeline/registry.h"

namespace graphport {
namespace {

// `nodes` and `graphs` are repeated, with $0 for the number of the step and $1 for that of the
// next. Each step turns v$0 into v$1.
struct Workload {
  std::string_view pass;
  std::string_view name;
  int nodes_in_step;
  bool is_ge;
  std::string_view nodes;
  std::string_view graphs;
};

constexpr std::string_view kOnnxIf =
    "v$1 = If(yes, v$0) <t$0, e$0> {then_branch=<0>, else_branch=<1>} : ? ";
constexpr std::string_view kOnnxBranches =
    "graph t$0 { c = Capture() {_parent_node_index=1} : ?  n = Neg(c) : ?  out = Output(n) }"
    "graph e$0 { c = Capture() {_parent_node_index=1} : ?  n = Abs(c) : ?  out = Output(n) }";
constexpr std::string_view kGeBody =
    "graph b$0 { d = ge.Data() {index=0} : ?  n = ge.Neg(d) : ?  out = ge.NetOutput(n) }";

constexpr auto kWorkloads = std::to_array<Workload>({
    {"remove-dead-code", "fan-out", 2, false, "d$0 = Abs(v0) : ?  v$1 = Neg(v$0) : ? "},
    {"remove-dead-code", "conditionals", 7, false, kOnnxIf, kOnnxBranches},
    {"remove-identities", "chain", 2, false, "v$1 = Identity(v$0) : ?  r$0 = Abs(v$1) : ? "},
    {"remove-identities", "control-edges", 3, true,
     "c$0 = ge.NoOp()  v$1 = ge.Identity(v$0) ^c$0 : ?  a$0 = ge.NoOp() ^v$1 "},
    {"merge-common-subexpressions", "fan-out", 2, false,
     "t$0 = Abs(v0) : ?  v$1 = Add(v$0, t$0) : ? "},
    {"merge-common-subexpressions", "conditionals", 7, false, kOnnxIf, kOnnxBranches},
    {"inline-calls", "chain", 4, true, "v$1 = ge.PartitionedCall(v$0) <b$0> : ? ", kGeBody},
    {"inline-calls", "control-fan-out", 4, true,
     "v$1 = ge.PartitionedCall(v$0) ^v0 ^yes <b$0> : ? ", kGeBody},
    {"fold-conditions", "conditionals", 7, false, kOnnxIf, kOnnxBranches},
    {"infer-shapes", "fan-out", 1, false, "v$1 = Add(v$0, v0) : ? "},
    {"infer-shapes", "conditionals", 7, false, kOnnxIf, kOnnxBranches},
    {"fold-constants", "shapes", 2, false, "s$0 = Shape(v$0) : ?  v$1 = Reshape(v$0, s$0) : ? "},
    {"fold-constants", "weights", 3, false,
     "w$0 = Initializer() {value=float32[]($0)} : ?  n$0 = Neg(w$0) : ?  v$1 = Add(v$0, n$0) : ? "},
});

absl::StatusOr<Model> Build(const Workload& workload, int64_t node_count) {
  std::string text =
      absl::Substitute("graph g { v0 = $0() : float32[2,3]  yes = $1() $2 : bool[] ",
                       workload.is_ge ? "ge.Data" : "Input",
                       workload.is_ge ? "ge.Const" : "Constant", "{value=bool[](1)}");
  std::string graphs;
  const int64_t steps = node_count / workload.nodes_in_step;
  for (int64_t i = 0; i < steps; ++i) {
    absl::SubstituteAndAppend(&text, workload.nodes, i, i + 1);
    absl::SubstituteAndAppend(&graphs, workload.graphs, i, i + 1);
  }
  absl::StrAppend(&text, "out = ", workload.is_ge ? "ge.NetOutput" : "Output", "(v", steps, ") }");
  absl::StatusOr<Model> model = ParseTextForm(text + graphs);
  if (model.ok() && !workload.is_ge) {
    onnx_io::SetOpset(*model, "", 21);
    onnx_io::StampHeader(*model);
  }
  return model;
}

void Time(benchmark::State& state, const Workload& workload) {
  const absl::StatusOr<Model> original = Build(workload, state.range(0));
  const absl::StatusOr<Pass> pass = FindPass(workload.pass);
  absl::Status status = original.status();
  status.Update(pass.status());
  while (status.ok() && state.KeepRunning()) {
    Model model = *original;
    const auto results = RunPasses(model, {*pass});
    status = results.status();
    if (results.ok()) state.SetIterationTime(results->front().seconds);
  }
  if (!status.ok()) state.SkipWithError(std::string(status.message()));
}

void Aliases(benchmark::State& state) {
  const Workload calls{
      "",     "", 5, true, "c$0 = ge.PartitionedCall(v$0) <b$0> : ?  v$1 = ge.Merge(c$0, v0) : ? ",
      kGeBody};
  const Model model = Build(calls, state.range(0)).value();
  for (auto _ : state) benchmark::DoNotOptimize(FindAliases(model));
}
BENCHMARK(Aliases)->Arg(20'000)->Arg(200'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace graphport

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const graphport::Workload& workload : graphport::kWorkloads) {
    benchmark::RegisterBenchmark(absl::StrCat(workload.pass, "/", workload.name), graphport::Time,
                                 workload)
        ->Arg(20'000)
        ->Arg(200'000)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}
