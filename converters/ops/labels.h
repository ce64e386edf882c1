// What GE has no field for, as attributes on translated models. They are format version 1, which
// docs/formats.md specifies. Deleting them never changes what a model computes.
#pragma once

#include <string_view>

namespace graphport::ops {

// On the root graph: the source's opset imports, and its descriptive fields.
inline constexpr std::string_view kOpsetDomainsLabel = "_graphport_v1_opset_domains";
inline constexpr std::string_view kOpsetVersionsLabel = "_graphport_v1_opset_versions";
inline constexpr std::string_view kModelFieldsLabel = "_graphport_v1_model_fields";
// On the root's NetOutput.
inline constexpr std::string_view kOutputNamesLabel = "_graphport_v1_output_names";
// On a Data or Const: the name of its ONNX input, if the node could not have that name.
inline constexpr std::string_view kInputNameLabel = "_graphport_v1_input_name";
// On a Const: it was the default of the ONNX input at this position.
inline constexpr std::string_view kInputPositionLabel = "_graphport_v1_input_position";
// On the descriptor of a sequence, for which GE has only a handle: its ONNX TypeProto.
inline constexpr std::string_view kOnnxTypeLabel = "_graphport_v1_onnx_type";

}  // namespace graphport::ops
