#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "graphport/tools/inspect/diff/content_changes.h"
#include "graphport/tools/inspect/diff/trace.h"

namespace graphport {
namespace {

using diffing::Shown;

std::string Counted(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

// A long text from a little before `start`, cut between UTF-8 characters.
std::string Excerpt(std::string_view text, size_t start) {
  constexpr size_t kLongest = 100;
  constexpr size_t kContext = 40;
  if (text.size() <= kLongest) return std::string(text);
  const auto boundary = [&](size_t at) {
    while (at < text.size() && (text[at] & 0xc0) == 0x80) ++at;
    return std::min(at, text.size());
  };
  const size_t first = start > kContext ? boundary(start - kContext) : 0;
  const size_t last = boundary(first + kLongest);
  return absl::StrCat(first > 0 ? "..." : "", text.substr(first, last - first),
                      last < text.size() ? "..." : "");
}

std::string ChangeText(const Change& change) {
  const std::string before = change.before.value_or("none");
  const std::string after = change.after.value_or("none");
  std::string text = change.subject + ": ";
  if (change.kind == ChangeKind::kProblem) {
    return absl::StrCat("problem only in ", change.before ? "A: " + before : "B: " + after);
  }
  if (before == after && !change.detail.empty()) {
    return absl::StrCat(text, Excerpt(before, 0), ", ", change.detail);
  }
  const size_t common = std::ranges::mismatch(before, after).in1 - before.begin();
  absl::StrAppend(&text, Excerpt(before, common), " -> ", Excerpt(after, common));
  return change.detail.empty() ? text : absl::StrCat(text, " (", change.detail, ")");
}

void AppendChanges(std::string& out, std::string_view indent, std::span<const Change> changes) {
  for (const Change& change : changes) absl::StrAppend(&out, indent, ChangeText(change), "\n");
}

std::string NodeText(const DiffNode& node) {
  return absl::StrCat(Shown(node.name), " (", Shown(node.type), ")");
}

std::string HeadingOf(const NodeDiff& node) {
  const DiffNode& subject = node.after ? *node.after : node.before[0];
  std::string text = NodeText(subject);
  if (node.status == DiffStatus::kFused) {
    const auto format = [](std::string* out, const DiffNode& one) { *out += NodeText(one); };
    text = absl::StrCat(absl::StrJoin(node.before, " + ", format), " into ", text);
  }
  const std::string_view verb = node.status == DiffStatus::kSame ? "present" : NameOf(node.status);
  return absl::StrCat(verb, " ", text,
                      subject.subgraph.empty() ? "" : " in " + Shown(subject.subgraph));
}

std::string Headline(const DiffSummary& summary) {
  std::vector<std::string> parts;
  const auto add = [&](size_t count, std::string_view word) {
    if (count != 0) parts.push_back(absl::StrCat(count, " ", word));
  };
  add(summary.added.total, "added");
  add(summary.removed.total, "removed");
  add(summary.fused_before, absl::StrCat("fused into ", summary.fused.total));
  std::vector<std::string> among;
  if (summary.renamed != 0) among.push_back(absl::StrCat(summary.renamed, " renamed"));
  if (summary.rewired != 0) among.push_back(absl::StrCat(summary.rewired, " rewired"));
  add(summary.changed.total,
      among.empty() ? "changed" : absl::StrCat("changed (", absl::StrJoin(among, ", "), ")"));
  if (summary.other.total != 0) parts.push_back(Counted(summary.other.total, "other change"));
  const std::string nodes = Counted(summary.nodes_after, "node");
  return absl::StrCat(summary.nodes_before == summary.nodes_after
                          ? nodes
                          : absl::StrCat(summary.nodes_before, " -> ", nodes),
                      ": ", parts.empty() ? "no differences" : absl::StrJoin(parts, ", "));
}

void AppendTallies(std::string& out, std::string_view indent, const DiffSummary& summary) {
  constexpr size_t kWidth = 80;
  const auto append = [&](std::string_view title, const Tallies& tallies, bool is_escaped) {
    if (tallies.total == 0) return;
    std::string list;
    size_t shown = 0;
    for (const Tally& tally : tallies.top) {
      const std::string entry =
          absl::StrCat(tally.count, " ", is_escaped ? tally.what : Shown(tally.what));
      if (shown != 0 && list.size() + entry.size() > kWidth) break;
      absl::StrAppend(&list, shown++ == 0 ? "" : ", ", entry);
    }
    const size_t more = tallies.top.size() - shown + tallies.omitted;
    absl::StrAppendFormat(&out, "%s%-9s%s%s\n", indent, title, list,
                          more == 0 ? "" : absl::StrCat(", and ", more, " more"));
  };
  append("added:", summary.added, false);
  append("removed:", summary.removed, false);
  append("fused:", summary.fused, false);
  append("changed:", summary.changed, true);
  append("other:", summary.other, true);
}

std::string TitleOf(const Stage& stage) {
  return absl::StrFormat("%5d %s", stage.number, Shown(stage.name));
}

void AppendStage(std::string& out, const Stage& stage) {
  if (!stage.error.empty()) {
    absl::StrAppend(&out, TitleOf(stage), ": cannot be read: ", stage.error, "\n");
    return;
  }
  absl::StrAppend(&out, TitleOf(stage), ", ",
                  stage.summary ? Headline(*stage.summary) : Counted(stage.nodes, "node"),
                  stage.problems == 0 ? "" : "; it has " + Counted(stage.problems, "problem"),
                  "\n");
  if (stage.summary) AppendTallies(out, "        ", *stage.summary);
}

void AppendLife(std::string& out, const Life& life, const std::vector<Stage>& stages) {
  absl::StrAppend(&out, Shown(life.name), " (", Shown(life.type), ")\n");
  for (const LifeEvent& event : life.events) {
    absl::StrAppend(&out, TitleOf(stages[event.stage]), ": ", HeadingOf(event.what), "\n");
    AppendChanges(out, "        ", event.what.changes);
  }
}

}  // namespace

std::string ToText(const DiffReport& report, DiffDetail detail) {
  const DiffSummary summary = Summarize(report);
  std::string out = Headline(summary) + "\n";
  AppendTallies(out, "  ", summary);
  for (const std::string& note : report.notes) absl::StrAppend(&out, "note: ", note, "\n");
  if (detail == DiffDetail::kSummary || report.same()) return out;
  out += "\n";
  if (!report.model.empty()) out += "changed the model\n";
  AppendChanges(out, "    ", report.model);
  for (const GraphDiff& graph : report.graphs) {
    absl::StrAppend(&out, NameOf(graph.status), " the graph ", Shown(graph.name), "\n");
    AppendChanges(out, "    ", graph.changes);
  }
  for (const NodeDiff& node : report.nodes) {
    absl::StrAppend(&out, HeadingOf(node), "\n");
    AppendChanges(out, "    ", node.changes);
  }
  return out;
}

std::string ToText(const TraceReport& report) {
  std::string out;
  for (const StageSeries& series : report.series) {
    const bool is_readable = std::ranges::all_of(series.stages, &std::string::empty, &Stage::error);
    if (!report.node.empty() && series.lives.empty() && is_readable) continue;
    absl::StrAppend(&out, out.empty() ? "" : "\n",
                    series.folder.empty() ? "" : Shown(series.folder) + ", ",
                    series.graph.empty() ? "" : series.graph + ", ",
                    Counted(series.stages.size(), "stage"), "\n");
    for (const std::string& note : series.notes) absl::StrAppend(&out, "note: ", note, "\n");
    for (const Stage& stage : series.stages) {
      if (report.node.empty() || !stage.error.empty()) AppendStage(out, stage);
    }
    for (const Life& life : series.lives) AppendLife(out, life, series.stages);
  }
  return out;
}

}  // namespace graphport
