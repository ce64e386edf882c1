#include "graphport/converters/onnx/importer.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/mapping/lists.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/control_edges.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/ir/boundary.h"

namespace graphport::onnx_io {
namespace {

using wire::Field;
using wire::Fields;

struct Context {
  Model& model;
  Decoder& decoder;
  Findings& findings;
  // Before IR version 4, an initializer is a constant even though it is listed as an input.
  bool inputs_have_defaults;
};

struct ValueInfo {
  std::string_view name;
  const Type* type = nullptr;
};

Opset DecodeOpset(std::string_view message, Arena& arena) {
  Opset opset;
  RestCollector rest;
  for (const Field& field : Fields(message)) {
    if (field.number == OpsetField::kDomain) {
      opset.domain = rest.TakeString(field);
    } else if (field.number == OpsetField::kVersion && field.varint != 0) {
      opset.version = field.AsInt();
    } else {
      rest.Add(field);
    }
  }
  opset.rest = rest.Finish(arena);
  return opset;
}

std::optional<std::string_view> EntryValue(std::string_view entry, std::string_view key) {
  if (wire::FindField(entry, EntryField::kKey).bytes != key) return std::nullopt;
  return wire::FindField(entry, EntryField::kValue).bytes;
}

// Imports one graph or function. A subgraph's importer resolves outer names through its parent's.
class GraphImporter {
 public:
  GraphImporter(const Context& context, Graph& graph, GraphImporter* parent)
      : context_(context),
        decoder_(context.decoder),
        graph_(graph),
        pool_(graph.pool()),
        parent_(parent) {}

  void ImportGraph(absl::Span<const std::string_view> runs) {
    for (const std::string_view run : runs) {
      for (const Field& field : Fields(run)) ReadGraphField(field);
    }
    Build();
  }

  void ImportFunction(std::string_view message) {
    graph_.header().is_function = true;
    std::vector<const Attribute*> defaults;
    for (const Field& field : Fields(message)) ReadFunctionField(field, defaults);
    graph_.header().attributes = pool_.NewAttributes(defaults);
    ReportDecodeError(kNoNode);
    Build();
  }

 private:
  struct Owner {
    NodeId node;
    std::vector<std::string_view> graphs;
  };

  void Report(NodeId node, std::string message) {
    context_.findings.push_back(FindingAt(graph_, node, std::move(message)));
  }

  void ReportDecodeError(NodeId node) {
    const absl::Status error = decoder_.TakeError();
    if (!error.ok()) Report(node, std::string(error.message()));
  }

  // An entry with more than a name and a type also goes in the rest, where export finds it by name.
  ValueInfo ReadValueInfo(const Field& entry, bool always_in_rest) {
    ValueInfo info;
    std::optional<std::string_view> type;
    bool has_more = always_in_rest;
    for (const Field& field : Fields(entry.bytes)) {
      if (field.number == ValueInfoField::kName) info.name = field.bytes;
      if (field.number == ValueInfoField::kType)
        type = MergeMessages(type.value_or(""), field.bytes, pool_);
      has_more |= field.number > ValueInfoField::kType;
    }
    if (type) info.type = decoder_.DecodeType(*type);
    if (has_more) rest_.Add(entry);
    return info;
  }

  void ReadMetadata(const Field& field) {
    if (const auto edges = EntryValue(field.bytes, kControlEdgesKey)) {
      control_edges_ = *edges;
    } else {
      rest_.Add(field);
    }
  }

  void ReadGraphField(const Field& field) {
    switch (field.number) {
      case GraphField::kNode:
        nodes_.push_back(field.bytes);
        break;
      case GraphField::kName:
        graph_.header().name = rest_.TakeString(field);
        break;
      case GraphField::kInitializer:
        initializers_.push_back(field.bytes);
        break;
      case GraphField::kSparseInitializer:
        sparse_initializers_.push_back(field.bytes);
        break;
      case GraphField::kInput:
        inputs_.push_back(ReadValueInfo(field, false));
        break;
      case GraphField::kOutput:
        outputs_.push_back(ReadValueInfo(field, false));
        break;
      case GraphField::kValueInfo:
        value_infos_.push_back(ReadValueInfo(field, true));
        break;
      case GraphField::kMetadata:
        ReadMetadata(field);
        break;
      default:
        rest_.Add(field);
    }
  }

