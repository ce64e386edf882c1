#include "graphport/tools/inspect/find.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/inferred_types.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
namespace {

using Neighbour = FoundNode::Neighbour;

// ONNX's list of results and its captures are nodes only in the IR.
bool IsInFile(const Node& node) {
  return node.family() == Family::kGe ||
         (node.role != Role::kCapture && node.role != Role::kOutput);
}

FoundNode::NamedValue Listed(const Attribute& attribute) {
  FoundNode::NamedValue listed{std::string(attribute.name), ToText(attribute.value)};
  const auto assign = absl::Overload{
      [&](int64_t number) { listed.value = number; },
      [&](float number) { listed.value = number; },
      [&](bool flag) { listed.value = flag; },
      [&](std::string_view text) { listed.value = std::string(text); },
      [&](IntSpan list) { listed.value = std::vector(list.begin(), list.end()); },
      [&](FloatSpan list) { listed.value = std::vector(list.begin(), list.end()); },
      [&](StringSpan list) { listed.value = std::vector<std::string>(list.begin(), list.end()); },
      [&](const auto& /*other*/) { listed.value = listed.text; }};
  std::visit(assign, attribute.value);
  return listed;
}

// Printing a tensor reads it, which a payload of the wrong length does not allow.
bool IsReadable(const Attribute& attribute) {
  const auto is_whole = [](const Tensor* tensor) { return CheckPayload(*tensor).ok(); };
  if (const auto tensor = attribute.As<const Tensor*>()) return is_whole(*tensor);
  if (const auto sparse = attribute.As<const SparseTensor*>()) return is_whole((*sparse)->values);
  return std::ranges::all_of(attribute.As<TensorSpan>().value_or(TensorSpan()), is_whole);
}

class Lister {
 public:
  Lister(const Model& model, const FindOptions& options) : model_(model), options_(options) {
    for (const GraphId id : model.graphs()) {
      const Graph& graph = model.graph(id);
      if (graph.owner_graph() == kNoGraph) continue;
      for (const NodeId node : graph.nodes()) {
        if (graph.node(node).role != Role::kCapture) continue;
        if (const auto outer = OuterSourceOf(model, graph, node)) {
          captures_[{outer->graph, outer->value}].push_back({id, {node, 0}});
        }
      }
    }
  }

  FoundNode List(const Graph& graph, NodeId id) {
    home_ = &graph;
    const Node& node = graph.node(id);
    FoundNode found{.graph = std::string(graph.header().name),
                    .place = PlaceOf(graph),
                    .name = LabelOf(graph, id),
                    .type = wording::OperatorName(node),
                    .stream = StreamIdOf(node)};
    for (const Input& input : node.inputs.first(node.operand_count())) {
      found.inputs.push_back(InputPort(input));
    }
    if (node.role == Role::kInput) ShowBinding(id, found);
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      const Output& output = node.outputs[i];
      found.outputs.push_back(
          {std::string(output.name), ToText(output.type), Consumers({graph.id(), {id, i}})});
    }
    for (const NodeId from : graph.control_inputs(id)) {
      found.control_inputs.push_back(NeighbourAt(graph, from, std::nullopt));
    }
    for (const NodeId to : graph.control_outputs(id)) {
      found.control_outputs.push_back(NeighbourAt(graph, to, std::nullopt));
    }
    for (const Subgraph& subgraph : node.subgraphs) {
      found.subgraphs.emplace_back(model_.contains(subgraph.id)
                                       ? model_.graph(subgraph.id).header().name
                                       : subgraph.missing_name);
    }
    for (const Attribute* attribute : node.attributes) {
      if (!IsShown(node, *attribute)) continue;
      found.attributes.push_back(
          Listed(IsReadable(*attribute) ? *attribute : Attribute{attribute->name}));
    }
    return found;
  }

 private:
  std::string PlaceOf(const Graph& graph) const {
    if (&graph == &model_.root()) return "";
    std::string place = absl::StrCat(graph.header().is_function ? "function " : "graph ",
                                     Quote(graph.header().name));
    if (OwnerOf(model_, graph) == nullptr) return place;
    return absl::StrCat(place, " of ",
                        Quote(LabelOf(model_.graph(graph.owner_graph()), graph.owner_node())));
  }

