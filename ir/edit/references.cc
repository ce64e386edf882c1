#include "graphport/ir/edit/references.h"

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "graphport/ir/names.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport {
namespace {

// What a reference should say now; nothing if it should go.
using Resolver = absl::FunctionRef<std::optional<std::string_view>(std::string_view)>;

auto ResolverFor(const NameChanges& changes) {
  return [&changes](std::string_view name) -> std::optional<std::string_view> {
    const auto found = changes.find(name);
    return found != changes.end() && !name.empty() ? found->second : name;
  };
}

// Nothing if the attributes stay as they are.
std::optional<Attributes> Updated(Pool& pool, Attributes attributes, std::string_view reference,
                                  Resolver resolve) {
  const auto former = attributes.Get<std::string_view>(reference);
  const auto present = former ? resolve(*former) : former;
  if (present == former) return std::nullopt;
  return present ? pool.With(attributes, reference, *present) : pool.Without(attributes, reference);
}

void UpdateNode(Graph& graph, NodeId id, std::string_view reference, Resolver resolve) {
  if (const auto attributes = Updated(graph.pool(), graph.node(id).attributes, reference, resolve))
    graph.SetAttributes(id, *attributes);
}

template <typename Port>
void UpdatePorts(Graph& graph, NodeId id, absl::Span<Port> ports, Resolver resolve) {
  for (uint32_t i = 0; i < ports.size(); ++i) {
    if (ports[i].type == nullptr) continue;
    Type type = *ports[i].type;
    const auto attributes = Updated(graph.pool(), type.attributes, kSourceVariable, resolve);
    if (!attributes) continue;
    type.attributes = *attributes;
    graph.SetType(PortId<Port>{id, i}, graph.pool().Intern(type));
  }
}

void UpdateSourceVariables(Graph& graph, NodeId id, Resolver resolve) {
  UpdateNode(graph, id, kSourceVariable, resolve);
  UpdatePorts(graph, id, graph.node(id).inputs, resolve);
  UpdatePorts(graph, id, graph.node(id).outputs, resolve);
}

// A loop's link never leaves its graph, but a subgraph may write to an outer variable.
void UpdateSubgraphs(Model& model, const Graph& graph, Resolver resolve) {
  for (const NodeId owner : graph.nodes()) {
    for (const GraphId below : SubgraphsOf(graph.node(owner))) {
      Graph& subgraph = model.graph(below);
      const std::vector<NodeId> nodes = subgraph.nodes();
      absl::flat_hash_set<std::string_view> own(nodes.size());
      for (const NodeId id : nodes) own.insert(subgraph.node(id).name);
      const auto resolve_outer = [&](std::string_view name) -> std::optional<std::string_view> {
        return own.contains(name) ? name : resolve(name);
      };
      for (const NodeId id : nodes) UpdateSourceVariables(subgraph, id, resolve_outer);
      UpdateSubgraphs(model, subgraph, resolve_outer);
    }
  }
}

NameChanges RenameInGraph(Graph& graph, absl::Span<const NewName> names) {
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<std::optional<std::string_view>> wanted(graph.id_limit());
  for (const auto& [id, name] : names) wanted[IndexOf(id)] = name;
  NameSet taken(graph.pool(), nodes.size());
  for (const NodeId id : nodes) {
    if (!wanted[IndexOf(id)]) taken.Claim(graph.node(id).name);
  }
  NameChanges changes(names.size());
  for (const NodeId id : nodes) {
    const std::string_view former = graph.node(id).name;
    if (const std::optional<std::string_view> name = wanted[IndexOf(id)]) {
      graph.Rename(id, taken.Fresh(*name));
      changes[former] = graph.node(id).name;
    } else {
      changes.erase(former);  // Of nodes that share a name, a reference means the last.
    }
  }
  UpdateReferences(graph, nodes, changes);
  return changes;
}

}  // namespace

void UpdateReferences(Graph& graph, absl::Span<const NodeId> nodes, const NameChanges& changes) {
  if (changes.empty()) return;
  const auto resolve = ResolverFor(changes);
  for (const NodeId id : nodes) {
    UpdateNode(graph, id, kNextIterationNode, resolve);
    UpdateSourceVariables(graph, id, resolve);
  }
}

void RenameNodes(Model& model, Graph& graph, absl::Span<const NewName> names) {
  const NameChanges changes = RenameInGraph(graph, names);
  UpdateSubgraphs(model, graph, ResolverFor(changes));
}

void RenameWithReferences(Graph& graph, NodeId id, std::string_view name) {
  RenameInGraph(graph, {{id, name}});
}

void EraseNodes(Model& model, Graph& graph, absl::Span<const NodeId> nodes) {
  NameChanges changes(nodes.size());
  for (const NodeId id : nodes) {
    if (!graph.contains(id)) continue;
    changes[graph.node(id).name] = std::nullopt;
    model.EraseNode(graph, id);
  }
  const std::vector<NodeId> remaining = graph.nodes();
  for (const NodeId id : remaining) changes.erase(graph.node(id).name);
  UpdateReferences(graph, remaining, changes);
  UpdateSubgraphs(model, graph, ResolverFor(changes));
}

}  // namespace graphport
