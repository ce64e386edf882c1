#include "graphport/passes/cleanup/functions.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_set.h"

namespace graphport {
namespace {

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; !bytes.empty() && shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) break;
  }
  return value;
}

// The IR leaves `NodeProto.overload` among the node's unmodelled fields.
std::string_view OverloadOf(const Node& node) {
  enum : uint8_t { kFixed64 = 1, kBytes = 2, kFixed32 = 5, kVarint = 0, kOverloadTag = 0x42 };
  std::string_view overload;
  for (std::string_view rest = node.rest; !rest.empty();) {
    const uint64_t tag = TakeVarint(rest);
    uint64_t size = 0;
    if (tag % 8 == kVarint) TakeVarint(rest);
    if (tag % 8 == kFixed64) size = sizeof(uint64_t);
    if (tag % 8 == kFixed32) size = sizeof(uint32_t);
    if (tag % 8 == kBytes) size = TakeVarint(rest);
    if (tag == kOverloadTag) overload = rest.substr(0, size);
    rest.remove_prefix(std::min<uint64_t>(size, rest.size()));
  }
  return overload;
}

// A default that is a graph is not imported, so the calls in it cannot be seen.
bool HidesCalls(const Graph& function) {
  return std::ranges::any_of(function.header().attributes, [](const Attribute* attribute) {
    return attribute->As<OpaqueValue>().has_value();
  });
}

}  // namespace

Functions::Functions(const Model& model) : model_(model) {
  for (const GraphId id : model.graphs()) {
    const GraphHeader& header = model.graph(id).header();
    if (header.is_function)
      by_identity_[{DialectOf(header.domain), header.name, header.overload}] = id;
  }
}

const Graph* Functions::CalledBy(const Node& node) const {
  if (by_identity_.empty() || node.role != Role::kOperator || node.family() != Family::kOnnx)
    return nullptr;
  const auto found = by_identity_.find({node.dialect, node.type, OverloadOf(node)});
  return found != by_identity_.end() ? &model_.graph(found->second) : nullptr;
}

Attributes ResolveReferences(Attributes attributes, Attributes given, Attributes defaults,
                             Pool& pool) {
  for (const Attribute* attribute : Attributes(attributes)) {
    const auto reference = attribute->As<AttributeReference>();
    if (!reference) continue;
    const Attribute* const value =
        (given.Has(reference->name) ? given : defaults).Find(reference->name);
    attributes = value != nullptr ? pool.With(attributes, attribute->name, value->value)
                                  : pool.Without(attributes, attribute->name);
  }
  return attributes;
}

bool RemoveUnusedFunctions(Model& model) {
  std::vector<GraphId> pending;
  std::vector<GraphId> unused;
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    if (graph.owner_graph() == kNoGraph)
      (graph.header().is_function ? unused : pending).push_back(id);
  }
  if (unused.empty()) return false;

  const Functions functions(model);
  std::vector<bool> is_reached(model.id_limit());
  absl::flat_hash_set<std::string_view> dialects = {""};
  while (!pending.empty()) {
    const GraphId next = pending.back();
    pending.pop_back();
    if (!model.contains(next) || is_reached[IndexOf(next)]) continue;
    is_reached[IndexOf(next)] = true;
    const Graph& graph = model.graph(next);
    if (graph.header().is_function && HidesCalls(graph)) return false;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      dialects.insert(node.dialect);
      if (const Graph* const function = functions.CalledBy(node)) pending.push_back(function->id());
      for (const Subgraph& subgraph : node.subgraphs) pending.push_back(subgraph.id);
    }
  }

  std::erase_if(unused, [&](GraphId id) { return is_reached[IndexOf(id)]; });
  std::vector<Opset>& imports = model.root().header().opsets;
  for (const GraphId id : unused) {
    const std::string_view domain = model.graph(id).header().domain;
    if (imports.size() > 1 && dialects.insert(DialectOf(domain)).second)
      std::erase_if(imports, [&](const Opset& opset) { return opset.domain == domain; });
    model.EraseGraph(id);
  }
  return !unused.empty();
}

}  // namespace graphport
