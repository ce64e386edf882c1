// Attribute values, to Python and back.
#pragma once

#include "graphport/tools/python/handles.h"

namespace graphport::python {

// A read-only mapping of the attributes as they are now.
nb::object AttributesOf(const NodeHandle& node);

// The attribute that `value` stands for on a node of this dialect and type. It has the kind that
// the operator declares in the model's opset, so that 1 can be given for a float.
const Attribute* AttributeFrom(std::string_view dialect, std::string_view type,
                               std::string_view name, nb::handle value, Model& model);

}  // namespace graphport::python
