#include "graphport/tools/inspect/diff/diff.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/ir/boundary.h"
#include "graphport/tools/inspect/diff/comparison.h"
#include "graphport/tools/inspect/diff/matching.h"
#include "graphport/tools/inspect/diff/stand_ins.h"

namespace graphport {
namespace diffing {
namespace {

DiffNode Describe(const Outline& outline, Item item) {
  const Graph& graph = outline.graph(item);
  const bool is_root = graph.id() == outline.model().root().id();
  return {graph.id(), outline.id(item), is_root ? "" : NameOf(graph), NameOf(outline, item),
          std::string(outline.node(item).type)};
}

template <typename T>
std::vector<std::vector<T>> NodeTable(const Model& model) {
  std::vector<std::vector<T>> table(model.id_limit());
  for (const GraphId id : model.graphs()) table[IndexOf(id)].resize(model.graph(id).id_limit());
  return table;
}

void ReportGraphs(const Pairing& pairing, Comparison& comparison, DiffReport& report) {
  const Model& a = pairing.outline(kA).model();
  const Model& b = pairing.outline(kB).model();
  for (const GraphId id : a.graphs()) {
    if (pairing.partner(kA, id) == kNoGraph)
      report.graphs.push_back({DiffStatus::kRemoved, NameOf(a.graph(id))});
  }
  for (const GraphId id : b.graphs()) {
    const Graph& graph = b.graph(id);
    const GraphId partner = pairing.partner(kB, id);
    if (partner == kNoGraph) {
      report.graphs.push_back({DiffStatus::kAdded, NameOf(graph)});
    } else if (auto changes = comparison.OfGraphs(a.graph(partner), graph); !changes.empty()) {
      report.graphs.push_back({DiffStatus::kChanged, NameOf(graph), std::move(changes)});
    }
  }
}

void ReportNodes(const Pairing& pairing, Comparison& comparison, DiffReport& report) {
  const Outline& a = pairing.outline(kA);
  const Outline& b = pairing.outline(kB);
  report.successors = NodeTable<NodePlace>(a.model());
  report.statuses = NodeTable<DiffStatus>(b.model());
  absl::flat_hash_map<Item, std::vector<DiffNode>> fused;
  for (const Item item : a.items()) {
    const Item successor = pairing.successor(item);
    if (successor == kNoItem) {
      report.nodes.push_back({DiffStatus::kRemoved, {Describe(a, item)}});
      continue;
    }
    report.successors[IndexOf(a.graph(item).id())][IndexOf(a.id(item))] = {b.graph(successor).id(),
                                                                           b.id(successor)};
    if (pairing.is_fusion(successor)) fused[successor].push_back(Describe(a, item));
  }
  for (const Item item : b.items()) {
    const Item partner = pairing.partner(kB, item);
    NodeDiff node;
    if (partner != kNoItem) node.changes = comparison.OfNodes(partner, item);
    if (pairing.is_fusion(item)) {
      node.status = DiffStatus::kFused;
      node.before = std::move(fused[item]);
    } else if (partner == kNoItem) {
      node.status = DiffStatus::kAdded;
    } else if (node.changes.empty()) {
      continue;
    } else {
      node.before.push_back(Describe(a, partner));
    }
    node.after = Describe(b, item);
    report.statuses[IndexOf(b.graph(item).id())][IndexOf(b.id(item))] = node.status;
    report.nodes.push_back(std::move(node));
  }
  std::ranges::stable_sort(report.nodes, {}, &NodeDiff::status);
}

void NoteAbsentWeights(const Pairing& pairing, DiffReport& report) {
  const auto is_absent = [](const Node& node) {
    const auto tensor = node.attributes.Get<const Tensor*>(kValue).value_or(ConstantOf(node));
    if (tensor != nullptr) return tensor->payload.absent();
    return node.role == Role::kConstant && node.family() == Family::kGe;
  };
  size_t count = 0;
  for (const Item item : pairing.outline(kB).items()) {
    const Node& node = pairing.outline(kB).node(item);
    const Item partner = pairing.partner(kB, item);
    if (partner == kNoItem || !is_absent(node) || !is_absent(pairing.outline(kA).node(partner)))
      continue;
    ++count;
    const auto locates = [&](const Attribute* attribute) {
      return LocatesWeights(node, attribute->name) &&
             !attribute->As<std::string_view>().value_or("").empty();
    };
    // Only a missing file leaves an ONNX tensor without values.
    if (node.family() == Family::kOnnx || std::ranges::any_of(node.attributes, locates))
      ++report.unread_weights;
  }
  if (count != 0) {
    report.notes.push_back(absl::StrCat("neither model has the values of ", count,
                                        count == 1 ? " constant" : " constants"));
  }
}

}  // namespace

DiffReport DiffAsTheyAre(const Model& a, const Model& b, const DiffOptions& options) {
  Both<std::optional<Outline>> outlines;
  ParallelFor(2, [&](size_t side, int) { outlines[side].emplace(side == kA ? a : b, options); });
  const Pairing pairing = Match(*outlines[kA], *outlines[kB]);
  Comparison comparison(*outlines[kA], *outlines[kB], pairing, options.all);
  DiffReport report{.model = comparison.OfModels(),
                    .nodes_before = outlines[kA]->items().size(),
                    .nodes_after = outlines[kB]->items().size()};
  ReportGraphs(pairing, comparison, report);
  ReportNodes(pairing, comparison, report);
  NoteAbsentWeights(pairing, report);
  return report;
}

}  // namespace diffing

DiffReport Diff(const Model& a, const Model& b, const DiffOptions& options) {
  return a.family() == b.family() ? diffing::DiffAsTheyAre(a, b, options)
                                  : diffing::DiffAcrossFamilies(a, b, diffing::kA, options);
}

}  // namespace graphport
