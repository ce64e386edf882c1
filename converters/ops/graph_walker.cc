#include "graphport/converters/ops/graph_walker.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/ops/ge_calls.h"
#include "graphport/converters/ops/graph_calls.h"
#include "graphport/converters/ops/in_place_updates.h"
#include "graphport/converters/ops/source_constants.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"

namespace graphport::ops {
namespace {

// An attribute that refers to one that the caller does not have is absent.
Attributes ResolveReferences(Attributes attributes, Attributes callers, Pool& pool) {
  for (const Attribute* attribute : attributes) {
    const auto reference = attribute->As<AttributeReference>();
    if (!reference) continue;
    const Attribute* const given = callers.Find(reference->name);
    Require(given == nullptr || !given->As<SubgraphRange>(),
            "it takes a graph from its function's caller");
    attributes = given != nullptr ? pool.With(attributes, attribute->name, given->value)
                                  : pool.Without(attributes, attribute->name);
  }
  return attributes;
}

}  // namespace

bool IsResultNode(const Node& node) {
  if (node.role == Role::kOutput) return true;
  if (node.family() != Family::kGe) return false;
  const std::string_view type = OperatorType(node);
  return type == "End" || type == "_Retval" || type == "_RetVal";
}

GraphWalker::GraphWalker(Translator& translator, const Invocation& invocation, const Graph& graph)
    : translator_(translator),
      output_(translator.output()),
      invocation_(invocation),
      graph_(graph),
      first_value_(graph.id_limit()),
      is_bound_(graph.id_limit()),
      last_node_(graph.id_limit(), kNoNode) {
  translator.CountExpansion(graph.node_count());
  size_t count = 0;
  for (const NodeId id : graph.nodes())
    first_value_[IndexOf(id)] = std::exchange(count, count + graph.node(id).outputs.size());
  values_.resize(count);
  is_result_.resize(count);
  for (const ValueId value : ResultsOf(graph)) {
    if (!value) continue;
    is_result_[first_value_[IndexOf(value.node)] + value.index] = true;
  }
}

void GraphWalker::Bind(NodeId input, Value value) {
  is_bound_[IndexOf(input)] = true;
  if (!graph_.node(input).outputs.empty()) values_[first_value_[IndexOf(input)]] = value;
}

void GraphWalker::Run() {
  const Ordering ordering = TopologicalOrder(graph_);
  if (!ordering.cycle.empty()) Refuse(DescribeCycle(graph_, ordering.cycle));
  const absl::Cleanup restore = [&, label = translator_.current_label()] {
    translator_.set_current_label(label);
  };
  for (const NodeId id : ordering.nodes) {
    const Node& node = graph_.node(id);
    if (is_bound_[IndexOf(id)]) continue;
    if (IsResultNode(node)) {
      // Such a node passes its inputs on, if it has outputs at all.
      for (size_t i = 0; i < std::min(node.inputs.size(), node.outputs.size()); ++i) {
        values_[first_value_[IndexOf(id)] + i] = ValueOf(node.inputs[i].source);
      }
    } else if (node.role == Role::kOperator || node.role == Role::kConstant) {
      Visit(id);
    }
  }
}

void GraphWalker::Visit(NodeId id) {
  const Node& node = graph_.node(id);
  Values inputs;
  inputs.reserve(node.inputs.size());
  for (const Input& input : node.inputs) inputs.push_back(ValueOf(input.source));
  std::string label;
  if (!invocation_.is_sealed) {
    label = invocation_.prefix + LabelOf(graph_, id);
    translator_.set_current_label(label);
  }
  const size_t first_new_node = output_.graph().id_limit();
  const size_t earlier_refusals = translator_.refusal_count();
  Values outputs;
  try {
    outputs = Translate(id, inputs);
  } catch (const Refusal& refusal) {
    if (invocation_.is_sealed) throw;
    output_.RollBack(first_new_node);
    const bool is_from_inside = translator_.refusal_count() != earlier_refusals;
    if (!IsConsequence(id, inputs)) {
      translator_.RecordRefusal(
          graph_, id, is_from_inside ? "a node inside it cannot be translated" : refusal.what());
    }
    outputs = Copy(id, inputs);
  }
  outputs.resize(node.outputs.size());
  const bool is_source = std::ranges::none_of(inputs, [](const Value& input) { return !!input; });
  if (is_source && node.subgraphs.empty() && outputs.size() == 1 && outputs[0] &&
      outputs[0].is_absent())
    outputs[0] = translator_.SharedAbsentValue(node, outputs[0]);
  std::ranges::copy(outputs, values_.begin() + static_cast<ptrdiff_t>(first_value_[IndexOf(id)]));
  if (!invocation_.is_sealed) Label(id, outputs, first_new_node);
}

// Whether the node failed only because a refused producer left it without a type.
bool GraphWalker::IsConsequence(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  const bool is_standard = node.family() == Family::kGe || node.dialect.empty();
  return translator_.has_refusals() && is_standard &&
         translator_.HasRule(node.family(), OperatorType(node), invocation_.opset) &&
         std::ranges::any_of(
             inputs, [](const Value& input) { return input && input.state().type == nullptr; });
}

Values GraphWalker::Translate(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  if (node.family() != output_.family()) RefuseIfLost(node, translator_.signatures());
  if (node.role == Role::kConstant)
    return {SourceConstant(translator_, graph_, id, translator_.current_label())};
  if (node.family() == output_.family()) return Copy(id, inputs);
  return node.family() == Family::kOnnx ? TranslateOnnx(id, inputs) : TranslateGe(id, inputs);
}

OpCall GraphWalker::CallOf(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  OpCall call{.type = OperatorType(node),
              .attributes = node.attributes,
              .node = &node,
              .invocation = &invocation_};
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    call.wanted.push_back(node.outputs[i].used() || is_result_[first_value_[IndexOf(id)] + i]);
    call.output_types.push_back(node.outputs[i].type);
  }
  if (node.family() == Family::kGe) return call;
  const auto first_capture = inputs.begin() + static_cast<ptrdiff_t>(node.operand_count());
  call.inputs.assign(inputs.begin(), first_capture);
  call.captures.assign(first_capture, inputs.end());
  call.attributes = ResolveReferences(node.attributes, invocation_.attributes, output_.pool());
  call.opset = invocation_.opset;
  call.schema =
      node.dialect.empty() ? translator_.schemas().Find(node.type, invocation_.opset) : nullptr;
  const size_t fewest = call.schema != nullptr ? call.schema->min_inputs : 0;
  while (call.inputs.size() > fewest && !call.inputs.back()) call.inputs.pop_back();
  return call;
}

