// Loads and saves models. Neither translates; see ops/translate.h.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "graphport/converters/format.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

struct LoadOptions {
  // Whether a weight whose file is missing is merely absent.
  bool allow_missing_weights = false;
  // If set, what is wrong with a readable model goes here and is no error. Such a model may lack
  // edges, and is fit only for inspection.
  Findings* findings = nullptr;
  // If set, gets the format that the file has.
  Format* format = nullptr;
};

// Recognises the format by content. The model refers to the file and to its weight files, which
// may be replaced or deleted while it lives, but not rewritten in place.
absl::StatusOr<Model> Load(const std::filesystem::path& path, const LoadOptions& options = {});

enum class WeightPlacement : uint8_t {
  kAuto,      // Inline, unless the model would pass protobuf's limit of 2 GB.
  kInline,    // Even GE's FileConstant nodes.
  kExternal,  // In files beside the model.
};

struct SaveOptions {
  std::optional<Format> format;  // By default, from the name.
  WeightPlacement weights = WeightPlacement::kAuto;
};

// Nodes of the other family are carried, and Load restores them. After a failure or a kill, `path`
// has either the old model with its weights or the new one.
absl::Status Save(Model model, const std::filesystem::path& path, const SaveOptions& options = {});

}  // namespace graphport
