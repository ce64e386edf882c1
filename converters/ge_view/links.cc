#include "graphport/converters/ge_view/links.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/boundary.h"

namespace graphport::ge_view {
namespace {

using onnx_io::TypeDetailField;
using onnx_io::ValueInfoField;
using wire::FindField;

// At level 3 the list of inputs is all that has types.
void TakeInputType(Graph& graph, NodeId id, std::string_view info) {
  const Node& node = graph.node(id);
  if (node.outputs.size() != 1) return;
  const Type& known = *node.outputs[0].type;
  const std::string_view tensor =
      FindField(FindField(info, ValueInfoField::kType).bytes, onnx_io::TypeField::kTensor).bytes;
  const wire::Field shape = FindField(tensor, TypeDetailField::kShape);
  if (known.element != ElementType::kUndefined || known.shape || shape.number == 0) return;
  std::vector<int64_t> sizes;
  for (const wire::Field& dim : wire::Fields(shape.bytes)) {
    if (dim.number != TypeDetailField::kDim) continue;
    const wire::Field size = FindField(dim.bytes, TypeDetailField::kDimValue);
    sizes.push_back(size.number != 0 ? size.AsInt() : Dim::kUnknown);
  }
  const ElementType element =
      onnx_io::ElementTypeOf(FindField(tensor, TypeDetailField::kElement).AsInt());
  graph.SetType(ValueId{id, 0}, IntSpan(sizes) == IntSpan{ge_io::kUnknownRank}
                                    ? graph.pool().TensorType(element, std::nullopt)
                                    : graph.pool().TensorType(element, sizes));
}

// The list names a node but not its output. A NetOutput says which are meant; without one, the
// outputs of a node that has several are a guess, and are marked as that.
void ListOutputs(Graph& graph, const std::vector<NodeId>& nodes) {
  absl::flat_hash_map<NodeId, std::vector<uint32_t>> returned;
  const NodeId list = OutputNodeOf(graph);
  for (const ValueId value : list != kNoNode ? ResultsOf(graph) : std::vector<ValueId>())
    returned[value.node].push_back(value.index);
  absl::flat_hash_map<NodeId, uint32_t> times_listed;
  for (const NodeId id : nodes) {
    const uint32_t turn = times_listed[id]++;
    const std::vector<uint32_t>& known = returned[id];
    const size_t count = graph.node(id).outputs.size();
    graph.header().listed_outputs.push_back(
        {id, turn < known.size() ? known[turn] : (turn < count ? turn : 0)});
    if (list == kNoNode && count > 1) graph.SetAttribute(id, ops::kGuessedResultLabel, true);
  }
}

void RestoreLists(const ListedNodes& lists, Graph& graph, Findings& findings) {
  if (lists.inputs.empty() && lists.outputs.empty()) return;
  absl::flat_hash_map<std::string_view, NodeId> by_name;
  by_name.reserve(graph.node_count());
  for (const NodeId id : graph.nodes()) by_name[graph.node(id).name] = id;
  const auto find = [&](const std::string& what, std::string_view info) {
    const std::string_view name = FindField(info, ValueInfoField::kName).bytes;
    if (const auto found = by_name.find(name); found != by_name.end()) return found->second;
    findings.push_back(
        FindingAt(graph, kNoNode, what + Quote(name) + " names no node of this graph"));
    return kNoNode;
  };
  for (const std::string& info : lists.inputs) {
    const NodeId id = find("graph input ", info);
    if (id == kNoNode) continue;
    graph.header().listed_inputs.push_back(id);
    TakeInputType(graph, id, info);
  }
  std::vector<NodeId> outputs;
  for (const std::string& info : lists.outputs) {
    if (const NodeId id = find("graph output ", info); id != kNoNode) outputs.push_back(id);
  }
  ListOutputs(graph, outputs);
}

// The link is certain only if there is one subgraph, and one node that needs just one.
void AttachOnlySubgraph(Model& model) {
  constexpr auto kWithOne =
      std::to_array<std::string_view>({"PartitionedCall", "StatefulPartitionedCall", "For"});
  const std::vector<GraphId> graphs = model.graphs();
  if (graphs.size() != 2) return;
  std::vector<NodeId> owners = model.root().nodes();
  std::erase_if(owners, [&](NodeId id) {
    return std::ranges::count(kWithOne, model.root().node(id).type) == 0;
  });
  if (owners.size() == 1) model.SetSubgraphs(model.root(), owners[0], {Subgraph{graphs[1]}});
}

}  // namespace

void RestoreLinks(const std::vector<ListedNodes>& lists, Model& model, Findings& findings) {
  const std::vector<GraphId> graphs = model.graphs();
  for (size_t i = 0; i < graphs.size(); ++i)
    RestoreLists(lists[i], model.graph(graphs[i]), findings);
  AttachOnlySubgraph(model);
}

}  // namespace graphport::ge_view
