#include "graphport/converters/ops/output_graphs.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/ir/boundary.h"

namespace graphport::ops {
namespace {

// Cheaper to repeat in a subgraph than to pass in, and inference there can then read it.
bool IsWorthRepeating(const ValueState& state) {
  constexpr int64_t kLongest = 64;
  return state.constant != nullptr && !state.constant->payload.absent() && !state.is_overridable &&
         ElementCount(*state.type).value_or(INT64_MAX) <= kLongest;
}

}  // namespace

OutputGraphs::OutputGraphs(Model& model, Family family)
    : model_(model),
      family_(family),
      descriptors_(model.pool()),
      names_(model.pool(), model.root().node_count()) {
  Enter(model.root().header().name);
}

Scope& OutputGraphs::Enter(std::string_view name) {
  scope_ = &scopes_.emplace_back(model_.AddGraph(family_, name), scope_);
  graphs_.push_back(graph().id());
  return *scope_;
}

Value OutputGraphs::NewValue(ValueState state) {
  if (state.scope == nullptr) state.scope = scope_;
  return Value(pool().New(state));
}

Value OutputGraphs::NewConstant(const Tensor* tensor, std::string_view name) {
  const Type* type = tensor->type;
  if (!type->layout.empty() || !type->spelling.bytes.empty())
    type = pool().TensorType(type->element, type->shape);
  return NewValue({.type = type, .constant = tensor, .name = name});
}

const Type* OutputGraphs::SlotType(const Type* logical, std::string_view layout, bool boundary) {
  if (family_ == Family::kGe) return descriptors_.Describe(logical, layout, boundary);
  if (logical != nullptr && logical->is_tensor()) {
    Require(onnx_io::IsOnnxType(logical->element), "ONNX has no type ", NameOf(logical->element));
  }
  return logical;
}

NodeId OutputGraphs::AddInputNode(Graph& graph, const Type* type, Role role) {
  const bool is_root = &graph == &scopes_.front().graph;
  const Type* const slot_type = SlotType(type, "", is_root);
  const NodeId id =
      family_ == Family::kGe
          ? graph.AddNode(
                {.dialect = kGeDialect, .type = "Data", .input_count = 1, .output_count = 1})
          : graph.AddNode({.type = role == Role::kInput ? kOnnxInput : kOnnxCapture,
                           .output_count = 1,
                           .role = role});
  if (family_ == Family::kGe) graph.SetType(SlotId{id, 0}, slot_type);
  graph.SetType(ValueId{id, 0}, slot_type);
  return id;
}

Value OutputGraphs::AddArgument(const Type* type, std::string_view name) {
  const NodeId id = AddInputNode(graph(), type, Role::kInput);
  Name(graph(), id, name);
  scope_->arguments.push_back(id);
  graph().header().listed_inputs.push_back(id);
  return NewValue({.type = type, .id = {id, 0}});
}

NodeId OutputGraphs::Capture(Scope& scope, Value value) {
  const auto found = scope.imported.find(&value.state());
  if (found != scope.imported.end() && scope.graph.contains(found->second.node))
    return found->second.node;
  const NodeId id = AddInputNode(scope.graph, value.type(), Role::kCapture);
  if (family_ == Family::kGe)
    Name(scope.graph, id, absl::StrCat(scope.graph.header().name, "/capture"));
  scope.captures.emplace_back(value.As(""), id);
  scope.imported[&value.state()] = {id, 0};
  return id;
}

ValueId OutputGraphs::AddConstantNode(Graph& graph, Value value) {
  const ValueState& state = value.state();
  const Type* const type = SlotType(state.type, value.layout());
  const NodeId id =
      family_ == Family::kGe
          ? graph.AddNode({.dialect = kGeDialect, .type = "Const", .output_count = 1})
          : graph.AddNode({.type = kOnnxInitializer, .output_count = 1, .role = Role::kConstant});
  Payload payload = state.constant->payload;
  if (payload.form == Payload::Form::kStrings) payload.bytes = {};
  if (!payload.absent() || family_ == Family::kOnnx) {
    const Attribute* const attribute =
        pool().New(Attribute{kValue, pool().NewTensor(type, payload)});
    graph.SetAttributes(id, Attributes({pool().New(attribute), 1}));
  }
  graph.SetType(ValueId{id, 0}, type);
  // In the present graph, a constant that a rule made is named after the node that it serves.
  if (!state.name.empty() || &graph != &this->graph())
    Name(graph, id, state.name.empty() ? "constant" : state.name);
  return {id, 0};
}

ValueId OutputGraphs::PlaceIn(Scope& scope, Value value) {
  ValueState& state = value.state();
  if (state.scope == &scope) {
    if (!scope.graph.contains(state.id.node)) {
      Require(state.constant != nullptr, "it reads a value that was withdrawn");
      state.id = AddConstantNode(scope.graph, value);
    }
    return state.id;
  }
  if (!IsWorthRepeating(state)) {
    Require(scope.parent != nullptr, "it reads a value from inside a subgraph");
    return {Capture(scope, value), 0};
  }
  ValueId& repeated = scope.imported[&state];
  if (!scope.graph.contains(repeated.node)) repeated = AddConstantNode(scope.graph, value);
  return repeated;
}

ValueId OutputGraphs::PlaceForCopy(Value value) {
  const Tensor* const tensor = value.state().constant;
  try {
    return Place(value);
  } catch (const Refusal&) {
    if (tensor == nullptr) throw;
  }
  const bool from_ge = family_ == Family::kOnnx;
  const NodeId id = graph().AddNode({.dialect = from_ge ? kGeDialect : "",
                                     .type = from_ge ? "Const" : "Constant",
                                     .output_count = 1,
                                     .attributes = pool().With({}, kValue, tensor)});
  graph().SetType(ValueId{id, 0}, tensor->type);
  return {id, 0};
}

NodeId OutputGraphs::AddNode(std::string_view type, const Values& inputs, Attributes attributes,
                             const Types& outputs) {
  absl::InlinedVector<ValueId, 8> sources;
  for (const Value& input : inputs) sources.push_back(input ? Place(input) : ValueId());
  const NodeId id = graph().AddNode({.dialect = family_ == Family::kGe ? kGeDialect : "",
                                     .type = type,
                                     .input_count = inputs.size(),
                                     .output_count = outputs.size(),
                                     .attributes = attributes});
  for (uint32_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    graph().Connect(sources[i], {id, i});
    if (family_ == Family::kGe)
      graph().SetType(SlotId{id, i}, SlotType(inputs[i].type(), inputs[i].layout()));
  }
  for (uint32_t i = 0; i < outputs.size(); ++i) {
    graph().SetType(ValueId{id, i},
                    SlotType(outputs[i], outputs[i] != nullptr ? outputs[i]->layout : ""));
  }
  return id;
}

Values OutputGraphs::OutputsOf(NodeId id, const Types& types) {
  Values values;
  for (uint32_t i = 0; i < types.size(); ++i) {
    const Type* type = types[i];
    if (type != nullptr && !type->layout.empty())
      type = pool().TensorType(type->element, type->shape);
    values.push_back(NewValue({.type = type, .id = {id, i}}));
  }
  return values;
}

NodeId OutputGraphs::AddResults(const Values& results, const Types& types, bool binds_to_owner) {
  const bool is_ge = family_ == Family::kGe;
  const NodeId id = AddNode(is_ge ? "NetOutput" : kOnnxOutput, results, {}, {});
  if (!is_ge) graph().SetOperator(id, "", kOnnxOutput, Role::kOutput);
  const bool is_root = scope_->parent == nullptr;
  if (is_ge)
    Name(graph(), id,
         is_root ? "Node_Output" : absl::StrCat(graph().header().name, "_Node_Output"));
  for (uint32_t i = 0; i < results.size(); ++i) {
    const bool is_promised = i < types.size() && types[i] != nullptr;
    Type type = *SlotType(is_promised ? types[i] : results[i].type(), "", is_root);
    if (is_ge && binds_to_owner)
      type.attributes = pool().With(type.attributes, kParentIndex, int64_t{i});
    graph().SetType(SlotId{id, i}, pool().Intern(type));
  }
  return id;
}

void OutputGraphs::Name(Graph& graph, NodeId id, std::string_view wanted) {
  const bool needs_escape = family_ == Family::kGe && !IsUtf8(wanted);
  const std::string_view name = names_.Fresh(needs_escape ? AsUtf8(wanted) : wanted);
  graph.Rename(id, name);
  const Node& node = graph.node(id);
  if (family_ == Family::kOnnx && node.role != Role::kOperator && !node.outputs.empty())
    graph.Rename(ValueId{id, 0}, name);
}

void OutputGraphs::RollBack(size_t first_id) {
  for (size_t index = graph().id_limit(); index-- > first_id;) {
    if (graph().contains(NodeId(index))) model_.EraseNode(graph(), NodeId(index));
  }
  std::erase_if(scope_->captures,
                [&](const auto& capture) { return !graph().contains(capture.second); });
}

}  // namespace graphport::ops
