// The graphs that a translation builds, and the place in them where nodes are being added.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/converters/ops/value.h"
#include "graphport/converters/ops/value_state.h"
#include "graphport/ir/model.h"
#include "graphport/ir/names.h"

namespace graphport::ops {

struct Scope {
  Graph& graph;
  Scope* parent;
  std::vector<NodeId> arguments;
  // The outer values that it reads, each with the input node that stands for it here.
  std::vector<std::pair<Value, NodeId>> captures;
  absl::flat_hash_map<const ValueState*, ValueId> imported;
};

class OutputGraphs {
 public:
  // Adds the root of the result to `model`, beside the graphs that it has.
  OutputGraphs(Model& model, Family family);

  Family family() const { return family_; }
  Model& model() { return model_; }
  Pool& pool() { return model_.pool(); }
  GeDescriptors& descriptors() { return descriptors_; }
  Scope& scope() { return *scope_; }
  Graph& graph() { return scope_->graph; }

  // All that were entered, each after the one around it. Some may have been erased since.
  const std::vector<GraphId>& graphs() const { return graphs_; }

  // Nodes go into a new graph, until Leave.
  Scope& Enter(std::string_view name);
  void Reenter(Scope& scope) { scope_ = &scope; }
  void Leave() { scope_ = scope_->parent; }

  Value NewValue(ValueState state);
  Value NewConstant(const Tensor* tensor, std::string_view name = "");
  // An input node of the present graph.
  Value AddArgument(const Type* type, std::string_view name);
  // The output list of the present graph. `types` are what it promises; null for a value's own.
  NodeId AddResults(const Values& results, const Types& types, bool binds_to_owner);

  // A node of the target family that reads `inputs`, and the values that it gives.
  NodeId AddNode(std::string_view type, const Values& inputs, Attributes attributes,
                 const Types& outputs);
  Values OutputsOf(NodeId id, const Types& types);

  // The value in the present graph; this adds constants and captures as needed.
  ValueId Place(Value value) { return PlaceIn(*scope_, value); }
  // The same for a node that is copied, which may read a constant that the target cannot hold.
  ValueId PlaceForCopy(Value value);
  // The input node of `scope` that stands for an outer value.
  NodeId Capture(Scope& scope, Value value);
  // A type as the target's nodes have it.
  const Type* SlotType(const Type* logical, std::string_view layout, bool boundary = false);

  // Gives the node this name, or one like it if that is taken.
  void Name(Graph& graph, NodeId id, std::string_view wanted);
  // Erases the nodes of the present graph from this id on.
  void RollBack(size_t first_id);

 private:
  ValueId PlaceIn(Scope& scope, Value value);
  ValueId AddConstantNode(Graph& graph, Value value);
  NodeId AddInputNode(Graph& graph, const Type* type, Role role);

  Model& model_;
  Family family_;
  GeDescriptors descriptors_;
  NameSet names_;
  std::deque<Scope> scopes_;
  std::vector<GraphId> graphs_;
  Scope* scope_ = nullptr;
};

}  // namespace graphport::ops
