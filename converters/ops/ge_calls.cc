#include "graphport/converters/ops/ge_calls.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/numbers.h"
#include "graphport/converters/ops/attribute_values.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/text_form.h"

namespace graphport::ops {
namespace {

using Arity = GeSignature::Arity;
using Ports = std::vector<GeSignature::Port>;

// The port that a slot's name stands for, and its place in a repeated one.
std::optional<std::pair<size_t, size_t>> PortNamed(const Ports& ports, std::string_view name) {
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].arity != Arity::kRepeated && name == ports[i].name) return std::pair(i, size_t{0});
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    size_t place = 0;
    if (ports[i].arity == Arity::kRepeated && name.starts_with(ports[i].name) &&
        absl::SimpleAtoi(name.substr(ports[i].name.size()), &place)) {
      return std::pair(i, place);
    }
  }
  return std::nullopt;
}

// Nothing unless every connected slot has the name of a port of its own.
std::optional<std::vector<Values>> ByName(const Values& slots, const Ports& ports,
                                          Attributes attributes) {
  const bool is_old = !attributes.Has("_input_name_key");
  const auto names = attributes.Get<StringSpan>(is_old ? "_input_name_idx_key" : "_input_name_key");
  const auto indices =
      attributes.Get<IntSpan>(is_old ? "_input_name_idx_value" : "_input_name_value");
  if (!names || !indices || names->size() != indices->size()) return std::nullopt;
  std::map<std::pair<size_t, size_t>, Value> placed;
  std::vector<bool> is_placed(slots.size());
  for (size_t i = 0; i < names->size(); ++i) {
    const auto slot = static_cast<size_t>((*indices)[i]);
    if (slot >= slots.size() || !slots[slot]) continue;
    const auto port = PortNamed(ports, (*names)[i]);
    if (!port || is_placed[slot] || !placed.emplace(*port, slots[slot]).second) return std::nullopt;
    is_placed[slot] = true;
  }
  if (placed.size() != std::ranges::count_if(slots, [](const Value& value) { return !!value; }))
    return std::nullopt;
  std::vector<Values> values(ports.size());
  for (const auto& [port, value] : placed) {
    if (port.second != values[port.first].size()) return std::nullopt;
    values[port.first].push_back(value);
  }
  return values;
}

std::vector<Values> ByPosition(const Values& slots, const Ports& ports) {
  const size_t repeated = std::ranges::count(ports, Arity::kRepeated, &GeSignature::Port::arity);
  const size_t required = std::ranges::count(ports, Arity::kRequired, &GeSignature::Port::arity);
  // With optional ports as well, or several repeated ones, only one value each is unambiguous.
  const bool is_simple = repeated == 1 && repeated + required == ports.size();
  Require(repeated == 0 || is_simple || slots.size() <= ports.size(),
          "it has no port names to tell its inputs apart");
  std::vector<Values> values(ports.size() + 1);
  size_t next = 0;
  for (size_t i = 0; i < ports.size(); ++i) {
    const size_t count = ports[i].arity == Arity::kRepeated && is_simple
                             ? slots.size() - std::min(required, slots.size())
                             : 1;
    for (size_t k = 0; k < count && next < slots.size(); ++k) values[i].push_back(slots[next++]);
  }
  values.back().assign(slots.begin() + static_cast<ptrdiff_t>(next), slots.end());
  return values;
}

}  // namespace

void AssignPorts(const Values& slots, OpCall& call) {
  if (call.signature == nullptr) {
    call.inputs = slots;
    return;
  }
  const Ports& ports = call.signature->inputs;
  std::optional<std::vector<Values>> values = ByName(slots, ports, call.attributes);
  if (!values) values = ByPosition(slots, ports);
  for (size_t i = 0; i < values->size(); ++i) {
    Values& own = (*values)[i];
    if (i < ports.size() && ports[i].arity != Arity::kRepeated) own.resize(1);
    call.inputs.insert(call.inputs.end(), own.begin(), own.end());
    if (i < ports.size()) call.port_ends.push_back(call.inputs.size());
  }
}

void RefuseIfFused(const Node& node) {
  const auto is_set = [&](std::string_view name) {
    const Attribute* const attribute = node.attributes.Find(name);
    return attribute != nullptr && !IsEmptyOrZero(*attribute);
  };
  // The compiler gives a negative scope to a kernel of one operator.
  const bool is_alone = node.attributes.Get<int64_t>("fusion_scope").value_or(0) < 0;
  const bool is_fused =
      (node.attributes.Has("fusion_scope") && !is_alone) || is_set("_is_fusion_op") ||
      is_set("_is_compiled_fusion_op") ||
      node.attributes.Get<StringSpan>("_datadump_original_op_names").value_or(StringSpan()).size() >
          1;
  Require(!is_fused,
          "kernel fusion has merged other operators into it, and the file does not say how; use a "
          "dump of an earlier stage, such as PreRunBegin");
}

const Type* HintFrom(const Type* descriptor, GeDescriptors& descriptors, Pool& pool) {
  if (descriptor == nullptr || descriptor->element == ElementType::kUndefined) return nullptr;
  const Type* const type = descriptors.LogicalType(*descriptor);
  return type->shape && type->shape->empty() ? pool.TensorType(type->element, std::nullopt) : type;
}

void CheckAgainstDescriptor(Value value, const Type* descriptor, GeDescriptors& descriptors) {
  if (descriptor == nullptr || !value.type()->is_tensor()) return;
  const Type& described = *descriptors.LogicalType(*descriptor);
  if (!described.shape || described.shape->empty() || ShapesAgree(described, *value.type())) return;
  // The compiler widens short shapes with ones, and GE does not tell [1] from a scalar.
  const auto origin = descriptor->attributes.Get<IntSpan>("origin_shape");
  if (value.is_static() &&
      (origin == IntSpan(value.sizes()) || (ElementCount(described) == 1 && value.rank() == 0)))
    return;
  Refuse("its descriptor says ", ToText(&described), " where its meaning gives ",
         ToText(value.type()));
}

}  // namespace graphport::ops
