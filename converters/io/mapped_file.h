// A file's bytes, mapped so that the parts nobody looks at are never read.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

namespace graphport {

// A process may hold only so many mappings, and a GE model can have a file for every constant.
inline constexpr size_t kSmallestMapped = 16 << 10;

struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // `bytes` are valid while this lives.
};

// A pipe or a small file is read instead.
absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path);

}  // namespace graphport
