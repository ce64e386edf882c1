#include "graphport/ir/graph.h"

#include <algorithm>

namespace graphport {
namespace {

template <typename Slot>
void Resize(absl::Span<Slot>& slots, size_t count, Arena& arena) {
  if (count <= slots.size()) {
    slots = slots.first(count);
    return;
  }
  const absl::Span<Slot> grown = arena.NewArray<Slot>(count);
  std::ranges::copy(slots, grown.begin());
  slots = grown;
}

}  // namespace

Graph::Graph(const Graph& other, Pool& pool) : Graph(other) {
  pool_ = &pool;
  for (Node*& node : nodes_) {
    if (node == nullptr) continue;
    node = pool.New(*node);
    node->inputs = pool.CopyArray<Input>(node->inputs);
    node->outputs = pool.CopyArray<Output>(node->outputs);
  }
}

std::vector<NodeId> Graph::nodes() const {
  std::vector<NodeId> live = order_;
  if (live.size() != node_count_) std::erase_if(live, [&](NodeId id) { return !contains(id); });
  return live;
}

NodeId Graph::AddNode(const NodeSpec& spec) {
  const NodeId id = AdoptNode(pool_->New(Node{
      .name = pool_->Copy(spec.name),
      .attributes = spec.attributes,
      .inputs = pool_->NewArray<Input>(spec.input_count),
      .outputs = pool_->NewArray<Output>(spec.output_count),
  }));
  SetOperator(id, spec.dialect, spec.type, spec.role);
  return id;
}

NodeId Graph::AdoptNode(Node* node) {
  const auto id = static_cast<NodeId>(nodes_.size());
  nodes_.push_back(node);
  order_.push_back(id);
  ++node_count_;
  edited_ = true;
  return id;
}

void Graph::EraseNode(NodeId id) {
  ResizeInputs(id, 0);
  ResizeOutputs(id, 0);
  for (const NodeId from : control_inputs(id)) RemoveControlEdge(from, id);
  for (const NodeId to : control_outputs(id)) RemoveControlEdge(id, to);
  nodes_[IndexOf(id)] = nullptr;
  --node_count_;
}

void Graph::SetOrder(std::vector<NodeId> order) {
  assert(order.size() == node_count_);
  order_ = std::move(order);
}

void Graph::Rename(NodeId id, std::string_view name) {
  mutable_node(id).name = pool_->Copy(name);
  edited_ = true;
}

void Graph::SetOperator(NodeId id, std::string_view dialect, std::string_view type,
                        Role onnx_role) {
  Node& node = mutable_node(id);
  const Family former = node.family();
  node.dialect = dialect == kGeDialect ? kGeDialect : pool_->Copy(dialect);
  node.type = pool_->Copy(type);
  node.role = node.family() == Family::kGe ? GeRoleOf(type) : onnx_role;
  if (node.family() != former) node.rest = {};
  edited_ = true;
}

void Graph::SetAttribute(NodeId id, std::string_view name, const AttributeValue& value) {
  SetAttributes(id, pool_->With(node(id).attributes, name, value));
}

void Graph::RemoveAttribute(NodeId id, std::string_view name) {
  SetAttributes(id, pool_->Without(node(id).attributes, name));
}

void Graph::ResizeInputs(NodeId id, size_t count) {
  for (uint32_t i = count; i < node(id).inputs.size(); ++i) Disconnect({id, i});
  Resize(mutable_node(id).inputs, count, *pool_);
  edited_ = true;
}

void Graph::ResizeOutputs(NodeId id, size_t count) {
  for (uint32_t i = count; i < node(id).outputs.size(); ++i) {
    for (const SlotId use : uses({id, i})) Disconnect(use);
  }
  Resize(mutable_node(id).outputs, count, *pool_);
  edited_ = true;
}

void Graph::SetType(SlotId slot, const Type* type) {
  mutable_input(slot).type = type;
  edited_ = true;
}

void Graph::SetType(ValueId value, const Type* type) {
  mutable_output(value).type = type;
  edited_ = true;
}

void Graph::Rename(SlotId slot, std::string_view name) {
  mutable_input(slot).name = pool_->Copy(name);
  edited_ = true;
}

void Graph::Rename(ValueId value, std::string_view name) {
  mutable_output(value).name = pool_->Copy(name);
  edited_ = true;
}

void Graph::Connect(ValueId value, SlotId slot) {
  Disconnect(slot);
  Input& input = mutable_input(slot);
  Output& output = mutable_output(value);
  input.source = value;
  input.previous_use = output.last_use;
  (output.last_use ? mutable_input(output.last_use).next_use : output.first_use) = slot;
  output.last_use = slot;
  edited_ = true;
}

void Graph::Disconnect(SlotId slot) {
  Input& input = mutable_input(slot);
  if (!input.source) return;
  Output& output = mutable_output(input.source);
  (input.previous_use ? mutable_input(input.previous_use).next_use : output.first_use) =
      input.next_use;
  (input.next_use ? mutable_input(input.next_use).previous_use : output.last_use) =
      input.previous_use;
  input.source = {};
  input.previous_use = {};
  input.next_use = {};
  edited_ = true;
}

void Graph::ReplaceAllUses(ValueId from, ValueId to) {
  if (from == to) return;
  for (const SlotId use : uses(from)) Connect(to, use);
  std::ranges::replace(header_.listed_outputs, from, to);
  edited_ = true;
}

ControlList& Graph::ListAt(uint32_t edge, int side) {
  Node& node = mutable_node(control_edges_[edge].ends[side].node);
  return side == kSource ? node.control_out : node.control_in;
}

void Graph::LinkControlEdge(uint32_t edge, int side) {
  ControlList& list = ListAt(edge, side);
  control_edges_[edge].ends[side].previous = list.last;
  control_edges_[edge].ends[side].next = ControlList::kNoEdge;
  (list.last != ControlList::kNoEdge ? control_edges_[list.last].ends[side].next : list.first) =
      edge;
  list.last = edge;
  edited_ = true;
}

void Graph::UnlinkControlEdge(uint32_t edge, int side) {
  ControlList& list = ListAt(edge, side);
  const auto [node, previous, next] = control_edges_[edge].ends[side];
  (previous != ControlList::kNoEdge ? control_edges_[previous].ends[side].next : list.first) = next;
  (next != ControlList::kNoEdge ? control_edges_[next].ends[side].previous : list.last) = previous;
  edited_ = true;
}

bool Graph::AddControlEdge(NodeId from, NodeId to) {
  const auto edge = static_cast<uint32_t>(control_edges_.size());
  if (!control_edge_index_.try_emplace({from, to}, edge).second) return false;
  control_edges_.push_back({{{{from}, {to}}}});
  LinkControlEdge(edge, kSource);
  LinkControlEdge(edge, kTarget);
  return true;
}

bool Graph::RemoveControlEdge(NodeId from, NodeId to) {
  const auto found = control_edge_index_.find({from, to});
  if (found == control_edge_index_.end()) return false;
  UnlinkControlEdge(found->second, kSource);
  UnlinkControlEdge(found->second, kTarget);
  control_edge_index_.erase(found);
  return true;
}

void Graph::MoveControlOutputToEnd(NodeId from, NodeId to) {
  const uint32_t edge = control_edge_index_.at({from, to});
  UnlinkControlEdge(edge, kSource);
  LinkControlEdge(edge, kSource);
}

}  // namespace graphport
