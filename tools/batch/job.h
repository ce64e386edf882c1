// Converts one model of a batch, unless its output is up to date.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "graphport/converters/io/descriptor.h"
#include "graphport/tools/batch/receipt_store.h"
#include "graphport/tools/batch/record.h"
#include "graphport/tools/pipeline/convert.h"
#include "graphport/tools/runtime/verify.h"

namespace graphport::batch {

// What all jobs of a batch share.
struct Options {
  std::filesystem::path output_folder;
  // `save.format` must be set, and `check` is not used. Each model gets a folder below
  // `dump_folder`, named like its output.
  ConvertOptions convert;
  // If set, a model fails unless it gives the same outputs after the conversion.
  std::optional<runtime::VerifyOptions> verify;
  bool times_passes = false;
};

struct Job {
  std::filesystem::path input;
  std::filesystem::path output;  // Below the output folder.
  uint64_t input_bytes = 0;
  std::string fault;  // If not empty, why the job will fail, such as a folder that cannot be read.
};

// Where the model goes after each pass. Empty if nowhere.
std::filesystem::path DumpFolder(const Job& job, const Options& options);

// Converts the model even if it is up to date. Every error and exception ends up in the record.
// Threads, processes and machines may run jobs of one batch at once, even the same job, and may
// repeat one that was killed. It uses all cores, unless the caller has a ThreadLimit.
Record RunJob(const Job& job, const Options& options);

// RunJob for many jobs in turn, except those that `stored` shows to be up to date. Its arguments
// must outlive it.
class JobRunner {
 public:
  JobRunner(const Options& options, const StoredReceipts& stored);

  Record Run(const Job& job);

 private:
  Record RunAndCatch(const Job& job);
  absl::StatusOr<Record> Try(const Job& job);

  const Options& options_;
  const StoredReceipts& stored_;
  std::string settings_;
  Descriptor lock_;
  Journal journal_;
};

// For a job that could not say so itself.
Record FailedRecord(const Job& job, std::string cause);

}  // namespace graphport::batch
