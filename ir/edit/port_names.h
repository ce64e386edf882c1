// The names of a GE node's slots, which it keeps in pairs of parallel lists.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "graphport/ir/graph.h"

namespace graphport {

enum class Side : uint8_t { kInput, kOutput };

// By slot; empty where there is none.
std::vector<std::string_view> PortNamesOf(const Node& node, Side side);

// Replaces the names. Those that go also leave the list of optional inputs.
void SetPortNames(Graph& graph, NodeId id, Side side, absl::Span<const std::string_view> names);

// Call before a node's slots change: slot i is about to become `new_index[i]`, or to go if that is
// negative, and there will be `count`. The members x0, x1... of a variadic port stay consecutive,
// and new slots right after them join them.
void RenumberPortNames(Graph& graph, NodeId id, Side side, absl::Span<const int> new_index,
                       size_t count);

}  // namespace graphport
