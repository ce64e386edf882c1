// A file's bytes, mapped so that the parts nobody looks at are never read.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

namespace graphport {

struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;  // `bytes` are valid while this lives.
};

// A pipe or a small file is read instead.
absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path);

}  // namespace graphport
