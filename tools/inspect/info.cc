#include "graphport/tools/inspect/info.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/text_form.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/tools/inspect/dynamic_origins.h"
#include "graphport/tools/inspect/node_filter.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
namespace {

class Counter {
 public:
  void Add(std::string_view name) { ++counts_[name]; }

  std::vector<ModelInfo::Tally> Sorted() const {
    std::vector<ModelInfo::Tally> tallies;
    tallies.reserve(counts_.size());
    for (const auto& [name, count] : counts_) tallies.push_back({name, count});
    std::ranges::sort(tallies, [](const auto& a, const auto& b) {
      return a.count != b.count ? a.count > b.count : a.name < b.name;
    });
    return tallies;
  }

 private:
  absl::flat_hash_map<std::string, int64_t> counts_;
};

class WeightCounter {
 public:
  void Add(const Node& node) {
    const bool is_onnx = node.family() == Family::kOnnx;
    if (const Tensor* const tensor = ConstantOf(node)) {
      Add(*tensor);
    } else if (is_onnx && (node.role == Role::kInput || node.role == Role::kConstant ||
                           (node.dialect.empty() && node.type == "Constant"))) {
      for (const Attribute* attribute : node.attributes) Add(*attribute);
    } else if (node.role == Role::kConstant && !node.outputs.empty() &&
               node.outputs[0].type != nullptr) {
      Add(Tensor{node.outputs[0].type});
    }
  }

  std::vector<ModelInfo::Weights> Sorted() const {
    std::vector<ModelInfo::Weights> list;
    list.reserve(by_type_.size());
    for (const auto& [element, weights] : by_type_) {
      list.emplace_back(weights).dtype = NameOf(element);
    }
    std::ranges::stable_sort(list, std::greater(), &ModelInfo::Weights::bytes);
    return list;
  }

 private:
  void Add(ElementType element, uint64_t bytes) {
    ++by_type_[element].count;
    by_type_[element].bytes += bytes;
  }

  void AddStrings(StringSpan strings) {
    Add(ElementType::kString, 0);
    for (const std::string_view text : strings) by_type_[ElementType::kString].bytes += text.size();
  }

  void Add(const Tensor& tensor) {
    if (tensor.payload.form == Payload::Form::kStrings) {
      AddStrings(tensor.payload.strings);
      return;
    }
    const bool is_dense = tensor.payload.form == Payload::Form::kDense;
    Add(tensor.type->element,
        is_dense ? tensor.payload.bytes.size() : ByteSize(*tensor.type).value_or(0));
    by_type_[tensor.type->element].absent_count += tensor.payload.absent() ? 1 : 0;
  }

  void Add(const Attribute& attribute) {
    if (const auto tensor = attribute.As<const Tensor*>()) Add(**tensor);
    if (const auto sparse = attribute.As<const SparseTensor*>()) {
      Add(*(*sparse)->values);
      Add(*(*sparse)->indices);
    }
    if (attribute.name == onnx_io::kParallelGroup) return;
    if (attribute.As<float>()) Add(ElementType::kFloat32, sizeof(float));
    if (attribute.As<int64_t>()) Add(ElementType::kInt64, sizeof(int64_t));
    if (const auto text = attribute.As<std::string_view>()) AddStrings({*text});
    if (const auto list = attribute.As<StringSpan>()) AddStrings(*list);
    if (const auto list = attribute.As<FloatSpan>())
      Add(ElementType::kFloat32, list->size() * sizeof(float));
    if (const auto list = attribute.As<IntSpan>())
      Add(ElementType::kInt64, list->size() * sizeof(int64_t));
  }

  std::map<ElementType, ModelInfo::Weights> by_type_;
};

class NodeCounter {
 public:
  // Returns the graph's number of nodes.
  size_t Add(const Graph& graph) {
    size_t count = 0;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      weights_.Add(node);
      if (node.family() == Family::kOnnx && node.role != Role::kOperator) continue;
      ++count;
      operators_.Add(wording::OperatorName(node));
      edge_count_ += std::ranges::count_if(node.inputs.first(node.operand_count()),
                                           [](const Input& input) { return !!input.source; });
      if (const auto group = node.attributes.Get<std::string_view>(onnx_io::kParallelGroup)) {
        parallel_groups_.Add(*group);
      }
      if (node.family() == Family::kGe) AddGe(node);
    }
    return count;
  }

  void Fill(ModelInfo& info) const {
    info.edge_count = edge_count_;
    info.operators = operators_.Sorted();
    info.weights = weights_.Sorted();
    info.layouts = layouts_.Sorted();
    info.streams = streams_.Sorted();
    info.stream_labels = stream_labels_.Sorted();
    info.parallel_groups = parallel_groups_.Sorted();
    info.control_flow_groups = control_flow_groups_.Sorted();
  }

