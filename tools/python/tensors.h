// Types and tensors, to Python and back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graphport/tools/python/handles.h"

namespace graphport::python {

// graphport.Type: a value of its own, which refers to no model.
struct TypeValue {
  std::string kind = "tensor";
  ElementType element = ElementType::kUndefined;
  // An unknown size is -1, and may have a name.
  std::optional<std::vector<std::pair<int64_t, std::string>>> shape;
  std::string layout;

  bool operator==(const TypeValue&) const = default;
};

// None for a null type.
nb::object ToPython(const Type* type);
// What `type` does not describe is kept from `former`, which may be null.
const Type* FromPython(const TypeValue& type, const Type* former, Pool& pool);

// Like ConstantOf, but an ONNX input gives its default.
const Tensor* TensorOf(const Node& node);

// A read-only view that keeps the model alive, or a copy if NumPy has no such layout. None if the
// tensor is null or its values are absent.
nb::object ToArray(const Tensor* tensor, const ModelHandle& owner);
// Whether it is a NumPy array or an onnx.TensorProto.
bool IsTensor(nb::handle value);
// A copy, since Python could change the array. Python's own numbers have no width, and take the
// element type of `former` if that is not null.
const Tensor* FromArray(nb::handle array, Pool& pool, const Type* former = nullptr);

}  // namespace graphport::python
