#include "graphport/converters/ops/onnx_schemas.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <deque>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/ascii.h"
#include "graphport/converters/onnx/decoder.h"
#include "graphport/converters/ops/inference_guards.h"
#include "graphport/converters/ops/onnx_messages.h"
#include "graphport/converters/ops/value_state.h"

namespace graphport::ops {
namespace {

bool IsIndexList(const Type* type) {
  constexpr int64_t kLongest = 64;
  return type != nullptr && type->is_tensor() &&
         (type->element == ElementType::kInt64 || type->element == ElementType::kInt32) &&
         ElementCount(*type).value_or(INT64_MAX) <= kLongest && type->shape->size() <= 1;
}

// Messages are kept from node to node, so that their memory is reused.
template <typename Message>
class Scratch {
 public:
  Message& Next() {
    if (used_ == messages_.size()) messages_.emplace_back();
    messages_[used_].Clear();
    return messages_[used_++];
  }
  void Reset() { used_ = 0; }

 private:
  std::deque<Message> messages_;
  size_t used_ = 0;
};

// One node, as the three interfaces through which libonnx looks at it.
class NodeView {
 public:
  void Reset(const Values& inputs, Attributes attributes, size_t output_count) {
    inputs_ = &inputs;
    attributes_ = attributes;
    attribute_messages_.Reset();
    tensors_.Reset();
    lists_.Reset();
    outputs.resize(output_count);
    for (onnx::TypeProto& output : outputs) output.Clear();
  }

  size_t input_count() const { return inputs_->size(); }
  bool HasInput(size_t index) const { return index < input_count() && (*inputs_)[index]; }

  const onnx::AttributeProto* FindAttribute(const std::string& name) {
    const Attribute* const attribute = attributes_.Find(name);
    if (attribute == nullptr) return nullptr;
    onnx::AttributeProto& message = attribute_messages_.Next();
    ToMessage(*attribute, message);
    return &message;
  }

  const onnx::TypeProto& MessageOf(const Type& type) {
    const auto [found, is_new] = types_.try_emplace(&type);
    if (is_new) ToMessage(type, found->second);
    return found->second;
  }

  const onnx::TypeProto* InputType(size_t index) {
    return HasInput(index) ? &MessageOf(*(*inputs_)[index].type()) : nullptr;
  }

  const onnx::TensorProto* InputData(size_t index) {
    if (!HasInput(index) || !IsShort(*(*inputs_)[index].type())) return nullptr;
    const Value value = (*inputs_)[index];
    onnx::TensorProto& message = tensors_.Next();
    if (const Tensor* const tensor = value.constant()) {
      ToMessage(*tensor, message);
      return &message;
    }
    Arena arena;
    const std::optional<Ints> ints = value.KnownInts();
    const auto bytes = ints ? EncodeNumbers(*ints, value.element(), arena) : std::nullopt;
    if (!bytes) return nullptr;
    ToMessage(Tensor{value.type(), Payload::Dense(*bytes)}, message);
    return &message;
  }

  const onnx::TensorShapeProto* InputElements(size_t index) {
    if (!HasInput(index) || !IsIndexList((*inputs_)[index].type())) return nullptr;
    const Value value = (*inputs_)[index];
    onnx::TensorShapeProto& message = lists_.Next();
    if (const std::optional<Ints> ints = value.KnownInts()) {
      for (const int64_t element : *ints) message.add_dim()->set_dim_value(element);
      return &message;
    }
    for (size_t i = 0; i < ElementCount(*value.type()); ++i) {
      const std::optional<Shape> elements = value.state().elements;
      onnx::TensorShapeProto::Dimension& dim = *message.add_dim();
      if (elements && IsKnownElement((*elements)[i])) dim.set_dim_value((*elements)[i].size);
      if (elements && !(*elements)[i].name.empty()) dim.set_dim_param((*elements)[i].name);
    }
    return &message;
  }

  std::vector<onnx::TypeProto> outputs;

