#include "graphport/tools/tuning/cut.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/names.h"
#include "graphport/tools/tuning/part.h"

namespace graphport::tuning {
namespace {

class Cutter {
 public:
  Cutter(const Model& model, const CutTypes& types, const std::vector<uint32_t>& part_of_node)
      : model_(model),
        graph_(model.root()),
        types_(types),
        part_of_node_(part_of_node),
        copies_(graph_.id_limit(), kNoNode),
        is_ge_(model.family() == Family::kGe) {}

  std::vector<CutPart> Run(size_t part_count) {
    for (size_t i = 0; i < part_count; ++i) AddPart(i);
    const std::vector<NodeId> nodes = graph_.nodes();
    for (const NodeId id : nodes) {
      if (!is_ge_ && graph_.node(id).role == Role::kOutput) continue;
      CutPart& part = PartOf(id);
      copies_[IndexOf(id)] = part.model.CopyNode(model_, graph_, id, part.model.root());
      part.originals.push_back(id);
      if (graph_.node(id).name.starts_with(prefix_)) names_.Claim(graph_.node(id).name);
    }
    // Results come first, so that they keep the types that the model declares for them.
    if (const NodeId results = is_ge_ ? kNoNode : OutputNodeOf(graph_); results != kNoNode) {
      for (const Input& input : graph_.node(results).inputs) EndOf(input.source, input.type);
    }
    for (const NodeId id : nodes) {
      if (copies_[IndexOf(id)] != kNoNode) Link(id);
    }
    return std::move(parts_);
  }

 private:
  void AddPart(size_t index) {
    Model& part = parts_.emplace_back(Model(model_.family())).model;
    part.ShareMemory(model_);
    part.attributes = model_.attributes;
    part.rest = model_.rest;
    part.root().header().name = part.pool().Copy(absl::StrCat(prefix_, index));
    part.root().header().attributes = graph_.header().attributes;
    part.root().header().opsets = graph_.header().opsets;
  }

  CutPart& PartOf(NodeId id) { return parts_[part_of_node_[IndexOf(id)]]; }
  ValueId CopyOf(ValueId value) const { return {copies_[IndexOf(value.node)], value.index}; }

  NodeId AddMarker(CutPart& part, std::string_view type, const Type* descriptor) {
    Graph& graph = part.model.root();
    const std::string name = absl::StrCat(graph.header().name, "_", type, cut_count_);
    const NodeId id = graph.AddNode({.dialect = kGeDialect,
                                     .type = type,
                                     .name = names_.Fresh(name),
                                     .input_count = 1,
                                     .output_count = 1});
    graph.SetType(SlotId{id, 0}, descriptor);
    graph.SetType(ValueId{id, 0}, descriptor);
    (type == "End" ? part.ends : part.place_holders).push_back(id);
    return id;
  }

  // GE has a pair for each edge. In ONNX a value has one name, and so leaves its part once.
  NodeId EndOf(ValueId value, const Type* type) {
    NodeId& end = ends_[value];
    if (!is_ge_ && end != NodeId()) return end;
    ++cut_count_;
    CutPart& part = PartOf(value.node);
    end = AddMarker(part, "End", type);
    part.model.root().Connect(CopyOf(value), {end, 0});
    return end;
  }

  NodeId AddPlaceHolder(NodeId producer, int64_t output, NodeId end, NodeId consumer,
                        const Type* type) {
    Graph& near = PartOf(producer).model.root();
    Graph& far = PartOf(consumer).model.root();
    const NodeId id = AddMarker(PartOf(consumer), "PlaceHolder", type);
    near.SetAttribute(end, kProducerType, graph_.node(consumer).type);
    near.SetAttribute(end, "peerIndex", cut_count_);
    far.SetAttribute(id, kProducerName, LabelOf(graph_, producer));
    far.SetAttribute(id, kPeerName, near.node(end).name);
    far.SetAttribute(id, kAnchorIndex, output);
    far.SetAttribute(id, "parentId",
                     absl::StrCat(graph_.header().name, ":", graph_.node(producer).number));
    far.SetAttribute(id, kProducerType, graph_.node(producer).type);
    far.SetAttribute(id, "peerIndex", cut_count_);
    return id;
  }

  ValueId StandIn(const Input& input, NodeId consumer) {
    const ValueId value = input.source;
    ValueId& stand_in = stand_ins_[{value, part_of_node_[IndexOf(consumer)]}];
    if (!is_ge_ && stand_in) return stand_in;
    const Type* const type = types_[value];
    const NodeId end = EndOf(value, type);
    stand_in = {AddPlaceHolder(value.node, value.index, end, consumer,
                               input.type != nullptr ? input.type : type),
                0};
    PartOf(consumer).model.root().Rename(stand_in, graph_.output(value).name);
    return stand_in;
  }

  NodeId ControlStandIn(NodeId producer, NodeId consumer) {
    static constexpr Type kEmpty{
        .element = ElementType::kFloat32, .shape = Shape(), .layout = "ND"};
    ++cut_count_;
    const NodeId end = AddMarker(PartOf(producer), "End", &kEmpty);
    PartOf(producer).model.root().AddControlEdge(copies_[IndexOf(producer)], end);
    return AddPlaceHolder(producer, -1, end, consumer, &kEmpty);
  }

  void Link(NodeId id) {
    Graph& graph = PartOf(id).model.root();
    const NodeId copy = copies_[IndexOf(id)];
    const auto is_local = [&](NodeId other) { return &PartOf(other) == &PartOf(id); };
    const Node& node = graph_.node(id);
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      const Input& input = node.inputs[i];
      if (input.source)
        graph.Connect(is_local(input.source.node) ? CopyOf(input.source) : StandIn(input, id),
                      {copy, i});
    }
    for (const NodeId from : graph_.control_inputs(id)) {
      if (is_local(from)) graph.AddControlEdge(copies_[IndexOf(from)], copy);
      if (!is_local(from) && is_ge_) graph.AddControlEdge(ControlStandIn(from, id), copy);
    }
  }

  const Model& model_;
  const Graph& graph_;
  const CutTypes& types_;
  const std::vector<uint32_t>& part_of_node_;
  std::vector<NodeId> copies_;
  bool is_ge_;
  std::vector<CutPart> parts_;
  std::string prefix_ = absl::StrCat(graph_.header().name, "_part");  // Of all new names.
  Arena arena_;
  NameSet names_{arena_};
  int64_t cut_count_ = -1;
  // No End has the id 0, since its producer comes first.
  absl::flat_hash_map<ValueId, NodeId> ends_;
  absl::flat_hash_map<std::pair<ValueId, uint32_t>, ValueId> stand_ins_;
};

}  // namespace

std::vector<CutPart> Cut(const Model& model, const CutTypes& types,
                         const std::vector<uint32_t>& part_of_node, size_t part_count) {
  return Cutter(model, types, part_of_node).Run(part_count);
}

}  // namespace graphport::tuning
