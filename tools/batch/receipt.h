// Remembers what an output was made from, so that a later run can leave it alone.
//
// It is written last, and one that is missing, torn or outdated only means that the work is done
// again.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "graphport/tools/batch/job.h"
#include "graphport/tools/batch/receipt_store.h"

namespace graphport::batch {

// Of all that decides a result, apart from the content of files.
std::string SettingsDigest(const Options& options);

class Receipt {
 public:
  Receipt(const Job& job, const Options& options, const std::string& settings);

  // The record of an earlier conversion, if its receipt still holds.
  std::optional<Record> Recall(const StoredReceipts& stored) const;

  // A file besides the input that the result depends on, before it is read. It need not exist.
  void AddSource(const std::filesystem::path& path);
  void AddOutput(const std::filesystem::path& path) { outputs_.push_back(path); }

  // Gives `record` its sizes, and stores the receipt. It is an error if a source has changed since
  // it was added.
  absl::Status Store(Record& record, Journal& journal) const;

 private:
  const Job& job_;
  const Options& options_;
  const std::string& settings_;
  std::string key_;
  std::string input_stamp_;
  std::map<std::filesystem::path, std::string> source_stamps_;
  std::vector<std::filesystem::path> outputs_;
};

}  // namespace graphport::batch
