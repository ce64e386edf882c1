// Times the C++ interface: library_bench [--benchmark_...] [FILE...]
//
// With files it loads, verifies and saves them. Without, it edits and queries graphs of 20,000 and
// 200,000 nodes.

#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/edit/graph_builder.h"
#include "graphport/ir/edit/propagation.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/edit/slots.h"
#include "graphport/ir/query/ge_order.h"
#include "graphport/ir/verifier.h"

namespace graphport {
namespace {

namespace fs = std::filesystem;

// Reports a failure to `state`, which then runs no further iteration.
bool Succeeded(benchmark::State& state, const absl::Status& status) {
  if (!status.ok()) state.SkipWithError(std::string(status.message()));
  return status.ok();
}

void TimeLoad(benchmark::State& state, const fs::path& path) {
  for (auto _ : state) {
    if (!Succeeded(state, Load(path).status())) return;
  }
  state.SetBytesProcessed(state.iterations() * fs::file_size(path));
}

void TimeVerify(benchmark::State& state, const fs::path& path) {
  const absl::StatusOr<Model> model = Load(path);
  if (!Succeeded(state, model.status())) return;
  for (auto _ : state) {
    auto findings = Verify(*model);
    benchmark::DoNotOptimize(findings);
  }
}

// Saves under the input's name, and so in its format.
void TimeSave(benchmark::State& state, const fs::path& path) {
  const absl::StatusOr<Model> model = Load(path);
  if (!Succeeded(state, model.status())) return;
  const fs::path folder = fs::temp_directory_path() / absl::StrCat("library_bench.", getpid());
  fs::create_directory(folder);
  for (auto _ : state) {
    if (!Succeeded(state, Save(*model, folder / path.filename()))) break;
  }
  state.SetBytesProcessed(state.iterations() * fs::file_size(path));
  fs::remove_all(folder);
}

void Register(const char* step, void (*time)(benchmark::State&, const fs::path&),
              const fs::path& path) {
  // Real time, because the library works on several threads.
  benchmark::RegisterBenchmark(absl::StrCat(step, "/", path.filename().string()), time, path)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}

// A chain of conditionals that all read one predicate, and all give a result.
absl::Status BuildConditionals(Model& model, int64_t node_count) {
  const Type* const type = model.pool().TensorType(ElementType::kFloat32, IntSpan{2});
  GraphBuilder builder;
  builder.AddInput(type, {}).AddNode("m0", "Const", 0, {type});
  for (int64_t i = 1; i <= node_count / 4; ++i) {
    const std::string fork = absl::StrCat("s", i);
    const std::string join = absl::StrCat("m", i);
    builder.AddNode(fork, "Switch", 2, {type, type}).AddNode(join, "Merge", 2, {type});
    builder.Link({absl::StrCat("m", i - 1)}, {fork, 0}).Link({"Data_0"}, {fork, 1});
    for (const uint32_t side : {0, 1}) {
      const std::string branch = absl::StrCat(fork, "/", side);
      builder.AddNode(branch, "Abs", 1, {type});
      builder.Link({fork, side}, {branch}).Link({branch}, {join, side});
    }
    builder.AddResult({join});
  }
  return builder.BuildInto(model.root());
}

absl::Status InsertAndBypass(Model& model) {
  Graph& graph = model.root();
  for (const SlotId use : graph.uses({graph.nodes().front(), 0}).ToVector()) {
    const NodeId cast = graph.AddNode({kGeDialect, "Cast", "", 1, 1});
    ABSL_RETURN_IF_ERROR(InsertBefore(graph, use, cast));
    ABSL_RETURN_IF_ERROR(Bypass(graph, cast));
  }
  return absl::OkStatus();
}

absl::Status RemoveFirstInputs(Model& model) {
  Graph& graph = model.root();
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).inputs.empty()) continue;
    ABSL_RETURN_IF_ERROR(RemoveInputs(model, graph, id, {0}));
  }
  return absl::OkStatus();
}

absl::Status Propagate(Model& model) {
  for (const NodeId id : model.root().nodes()) PropagateOutputTypes(model.root(), id);
  return absl::OkStatus();
}

absl::Status RenameAlike(Model& model) {
  std::vector<NewName> names;
  names.reserve(model.root().node_count());
  for (const NodeId id : model.root().nodes()) names.push_back({id, "node"});
  RenameNodes(model, model.root(), names);
  return absl::OkStatus();
}

absl::Status EraseAll(Model& model) {
  EraseNodes(model, model.root(), model.root().nodes());
  return absl::OkStatus();
}

template <GeOrder kOrder>
absl::Status Sort(Model& model) {
  return SortModel(model, kOrder).status();
}

void TimeBuild(benchmark::State& state) {
  for (auto _ : state) {
    Model model(Family::kGe);
    if (!Succeeded(state, BuildConditionals(model, state.range()))) return;
  }
}

void TimeEdit(benchmark::State& state, absl::Status (*edit)(Model&)) {
  Model original(Family::kGe);
  if (!Succeeded(state, BuildConditionals(original, state.range()))) return;
  for (auto _ : state) {
    state.PauseTiming();
    Model model = original;
    state.ResumeTiming();
    if (!Succeeded(state, edit(model))) return;
  }
}

void RegisterEdits() {
  using benchmark::RegisterBenchmark;
  for (auto* timed : {RegisterBenchmark("Build", TimeBuild),
                      RegisterBenchmark("InsertAndBypass", TimeEdit, InsertAndBypass),
                      RegisterBenchmark("RemoveInputs", TimeEdit, RemoveFirstInputs),
                      RegisterBenchmark("Propagate", TimeEdit, Propagate),
                      RegisterBenchmark("Rename", TimeEdit, RenameAlike),
                      RegisterBenchmark("Erase", TimeEdit, EraseAll),
                      RegisterBenchmark("SortDepthFirst", TimeEdit, Sort<GeOrder::kDepthFirst>),
                      RegisterBenchmark("SortByName", TimeEdit, Sort<GeOrder::kByName>)}) {
    timed->Arg(20'000)->Arg(200'000)->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace graphport

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) graphport::RegisterEdits();
  for (int i = 1; i < argc; ++i) {
    graphport::Register("Load", graphport::TimeLoad, argv[i]);
    graphport::Register("Verify", graphport::TimeVerify, argv[i]);
    graphport::Register("Save", graphport::TimeSave, argv[i]);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
