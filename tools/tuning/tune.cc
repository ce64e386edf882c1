#include "graphport/tools/tuning/tune.h"

#include <unistd.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/converters/watched_inputs.h"
#include "graphport/tools/pipeline/translation.h"
#include "graphport/tools/tuning/merge.h"
#include "graphport/tools/tuning/part_files.h"
#include "graphport/tools/tuning/record.h"
#include "graphport/tools/tuning/result_checks.h"
#include "graphport/tools/tuning/split.h"
#include "graphport/tools/tuning/tuner_command.h"
#include "graphport/tools/tuning/twins.h"
#include "graphport/tools/tuning/work_folder.h"

namespace graphport::tuning {
namespace {

namespace fs = std::filesystem;

// It does not depend on the number of cores, so neither does the output.
absl::StatusOr<Assignment> DefaultPolicy(const Model& model, const Units& units) {
  return ByCount(std::clamp<size_t>((units.members.size() + 99) / 100, 1, 16))(model, units);
}

std::string TailOf(const fs::path& log) {
  constexpr size_t kMostBytes = 2000;
  constexpr int kMostLines = 10;
  const absl::StatusOr<MappedFile> file = MapFile(log);
  std::string_view text = file.ok() ? absl::StripTrailingAsciiWhitespace(file->bytes) : "";
  text.remove_prefix(text.size() - std::min(text.size(), kMostBytes));
  while (std::ranges::count(text, '\n') >= kMostLines) text.remove_prefix(text.find('\n') + 1);
  return std::string(text);
}

class Tuning {
 public:
  Tuning(std::vector<Part> parts, Format format, Words command, WorkFolder& work,
         const TuneOptions& options)
      : parts_(std::move(parts)),
        format_(format),
        command_(std::move(command)),
        work_(work),
        options_(options),
        identities_(parts_.size()),
        results_(parts_.size()),
        reports_(parts_.size()) {}

  absl::StatusOr<Model> Run() {
    ABSL_RETURN_IF_ERROR(FindTwins());
    ABSL_RETURN_IF_ERROR(RunTuners());
    for (Twins& twins : twins_) Judge(twins);
    return MergeResults();
  }

  std::vector<PartReport> TakeReports() { return std::move(reports_); }

 private:
  // The tuner gets the first of them.
  struct Twins {
    std::vector<size_t> parts;
    std::string key;
    fs::path result;
    std::string failure;
    std::optional<runtime::Race> race;

    fs::path log() const { return result.parent_path() / "log"; }
  };

  absl::Status FindTwins() {
    absl::flat_hash_map<std::string, size_t> places;
    for (size_t i = 0; i < parts_.size(); ++i) {
      reports_[i] = {.name = parts_[i].name, .operators = OperatorCount(parts_[i].model)};
      if (!parts_[i].is_tuned()) continue;
      ABSL_ASSIGN_OR_RETURN(identities_[i], Identify(parts_[i].model, work_.path()));
      const auto [place, is_new] = places.try_emplace(identities_[i].digest, twins_.size());
      if (is_new)
        twins_.push_back(
            {.key = absl::StrCat(DigestOf(identities_[i], command_), ExtensionOf(format_))});
      std::vector<size_t>& members = twins_[place->second].parts;
      if (!is_new) reports_[i].twin_of = parts_[members[0]].name;
      members.push_back(i);
    }
    return absl::OkStatus();
  }

  absl::Status RunTuners() {
    std::vector<Twins*> pending;
    for (Twins& twins : twins_) {
      twins.result = work_.Recall(twins.key).value_or("");
      if (twins.result.empty()) pending.push_back(&twins);
      for (const size_t i : twins.parts) reports_[i].is_resumed = !twins.result.empty();
    }
    size_t finished = 0;
    const auto finish = [&](size_t index, const std::string& failure) {
      Twins& twins = *pending[index];
      std::error_code error;
      twins.failure =
          failure.empty() && !is_regular_file(twins.result, error) ? "wrote nothing" : failure;
      const absl::Status status =
          twins.failure.empty() ? work_.Remember(twins.key, twins.result) : absl::OkStatus();
      if (options_.progress) {
        options_.progress(absl::StrCat("[", ++finished, "/", pending.size(), "] ",
                                       parts_[twins.parts[0]].name, ": the tuner ",
                                       twins.failure.empty() ? "finished" : twins.failure));
      }
      return status;
    };
    return RunJobs(
        pending.size(), options_.limits, [&](size_t index) { return Prepare(*pending[index]); },
        finish);
  }

