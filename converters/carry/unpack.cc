#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/carry.h"
#include "graphport/converters/carry/guest.h"
#include "graphport/converters/carry/labels.h"
#include "graphport/converters/carry/rest_check.h"
#include "graphport/converters/ge/consumer_ranks.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/ir/boundary.h"

namespace graphport {
namespace carry {
namespace {

absl::Status Damaged(std::string_view label) {
  return absl::InvalidArgumentError(absl::StrCat("the label ", label, " is damaged"));
}

bool FitsRole(uint64_t role, size_t output_count) {
  constexpr auto kLastRole = static_cast<uint64_t>(Role::kOutput);
  if (role == static_cast<uint64_t>(Role::kOperator)) return true;
  return role <= kLastRole && output_count == (role == kLastRole ? 0 : 1);
}

// Reads labels. One that is absent is empty.
class Labels {
 public:
  explicit Labels(Attributes attributes) : attributes_(attributes) {}

  const Attribute* Find(std::string_view name) const { return attributes_.Find(name); }
  int64_t Int(std::string_view name) const { return Get<int64_t>(name); }
  std::string_view String(std::string_view name) const { return Get<std::string_view>(name); }
  IntSpan Ints(std::string_view name) const { return Get<IntSpan>(name); }
  StringSpan Strings(std::string_view name) const { return Get<StringSpan>(name); }

  // The attributes that are not labels.
  absl::flat_hash_map<std::string_view, const Attribute*> ShownByName() const {
    absl::flat_hash_map<std::string_view, const Attribute*> shown;
    for (const Attribute* attribute : attributes_) {
      if (!attribute->name.starts_with(kPrefix)) shown.emplace(attribute->name, attribute);
    }
    return shown;
  }

 private:
  template <typename T>
  T Get(std::string_view name) const {
    return attributes_.Get<T>(name).value_or(T());
  }

  Attributes attributes_;
};

class GraphUnpacker {
 public:
  GraphUnpacker(Model& model, Graph& graph, Guest& guest, Findings& findings)
      : model_(model),
        graph_(graph),
        pool_(model.pool()),
        guest_(guest),
        findings_(findings),
        from_onnx_(guest.family() == Family::kGe) {}

  // Returns the graph's place in the model, if it was carried whole.
  std::optional<int64_t> Run(const std::vector<NodeId>& carried) {
    std::optional<Labels> graph_labels;
    std::vector<std::pair<NodeId, Labels>> nodes;
    for (const NodeId id : carried) {
      const Labels labels(graph_.node(id).attributes);
      if (labels.Int(kVersion) != kFormatVersion) {
        Report(id, absl::UnimplementedError(absl::StrCat("it was carried in format version ",
                                                         labels.Int(kVersion),
                                                         ", which needs a later graphport")));
        return std::nullopt;
      }
      if (graph_.node(id).type == kGraphNodeType && labels.Find(kType) == nullptr) {
        graph_labels = labels;
        model_.SetSubgraphs(graph_, id, {});
        graph_.EraseNode(id);
      } else {
        nodes.emplace_back(id, labels);
        if (labels.Find(kPosition) != nullptr) by_position_[labels.Int(kPosition)] = id;
      }
    }
    if (graph_labels && from_onnx_) DropShownBoundary();
    for (const auto& [id, labels] : nodes) Report(id, UnpackNode(id, labels));
    for (const auto& [id, labels] : nodes) Report(id, RestoreEdges(id, labels));
    if (!graph_labels) return std::nullopt;
    RestoreOrder(nodes);
    Report(kNoNode, UnpackGraph(*graph_labels));
    if (from_onnx_) ge_io::OrderConsumers(graph_);
    const Attribute* const fingerprint = graph_labels->Find(kFingerprint);
    graph_.set_edited(fingerprint == nullptr || fingerprint->As<int64_t>() != Fingerprint(graph_) ||
                      (from_onnx_ && !RestsSpellTheEdges(graph_)));
    return graph_labels->Int(kPosition);
  }

 private:
  void Report(NodeId id, const absl::Status& status) {
    if (!status.ok()) findings_.push_back(FindingAt(graph_, id, std::string(status.message())));
  }

  NodeId AtPosition(int64_t position) const {
    const auto found = by_position_.find(position);
    return found != by_position_.end() ? found->second : kNoNode;
  }

  // With the Identity nodes that export put in front of results.
  void DropShownBoundary() {
    const std::vector<ValueId> results = ResultsOf(graph_);
    for (const NodeId id : graph_.nodes()) {
      const Role role = graph_.node(id).role;
      if (role == Role::kInput || role == Role::kOutput) graph_.EraseNode(id);
    }
    for (const ValueId value : results) {
      if (!graph_.contains(value.node) || graph_.output(value).used()) continue;
      const Node& node = graph_.node(value.node);
      if (node.dialect.empty() && node.type == "Identity") graph_.EraseNode(value.node);
    }
  }

