#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/carry.h"
#include "graphport/converters/carry/guest.h"
#include "graphport/converters/carry/labels.h"
#include "graphport/converters/ge/prepare.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"

namespace graphport {
namespace carry {
namespace {

// A carried model has no standard operators of its own, but tools expect the import.
constexpr int64_t kPlaceholderOpset = 21;

// The attributes of a host node, as they are collected. Empty labels are left out.
class HostAttributes {
 public:
  HostAttributes(Guest& guest, Pool& pool) : guest_(guest), pool_(pool) {
    Set(kVersion, kFormatVersion);
  }

  void Set(std::string_view name, const AttributeValue& value) {
    list_.push_back(pool_.New(Attribute{name, value}));
  }
  void Int(std::string_view name, int64_t value) {
    if (value != 0) Set(name, value);
  }
  void String(std::string_view name, std::string_view value) {
    if (!value.empty()) Set(name, value);
  }
  template <typename T>
  void List(std::string_view name, const std::vector<T>& values) {
    if (!values.empty()) Set(name, absl::Span<const T>(pool_.CopyArray(values)));
  }
  template <typename Items, typename Project>
  void ListOf(std::string_view name, const Items& items, Project project) {
    std::vector<std::decay_t<decltype(project(items[0]))>> values;
    values.reserve(items.size());
    for (const auto& item : items) values.push_back(project(item));
    List(name, values);
  }
  void Hidden(std::string_view name, Attributes attributes) {
    ListOf(name, attributes,
           [&](const Attribute* attribute) { return guest_.EncodeAttribute(*attribute, false); });
  }
  void Shown(Attributes attributes) {
    ListOf(kAttributes, attributes, [&](const Attribute* attribute) {
      const std::optional<AttributeValue> shown = guest_.Show(*attribute);
      if (shown) Set(attribute->name, *shown);
      return guest_.EncodeAttribute(*attribute, shown.has_value());
    });
  }

  Attributes Finish() { return pool_.NewAttributes(list_); }

 private:
  Guest& guest_;
  Pool& pool_;
  std::vector<const Attribute*> list_;
};

std::string GeTypeFor(const Node& node) {
  switch (node.role) {
    case Role::kInput:
    case Role::kCapture:
      return "Data";
    case Role::kConstant:
      return "Const";
    case Role::kOutput:
      return "NetOutput";
    default:
      return AsUtf8(absl::StrCat(node.dialect.empty() ? "ai.onnx" : node.dialect, "::", node.type));
  }
}

class GraphPacker {
 public:
  GraphPacker(Model& model, Graph& graph, Guest& guest)
      : model_(model),
        graph_(graph),
        pool_(model.pool()),
        guest_(guest),
        into_onnx_(guest.family() == Family::kGe),
        is_whole_(graph.header().family == guest.family()) {}

  // Returns whether there was anything to pack.
  bool Run(int64_t position_in_model) {
    const std::vector<NodeId> nodes = graph_.nodes();
    const auto is_guest = [&](NodeId id) { return graph_.node(id).family() == guest_.family(); };
    if (!is_whole_ && std::ranges::none_of(nodes, is_guest)) return false;
    if (is_whole_ && into_onnx_) ge_io::Prepare(graph_);
    positions_.resize(graph_.id_limit());
    for (size_t i = 0; i < nodes.size(); ++i)
      positions_[IndexOf(nodes[i])] = static_cast<int64_t>(i);

    const Attributes graph_labels = is_whole_ ? GraphLabels(position_in_model) : Attributes();
    const std::vector<NodeId> inputs = InputsOf(graph_);
    std::vector<Boundary> results = RootResults();
    if (is_whole_ && into_onnx_) SortAsFarAsPossible();
    std::vector<Attributes> labels;
    labels.reserve(nodes.size());
    for (const NodeId id : nodes) labels.push_back(is_guest(id) ? NodeLabels(id) : Attributes());
    std::vector<Boundary> arguments;
    for (const NodeId id : inputs) {
      if (!graph_.node(id).outputs.empty())
        arguments.push_back({{id, 0}, graph_.output({id, 0}).type});
    }
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (is_guest(nodes[i])) PackNode(nodes[i], labels[i]);
    }
    if (!is_whole_) return true;
    graph_.header() = {.family = Other(guest_.family()), .name = graph_.header().name};
    if (!into_onnx_) {
      for (size_t i = 0; i < inputs.size(); ++i)
        graph_.SetAttribute(inputs[i], "index", static_cast<int64_t>(i));
    } else if (&graph_ == &model_.root()) {
      ShowBoundary(arguments, results);
    }
    AddGraphNode(graph_labels);
    return true;
  }

 private:
  struct Boundary {
    ValueId value;
    const Type* type;
  };

