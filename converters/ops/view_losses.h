// What a node may have lost in GE's ONNX-shaped view, so that no default takes its place.
//
// The marks are on the nodes, and so follow them into any file, part or extract. They are format
// version 1, which docs/ge-onnx-view.md specifies.
#pragma once

#include <string_view>

#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/ir/model.h"

namespace graphport::ops {

// On a node that may lack something that its meaning depends on: the level of the view.
inline constexpr std::string_view kViewLevelLabel = "_graphport_v1_view_level";
// On a node that gives a result of its graph, though the view did not say from which output.
inline constexpr std::string_view kGuessedResultLabel = "_graphport_v1_guessed_result";

// For a model that was just read from a view of this level.
void MarkViewLosses(Model& model, int level);

// Refuses a node that has lost more than some attributes.
void RefuseIfLost(const Node& node, GeSignatures& signatures);

// The node's attributes, for a rule. Each that it may have lost is among them: with its value if a
// descriptor tells it, and else as a stand-in, which the rule may only ignore.
Attributes WithLostAttributes(const Node& node, const GeSignature* signature, Pool& pool);

// Refuses such a stand-in.
void RefuseIfLost(const Attribute& attribute);

}  // namespace graphport::ops
