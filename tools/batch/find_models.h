// Finds the models among folders and files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/types/span.h"

namespace graphport::batch {

// Device and inode.
using FileId = std::pair<uint64_t, uint64_t>;

struct FoundModel {
  std::string path;
  std::string name;  // The path below the deepest folder that has all the inputs.
  uint64_t bytes = 0;
  FileId id;
  std::string fault;  // Why it cannot be read. It may then be a folder.
};

struct Found {
  std::vector<FoundModel> models;
  std::vector<FileId> folders;  // Those that were searched.
};

// By its name or its content. The file must be a regular one.
bool IsModel(const std::string& path);

// Links are followed, but each folder is searched once, by the way with the fewest links, and no
// link leads to a folder above an input. The search does not descend into `excluded`.
Found FindModels(absl::Span<const std::filesystem::path> inputs,
                 absl::Span<const std::filesystem::path> excluded);

}  // namespace graphport::batch