 private:
  const Values* inputs_ = nullptr;
  Attributes attributes_;
  Scratch<onnx::AttributeProto> attribute_messages_;
  Scratch<onnx::TensorProto> tensors_;
  Scratch<onnx::TensorShapeProto> lists_;
  absl::node_hash_map<const Type*, onnx::TypeProto> types_;
};

struct InferenceView final : onnx::InferenceContext {
  explicit InferenceView(NodeView& view) : node(view) {}
  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    return node.FindAttribute(name);
  }
  size_t getNumInputs() const override { return node.input_count(); }
  const onnx::TypeProto* getInputType(size_t index) const override { return node.InputType(index); }
  const onnx::TensorProto* getInputData(size_t index) const override {
    return node.InputData(index);
  }
  size_t getNumOutputs() const override { return node.outputs.size(); }
  onnx::TypeProto* getOutputType(size_t index) override { return &node.outputs.at(index); }
  onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override {
    return nullptr;
  }
  const onnx::SparseTensorProto* getInputSparseData(size_t /*index*/) const override {
    return nullptr;
  }
  const onnx::TensorShapeProto* getSymbolicInput(size_t index) const override {
    return node.InputElements(index);
  }

  NodeView& node;
};

struct PropagationView final : onnx::DataPropagationContext {
  explicit PropagationView(NodeView& view) : node(view) {}
  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    return node.FindAttribute(name);
  }
  size_t getNumInputs() const override { return node.input_count(); }
  const onnx::TypeProto* getInputType(size_t index) const override { return node.InputType(index); }
  size_t getNumOutputs() const override { return node.outputs.size(); }
  const onnx::TypeProto* getOutputType(size_t index) const override {
    return &node.outputs.at(index);
  }
  const onnx::TensorShapeProto* getInputData(size_t index) override {
    return node.InputElements(index);
  }
  void addOutputData(size_t /*index*/, onnx::TensorShapeProto&& elements) override {
    result = std::move(elements);
  }

  NodeView& node;
  std::optional<onnx::TensorShapeProto> result;
};

struct BodyView final : onnx::FunctionBodyBuildContext {
  BodyView(NodeView& view, const std::vector<bool>& wanted_outputs)
      : node(view), wanted(wanted_outputs) {}
  const onnx::AttributeProto* getAttribute(const std::string& name) const override {
    return node.FindAttribute(name);
  }
  bool hasInput(int index) const override { return node.HasInput(index); }
  bool hasOutput(int index) const override {
    return index < wanted.size() && (index == 0 || wanted[index]);
  }
  const onnx::TypeProto* getInputType(int index) const override { return node.InputType(index); }

  NodeView& node;
  const std::vector<bool>& wanted;
};

std::string Tidy(std::string_view message) {
  const size_t tag_end = message.starts_with('[') ? message.find(']') : std::string_view::npos;
  return std::string(absl::StripAsciiWhitespace(message.substr(tag_end + 1)));
}

}  // namespace

std::vector<std::string> StandardOperatorTypes() {
  std::vector<std::string> types;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas()) {
    if (schema.domain().empty()) types.push_back(schema.Name());
  }
  std::ranges::sort(types);
  return types;
}

bool IsOptionalInput(const OnnxSchema& schema, size_t index) {
  const std::vector<onnx::OpSchema::FormalParameter>& inputs = schema.definition->inputs();
  return index < inputs.size() && inputs[index].GetOption() == onnx::OpSchema::Optional;
}

class OnnxSchemas::Impl {
 public:
  explicit Impl(Pool& pool) : pool(pool) {}

  OnnxSchema Describe(const onnx::OpSchema& definition) {
    OnnxSchema schema{&definition,
                      definition.Name(),
                      definition.since_version(),
                      static_cast<size_t>(definition.min_input()),
                      static_cast<size_t>(definition.max_input()),
                      static_cast<size_t>(definition.min_output()),
                      static_cast<size_t>(definition.max_output()),
                      definition.HasFunction() || definition.HasContextDependentFunction()};
    onnx_io::Decoder decoder(pool, 0);
    std::vector<const Attribute*> defaults;
    for (const auto& [name, attribute] : definition.attributes()) {
      schema.attribute_names.emplace_back(name);
      if (attribute.required) schema.required_attributes.emplace_back(name);
      if (!attribute.default_value.has_type()) continue;
      defaults.push_back(
          decoder.DecodeAttribute(pool.Copy(attribute.default_value.SerializeAsString()), nullptr));
    }
    schema.defaults = pool.NewAttributes(defaults);
    return schema;
  }

  std::optional<Shape> Propagate(const OnnxSchema& schema, const Type& type) {
    PropagationView view(node);
    try {
      schema.definition->GetDataPropagationFunction()(view);
    } catch (const onnx::InferenceError&) {
      return std::nullopt;  // The node fails at run time, if it runs at all.
    }
    if (!view.result || view.result->dim_size() != ElementCount(type)) return std::nullopt;
    std::vector<Dim> elements;
    for (const onnx::TensorShapeProto::Dimension& dim : view.result->dim()) {
      const bool fits = type.element == ElementType::kInt64 ||
                        dim.dim_value() == static_cast<int32_t>(dim.dim_value());
      elements.push_back({dim.has_dim_value() && fits ? dim.dim_value() : kUnknownElement,
                          pool.Copy(dim.dim_param())});
    }
    return pool.CopyArray(elements);
  }

