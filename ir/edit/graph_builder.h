// Builds GE graphs from nodes and links that refer to each other by name, in any order.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graphport/ir/model.h"

namespace graphport {

// Nothing changes before one of the Build functions, nor if it fails. Types and attributes must
// live in the model's pool.
class GraphBuilder {
 public:
  struct Port {
    std::string node;
    uint32_t index = 0;
  };

  GraphBuilder& AddNode(std::string name, std::string type, size_t input_count,
                        std::vector<const Type*> outputs, Attributes attributes = {});
  GraphBuilder& Link(Port from, Port to);
  GraphBuilder& Order(std::string before, std::string after);

  // The next input, `Data_<i>`, which may feed nothing. In a subgraph it is bound to `owner_input`,
  // and a null `type` is that of the owner's slot.
  GraphBuilder& AddInput(const Type* type, std::vector<Port> consumers,
                         std::optional<uint32_t> owner_input = {});
  // The next result, an input of the graph's NetOutput. In a subgraph it fills `owner_output`.
  GraphBuilder& AddResult(Port from, std::optional<uint32_t> owner_output = {});
  // Gives each result a return node of its own, `<node>_RetVal_<slot>`, instead of the NetOutput.
  GraphBuilder& UseReturnNodes();
  // Lets links name a node that the graph already has.
  GraphBuilder& UseNode(std::string_view name, NodeId node);

  // Adds to `graph`, which may be a new model's empty root.
  absl::Status BuildInto(Graph& graph);
  // Makes the owner's next subgraph. All its nodes but variables are named `<name>/<node>`, and
  // references to them follow. A builder can make any number of subgraphs.
  absl::StatusOr<GraphId> BuildSubgraph(Model& model, Graph& graph, NodeId owner,
                                        std::string_view name);

  // After building, by the name that was given; none for another.
  NodeId Find(std::string_view name) const;

 private:
  struct PendingNode {
    std::string name;
    std::string type;
    size_t input_count;
    std::vector<const Type*> outputs;
    Attributes attributes;
  };
  struct PendingInput {
    size_t node;
    std::optional<uint32_t> owner_input;
  };

  absl::Status Check(const Graph& graph) const;
  // `outer` is the graph of the node that will own `graph`, if there is one.
  void Build(Graph& graph, std::string_view prefix, const Graph* outer, NodeId owner);
  void AddNodes(Graph& graph, std::string_view prefix);
  void AddNetOutput(Graph& graph, std::string_view prefix) const;
  void AddReturnNodes(Graph& graph, std::string_view prefix);

  std::vector<PendingNode> nodes_;
  std::vector<std::pair<Port, Port>> links_;
  std::vector<std::pair<std::string, std::string>> orders_;
  std::vector<PendingInput> inputs_;
  std::vector<std::pair<Port, std::optional<uint32_t>>> results_;
  bool uses_return_nodes_ = false;
  absl::flat_hash_map<std::string, NodeId> existing_;
  absl::flat_hash_map<std::string, NodeId> built_;
};

}  // namespace graphport
