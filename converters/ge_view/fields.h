// How GE's ONNX-shaped view names the fields of an operator and of its descriptors.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graphport/converters/ge/fields.h"
#include "graphport/converters/onnx/fields.h"

namespace graphport::ge_view {

using Kind = onnx_io::AttributeKind;

inline constexpr std::string_view kProducer = "GE";
inline constexpr std::string_view kTypePrefix = "ge:";
// The type of a node that stands for a subgraph.
inline constexpr std::string_view kSubgraphType = "subgraph";

// A field of a GE message that is shown as an attribute.
struct ShownField {
  std::string_view name;
  uint32_t number;
  int kind;
};

// Both are in ascending order of number.
inline constexpr auto kOpFields = std::to_array<ShownField>({{"id", 21, Kind::kInt},
                                                             {"stream_id", 22, Kind::kInt},
                                                             {"input_name", 23, Kind::kStrings},
                                                             {"src_name", 24, Kind::kStrings},
                                                             {"src_index", 25, Kind::kInts},
                                                             {"dst_name", 26, Kind::kStrings},
                                                             {"dst_index", 27, Kind::kInts},
                                                             {"input_i", 28, Kind::kInts},
                                                             {"output_i", 29, Kind::kInts},
                                                             {"workspace", 30, Kind::kInts},
                                                             {"workspace_bytes", 31, Kind::kInts},
                                                             {"is_input_const", 32, Kind::kInts}});
inline constexpr auto kDescriptorFields =
    std::to_array<ShownField>({{"size", 10, Kind::kInt},
                               {"weight_size", 11, Kind::kInt},
                               {"reuse_input", 12, Kind::kInt},
                               {"output_tensor", 13, Kind::kInt},
                               {"device_type", 14, Kind::kString},
                               {"input_tensor", 15, Kind::kInt},
                               {"real_dim_cnt", 16, Kind::kInt},
                               {"data_offset", 18, Kind::kInt},
                               {"cmps_size", 19, Kind::kInt},
                               {"cmps_tab", 20, Kind::kString},
                               {"cmps_tab_offset", 21, Kind::kInt}});

// What the names of a node's input and output descriptors begin with.
inline constexpr std::array<std::string_view, 2> kSidePrefixes = {"input_desc_", "output_desc_"};

// Symbolic shapes, shown as protobuf text.
inline constexpr std::string_view kGroups = "attr_groups";
inline constexpr std::string_view kGroupsMessage = "ge.proto.AttrGroups";
inline constexpr uint32_t kOpGroupsField = 11;
inline constexpr uint32_t kDescriptorGroupsField = 6;

}  // namespace graphport::ge_view
