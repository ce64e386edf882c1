#include "graphport/tools/inspect/diff/summary.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace graphport {
namespace {

using Counts = std::map<std::string, size_t>;

void Rank(const Counts& counts, Tallies& tallies) {
  constexpr size_t kMostKept = 40;
  std::vector<Tally> all;
  all.reserve(counts.size());
  for (const auto& [what, count] : counts) all.push_back({what, count});
  std::ranges::stable_sort(all, std::greater(), &Tally::count);
  const size_t kept = std::min(all.size(), kMostKept);
  tallies.top.assign(all.begin(), all.begin() + static_cast<ptrdiff_t>(kept));
  tallies.omitted = all.size() - kept;
}

// "input 2 shape" is "shape", and "attribute pads" is "pads".
std::string_view TopicOf(const Change& change) {
  if (change.kind == ChangeKind::kEdge) return change.subject[0] == 'c' ? "control edges" : "edges";
  std::string_view topic = change.subject;
  if (absl::ConsumePrefix(&topic, "input ") || absl::ConsumePrefix(&topic, "output "))
    topic.remove_prefix(topic.find(' ') + 1);
  return absl::StripPrefix(topic, "attribute ");
}

std::string PatternOf(const NodeDiff& node, std::string_view result) {
  std::map<std::string_view, size_t> types;
  for (const DiffNode& source : node.before) ++types[source.type];
  const auto format = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first);
    if (entry.second > 1) absl::StrAppend(out, " x", entry.second);
  };
  return absl::StrCat(absl::StrJoin(types, " + ", format), " -> ", result);
}

}  // namespace

DiffSummary Summarize(const DiffReport& report) {
  DiffSummary summary{report.same(), report.nodes_before, report.nodes_after};
  Counts added;
  Counts removed;
  Counts fused;
  Counts changed;
  for (const NodeDiff& node : report.nodes) {
    if (!node.after) {
      ++summary.removed.total;
      ++removed[node.before[0].type];
    } else if (node.status == DiffStatus::kAdded) {
      ++summary.added.total;
      ++added[node.after->type];
    } else if (node.status == DiffStatus::kFused) {
      ++summary.fused.total;
      summary.fused_before += node.before.size();
      ++fused[PatternOf(node, node.after->type)];
    } else {
      ++summary.changed.total;
      std::set<std::string_view> topics;
      for (const Change& change : node.changes) topics.insert(TopicOf(change));
      for (const std::string_view topic : topics) ++changed[std::string(topic)];
      if (std::ranges::count(node.changes, ChangeKind::kName, &Change::kind)) ++summary.renamed;
      if (std::ranges::count(node.changes, ChangeKind::kEdge, &Change::kind)) ++summary.rewired;
    }
  }
  Counts other;
  for (const Change& change : report.model) ++other[absl::StrCat("model ", TopicOf(change))];
  for (const GraphDiff& graph : report.graphs) {
    if (graph.changes.empty()) ++other[absl::StrCat("graph ", NameOf(graph.status))];
    for (const Change& change : graph.changes) ++other[absl::StrCat("graph ", TopicOf(change))];
  }
  for (const auto& [what, count] : other) summary.other.total += count;
  Rank(added, summary.added);
  Rank(removed, summary.removed);
  Rank(fused, summary.fused);
  Rank(changed, summary.changed);
  Rank(other, summary.other);
  return summary;
}

std::string_view NameOf(DiffStatus status) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"same", "added", "removed", "fused", "changed"});
  return kNames[static_cast<size_t>(status)];
}

std::string_view NameOf(ChangeKind kind) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"name", "operator", "edge", "attribute", "type", "shape",
                                       "layout", "weights", "memory", "structure", "problem"});
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace graphport
