// One attempt at translating a model: its tables, its output, and what it has refused.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "graphport/converters/ops/ge_emitter.h"
#include "graphport/converters/ops/onnx_schemas.h"
#include "graphport/converters/ops/op.h"
#include "graphport/converters/ops/output_graphs.h"
#include "graphport/converters/ops/translate.h"

namespace graphport::ops {

// How many nodes function calls and subgraphs may add to a model's own when they are expanded.
inline constexpr size_t kMaxExpandedNodes = 4'000'000;

// Stops the whole translation, unlike a Refusal.
struct LimitExceeded {
  std::string message;
};

class Translator {
 public:
  // `opset` is that of the output, if the target is ONNX.
  Translator(Model& model, Family target, int opset);

  OutputGraphs& output() { return output_; }
  OnnxSchemas& schemas() { return schemas_; }
  GeSignatures& signatures() { return signatures_; }
  GeEmitter& ge_emitter() { return ge_emitter_; }

  // See Builder.
  Values AddOnnx(std::string_view type, size_t output_count, const Values& inputs,
                 Attributes attributes);
  Values AddGe(std::string_view type, const Values& inputs, Attributes attributes,
               const Types& results);

  // Runs the rule of an operator of the source family.
  Values Apply(OpCall call);
  bool HasRule(Family family, std::string_view type, int opset);
  // What ONNX infers for the call's outputs, which its `output_types` may only hint at.
  std::vector<Inferred> Infer(const OpCall& call);

  // Refuses the operator if the output's opset is older, and notes what would do.
  void RequireOpset(int opset, std::string_view type);
  int needed_opset() const { return needed_opset_; }

  // The name of the source node that is being translated.
  std::string_view current_label() const { return current_label_; }
  void set_current_label(std::string_view label) { current_label_ = label; }

  // A node counts once, however often its graph is expanded.
  void RecordRefusal(const Graph& graph, NodeId node, std::string_view reason);
  std::vector<Refusals> refusals() const;
  bool has_refusals() const { return !refusals_.empty(); }
  size_t refusal_count() const { return refused_nodes_.size(); }

  // Nodes that were copied, not translated. They may have effects, so they are never dead.
  void NoteCopy(const Graph& graph, NodeId node) { copies_.emplace(graph.id(), node); }
  bool IsCopy(const Graph& graph, NodeId node) const {
    return copies_.contains({graph.id(), node});
  }
  // A copy could not get one of its edges, so the output is fit only for listing refusals.
  void NoteLostEdge() { has_lost_edge_ = true; }
  bool has_lost_edge() const { return has_lost_edge_; }

  // A node that computes nothing, to pass on control edges.
  NodeId AddOrderingNode();

  void CountExpansion(size_t node_count);

  // A subgraph can be translated many times. These keep what must last from one time to the next.
  // The types that the present node's loop carries if it starts with these; empty at first.
  Types& SettledLoopTypes(const Types& initial);
  // The one value, in the root, of a node whose content the file lacks.
  Value SharedAbsentValue(const Node& node, Value value);

  // The model's function that a node calls; null if it calls none.
  const Graph* FindFunction(const Node& node) const;
  // A function body of ONNX's own, in a model of its own.
  const Graph& ImportFunctionBody(const std::string& message);
  const Model& function_bodies() const { return function_bodies_; }

 private:
  Values AddOnnxNode(const OnnxSchema& schema, size_t output_count, const Values& inputs,
                     Attributes attributes);
  Values ApplyOnnx(OpCall call);
  Value Annotate(Value value, const Inferred& inferred, size_t first_new_node);

  OutputGraphs output_;
  OnnxSchemas schemas_;
  GeSignatures signatures_;
  GeEmitter ge_emitter_;
  int opset_;
  int needed_opset_;
  int rule_depth_ = 0;
  bool has_lost_edge_ = false;
  absl::flat_hash_set<std::pair<GraphId, NodeId>> copies_;
  size_t expansion_left_;
  std::string_view current_label_;
  std::map<std::pair<std::string, std::string>, Refusals> refusals_;
  absl::flat_hash_set<std::pair<const Graph*, NodeId>> refused_nodes_;
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, std::string_view>,
                      const Graph*>
      functions_;
  std::map<std::tuple<std::string, std::string, Types>, Types> loop_types_;
  absl::flat_hash_map<const Node*, Value> absent_values_;
  Model function_bodies_{Family::kOnnx};
  absl::flat_hash_map<std::string, const Graph*> imported_bodies_;
};

}  // namespace graphport::ops
