// One part of a split model.
#pragma once

#include <string>
#include <string_view>

#include "graphport/ir/model.h"

namespace graphport::tuning {

struct Part {
  // Its file without the extension, "aicore_subgraph_0" or "subgraph_0"; or the path that it came
  // from.
  std::string name;
  Model model;

  bool is_tuned() const { return name.starts_with("aicore_"); }
};

// GE's attributes for the two sides of a cut.
inline constexpr std::string_view kPeerName = "_peerNodeName";
inline constexpr std::string_view kProducerName = "_parentNodeName";
inline constexpr std::string_view kProducerType = "parentOpType";
inline constexpr std::string_view kAnchorIndex = "anchorIndex";
inline constexpr std::string_view kProducerOutput = "_parentNodeAnchorIndex";
inline constexpr std::string_view kAliasNames = "_aliasName";
inline constexpr std::string_view kAliasSlots = "_aliasIndexes";
inline constexpr std::string_view kIsRootGraph = "_is_root_graph";
inline constexpr std::string_view kParentGraph = "_parent_graph_name";

}  // namespace graphport::tuning
