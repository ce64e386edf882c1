#include "graphport/tools/tuning/bench.h"

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "absl/status/status_macros.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/tools/pipeline/registry.h"
#include "graphport/tools/pipeline/translation.h"
#include "graphport/tools/runtime/comparison.h"
#include "graphport/tools/tuning/part_runs.h"
#include "graphport/tools/tuning/split.h"

namespace graphport::tuning {
namespace {

namespace fs = std::filesystem;

class StepMeter {
 public:
  StepMeter() {
    // Linux then starts the peak again from what is resident now.
    std::ofstream("/proc/self/clear_refs") << "5";
    start_ = std::chrono::steady_clock::now();
  }

  Step Stop(std::string_view name) const {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    std::ifstream status("/proc/self/status");
    int64_t kibibytes = 0;
    for (std::string word; status >> word;) {
      if (word == "VmHWM:") status >> kibibytes;
    }
    return {std::string(name), elapsed.count(), kibibytes * 1024};
  }

 private:
  std::chrono::steady_clock::time_point start_;
};

absl::StatusOr<Step> RunStep(std::string_view name, Family target, Model& model) {
  const StepMeter meter;
  if (name == kTranslateStep) {
    const absl::Status status = RaiseAndTranslate(model, target).status();
    Step step = meter.Stop(name);
    step.problem = status.message();
    return step;
  }
  ABSL_ASSIGN_OR_RETURN(const Pass pass, FindPass(name));
  ABSL_ASSIGN_OR_RETURN(const std::vector<PassResult> results, RunPasses(model, {pass}));
  Step step = meter.Stop(name);
  step.seconds = results[0].seconds;
  return step;
}

absl::StatusOr<std::vector<Step>> MeasureSteps(const fs::path& file, const BenchOptions& options) {
  // What the model before has left in the allocator would count for this one.
  malloc_trim(0);
  const StepMeter loading;
  ABSL_ASSIGN_OR_RETURN(Model model, Load(file));
  std::vector<Step> steps = {loading.Stop("load")};
  ABSL_RETURN_IF_ERROR(InFile(file, ApplyInputShapes(options.input_shapes, model)));

  Format format =
      options.format.value_or(model.family() == Family::kGe ? Format::kOnnx : Format::kAir);
  std::vector<std::string> names = options.passes;
  if (std::ranges::count(names, kTranslateStep) == 0) names.emplace_back(kTranslateStep);
  for (const std::string& name : names) {
    absl::StatusOr<Step> step = RunStep(name, FamilyOf(format), model);
    if (!step.ok()) return InFile(file, step.status());
    steps.push_back(*std::move(step));
  }
  // A model that was refused is saved in its own family.
  if (FamilyOf(format) != model.family())
    format = model.family() == Family::kGe ? Format::kGeText : Format::kOnnx;
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  const StepMeter saving;
  ABSL_RETURN_IF_ERROR(InFile(file, Save(std::move(model), folder.path() / "model", {format})));
  steps.push_back(saving.Stop("save"));
  return steps;
}

absl::StatusOr<runtime::Latency> MeasurePart(const Model& model, const PartRun& run,
                                             const BenchOptions& options) {
  ABSL_RETURN_IF_ERROR(run.status);
  ABSL_ASSIGN_OR_RETURN(RunnablePart part,
                        MakeRunnablePart(model, options.input_shapes,
                                         {.optimises = true, .threads = options.threads}));
  ABSL_ASSIGN_OR_RETURN(const auto inputs, InputsFor(part, run));
  return runtime::MeasureLatency({part.runnable, inputs}, options.warmup, options.runs);
}

std::vector<Timing> MeasureParts(const std::vector<Part>& parts, const BenchOptions& options) {
  const PartRuns runs = RunInTurn(parts, options.input_shapes);
  std::vector<Timing> timings;
  bool is_chain_broken = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    const PartRun& run = runs.runs[i];
    Timing& timing = timings.emplace_back();
    timing.name = parts[i].name;
    timing.operators = OperatorCount(parts[i].model);
    for (const auto& [name, datum] : run.inputs) timing.inputs.emplace_back(name, Describe(datum));
    if (parts.size() == 1) timing.notes = run.notes;
    if (is_chain_broken && run.status.ok())
      timing.notes.emplace_back("may have random inputs, since an earlier part did not run");
    timing.latency = MeasurePart(parts[i].model, run, options);
    is_chain_broken |= !run.status.ok();
  }
  return timings;
}

absl::Status MeasureRuntime(const fs::path& file, const BenchOptions& options, ModelBench& bench) {
  ABSL_ASSIGN_OR_RETURN(Model model, Load(file));
  bench.whole = MeasureParts({{file, model}}, options)[0];
  if (options.parts == 0) return absl::OkStatus();
  const absl::StatusOr<std::vector<Part>> parts = Split(std::move(model), ByCount(options.parts));
  if (parts.ok()) {
    bench.parts = MeasureParts(*parts, options);
  } else {
    bench.parts = parts.status();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ModelBench>> Bench(const std::vector<fs::path>& files,
                                              const BenchOptions& options) {
  if (options.runs == 0) return absl::InvalidArgumentError("at least one run must be timed");
  std::vector<ModelBench> models(files.size());
  // All of these come first, so that ONNX Runtime's memory is in none of them.
  for (size_t i = 0; i < files.size(); ++i) {
    ABSL_ASSIGN_OR_RETURN(models[i].steps, MeasureSteps(files[i], options));
  }
  std::optional<double> base;
  for (size_t i = 0; i < files.size(); ++i) {
    ABSL_RETURN_IF_ERROR(MeasureRuntime(files[i], options, models[i]));
    const absl::StatusOr<runtime::Latency>& latency = models[i].whole.latency;
    if (!latency.ok() || files.size() == 1) continue;
    if (!base) base = latency->median;
    models[i].ratio = latency->median / *base;
  }
  return models;
}

double ShareOf(const Timing& part, const std::vector<Timing>& parts) {
  double total = 0;
  for (const Timing& other : parts) total += other.latency.ok() ? other.latency->median : 0;
  return part.latency.ok() ? part.latency->median / total : 0;
}

}  // namespace graphport::tuning
