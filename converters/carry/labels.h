// The attributes that describe a carried node or graph. docs/formats.md specifies them; files that
// hold them are promised to open in every later release.
#pragma once

#include <cstdint>
#include <string_view>

namespace graphport::carry {

inline constexpr int64_t kFormatVersion = 1;
inline constexpr std::string_view kPrefix = "_graphport_carried";

// On both: the format version; its presence is what marks a carried node.
inline constexpr std::string_view kVersion = "_graphport_carried";
inline constexpr std::string_view kName = "_graphport_carried_name";
inline constexpr std::string_view kDialect = "_graphport_carried_dialect";
inline constexpr std::string_view kRest = "_graphport_carried_rest";
inline constexpr std::string_view kAttributes = "_graphport_carried_attributes";
inline constexpr std::string_view kPosition = "_graphport_carried_position";

// On a node.
inline constexpr std::string_view kType = "_graphport_carried_type";
inline constexpr std::string_view kRole = "_graphport_carried_role";
inline constexpr std::string_view kNumber = "_graphport_carried_id";
inline constexpr std::string_view kCaptureCount = "_graphport_carried_captures";
inline constexpr std::string_view kInputTypes = "_graphport_carried_input_types";
inline constexpr std::string_view kOutputTypes = "_graphport_carried_output_types";
inline constexpr std::string_view kInputNames = "_graphport_carried_input_names";
inline constexpr std::string_view kOutputNames = "_graphport_carried_output_names";
inline constexpr std::string_view kSubgraphs = "_graphport_carried_subgraphs";
inline constexpr std::string_view kMissingSubgraphs = "_graphport_carried_missing_subgraphs";
inline constexpr std::string_view kBackEdges = "_graphport_carried_back_edges";
inline constexpr std::string_view kControlInputs = "_graphport_carried_control_inputs";

// On the node that stands for a graph.
inline constexpr std::string_view kGraphNodeType = "GraphportCarriedGraph";
inline constexpr std::string_view kInputs = "_graphport_carried_inputs";
inline constexpr std::string_view kOutputs = "_graphport_carried_outputs";
inline constexpr std::string_view kOverload = "_graphport_carried_function_overload";
inline constexpr std::string_view kOpsetDomains = "_graphport_carried_opset_domains";
inline constexpr std::string_view kOpsetVersions = "_graphport_carried_opset_versions";
inline constexpr std::string_view kOpsetRests = "_graphport_carried_opset_rests";
inline constexpr std::string_view kFingerprint = "_graphport_carried_fingerprint";
inline constexpr std::string_view kModelRest = "_graphport_carried_model_rest";
inline constexpr std::string_view kModelAttributes = "_graphport_carried_model_attributes";

}  // namespace graphport::carry