  Neighbour NeighbourAt(const Graph& graph, NodeId id, std::optional<uint32_t> port) const {
    const Node& node = graph.node(id);
    Neighbour neighbour{
        .node = LabelOf(graph, id), .type = wording::OperatorName(node), .port = port};
    if (&graph != home_) neighbour.graph = graph.header().name;
    if (!IsInFile(node) && node.role == Role::kOutput && port) {
      neighbour.node = node.inputs[*port].name;
    }
    return neighbour;
  }

  FoundNode::Port PortFrom(ValueRef source, const Type* own_type) const {
    for (int depth = 0; depth < kMaxNesting; ++depth) {
      const Graph& graph = model_.graph(source.graph);
      if (graph.node(source.value.node).role != Role::kCapture) break;
      source = OuterSourceOf(model_, graph, source.value.node).value_or(source);
    }
    const Graph& graph = model_.graph(source.graph);
    const Output& output = graph.output(source.value);
    return {std::string(output.name),
            ToText(own_type != nullptr ? own_type : output.type),
            {NeighbourAt(graph, source.value.node, source.value.index)}};
  }

  FoundNode::Port InputPort(const Input& input) const {
    if (input.source) return PortFrom({home_->id(), input.source}, input.type);
    return {std::string(input.name), ToText(input.type)};
  }

  // The slot of GE's Data has no edge. In a subgraph it stands for one of the owner's.
  void ShowBinding(NodeId id, FoundNode& found) const {
    if (found.inputs.size() == 1 && found.inputs[0].ends.empty() && found.inputs[0].value.empty()) {
      found.inputs.clear();
    }
    if (!found.inputs.empty()) return;
    if (const auto outer = OuterSourceOf(model_, *home_, id)) {
      found.inputs.push_back(PortFrom(*outer, nullptr));
    }
  }

  std::vector<Neighbour> Consumers(ValueRef value) const {
    std::vector<Neighbour> consumers;
    std::vector<ValueRef> aliases = {value};
    for (size_t i = 0; i < aliases.size(); ++i) {
      const ValueRef alias = aliases[i];
      const Graph& graph = model_.graph(alias.graph);
      for (const SlotId use : graph.uses(alias.value)) {
        if (use.index >= graph.node(use.node).operand_count()) continue;
        consumers.push_back(NeighbourAt(graph, use.node, use.index));
      }
      if (const auto inner = captures_.find({alias.graph, alias.value}); inner != captures_.end()) {
        aliases.insert(aliases.end(), inner->second.begin(), inner->second.end());
      }
    }
    return consumers;
  }

  bool IsShown(const Node& node, const Attribute& attribute) {
    if (attribute.As<SubgraphRange>() || attribute.name == kFileValue) return false;
    if (options_.all_attributes || node.family() == Family::kOnnx) return true;
    const auto names_it = [&](std::string_view condition) {
      return condition.substr(0, condition.find('=')) == attribute.name;
    };
    if (std::ranges::any_of(options_.filter.attributes, names_it)) return true;
    const ops::GeSignature* const signature = signatures_.Find(OperatorType(node));
    return signature != nullptr ? signature->FindAttribute(attribute.name) != nullptr
                                : !attribute.name.starts_with('_');
  }

  const Model& model_;
  const FindOptions& options_;
  const Graph* home_ = nullptr;  // Of the node that is being listed.
  absl::flat_hash_map<std::pair<GraphId, ValueId>, std::vector<ValueRef>> captures_;
  Pool pool_;
  ops::GeSignatures signatures_{pool_};
};

}  // namespace

absl::StatusOr<FindReport> FindNodes(const Model& model, const FindOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const NodeMatcher matches, MatcherFor(options.filter));
  const bool asks_for_types = options.filter.shape || !options.filter.dtype.empty();
  const std::optional<Model> typed = asks_for_types ? WithInferredTypes(model) : std::nullopt;
  const Model& searched = typed ? *typed : model;
  Lister lister(searched, options);
  FindReport report;
  for (const GraphId id : searched.graphs()) {
    const Graph& graph = searched.graph(id);
    for (const NodeId node : graph.nodes()) {
      if (!IsInFile(graph.node(node)) || !matches(graph.node(node))) continue;
      report.nodes.push_back(lister.List(graph, node));
    }
  }
  return report;
}

absl::StatusOr<FindReport> FindNodes(const std::filesystem::path& path,
                                     const FindOptions& options) {
  Findings ignored;
  ABSL_ASSIGN_OR_RETURN(const Model model,
                        Load(path, {.allow_missing_weights = true, .findings = &ignored}));
  return FindNodes(model, options);
}

}  // namespace graphport
