#include "graphport/tools/inspect/diff/trace.h"
#include "graphport/tools/json.h"

namespace graphport {
namespace {

Json JsonOf(const std::string& text) { return JsonText(text); }
Json JsonOf(const Change& change);
Json JsonOf(const DiffNode& node);
Json JsonOf(const NodeDiff& node);
Json JsonOf(const GraphDiff& graph);
Json JsonOf(const DiffSummary& summary);
Json JsonOf(const Stage& stage);
Json JsonOf(const StageSeries& series);

template <typename T>
Json JsonOf(const std::optional<T>& value) {
  return value ? JsonOf(*value) : Json();
}

template <typename T>
Json JsonOf(const std::vector<T>& list) {
  Json json = Json::array();
  for (const T& item : list) json.push_back(JsonOf(item));
  return json;
}

Json JsonOf(const Change& change) {
  Json json;
  json["kind"] = NameOf(change.kind);
  json["subject"] = JsonOf(change.subject);
  json["before"] = JsonOf(change.before);
  json["after"] = JsonOf(change.after);
  if (!change.detail.empty()) json["detail"] = JsonOf(change.detail);
  return json;
}

Json JsonOf(const DiffNode& node) {
  Json json;
  json["name"] = JsonOf(node.name);
  json["type"] = JsonOf(node.type);
  if (!node.subgraph.empty()) json["subgraph"] = JsonOf(node.subgraph);
  return json;
}

Json JsonOf(const NodeDiff& node) {
  Json json;
  json["status"] = node.status == DiffStatus::kSame ? "present" : NameOf(node.status);
  json["before"] = JsonOf(node.before);
  json["after"] = JsonOf(node.after);
  json["changes"] = JsonOf(node.changes);
  return json;
}

Json JsonOf(const GraphDiff& graph) {
  Json json;
  json["status"] = NameOf(graph.status);
  json["name"] = JsonOf(graph.name);
  json["changes"] = JsonOf(graph.changes);
  return json;
}

Json JsonOf(const DiffSummary& summary) {
  Json json;
  json["nodes_before"] = summary.nodes_before;
  json["nodes_after"] = summary.nodes_after;
  Json frequent;
  const auto add = [&](const char* name, const Tallies& tallies) {
    json[name] = tallies.total;
    Json& counts = frequent[name] = Json::object();
    for (const Tally& tally : tallies.top) counts[AsUtf8(tally.what)] = tally.count;
  };
  add("added", summary.added);
  add("removed", summary.removed);
  add("fused", summary.fused);
  add("changed", summary.changed);
  add("other", summary.other);
  json["fused_before"] = summary.fused_before;
  json["renamed"] = summary.renamed;
  json["rewired"] = summary.rewired;
  json["most_frequent"] = std::move(frequent);
  return json;
}

Json JsonOf(const Stage& stage) {
  Json json;
  json["number"] = stage.number;
  json["name"] = JsonOf(stage.name);
  json["file"] = JsonOf(stage.file);
  if (!stage.error.empty()) {
    json["error"] = JsonOf(stage.error);
    return json;
  }
  json["nodes"] = stage.nodes;
  json["problems"] = stage.problems;
  json["same"] = stage.summary ? Json(stage.summary->same) : Json();
  json["summary"] = JsonOf(stage.summary);
  return json;
}

Json JsonOf(const StageSeries& series) {
  Json json;
  json["folder"] = JsonOf(series.folder);
  json["graph"] = JsonOf(series.graph);
  json["notes"] = JsonOf(series.notes);
  json["stages"] = JsonOf(series.stages);
  Json& lives = json["lives"] = Json::array();
  for (const Life& life : series.lives) {
    Json& entry = lives.emplace_back(JsonOf(DiffNode{.name = life.name, .type = life.type}));
    for (const LifeEvent& event : life.events) {
      Json& item = entry["events"].emplace_back();
      item["number"] = series.stages[event.stage].number;
      item["stage"] = JsonOf(series.stages[event.stage].name);
      item.update(JsonOf(event.what));
    }
  }
  return json;
}

}  // namespace

std::string ToJson(const DiffReport& report, DiffDetail detail) {
  Json json;
  json["same"] = report.same();
  json["summary"] = JsonOf(Summarize(report));
  json["notes"] = JsonOf(report.notes);
  if (detail == DiffDetail::kEverything) {
    json["model"] = JsonOf(report.model);
    json["graphs"] = JsonOf(report.graphs);
    json["nodes"] = JsonOf(report.nodes);
  }
  return Printed(json);
}

std::string ToJson(const TraceReport& report) {
  Json json;
  json["series"] = JsonOf(report.series);
  return Printed(json);
}

}  // namespace graphport
