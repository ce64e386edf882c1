#include "graphport/converters/ge/external_constants.h"

#include "absl/status/status_macros.h"
#include "graphport/converters/ge/data_types.h"
#include "graphport/ir/boundary.h"

namespace graphport::ge_io {
namespace {

constexpr std::string_view kFileConstant = "FileConstant";
constexpr std::string_view kLocation = "location";
constexpr std::string_view kOffset = "offset";
constexpr std::string_view kLength = "length";
constexpr std::string_view kFilePath = "file_path";
// GE's tuning files have the location only here.
constexpr std::string_view kRecoveryLocation = "_location_4_recover";

absl::Status ReadConst(Graph& graph, NodeId id, WeightReader& weights, Decoder& decoder) {
  const Attributes attributes = graph.node(id).attributes;
  const auto location = attributes.Get<std::string_view>(kLocation);
  const auto length = attributes.Get<int64_t>(kLength);
  if (!location || !length) return absl::OkStatus();
  const Tensor* const stored = ConstantOf(graph.node(id));
  if (stored == nullptr || *length <= 0) {
    return absl::InvalidArgumentError(
        "a constant with a location needs a value and a positive length");
  }
  ABSL_ASSIGN_OR_RETURN(const Payload payload, weights.Read({*location, 0, length}));
  Tensor tensor = *stored;
  tensor.payload = decoder.DecodePayload(*tensor.type, payload.bytes);
  graph.SetAttribute(id, kValue, graph.pool().New(tensor));
  graph.RemoveAttribute(id, kLocation);
  graph.RemoveAttribute(id, kLength);
  return absl::OkStatus();
}

absl::Status ReadFileConstant(Graph& graph, NodeId id, WeightReader& weights, Decoder& decoder) {
  const Node& node = graph.node(id);
  WeightReference reference{.location =
                                node.attributes.Get<std::string_view>(kLocation).value_or("")};
  if (reference.location.empty()) {
    reference.location = node.attributes.Get<std::string_view>(kFilePath).value_or("");
  } else {
    reference.offset = node.attributes.Get<int64_t>(kOffset).value_or(0);
    reference.length = node.attributes.Get<int64_t>(kLength);
  }
  if (reference.location.empty()) {
    reference.location = node.attributes.Get<std::string_view>(kRecoveryLocation).value_or("");
  }
  // With only a `file_id`, the content is given to the compiler separately.
  if (reference.location.empty()) return absl::OkStatus();
  const Type* const type = FileConstantType(node, graph.pool());
  if (type == nullptr) return absl::InvalidArgumentError("it needs a shape and a dtype");
  if (reference.length.value_or(0) == 0) reference.length = ByteSize(*type);
  reference.location = weights.Relocate(reference.location);
  ABSL_ASSIGN_OR_RETURN(const Payload payload, weights.Read(reference));
  graph.SetAttribute(id, kFileValue,
                     graph.pool().NewTensor(type, decoder.DecodePayload(*type, payload.bytes)));
  return absl::OkStatus();
}

}  // namespace

const Type* FileConstantType(const Node& node, Pool& pool) {
  const DataType* const numbered =
      FindByRuntimeNumber(node.attributes.Get<int64_t>("dtype").value_or(-1));
  const auto element =
      numbered != nullptr ? numbered->element : node.attributes.Get<ElementType>("dtype");
  const auto sizes = node.attributes.Get<IntSpan>("shape");
  const Type* const described = node.outputs.empty() ? nullptr : node.outputs[0].type;
  if (!element || !sizes) return described;
  // The descriptor adds the layout, unless nobody filled it in.
  const Type* const declared = pool.TensorType(*element, *sizes);
  const bool agrees = described != nullptr && described->element == declared->element &&
                      described->shape == declared->shape;
  return agrees ? described : declared;
}

void ReadExternalConstants(Graph& graph, WeightReader& weights, Decoder& decoder,
                           Findings& findings) {
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).role != Role::kConstant) continue;
    const absl::Status status = graph.node(id).type == kFileConstant
                                    ? ReadFileConstant(graph, id, weights, decoder)
                                    : ReadConst(graph, id, weights, decoder);
    if (!status.ok()) findings.push_back(FindingAt(graph, id, std::string(status.message())));
  }
}

Attributes AttributesForFile(const Node& node, const WeightFiles& files, Pool& pool) {
  const Tensor* const tensor = ConstantOf(node);
  if (tensor == nullptr) return node.attributes;
  Attributes attributes = pool.Without(node.attributes, kFileValue);
  const WeightLocation* const location = files.Find(tensor);
  if (location == nullptr) return attributes;
  if (node.type == kFileConstant) {
    attributes = pool.With(pool.Without(attributes, kFilePath), kOffset, location->offset);
  } else {
    attributes = pool.With(attributes, kValue, pool.NewTensor(tensor->type, {}));
  }
  if (attributes.Has(kRecoveryLocation)) {
    attributes = pool.With(attributes, kRecoveryLocation, location->path);
  }
  return pool.With(pool.With(attributes, kLocation, location->path), kLength, location->length);
}

void RemoveContent(Graph& graph, NodeId id) {
  if (graph.node(id).type != kFileConstant) {
    graph.RemoveAttribute(id, kValue);
    return;
  }
  for (const std::string_view name :
       {kFileValue, kLocation, kOffset, kLength, kFilePath, kRecoveryLocation}) {
    graph.RemoveAttribute(id, name);
  }
}

void InlineFileConstant(Graph& graph, NodeId id, const Tensor* tensor) {
  RemoveContent(graph, id);
  graph.SetOperator(id, kGeDialect, "Const");
  for (const std::string_view name :
       {"file_id", "shape", "dtype", "_ir_attr_names", "_length_4_recover",
        "_origin_name_4_recover", "_origin_type_4_recover"}) {
    graph.RemoveAttribute(id, name);
  }
  graph.SetAttribute(id, kValue, tensor);
}

void InlineFileConstants(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    const Tensor* const tensor = ConstantOf(graph.node(id));
    if (graph.node(id).type == kFileConstant && tensor != nullptr)
      InlineFileConstant(graph, id, tensor);
  }
}

}  // namespace graphport::ge_io