  // With `host`, each attribute takes the value that the host shows, and goes if that has gone.
  absl::StatusOr<Attributes> DecodeAttributes(StringSpan messages, const Labels* host) {
    std::vector<const Attribute*> attributes;
    size_t subgraph_count = 0;
    absl::flat_hash_map<std::string_view, const Attribute*> shown_by_name;
    if (host != nullptr && !messages.empty()) shown_by_name = host->ShownByName();
    for (const std::string_view message : messages) {
      ABSL_ASSIGN_OR_RETURN(const Attribute* attribute,
                            guest_.DecodeAttribute(message, subgraph_count), Damaged(kAttributes));
      if (host != nullptr && !attribute->name.starts_with(kPrefix)) {
        const Attribute* const shown = shown_by_name[attribute->name];
        if (shown != nullptr) attribute = guest_.Restore(attribute, *shown);
        if (shown == nullptr && !HasOwnObjects(*attribute) && guest_.Show(*attribute)) continue;
      }
      attributes.push_back(attribute);
    }
    return pool_.NewAttributes(attributes);
  }

  template <typename Port>
  absl::Status RestorePorts(NodeId id, StringSpan types, StringSpan names) {
    for (uint32_t i = 0; i < types.size(); ++i) {
      ABSL_ASSIGN_OR_RETURN(const Type* type, guest_.DecodeType(types[i]),
                            Damaged("for its types"));
      graph_.SetType(Port{id, i}, type);
      if (i < names.size()) graph_.Rename(Port{id, i}, names[i]);
    }
    return absl::OkStatus();
  }

  absl::Status UnpackNode(NodeId id, const Labels& labels) {
    const Node& node = graph_.node(id);
    const StringSpan input_types = labels.Strings(kInputTypes);
    const StringSpan output_types = labels.Strings(kOutputTypes);
    const auto is_connected = [](const Input& input) { return static_cast<bool>(input.source); };
    if (std::ranges::any_of(node.inputs.subspan(std::min(input_types.size(), node.inputs.size())),
                            is_connected) ||
        std::ranges::any_of(
            node.outputs.subspan(std::min(output_types.size(), node.outputs.size())),
            &Output::used)) {
      return absl::InvalidArgumentError("it has more edges than when it was carried");
    }
    const auto role = static_cast<uint64_t>(labels.Int(kRole));
    const auto capture_count = static_cast<uint64_t>(labels.Int(kCaptureCount));
    if (!FitsRole(role, output_types.size())) return Damaged(kRole);
    if (capture_count > input_types.size()) return Damaged(kCaptureCount);
    if (!from_onnx_ && labels.String(kDialect) == kGeDialect) return Damaged(kDialect);
    if (!IsRest(labels.String(kRest), from_onnx_ ? Part::kGeOp : Part::kOnnxNode))
      return Damaged(kRest);
    ABSL_ASSIGN_OR_RETURN(const Attributes attributes,
                          DecodeAttributes(labels.Strings(kAttributes), &labels));

    graph_.SetOperator(id, from_onnx_ ? kGeDialect : labels.String(kDialect), labels.String(kType),
                       static_cast<Role>(role));
    graph_.Rename(id, labels.String(kName));
    graph_.SetRest(id, labels.String(kRest));
    graph_.SetNumber(id, labels.Int(kNumber));
    graph_.SetAttributes(id, attributes);
    graph_.ResizeInputs(id, input_types.size());
    graph_.ResizeOutputs(id, output_types.size());
    graph_.SetCaptureCount(id, capture_count);
    ABSL_RETURN_IF_ERROR(RestorePorts<SlotId>(id, input_types, labels.Strings(kInputNames)));
    ABSL_RETURN_IF_ERROR(RestorePorts<ValueId>(id, output_types, labels.Strings(kOutputNames)));
    for (uint32_t i = 0; from_onnx_ && !by_position_.empty() && i < output_types.size(); ++i) {
      graph_.Rename(ValueId{id, i}, "");
    }
    return RestoreMissingSubgraphs(id, labels.Strings(kMissingSubgraphs));
  }

  absl::Status RestoreMissingSubgraphs(NodeId id, StringSpan names) {
    if (names.empty()) return absl::OkStatus();
    absl::Span<const Subgraph> present = graph_.node(id).subgraphs;
    if (std::ranges::count(names, "") != present.size()) return Damaged(kMissingSubgraphs);
    std::vector<Subgraph> subgraphs;
    for (const std::string_view name : names) {
      subgraphs.push_back(name.empty() ? present.front()
                                       : Subgraph{.missing_name = name.substr(1)});
      if (name.empty()) present.remove_prefix(1);
    }
    model_.SetSubgraphs(graph_, id, subgraphs);
    return absl::OkStatus();
  }

  absl::Status RestoreEdges(NodeId id, const Labels& labels) {
    for (IntSpan edges = labels.Ints(kBackEdges); edges.size() >= 3; edges.remove_prefix(3)) {
      const auto slot = static_cast<uint64_t>(edges[0]);
      const NodeId from = AtPosition(edges[1]);
      const auto output = static_cast<uint64_t>(edges[2]);
      if (from == kNoNode || slot >= graph_.node(id).inputs.size() ||
          output >= graph_.node(from).outputs.size()) {
        return Damaged(kBackEdges);
      }
      graph_.Connect({from, static_cast<uint32_t>(output)}, {id, static_cast<uint32_t>(slot)});
    }
    for (const int64_t position : labels.Ints(kControlInputs)) {
      if (AtPosition(position) == kNoNode) return Damaged(kControlInputs);
      graph_.AddControlEdge(AtPosition(position), id);
    }
    return absl::OkStatus();
  }

