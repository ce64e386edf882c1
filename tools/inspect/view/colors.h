// What a node is coloured by, and the colours.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/view/picture.h"
#include "graphport/tools/inspect/view/view.h"

namespace graphport::view {

// Empty for kSame.
std::string_view KeyOf(DiffStatus status);

class ColorKeys {
 public:
  // A diff, if there is one, overrides `color`.
  ColorKeys(const Model& model, ColorBy color, const DiffReport* diff);

  std::string Of(const Graph& graph, NodeId id) const;
  // Whether a box also says its key in words, since there may be more keys than colours.
  bool are_shown() const { return diff_ == nullptr && color_ != ColorBy::kType; }

 private:
  ColorBy color_;
  const DiffReport* diff_;
  bool has_stream_ids_ = false;
};

// A fill for each key in the picture, in the order of a legend.
std::vector<std::pair<std::string, std::string_view>> FillsOf(const Picture& picture);

}  // namespace graphport::view
