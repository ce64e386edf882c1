// What a view shows, before it is laid out: boxes, the arrows between them, and clusters.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/ir/node.h"
#include "graphport/tools/inspect/view/view.h"

namespace graphport::view {

using BoxId = uint32_t;
using ClusterId = uint32_t;
inline constexpr BoxId kNoBox = UINT32_MAX;
inline constexpr ClusterId kTopCluster = 0;

enum class BoxKind : uint8_t {
  kOperator,
  kTerminal,  // An input or output of its graph.
  kOutside,   // A neighbour of the selection.
  kGroup,     // Several boxes, collapsed.
};

// All text is as the model has it, in arbitrary bytes.
struct Box {
  BoxKind kind = BoxKind::kOperator;
  std::string title;
  std::string name;
  std::vector<std::string> details;
  std::vector<std::string> problems;

  std::string color_key;  // Boxes of one key have one colour. Empty for none.
  ClusterId cluster = kTopCluster;
  size_t place = 0;            // In an order that puts producers first, where it can.
  std::string_view module;     // The scope that an exporter has noted, if any.
  const Node* node = nullptr;  // If it stands for one.
  bool is_named = false;       // By the selection.
  bool is_removed = false;     // Only the earlier model has it.
};

enum class ArrowKind : uint8_t {
  kData,
  kControl,
  kSubgraph,  // From a subgraph's results to its owner.
  kRemoved,
};

struct Arrow {
  BoxId from = kNoBox;
  BoxId to = kNoBox;
  ArrowKind kind = ArrowKind::kData;
  const Type* type = nullptr;
  std::string_view tensor;
  int32_t output = -1;  // Of a node that has several.
  size_t count = 1;     // Of tensors or control edges, between groups.
  bool closes_loop = false;
  bool is_main = false;  // It should run straight down.
};

struct Cluster {
  ClusterId parent = kTopCluster;
  std::string title;
  std::string owner_name;
};

// It refers to the models that it shows.
struct Picture {
  std::vector<Box> boxes;
  std::vector<Arrow> arrows;
  std::vector<Cluster> clusters;  // Each after its parent. The first is the picture itself.
  std::vector<std::string> notes;
  std::optional<ColorBy> color;  // Nothing if the keys are a diff's.
};

}  // namespace graphport::view
