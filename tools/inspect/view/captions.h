// The words in a picture.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graphport/ir/graph.h"
#include "graphport/tools/inspect/view/picture.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
struct NodeDiff;
}  // namespace graphport

namespace graphport::view {

using wording::Counted;

// With its kind, title and name.
Box BoxFor(const Graph& graph, NodeId id);

// A line for a box that reads the constant: its values if they are few, or else its name and type.
std::string DescribeConstant(const Graph& graph, NodeId id);

void DescribeChange(const NodeDiff& change, std::vector<std::string>& lines);

// What a producer gives, or else what its reader expects. Null if GE has set neither.
const Type* ShownType(const Node& producer, const Type* given, const Type* expected);

// "float32 1×3×?", with any layout of GE's.
std::string DescribeType(const Type& type);

// The node's name and its own attributes, a line for each.
std::vector<std::string> DescribeNode(const Box& box);

}  // namespace graphport::view
