// Runs the jobs of a batch on this machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/tools/batch/job.h"

namespace graphport::batch {

enum class Isolation : uint8_t {
  kThreads,  // Safe in any program, but a crash ends the program.
  // A crash fails one model, and cancelling is instant. It forks, so the caller must have no other
  // threads.
  kProcesses,
};

struct Progress {
  size_t models = 0;
  size_t done = 0;  // With those that failed or were up to date.
  size_t failed = 0;
  size_t up_to_date = 0;
  uint64_t converted_bytes = 0;  // Of the inputs that this run has converted.
  // A guess from 0 to 1, of the work that was not found to be up to date.
  double share_done = 0;
  const Record* finished = nullptr;  // The job that has just ended, if one has.
};

struct RunOptions {
  int cores = 0;  // For all jobs and their threads together. By default all.
  // Jobs start only while their estimated needs fit, and one that never fits runs alone. By
  // default three quarters of the machine's or control group's memory.
  uint64_t memory = 0;
  Isolation isolation = Isolation::kThreads;
  std::filesystem::path report;  // If set, gets a line for each job at the end.
  // Called on the caller's thread after each job, and at least ten times a second. Returning false
  // ends the run with kCancelled; threads first finish their jobs.
  std::function<bool(const Progress&)> on_progress;
  // If set, does the jobs that are not up to date in place of this machine's cores, and gives a
  // record for each.
  std::function<absl::StatusOr<std::vector<Record>>(absl::Span<const Job>)> run_elsewhere;
};

// Starts the largest inputs first, and returns the records in the order of `jobs`. A job that
// fails is no error.
absl::StatusOr<std::vector<Record>> Run(absl::Span<const Job> jobs, const Options& options,
                                        const RunOptions& run_options = {});

}  // namespace graphport::batch
