// The few numbers in a GE descriptor that edits and analyses need, though Type does not model them.
// They stay in the type's spelling, where export finds them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graphport/ir/pool.h"

namespace graphport {

struct DescriptorField {
  uint32_t number;
  std::string_view name;  // An attribute of this name overrides the field.
};

inline constexpr DescriptorField kReuseInput = {12, "reuse_input"};
inline constexpr DescriptorField kRealDimCount = {16, "real_dim_cnt"};
inline constexpr DescriptorField kReuseInputIndex = {17, "reuse_input_index"};

int64_t FieldOf(const Type& type, DescriptorField field);
const Type* WithField(Pool& pool, const Type& type, DescriptorField field, int64_t value);

// The input of its node whose memory an output of this type takes over.
std::optional<int64_t> ReusedInputOf(const Type& type);

}  // namespace graphport
