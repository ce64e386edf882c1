// libonnx's check_model stops at the first fault, and needs the whole model in one message. So the
// parts go to its other functions one by one, and what it asks of a whole graph is asked here.
#include <onnx/checker.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/encoder.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/onnx_forms.h"
#include "graphport/converters/ops/onnx_messages.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/inspect/check_parts.h"

namespace graphport::checks {
namespace {

namespace checker = onnx::checker;
using Imports = std::unordered_map<std::string, int>;

template <typename Check>
std::optional<std::string> ErrorOf(Check check) {
  try {
    check();
  } catch (const std::runtime_error& error) {
    std::string message = error.what();
    absl::RemoveExtraAsciiWhitespace(&message);
    return message;
  }
  return std::nullopt;
}

template <typename Encode>
void Parse(google::protobuf::MessageLite& message, Encode encode) {
  wire::Writer writer;
  encode(writer);
  if (!message.ParseFromString(writer.ToString())) {
    throw checker::ValidationError("it is too large or nests too deeply");
  }
}

// Adds those that are not there yet. Of a header's imports of one domain, the last counts.
void AddImports(const GraphHeader& header, Imports& imports) {
  for (auto opset = header.opsets.rbegin(); opset != header.opsets.rend(); ++opset) {
    imports.emplace(onnx_io::CanonicalDomain(opset->domain), static_cast<int>(opset->version));
  }
}

bool IsReadable(const Tensor& tensor) {
  return !tensor.payload.absent() && CheckPayload(tensor).ok();
}

// An input that names a value which nothing gives has been reported, and counts as present.
bool IsPresent(const Input& input) { return input.source || !input.name.empty(); }

// All that the checker's verdict on a node depends on. Equal attributes are mostly one object.
void WriteKey(const Node& node, std::string& key) {
  key.clear();
  absl::StrAppend(&key, node.dialect.size(), " ", node.type.size(), " ", node.dialect, node.type);
  for (const Input& input : node.inputs.first(node.operand_count()))
    key += IsPresent(input) ? 'I' : 'i';
  for (const Output& output : node.outputs) key += output.name.empty() ? 'o' : 'O';
  key += ' ';
  key.append(reinterpret_cast<const char*>(node.attributes.data()),
             node.attributes.size() * sizeof(void*));
}

class GraphChecker {
 public:
  // `model_imports` is set inside a function.
  GraphChecker(const Graph& graph, const checker::CheckerContext& context,
               const Imports* model_imports, NodeSet& rejected, CheckReport& report)
      : graph_(graph),
        context_(context),
        model_imports_(model_imports),
        rejected_(rejected),
        report_(report) {}

  void Run() {
    CheckHeader();
    std::vector<bool> is_listed(graph_.id_limit());
    for (const NodeId id : graph_.header().listed_inputs) {
      if (!graph_.contains(id) || graph_.node(id).outputs.empty()) continue;
      is_listed[IndexOf(id)] = true;
      CheckValue(id, graph_.output({id, 0}).name, graph_.output({id, 0}).type);
    }
    for (const NodeId id : graph_.nodes()) {
      const Node& node = graph_.node(id);
      if (node.family() != Family::kOnnx) continue;
      if (node.role == Role::kOperator) {
        CheckOperator(id);
      } else if (node.role == Role::kOutput) {
        CheckResults(node);
      } else if (const Attribute* const value = node.attributes.Find(kValue)) {
        CheckInitializer(id, *value, is_listed[IndexOf(id)]);
      }
    }
    CheckOrder();
  }

 private:
  void Report(NodeId id, std::string message, CheckKind kind = CheckKind::kOnnxChecker) {
    report_.faults.push_back({kind, FindingAt(graph_, id, std::move(message))});
  }

  template <typename Check>
  void Try(NodeId id, Check check) {
    if (const auto error = ErrorOf(check)) Report(id, *error);
  }

  void CheckHeader() {
    const GraphHeader& header = graph_.header();
    if (!header.is_function) {
      if (header.name.empty()) Report(kNoNode, "the graph has no name");
      return;
    }
    Try(kNoNode, [&] {
      onnx::FunctionProto function;
      Parse(function, [&](wire::Writer& out) { out.Raw(header.rest); });
      function.set_name(header.name);
      if (!header.domain.empty()) function.set_domain(header.domain);
      if (const NodeId results = OutputNodeOf(graph_); results != kNoNode) {
        for (const Input& result : graph_.node(results).inputs) function.add_output(result.name);
      }
      checker::check_function(function, context_, scope_);
    });
  }

  void CheckValue(NodeId id, std::string_view name, const Type* type) {
    if (graph_.header().is_function) return;
    const auto error = ErrorOf([&] {
      onnx::ValueInfoProto value;
      value.set_name(name);
      if (type != nullptr) ops::ToMessage(*type, *value.mutable_type());
      checker::check_value_info(value, context_);
    });
    if (!error) return;
    Report(id, id == kNoNode ? absl::StrCat("the result ", Quote(name), ": ", *error) : *error);
  }

