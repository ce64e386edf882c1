// Where tuners work, and where their results wait for a run that was interrupted.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "graphport/converters/io/descriptor.h"

namespace graphport::tuning {

// It keeps to one subfolder of `path`, so whatever else is there is safe.
class WorkFolder {
 public:
  // Creates it if need be. Only one process has it at a time.
  static absl::StatusOr<WorkFolder> Open(const std::filesystem::path& path);

  WorkFolder(WorkFolder&&) noexcept = default;
  // Leaves the folder only if it has a result to resume from.
  ~WorkFolder();

  const std::filesystem::path& path() const { return own_; }

  // A new folder each time, since the tuner of a run that was killed may still write to the old
  // one.
  absl::StatusOr<std::filesystem::path> NewAttempt() const;
  // `file` is in an attempt's folder, and stays there beside its weight files.
  absl::Status Remember(std::string_view key, const std::filesystem::path& file);
  std::optional<std::filesystem::path> Recall(std::string_view key) const;
  void ForgetAll() { has_results_ = false; }

 private:
  WorkFolder() = default;

  std::filesystem::path own_;
  Descriptor lock_;
  bool has_results_ = false;
  bool made_parent_ = false;
};

}  // namespace graphport::tuning
