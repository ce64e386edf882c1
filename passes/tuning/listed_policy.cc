#include <algorithm>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graphport/ir/finding.h"
#include "graphport/passes/tuning/policies.h"

namespace graphport::tuning {
namespace {

struct PartList {
  std::vector<std::string_view> labels;  // In the order of their first lines.
  absl::flat_hash_map<std::string_view, uint32_t> label_of_node;
};

absl::StatusOr<PartList> Parse(std::string_view text, const Graph& graph) {
  absl::flat_hash_set<std::string> names;
  for (const NodeId id : graph.nodes()) names.insert(LabelOf(graph, id));
  PartList list;
  absl::flat_hash_map<std::string_view, uint32_t> labels;
  int number = 0;
  for (std::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    const auto error = [&](const auto&... cause) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, " of the assignment: ", cause...));
    };
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t gap = line.find_last_of(" \t");
    if (gap == std::string_view::npos) return error("it needs a node's name and a part");
    const std::string_view name = absl::StripAsciiWhitespace(line.substr(0, gap));
    if (!names.contains(name)) return error("the root graph has no node ", Quote(name));
    const auto [label, is_new] = labels.try_emplace(line.substr(gap + 1), labels.size());
    if (is_new) list.labels.push_back(label->first);
    if (list.label_of_node.try_emplace(name, label->second).first->second != label->second) {
      return error(Quote(name), " is already in another part");
    }
  }
  return list;
}

absl::StatusOr<uint32_t> LabelOfUnit(const Graph& graph, const std::vector<NodeId>& members,
                                     const PartList& list) {
  std::optional<uint32_t> label;
  for (const NodeId id : members) {
    const auto found = list.label_of_node.find(LabelOf(graph, id));
    if (found == list.label_of_node.end()) continue;
    if (label.value_or(found->second) != found->second) {
      return ErrorAt(
          graph, id,
          "the assignment cuts the loop that it is in, or a value whose type is not known");
    }
    label = found->second;
  }
  if (!label) return ErrorAt(graph, members.front(), "the assignment does not list it");
  return *label;
}

absl::StatusOr<Assignment> Assign(const Graph& graph, const Units& units, const PartList& list) {
  Assignment assignment;
  std::vector<std::set<uint32_t>> readers(list.labels.size());
  std::vector<size_t> waiting(list.labels.size());
  std::set<uint32_t> used;
  for (uint32_t unit = 0; unit < units.members.size(); ++unit) {
    ABSL_ASSIGN_OR_RETURN(const uint32_t label, LabelOfUnit(graph, units.members[unit], list));
    assignment.part_of_unit.push_back(label);
    used.insert(label);
    units.ForEachProducer(graph, unit, [&](uint32_t producer, ValueId /*value*/) {
      const uint32_t from = assignment.part_of_unit[producer];
      if (from != label && readers[from].insert(label).second) ++waiting[label];
    });
  }
  std::set<uint32_t> ready = used;
  std::erase_if(ready, [&](uint32_t label) { return waiting[label] != 0; });
  std::vector<uint32_t> places(list.labels.size());
  while (!ready.empty()) {
    const uint32_t label = ready.extract(ready.begin()).value();
    used.erase(label);
    places[label] = assignment.is_tuned.size();
    assignment.is_tuned.push_back(true);
    for (const uint32_t reader : readers[label]) {
      if (--waiting[reader] == 0) ready.insert(reader);
    }
  }
  if (!used.empty()) {
    std::string names;
    for (const uint32_t label : used)
      absl::StrAppend(&names, names.empty() ? "" : ", ", Quote(list.labels[label]));
    return ErrorAt(graph, kNoNode, "the assignment makes a cycle among the parts " + names);
  }
  for (uint32_t& part : assignment.part_of_unit) part = places[part];
  if (assignment.is_tuned.empty()) assignment.is_tuned.push_back(true);
  return assignment;
}

}  // namespace

Policy ByList(std::string text) {
  return [text = std::move(text)](const Model& model,
                                  const Units& units) -> absl::StatusOr<Assignment> {
    ABSL_ASSIGN_OR_RETURN(const PartList list, Parse(text, model.root()));
    return Assign(model.root(), units, list);
  };
}

}  // namespace graphport::tuning
