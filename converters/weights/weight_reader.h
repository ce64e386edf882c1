// Finds the weight files that a model refers to, and only below the model's folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graphport/ir/arena.h"
#include "graphport/ir/tensor.h"

namespace graphport {

struct LoadOptions;

struct WeightReference {
  std::string_view location;
  int64_t offset = 0;
  std::optional<int64_t> length;  // Nothing means up to the end of the file.
};

class WeightReader {
 public:
  // Locations start from the folder of `model` as given, even if the model is a symbolic link. The
  // files stay mapped while `arena` lives.
  WeightReader(std::filesystem::path model, const LoadOptions& options, Arena& arena)
      : model_(std::move(model)), folder_(model_.parent_path()), options_(options), arena_(arena) {}

  // Refuses a location that is absolute, has a `..` in it, or leads out through a link.
  absl::StatusOr<Payload> Read(const WeightReference& reference);

  // For a path on the machine that wrote the model: its longest tail that exists in the folder, or
  // else its last component.
  std::string_view Relocate(std::string_view path) const;

 private:
  bool Exists(std::string_view location) const;

  std::filesystem::path model_;
  std::filesystem::path folder_;
  const LoadOptions& options_;
  Arena& arena_;
  absl::flat_hash_map<std::string, std::string_view> files_;
};

}  // namespace graphport
