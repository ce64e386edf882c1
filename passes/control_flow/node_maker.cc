#include "graphport/passes/control_flow/node_maker.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphport/ir/boundary.h"

namespace graphport::control_flow {
namespace {

// A name that ends in '*' is numbered, and takes the remaining slots.
struct Ports {
  std::string_view type;
  std::string_view inputs = "x";
  std::string_view outputs = "y";
};

constexpr auto kPorts = std::to_array<Ports>({
    {"Add", "x1 x2"},
    {"Equal", "x1 x2"},
    {"GatherV2", "x indices axis"},
    {"Greater", "x1 x2"},
    {"If", "cond input*", "output*"},
    {"LogicalAnd", "x1 x2"},
    {"LogicalOr", "x1 x2"},
    {"Merge", "x*", "y value_index"},
    {"NetOutput", "__input*"},
    {"PartitionedCall", "args*", "output*"},
    {"ReduceAny", "x axes"},
    {"Reshape", "x shape"},
    {"Sub", "x1 x2"},
    {"Switch", "data pred", "output_false output_true"},
    {"While", "input*", "output*"},
});

void AddNameMap(std::string_view prefix, std::string_view ports, size_t count, Pool& pool,
                std::vector<const Attribute*>& attributes) {
  if (count == 0) return;
  const std::vector<std::string_view> declared = absl::StrSplit(ports, ' ');
  std::vector<std::pair<std::string, int64_t>> entries;
  for (size_t slot = 0; slot < count; ++slot) {
    const size_t port = std::min(slot, declared.size() - 1);
    std::string_view name = declared[port];
    const bool is_numbered = absl::ConsumeSuffix(&name, "*");
    entries.emplace_back(is_numbered ? absl::StrCat(name, slot - port) : std::string(name), slot);
  }
  std::ranges::sort(entries);
  std::vector<std::string_view> names;
  std::vector<int64_t> slots;
  for (const auto& [name, slot] : entries) {
    names.emplace_back(name);
    slots.push_back(slot);
  }
  attributes.push_back(pool.NewAttribute(absl::StrCat(prefix, "_key"), StringSpan(names)));
  attributes.push_back(pool.NewAttribute(absl::StrCat(prefix, "_value"), IntSpan(slots)));
}

}  // namespace

Attributes NodeMaker::PortNames(std::string_view type, size_t input_count, size_t output_count) {
  const auto [found, is_new] = port_names_.try_emplace({type, input_count, output_count});
  if (!is_new) return found->second;
  const auto* const listed = std::ranges::find(kPorts, type, &Ports::type);
  const Ports ports = listed != kPorts.end() ? *listed : Ports();
  std::vector<const Attribute*> attributes;
  AddNameMap("_input_name", ports.inputs, input_count, pool_, attributes);
  AddNameMap("_output_name", ports.outputs, output_count, pool_, attributes);
  return found->second = pool_.NewAttributes(attributes);
}

NodeId NodeMaker::Add(Graph& graph, std::string_view type, std::string_view name,
                      absl::Span<const ValueId> inputs, absl::Span<const Type* const> outputs) {
  const NodeId id = graph.AddNode({.dialect = kGeDialect, .type = type, .name = name});
  SetPorts(graph, id, inputs, outputs);
  return id;
}

void NodeMaker::SetPorts(Graph& graph, NodeId id, absl::Span<const ValueId> inputs,
                         absl::Span<const Type* const> outputs) {
  graph.ResizeInputs(id, inputs.size());
  graph.ResizeOutputs(id, outputs.size());
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    graph.Connect(inputs[i], {id, i});
    graph.SetType(SlotId{id, i}, graph.output(inputs[i]).type);
  }
  for (uint32_t i = 0; i < outputs.size(); ++i) graph.SetType(ValueId{id, i}, outputs[i]);
  graph.SetAttributes(id, PortNames(graph.node(id).type, inputs.size(), outputs.size()));
}

ValueId NodeMaker::Constant(Graph& graph, std::string_view name, int32_t value, bool is_list) {
  const Type* const type = Descriptor(ElementType::kInt32, is_list ? IntSpan{1} : IntSpan());
  const ValueId constant = Compute(graph, "Const", name, {}, type);
  const std::string_view bytes = EncodeNumbers(IntSpan{value}, type->element, pool_).value_or("");
  graph.SetAttribute(constant.node, kValue, pool_.NewTensor(type, Payload::Dense(bytes)));
  return constant;
}

const Type* NodeMaker::Descriptor(ElementType element, IntSpan sizes) {
  const Type*& descriptor = descriptors_[{element, {sizes.begin(), sizes.end()}}];
  if (descriptor != nullptr) return descriptor;
  Type type = *pool_.TensorType(element, sizes);
  type.layout = "ND";
  type.attributes = pool_.NewAttributes({pool_.NewAttribute("origin_format", type.layout),
                                         pool_.NewAttribute("origin_shape", sizes),
                                         pool_.NewAttribute("origin_shape_initialized", true)});
  return descriptor = pool_.Intern(type);
}

const Type* NodeMaker::BoundTo(const Type* type, int64_t output) {
  const Type*& bound = bound_types_[{type, output}];
  if (bound != nullptr) return bound;
  Type copy = type != nullptr ? *type : Type();
  copy.attributes = pool_.With(copy.attributes, kParentIndex, output);
  return bound = pool_.Intern(copy);
}

}  // namespace graphport::control_flow