  void CheckResults(const Node& results) {
    for (const Input& result : results.inputs) {
      CheckValue(kNoNode, result.name, result.type);
      if (result.source && graph_.node(result.source.node).role == Role::kCapture) {
        Report(kNoNode, absl::StrCat("the result ", Quote(result.name),
                                     " is a value of an outer graph, and needs an Identity"));
      }
    }
  }

  void CheckInitializer(NodeId id, const Attribute& value, bool is_listed) {
    if (graph_.output({id, 0}).name.empty()) Report(id, "an initializer needs a name");
    if (context_.get_ir_version() <= 3 && !is_listed && value.As<const Tensor*>()) {
      Report(id, "before IR version 4, an initializer must also be an input");
    }
    Try(id, [&] {
      onnx::AttributeProto message;
      Encode(value, message);
      checker::check_attribute(message, context_, scope_);
    });
  }

  // Our own verifier has compared each payload with its shape, so the checker needs no weights.
  const Tensor* WithoutWeights(const Tensor* tensor) {
    if (ops::IsShort(*tensor->type) && IsReadable(*tensor)) return tensor;
    return pool_.New(Tensor{.type = pool_.TensorType(tensor->type->element, IntSpan{0}),
                            .payload = Payload::Dense(""),
                            .name = tensor->name,
                            .rest = tensor->rest});
  }

  // The checker reads the indices, and of the values only their shape.
  const SparseTensor* WithoutWeights(const SparseTensor* sparse) {
    SparseTensor& light = *pool_.New(*sparse);
    const Type& type = *sparse->values->type;
    if (!IsReadable(*sparse->values) || !IsReadable(*sparse->indices)) {
      light.values = light.indices =
          pool_.NewTensor(pool_.TensorType(ElementType::kInt64, IntSpan{0}), Payload::Dense(""));
    } else if (!ops::IsShort(type)) {
      const absl::Span<char> zeros = pool_.NewArray<char>(ElementCount(type).value_or(0));
      light.values = pool_.NewTensor(pool_.TensorType(ElementType::kUint8, type.shape),
                                     Payload::Dense({zeros.data(), zeros.size()}));
    }
    return &light;
  }

  // Subgraphs are left empty, and checked in their own turn.
  void Encode(Attribute attribute, onnx::AttributeProto& message) {
    if (const auto tensor = attribute.As<const Tensor*>())
      attribute.value = WithoutWeights(*tensor);
    if (const auto sparse = attribute.As<const SparseTensor*>())
      attribute.value = WithoutWeights(*sparse);
    std::vector<const Tensor*> tensors;
    if (const auto list = attribute.As<TensorSpan>()) {
      tensors.reserve(list->size());
      for (const Tensor* tensor : *list) tensors.push_back(WithoutWeights(tensor));
      attribute.value = TensorSpan(tensors);
    }
    Parse(message, [&](wire::Writer& out) {
      onnx_io::EncodeAttribute(attribute, nullptr, out, [&](size_t /*index*/) {
        out.Bytes(onnx_io::GraphField::kName, "graph");
      });
    });
  }

  void Encode(const Node& node, onnx::NodeProto& message) {
    message.set_name(node.name);
    message.set_op_type(node.type);
    message.set_domain(node.dialect == onnx_io::kGeDomainDialect ? kGeDialect : node.dialect);
    for (const Input& input : node.inputs.first(node.operand_count())) {
      message.add_input(IsPresent(input) ? "value" : "");
    }
    for (const Output& output : node.outputs) message.add_output(output.name);
    for (const Attribute* attribute : node.attributes) {
      if (!onnx_io::IsMetadata(*attribute)) Encode(*attribute, *message.add_attribute());
    }
  }

  void CheckOperator(NodeId id) {
    WriteKey(graph_.node(id), key_);
    if (passed_.contains(key_)) return;
    const size_t earlier_faults = report_.faults.size();
    onnx::NodeProto message;
    Try(id, [&] {
      Encode(graph_.node(id), message);
      if (ErrorOf([&] { checker::check_node(message, context_, scope_); })) Explain(id, message);
      const Imports& imports = context_.get_opset_imports();
      if (model_imports_ != nullptr && imports.contains(message.domain())) {
        checker::check_opset_compatibility(message, context_, imports, *model_imports_);
      }
    });
    if (report_.faults.size() == earlier_faults) {
      passed_.insert(key_);
    } else {
      rejected_.emplace(graph_.id(), id);
    }
  }

