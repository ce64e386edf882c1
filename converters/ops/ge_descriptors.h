// Between GE's tensor descriptors and the logical types that rules work with.
#pragma once

#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/pool.h"

namespace graphport::ops {

// Without a sub-format: "FRACTAL_Z". The number overrides the string, as it does for GE.
std::string_view StoredLayoutOf(const Type& descriptor);
std::string_view OriginLayoutOf(const Type& descriptor);

// Whether the layout only orders whole axes, unlike the blocked layouts of the device.
bool IsPlainLayout(std::string_view layout);

// Whether GE stores the tensor in another layout than the model's author saw. Translation computes
// in the author's view, so such a tensor is rearranged only at the boundary of the graph.
bool IsRearranged(const Type& descriptor);

// The layout that an operator's axes and attribute lists refer to; "ND" if there is none.
std::string_view LogicalLayoutOf(const Type& descriptor);

class GeDescriptors {
 public:
  explicit GeDescriptors(Pool& pool) : pool_(pool) {}

  // The author's view. An empty shape stays a scalar, though it may only be unset.
  const Type* LogicalType(const Type& descriptor);
  const Type* StoredType(const Type& descriptor);

  // Refuses a type that GE does not have. Names of dimensions are kept only on the `boundary`.
  const Type* Describe(const Type* logical, std::string_view layout, bool boundary = false);

 private:
  const Type* NewDescriptor(const Type* logical, std::string_view layout, bool boundary);

  Pool& pool_;
  absl::flat_hash_map<const Type*, const Type*> logical_types_;
  absl::flat_hash_map<std::tuple<const Type*, std::string_view, bool>, const Type*> descriptors_;
};

}  // namespace graphport::ops
