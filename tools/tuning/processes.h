// Runs other programs, several at a time and with a time limit.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace graphport::tuning {

struct Job {
  std::vector<std::string> words;
  std::filesystem::path log;  // Gets its standard output and error. It has no standard input.
};

struct JobLimits {
  size_t at_once = 1;
  double seconds = 3600;  // For each job.
};

// `start` is called just before a job's turn. `finish` gets how it failed, such as "exited with
// status 3", or "". Each job has a process group, which is killed when the job ends in any way.
// A program that cannot be started is an error. SIGINT, SIGTERM, SIGHUP and SIGQUIT give
// kCancelled, provided that no other thread takes them.
absl::Status RunJobs(
    size_t count, const JobLimits& limits,
    absl::FunctionRef<absl::StatusOr<Job>(size_t index)> start,
    absl::FunctionRef<absl::Status(size_t index, const std::string& failure)> finish);

}  // namespace graphport::tuning