  // Both files are in one folder, so that the result may refer to the part's weight files.
  absl::StatusOr<Job> Prepare(Twins& twins) const {
    const Part& part = parts_[twins.parts[0]];
    ABSL_ASSIGN_OR_RETURN(const fs::path folder, work_.NewAttempt());
    const fs::path input = folder / absl::StrCat(part.name, ExtensionOf(format_));
    twins.result = folder / absl::StrCat(part.name, "_tuned", ExtensionOf(format_));
    ABSL_RETURN_IF_ERROR(SavePart(part.model, input));
    return Job{FillIn(command_, input.native(), twins.result.native()), twins.log()};
  }

  absl::StatusOr<Model> ReadResult(const Twins& twins) const {
    if (!twins.failure.empty()) return absl::UnknownError("the tuner " + twins.failure);
    ABSL_ASSIGN_OR_RETURN(Model result, Load(twins.result),
                          _.SetPrepend() << "the result is unreadable: ");
    // Whatever is left of the record gives way to the part's own.
    MoveRecordFromMetadata(result).IgnoreError();
    return result;
  }

  void Conclude(size_t part, Outcome outcome, std::string_view reason = "") {
    reports_[part].outcome = outcome;
    reports_[part].reason = absl::StripTrailingAsciiWhitespace(reason);
    if (!reports_[part].is_replaced()) results_[part].reset();
  }

  void Judge(Twins& twins) {
    const absl::StatusOr<Model> result = ReadResult(twins);
    if (!result.ok()) {
      for (const size_t i : twins.parts) Conclude(i, Outcome::kFailed, result.status().message());
      reports_[twins.parts[0]].log = TailOf(twins.log());
      return;
    }
    const absl::StatusOr<Identity> made = Identify(*result, work_.path());
    const Identity& given = identities_[twins.parts[0]];
    for (const size_t i : twins.parts) {
      if (made.ok() && made->digest == given.digest && made->labels == given.labels) {
        Conclude(i, Outcome::kUnchanged);
        continue;
      }
      reports_[i].result_operators = OperatorCount(*result);
      const absl::Status status = made.ok() ? Check(twins, i, *result) : made.status();
      if (!status.ok()) Conclude(i, Outcome::kRejected, status.message());
    }
  }

  // Each twin is checked on the values that it gets in the model, but one race serves them all.
  absl::Status Check(Twins& twins, size_t i, const Model& shared_result) {
    const Model& part = parts_[i].model;
    if (shared_result.family() != part.family())
      return absl::InvalidArgumentError("the result is of the other family");
    Model& result = results_[i].emplace(shared_result);
    ABSL_RETURN_IF_ERROR(HandOver(result, identities_[twins.parts[0]], identities_[i], parts_[i]));
    ABSL_RETURN_IF_ERROR(CheckInterface(part, result)).SetPrepend()
        << "the result has another interface: ";
    if (!runs_) runs_ = RunInTurn(parts_, options_.input_shapes);
    const PartRun& run = runs_->runs[i];
    if (!run.status.ok() || run.proves_nothing) {
      Conclude(
          i,
          options_.allows_unchecked && !options_.measures ? Outcome::kTunedUnchecked
                                                          : Outcome::kUnchecked,
          run.status.ok()
              ? "the outputs were not compared, since the part gives no finite value"
              : absl::StrCat("the outputs were not compared, since the part itself cannot run: ",
                             run.status.message()));
      return absl::OkStatus();
    }
    ABSL_RETURN_IF_ERROR(CheckValues(run, result, options_.input_shapes, options_.tolerance))
            .SetPrepend()
        << "the result has other outputs: ";
    if (options_.measures && !twins.race) {
      ABSL_ASSIGN_OR_RETURN(twins.race, RaceParts(run, part, result, options_.input_shapes),
                            _.SetPrepend() << "it cannot be timed: ");
    }
    reports_[i].race = twins.race;
    Conclude(i, !twins.race || twins.race->is_challenger_faster() ? Outcome::kTuned
                                                                  : Outcome::kNotFaster);
    return absl::OkStatus();
  }

