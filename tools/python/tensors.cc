#include "graphport/tools/python/tensors.h"

#include <nanobind/ndarray.h>
#include <nanobind/operators.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <array>
#include <vector>

#include "graphport/ir/boundary.h"

namespace graphport::python {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

constexpr auto kKindNames = std::to_array<std::string_view>(
    {"tensor", "sparse_tensor", "sequence", "map", "optional", "opaque"});
constexpr int kElementTypeCount = static_cast<int>(ElementType::kHiFloat4) + 1;

template <typename... Arguments>
nb::object CallHelper(const char* name, const Arguments&... arguments) {
  const nb::object helpers =
      UnlessExiting([] { return nb::module_::import_("graphport._arrays"); });
  const nb::object helper = helpers.attr(name);
  return UnlessExiting([&] { return helper(arguments...); });
}

ElementType ElementNamed(std::string_view name) {
  for (int number = 0; number < kElementTypeCount; ++number) {
    if (NameOf(static_cast<ElementType>(number)) == name) return static_cast<ElementType>(number);
  }
  throw Error("there is no element type " + Quote(name));
}

nb::object ShapeOf(const TypeValue& type) {
  if (!type.shape) return nb::none();
  return nb::tuple(ToList(*type.shape, [](const auto& dim) {
    if (dim.first >= 0) return nb::cast(dim.first);
    return dim.second.empty() ? nb::none() : ToStr(dim.second);
  }));
}

TypeValue MakeType(nb::handle dtype, nb::handle shape, const Text& layout) {
  const auto name = nb::cast<std::string>(CallHelper("element_name", dtype));
  TypeValue type{.element = ElementNamed(name), .layout = layout.bytes};
  if (shape.is_none()) return type;
  if (nb::isinstance<nb::str>(shape)) throw nb::type_error("a shape is a list of sizes");
  type.shape.emplace();
  for (const nb::handle dim : shape) {
    int64_t size = Dim::kUnknown;
    Text dim_name;
    if (!dim.is_none() && !nb::try_cast(dim, dim_name) && !nb::try_cast(dim, size)) {
      throw nb::type_error("a size is an int, a name or None");
    }
    type.shape->emplace_back(std::max(size, Dim::kUnknown), dim_name.bytes);
  }
  return type;
}

nb::object BytesOf(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }

}  // namespace

nb::object ToPython(const Type* type) {
  if (type == nullptr) return nb::none();
  TypeValue value{.kind = std::string(kKindNames[static_cast<size_t>(type->kind)]),
                  .element = type->element,
                  .layout = std::string(type->layout)};
  if (type->shape) {
    value.shape.emplace();
    for (const Dim& dim : *type->shape) value.shape->emplace_back(dim.size, dim.name);
  }
  return nb::cast(std::move(value));
}

const Type* FromPython(const TypeValue& type, const Type* former, Pool& pool) {
  if (type.kind != kKindNames.front()) throw Error("only the type of a tensor can be set");
  Type edited = former != nullptr && former->is_tensor() ? *former : Type();
  std::vector<Dim> dims;
  edited.shape = std::nullopt;
  if (type.shape) {
    for (const auto& [size, name] : *type.shape) dims.push_back({size, name});
    edited.shape = dims;
  }
  edited.element = type.element;
  if (!type.layout.empty()) edited.layout = type.layout;
  if (former != nullptr && edited.element == former->element && edited.shape == former->shape &&
      edited.layout == former->layout && former->is_tensor()) {
    return former;
  }
  // GE keeps the author's view of a tensor in attributes, which would now contradict it.
  const Attribute* const binding = edited.attributes.Find(kParentIndex);
  return pool.Intern({.element = edited.element,
                      .shape = edited.shape,
                      .layout = edited.layout,
                      .attributes = binding != nullptr ? pool.With({}, binding) : Attributes()});
}

const Tensor* TensorOf(const Node& node) {
  return node.role == Role::kInput ? node.attributes.Get<const Tensor*>(kValue).value_or(nullptr)
                                   : ConstantOf(node);
}

nb::object ToArray(const Tensor* tensor, const ModelHandle& owner) {
  if (tensor == nullptr || tensor->payload.absent()) return nb::none();
  Check(CheckPayload(*tensor));
  const nb::object type = ToPython(tensor->type);
  if (tensor->payload.form == Payload::Form::kStrings) {
    return CallHelper("of_strings", ToList(tensor->payload.strings, BytesOf), type);
  }
  if (tensor->payload.form == Payload::Form::kVarints) {
    Arena scratch;
    return CallHelper("view", BytesOf(DenseBytes(*tensor, scratch)), type);
  }
  const std::string_view bytes = tensor->payload.bytes;
  if (bytes.empty()) return CallHelper("view", BytesOf(""), type);
  const nb::ndarray<nb::numpy, const uint8_t> mapped(bytes.data(), {bytes.size()}, nb::cast(owner));
  return CallHelper("view", nb::cast(mapped, nb::rv_policy::reference), type);
}

bool IsTensor(nb::handle value) { return nb::cast<bool>(CallHelper("is_tensor", value)); }

const Tensor* FromArray(nb::handle array, Pool& pool, const Type* former) {
  const nb::object flattened = CallHelper("flatten", array, ToPython(former));
  const Type* const type = FromPython(nb::cast<TypeValue>(flattened[0]), nullptr, pool);
  const auto copy = [&](nb::handle item) {
    const auto bytes = nb::cast<nb::bytes>(item);
    return pool.Copy({bytes.c_str(), bytes.size()});
  };
  if (type->element != ElementType::kString) {
    return pool.NewTensor(type, Payload::Dense(copy(flattened[1])));
  }
  std::vector<std::string_view> strings;
  for (const nb::handle item : nb::cast<nb::list>(flattened[1])) strings.push_back(copy(item));
  return pool.NewTensor(type,
                        {.form = Payload::Form::kStrings, .strings = pool.CopyArray(strings)});
}

void BindTypes(nb::module_& module) {
  nb::class_<TypeValue>(module, "Type")
      .def(
          "__init__",
          [](TypeValue* self, nb::handle dtype, nb::handle shape, const Text& layout) {
            new (self) TypeValue(MakeType(dtype, shape, layout));
          },
          "dtype"_a, "shape"_a = nb::none(), "layout"_a = "")
      .def_ro("kind", &TypeValue::kind)
      .def_prop_ro("dtype", [](const TypeValue& type) { return NameOf(type.element); })
      .def_prop_ro("shape", ShapeOf)
      .def_prop_ro("layout", [](const TypeValue& type) { return ToStr(type.layout); })
      .def("__reduce__",
           [](const TypeValue& type) {
             if (type.kind != kKindNames.front()) {
               throw nb::type_error("only the type of a tensor can be copied");
             }
             return nb::make_tuple(
                 nb::type<TypeValue>(),
                 nb::make_tuple(NameOf(type.element), ShapeOf(type), ToStr(type.layout)));
           })
      .def(nb::self == nb::self)  // NOLINT(misc-redundant-expression)
      .def("__hash__",
           [](const TypeValue& type) {
             return nb::hash(nb::make_tuple(NameOf(type.element), ShapeOf(type)));
           })
      .def("__repr__", [](const TypeValue& type) {
        if (type.kind != kKindNames.front()) return nb::str("<Type: {}>").format(type.kind);
        return nb::str(type.layout.empty() ? "Type({!r}, {!r})" : "Type({!r}, {!r}, {!r})")
            .format(NameOf(type.element), ShapeOf(type), ToStr(type.layout));
      });
}

}  // namespace graphport::python
