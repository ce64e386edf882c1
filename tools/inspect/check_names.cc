#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/inspect/check_parts.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport::checks {
namespace {

void FindRepeatedNodes(const Graph& graph, CheckReport& report) {
  absl::flat_hash_map<std::string_view, NodeId> first_of;
  first_of.reserve(graph.node_count());
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.name.empty()) continue;
    const auto [first, is_new] = first_of.try_emplace(node.name, id);
    if (is_new) continue;
    const std::string message = absl::StrCat(
        "an earlier node (", wording::OperatorName(graph.node(first->second)),
        ") has the same name",
        graph.header().family == Family::kGe ? ", and edges lead only to the last" : "");
    report.faults.push_back({CheckKind::kDuplicateName, FindingAt(graph, id, message)});
  }
}

// GE finds subgraphs by name, and ONNX its functions.
void FindRepeatedGraphs(const Model& model, CheckReport& report) {
  absl::flat_hash_set<std::tuple<bool, std::string_view, std::string_view, std::string_view>> seen;
  for (const GraphId id : model.graphs()) {
    const GraphHeader& header = model.graph(id).header();
    if (header.family == Family::kOnnx && !header.is_function) continue;
    if (seen.emplace(header.is_function, header.domain, header.name, header.overload).second)
      continue;
    const std::string message = absl::StrCat(
        "an earlier ", header.is_function ? "function" : "graph", " has the same name");
    report.faults.push_back(
        {CheckKind::kDuplicateName, FindingAt(model.graph(id), kNoNode, message)});
  }
}

// A subgraph sees the values that its outer graphs define ahead of its owner.
class ShadowFinder {
 public:
  ShadowFinder(const Model& model, CheckReport& report) : model_(model), report_(report) {}

  void Visit(const Graph& graph) {
    std::vector<std::string_view> own;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.role == Role::kCapture) continue;
      for (const GraphId inner : SubgraphsOf(node)) Visit(model_.graph(inner));
      for (const Output& output : node.outputs) {
        if (output.name.empty()) continue;
        const auto [outer, is_new] = visible_.try_emplace(output.name, &graph);
        if (is_new) own.push_back(output.name);
        if (outer->second == &graph) continue;
        const std::string message =
            absl::StrCat(Quote(output.name), " hides the value of that name in the outer graph ",
                         Quote(outer->second->header().name));
        report_.faults.push_back({CheckKind::kShadowedName, FindingAt(graph, id, message)});
      }
    }
    for (const std::string_view name : own) visible_.erase(name);
  }

 private:
  const Model& model_;
  CheckReport& report_;
  absl::flat_hash_map<std::string_view, const Graph*> visible_;
};

}  // namespace

void FindNameClashes(const Model& model, CheckReport& report) {
  const std::vector<GraphId> graphs = model.graphs();
  for (const GraphId id : graphs) FindRepeatedNodes(model.graph(id), report);
  FindRepeatedGraphs(model, report);
  if (graphs.size() == 1 || model.family() != Family::kOnnx || !VerifyNesting(model).empty())
    return;
  for (const GraphId id : graphs) {
    if (model.graph(id).owner_graph() == kNoGraph)
      ShadowFinder(model, report).Visit(model.graph(id));
  }
}

}  // namespace graphport::checks
