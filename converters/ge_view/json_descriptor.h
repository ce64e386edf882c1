// On a node with many slots, the view shows each descriptor as one JSON object.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/ge_view/shown_attribute.h"
#include "graphport/ir/arena.h"

namespace graphport::ge_view {

// From so many inputs, or so many outputs.
inline constexpr size_t kFewestJsonSlots = 20;

// The object's members, which live in `arena`. Those that hold an AttrDef are of kind kEncoded.
absl::StatusOr<std::vector<ShownAttribute>> ParseJsonDescriptor(std::string_view text,
                                                                Arena& arena);

// The reverse. Of members with one name, the first is kept.
absl::StatusOr<std::string> PrintJsonDescriptor(absl::Span<const ShownAttribute> members);

}  // namespace graphport::ge_view
