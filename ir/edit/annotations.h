// GE's notes on a node, which it keeps in attributes.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/ir/edit/references.h"  // IWYU pragma: export
#include "graphport/ir/graph.h"

namespace graphport {

enum class EventRole : uint8_t { kSend, kReceive };

// The events that a node signals or awaits, in the order added.
void AddEvent(Graph& graph, NodeId id, EventRole role, int64_t event);
IntSpan EventsOf(const Node& node, EventRole role);

// The names of the nodes that this one was made from. No names are recorded as one empty name.
void RecordOriginalNames(Graph& graph, NodeId id, StringSpan names);
// Each source gives the names that it has recorded, or else its own.
void RecordOrigins(Graph& graph, NodeId id, absl::Span<const NodeId> sources);

// Sets `is_input_const` from each slot's direct producer.
void MarkConstantInputs(Graph& graph, NodeId id);

}  // namespace graphport