  // Checks the bare node, and then one attribute at a time, so that no fault hides another.
  void Explain(NodeId id, onnx::NodeProto message) {
    const Imports& imports = context_.get_opset_imports();
    const auto import = imports.find(message.domain());
    const onnx::OpSchema* const schema =
        import == imports.end()
            ? nullptr
            : onnx::OpSchemaRegistry::Schema(message.op_type(), import->second, message.domain());
    if (schema != nullptr) ReportMissingAttributes(id, *schema);
    std::set<std::string> seen;
    const auto check = [&] {
      const auto error = ErrorOf([&] { checker::check_node(message, context_, scope_); });
      if (error && !error->starts_with("Required attribute") && seen.insert(*error).second) {
        Report(id, *error);
      }
    };
    const auto attributes = message.attribute();
    message.clear_attribute();
    check();
    if (schema != nullptr) {
      message.mutable_input()->Clear();
      message.mutable_output()->Clear();
      for (int i = 0; i < schema->min_input(); ++i) message.add_input("value");
      for (int i = 0; i < std::max(schema->min_output(), 1); ++i) message.add_output("value");
    }
    for (const onnx::AttributeProto& attribute : attributes) {
      *message.add_attribute() = attribute;
      check();
      message.clear_attribute();
    }
  }

  void ReportMissingAttributes(NodeId id, const onnx::OpSchema& schema) {
    std::set<std::string_view> missing;
    for (const auto& [name, attribute] : schema.attributes()) {
      if (attribute.required && !graph_.node(id).attributes.Has(name)) missing.insert(name);
    }
    for (const std::string_view name : missing) {
      Report(id, "it lacks the required attribute " + Quote(name), CheckKind::kMissingAttribute);
    }
  }

  void CheckOrder() {
    std::vector<bool> is_passed(graph_.id_limit());
    std::vector<std::pair<NodeId, ValueId>> early_reads;
    for (const NodeId id : graph_.nodes()) {
      for (const Input& input : graph_.node(id).inputs) {
        if (!input.source || is_passed[IndexOf(input.source.node)]) continue;
        const Node& producer = graph_.node(input.source.node);
        if (producer.role != Role::kOperator || producer.family() != Family::kOnnx) continue;
        if (graph_.node(id).role == Role::kOperator) early_reads.emplace_back(id, input.source);
        break;
      }
      is_passed[IndexOf(id)] = true;
    }
    // With a cycle no order is right, and that is the fault.
    if (early_reads.empty() || !TopologicalOrder(graph_).cycle.empty()) return;
    for (const auto& [id, value] : early_reads) {
      Report(id, absl::StrCat("nodes must be topologically sorted, but ",
                              Quote(graph_.output(value).name), " comes from a later one"));
    }
  }

  const Graph& graph_;
  const checker::CheckerContext& context_;
  const Imports* model_imports_;
  NodeSet& rejected_;
  CheckReport& report_;
  checker::LexicalScopeContext scope_;
  Pool pool_;
  std::string key_;
  absl::flat_hash_set<std::string> passed_;
};

void CheckModelHeader(const Model& model, int64_t ir_version, CheckReport& report) {
  constexpr uint32_t kMetadataField = 14;
  const auto error = ErrorOf([&] {
    onnx::ModelProto message;
    Parse(message, [&](wire::Writer& out) {
      for (const wire::Field& field : wire::Fields(model.rest.For(Family::kOnnx))) {
        if (field.number == kMetadataField) out.Raw(field.whole);
      }
    });
    message.set_ir_version(ir_version);
    message.mutable_graph()->set_name("graph");
    // Loading has reported a lack of imports.
    if (ir_version >= 3 || !model.root().header().opsets.empty()) message.add_opset_import();
    checker::check_model(message);
  });
  if (!error) return;
  report.faults.push_back({CheckKind::kOnnxChecker, FindingAt(model.root(), kNoNode, *error)});
}

}  // namespace

NodeSet RunOnnxChecker(const Model& model, CheckReport& report) {
  const int64_t ir_version =
      wire::FindField(model.rest.For(Family::kOnnx), onnx_io::ModelField::kIrVersion).AsInt();
  CheckModelHeader(model, ir_version, report);
  NodeSet rejected;
  if (!VerifyNesting(model).empty()) return rejected;
  Imports model_imports;
  for (const GraphId id : model.graphs()) AddImports(model.graph(id).header(), model_imports);
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    if (graph.header().family != Family::kOnnx) continue;
    const GraphHeader& outermost = OutermostGraph(model, graph).header();
    Imports imports;
    AddImports(outermost, imports);
    if (imports.empty() && !outermost.is_function) {
      imports[""] = ir_version < 3 ? 1 : ops::kRuleOpset;
    }
    checker::CheckerContext context;
    context.set_ir_version(static_cast<int>(ir_version));
    context.set_is_main_graph(&graph == &model.root());
    context.set_opset_imports(std::move(imports));
    GraphChecker(graph, context, outermost.is_function ? &model_imports : nullptr, rejected, report)
        .Run();
  }
  return rejected;
}

}  // namespace graphport::checks
