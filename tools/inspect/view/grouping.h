// Chooses which boxes of a large picture to draw as one.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "graphport/tools/inspect/view/picture.h"

namespace graphport::view {

struct Group {
  std::vector<BoxId> members;  // By place.
  std::string scope;           // The longest that holds them all.
  bool is_whole_scope = false;
  ClusterId cluster = kTopCluster;
};

// At most `most` groups, by place: the name scopes and subgraphs of the deepest level that has so
// few. Where names give no such level, runs of boxes or scopes, cut where few arrows cross.
std::vector<Group> FindGroups(const Picture& picture, size_t most);

}  // namespace graphport::view
