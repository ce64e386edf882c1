// A file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/converters/io/descriptor.h"

namespace graphport {

// Nothing at `path` changes before Commit, so an output may replace its own input. A pipe or a
// device cannot be replaced, and is written directly.
class OutputFile {
 public:
  static absl::StatusOr<OutputFile> Create(const std::filesystem::path& path);

  OutputFile(OutputFile&& other) noexcept;
  ~OutputFile();

  absl::Status Write(absl::Span<const std::string_view> pieces);
  absl::Status Commit();

  bool is_stream() const { return is_stream_; }

 private:
  explicit OutputFile(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
  std::filesystem::path temporary_;  // Empty while the file has no name, so a kill leaves nothing.
  Descriptor file_;
  size_t size_ = 0;
  bool is_stream_ = false;
};

}  // namespace graphport
