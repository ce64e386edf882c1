#include "graphport/converters/ops/ge_emitter.h"

#include <algorithm>
#include <array>

#include "absl/container/inlined_vector.h"
#include "graphport/converters/ops/ge_conformance.h"

namespace graphport::ops {
namespace {

using Arity = GeSignature::Arity;

// The vendor's own converter writes these beside the declared attributes.
constexpr auto kUndeclaredAttributes =
    std::to_array<std::string_view>({"allowzero", "auto_pad", "need_fusion", "output_shape"});

}  // namespace

Attributes GeEmitter::PortNames(const GeSignature& signature, size_t input_count,
                                size_t output_count) {
  const auto found = port_names_.find({&signature, input_count, output_count});
  if (found != port_names_.end()) return found->second;
  return port_names_[{&signature, input_count, output_count}] =
             PortMapsOf(signature, input_count, output_count, output_.pool());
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
