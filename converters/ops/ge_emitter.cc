#include "graphport/converters/ops/ge_emitter.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/container/inlined_vector.h"
#include "graphport/converters/ge/data_types.h"

namespace graphport::ops {
namespace {

using Arity = GeSignature::Arity;
using Ports = std::vector<GeSignature::Port>;

// The vendor's own converter writes these beside the declared attributes.
constexpr auto kUndeclaredAttributes =
    std::to_array<std::string_view>({"allowzero", "auto_pad", "need_fusion", "output_shape"});

size_t FixedCount(const Ports& ports) {
  return ports.size() - std::ranges::count(ports, Arity::kRepeated, &GeSignature::Port::arity);
}

// The first repeated port takes all the slots that the others leave.
std::vector<std::pair<std::string, Arity>> SlotsOf(const Ports& ports, size_t count,
                                                   std::string_view type) {
  std::vector<std::pair<std::string, Arity>> slots;
  size_t spare = count - std::min(count, FixedCount(ports));
  for (const auto& [name, arity] : ports) {
    if (arity != Arity::kRepeated) slots.emplace_back(name, arity);
    for (size_t i = 0; arity == Arity::kRepeated && spare > 0; --spare)
      slots.emplace_back(absl::StrCat(name, i++), arity);
  }
  Require(slots.size() == count, "GE's ", type, " does not have ", count, " such ports");
  return slots;
}

void AddNameMap(std::string_view prefix, const std::vector<std::pair<std::string, Arity>>& slots,
                Pool& pool, std::vector<const Attribute*>& attributes) {
  if (slots.empty()) return;
  std::vector<int64_t> order(slots.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = static_cast<int64_t>(i);
  std::ranges::sort(order, {}, [&](int64_t i) { return std::string_view(slots[i].first); });
  std::vector<std::string_view> names;
  names.reserve(order.size());
  for (const int64_t i : order) names.emplace_back(slots[i].first);
  attributes.push_back(pool.NewAttribute(absl::StrCat(prefix, "_key"), StringSpan(names)));
  attributes.push_back(pool.NewAttribute(absl::StrCat(prefix, "_value"), IntSpan(order)));
}

std::optional<AttributeValue> InKind(const Attribute& given, std::string_view kind) {
  const auto number = given.As<int64_t>();
  const auto element = given.As<ElementType>();
  const ge_io::DataType* const dtype = element ? ge_io::FindDataType(*element) : nullptr;
  if (element && dtype == nullptr) Refuse("GE has no type ", NameOf(*element));
  if (kind == "int" && dtype != nullptr) return int64_t{dtype->runtime};
  if (kind == "bool" && number) return *number != 0;
  if (kind == "float" && number) return static_cast<float>(*number);
  const bool matches =
      (kind == "int" && number) || (kind == "bool" && given.As<bool>()) ||
      (kind == "type" && element) || (kind == "float" && given.As<float>()) ||
      (kind == "string" && given.As<std::string_view>()) ||
      (kind == "ints" && given.As<IntSpan>()) || (kind == "floats" && given.As<FloatSpan>()) ||
      (kind == "strings" && given.As<StringSpan>()) || (kind == "rows" && given.As<IntRows>()) ||
      (kind == "bools" && given.As<BoolSpan>()) ||
      (kind == "types" && given.As<ElementTypeSpan>()) ||
      (kind == "tensor" && given.As<const Tensor*>());
  return matches ? std::optional(given.value) : std::nullopt;
}

}  // namespace

Attributes GeEmitter::PortNames(const GeSignature& signature, size_t input_count,
                                size_t output_count) {
  const auto found = port_names_.find({&signature, input_count, output_count});
  if (found != port_names_.end()) return found->second;
  Pool& pool = output_.pool();
  const auto inputs = SlotsOf(signature.inputs, input_count, signature.type);
  std::vector<const Attribute*> attributes;
  AddNameMap("_input_name", inputs, pool, attributes);
  std::vector<std::string_view> optional;
  for (const auto& [name, arity] : inputs) {
    if (arity == Arity::kOptional) optional.emplace_back(name);
  }
  if (!optional.empty())
    attributes.push_back(pool.NewAttribute("_opt_input", StringSpan(optional)));
  AddNameMap("_output_name", SlotsOf(signature.outputs, output_count, signature.type), pool,
             attributes);
  return port_names_[{&signature, input_count, output_count}] = pool.NewAttributes(attributes);
}

NodeId GeEmitter::Add(std::string_view type, Values inputs, Attributes attributes,
                      const Types& outputs) {
  const GeSignature* const signature = signatures_.Find(type);
  if (signature == nullptr) Refuse("GE has no operator ", type);
  const bool is_fixed = FixedCount(signature->inputs) == signature->inputs.size();
  if (is_fixed) {
    while (inputs.size() > signature->inputs.size() && !inputs.back()) inputs.pop_back();
    inputs.resize(std::max(inputs.size(), signature->inputs.size()));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_optional =
        is_fixed ? i < signature->inputs.size() && signature->inputs[i].arity == Arity::kOptional
                 : std::ranges::count(signature->inputs, Arity::kOptional,
                                      &GeSignature::Port::arity) != 0;
    Require(inputs[i] || is_optional, "GE's ", type, " needs its input ", i);
  }
  const Attributes ports = PortNames(*signature, inputs.size(), outputs.size());
  absl::InlinedVector<const Attribute*, 24> all(ports.begin(), ports.end());
  for (const Attribute* given : attributes) {
    const GeSignature::DeclaredAttribute* const declared = signature->FindAttribute(given->name);
    Require(declared != nullptr || std::ranges::count(kUndeclaredAttributes, given->name) != 0,
            "GE's ", type, " has no attribute ", given->name);
    const std::optional<AttributeValue> value =
        declared != nullptr ? InKind(*given, declared->kind) : given->value;
    if (!value) Refuse("GE's ", type, " takes another kind of ", given->name);
    all.push_back(value->index() == given->value.index()
                      ? given
                      : output_.pool().New(Attribute{given->name, *value}));
  }
  // Defaults are written out, because releases of GE disagree on some.
  for (const GeSignature::DeclaredAttribute& declared : signature->attributes) {
    if (attributes.Has(declared.name)) continue;
    Require(!declared.is_required, "GE's ", type, " needs the attribute ", declared.name);
    const Attribute* const fallback = signature->defaults.Find(declared.name);
    if (!fallback->As<OpaqueValue>()) all.push_back(fallback);
  }
  std::ranges::sort(all, {}, &Attribute::name);
  return output_.AddNode(type, inputs, output_.pool().NewAttributes(all), outputs);
}

void GeEmitter::FinishBoundary(Graph& graph) {
  static const GeSignature net_output{.type = "NetOutput",
                                      .inputs = {{"__input", Arity::kRepeated}}};
  Pool& pool = output_.pool();
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role == Role::kOperator || node.family() != Family::kGe) continue;
    const GeSignature& signature =
        node.role == Role::kOutput ? net_output : *signatures_.Find(node.type);
    const Attributes ports = PortNames(signature, node.inputs.size(), node.outputs.size());
    absl::InlinedVector<const Attribute*, 8> all(ports.begin(), ports.end());
    all.insert(all.end(), node.attributes.begin(), node.attributes.end());
    std::ranges::sort(all, {}, &Attribute::name);
    graph.SetAttributes(id, pool.NewAttributes(all));
  }
  int64_t index = 0;
  for (const NodeId id : graph.header().listed_inputs) graph.SetAttribute(id, "index", index++);
}

}  // namespace graphport::ops
