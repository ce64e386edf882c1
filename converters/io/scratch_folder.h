// A new folder that is removed with its content at the end.
#pragma once

#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"

namespace graphport {

class ScratchFolder {
 public:
  // By default under the system's temporary folder.
  static absl::StatusOr<ScratchFolder> Create(const std::filesystem::path& parent = {});

  ScratchFolder(ScratchFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit ScratchFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace graphport
