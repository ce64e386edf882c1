// Reads fields of a GE descriptor that the IR leaves in its spelling.
#pragma once

#include <cstdint>
#include <optional>

#include "graphport/converters/wire/reader.h"
#include "graphport/ir/type.h"

namespace graphport::ge_io {

// `reuse_input_index`, if `reuse_input` is set. Attributes of those names override the fields.
inline std::optional<int64_t> ReusedInputOf(const Type& descriptor) {
  constexpr uint32_t kReuseInputField = 12;
  constexpr uint32_t kReuseInputIndexField = 17;
  const auto field = [&](uint32_t number) {
    return wire::FindField(descriptor.spelling.For(Family::kGe), number).AsInt();
  };
  if (!descriptor.attributes.Get<bool>("reuse_input").value_or(field(kReuseInputField) != 0))
    return std::nullopt;
  return descriptor.attributes.Get<int64_t>("reuse_input_index")
      .value_or(field(kReuseInputIndexField));
}

}  // namespace graphport::ge_io
