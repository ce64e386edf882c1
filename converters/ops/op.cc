#include "graphport/converters/ops/op.h"

#include <algorithm>
#include <array>

#include "graphport/converters/ge/data_types.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/ops/attribute_values.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/converters/ops/graph_calls.h"
#include "graphport/converters/ops/graph_walker.h"
#include "graphport/converters/ops/onnx_schemas.h"
#include "graphport/converters/ops/translator.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"

namespace graphport::ops {
namespace {

// No signature declares these, but the vendor's front ends write them and they change the result.
constexpr auto kUndeclaredButMeaningful = std::to_array<std::string_view>(
    {"allowzero", "auto_pad", "need_fusion", "output_shape", "padding"});

[[noreturn]] void RefuseKind(std::string_view name) {
  Refuse("its attribute ", name, " is of the wrong kind");
}

// GE writes an empty list without its kind at times.
template <typename T>
List<T> ListOf(const Attribute& attribute) {
  if (const auto list = attribute.As<absl::Span<const T>>()) return {list->begin(), list->end()};
  if (const auto single = attribute.As<T>()) return {*single};
  if (!IsEmptyOrZero(attribute)) RefuseKind(attribute.name);
  return {};
}

}  // namespace

Op::Op(Translator& translator, OpCall call)
    : Builder(translator),
      call_(std::move(call)),
      inputs_taken_(call_.inputs.size()),
      attributes_read_(call_.attributes.size()),
      outputs_(call_.wanted.size()) {}

Value Op::Optional(size_t index) {
  if (index >= input_count()) return {};
  inputs_taken_[index] = true;
  return call_.inputs[index];
}

Value Op::In(size_t index) {
  const Value value = Optional(index);
  Require(static_cast<bool>(value), "its input ", index, " is missing");
  return value;
}

std::pair<size_t, size_t> Op::RangeOf(std::string_view port) const {
  for (size_t i = 0; i < call_.port_ends.size(); ++i) {
    if (call_.signature->inputs[i].name == port)
      return {i == 0 ? 0 : call_.port_ends[i - 1], call_.port_ends[i]};
  }
  return {input_count(), input_count()};
}

Value Op::Optional(std::string_view port) { return Optional(RangeOf(port).first); }

Value Op::In(std::string_view port) {
  const Value value = Optional(port);
  Require(static_cast<bool>(value), "its input ", port, " is missing");
  return value;
}

Values Op::Inputs(size_t first) {
  Values values;
  for (size_t i = first; i < input_count(); ++i) values.push_back(Optional(i));
  return values;
}

Values Op::Inputs(std::string_view repeated_port) {
  Values values;
  for (auto [i, end] = RangeOf(repeated_port); i < end; ++i) values.push_back(In(i));
  return values;
}

const Attribute* Op::Find(std::string_view name) {
  for (size_t i = 0; i < call_.attributes.size(); ++i) {
    if (call_.attributes[i]->name != name) continue;
    attributes_read_[i] = true;
    return call_.attributes[i];
  }
  return nullptr;
}

const Attribute* Op::DefaultOf(std::string_view name) const {
  if (call_.signature != nullptr) return call_.signature->defaults.Find(name);
  if (call_.schema == nullptr) return nullptr;
  // An attribute that the source's opset lacks has the default that a later one gave it.
  const Attribute* const own = call_.schema->defaults.Find(name);
  const OnnxSchema* const latest =
      own == nullptr ? translator().schemas().Find(type(), kRuleOpset) : nullptr;
  return latest != nullptr ? latest->defaults.Find(name) : own;
}

const Attribute& Op::Read(std::string_view name) {
  if (const Attribute* const attribute = Find(name)) {
    RefuseIfLost(*attribute);
    return *attribute;
  }
  Require(!Has("node_def"), "its attribute ", name,
          " may be in node_def, which is another framework's message");
  const Attribute* const fallback = DefaultOf(name);
  if (fallback == nullptr) Refuse("its attribute ", name, " is missing");
  return *fallback;
}

void Op::Ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) Find(name);
}

int64_t Op::Int(std::string_view name) {
  const Attribute& attribute = Read(name);
  if (const auto number = attribute.As<int64_t>()) return *number;
  if (const auto flag = attribute.As<bool>()) return *flag ? 1 : 0;
  RefuseKind(name);
}

float Op::Float(std::string_view name) {
  const Attribute& attribute = Read(name);
  if (const auto number = attribute.As<float>()) return *number;
  return static_cast<float>(Int(name));
}

std::string_view Op::String(std::string_view name) {
  if (const auto text = Read(name).As<std::string_view>()) return *text;
  RefuseKind(name);
}

Ints Op::IntList(std::string_view name) { return ListOf<int64_t>(Read(name)); }
Floats Op::FloatList(std::string_view name) { return ListOf<float>(Read(name)); }
List<std::string_view> Op::StringList(std::string_view name) {
  return ListOf<std::string_view>(Read(name));
}

