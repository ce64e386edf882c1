#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/query/neighbours.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/tools/inspect/check_parts.h"

namespace graphport::checks {
namespace {

using Vertices = std::vector<uint32_t>;
using Successors = std::vector<Vertices>;

constexpr uint32_t kNone = UINT32_MAX;

Vertices PostOrder(const Successors& successors) {
  Vertices order;
  std::vector<bool> is_seen(successors.size());
  std::vector<std::pair<uint32_t, size_t>> stack;
  const auto open = [&](uint32_t vertex) {
    if (!is_seen[vertex]) stack.emplace_back(vertex, 0);
    is_seen[vertex] = true;
  };
  for (uint32_t start = 0; start < successors.size(); ++start) {
    for (open(start); !stack.empty();) {
      auto& [vertex, next] = stack.back();
      if (next < successors[vertex].size()) {
        open(successors[vertex][next++]);
      } else {
        order.push_back(vertex);
        stack.pop_back();
      }
    }
  }
  return order;
}

// For each vertex, one member of its strongly connected component, by Kosaraju's method.
Vertices ComponentsOf(const Successors& successors) {
  Successors predecessors(successors.size());
  for (uint32_t from = 0; from < successors.size(); ++from) {
    for (const uint32_t to : successors[from]) predecessors[to].push_back(from);
  }
  Vertices components(successors.size(), kNone);
  for (Vertices starts = PostOrder(successors); !starts.empty(); starts.pop_back()) {
    for (Vertices stack = {starts.back()}; !stack.empty();) {
      const uint32_t vertex = stack.back();
      stack.pop_back();
      if (components[vertex] != kNone) continue;
      components[vertex] = starts.back();
      stack.insert(stack.end(), predecessors[vertex].begin(), predecessors[vertex].end());
    }
  }
  return components;
}

// `start` must be on a cycle. `parents` is scratch space, all kNone before and after.
Vertices ShortestCycle(const Successors& successors, uint32_t start, Vertices& parents) {
  Vertices queue = {start};
  for (size_t i = 0; parents[start] == kNone; ++i) {
    for (const uint32_t to : successors[queue[i]]) {
      if (parents[to] != kNone) continue;
      parents[to] = queue[i];
      queue.push_back(to);
    }
  }
  Vertices cycle;
  for (uint32_t at = parents[start]; at != start; at = parents[at]) cycle.push_back(at);
  cycle.push_back(start);
  std::ranges::reverse(cycle);
  for (const uint32_t vertex : queue) parents[vertex] = kNone;
  return cycle;
}

struct Cycle {
  Vertices path;
  size_t unlisted = 0;  // Vertices of its component that are on no listed cycle.
};

// A graph can have exponentially many cycles. These cover the vertices that are on one, with a
// limit for each component that keeps the time linear.
std::vector<Cycle> CyclesOf(Successors successors) {
  constexpr size_t kMostPerComponent = 16;
  const Vertices components = ComponentsOf(successors);
  for (uint32_t from = 0; from < successors.size(); ++from) {
    std::erase_if(successors[from],
                  [&](uint32_t to) { return components[to] != components[from]; });
  }
  std::vector<Cycle> cycles;
  std::map<uint32_t, std::vector<size_t>> listed;  // By component.
  std::vector<bool> is_covered(successors.size());
  Vertices parents(successors.size(), kNone);
  for (uint32_t start = 0; start < successors.size(); ++start) {
    if (is_covered[start] || successors[start].empty()) continue;
    std::vector<size_t>& own = listed[components[start]];
    if (own.size() == kMostPerComponent) {
      ++cycles[own.back()].unlisted;
      continue;
    }
    own.push_back(cycles.size());
    cycles.push_back({ShortestCycle(successors, start, parents)});
    for (const uint32_t vertex : cycles.back().path) is_covered[vertex] = true;
  }
  return cycles;
}

std::string UnlistedText(const Cycle& cycle) {
  if (cycle.unlisted == 0) return "";
  return absl::StrCat("; ", cycle.unlisted, " more are on cycles that join this one");
}

void FindNodeCycles(const Graph& graph, CheckReport& report) {
  if (TopologicalOrder(graph).cycle.empty()) return;
  Successors successors(graph.id_limit());
  for (const NodeId id : graph.nodes()) {
    const auto add = [&](NodeId to) { successors[IndexOf(id)].push_back(IndexOf(to)); };
    ForEachSuccessor(graph, id, add, BackEdges::kIgnore);
  }
  for (const Cycle& cycle : CyclesOf(std::move(successors))) {
    std::vector<NodeId> nodes;
    std::vector<std::string> labels;
    for (const uint32_t vertex : cycle.path) {
      labels.push_back(LabelOf(graph, nodes.emplace_back(NodeId{vertex})));
    }
    report.faults.push_back(
        {CheckKind::kCycle,
         FindingAt(graph, nodes.front(), DescribeCycle(graph, nodes) + UnlistedText(cycle)),
         std::move(labels)});
  }
}

// The edges lead from a graph to its subgraphs and to the functions that it calls.
void FindCallCycles(const Model& model, CheckReport& report) {
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, GraphId> functions;
  for (const GraphId id : model.graphs()) {
    const GraphHeader& header = model.graph(id).header();
    if (!header.is_function) continue;
    functions.try_emplace({onnx_io::CanonicalDomain(header.domain), header.name, header.overload},
                          id);
  }
  if (functions.empty()) return;
  Successors successors(model.id_limit());
  ForEachNode(model, [&](const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    if (node.family() != Family::kOnnx || node.role != Role::kOperator) return;
    Vertices& reached = successors[IndexOf(graph.id())];
    for (const GraphId inner : SubgraphsOf(node)) reached.push_back(IndexOf(inner));
    const auto callee = functions.find(
        {node.dialect, node.type, wire::FindField(node.rest, onnx_io::NodeField::kOverload).bytes});
    if (callee != functions.end()) reached.push_back(IndexOf(callee->second));
  });
  for (const Cycle& cycle : CyclesOf(std::move(successors))) {
    std::string message = "the function calls itself: ";
    std::vector<std::string> names;
    for (const uint32_t vertex : cycle.path) {
      absl::StrAppend(
          &message, Quote(names.emplace_back(model.graph(GraphId{vertex}).header().name)), " -> ");
    }
    absl::StrAppend(&message, Quote(names.front()), UnlistedText(cycle));
    report.faults.push_back({CheckKind::kCycle,
                             FindingAt(model.graph(GraphId{cycle.path.front()}), kNoNode, message),
                             std::move(names)});
  }
}

}  // namespace

void FindCycles(const Model& model, CheckReport& report) {
  for (const GraphId id : model.graphs()) FindNodeCycles(model.graph(id), report);
  FindCallCycles(model, report);
}

}  // namespace graphport::checks
