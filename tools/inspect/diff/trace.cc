#include "graphport/tools/inspect/diff/trace.h"

#include <algorithm>
#include <memory>
#include <span>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/tools/inspect/diff/lives.h"
#include "graphport/tools/inspect/diff/loaded_file.h"
#include "graphport/tools/inspect/diff/stage_files.h"

namespace graphport {
namespace {

using diffing::Answer;
using diffing::Biographer;
using diffing::LoadedFile;

struct Step {
  size_t series = 0;
  size_t stage = 0;
};

// Takes the stages a few at a time: loads them side by side, then compares them side by side.
class Tracer {
 public:
  Tracer(const std::filesystem::path& folder, const TraceOptions& options,
         std::vector<StageSeries>& series)
      : folder_(folder),
        options_(options),
        series_(series),
        biographers_(series.size(), Biographer(options.node)) {}

  void Run() {
    std::vector<Step> steps;
    for (size_t i = 0; i < series_.size(); ++i) {
      for (size_t j = 0; j < series_[i].stages.size(); ++j) steps.push_back({i, j});
    }
    for (std::span<const Step> left = steps; !left.empty();) {
      const size_t count = std::min<size_t>(ThreadCount(), left.size());
      RunTogether(left.first(count));
      left = left.subspan(count);
    }
  }

  // Returns whether any stage has the node.
  bool GiveLives() {
    const Answer best = std::ranges::min_element(biographers_, {}, &Biographer::answer)->answer();
    for (size_t i = 0; i < series_.size(); ++i) {
      if (biographers_[i].answer() == best) series_[i].lives = biographers_[i].TakeLives();
    }
    return best != Answer::kNone;
  }

 private:
  struct Work {
    std::shared_ptr<const LoadedFile> previous;
    std::shared_ptr<const LoadedFile> file;
    std::optional<DiffReport> report;
  };

  Stage& StageOf(Step step) { return series_[step.series].stages[step.stage]; }

  void RunTogether(std::span<const Step> steps) {
    std::vector<Work> works(steps.size());
    ParallelFor(steps.size(), [&](size_t i, int) { works[i].file = Read(StageOf(steps[i])); });
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].stage == 0) last_ = nullptr;
      if (works[i].file) works[i].previous = std::exchange(last_, works[i].file);
    }
    ParallelFor(steps.size(), [&](size_t i, int) {
      Work& work = works[i];
      if (!work.previous) return;
      DiffReport report = diffing::Diff(*work.previous, *work.file, options_.diff);
      StageOf(steps[i]).summary = Summarize(report);
      if (!options_.node.empty()) work.report = std::move(report);
    });
    for (size_t i = 0; i < steps.size(); ++i) {
      const Work& work = works[i];
      if (!work.file) continue;
      Note(steps[i], work);
      if (options_.node.empty()) continue;
      biographers_[steps[i].series].Observe(steps[i].stage, work.file->model,
                                            work.report ? &*work.report : nullptr);
    }
  }

  // Null if it cannot be read.
  std::shared_ptr<const LoadedFile> Read(Stage& stage) const {
    absl::StatusOr<LoadedFile> file = diffing::LoadLeniently(folder_ / stage.file);
    if (!file.ok()) {
      stage.error = file.status().message();
      return nullptr;
    }
    stage.problems = file->findings.size();
    for (const GraphId id : file->model.graphs()) {
      const Graph& graph = file->model.graph(id);
      stage.nodes += std::ranges::count_if(
          graph.nodes(), [&](NodeId node) { return graph.node(node).role != Role::kCapture; });
    }
    return std::make_shared<const LoadedFile>(*std::move(file));
  }

  void Note(Step step, const Work& work) {
    std::vector<std::string>& notes = series_[step.series].notes;
    if (!work.previous) {
      notes.insert(notes.end(), work.file->description.notes.begin(),
                   work.file->description.notes.end());
    } else if (work.previous->model.family() != work.file->model.family()) {
      notes.push_back(absl::StrCat(Quote(StageOf(step).file), " is ",
                                   NameOf(work.file->model.family()),
                                   ", and is compared with a translation of the stage before"));
    }
  }

  const std::filesystem::path& folder_;
  const TraceOptions& options_;
  std::vector<StageSeries>& series_;
  std::vector<Biographer> biographers_;
  std::shared_ptr<const LoadedFile> last_;
};

}  // namespace

absl::StatusOr<TraceReport> Trace(const std::filesystem::path& folder,
                                  const TraceOptions& options) {
  TraceReport report{.node = options.node};
  ABSL_ASSIGN_OR_RETURN(report.series, diffing::FindStages(folder, options.stages));
  Tracer tracer(folder, options, report.series);
  tracer.Run();
  std::vector<std::string_view> errors;
  size_t count = 0;
  for (const StageSeries& series : report.series) {
    count += series.stages.size();
    for (const Stage& stage : series.stages) {
      if (!stage.error.empty()) errors.push_back(stage.error);
    }
  }
  if (errors.size() == count)
    return absl::InvalidArgumentError(absl::StrCat("no stage can be read: ", errors.front()));
  if (!options.node.empty() && !tracer.GiveLives()) {
    return absl::NotFoundError(absl::StrCat(
        folder.native(), ": no stage has a node of the name or type ", Quote(options.node),
        errors.empty() ? "" : absl::StrCat(", but not all could be read: ", errors.front())));
  }
  return report;
}

}  // namespace graphport