  std::vector<Boundary> RootResults() const {
    std::vector<Boundary> results;
    for (const ValueId value : ResultsOf(graph_)) {
      if (value) results.push_back({value, graph_.output(value).type});
    }
    return results;
  }

  void SortAsFarAsPossible() {
    const std::vector<NodeId> order = TopologicalOrder(graph_).nodes;
    sorted_positions_.resize(graph_.id_limit());
    for (size_t i = 0; i < order.size(); ++i) sorted_positions_[IndexOf(order[i])] = i;
    graph_.SetOrder(order);
  }

  bool IsBackEdge(ValueId from, NodeId to) const {
    return from && !sorted_positions_.empty() &&
           sorted_positions_[IndexOf(from.node)] >= sorted_positions_[IndexOf(to)];
  }

  Attributes GraphLabels(int64_t position_in_model) {
    const GraphHeader& header = graph_.header();
    HostAttributes labels(guest_, pool_);
    labels.String(kName, header.name);
    labels.String(kRest, header.rest);
    labels.Int(kPosition, position_in_model);
    labels.Hidden(kAttributes, header.attributes);
    std::vector<int64_t> inputs;
    std::vector<int64_t> outputs;
    for (const NodeId id : header.listed_inputs) {
      if (graph_.contains(id)) inputs.push_back(positions_[IndexOf(id)]);
    }
    for (const ValueId value : header.listed_outputs) {
      outputs.insert(outputs.end(), {positions_[IndexOf(value.node)], value.index});
    }
    labels.List(kInputs, inputs);
    labels.List(kOutputs, outputs);
    labels.ListOf(kOpsetDomains, header.opsets, [](const Opset& opset) { return opset.domain; });
    labels.ListOf(kOpsetVersions, header.opsets, [](const Opset& opset) { return opset.version; });
    labels.ListOf(kOpsetRests, header.opsets, [](const Opset& opset) { return opset.rest; });
    labels.String(kDialect, header.domain);
    if (header.is_function) labels.Set(kOverload, header.overload);
    if (!graph_.edited()) labels.Set(kFingerprint, Fingerprint(graph_));
    if (&graph_ == &model_.root()) {
      labels.String(kModelRest, model_.rest.For(guest_.family()));
      labels.Hidden(kModelAttributes, model_.attributes);
    }
    return labels.Finish();
  }

  Attributes NodeLabels(NodeId id) {
    const Node& node = graph_.node(id);
    HostAttributes labels(guest_, pool_);
    labels.Shown(node.attributes);
    labels.String(kName, node.name);
    labels.String(kType, node.type);
    labels.String(kRest, node.rest);
    if (is_whole_) labels.Set(kPosition, positions_[IndexOf(id)]);
    labels.ListOf(kInputTypes, node.inputs,
                  [&](const Input& input) { return guest_.EncodeType(input.type); });
    labels.ListOf(kOutputTypes, node.outputs,
                  [&](const Output& output) { return guest_.EncodeType(output.type); });
    if (into_onnx_) {
      AddGeLabels(id, labels);
      return labels.Finish();
    }
    labels.String(kDialect, node.dialect);
    labels.Int(kRole, static_cast<int>(node.role));
    labels.Int(kCaptureCount, node.capture_count);
    labels.ListOf(kOutputNames, node.outputs, [](const Output& output) { return output.name; });
    if (node.role == Role::kOutput)
      labels.ListOf(kInputNames, node.inputs, [](const Input& input) { return input.name; });
    return labels.Finish();
  }

  // ONNX has no cycles, so the edges that might close one are given by position.
  void AddGeLabels(NodeId id, HostAttributes& labels) {
    const Node& node = graph_.node(id);
    labels.Int(kNumber, node.number);
    const auto present = static_cast<uint32_t>(std::ranges::count_if(
        node.subgraphs, [](const Subgraph& subgraph) { return subgraph.id != kNoGraph; }));
    if (present != 0) labels.Set(kSubgraphs, SubgraphRange{0, present, true});
    if (present != node.subgraphs.size()) {
      labels.ListOf(kMissingSubgraphs, node.subgraphs, [&](const Subgraph& subgraph) {
        return subgraph.id != kNoGraph ? "" : pool_.Copy(absl::StrCat("?", subgraph.missing_name));
      });
    }
    if (!is_whole_) return;
    std::vector<int64_t> back_edges;
    for (int64_t slot = 0; slot < node.inputs.size(); ++slot) {
      const ValueId from = node.inputs[slot].source;
      if (IsBackEdge(from, id))
        back_edges.insert(back_edges.end(), {slot, positions_[IndexOf(from.node)], from.index});
    }
    labels.List(kBackEdges, back_edges);
    labels.ListOf(kControlInputs, graph_.control_inputs(id).ToVector(),
                  [&](NodeId from) { return positions_[IndexOf(from)]; });
  }

