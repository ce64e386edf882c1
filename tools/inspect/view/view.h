// Draws a graph, or a part of one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/inspect/selection.h"

namespace graphport {

enum class ColorBy : uint8_t { kType, kGroup, kStream };

enum class PictureFormat : uint8_t { kSvg, kDot };

struct ViewOptions {
  ColorBy color = ColorBy::kType;
  // A picture with more boxes, or with too many arrows for so many, is collapsed.
  size_t max_nodes = 300;
  double timeout_seconds = 60;  // For Graphviz.
  // If set, colours show what has changed since this model, instead of `color`.
  const Model* earlier = nullptr;
  const Findings* findings = nullptr;  // From loading. Their nodes are marked.
};

struct Drawing {
  std::string text;
  std::vector<std::string> notes;  // What was collapsed or left out.
};

// Works on broken models too. SVG needs Graphviz's program `dot`.
absl::StatusOr<Drawing> View(const Model& model, PictureFormat format,
                             const Selection& selection = {}, const ViewOptions& options = {});

// The format is that of the output's extension. `earlier` may be empty.
absl::StatusOr<Drawing> ViewFile(const std::filesystem::path& input,
                                 const std::filesystem::path& output,
                                 const Selection& selection = {}, const ViewOptions& options = {},
                                 const std::filesystem::path& earlier = {});

}  // namespace graphport
