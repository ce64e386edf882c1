#include "graphport/tools/python/edits.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/onnx/constants.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/ge_conformance.h"
#include "graphport/converters/ops/refusal.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/edit/slots.h"
#include "graphport/tools/python/attributes.h"
#include "graphport/tools/python/options.h"

namespace graphport::python {
namespace {

constexpr uint32_t kMostSlots = 1 << 20;

bool IsGe(const Graph& graph) { return graph.header().family == Family::kGe; }

[[noreturn]] void Refuse(const NodeHandle& node, std::string cause) {
  throw Error(ToText(FindingAt(node.graph(), node.id, std::move(cause))));
}

NodeId IdIn(const GraphHandle& graph, const NodeHandle& node) {
  node.node();
  if (node.owner != graph) Refuse(node, "it belongs to another graph");
  return node.id;
}

ValueId IdIn(const GraphHandle& graph, const ValueHandle& value) {
  return {IdIn(graph, value.owner), value.index};
}

bool IsRoot(const GraphHandle& graph) { return &graph.graph() == &graph.model().root(); }

Graph& RootOnly(const GraphHandle& graph) {
  if (!IsRoot(graph)) {
    throw Error("the inputs and outputs of a subgraph or function are bound to those of its user");
  }
  return graph.graph();
}

// A slot with a type of its own follows its source.
void FollowSource(Graph& graph, SlotId slot) {
  const Input& input = graph.input(slot);
  const Type* const source = input.source ? graph.output(input.source).type : nullptr;
  if (input.type == nullptr || source == nullptr || !source->is_tensor()) return;
  graph.SetType(slot, FromPython(nb::cast<TypeValue>(ToPython(source)), input.type, graph.pool()));
}

void Retype(Graph& graph, ValueId value, const TypeValue& type) {
  graph.SetType(value, FromPython(type, graph.output(value).type, graph.pool()));
  for (const SlotId use : graph.uses(value)) FollowSource(graph, use);
  // GE's Data has the same descriptor on its unconnected input.
  const Node& node = graph.node(value.node);
  if (node.role == Role::kInput && !node.inputs.empty()) {
    graph.SetType(SlotId{value.node, 0}, graph.output(value).type);
  }
}

// GE's operators have a slot for every input that they declare, and find it by name.
NodeId AddGeNode(Graph& graph, NodeSpec spec) {
  ops::GeSignatures signatures(graph.pool());
  if (const ops::GeSignature* const signature = signatures.Find(spec.type)) {
    spec.input_count = std::max(spec.input_count, ops::FixedCount(signature->inputs));
    try {
      for (const Attribute* port_map :
           ops::PortMapsOf(*signature, spec.input_count, spec.output_count, graph.pool())) {
        spec.attributes = graph.pool().With(spec.attributes, port_map);
      }
    } catch (const ops::Refusal& refusal) {
      throw Error(refusal.what());
    }
  }
  spec.dialect = kGeDialect;
  return graph.AddNode(spec);
}

// A function has imports of its own, which must agree with the model's.
void ImportDomain(Model& model, Graph& user, std::string_view domain) {
  Graph* top = &user;
  while (top->owner_graph() != kNoGraph) top = &model.graph(top->owner_graph());
  const std::optional<int64_t> own = onnx_io::OpsetOf(top->header(), domain);
  if (own) return;
  const int64_t version = onnx_io::OpsetOf(model.root().header(), domain).value_or(1);
  onnx_io::SetOpset(model, domain, version);
  if (top->header().is_function)
    top->header().opsets.push_back({model.pool().Copy(domain), version});
}

void RefuseForeignElement(const Graph& graph, ElementType element) {
  if (!IsGe(graph) && !onnx_io::IsOnnxType(element)) {
    throw Error("ONNX has no element type " + Quote(NameOf(element)));
  }
}

// Saving renames what shares a name, but callers rely on those of the inputs and outputs.
void RefuseTakenName(const Graph& root, std::string_view name, ValueId renamed = {}) {
  if (name.empty()) throw Error("an input or output of the model needs a name");
  const auto is_rival = [&](NodeId id) {
    const Node& input = root.node(id);
    return id != renamed.node && (IsGe(root) ? input.name : input.outputs[0].name) == name;
  };
  bool is_taken = std::ranges::any_of(InputsOf(root), is_rival);
  if (const NodeId list = OutputNodeOf(root); list != kNoNode) {
    for (const Input& result : root.node(list).inputs) {
      is_taken |= result.name == name && result.source != renamed;
    }
  }
  if (is_taken) throw Error("the model has an input or output named " + Quote(name) + " already");
}

// GE feeds its inputs by `index`, which may have no gaps.
void NumberInputs(Graph& root) {
  int64_t index = 0;
  for (const NodeId input : InputsOf(root)) root.SetAttribute(input, "index", index++);
}

// Whether attributes may refer to the node by name. Following them takes a pass over the graph.
bool MayBeNamed(const Node& node) {
  constexpr std::array kKinds = {"Var", "RefData", "Constant", "Merge", "NextIteration"};
  return node.family() == Family::kGe && std::ranges::any_of(kKinds, [&](const char* kind) {
           return absl::StrContains(OperatorType(node), kind);
         });
}

// Other code relies on these, so they change only along with what they describe.
void RefuseIfStructural(const NodeHandle& node, std::string_view name) {
  const bool is_boundary = node.node().role != Role::kOperator;
  if (is_boundary && node.node().family() == Family::kOnnx) {
    Refuse(node, "in ONNX only an operator has attributes");
  }
  if (node.node().attributes.Get<SubgraphRange>(name) || name == kFileValue ||
      (is_boundary && (name == kParentIndex || name == kValue))) {
    Refuse(node, "the attribute " + Quote(name) + " is part of the graph's structure");
  }
}

}  // namespace

NodeHandle AddNode(const GraphHandle& graph, const Text& type,
                   const std::vector<OptionalValue>& inputs,
                   const std::optional<nb::dict>& attributes, const Text& name,
                   uint32_t output_count, const std::optional<Text>& domain) {
  if (output_count > kMostSlots) throw Error("that is too many outputs");
  if (type.bytes.empty()) throw Error("an operator needs a type");
  const std::string_view own_dialect = IsGe(graph.graph()) ? kGeDialect : "";
  NodeSpec spec{domain ? onnx_io::CanonicalDomain(domain->bytes) : own_dialect, type.bytes,
                name.bytes, inputs.size(), output_count};
  Pool& pool = graph.model().pool();
  // A copy, since reading a value may run code that changes the dict.
  for (const nb::handle item : attributes.value_or(nb::dict()).items()) {
    spec.attributes = pool.With(
        spec.attributes,
        AttributeFrom(spec.dialect, spec.type, ReadString(item[0]), item[1], graph.model()));
  }
  std::vector<ValueId> sources;
  sources.reserve(inputs.size());
  for (const OptionalValue& input : inputs)
    sources.push_back(input ? IdIn(graph, *input) : ValueId());
  const bool is_ge = spec.dialect == kGeDialect;
  const NodeId id = is_ge ? AddGeNode(graph.graph(), spec) : graph.graph().AddNode(spec);
  for (uint32_t i = 0; i < sources.size(); ++i) {
    if (sources[i]) graph.graph().Connect(sources[i], {id, i});
  }
  if (!is_ge) ImportDomain(graph.model(), graph.graph(), spec.dialect);
  return {graph, id};
}

ValueHandle AddConstant(const GraphHandle& graph, nb::handle array, const Text& name) {
  Pool& pool = graph.model().pool();
  const Tensor* const tensor = FromArray(array, pool);
  Graph& target = graph.graph();
  if (!IsGe(target)) {
    return {{graph, onnx_io::AddConstant(graph.model(), target, tensor, name.bytes).node}, 0};
  }
  const NodeId id = AddGeNode(target, {.type = "Const",
                                       .name = name.bytes,
                                       .output_count = 1,
                                       .attributes = pool.With({}, kValue, tensor)});
  target.SetType(ValueId{id, 0}, tensor->type);
  return {{graph, id}, 0};
}

ValueHandle AddInput(const GraphHandle& graph, const Text& name, const TypeValue& type) {
  Graph& root = RootOnly(graph);
  FromPython(type, nullptr, root.pool());
  RefuseForeignElement(root, type.element);
  RefuseTakenName(root, name.bytes);
  NodeId id = kNoNode;
  if (IsGe(root)) {
    int64_t index = 0;
    for (const NodeId input : InputsOf(root)) {
      index = std::max(index, root.node(input).attributes.Get<int64_t>("index").value_or(0)) + 1;
    }
    id = AddGeNode(root, {.type = "Data", .name = name.bytes, .output_count = 1});
    root.SetAttribute(id, "index", index);
  } else {
    id = root.AddNode({.type = kOnnxInput, .output_count = 1, .role = Role::kInput});
    root.Rename(ValueId{id, 0}, name.bytes);
  }
  if (!IsGe(root) || !root.header().listed_inputs.empty())
    root.header().listed_inputs.push_back(id);
  Retype(root, {id, 0}, type);
  return {{graph, id}, 0};
}

void SetOutputs(const GraphHandle& graph, const std::vector<ValueHandle>& values) {
  Graph& root = RootOnly(graph);
  std::vector<Input> results;
  NodeId list = OutputNodeOf(root);
  for (const ValueHandle& value : values) {
    Input& result = results.emplace_back(IdIn(graph, value), nullptr, value.output().name);
    // A value that stays a result keeps that result's name and declared type.
    for (const SlotId use : root.uses(result.source)) {
      if (use.node == list) result = root.input(use);
    }
  }
  if (list == kNoNode) {
    list = root.AddNode(IsGe(root) ? NodeSpec{kGeDialect, "NetOutput", "Node_Output"}
                                   : NodeSpec{.type = kOnnxOutput, .role = Role::kOutput});
  }
  Check(ShrinkInputs(graph.model(), root, list, 0));
  GrowInputs(graph.model(), root, list, results.size());
  root.header().listed_outputs.clear();
  for (uint32_t i = 0; i < results.size(); ++i) {
    root.Connect(results[i].source, {list, i});
    root.SetType(SlotId{list, i}, results[i].type);
    root.Rename(SlotId{list, i}, results[i].name);
  }
}

void RemoveNode(const GraphHandle& graph, const NodeHandle& node) {
  const NodeId id = IdIn(graph, node);
  Graph& owner = graph.graph();
  const Role role = node.node().role;
  if (role == Role::kOutput) Refuse(node, "it holds the graph's outputs");
  if (role == Role::kInput || role == Role::kCapture) RootOnly(graph);
  if (std::ranges::any_of(node.node().outputs, &Output::used) ||
      std::ranges::count(owner.header().listed_outputs, id, &ValueId::node) != 0) {
    Refuse(node, "one of its outputs is still used; call replace_uses first");
  }
  Check(Isolate(owner, id, {}));
  if (MayBeNamed(node.node())) {
    EraseNodes(graph.model(), owner, {id});
  } else {
    graph.model().EraseNode(owner, id);
  }
  if (role == Role::kInput && IsGe(owner)) NumberInputs(owner);
}

void RenameNode(const NodeHandle& node, const Text& name) {
  if (node.node().role == Role::kInput && IsGe(node.graph()) && IsRoot(node.owner)) {
    RefuseTakenName(node.graph(), name.bytes, {node.id, 0});
  }
  if (!MayBeNamed(node.node())) return node.graph().Rename(node.id, name.bytes);
  RenameNodes(node.owner.model(), node.graph(), {{node.id, name.bytes}});
}

void SetInput(const NodeHandle& node, uint32_t index, const OptionalValue& value) {
  const ValueId source = value ? IdIn(node.owner, *value) : ValueId();
  Graph& graph = node.graph();
  if (index >= node.node().operand_count()) {
    if (node.node().role != Role::kOperator || index > kMostSlots) {
      throw nb::index_error("the node has no such input");
    }
    GrowInputs(node.owner.model(), graph, node.id, index + 1);
  }
  if (!source) return graph.Disconnect({node.id, index});
  graph.Connect(source, {node.id, index});
  FollowSource(graph, {node.id, index});
}

void SetAttribute(const NodeHandle& node, const Text& name, nb::handle value) {
  RefuseIfStructural(node, name.bytes);
  if (name.bytes == kValue && ConstantOf(node.node()) != nullptr && !node.node().outputs.empty()) {
    return SetArray({node, 0}, value);
  }
  const Attribute* const attribute =
      AttributeFrom(node.node().dialect, node.node().type, name.bytes, value, node.owner.model());
  node.graph().SetAttribute(node.id, attribute->name, attribute->value);
}

void RemoveAttribute(const NodeHandle& node, const Text& name) {
  RefuseIfStructural(node, name.bytes);
  if (!node.node().attributes.Has(name.bytes)) throw nb::key_error(Quote(name.bytes).c_str());
  node.graph().RemoveAttribute(node.id, name.bytes);
}

void AddControlInput(const NodeHandle& node, const NodeHandle& before) {
  node.graph().AddControlEdge(IdIn(node.owner, before), node.id);
}

void RemoveControlInput(const NodeHandle& node, const NodeHandle& before) {
  Check(RemoveEdge(node.graph(), IdIn(node.owner, before), node.id));
}

void ReplaceUses(const ValueHandle& value, const ValueHandle& replacement) {
  const ValueId to = IdIn(value.owner.owner, replacement);
  Graph& graph = value.graph();
  if (to == value.id()) return;
  const std::vector<SlotId> uses = graph.uses(value.id()).ToVector();
  graph.ReplaceAllUses(value.id(), to);
  for (const SlotId use : uses) {
    // The node that gives the replacement goes on reading the original.
    if (use.node == to.node) graph.Connect(value.id(), use);
    if (use.node != to.node) FollowSource(graph, use);
  }
}

void SetType(const ValueHandle& value, const TypeValue& type) {
  if (ConstantOf(value.owner.node()) != nullptr) Refuse(value.owner, "its type is its array's");
  RefuseForeignElement(value.graph(), type.element);
  const Tensor* const preset = TensorOf(value.owner.node());
  if (preset != nullptr) {
    const Type& wanted = *FromPython(type, nullptr, value.graph().pool());
    if (wanted.element != preset->type->element || !ops::ShapesAgree(wanted, *preset->type)) {
      Refuse(value.owner, "its default has another type; assign its array first");
    }
  }
  Retype(value.graph(), value.id(), type);
}

void SetArray(const ValueHandle& value, nb::handle array) {
  Pool& pool = value.owner.owner.model().pool();
  const Tensor* const replaced = TensorOf(value.owner.node());
  Tensor tensor = *FromArray(array, pool, replaced != nullptr ? replaced->type : nullptr);
  const Node& node = value.owner.node();
  const Tensor* const former = TensorOf(node);
  if (former == nullptr && node.role != Role::kConstant) Refuse(value.owner, "it is no constant");
  const auto type = nb::cast<TypeValue>(ToPython(tensor.type));
  tensor.type = FromPython(type, former != nullptr ? former->type : value.output().type, pool);
  if (node.type == "FileConstant") {
    ge_io::InlineFileConstant(value.graph(), value.owner.id, pool.New(tensor));
  } else {
    value.graph().SetAttribute(value.owner.id, kValue, pool.New(tensor));
  }
  Retype(value.graph(), value.id(), type);
}

void RenameValue(const ValueHandle& value, const Text& name) {
  if (value.owner.node().family() == Family::kGe) Refuse(value.owner, "GE's values have no names");
  const Role role = value.owner.node().role;
  if (role == Role::kCapture) Refuse(value.owner, "it has the name of the outer value");
  Graph& graph = value.graph();
  std::vector<SlotId> results = graph.uses(value.id()).ToVector();
  std::erase_if(results, [&](SlotId use) { return graph.node(use.node).role != Role::kOutput; });
  if (IsRoot(value.owner.owner) && (role == Role::kInput || !results.empty())) {
    RefuseTakenName(graph, name.bytes, value.id());
  }
  for (const SlotId result : results) graph.Rename(result, name.bytes);
  graph.Rename(value.id(), name.bytes);
}

}  // namespace graphport::python
