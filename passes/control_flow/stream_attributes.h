// The attributes through which the stream passes, and GE after them, talk to each other.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/ir/node.h"
#include "graphport/ir/pool.h"

namespace graphport::streams {

inline constexpr std::string_view kActiveLabels = "_active_label_list";
inline constexpr std::string_view kFusedGroup = "_hccl_fused_group";
inline constexpr std::string_view kGroup = "_control_flow_group";
inline constexpr std::string_view kLabel = "_stream_label";
inline constexpr std::string_view kSwitchType = "_stream_switch_type";
inline constexpr std::string_view kTrueBranch = "_switch_true_branch_flag";

inline constexpr int64_t kNoGroup = -1;
inline constexpr int64_t kLoopSwitchType = 1;

// Unlike the pool's own, these copy no strings, which must be literals or live in the pool.
inline const Attribute* NewAttribute(Pool& pool, std::string_view name,
                                     const AttributeValue& value) {
  return pool.New(Attribute{.name = name, .value = value});
}
inline const Attribute* NewActiveLabels(Pool& pool, std::string_view label) {
  return NewAttribute(pool, kActiveLabels, StringSpan(pool.New(label), 1));
}

// A StreamSwitch that guards one side of a conditional or loop.
inline bool IsBranchSwitch(const Node& node) {
  return OperatorType(node) == "StreamSwitch" && node.attributes.Has(kTrueBranch);
}

}  // namespace graphport::streams
