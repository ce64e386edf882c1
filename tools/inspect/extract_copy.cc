#include "graphport/tools/inspect/extract_copy.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ops/labels.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/names.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/tools/inspect/extract_references.h"

namespace graphport {
namespace {

struct OuterNode {
  const Graph* graph;
  NodeId id;
};

// The constant, or the model's input with a default, that an entry of a subgraph stands for.
std::optional<OuterNode> OuterConstant(const Model& model, OuterNode at) {
  while (const std::optional<ValueRef> source = OuterSourceOf(model, *at.graph, at.id)) {
    // The owner of a loop gives only the first value.
    if (at.graph->node(at.id).role != Role::kCapture && IsLoop(*OwnerOf(model, *at.graph))) break;
    const Graph& outer = model.graph(source->graph);
    at = {&outer, source->value.node};
    const Node& node = outer.node(at.id);
    const bool has_default = node.role == Role::kInput && node.attributes.Has(kValue);
    if (node.outputs.size() == 1 &&
        (HoldsConstant(node) || (has_default && &outer == &model.root())))
      return at;
  }
  return std::nullopt;
}

class Copier {
 public:
  Copier(const Model& model, const SelectedPart& part)
      : model_(model),
        part_(part),
        source_(model.graph(part.graph)),
        nodes_(source_.nodes()),
        is_ge_(source_.header().family == Family::kGe),
        copy_{Model(source_.header().family)},
        graph_(copy_.model.root()),
        names_(copy_.model.pool()),
        copies_(source_.id_limit(), kNoNode) {}

  PartCopy Run() && {
    CopyHeader();
    std::vector<NodeId> kept = nodes_;
    std::erase_if(kept, [&](NodeId id) { return !IsKept(id) || IsGraphEntry(source_.node(id)); });
    for (const NodeId id : is_ge_ ? kept : std::vector<NodeId>())
      names_.Claim(source_.node(id).name);
    AddInputs(kept);
    for (const NodeId id : kept) copies_[IndexOf(id)] = Copy({&source_, id});
    for (const NodeId id : nodes_) Link(id);
    AddResults();
    ListConstants();
    for (const GraphId id : model_.graphs()) {
      if (model_.graph(id).header().is_function) copy_.model.CopyGraph(model_, model_.graph(id));
    }
    DropStaleReferences(source_, copies_, copy_.model);
    return std::move(copy_);
  }

 private:
  bool IsKept(NodeId id) const { return part_.is_kept[IndexOf(id)]; }

  void CopyHeader() {
    copy_.model.ShareMemory(model_);
    copy_.model.attributes = model_.attributes;
    copy_.model.rest = model_.rest;
    const GraphHeader& root = model_.root().header();
    GraphHeader& header = graph_.header();
    header.name = source_.header().name;
    header.rest = source_.header().rest;
    header.attributes = source_.header().attributes;
    header.opsets = root.opsets;
    for (const std::string_view label : {ops::kOpsetDomainsLabel, ops::kOpsetVersionsLabel}) {
      if (const Attribute* const attribute = root.attributes.Find(label))
        header.attributes = graph_.pool().With(header.attributes, attribute);
    }
  }

  NodeId Copy(OuterNode original) {
    const NodeId id = copy_.model.CopyNode(model_, *original.graph, original.id, graph_);
    if (graph_.node(id).role == Role::kConstant)
      constants_[{original.graph->id(), original.id}] = id;
    return id;
  }

