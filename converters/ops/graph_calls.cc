#include "graphport/converters/ops/graph_calls.h"

#include <algorithm>

#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/graph_walker.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/subgraphs.h"

namespace graphport::ops {
namespace {

Values ResultValues(const GraphWalker& walker, const Graph& graph) {
  Values results;
  for (const ValueId value : ResultsOf(graph)) results.push_back(walker.ValueOf(value));
  return results;
}

Values WalkFunction(Translator& translator, const Invocation& invocation, const Graph& function,
                    const Values& arguments) {
  GraphWalker walker(translator, invocation, function);
  const std::vector<NodeId> inputs = InputsOf(function);
  Require(arguments.size() <= inputs.size(), "it has more inputs than its function");
  for (size_t i = 0; i < arguments.size(); ++i) walker.Bind(inputs[i], arguments[i]);
  walker.Run();
  return ResultValues(walker, function);
}

Attributes WithDefaults(Attributes given, Attributes defaults, Pool& pool) {
  std::vector<const Attribute*> all(defaults.begin(), defaults.end());
  all.insert(all.end(), given.begin(), given.end());
  return pool.NewAttributes(all);
}

void BindGeInputs(GraphWalker& walker, const OpCall& owner, const Graph& graph,
                  const Values& arguments) {
  int64_t position = 0;
  for (const NodeId id : InputsOf(graph)) {
    const Attributes attributes = graph.node(id).attributes;
    const int64_t index = attributes.Get<int64_t>("index").value_or(position++);
    const auto slot = static_cast<size_t>(
        attributes.Get<int64_t>(kParentIndex).value_or(OwnerInputForArgument(*owner.node, index)));
    Require(graph.node(id).type == "Data", "its subgraph has an input of type ",
            graph.node(id).type);
    Require(slot < arguments.size() && arguments[slot], "the input ", Quote(graph.node(id).name),
            " of its subgraph is bound to nothing");
    walker.Bind(id, arguments[slot].As(""));
  }
}

// Each result goes to the output that its descriptor or return node names.
Values InOwnerOrder(const Values& results, const Graph& graph) {
  const std::vector<SlotId> slots = ResultSlotsOf(graph);
  if (slots.size() != results.size()) return results;
  Values ordered(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const auto index = static_cast<size_t>(StoredBindingOf(graph, slots[i]).value_or(i));
    Require(index < ordered.size() && !ordered[index],
            "the results of its subgraph are not bound to its outputs one to one");
    ordered[index] = results[i];
  }
  return ordered;
}

}  // namespace

Values CallSubgraph(Translator& translator, const OpCall& owner, const Graph& graph,
                    const Values& arguments) {
  GraphWalker walker(translator, *owner.invocation, graph);
  if (graph.header().family == Family::kGe) {
    BindGeInputs(walker, owner, graph, arguments);
    walker.Run();
    return InOwnerOrder(ResultValues(walker, graph), graph);
  }
  const std::vector<NodeId> inputs = InputsOf(graph);
  Require(inputs.size() == arguments.size(), "its subgraph has ", inputs.size(), " inputs where ",
          arguments.size(), " are given");
  for (size_t i = 0; i < inputs.size(); ++i) walker.Bind(inputs[i], arguments[i]);
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role != Role::kCapture) continue;
    walker.Bind(id, owner.captures[node.attributes.Get<int64_t>(kParentIndex).value_or(-1) -
                                   owner.node->operand_count()]);
  }
  walker.Run();
  return ResultValues(walker, graph);
}

Values ExpandSchemaFunction(Translator& translator, const OpCall& call) {
  const auto& [inputs, attributes] = call.as_written;
  const std::string message =
      translator.schemas().FunctionBody(*call.schema, call.opset, inputs, attributes, call.wanted);
  Require(!message.empty(), "ONNX has no function body for this form of it");
  const Graph& function = translator.ImportFunctionBody(message);
  const Invocation invocation{
      .model = translator.function_bodies(),
      .opset = static_cast<int>(onnx_io::OpsetOf(function.header(), "").value_or(call.opset)),
      .attributes = WithDefaults(attributes, call.schema->defaults, translator.output().pool()),
      .is_sealed = true};
  return WalkFunction(translator, invocation, function, inputs);
}

Values CallFunction(Translator& translator, const OpCall& call, const Graph& function) {
  const Invocation& caller = *call.invocation;
  if (caller.call_depth >= kMaxNesting) {
    throw LimitExceeded{absl::StrCat("the function ", Quote(function.header().name),
                                     " calls itself, or calls nest more than ", kMaxNesting,
                                     " deep")};
  }
  const int opset = static_cast<int>(std::clamp<int64_t>(
      onnx_io::OpsetOf(function.header(), "").value_or(caller.opset), 0, INT32_MAX));
  const Invocation invocation{
      .model = caller.model,
      .opset = opset,
      .attributes =
          WithDefaults(call.attributes, function.header().attributes, translator.output().pool()),
      .prefix = absl::StrCat(translator.current_label(), "/"),
      .call_depth = caller.call_depth + 1,
      .is_sealed = caller.is_sealed || opset != caller.opset};
  Values results = WalkFunction(translator, invocation, function, call.inputs);
  Require(results.size() >= call.wanted.size(), "it has more outputs than its function");
  return results;
}

}  // namespace graphport::ops