Values GraphWalker::TranslateOnnx(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  OpCall call = CallOf(id, inputs);
  if (const Graph* const function =
          call.schema == nullptr ? translator_.FindFunction(node) : nullptr) {
    return CallFunction(translator_, call, *function);
  }
  Require(node.dialect.empty(), "there is no rule for this operator");
  Require(call.opset <= kNewestSourceOpset, "opset ", call.opset, " is newer than graphport");
  Require(call.schema != nullptr, "ONNX has no such operator at opset ", call.opset);
  return translator_.Apply(std::move(call));
}

Values GraphWalker::TranslateGe(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  RefuseIfFused(node);
  OpCall call = CallOf(id, inputs);
  call.signature = translator_.signatures().Find(call.type);
  call.attributes = WithLostAttributes(node, call.signature, output_.pool());
  for (const Type*& type : call.output_types)
    type = HintFrom(type, output_.descriptors(), output_.pool());
  Values slots = inputs;
  for (size_t i = 0; i < slots.size(); ++i) {
    const Type* const descriptor = node.inputs[i].type;
    Require(slots[i] || !node.inputs[i].source, "it is part of a loop without subgraphs");
    if (!slots[i] || descriptor == nullptr) continue;
    slots[i] = slots[i].As(LogicalLayoutOf(*descriptor));
    if (!IsPlainLayout(StoredLayoutOf(*descriptor)))
      CheckAgainstDescriptor(slots[i], descriptor, output_.descriptors());
  }
  AssignPorts(slots, call);
  std::vector<InPlaceUpdate> updates;
  if (call.signature != nullptr)
    updates = FindInPlaceUpdates(graph_, id, *call.signature, aliases_);
  for (const InPlaceUpdate& update : updates) {
    const bool is_lost =
        graph_.node(update.overwritten.node).type == "RefData" && !call.wanted[update.output];
    Require(!is_lost, "it writes to the caller's tensor, and the graph does not return the result");
    const Output& overwritten = graph_.output(update.overwritten);
    if (overwritten.first_use != overwritten.last_use) call.wanted[update.output] = true;
  }
  const Types hints = call.output_types;
  const size_t first_new_node = output_.graph().id_limit();
  Values outputs = translator_.Apply(std::move(call));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    CheckAgainstDescriptor(outputs[i], node.outputs[i].type, output_.descriptors());
    // As for ONNX, the file gives only a rank that inference could not find.
    ValueState& state = outputs[i].state();
    if (!state.type->shape && state.id && IndexOf(state.id.node) >= first_new_node) {
      state.type = Refine(state.type, WithoutSizes(hints[i], output_.pool()), output_.pool());
    }
  }
  for (const auto& [overwritten, output] : updates) {
    if (outputs[output])
      values_[first_value_[IndexOf(overwritten.node)] + overwritten.index] = outputs[output];
  }
  return outputs;
}

