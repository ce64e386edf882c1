// Adds GE nodes that have all that the compiler needs: descriptors and port names.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/graph.h"

namespace graphport::control_flow {

// It knows the ports of the operators that raising and lowering make, and no others.
class NodeMaker {
 public:
  explicit NodeMaker(Pool& pool) : pool_(pool) {}

  // Each input gets the type of its source.
  NodeId Add(Graph& graph, std::string_view type, std::string_view name,
             absl::Span<const ValueId> inputs, absl::Span<const Type* const> outputs);
  // For an operator with one output.
  ValueId Compute(Graph& graph, std::string_view type, std::string_view name,
                  absl::Span<const ValueId> inputs, const Type* output) {
    return {Add(graph, type, name, inputs, {output}), 0};
  }
  // An int32 scalar, or a list of one.
  ValueId Constant(Graph& graph, std::string_view name, int32_t value, bool is_list = false);

  // Replaces the node's inputs or outputs. Outputs that it had keep their consumers.
  void SetPorts(Graph& graph, NodeId id, absl::Span<const ValueId> inputs,
                absl::Span<const Type* const> outputs);

  const Type* Descriptor(ElementType element, IntSpan sizes = {});
  // For a result of a subgraph that fills this output of the owner.
  const Type* BoundTo(const Type* type, int64_t output);

 private:
  Attributes PortNames(std::string_view type, size_t input_count, size_t output_count);

  Pool& pool_;
  absl::flat_hash_map<std::tuple<std::string_view, size_t, size_t>, Attributes> port_names_;
  absl::flat_hash_map<std::pair<const Type*, int64_t>, const Type*> bound_types_;
  absl::flat_hash_map<std::pair<ElementType, std::vector<int64_t>>, const Type*> descriptors_;
};

}  // namespace graphport::control_flow
