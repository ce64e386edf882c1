// Times the C++ interface on the given models: library_bench [--benchmark_...] FILE...

#include <unistd.h>

#include <filesystem>
#include <iostream>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "graphport/converters/model_io.h"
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

}  // namespace
}  // namespace graphport

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc < 2) {
    std::cerr << "usage: library_bench [--benchmark_...] FILE...\n";
    return 2;
  }
  for (int i = 1; i < argc; ++i) {
    graphport::Register("Load", graphport::TimeLoad, argv[i]);
    graphport::Register("Verify", graphport::TimeVerify, argv[i]);
    graphport::Register("Save", graphport::TimeSave, argv[i]);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
