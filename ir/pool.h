// Makes and owns a model's immutable objects: types, tensors and attributes.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "graphport/ir/arena.h"
#include "graphport/ir/attribute.h"
#include "graphport/ir/tensor.h"
#include "graphport/ir/type.h"

namespace graphport {

// Every function here copies the strings and lists that it is given, but not payloads.
class Pool : public Arena {
 public:
  Pool();
  ~Pool();

  // The pool's one copy of `type`. To change a type, copy it, edit the copy and intern that.
  const Type* Intern(const Type& type);
  const Type* TensorType(ElementType element, std::optional<Shape> shape);
  const Type* TensorType(ElementType element, IntSpan sizes);

  const Tensor* NewTensor(const Type* type, const Payload& payload) {
    return New(Tensor{.type = type, .payload = payload});
  }

  const Attribute* NewAttribute(std::string_view name, const AttributeValue& value);

  // `list` with `attribute` in place of its namesake, or else added; a sorted list stays sorted.
  Attributes With(Attributes list, const Attribute* attribute);
  Attributes With(Attributes list, std::string_view name, const AttributeValue& value) {
    return With(list, NewAttribute(name, value));
  }
  Attributes Without(Attributes list, std::string_view name);
  // Of attributes with one name, only the last is kept.
  Attributes NewAttributes(absl::Span<const Attribute* const> list);

 private:
  struct TypeTable;

  std::unique_ptr<TypeTable> types_;
};

}  // namespace graphport