  // With the results of the first `count` parts.
  absl::StatusOr<Model> MergeWith(size_t count) const {
    std::vector<Part> parts;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::optional<Model>& result = results_[i];
      parts.push_back({parts_[i].name, i < count && result ? *result : parts_[i].model});
    }
    return Merge(std::move(parts));
  }

  // Results that are each sound may clash, as when two define one function differently.
  absl::StatusOr<Model> MergeResults() {
    if (absl::StatusOr<Model> merged = MergeWith(parts_.size()); merged.ok()) return merged;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const absl::Status status = results_[i] ? MergeWith(i + 1).status() : absl::OkStatus();
      if (!status.ok())
        Conclude(i, Outcome::kRejected,
                 absl::StrCat("the result does not merge: ", status.message()));
    }
    return MergeWith(parts_.size());
  }

  std::vector<Part> parts_;
  Format format_;
  Words command_;
  WorkFolder& work_;
  const TuneOptions& options_;
  std::vector<Twins> twins_;
  std::optional<PartRuns> runs_;
  // By part.
  std::vector<Identity> identities_;
  std::vector<std::optional<Model>> results_;
  std::vector<PartReport> reports_;
};

absl::StatusOr<std::vector<Part>> SplitForTuning(Model model, const TuneOptions& options) {
  ABSL_RETURN_IF_ERROR(MoveRecordFromMetadata(model));
  if (!options.input_shapes.empty()) {
    Model shaped = model;
    ABSL_RETURN_IF_ERROR(ApplyInputShapes(options.input_shapes, shaped));
  }
  return Split(std::move(model), options.policy ? options.policy : DefaultPolicy);
}

// Tuning may take hours, so this is better known before.
absl::Status CheckWritable(const fs::path& output) {
  std::error_code error;
  if (is_directory(output, error))
    return InFile(output, absl::InvalidArgumentError("it is a folder"));
  if (exists(output, error) || access(absolute(output, error).parent_path().c_str(), W_OK) == 0)
    return absl::OkStatus();
  return FileError(output, "write");
}

}  // namespace

absl::StatusOr<std::vector<PartReport>> Tune(const fs::path& input, const fs::path& output,
                                             const TuneOptions& options) {
  ABSL_ASSIGN_OR_RETURN(Words command, ParseCommand(options.command));
  ABSL_ASSIGN_OR_RETURN(const Format output_format,
                        options.save.format ? *options.save.format : FormatOfName(output));
  ABSL_RETURN_IF_ERROR(CheckWritable(output));
  Format format{};
  WatchedInputs inputs;
  ABSL_ASSIGN_OR_RETURN(Model model, inputs.Load(input, {.format = &format}));
  absl::StatusOr<std::vector<Part>> parts = SplitForTuning(std::move(model), options);
  if (!parts.ok()) return InFile(input, parts.status());

  ABSL_ASSIGN_OR_RETURN(WorkFolder work, WorkFolder::Open(options.work_folder.empty()
                                                              ? fs::path(output.native() + ".work")
                                                              : options.work_folder));
  Tuning tuning(*std::move(parts), format, std::move(command), work, options);
  absl::StatusOr<Model> merged = tuning.Run();
  if (absl::IsCancelled(merged.status()))
    return absl::CancelledError(
        "interrupted; the same command resumes from the parts that were finished");
  ABSL_RETURN_IF_ERROR(merged.status());
  ABSL_RETURN_IF_ERROR(InFile(input, RaiseAndTranslate(*merged, FamilyOf(output_format)).status()));
  ABSL_RETURN_IF_ERROR(inputs.Save(*std::move(merged), output, options.save));
  work.ForgetAll();
  return tuning.TakeReports();
}

}  // namespace graphport::tuning