  // Nodes that someone added to the file come last.
  void RestoreOrder(const std::vector<std::pair<NodeId, Labels>>& nodes) {
    std::vector<int64_t> positions(graph_.id_limit(), INT64_MAX);
    for (const auto& [id, labels] : nodes) positions[IndexOf(id)] = labels.Int(kPosition);
    std::vector<NodeId> order = graph_.nodes();
    std::ranges::stable_sort(order, {}, [&](NodeId id) { return positions[IndexOf(id)]; });
    graph_.SetOrder(std::move(order));
  }

  absl::Status UnpackGraph(const Labels& labels) {
    GraphHeader header{.family = guest_.family(),
                       .name = labels.String(kName),
                       .is_function = labels.Find(kOverload) != nullptr,
                       .domain = labels.String(kDialect),
                       .overload = labels.String(kOverload),
                       .rest = labels.String(kRest)};
    if (header.is_function && (from_onnx_ || &graph_ == &model_.root())) return Damaged(kOverload);
    const Part onnx_part = header.is_function ? Part::kOnnxFunction : Part::kOnnxGraph;
    if (!IsRest(header.rest, from_onnx_ ? Part::kGeGraph : onnx_part)) return Damaged(kRest);
    ABSL_ASSIGN_OR_RETURN(header.attributes,
                          DecodeAttributes(labels.Strings(kAttributes), nullptr));
    for (const int64_t position : labels.Ints(kInputs)) {
      const NodeId id = AtPosition(position);
      if (id == kNoNode || (!from_onnx_ && graph_.node(id).outputs.size() != 1))
        return Damaged(kInputs);
      header.listed_inputs.push_back(id);
    }
    for (IntSpan outputs = labels.Ints(kOutputs); outputs.size() >= 2; outputs.remove_prefix(2)) {
      if (AtPosition(outputs[0]) == kNoNode) return Damaged(kOutputs);
      header.listed_outputs.push_back({AtPosition(outputs[0]), static_cast<uint32_t>(outputs[1])});
    }
    const StringSpan domains = labels.Strings(kOpsetDomains);
    const IntSpan versions = labels.Ints(kOpsetVersions);
    const StringSpan rests = labels.Strings(kOpsetRests);
    if (versions.size() != domains.size() || rests.size() != domains.size())
      return Damaged(kOpsetDomains);
    for (size_t i = 0; i < domains.size(); ++i) {
      if (from_onnx_ || !IsRest(rests[i], Part::kOnnxOpset)) return Damaged(kOpsetRests);
      header.opsets.push_back({domains[i], versions[i], rests[i]});
    }
    if (&graph_ == &model_.root()) {
      if (!IsRest(labels.String(kModelRest), from_onnx_ ? Part::kGeModel : Part::kOnnxModel))
        return Damaged(kModelRest);
      ABSL_ASSIGN_OR_RETURN(model_.attributes,
                            DecodeAttributes(labels.Strings(kModelAttributes), nullptr));
      model_.rest = {labels.String(kModelRest), guest_.family()};
    }
    graph_.header() = std::move(header);
    return absl::OkStatus();
  }

  Model& model_;
  Graph& graph_;
  Pool& pool_;
  Guest& guest_;
  Findings& findings_;
  bool from_onnx_;
  absl::flat_hash_map<int64_t, NodeId> by_position_;
};

bool IsCarried(const Node& node) {
  // The cheap test comes first, because this looks at every node of every model.
  const bool may_be = node.family() == Family::kGe
                          ? node.role != Role::kOperator || node.type == kGraphNodeType ||
                                node.type.find("::") != std::string_view::npos
                          : node.dialect == onnx_io::kGeDomainDialect;
  return may_be && node.attributes.Has(kVersion);
}

}  // namespace
}  // namespace carry

void Unpack(Model& model, Findings& findings) {
  const Family host = model.family();
  std::optional<carry::Guest> guest;
  std::vector<GraphId> order = model.graphs();
  std::vector<int64_t> positions(model.id_limit(), INT64_MAX);
  for (const GraphId id : order) {
    Graph& graph = model.graph(id);
    std::vector<NodeId> carried = graph.nodes();
    std::erase_if(carried, [&](NodeId node) { return !carry::IsCarried(graph.node(node)); });
    if (carried.empty()) continue;
    if (!guest) guest.emplace(carry::Other(host), model.pool());
    positions[IndexOf(id)] =
        carry::GraphUnpacker(model, graph, *guest, findings).Run(carried).value_or(INT64_MAX);
  }
  if (model.family() == host) return;
  std::stable_sort(order.begin() + 1, order.end(), [&](GraphId a, GraphId b) {
    return positions[IndexOf(a)] < positions[IndexOf(b)];
  });
  model.SetOrder(std::move(order));
}

}  // namespace graphport
