#include "graphport/tools/batch/run.h"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/tools/batch/machine.h"
#include "graphport/tools/batch/receipt.h"
#include "graphport/tools/batch/state_folder.h"
#include "graphport/tools/batch/worker.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

// A binary model that is all structure needs many times its size. Few have more than 100 MB of it;
// beyond that come text and weights, which need less than their size.
uint64_t EstimateMemory(const Job& job) {
  constexpr uint64_t kBase = 32 << 20;
  constexpr uint64_t kMostStructure = 100 << 20;
  constexpr uint64_t kGrowthOfStructure = 15;
  return kBase + (kGrowthOfStructure * std::min(job.input_bytes, kMostStructure)) + job.input_bytes;
}

// In bytes. Even the smallest model costs a few system calls.
double EstimateWork(const Job& job) {
  constexpr double kPerFile = 50e3;
  return kPerFile + static_cast<double>(job.input_bytes);
}

std::string CauseOfDeath(int signal) {
  if (signal == SIGBUS) return "the file or one of its weight files shrank while it was being read";
  if (signal == SIGKILL) return "the conversion was killed, perhaps for lack of memory";
  return absl::StrCat("the conversion crashed", signal != 0 ? ": " : "",
                      signal != 0 ? strsignal(signal) : "");
}

class Scheduler {
 public:
  Scheduler(absl::Span<const Job> jobs, const Options& options, const StoredReceipts& stored,
            const RunOptions& run_options)
      : jobs_(jobs),
        options_(options),
        stored_(stored),
        run_options_(run_options),
        cores_(run_options.cores > 0 ? run_options.cores : UsableCores()),
        budget_(run_options.memory > 0 ? run_options.memory : UsableMemory() / 4 * 3),
        records_(jobs.size()),
        progress_{.models = jobs.size()} {
    for (size_t job = jobs.size(); job-- > 0;) {
      Enqueue(job);
      work_ += EstimateWork(jobs[job]);
    }
  }

  bool has_lost_worker() const { return has_lost_worker_; }

  absl::StatusOr<std::vector<Record>> Run() {
    absl::Status status;
    while (status.ok() && (!waiting_.empty() || !running_.empty())) {
      status = StartJobs();
      if (status.ok()) status = AwaitJobs();
    }
    has_lost_worker_ |= !running_.empty();
    running_.clear();
    idle_.clear();
    ABSL_RETURN_IF_ERROR(status);
    return std::move(records_);
  }

 private:
  struct Running {
    std::unique_ptr<Worker> worker;
    std::vector<size_t> errand;
    uint64_t memory;
  };
  // Jobs by their memory, the largest first.
  using Queue = std::multimap<uint64_t, size_t, std::greater<>>;
  // More than any budget, so that the job runs alone.
  static constexpr uint64_t kAllMemory = UINT64_MAX;

  // Small jobs may fill the room beside large ones. They hold none back for long, because the
  // next large job always fits into the room that a larger one leaves.
  absl::Status StartJobs() {
    while (running_.size() < cores_) {
      uint64_t room = running_.empty() ? kAllMemory : budget_;
      for (const Running& running : running_) room -= std::min(room, running.memory);
      const auto next = waiting_.lower_bound(room);
      if (next == waiting_.end()) break;
      if (idle_.empty()) {
        auto worker = Worker::Create(jobs_, options_, stored_, run_options_.isolation);
        if (!worker.ok() && running_.empty()) return worker.status();
        if (!worker.ok()) break;
        idle_.push_back(*std::move(worker));
      }
      const uint64_t memory = next->first;
      running_.push_back({std::move(idle_.back()), TakeErrand(next), memory});
      idle_.pop_back();
      running_.back().worker->LimitThreads(1);
      running_.back().worker->Start(running_.back().errand);
    }
    // Cores without a job of their own help those that run.
    for (size_t i = 0; i < running_.size(); ++i) {
      running_[i].worker->LimitThreads(static_cast<int>((cores_ + i) / running_.size()));
    }
    return absl::OkStatus();
  }

