#include "graphport/ir/edit/descriptors.h"

namespace graphport {
namespace {

Type CopyOf(const Type* type) { return type != nullptr ? *type : Type(); }

}  // namespace

const Type* WithAttribute(Pool& pool, const Type* type, std::string_view name,
                          const AttributeValue& value) {
  Type changed = CopyOf(type);
  changed.attributes = pool.With(changed.attributes, name, value);
  return pool.Intern(changed);
}

}  // namespace graphport
