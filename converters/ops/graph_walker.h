// Translates the nodes of one source graph, in order, into the graph that is being built.
#pragma once

#include <string>
#include <vector>

#include "graphport/converters/ops/in_place_updates.h"
#include "graphport/converters/ops/op.h"
#include "graphport/converters/ops/translator.h"

namespace graphport::ops {

inline constexpr int kNewestSourceOpset = 27;

// What the graphs of the root, or of one call of a function, have in common.
struct Invocation {
  const Model& model;
  int opset;              // Of the standard ONNX domain; 0 if it is not imported.
  Attributes attributes;  // The caller's, for attribute references.
  std::string prefix;     // Of the names of the new nodes.
  int call_depth = 0;
  // Whether a refusal belongs to the caller, because the node would mean nothing outside.
  bool is_sealed = false;
};

class GraphWalker {
 public:
  GraphWalker(Translator& translator, const Invocation& invocation, const Graph& graph);

  // Gives an input node its value. One that gets none is an omitted optional input.
  void Bind(NodeId input, Value value);
  // Translates all other nodes. One that is refused is recorded, and copied as it is.
  void Run();

  Value ValueOf(ValueId id) const {
    return id ? values_[first_value_[IndexOf(id.node)] + id.index] : Value();
  }
  // Makes a new node wait for the control inputs of a source node.
  void CopyControlInputs(NodeId source, NodeId target);

 private:
  void Visit(NodeId id);
  Values Translate(NodeId id, const Values& inputs);
  Values TranslateOnnx(NodeId id, const Values& inputs);
  Values TranslateGe(NodeId id, const Values& inputs);
  OpCall CallOf(NodeId id, const Values& inputs);
  Values Copy(NodeId id, const Values& inputs);
  Types TypesOfCopy(NodeId id, const Values& inputs);
  bool IsConsequence(NodeId id, const Values& inputs);
  void Label(NodeId id, const Values& outputs, size_t first_new_node);

  Translator& translator_;
  OutputGraphs& output_;
  const Invocation& invocation_;
  const Graph& graph_;
  std::vector<size_t> first_value_;  // By node: where its values start.
  Values values_;
  std::vector<bool> is_bound_;
  std::vector<bool> is_result_;    // By value.
  std::vector<NodeId> last_node_;  // By node: the new node that stands for it in control edges.
  Aliases aliases_;
};

// The nodes that stand for a graph's results, without computing anything: also GE's End nodes.
bool IsResultNode(const Node& node);

}  // namespace graphport::ops