  // The named ones, then the graph's own in their order, and then others as nodes need them.
  void AddInputs(const std::vector<NodeId>& kept) {
    std::vector<ValueId> missing;
    std::vector<bool> is_needed = part_.is_kept;
    const auto need = [&](ValueId value) {
      if (!value || (IsKept(value.node) && !IsGraphEntry(source_.node(value.node)))) return;
      is_needed[IndexOf(value.node)] = true;
      missing.push_back(value);
    };
    for (const NodeId id : kept) {
      for (const Input& input : source_.node(id).inputs) need(input.source);
    }
    std::ranges::for_each(part_.results, need);
    for (const ValueId value : part_.cuts) AddInput(value);
    std::vector<NodeId> entries = InputsOf(source_);
    entries.insert(entries.end(), nodes_.begin(), nodes_.end());
    for (const NodeId id : entries) {
      const Node& node = source_.node(id);
      if (!IsGraphEntry(node) || !is_needed[IndexOf(id)] || node.outputs.empty() ||
          stand_ins_.contains({id, 0})) {
        continue;
      }
      if (const std::optional<OuterNode> constant = OuterConstant(model_, {&source_, id})) {
        copies_[IndexOf(id)] = Copy(*constant);
        stand_ins_[{id, 0}] = {copies_[IndexOf(id)], 0};
        if (!HoldsConstant(constant->graph->node(constant->id))) ListInput({id, 0});
      } else {
        AddInput({id, 0});
      }
    }
    for (const ValueId value : missing) {
      if (!stand_ins_.contains(value)) AddInput(value);
    }
  }

  void AddInput(ValueId value) {
    const Node& producer = source_.node(value.node);
    NodeId id = kNoNode;
    if (producer.role == Role::kInput && value.index == 0) {
      id = Copy({&source_, value.node});
      graph_.RemoveAttribute(id, kParentIndex);
      names_.Claim(producer.name);
    } else if (is_ge_) {
      const std::string label = LabelOf(source_, value.node);
      const std::string_view name =
          graph_.pool().Copy(value.index == 0 ? label : absl::StrCat(label, "_out", value.index));
      id = graph_.AddNode({.dialect = kGeDialect,
                           .type = "Data",
                           .name = names_.Fresh(name),
                           .input_count = 1,
                           .output_count = 1});
      graph_.SetNumber(id, producer.number);
    } else {
      id = graph_.AddNode({.type = kOnnxInput, .output_count = 1, .role = Role::kInput});
      graph_.Rename(ValueId{id, 0}, source_.output(value).name);
    }
    if (IsGraphEntry(producer) && value.index == 0) copies_[IndexOf(value.node)] = id;
    const Type* const type = DeclaredType(value);
    graph_.SetType(ValueId{id, 0}, type);
    if (!graph_.node(id).inputs.empty()) graph_.SetType(SlotId{id, 0}, type);
    stand_ins_[value] = {id, 0};
    ListInput(value);
  }

  void ListInput(ValueId origin) {
    const NodeId id = stand_ins_.at(origin).node;
    if (is_ge_) graph_.SetAttribute(id, "index", std::ssize(copy_.inputs));
    graph_.header().listed_inputs.push_back(id);
    copy_.inputs.emplace_back(origin, id);
  }

  // Before IR version 4, ONNX lists its constants as inputs too.
  void ListConstants() {
    for (const GraphId graph : is_ge_ ? std::vector<GraphId>() : model_.graphs()) {
      for (const NodeId id : model_.graph(graph).header().listed_inputs) {
        if (const auto constant = constants_.extract({graph, id}))
          graph_.header().listed_inputs.push_back(constant.mapped());
      }
    }
  }

  // The slot that makes the value one of the graph's results, if any does.
  SlotId ResultSlot(ValueId value) const {
    for (const SlotId use : source_.uses(value)) {
      if (source_.node(use.node).role == Role::kOutput) return use;
    }
    return {};
  }

  const Type* DeclaredType(ValueId value) {
    const Type* type = source_.output(value).type;
    const Tensor* const tensor = ConstantOf(source_.node(value.node));
    const bool lacks_shape = type == nullptr || !type->shape || type->shape->empty();
    if (tensor != nullptr && lacks_shape) type = tensor->type;
    if (const SlotId slot = type == nullptr ? ResultSlot(value) : SlotId())
      type = source_.input(slot).type;
    return AsBoundaryType(type, graph_.pool());
  }