  // One job, or several small ones. They get fewer towards the end, so that all workers end
  // together.
  std::vector<size_t> TakeErrand(Queue::iterator next) {
    constexpr uint64_t kLargestSmall = 16 << 10;
    const bool is_small =
        next->first != kAllMemory && jobs_[next->second].input_bytes <= kLargestSmall;
    const size_t most =
        is_small ? std::clamp<size_t>(waiting_.size() / (4 * cores_), 1, Worker::kLongestErrand)
                 : 1;
    std::vector<size_t> errand;
    for (; errand.size() < most && next != waiting_.end(); next = waiting_.erase(next)) {
      errand.push_back(next->second);
    }
    return errand;
  }

  // Ahead of others of its size.
  void Enqueue(size_t job) {
    const uint64_t memory = EstimateMemory(jobs_[job]);
    waiting_.emplace_hint(waiting_.lower_bound(memory), memory, job);
  }

  absl::Status AwaitJobs() {
    constexpr int kMilliseconds = 100;
    std::vector<pollfd> ends;
    ends.reserve(running_.size());
    for (const Running& running : running_) ends.push_back({running.worker->descriptor(), POLLIN});
    if (poll(ends.data(), ends.size(), kMilliseconds) <= 0) return Tell(nullptr);
    for (size_t i = ends.size(); i-- > 0;) {
      if (ends[i].revents == 0) continue;
      Running ended = std::move(running_[i]);
      running_.erase(running_.begin() + static_cast<ptrdiff_t>(i));
      ABSL_RETURN_IF_ERROR(Collect(std::move(ended)));
    }
    return absl::OkStatus();
  }

  absl::Status Collect(Running ended) {
    const bool has_died = !ended.worker->Finish();
    const int signal = has_died ? ended.worker->Stop() : 0;
    has_lost_worker_ |= has_died;
    ABSL_ASSIGN_OR_RETURN(std::vector<Record> records, ended.worker->TakeRecords());
    if (!has_died) idle_.push_back(std::move(ended.worker));
    size_t begun = records.size();
    if (has_died && begun < ended.errand.size()) {
      const size_t job = ended.errand[begun++];
      // That is how the kernel ends a shortage of memory, which other jobs may have caused.
      if (signal == SIGKILL && ended.memory != kAllMemory) {
        waiting_.emplace(kAllMemory, job);
      } else {
        records.push_back(FailedRecord(
            jobs_[job], absl::StrCat(jobs_[job].input.native(), ": ", CauseOfDeath(signal))));
      }
    }
    for (size_t i = ended.errand.size(); i-- > begun;) Enqueue(ended.errand[i]);
    for (size_t i = 0; i < records.size(); ++i) {
      const size_t job = ended.errand[i];
      records_[job] = std::move(records[i]);
      Count(jobs_[job], records_[job].outcome);
      ABSL_RETURN_IF_ERROR(Tell(&records_[job]));
    }
    return absl::OkStatus();
  }

  void Count(const Job& job, Outcome outcome) {
    ++progress_.done;
    if (outcome == Outcome::kFailed) ++progress_.failed;
    if (outcome == Outcome::kConverted) progress_.converted_bytes += job.input_bytes;
    if (outcome == Outcome::kUpToDate) {
      ++progress_.up_to_date;
      work_ -= EstimateWork(job);
    } else {
      work_done_ += EstimateWork(job);
    }
    progress_.share_done = work_ > 0 ? work_done_ / work_ : 1;
  }

  absl::Status Tell(const Record* finished) {
    progress_.finished = finished;
    if (!run_options_.on_progress || run_options_.on_progress(progress_)) return absl::OkStatus();
    return absl::CancelledError("interrupted; the same command resumes the batch");
  }