  Pool& pool;
  NodeView node;
  absl::node_hash_map<std::pair<std::string, int>, std::optional<OnnxSchema>> schemas;
  // By a schema and the element types of a node.
  absl::flat_hash_map<std::pair<const OnnxSchema*, std::string>, std::optional<std::string>>
      type_errors;
};

OnnxSchemas::OnnxSchemas(Pool& pool) : impl_(std::make_unique<Impl>(pool)) {}
OnnxSchemas::~OnnxSchemas() = default;

const OnnxSchema* OnnxSchemas::Find(std::string_view type, int opset) {
  const auto [found, is_new] = impl_->schemas.try_emplace({std::string(type), opset});
  std::optional<OnnxSchema>& schema = found->second;
  if (is_new) {
    const onnx::OpSchema* const definition =
        onnx::OpSchemaRegistry::Schema(found->first.first, opset);
    if (definition != nullptr) schema = impl_->Describe(*definition);
  }
  return schema ? &*schema : nullptr;
}

std::optional<std::string> OnnxSchemas::TypeError(const OnnxSchema& schema, const Values& inputs,
                                                  const Types& outputs) {
  std::string key;
  const auto add_to_key = [&](const Type* type) {
    for (; type != nullptr; type = type->contained)
      key += {static_cast<char>(type->kind), static_cast<char>(type->element)};
    key += ',';
  };
  for (const Value& input : inputs) add_to_key(input ? input.type() : nullptr);
  key += ';';
  std::ranges::for_each(outputs, add_to_key);
  const auto [found, is_new] = impl_->type_errors.try_emplace({&schema, std::move(key)});
  if (!is_new) return found->second;
  NodeView& node = impl_->node;
  node.Reset(inputs, {}, outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != nullptr) node.outputs[i] = node.MessageOf(*outputs[i]);
  }
  try {
    InferenceView view(node);
    schema.definition->CheckInputOutputType(view);
  } catch (const std::exception& error) {
    found->second = Tidy(error.what());
  }
  return found->second;
}

std::vector<Inferred> OnnxSchemas::Infer(const OnnxSchema& schema, const Values& inputs,
                                         Attributes attributes, size_t output_count) {
  GuardInference(schema.type, inputs, attributes, output_count);
  NodeView& node = impl_->node;
  node.Reset(inputs, attributes, output_count);
  std::vector<Inferred> inferred(output_count);
  try {
    InferenceView view(node);
    schema.definition->GetTypeAndShapeInferenceFunction()(view);
    // This fills in the element types of operators that have no inference of their own.
    if (!schema.definition->has_type_and_shape_inference_function())
      schema.definition->CheckInputOutputType(view);
    for (size_t i = 0; i < output_count; ++i)
      inferred[i].type = FromMessage(node.outputs[i], impl_->pool);
    if (output_count == 1 && IsIndexList(inferred[0].type) &&
        schema.definition->has_data_propagation_function()) {
      inferred[0].elements = impl_->Propagate(schema, *inferred[0].type);
    }
  } catch (const Refusal&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    Refuse("ONNX's ", schema.type, " does not accept it: ", Tidy(error.what()));
  }
  return inferred;
}

std::string OnnxSchemas::FunctionBody(const OnnxSchema& schema, int opset, const Values& inputs,
                                      Attributes attributes, const std::vector<bool>& wanted) {
  const onnx::OpSchema& definition = *schema.definition;
  if (definition.HasFunction()) {
    const onnx::FunctionProto* const body =
        definition.GetFunction(std::max(opset, definition.function_opset_versions().front()));
    return body != nullptr ? body->SerializeAsString() : "";
  }
  if (!definition.HasContextDependentFunction()) return "";
  impl_->node.Reset(inputs, attributes, wanted.size());
  onnx::FunctionProto body;
  try {
    const int version =
        std::max(opset, definition.context_dependent_function_opset_versions().front());
    if (!definition.BuildContextDependentFunction(BodyView(impl_->node, wanted), body, version))
      return "";
  } catch (const std::runtime_error& error) {
    Refuse("ONNX cannot build its function body: ", Tidy(error.what()));
  }
  return body.SerializeAsString();
}

}  // namespace graphport::ops
