// Where receipts are kept, each under a key.
//
// To create a file costs as much as to convert a small model, so the receipts of those are lines
// in a journal. Each writer has its own, and so needs no lock, even on another machine. Journals
// are merged into one sorted list once nobody writes. Other receipts have a file each.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "graphport/converters/io/descriptor.h"

namespace graphport::batch {

// Those that were there when it was made.
class StoredReceipts {
 public:
  StoredReceipts() = default;
  explicit StoredReceipts(const std::filesystem::path& output_folder);

  // The latest. Empty if there is none.
  std::string_view Line(std::string_view key) const;
  bool HasFile(std::string_view key) const { return files_.contains(key); }

 private:
  std::map<std::string, std::string, std::less<>> lines_;
  absl::flat_hash_set<std::string> files_;
};

// Use it only while BeginWriting's descriptor is open.
class Journal {
 public:
  explicit Journal(const std::filesystem::path& output_folder);

  absl::Status Append(std::string_view key, std::string_view receipt);

 private:
  std::string folder_;
  Descriptor file_;
};

std::string ReceiptFile(const std::filesystem::path& output_folder, std::string_view key);

// Nobody may be writing. A failure loses nothing.
void MergeJournals(const std::filesystem::path& output_folder);

}  // namespace graphport::batch