  ValueId CopyOf(ValueId value) const {
    const auto stand_in = stand_ins_.find(value);
    return stand_in != stand_ins_.end() ? stand_in->second
                                        : ValueId{copies_[IndexOf(value.node)], value.index};
  }

  void Link(NodeId id) {
    const NodeId copy = copies_[IndexOf(id)];
    if (copy == kNoNode) return;
    const Node& node = source_.node(id);
    for (uint32_t i = 0; i < node.inputs.size() && !IsGraphEntry(node); ++i) {
      if (node.inputs[i].source) graph_.Connect(CopyOf(node.inputs[i].source), {copy, i});
    }
    CopyControlInputs(id, copy);
  }

  void CopyControlInputs(NodeId id, NodeId copy) {
    for (const NodeId from : source_.control_inputs(id)) {
      if (copies_[IndexOf(from)] != kNoNode) graph_.AddControlEdge(copies_[IndexOf(from)], copy);
    }
  }

  void AddResults() {
    const NodeId former = OutputNodeOf(source_);
    const std::string_view name = former != kNoNode ? source_.node(former).name : "Node_Output";
    const NodeId list = graph_.AddNode({.dialect = is_ge_ ? kGeDialect : "",
                                        .type = is_ge_ ? "NetOutput" : kOnnxOutput,
                                        .name = is_ge_ ? names_.Fresh(name) : "",
                                        .input_count = part_.results.size(),
                                        .role = Role::kOutput});
    std::vector<std::string_view> labels(part_.results.size());
    absl::flat_hash_set<ValueId> seen;
    for (uint32_t i = 0; i < part_.results.size(); ++i) {
      const ValueId value = part_.results[i];
      const SlotId slot = ResultSlot(value);
      const Type* const promised = slot ? source_.input(slot).type : nullptr;
      graph_.Connect(CopyOf(value), {list, i});
      graph_.SetType(SlotId{list, i}, promised != nullptr ? AsBoundaryType(promised, graph_.pool())
                                                          : DeclaredType(value));
      copy_.results.emplace_back(value, SlotId{list, i});
      // A value that is given twice needs a second name, which saving makes up.
      if (!seen.insert(value).second) continue;
      graph_.Rename(SlotId{list, i}, graph_.output(CopyOf(value)).name);
      const auto names =
          slot ? source_.node(slot.node).attributes.Get<StringSpan>(ops::kOutputNamesLabel)
               : std::nullopt;
      if (names && slot.index < names->size()) labels[i] = (*names)[slot.index];
    }
    if (!is_ge_) return;
    if (!std::ranges::all_of(labels, &std::string_view::empty))
      graph_.SetAttribute(list, ops::kOutputNamesLabel, StringSpan(labels));
    if (former != kNoNode) CopyControlInputs(former, list);
    AwaitLastNodes(list);
  }

  // GE prunes the nodes that do not lead to the NetOutput.
  void AwaitLastNodes(NodeId list) {
    for (const NodeId id : nodes_) {
      const NodeId copy = copies_[IndexOf(id)];
      if (copy != kNoNode && graph_.node(copy).outputs.empty() &&
          graph_.control_outputs(copy).empty()) {
        graph_.AddControlEdge(copy, list);
      }
    }
  }

  const Model& model_;
  const SelectedPart& part_;
  const Graph& source_;
  std::vector<NodeId> nodes_;
  bool is_ge_;
  PartCopy copy_;
  Graph& graph_;
  NameSet names_;
  std::vector<NodeId> copies_;
  absl::flat_hash_map<ValueId, ValueId> stand_ins_;
  absl::flat_hash_map<std::pair<GraphId, NodeId>, NodeId> constants_;
};

}  // namespace

PartCopy CopyPart(const Model& model, const SelectedPart& part) {
  return Copier(model, part).Run();
}

}  // namespace graphport