  void ReadFunctionField(const Field& field, std::vector<const Attribute*>& defaults) {
    GraphHeader& header = graph_.header();
    switch (field.number) {
      case FunctionField::kNode:
        nodes_.push_back(field.bytes);
        break;
      case FunctionField::kName:
        header.name = rest_.TakeString(field);
        break;
      case FunctionField::kDomain:
        header.domain = rest_.TakeString(field);
        break;
      case FunctionField::kOverload:
        header.overload = rest_.TakeString(field);
        break;
      case FunctionField::kInput:
        inputs_.push_back({field.bytes});
        break;
      case FunctionField::kOutput:
        outputs_.push_back({field.bytes});
        break;
      case FunctionField::kOpsetImport:
        header.opsets.push_back(DecodeOpset(field.bytes, pool_));
        break;
      case FunctionField::kAttributeProto:
        defaults.push_back(decoder_.DecodeAttribute(field.bytes, nullptr));
        break;
      case FunctionField::kValueInfo:
        value_infos_.push_back(ReadValueInfo(field, true));
        break;
      case FunctionField::kMetadata:
        ReadMetadata(field);
        break;
      default:
        rest_.Add(field);
    }
  }

  // All values are declared before any is looked up, because the file need not be sorted.
  void Build() {
    graph_.header().rest = rest_.Finish(pool_);
    values_.reserve(nodes_.size() + initializers_.size() + inputs_.size());
    AddInitializers();
    AddInputs();
    const size_t first_operator = graph_.id_limit();
    for (const std::string_view message : nodes_) AddOperator(message);
    const std::string_view* name = input_names_.data();
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const auto id = static_cast<NodeId>(first_operator + i);
      for (uint32_t slot = 0; slot < graph_.node(id).inputs.size(); ++slot)
        Link(*name++, {id, slot});
    }
    for (const Owner& owner : owners_) ImportSubgraphs(owner);
    for (const ValueInfo& info : value_infos_) {
      const auto value = values_.find(info.name);
      if (value != values_.end()) SetTypeIfUnknown(value->second, info.type);
    }
    const NodeId results = AddResults();
    DecodeControlEdges(
        control_edges_,
        [&](std::string_view key) { return key.empty() ? results : Resolve(key).node; }, graph_);
    PutCapturesFirst();
    graph_.set_edited(false);
  }

  void SetTypeIfUnknown(ValueId value, const Type* type) {
    if (graph_.output(value).type == nullptr) graph_.SetType(value, type);
  }

  void Declare(NodeId id) {
    const absl::Span<const Output> outputs = graph_.node(id).outputs;
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      const std::string_view name = outputs[i].name;
      if (name.empty() || values_.try_emplace(name, id, i).second) continue;
      Report(id, absl::StrCat("the value ", Quote(name), " is defined twice"));
    }
  }

  NodeId AddBoundary(Role role, std::string_view type, const ValueInfo& info,
                     Attributes attributes = {}) {
    Output* const output = pool_.New(Output{info.name, info.type});
    const NodeId id = graph_.AdoptNode(pool_.New(
        Node{.type = type, .attributes = attributes, .outputs = {output, 1}, .role = role}));
    Declare(id);
    return id;
  }

  void AddInitializers() {
    const auto add = [&](const ValueInfo& info, AttributeValue value) {
      const Attribute* const attribute = pool_.New(Attribute{kValue, value});
      ReportDecodeError(AddBoundary(Role::kConstant, kOnnxInitializer, info,
                                    Attributes({pool_.New(attribute), 1})));
    };
    for (const std::string_view message : initializers_) {
      const Tensor* const tensor = decoder_.DecodeTensor(message);
      add({tensor->name, tensor->type}, tensor);
    }
    for (const std::string_view message : sparse_initializers_) {
      const SparseTensor* const sparse = decoder_.DecodeSparseTensor(message);
      add({sparse->values->name, pool_.TensorType(sparse->values->type->element, sparse->dims)},
          sparse);
    }
  }

