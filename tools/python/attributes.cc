#include "graphport/tools/python/attributes.h"

#include <onnx/defs/schema.h>

#include <climits>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/tools/python/tensors.h"

namespace graphport::python {
namespace {

class ValueConverter {
 public:
  explicit ValueConverter(const NodeHandle& node) : node_(node) {}

  nb::object operator()(int64_t number) const { return nb::cast(number); }
  nb::object operator()(float number) const { return nb::cast(number); }
  nb::object operator()(bool flag) const { return nb::cast(flag); }
  nb::object operator()(std::string_view text) const { return ToStr(text); }
  nb::object operator()(Blob blob) const { return nb::bytes(blob.bytes.data(), blob.bytes.size()); }
  nb::object operator()(ElementType element) const { return ToStr(NameOf(element)); }
  nb::object operator()(const Type* type) const { return ToPython(type); }
  nb::object operator()(const Tensor* tensor) const { return ToArray(tensor, node_.owner.owner); }
  nb::object operator()(SubgraphRange range) const {
    const nb::list graphs =
        ToList(node_.node().subgraphs.subspan(range.first, range.count),
               [&](const Subgraph& each) { return GraphHandle{node_.owner.owner, each.id}; });
    return range.is_list ? nb::object(graphs) : nb::object(graphs[0]);
  }
  template <typename Item>
  nb::object operator()(absl::Span<const Item> items) const {
    return ToList(items, *this);
  }
  // Python has nothing like the other kinds.
  template <typename Other>
  nb::object operator()(const Other& /*value*/) const {
    return nb::borrow(Py_Ellipsis);
  }

 private:
  const NodeHandle& node_;
};

// In the words of GE's signatures; empty if the operator declares no such attribute.
std::string_view DeclaredKind(std::string_view dialect, std::string_view type,
                              std::string_view name, Model& model) {
  if (dialect == kGeDialect) {
    ops::GeSignatures signatures(model.pool());
    const ops::GeSignature* const signature = signatures.Find(type);
    const auto* const declared = signature != nullptr ? signature->FindAttribute(name) : nullptr;
    return declared != nullptr ? declared->kind : "";
  }
  const int64_t opset = onnx_io::OpsetOf(model.root().header(), dialect).value_or(INT_MAX);
  const onnx::OpSchema* const schema = onnx::OpSchemaRegistry::Schema(
      std::string(type), static_cast<int>(opset), std::string(onnx_io::CanonicalDomain(dialect)));
  if (schema == nullptr || !schema->attributes().contains(std::string(name))) return "";
  switch (schema->attributes().at(std::string(name)).type) {
    case onnx::AttributeProto::INT:
      return "int";
    case onnx::AttributeProto::INTS:
      return "ints";
    case onnx::AttributeProto::FLOAT:
      return "float";
    case onnx::AttributeProto::FLOATS:
      return "floats";
    case onnx::AttributeProto::STRING:
      return "string";
    case onnx::AttributeProto::STRINGS:
      return "strings";
    case onnx::AttributeProto::TENSOR:
      return "tensor";
    default:
      return "graph or type";
  }
}

// nanobind's own conversion would turn 1.5 into the int 1.
bool IsInt(nb::handle value) { return PyIndex_Check(value.ptr()) != 0; }

bool IsBool(nb::handle value) {
  return nb::isinstance<nb::bool_>(value) ||
         nb::isinstance(value, nb::module_::import_("numpy").attr("bool_"));
}

class ValueReader {
 public:
  explicit ValueReader(Pool& pool) : pool_(pool) {}