  void PackNode(NodeId id, Attributes labels) {
    const Node& node = graph_.node(id);
    graph_.SetAttributes(id, labels);
    if (!into_onnx_) {
      graph_.SetCaptureCount(id, 0);
      graph_.SetOperator(id, kGeDialect, GeTypeFor(node));
      return;
    }
    graph_.SetOperator(id, onnx_io::kGeDomainDialect, node.type.empty() ? "Unknown" : node.type);
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      if (IsBackEdge(node.inputs[i].source, id)) graph_.Disconnect({id, i});
    }
    for (const NodeId from : graph_.control_inputs(id)) {
      if (is_whole_) graph_.RemoveControlEdge(from, id);
    }
    // ONNX's checker wants an output. A descriptor may be wrong, so it is not shown as a type.
    graph_.ResizeOutputs(id, std::max<size_t>(node.outputs.size(), 1));
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      graph_.SetType(ValueId{id, i}, nullptr);
      if (node.outputs[i].name.empty())
        graph_.Rename(ValueId{id, i}, absl::StrCat(node.name, ":", i));
    }
    std::vector<Subgraph> present(node.subgraphs.begin(), node.subgraphs.end());
    std::erase_if(present, [](const Subgraph& subgraph) { return subgraph.id == kNoGraph; });
    model_.SetSubgraphs(graph_, id, present);
  }

  // For viewers only: Unpack drops these nodes.
  void ShowBoundary(const std::vector<Boundary>& arguments, std::vector<Boundary>& results) {
    const auto is_untypable = [](const Boundary& boundary) {
      return boundary.type == nullptr || !boundary.type->shape ||
             !onnx_io::IsOnnxType(boundary.type->element);
    };
    for (const Boundary& argument : arguments) {
      if (is_untypable(argument)) continue;
      const NodeId data = argument.value.node;
      const NodeId input =
          graph_.AddNode({.type = kOnnxInput, .output_count = 1, .role = Role::kInput});
      graph_.SetType(ValueId{input, 0}, argument.type);
      graph_.Rename(ValueId{input, 0}, graph_.node(data).name);
      graph_.header().listed_inputs.push_back(input);
      const auto slot = static_cast<uint32_t>(graph_.node(data).inputs.size());
      graph_.ResizeInputs(data, slot + 1);
      graph_.Connect({input, 0}, {data, slot});
    }
    std::erase_if(results, is_untypable);
    const NodeId output =
        graph_.AddNode({.type = kOnnxOutput, .input_count = results.size(), .role = Role::kOutput});
    for (uint32_t i = 0; i < results.size(); ++i) {
      graph_.Connect(results[i].value, {output, i});
      graph_.SetType(SlotId{output, i}, results[i].type);
    }
  }

  void AddGraphNode(Attributes labels) {
    const NodeId id =
        graph_.AddNode({.dialect = into_onnx_ ? onnx_io::kGeDomainDialect : kGeDialect,
                        .type = kGraphNodeType,
                        .name = "graphport_carried_graph",
                        .output_count = into_onnx_ ? 1U : 0U,
                        .attributes = labels});
    if (!into_onnx_ || &graph_ != &model_.root()) return;
    // In ONNX every graph needs an owner.
    std::vector<Subgraph> unowned;
    for (const GraphId other : model_.graphs()) {
      const Graph& graph = model_.graph(other);
      if (other != graph_.id() && graph.owner_graph() == kNoGraph && !graph.header().is_function)
        unowned.push_back({other});
    }
    if (unowned.empty()) return;
    model_.SetSubgraphs(graph_, id, unowned);
    graph_.SetAttribute(id, kSubgraphs,
                        SubgraphRange{0, static_cast<uint32_t>(unowned.size()), true});
  }

  Model& model_;
  Graph& graph_;
  Pool& pool_;
  Guest& guest_;
  bool into_onnx_;
  bool is_whole_;  // Whether the graph itself is a guest, and not only some of its nodes.
  std::vector<int64_t> positions_;
  std::vector<size_t> sorted_positions_;
};

}  // namespace
}  // namespace carry

void Pack(Model& model, Family host) {
  const bool is_guest_model = model.family() != host;
  carry::Guest guest(carry::Other(host), model.pool());
  bool has_packed = false;
  int64_t position = 0;
  for (const GraphId id : model.graphs()) {
    has_packed |= carry::GraphPacker(model, model.graph(id), guest).Run(position++);
  }
  if (is_guest_model) {
    model.attributes = {};
    model.rest = {.family = host};
  }
  if (!has_packed || host != Family::kOnnx) return;
  if (is_guest_model) {
    onnx_io::SetOpset(model, "", carry::kPlaceholderOpset);
    onnx_io::StampHeader(model);
  }
  onnx_io::SetOpset(model, kGeDialect, carry::kFormatVersion);
}

}  // namespace graphport