  void AddInputs() {
    std::vector<bool> is_unlisted_initializer(graph_.id_limit(), true);
    for (const ValueInfo& info : inputs_) {
      const auto found = values_.find(info.name);
      NodeId id = found != values_.end() ? found->second.node : kNoNode;
      if (IndexOf(id) < is_unlisted_initializer.size() && is_unlisted_initializer[IndexOf(id)]) {
        is_unlisted_initializer[IndexOf(id)] = false;
        graph_.SetType(ValueId{id, 0}, info.type);
        if (context_.inputs_have_defaults) graph_.SetOperator(id, "", kOnnxInput, Role::kInput);
      } else {
        id = AddBoundary(Role::kInput, kOnnxInput, info);
      }
      graph_.header().listed_inputs.push_back(id);
    }
  }

  void AddOperator(std::string_view message) {
    Node& node = *pool_.New(Node());
    const size_t first_input = input_names_.size();
    SmallList<Output> outputs;
    SmallList<const Attribute*> attributes;
    std::vector<std::string_view> graphs;
    RestCollector rest;
    for (const Field& field : Fields(message)) {
      switch (field.number) {
        case NodeField::kInput:
          input_names_.push_back(field.bytes);
          break;
        case NodeField::kOutput:
          outputs.push_back({field.bytes});
          break;
        case NodeField::kName:
          node.name = rest.TakeString(field);
          break;
        case NodeField::kOpType:
          node.type = rest.TakeString(field);
          break;
        case NodeField::kAttribute:
          attributes.push_back(decoder_.DecodeAttribute(field.bytes, &graphs));
          break;
        case NodeField::kDomain:
          node.dialect =
              field.bytes == kGeDialect ? kGeDomainDialect : CanonicalDomain(field.bytes);
          if (node.dialect.empty()) rest.Add(field);
          break;
        default:
          if (const auto group = field.number == NodeField::kMetadata
                                     ? EntryValue(field.bytes, kParallelGroupKey)
                                     : std::nullopt) {
            attributes.push_back(pool_.NewAttribute(kParallelGroup, *group));
          } else {
            rest.Add(field);
          }
      }
    }
    node.attributes = pool_.NewAttributes(attributes);
    node.inputs = pool_.NewArray<Input>(input_names_.size() - first_input);
    node.outputs = pool_.CopyArray(absl::MakeConstSpan(outputs));
    node.rest = rest.Finish(pool_);
    const NodeId id = graph_.AdoptNode(&node);
    Declare(id);
    ReportDecodeError(id);
    if (node.attributes.size() != attributes.size())
      Report(id, "it has two attributes of one name");
    if (!graphs.empty()) owners_.push_back({id, std::move(graphs)});
  }

  // The innermost value of this name. One from an outer graph becomes a capture at every level.
  ValueId Resolve(std::string_view name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    const ValueId outer = parent_ != nullptr ? parent_->Resolve(name) : ValueId();
    if (!outer) return {};
    const Output& output = parent_->graph_.output(outer);
    const Attributes binding = pool_.With({}, kParentIndex, parent_->SlotForCapture(outer));
    has_captures_ = true;
    return {AddBoundary(Role::kCapture, kOnnxCapture, {output.name}, binding), 0};
  }

  int64_t SlotForCapture(ValueId value) {
    const auto [slot, is_new] = capture_slots_.try_emplace(value, owner_inputs_.size());
    if (is_new) owner_inputs_.push_back(value);
    return slot->second;
  }

  void Link(std::string_view name, SlotId slot) {
    if (name.empty()) return;
    if (const ValueId value = Resolve(name)) {
      graph_.Connect(value, slot);
    } else {
      Report(slot.node, absl::StrCat("nothing gives its input ", Quote(name)));
      graph_.Rename(slot, name);  // Tells a dangling slot from an empty one.
    }
  }

  void ImportSubgraphs(const Owner& owner) {
    const size_t operand_count = graph_.node(owner.node).inputs.size();
    owner_inputs_.assign(operand_count, {});
    capture_slots_.clear();
    std::vector<Subgraph> subgraphs;
    for (const std::string_view message : owner.graphs) {
      Graph& child = context_.model.AddGraph(Family::kOnnx, "");
      GraphImporter(context_, child, this).ImportGraph({message});
      subgraphs.push_back({child.id()});
    }
    context_.model.SetSubgraphs(graph_, owner.node, subgraphs);
    graph_.ResizeInputs(owner.node, owner_inputs_.size());
    graph_.SetCaptureCount(owner.node, owner_inputs_.size() - operand_count);
    for (uint32_t i = operand_count; i < owner_inputs_.size(); ++i) {
      graph_.Connect(owner_inputs_[i], {owner.node, i});
    }
  }