  std::optional<AttributeValue> Read(nb::handle value, std::string_view kind) {
    const auto as = [](auto read) {
      return read ? std::optional<AttributeValue>(*read) : std::nullopt;
    };
    if (kind == "tensor") return FromArray(value, pool_);
    if (kind == "int") return as(ReadInt(value));
    if (kind == "float") return as(ReadFloat(value));
    if (kind == "bool") return as(ReadBool(value));
    if (kind == "string") return as(ReadString(value));
    if (kind == "type") return as(ReadElement(value));
    if (kind == "ints") return as(ReadInts(value));
    if (kind == "floats") return as(ReadList(value, &ValueReader::ReadFloat));
    if (kind == "bools") return as(ReadList(value, &ValueReader::ReadBool));
    if (kind == "strings") return as(ReadList(value, &ValueReader::ReadString));
    if (kind == "types") return as(ReadList(value, &ValueReader::ReadElement));
    if (kind == "rows") return as(ReadList(value, &ValueReader::ReadInts));
    return std::nullopt;
  }

  // For an attribute that nobody declares.
  std::optional<AttributeValue> Guess(nb::handle value, bool is_ge) {
    if (IsTensor(value)) return FromArray(value, pool_);
    if (is_ge && IsBool(value)) return Read(value, "bool");
    for (const std::string_view kind : {"int", "float", "string", "ints", "floats", "strings"}) {
      if (const std::optional<AttributeValue> read = Read(value, kind)) return read;
    }
    return is_ge ? Read(value, "rows") : std::nullopt;
  }

 private:
  std::optional<int64_t> ReadInt(nb::handle value) {
    if (IsBool(value)) return PyObject_IsTrue(value.ptr());
    int64_t number = 0;
    return IsInt(value) && nb::try_cast(value, number) ? std::optional(number) : std::nullopt;
  }
  std::optional<float> ReadFloat(nb::handle value) {
    double number = 0;
    return nb::try_cast(value, number) ? std::optional<float>(number) : std::nullopt;
  }
  std::optional<bool> ReadBool(nb::handle value) {
    const std::optional<int64_t> number = ReadInt(value);
    return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
  }
  std::optional<std::string_view> ReadString(nb::handle value) {
    if (nb::bytes bytes; nb::try_cast(value, bytes))
      return pool_.Copy({bytes.c_str(), bytes.size()});
    Text text;
    return nb::try_cast(value, text) ? std::optional(pool_.Copy(text.bytes)) : std::nullopt;
  }
  std::optional<ElementType> ReadElement(nb::handle value) {
    return nb::cast<TypeValue>(nb::type<TypeValue>()(value)).element;
  }
  std::optional<IntSpan> ReadInts(nb::handle value) {
    return ReadList(value, &ValueReader::ReadInt);
  }

  template <typename Item>
  std::optional<absl::Span<const Item>> ReadList(
      nb::handle value, std::optional<Item> (ValueReader::*read_item)(nb::handle)) {
    if (PySequence_Check(value.ptr()) == 0 || ReadString(value)) return std::nullopt;
    const nb::tuple given(value);
    const absl::Span<Item> items = pool_.NewArray<Item>(given.size());
    for (size_t i = 0; i < items.size(); ++i) {
      const std::optional<Item> item = (this->*read_item)(given[i]);
      if (!item) return std::nullopt;
      items[i] = *item;
    }
    return items;
  }

  Pool& pool_;
};

}  // namespace

nb::object AttributesOf(const NodeHandle& node) {
  const nb::dict attributes;
  for (const Attribute* attribute : node.node().attributes) {
    attributes[ToStr(attribute->name)] = std::visit(ValueConverter(node), attribute->value);
  }
  return nb::steal(PyDictProxy_New(attributes.ptr()));
}

const Attribute* AttributeFrom(std::string_view dialect, std::string_view type,
                               std::string_view name, nb::handle value, Model& model) {
  const std::string_view kind = DeclaredKind(dialect, type, name, model);
  Pool& pool = model.pool();
  ValueReader reader(pool);
  const std::optional<AttributeValue> read =
      kind.empty() ? reader.Guess(value, dialect == kGeDialect) : reader.Read(value, kind);
  if (!read) {
    throw nb::type_error(absl::StrCat("the attribute ", Quote(name), " cannot be this ",
                                      nb::inst_name(value).c_str(),
                                      kind.empty() ? "" : "; its kind is ", kind)
                             .c_str());
  }
  return pool.NewAttribute(name, *read);
}

}  // namespace graphport::python
