// A graph: nodes in an order, data edges between their slots, and control edges between them.
//
// Edits take constant time unless their comment says otherwise. References to nodes stay valid
// through all of them. The consumers of a value, and a node's control edges, keep the order in
// which they were made. Ids and slot numbers must exist; that is asserted, not reported.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/node.h"
#include "graphport/ir/pool.h"

namespace graphport {

struct Opset {
  std::string_view domain;
  int64_t version = 0;
  std::string_view rest;
};

// What a graph holds beside its nodes. Strings must live in the graph's pool.
struct GraphHeader {
  Family family = Family::kOnnx;
  std::string_view name;
  Attributes attributes;  // For an ONNX function, its attributes' defaults.
  // The inputs as the file lists them: all of them in ONNX, perhaps none in GE. See InputsOf.
  // Readers of both lists skip entries that have been erased.
  std::vector<NodeId> listed_inputs;
  std::vector<ValueId> listed_outputs;  // GE's `GraphDef.output`. See ResultsOf.
  std::vector<Opset> opsets;            // Of an ONNX root graph or function.
  bool is_function = false;
  std::string_view domain;  // With `name` and `overload`, what identifies a function.
  std::string_view overload;
  std::string_view rest;  // The fields of its family's message that the IR does not model.
};

struct NodeSpec {
  std::string_view dialect;
  std::string_view type;
  std::string_view name;
  size_t input_count = 0;
  size_t output_count = 0;
  Attributes attributes;
  Role role = Role::kOperator;  // For ONNX; a GE node's role follows from its type.
};

class Graph {
 public:
  // A list that is followed link by link. The current element may be removed during a loop.
  template <typename Links>
  class Chain {
   public:
    class Iterator {
     public:
      Iterator(Links links, Links::Link link) : links_(links), next_(link) { ++*this; }
      auto operator*() const { return links_.Get(current_); }
      Iterator& operator++() {
        current_ = next_;
        if (current_ != Links::kEnd) next_ = links_.Next(current_);
        return *this;
      }
      bool operator==(std::default_sentinel_t /*end*/) const { return current_ == Links::kEnd; }

     private:
      Links links_;
      Links::Link current_{};
      Links::Link next_;
    };

    Chain(Links links, Links::Link first) : links_(links), first_(first) {}
    Iterator begin() const { return {links_, first_}; }
    static std::default_sentinel_t end() { return {}; }
    bool empty() const { return first_ == Links::kEnd; }
    auto ToVector() const {
      std::vector<decltype(*begin())> items;
      for (const auto item : *this) items.push_back(item);
      return items;
    }

   private:
    Links links_;
    Links::Link first_;
  };

  struct UseLinks {
    using Link = SlotId;
    static constexpr SlotId kEnd{};
    const Graph* graph;

    static SlotId Get(SlotId slot) { return slot; }
    SlotId Next(SlotId slot) const { return graph->input(slot).next_use; }
  };

  struct ControlLinks {
    using Link = uint32_t;
    static constexpr uint32_t kEnd = ControlList::kNoEdge;
    const Graph* graph;
    int side;

    NodeId Get(uint32_t edge) const { return graph->control_edges_[edge].ends[1 - side].node; }
    uint32_t Next(uint32_t edge) const { return graph->control_edges_[edge].ends[side].next; }
  };

  Graph(GraphId id, Pool& pool) : id_(id), pool_(&pool) {}
  // A copy whose nodes live in `pool`, which must share the memory of the original's.
  Graph(const Graph& other, Pool& pool);

  GraphId id() const { return id_; }
  Pool& pool() { return *pool_; }
  const GraphHeader& header() const { return header_; }
  GraphHeader& header() { return header_; }
  // The node that holds this graph; none for the root, a function, or a graph that nothing owns.
  GraphId owner_graph() const { return owner_graph_; }
  NodeId owner_node() const { return owner_node_; }

  // Whether nodes, names, edges or types have changed since import. Until then, the fields that
  // mirror them in the file are known to be right, and are written back as they were.
  bool edited() const { return edited_; }
  void set_edited(bool edited) { edited_ = edited; }

  // The nodes in order, as a copy: the graph may be edited during a loop over it.
  std::vector<NodeId> nodes() const;
  size_t node_count() const { return node_count_; }
  // The size of a table that is indexed by node id.
  size_t id_limit() const { return nodes_.size(); }
  bool contains(NodeId id) const {
    return IndexOf(id) < nodes_.size() && nodes_[IndexOf(id)] != nullptr;
  }

