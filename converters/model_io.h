// Loads and saves models. Neither translates; see ops/translate.h.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/format.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

// What a loaded file is.
struct FileDescription {
  std::string kind;                // Such as "GE text" or "compiled .om model".
  std::vector<std::string> notes;  // What such a file could not hold, or was left unread.
  int view_level = 0;              // From 1 to 3 for GE's ONNX-shaped view.
};

using FileListener = std::function<void(const std::filesystem::path&)>;

struct LoadOptions {
  // Whether a weight whose file is missing is merely absent.
  bool allow_missing_weights = false;
  // If set, what is wrong with a readable model goes here and is no error. Such a model may lack
  // edges, and is fit only for inspection.
  Findings* findings = nullptr;
  // If set, gets the format that the file has, or the nearest one that can be written.
  Format* format = nullptr;
  FileDescription* description = nullptr;
  // If set, hears of each weight file before it is looked for, and perhaps more than once.
  FileListener on_weight_file;
};

// Whether the file starts like a model or a dump, even one that Load would refuse. False for
// weights, notes and other files that lie beside models.
absl::StatusOr<bool> LooksLikeModel(const std::filesystem::path& path);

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
  FileListener on_output;  // If set, hears of each file once all of them are written.
};

// Nodes of the other family are carried, and Load restores them. After a failure or a kill, `path`
// has either the old model with its weights or the new one.
absl::Status Save(Model model, const std::filesystem::path& path, const SaveOptions& options = {});

}  // namespace graphport
