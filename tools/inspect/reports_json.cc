// The JSON of info, check and find. They share a file because the JSON library is slow to compile.
#include <cmath>

#include "absl/strings/numbers.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/check.h"
#include "graphport/tools/inspect/find.h"
#include "graphport/tools/inspect/info.h"
#include "graphport/tools/json.h"

namespace graphport {
namespace {

// An object whose members are converted by the overloads of JsonOf.
class Object {
 public:
  template <typename T>
  Object& Add(const char* key, const T& value);
  Json Take() { return std::move(json_); }

 private:
  Json json_ = Json::object();
};

Json JsonOf(std::string_view text) { return JsonText(text); }
Json JsonOf(std::integral auto number) { return number; }

// With the float's own shortest digits. JSON has no number for nan and inf.
Json JsonOf(float number) {
  const std::string text = ToText(AttributeValue(number));
  double wide = 0;
  return std::isfinite(number) && absl::SimpleAtod(text, &wide) ? Json(wide) : Json(text);
}

template <typename T>
Json JsonOf(const std::vector<T>& list);

template <typename T>
Json JsonOf(const std::optional<T>& value) {
  return value ? JsonOf(*value) : Json();
}

std::optional<std::string_view> IfAny(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

Object& AddPlace(Object& object, const Finding& finding) {
  return object.Add("graph", finding.graph)
      .Add("node", IfAny(finding.node))
      .Add("type", IfAny(finding.node_type))
      .Add("message", finding.message);
}

Json JsonOf(const Finding& finding) {
  Object object;
  return AddPlace(object, finding).Take();
}

Json JsonOf(const CheckFinding& finding) {
  Object object;
  AddPlace(object.Add("kind", NameOf(finding.kind)), finding.finding);
  if (!finding.path.empty()) object.Add("path", finding.path);
  return object.Take();
}

Json JsonOf(const Refusals& entry) {
  return Object()
      .Add("type", entry.type)
      .Add("count", entry.count)
      .Add("reason", entry.reason)
      .Add("graph", entry.example_graph)
      .Add("node", entry.example_node)
      .Take();
}

// The names are unique, so they are appended without the search that makes an object quadratic.
template <typename Item, typename ValueOf>
Json ByName(const std::vector<Item>& items, ValueOf value_of) {
  Json::object_t object;
  object.reserve(items.size());
  for (const Item& item : items) object.emplace_back(JsonText(item.name), value_of(item));
  return object;
}

Json JsonOf(const std::vector<ModelInfo::Tally>& tallies) {
  return ByName(tallies, [](const ModelInfo::Tally& tally) { return Json(tally.count); });
}

Json JsonOf(const ModelInfo::Value& value) {
  return Object()
      .Add("name", value.name)
      .Add("type", value.type)
      .Add("dtype", IfAny(value.dtype))
      .Add("shape", value.shape)
      .Add("layout", IfAny(value.layout))
      .Take();
}

Json JsonOf(const ModelInfo::Weights& weights) {
  return Object()
      .Add("dtype", weights.dtype)
      .Add("tensors", weights.count)
      .Add("bytes", weights.bytes)
      .Add("without_values", weights.absent_count)
      .Take();
}

Json JsonOf(const ModelInfo::InnerGraph& graph) {
  return Object()
      .Add("name", graph.name)
      .Add("is_function", graph.is_function)
      .Add("nodes", graph.node_count)
      .Add("owner_graph", IfAny(graph.owner_graph))
      .Add("owner", IfAny(graph.owner))
      .Add("owner_type", IfAny(graph.owner_type))
      .Take();
}

Json JsonOf(const FoundNode::Neighbour& end) {
  Object object;
  if (end.graph) object.Add("graph", end.graph);
  object.Add("node", end.node).Add("type", end.type);
  if (end.port) object.Add("port", end.port);
  return object.Take();
}

Json JsonOf(const std::vector<FoundNode::NamedValue>& attributes) {
  return ByName(attributes, [](const FoundNode::NamedValue& attribute) {
    return std::visit([](const auto& value) { return JsonOf(value); }, attribute.value);
  });
}

Json JsonOf(const FoundNode& node) {
  const auto ports = [](const std::vector<FoundNode::Port>& list, bool are_inputs) {
    Json array = Json::array();
    for (const FoundNode::Port& port : list) {
      Json json = Object().Add("value", IfAny(port.value)).Add("type", port.type).Take();
      if (are_inputs) {
        json["producer"] = port.ends.empty() ? Json() : JsonOf(port.ends[0]);
      } else {
        json["consumers"] = JsonOf(port.ends);
      }
      array.push_back(std::move(json));
    }
    return array;
  };
  Json json = Object()
                  .Add("graph", node.graph)
                  .Add("name", node.name)
                  .Add("type", node.type)
                  .Add("stream", node.stream)
                  .Add("attributes", node.attributes)
                  .Add("subgraphs", node.subgraphs)
                  .Add("control_inputs", node.control_inputs)
                  .Add("control_outputs", node.control_outputs)
                  .Take();
  json["inputs"] = ports(node.inputs, true);
  json["outputs"] = ports(node.outputs, false);
  return json;
}

template <typename T>
Json JsonOf(const std::vector<T>& list) {
  Json array = Json::array();
  for (const T& item : list) array.push_back(JsonOf(item));
  return array;
}

template <typename T>
Object& Object::Add(const char* key, const T& value) {
  auto& members = json_.get_ref<Json::object_t&>();
  // Growing would copy every member, since their keys are const.
  constexpr size_t kMostMembers = 24;
  constexpr size_t kFewMembers = 10;
  members.reserve(members.size() < kFewMembers ? kFewMembers : kMostMembers);
  members.emplace_back(key, JsonOf(value));
  return *this;
}

}  // namespace

std::string ToJson(const ModelInfo& info) {
  return Printed(Object()
                     .Add("format", info.format)
                     .Add("notes", info.notes)
                     .Add("family", NameOf(info.family))
                     .Add("graph", info.name)
                     .Add("producer", IfAny(info.producer))
                     .Add("ir_version", info.ir_version)
                     .Add("opsets", info.opsets)
                     .Add("nodes", info.node_count)
                     .Add("data_edges", info.edge_count)
                     .Add("control_edges", info.control_edge_count)
                     .Add("load_faults", info.fault_count)
                     .Add("inputs", info.inputs)
                     .Add("outputs", info.outputs)
                     .Add("operators", info.operators)
                     .Add("weights", info.weights)
                     .Add("layouts", info.layouts)
                     .Add("subgraphs", info.subgraphs)
                     .Add("streams", info.streams)
                     .Add("stream_labels", info.stream_labels)
                     .Add("parallel_groups", info.parallel_groups)
                     .Add("control_flow_groups", info.control_flow_groups)
                     .Add("dynamic_origins", info.dynamic_origins)
                     .Take());
}

std::string ToJson(const CheckReport& report) {
  return Printed(Object()
                     .Add("ok", report.faults.empty())
                     .Add("faults", report.faults)
                     .Add("notes", report.notes)
                     .Add("translation_target", NameOf(report.target))
                     .Add("translation_obstacle", IfAny(report.translation_obstacle))
                     .Add("untranslatable", report.untranslatable)
                     .Take());
}

std::string ToJson(const FindReport& report) { return Printed(JsonOf(report.nodes)); }

}  // namespace graphport