  const Node& node(NodeId id) const {
    assert(contains(id));
    return *nodes_[IndexOf(id)];
  }
  const Input& input(SlotId slot) const { return node(slot.node).inputs[slot.index]; }
  const Output& output(ValueId value) const { return node(value.node).outputs[value.index]; }
  // The slot's own type, or else its source's. Null if neither is known.
  const Type* TypeOf(const Input& input) const {
    return input.type != nullptr || !input.source ? input.type : output(input.source).type;
  }

  Chain<UseLinks> uses(ValueId value) const { return {{this}, output(value).first_use}; }
  Chain<ControlLinks> control_inputs(NodeId id) const {
    return {{this, kTarget}, node(id).control_in.first};
  }
  Chain<ControlLinks> control_outputs(NodeId id) const {
    return {{this, kSource}, node(id).control_out.first};
  }
  bool HasControlEdge(NodeId from, NodeId to) const {
    return control_edge_index_.contains(std::pair(from, to));
  }
  size_t control_edge_count() const { return control_edge_index_.size(); }

  // Nodes. A new one comes last in the order.
  NodeId AddNode(const NodeSpec& spec);
  // For importers: takes over an unconnected node that lives in this graph's pool.
  NodeId AdoptNode(Node* node);
  // Also removes its edges, in time linear in their number. See Model::EraseNode for owners.
  void EraseNode(NodeId id);
  // `order` must name every node once.
  void SetOrder(std::vector<NodeId> order);

  void Rename(NodeId id, std::string_view name);
  void SetOperator(NodeId id, std::string_view dialect, std::string_view type,
                   Role onnx_role = Role::kOperator);
  void SetNumber(NodeId id, int64_t number) { mutable_node(id).number = number; }
  void SetRest(NodeId id, std::string_view rest) { mutable_node(id).rest = pool_->Copy(rest); }
  void SetAttributes(NodeId id, Attributes attributes) { mutable_node(id).attributes = attributes; }
  // These two are linear in the number of the node's attributes.
  void SetAttribute(NodeId id, std::string_view name, const AttributeValue& value);
  void RemoveAttribute(NodeId id, std::string_view name);

  // Slots. Resizing is linear in their number, and disconnects those that it drops.
  void ResizeInputs(NodeId id, size_t count);
  void ResizeOutputs(NodeId id, size_t count);
  void SetCaptureCount(NodeId id, size_t count) { mutable_node(id).capture_count = count; }
  void SetType(SlotId slot, const Type* type);
  void SetType(ValueId value, const Type* type);
  void Rename(SlotId slot, std::string_view name);
  void Rename(ValueId value, std::string_view name);

  // Data edges. Connect replaces the slot's edge, and makes the slot the value's last consumer.
  void Connect(ValueId value, SlotId slot);
  void Disconnect(SlotId slot);
  // Linear in the number of uses, and of listed outputs, which follow.
  void ReplaceAllUses(ValueId from, ValueId to);

  // Control edges. Each exists at most once; these return whether they changed anything.
  bool AddControlEdge(NodeId from, NodeId to);
  bool RemoveControlEdge(NodeId from, NodeId to);
  // Makes an existing edge the last of `from`, without changing its place among those of `to`.
  void MoveControlOutputToEnd(NodeId from, NodeId to);

 private:
  friend class Model;

  Graph(const Graph&) = default;

  static constexpr int kSource = 0;
  static constexpr int kTarget = 1;

  struct ControlEdge {
    struct End {
      NodeId node;
      uint32_t previous = ControlList::kNoEdge;
      uint32_t next = ControlList::kNoEdge;
    };
    std::array<End, 2> ends;
  };

  Node& mutable_node(NodeId id) {
    assert(contains(id));
    return *nodes_[IndexOf(id)];
  }
  Input& mutable_input(SlotId slot) { return mutable_node(slot.node).inputs[slot.index]; }
  Output& mutable_output(ValueId value) { return mutable_node(value.node).outputs[value.index]; }
  ControlList& ListAt(uint32_t edge, int side);
  void LinkControlEdge(uint32_t edge, int side);
  void UnlinkControlEdge(uint32_t edge, int side);

  GraphId id_;
  Pool* pool_;
  GraphHeader header_;
  GraphId owner_graph_ = kNoGraph;
  NodeId owner_node_ = kNoNode;
  bool edited_ = true;
  std::vector<Node*> nodes_;   // By id; null once erased.
  std::vector<NodeId> order_;  // May still name erased nodes.
  size_t node_count_ = 0;
  std::vector<ControlEdge> control_edges_;
  absl::flat_hash_map<std::pair<NodeId, NodeId>, uint32_t> control_edge_index_;
};

}  // namespace graphport
