#include <utility>

#include "absl/strings/str_cat.h"
#include "graphport/tools/inspect/info.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
namespace {

using Row = std::vector<std::string>;
using wording::ByteCount;
using wording::Counted;
using wording::Printable;

constexpr size_t kMostRows = 20;

// Nothing for an empty list.
template <typename Item, typename MakeRow>
std::string Section(std::string_view title, const std::vector<Item>& items, bool all,
                    MakeRow make_row) {
  if (items.empty()) return "";
  std::vector<Row> rows(all || items.size() <= kMostRows + 1 ? items.size() : kMostRows);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = make_row(items[i]);
  const size_t hidden = items.size() - rows.size();
  return absl::StrCat("\n", title, "\n", wording::Columns(std::move(rows)),
                      hidden == 0 ? "" : absl::StrCat("  and ", hidden, " more (--all)\n"));
}

std::string Heading(const ModelInfo& info) {
  std::string text;
  const auto add = [&](std::string_view label, std::string_view value) {
    constexpr size_t kLabelWidth = 10;
    if (value.empty()) return;
    absl::StrAppend(&text, label, std::string(kLabelWidth - label.size(), ' '), Printable(value),
                    "\n");
  };
  add("Format", info.format);
  for (const std::string& note : info.notes) add("Note", note);
  add("Graph", info.name);
  add("Producer", info.producer);
  if (info.ir_version) {
    std::string versions = absl::StrCat("IR ", *info.ir_version);
    for (const auto& [domain, version] : info.opsets) {
      absl::StrAppend(&versions, ", ", domain, " ", version);
    }
    add("Versions", versions);
  }
  add("Size",
      absl::StrCat(Counted(info.node_count, "node"), ", ", Counted(info.edge_count, "data edge"),
                   ", ", Counted(info.control_edge_count, "control edge")));
  if (info.fault_count != 0) {
    add("Broken", Counted(info.fault_count, "fault") + " on loading; graphport check lists all");
  }
  return text;
}

Row ValueRow(const ModelInfo::Value& value) {
  return {value.name.empty() ? "(not connected)" : value.name, value.type};
}

Row TallyRow(const ModelInfo::Tally& tally) { return {absl::StrCat(tally.count), tally.name}; }

Row MembersRow(const ModelInfo::Tally& tally) { return {tally.name, Counted(tally.count, "node")}; }

Row StreamRow(const ModelInfo::Tally& tally) {
  return MembersRow({tally.name == "-1" ? "none" : tally.name, tally.count});
}

Row WeightsRow(const ModelInfo::Weights& weights) {
  std::string count = Counted(weights.count, "tensor");
  if (weights.absent_count != 0)
    absl::StrAppend(&count, ", ", weights.absent_count, " without values");
  return {weights.dtype, ByteCount(weights.bytes), count};
}

Row GraphRow(const ModelInfo::InnerGraph& graph) {
  std::string role = graph.is_function ? "function" : "no owner";
  if (!graph.owner.empty()) {
    role = absl::StrCat("of ", graph.owner, " (", graph.owner_type, ") in ", graph.owner_graph);
  }
  return {graph.name, Counted(graph.node_count, "node"), role};
}

}  // namespace

std::string ToText(const ModelInfo& info, bool all) {
  uint64_t bytes = 0;
  for (const ModelInfo::Weights& weights : info.weights) bytes += weights.bytes;
  const auto origin_row = [&](const Finding& origin) -> Row {
    return {absl::StrCat(origin.node, " (", origin.node_type, ")"), origin.message,
            origin.graph == info.name ? "" : "in " + origin.graph};
  };
  return absl::StrCat(
      Heading(info), Section("Inputs", info.inputs, all, ValueRow),
      Section("Outputs", info.outputs, all, ValueRow),
      Section("Operators", info.operators, true, TallyRow),
      Section("Weights, " + ByteCount(bytes), info.weights, true, WeightsRow),
      Section("Layouts of outputs", info.layouts, true, TallyRow),
      Section("Subgraphs and functions", info.subgraphs, all, GraphRow),
      Section("Streams", info.streams, all, StreamRow),
      Section("Stream labels", info.stream_labels, all, MembersRow),
      Section("Parallel groups", info.parallel_groups, all, MembersRow),
      Section("Control flow groups", info.control_flow_groups, all, MembersRow),
      Section("Dynamic shape first arises at", info.dynamic_origins, all, origin_row),
      info.dynamic_origins.empty() ? "\nNo dynamic shape found\n" : "");
}

}  // namespace graphport