  // The verifier reports a result that nothing gives.
  NodeId AddResults() {
    const absl::Span<Input> slots = pool_.NewArray<Input>(outputs_.size());
    const NodeId id = graph_.AdoptNode(
        pool_.New(Node{.type = kOnnxOutput, .inputs = slots, .role = Role::kOutput}));
    for (uint32_t i = 0; i < slots.size(); ++i) {
      slots[i] = {.type = outputs_[i].type, .name = outputs_[i].name};
      const ValueId value = Resolve(outputs_[i].name);
      if (!value) continue;
      graph_.Connect(value, {id, i});
      if (graph_.node(value.node).role == Role::kOperator)
        SetTypeIfUnknown(value, outputs_[i].type);
    }
    return id;
  }

  void PutCapturesFirst() {
    if (!has_captures_) return;
    std::vector<NodeId> order = graph_.nodes();
    std::ranges::stable_partition(
        order, [&](NodeId id) { return graph_.node(id).role == Role::kCapture; });
    graph_.SetOrder(std::move(order));
  }

  const Context& context_;
  Decoder& decoder_;
  Graph& graph_;
  Pool& pool_;
  GraphImporter* parent_;

  std::vector<std::string_view> nodes_;
  std::vector<std::string_view> initializers_;
  std::vector<std::string_view> sparse_initializers_;
  std::vector<ValueInfo> inputs_;
  std::vector<ValueInfo> outputs_;
  std::vector<ValueInfo> value_infos_;
  std::string_view control_edges_;
  RestCollector rest_;

  absl::flat_hash_map<std::string_view, ValueId> values_;
  std::vector<std::string_view> input_names_;  // Of all operators, end to end.
  std::vector<Owner> owners_;
  bool has_captures_ = false;
  // Of the node whose subgraphs are being imported.
  std::vector<ValueId> owner_inputs_;
  absl::flat_hash_map<ValueId, int64_t> capture_slots_;
};

}  // namespace

Graph& ImportFunction(std::string_view message, Decoder& decoder, Model& model,
                      Findings& findings) {
  const Context context{model, decoder, findings, true};
  Graph& graph = model.AddGraph(Family::kOnnx, "");
  GraphImporter(context, graph, nullptr).ImportFunction(message);
  return graph;
}

void Import(const wire::Document& document, WeightReader& weights, Model& model,
            Findings& findings) {
  size_t input_size = document.fields.size();
  for (const std::string_view run : document.graphs.front()) input_size += run.size();
  Decoder decoder(model.pool(), input_size, &weights);
  const int64_t ir_version = wire::FindField(document.fields, ModelField::kIrVersion).AsInt();
  const Context context{model, decoder, findings, ir_version >= 4};
  GraphImporter(context, model.root(), nullptr).ImportGraph(document.graphs.front());

  RestCollector rest;
  for (const Field& field : Fields(document.fields)) {
    if (field.number == ModelField::kOpsetImport) {
      model.root().header().opsets.push_back(DecodeOpset(field.bytes, model.pool()));
    } else if (field.number == ModelField::kFunctions) {
      ImportFunction(field.bytes, decoder, model, findings);
    } else {
      rest.Add(field);
    }
    if (field.number != ModelField::kTrainingInfo) continue;
    decoder.CheckTrainingInfo(field.bytes);
    if (const absl::Status error = decoder.TakeError(); !error.ok()) {
      findings.push_back(FindingAt(model.root(), kNoNode, std::string(error.message())));
    }
  }
  // The imports come last in a file, so this is how a cut between two fields shows.
  if (ir_version >= 3 && model.root().header().opsets.empty()) {
    findings.push_back(
        FindingAt(model.root(), kNoNode, "the model imports no opset; is the file cut short?"));
  }
  model.rest = {rest.Finish(model.pool()), Family::kOnnx};
}

}  // namespace graphport::onnx_io