Types GraphWalker::TypesOfCopy(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  Pool& pool = output_.pool();
  Types types;
  for (const Output& output : node.outputs) {
    const bool is_ge = node.family() == Family::kGe;
    const Type* type =
        is_ge ? HintFrom(output.type, output_.descriptors(), pool) : Canonical(output.type, pool);
    // Before shape inference a descriptor's element type is as unset as its shape.
    if (is_ge && type != nullptr && !type->shape && type->element == ElementType::kFloat32 &&
        output.type->shape)
      type = nullptr;
    types.push_back(type);
  }
  if (node.family() == Family::kGe) return types;
  try {
    const OpCall call = CallOf(id, inputs);
    if (call.schema == nullptr) return types;
    const std::vector<Inferred> inferred = translator_.Infer(call);
    for (size_t i = 0; i < types.size(); ++i)
      types[i] = inferred[i].type != nullptr ? inferred[i].type : types[i];
  } catch (const Refusal&) {
    return types;  // What the file declares is all there is.
  }
  return types;
}

Values GraphWalker::Copy(NodeId id, const Values& inputs) {
  const Node& node = graph_.node(id);
  const Types types = TypesOfCopy(id, inputs);
  std::vector<ValueId> sources;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i] && node.inputs[i].source && node.family() == Family::kGe)
      translator_.NoteLostEdge();
    // A refused graph input has no node.
    const bool exists =
        inputs[i] && (inputs[i].state().id || inputs[i].state().constant != nullptr);
    sources.push_back(exists ? output_.PlaceForCopy(inputs[i]) : ValueId());
  }
  Graph& graph = output_.graph();
  const Attributes attributes =
      ResolveReferences(node.attributes, invocation_.attributes, output_.pool());
  const NodeId copy = output_.model().CopyNode(graph_, id, graph);
  graph.Rename(copy, "");
  graph.SetAttributes(copy, output_.pool().Without(attributes, ge_io::kConsumerRanks));
  for (uint32_t i = 0; i < sources.size(); ++i) {
    if (sources[i]) graph.Connect(sources[i], {copy, i});
  }
  for (uint32_t i = 0; node.family() == Family::kOnnx && i < types.size(); ++i)
    graph.SetType(ValueId{copy, i}, types[i]);
  translator_.NoteCopy(graph, copy);
  return output_.OutputsOf(copy, types);
}

void GraphWalker::CopyControlInputs(NodeId source, NodeId target) {
  for (const NodeId from : graph_.control_inputs(source)) {
    if (last_node_[IndexOf(from)] != kNoNode)
      output_.graph().AddControlEdge(last_node_[IndexOf(from)], target);
  }
}

// Names the new nodes, and gives them the source node's place in the order of execution.
void GraphWalker::Label(NodeId id, const Values& outputs, size_t first_new_node) {
  Graph& graph = output_.graph();
  const auto is_new_operator = [&](NodeId node) {
    return IndexOf(node) >= first_new_node && graph.contains(node) &&
           graph.node(node).role == Role::kOperator;
  };
  NodeId last = kNoNode;
  for (size_t index = first_new_node; index < graph.id_limit(); ++index) {
    if (is_new_operator(NodeId(index))) last = NodeId(index);
  }
  if (!outputs.empty() && outputs[0] && outputs[0].state().scope == &output_.scope() &&
      is_new_operator(outputs[0].state().id.node)) {
    last = outputs[0].state().id.node;
  }
  if (last == kNoNode && !graph_.control_inputs(id).empty() && !graph_.control_outputs(id).empty())
    last = translator_.AddOrderingNode();
  const std::string_view label = translator_.current_label();
  if (!outputs.empty() && outputs[0] && outputs[0].state().constant != nullptr &&
      outputs[0].state().name.empty()) {
    outputs[0].state().name = output_.pool().Copy(label);
  }
  if (last != kNoNode && graph.node(last).name.empty()) output_.Name(graph, last, label);
  for (size_t index = first_new_node; index < graph.id_limit(); ++index) {
    const auto added = NodeId(index);
    if (!graph.contains(added) || graph.node(added).role == Role::kCapture) continue;
    const Node& node = graph.node(added);
    if (node.name.empty())
      output_.Name(graph, added,
                   absl::StrCat(label, "/", node.role == Role::kConstant ? "Const" : node.type));
    const bool is_entry = std::ranges::none_of(
        node.inputs, [&](const Input& input) { return is_new_operator(input.source.node); });
    if (node.role == Role::kOperator && is_entry) CopyControlInputs(id, added);
  }
  last_node_[IndexOf(id)] = last;
  const Attribute* const group = graph_.node(id).attributes.Find(onnx_io::kParallelGroup);
  if (group != nullptr && last != kNoNode) graph.SetAttribute(last, group->name, group->value);
}

}  // namespace graphport::ops