List<Ints> Op::IntRowList(std::string_view name) {
  List<Ints> rows;
  for (const IntSpan row : ListOf<IntSpan>(Read(name))) rows.emplace_back(row.begin(), row.end());
  return rows;
}

ElementType Op::Element(std::string_view name) {
  if (const auto element = Read(name).As<ElementType>()) return *element;
  if (call_.schema != nullptr) return onnx_io::ElementTypeOf(Int(name));
  const ge_io::DataType* const type = ge_io::FindByRuntimeNumber(Int(name));
  if (type == nullptr) Refuse("its attribute ", name, " is not a data type");
  return type->element;
}

const Type* Op::OutType(size_t index) const {
  const Type* const type = index < call_.output_types.size() ? call_.output_types[index] : nullptr;
  Require(type != nullptr, "the type of its output ", index, " is not known");
  return type;
}

void Op::Set(size_t index, Value value) {
  if (index < outputs_.size()) outputs_[index] = value.As("");
}

void Op::Return(const Values& values) {
  for (size_t i = 0; i < values.size(); ++i) Set(i, values[i]);
}

void Op::ReturnGe(std::string_view type, const Values& inputs, const Attrs& attributes,
                  std::string_view layout) {
  Types results = call_.output_types;
  while (results.size() > 1 && results.back() == nullptr) results.pop_back();
  if (!layout.empty()) results[0] = WithLayout(OutType(), layout);
  Return(GeN(type, inputs, attributes, results));
}

const Type* Op::InputDescriptor(size_t slot) const {
  return call_.node != nullptr && slot < call_.node->inputs.size() ? call_.node->inputs[slot].type
                                                                   : nullptr;
}

const Type* Op::OutputDescriptor(size_t index) const {
  return call_.node != nullptr && index < call_.node->outputs.size()
             ? call_.node->outputs[index].type
             : nullptr;
}

size_t Op::subgraph_count() const {
  return call_.node != nullptr ? call_.node->subgraphs.size() : 0;
}

size_t Op::SubgraphIndex(std::string_view attribute) {
  if (const auto range = Read(attribute).As<SubgraphRange>()) return range->first;
  RefuseKind(attribute);
}

const Graph& Op::subgraph(size_t index) const {
  Require(index < subgraph_count(), "it lacks a subgraph");
  const Model& model = call_.invocation->model;
  const Subgraph& wanted = call_.node->subgraphs[index];
  // A graph that the node lists twice is only a name the second time.
  for (const Subgraph& own : call_.node->subgraphs) {
    if (own.id == kNoGraph) continue;
    const Graph& graph = model.graph(own.id);
    if (own.id == wanted.id ||
        (wanted.id == kNoGraph && graph.header().name == wanted.missing_name))
      return graph;
  }
  Refuse("one of its subgraphs is not in this file");
}

Values Op::Call(size_t index, const Values& arguments) {
  return CallSubgraph(translator(), call_, subgraph(index), arguments);
}

void Op::ExpandFunction() {
  inputs_taken_.assign(inputs_taken_.size(), true);
  attributes_read_.assign(attributes_read_.size(), true);
  Return(ExpandSchemaFunction(translator(), call_));
}

bool Op::Matters(const Attribute& attribute) const {
  const std::string_view name = attribute.name;
  if (call_.schema != nullptr) {
    if (name == onnx_io::kParallelGroup || name == "consumed_inputs" || name.starts_with("__"))
      return false;
  } else if (call_.signature == nullptr || call_.signature->FindAttribute(name) == nullptr) {
    // Dumps hold dozens of undeclared notes. But the node itself may declare what we do not know.
    const StringSpan declared =
        call_.attributes.Get<StringSpan>("_ir_attr_names").value_or(StringSpan());
    const bool is_meaningful = std::ranges::count(kUndeclaredButMeaningful, name) != 0 ||
                               std::ranges::count(declared, name) != 0;
    return is_meaningful && !IsEmptyOrZero(attribute);
  }
  const Attribute* const fallback = DefaultOf(name);
  return fallback == nullptr || !SameValue(*fallback, attribute);
}

Values Op::Finish() {
  for (size_t i = 0; i < input_count(); ++i) {
    Require(inputs_taken_[i] || !call_.inputs[i], "its input ", i, " is not supported");
  }
  for (size_t i = 0; i < call_.attributes.size(); ++i) {
    const Attribute& attribute = *call_.attributes[i];
    if (attributes_read_[i]) continue;
    RefuseIfLost(attribute);
    if (!Matters(attribute)) continue;
    Refuse("its attribute ", Quote(attribute.name), " = ", ToText(attribute.value),
           " is not supported");
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Require(outputs_[i] || !call_.wanted[i], "its output ", i, " is not supported");
  }
  return std::move(outputs_);
}

}  // namespace graphport::ops