 private:
  void AddGe(const Node& node) {
    for (const Output& output : node.outputs) {
      if (output.type != nullptr) layouts_.Add(ops::StoredLayoutOf(*output.type));
    }
    streams_.Add(absl::StrCat(StreamIdOf(node).value_or(0)));
    if (const auto label = node.attributes.Get<std::string_view>(streams::kLabel)) {
      stream_labels_.Add(*label);
    }
    const int64_t group = node.attributes.Get<int64_t>(streams::kGroup).value_or(streams::kNoGroup);
    if (group != streams::kNoGroup) control_flow_groups_.Add(absl::StrCat(group));
  }

  size_t edge_count_ = 0;
  WeightCounter weights_;
  Counter operators_;
  Counter layouts_;
  Counter streams_;
  Counter stream_labels_;
  Counter parallel_groups_;
  Counter control_flow_groups_;
};

ModelInfo::Value Described(std::string_view name, const Type* type) {
  ModelInfo::Value value{std::string(name), ToText(type)};
  if (type == nullptr || !type->is_tensor()) return value;
  value.dtype = NameOf(type->element);
  value.layout = type->layout;
  if (type->shape) {
    std::ranges::transform(*type->shape, std::back_inserter(value.shape.emplace()), &Dim::size);
  }
  return value;
}

ModelInfo::Value Described(const Graph& graph, ValueId id) {
  if (!id) return Described("", nullptr);
  std::string name = LabelOf(graph, id.node);
  const absl::Span<const Output> outputs = graph.node(id.node).outputs;
  if (id.index >= outputs.size()) return Described(name, nullptr);
  if (id.index != 0) absl::StrAppend(&name, ":", id.index);
  const Output& output = outputs[id.index];
  return Described(output.name.empty() ? name : output.name, output.type);
}

void AddBoundary(const Graph& root, ModelInfo& info) {
  for (const NodeId id : InputsOf(root)) info.inputs.push_back(Described(root, {id, 0}));
  for (const ValueId id : ResultsOf(root)) info.outputs.push_back(Described(root, id));
  const NodeId results = OutputNodeOf(root);
  for (uint32_t i = 0; results != kNoNode && i < info.outputs.size(); ++i) {
    // ONNX declares its results' types; a GE slot may not be filled in yet.
    const Input& slot = root.input({results, i});
    if (!slot.name.empty()) info.outputs[i] = Described(slot.name, root.TypeOf(slot));
  }
}

void AddOnnxHeader(const Model& model, ModelInfo& info) {
  using onnx_io::ModelField;
  const std::string_view fields = model.rest.For(Family::kOnnx);
  info.ir_version = wire::FindField(fields, ModelField::kIrVersion).AsInt();
  info.producer = absl::StrCat(wire::FindField(fields, ModelField::kProducerName).bytes, " ",
                               wire::FindField(fields, ModelField::kProducerVersion).bytes);
  absl::StripAsciiWhitespace(&info.producer);
  for (const Opset& opset : model.root().header().opsets) {
    info.opsets.push_back(
        {std::string(opset.domain.empty() ? "ai.onnx" : opset.domain), opset.version});
  }
}

ModelInfo::InnerGraph Described(const Model& model, const Graph& graph, size_t node_count) {
  const GraphHeader& header = graph.header();
  ModelInfo::InnerGraph inner{
      absl::StrCat(header.domain, header.domain.empty() ? "" : ".", header.name,
                   header.overload.empty() ? "" : ":", header.overload),
      header.is_function, node_count};
  if (const Node* const owner = OwnerOf(model, graph)) {
    const Graph& outer = model.graph(graph.owner_graph());
    inner.owner_graph = outer.header().name;
    inner.owner = LabelOf(outer, graph.owner_node());
    inner.owner_type = wording::OperatorName(*owner);
  }
  return inner;
}

}  // namespace

ModelInfo InfoOf(const Model& model) {
  ModelInfo info{.family = model.family(), .name = std::string(model.root().header().name)};
  if (info.family == Family::kOnnx) AddOnnxHeader(model, info);
  AddBoundary(model.root(), info);
  NodeCounter counter;
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    const size_t count = counter.Add(graph);
    info.node_count += count;
    info.control_edge_count += graph.control_edge_count();
    if (&graph != &model.root()) info.subgraphs.push_back(Described(model, graph, count));
  }
  counter.Fill(info);
  info.dynamic_origins = DynamicShapeOrigins(model);
  return info;
}

absl::StatusOr<ModelInfo> InfoOf(const std::filesystem::path& path) {
  Findings findings;
  FileDescription file;
  ABSL_ASSIGN_OR_RETURN(
      const Model model,
      Load(path, {.allow_missing_weights = true, .findings = &findings, .description = &file}));
  ModelInfo info = InfoOf(model);
  if (file.view_level == 3) {
    // Without descriptors and attributes, these would show only defaults.
    info.weights.clear();
    info.layouts.clear();
    info.streams.clear();
    info.dynamic_origins.clear();
  }
  info.format = std::move(file.kind);
  info.notes = std::move(file.notes);
  info.fault_count = findings.size();
  return info;
}

}  // namespace graphport