  absl::Span<const Job> jobs_;
  const Options& options_;
  const StoredReceipts& stored_;
  const RunOptions& run_options_;
  size_t cores_;
  uint64_t budget_;
  Queue waiting_;
  std::vector<Running> running_;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::vector<Record> records_;
  Progress progress_;
  double work_ = 0;
  double work_done_ = 0;
  bool has_lost_worker_ = false;
};

absl::StatusOr<OutputFile> CreateReport(const fs::path& path, absl::Span<const Job> jobs,
                                        const Options& options) {
  std::error_code error;
  const bool is_there = exists(path, error);
  const fs::path place = weakly_canonical(absolute(path, error), error);
  const fs::path as_output =
      place.lexically_relative(weakly_canonical(absolute(options.output_folder, error), error));
  for (const Job& job : jobs) {
    if (job.output == as_output || (is_there && equivalent(job.input, path, error))) {
      return InFile(path, absl::InvalidArgumentError("the report would replace a model"));
    }
  }
  return OutputFile::Create(path);
}

// `stream` is the report if that is open already.
absl::Status WriteReport(absl::Span<const Record> records, std::optional<OutputFile> stream,
                         const fs::path& path, const fs::path& output_folder) {
  std::string text;
  for (const Record& record : records) text += ToJsonLine(record);
  ABSL_ASSIGN_OR_RETURN(const Descriptor lock, BeginWriting(output_folder));
  ABSL_ASSIGN_OR_RETURN(OutputFile report, stream ? std::move(*stream) : OutputFile::Create(path));
  ABSL_RETURN_IF_ERROR(report.Write({text}));
  return report.Commit();
}

absl::StatusOr<std::vector<Record>> RunElsewhere(absl::Span<const Job> jobs, const Options& options,
                                                 const StoredReceipts& stored,
                                                 const RunOptions& run_options) {
  const std::string settings = SettingsDigest(options);
  std::vector<Record> records(jobs.size());
  ParallelFor(jobs.size(), [&](size_t i, int /*worker*/) {
    if (!jobs[i].fault.empty()) return;
    records[i] = Receipt(jobs[i], options, settings).Recall(stored).value_or(Record());
  });
  std::vector<Job> due;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (records[i].outcome != Outcome::kUpToDate) due.push_back(jobs[i]);
  }
  ABSL_ASSIGN_OR_RETURN(std::vector<Record> done, run_options.run_elsewhere(due));
  if (done.size() != due.size()) return absl::InternalError("not every job got one record");
  auto next = done.begin();
  for (Record& record : records) {
    if (record.outcome != Outcome::kUpToDate) record = std::move(*next++);
  }
  return records;
}

}  // namespace

absl::StatusOr<std::vector<Record>> Run(absl::Span<const Job> jobs, const Options& options,
                                        const RunOptions& run_options) {
  std::error_code error;
  const bool has_earlier_run = fs::exists(StateFolder(options.output_folder), error);
  ABSL_RETURN_IF_ERROR(BeginWriting(options.output_folder).status());
  // A report that cannot be written should show now, not after hours of work. Only a pipe stays
  // open, since a file might look like a leftover.
  const bool has_report = !run_options.report.empty();
  std::optional<OutputFile> report;
  if (has_report) {
    ABSL_ASSIGN_OR_RETURN(OutputFile file, CreateReport(run_options.report, jobs, options));
    if (file.is_stream()) report.emplace(std::move(file));
  }
  const StoredReceipts stored(options.output_folder);
  Scheduler scheduler(jobs, options, stored, run_options);
  absl::StatusOr<std::vector<Record>> records =
      run_options.run_elsewhere ? RunElsewhere(jobs, options, stored, run_options)
                                : scheduler.Run();
  absl::Status reported;
  if (records.ok() && has_report) {
    reported = WriteReport(*records, std::move(report), run_options.report, options.output_folder);
  }
  Tidy(options.output_folder,
       has_earlier_run || run_options.run_elsewhere || scheduler.has_lost_worker());
  ABSL_RETURN_IF_ERROR(reported);
  return records;
}

}  // namespace graphport::batch
