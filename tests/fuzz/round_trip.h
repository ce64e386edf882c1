// Loading and saving, for the fuzzers that work on whole models.
#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/load_bytes.h"
#include "graphport/tests/fuzz/harness.h"

namespace graphport::fuzz {

inline const std::filesystem::path& Folder() {
  static const ScratchFolder folder = ScratchFolder::Create().value();
  return folder.path();
}

inline absl::StatusOr<Model> LoadInput(std::string_view bytes) {
  return LoadBytes({.bytes = bytes}, Folder() / "input", {.allow_missing_weights = true});
}

// Saving may refuse a model, but what it writes must load.
inline void SaveAndLoad(Model model, Format format) {
  // With an unknown field in it, such a file cannot be told from a damaged ONNX model.
  if (format == Format::kAir && model.root().node_count() == 0) return;
  const std::filesystem::path path = Folder() / "output";
  if (!Save(std::move(model), path, {.format = format}).ok()) return;
  const absl::Status loaded = Load(path, {.allow_missing_weights = true}).status();
  Require(loaded.ok(), "what was saved can be loaded", loaded.message());
}

}  // namespace graphport::fuzz
