#include "graphport/converters/ops/translator.h"

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/onnx/importer.h"
#include "graphport/converters/ops/ge_calls.h"
#include "graphport/converters/ops/known_elements.h"
#include "graphport/converters/ops/onnx_forms.h"
#include "graphport/converters/ops/partial_shapes.h"
#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"

namespace graphport::ops {
namespace {

// Rules call rules, through subgraphs too. This bounds the stack.
constexpr int kMaxRuleDepth = 4 * kMaxNesting;

const Rule* FindRule(Family family, std::string_view type) {
  const Rules::Table& table = Rules::All().from(family);
  const auto found = table.find(type);
  return found != table.end() ? &found->second : nullptr;
}

// Rules may pass a bool or an element type where ONNX has an int, and an int for a float.
Attributes InOnnxKinds(const OnnxSchema& schema, Attributes attributes, Pool& pool) {
  for (const Attribute* attribute : attributes) {
    const std::string_view name = attribute->name;
    Require(std::ranges::count(schema.attribute_names, name) != 0, "ONNX's ", schema.type,
            " has no attribute ", name);
    const auto number = attribute->As<int64_t>();
    if (const auto flag = attribute->As<bool>())
      attributes = pool.With(attributes, name, int64_t{*flag});
    if (number && schema.defaults.Get<float>(name))
      attributes = pool.With(attributes, name, static_cast<float>(*number));
    if (const auto element = attribute->As<ElementType>()) {
      Require(onnx_io::IsOnnxType(*element), "ONNX has no type ", NameOf(*element));
      attributes = pool.With(attributes, name, static_cast<int64_t>(*element));
    }
  }
  return attributes;
}

// For operators whose form has not changed since. Older inference loses track of computed shapes,
// and counts a last window that starts in the padding, which runtimes leave out.
bool InfersBetterAtLatest(const OpCall& call) {
  constexpr auto kUnchangedSince = std::to_array<std::pair<std::string_view, int>>({{"Add", 7},
                                                                                    {"Cast", 6},
                                                                                    {"Concat", 4},
                                                                                    {"Expand", 8},
                                                                                    {"Gather", 1},
                                                                                    {"Mul", 7},
                                                                                    {"Reshape", 5},
                                                                                    {"Shape", 1},
                                                                                    {"Size", 1},
                                                                                    {"Slice", 10},
                                                                                    {"Sub", 7}});
  constexpr int kPropagationOpset = 14;
  if (call.type.ends_with("Pool")) return call.attributes.Has("ceil_mode");
  const int since = call.schema->since;
  return since < kPropagationOpset &&
         std::ranges::any_of(
             kUnchangedSince,
             [&](const auto& entry) { return entry.first == call.type && since >= entry.second; });
}

// Inference takes these for granted.
void CheckForm(const OnnxSchema& schema, const Values& inputs, Attributes attributes,
               size_t output_count) {
  Require(inputs.size() >= schema.min_inputs && inputs.size() <= schema.max_inputs, "ONNX's ",
          schema.type, " does not take ", inputs.size(), " inputs");
  Require(output_count >= schema.min_outputs && output_count <= schema.max_outputs, "ONNX's ",
          schema.type, " does not give ", output_count, " outputs");
  for (size_t i = 0; i < inputs.size(); ++i) {
    Require(inputs[i] || IsOptionalInput(schema, i), "ONNX's ", schema.type, " needs its input ",
            i);
  }
  for (const std::string_view name : schema.required_attributes) {
    Require(attributes.Has(name), "ONNX's ", schema.type, " needs the attribute ", name);
  }
  for (const std::string_view name : {"strides", "dilations", "kernel_shape"}) {
    const IntSpan list = attributes.Get<IntSpan>(name).value_or(IntSpan());
    Require(std::ranges::all_of(list, [](int64_t size) { return size > 0; }), "its ", name,
            " must be positive");
  }
}

}  // namespace

Translator::Translator(Model& model, Family target, int opset)
    : output_(model, target),
      schemas_(model.pool()),
      signatures_(model.pool()),
      ge_emitter_(output_, signatures_),
      opset_(opset),
      needed_opset_(opset),
      expansion_left_(kMaxExpandedNodes) {
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    const GraphHeader& header = graph.header();
    expansion_left_ += graph.node_count();
    if (header.is_function)
      functions_[{onnx_io::CanonicalDomain(header.domain), header.name, header.overload}] = &graph;
  }
}

Values Translator::AddOnnx(std::string_view type, size_t output_count, const Values& inputs,
                           Attributes attributes) {
  const OnnxSchema* const schema = schemas_.Find(type, kRuleOpset);
  if (schema == nullptr) Refuse("ONNX has no operator ", type);
  attributes = InOnnxKinds(*schema, attributes, output_.pool());
  Values given = inputs;
  while (!given.empty() && !given.back()) given.pop_back();
  if (output_.family() == Family::kOnnx)
    return AddOnnxNode(*schema, output_count, given, attributes);
  return ApplyOnnx({.type = schema->type,
                    .inputs = std::move(given),
                    .attributes = attributes,
                    .output_types = Types(output_count),
                    .wanted = std::vector<bool>(output_count, true),
                    .schema = schema});
}

Values Translator::AddOnnxNode(const OnnxSchema& schema, size_t output_count, const Values& inputs,
                               Attributes attributes) {
  const OpCall call{.type = schema.type,
                    .inputs = inputs,
                    .attributes = attributes,
                    .output_types = Types(output_count),
                    .schema = &schema};
  const std::vector<Inferred> inferred = Infer(call);
  Types types;
  for (const Inferred& output : inferred) types.push_back(output.type);
  const auto form_at = [&](int opset) {
    return Downgrade(schema, {inputs, attributes}, types, opset, schemas_, output_.pool());
  };
  const std::optional<OnnxForm> form = form_at(opset_);
  if (!form) {
    for (int opset = opset_ + 1; opset <= kRuleOpset; ++opset) {
      if (form_at(opset)) RequireOpset(opset, schema.type);
    }
    Refuse(schemas_.TypeError(schema, inputs, types)
               .value_or("ONNX has no such form of the operator"));
  }
  const Values values =
      output_.OutputsOf(output_.AddNode(schema.type, form->inputs, form->attributes, types), types);
  for (size_t i = 0; i < values.size(); ++i) values[i].state().elements = inferred[i].elements;
  return values;
}

Values Translator::AddGe(std::string_view type, const Values& inputs, Attributes attributes,
                         const Types& results) {
  if (output_.family() == Family::kGe)
    return output_.OutputsOf(ge_emitter_.Add(type, inputs, attributes, results), results);
  OpCall call{.type = type,
              .attributes = attributes,
              .output_types = results,
              .wanted = std::vector<bool>(results.size(), true),
              .signature = signatures_.Find(type)};
  AssignPorts(inputs, call);
  return Apply(std::move(call));
}

bool Translator::HasRule(Family family, std::string_view type, int opset) {
  if (FindRule(family, type) != nullptr) return true;
  const OnnxSchema* const schema = family == Family::kOnnx ? schemas_.Find(type, opset) : nullptr;
  return schema != nullptr && schema->has_function;
}

Values Translator::Apply(OpCall call) {
  const absl::Cleanup restore = [&] { --rule_depth_; };
  Require(++rule_depth_ <= kMaxRuleDepth, "its calls nest too deeply");
  if (call.schema != nullptr) return ApplyOnnx(std::move(call));
  const Rule* const rule = FindRule(Family::kGe, call.type);
  if (rule == nullptr) Refuse("there is no rule for GE's ", call.type);
  Op op(*this, std::move(call));
  rule->translate(op);
  return op.Finish();
}

std::vector<Inferred> Translator::Infer(const OpCall& call) {
  const size_t count = call.output_types.size();
  CheckForm(*call.schema, call.inputs, call.attributes, count);
  const bool has_subgraphs = call.node != nullptr && !call.node->subgraphs.empty();
  const OnnxSchema& schema =
      InfersBetterAtLatest(call) ? *schemas_.Find(call.schema->type, kRuleOpset) : *call.schema;
  std::vector<Inferred> inferred =
      has_subgraphs ? std::vector<Inferred>(count)
                    : schemas_.Infer(schema, call.inputs, call.attributes, count);
  if (count == 1 && !inferred[0].elements) FoldElements(call, inferred[0], output_.pool());
  // What a file declares may be stale, so it gives only a rank that inference could not find.
  for (size_t i = 0; i < count && !has_subgraphs; ++i) {
    const Type*& type = inferred[i].type;
    if (type != nullptr && type->is_tensor() && !type->shape) {
      if (const std::optional<std::vector<Dim>> dims = PartialShapeOf(call))
        type = output_.pool().TensorType(type->element, Shape(*dims));
    }
    if (type == nullptr || (type->is_tensor() && !type->shape)) {
      type = Refine(type,
                    WithoutSizes(Canonical(call.output_types[i], output_.pool()), output_.pool()),
                    output_.pool());
    }
  }
  return inferred;
}

Values Translator::ApplyOnnx(OpCall call) {
  const Rule* const rule = FindRule(Family::kOnnx, call.type);
  Require(rule != nullptr || call.schema->has_function, "there is no rule for ONNX's ", call.type);
  const std::vector<Inferred> inferred = Infer(call);
  for (size_t i = 0; i < inferred.size(); ++i) call.output_types[i] = inferred[i].type;
  if (const std::optional<std::string> error =
          schemas_.TypeError(*call.schema, call.inputs, call.output_types))
    Refuse(*error);
  Builder builder(*this);
  call.as_written = {call.inputs, call.attributes};
  OnnxForm form = Upgrade(*call.schema, call.as_written, builder);
  call.inputs = std::move(form.inputs);
  call.attributes = form.attributes;

  const size_t first_new_node = output_.graph().id_limit();
  Op op(*this, std::move(call));
  if (rule != nullptr) {
    rule->translate(op);
  } else {
    op.ExpandFunction();
  }
  Values outputs = op.Finish();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) outputs[i] = Annotate(outputs[i], inferred[i], first_new_node);
  }
  return outputs;
}

// Adds what ONNX knows about an operator's result to what the rule's last node knows.
Value Translator::Annotate(Value value, const Inferred& inferred, size_t first_new_node) {
  const Type* const type = inferred.type;
  if (type == nullptr) return value;
  const Type* const built = value.type();
  if (built->is_tensor() && type->is_tensor() &&
      (built->element != type->element || !ShapesAgree(*built, *type))) {
    Refuse("its translation would give ", ToText(built), ", but ONNX infers ", ToText(type));
  }
  const Type* const refined = Refine(built, type, output_.pool());
  ValueState& state = value.state();
  const bool is_new = state.scope == &output_.scope() && state.id &&
                      IndexOf(state.id.node) >= first_new_node &&
                      output_.graph().node(state.id.node).role == Role::kOperator;
  if (!is_new) return value;
  if (refined != built) {
    output_.graph().SetType(
        state.id, output_.SlotType(refined, output_.graph().output(state.id).type->layout));
  }
  state.type = refined;
  if (inferred.elements) state.elements = inferred.elements;
  return value;
}

void Translator::RequireOpset(int opset, std::string_view type) {
  needed_opset_ = std::max(needed_opset_, opset);
  Require(opset <= opset_, "it needs ONNX's ", type, " of opset ", opset, " (see --opset)");
}

void Translator::RecordRefusal(const Graph& graph, NodeId node, std::string_view reason) {
  if (!refused_nodes_.emplace(&graph, node).second) return;
  const Node& refused = graph.node(node);
  const bool is_qualified = refused.family() == Family::kOnnx && !refused.dialect.empty();
  const std::string type = absl::StrCat(is_qualified ? refused.dialect : "",
                                        is_qualified ? "." : "", OperatorType(refused));
  Refusals& entry = refusals_[{type, std::string(reason)}];
  if (entry.count == 0)
    entry = {type, std::string(reason), std::string(graph.header().name), LabelOf(graph, node)};
  ++entry.count;
}

std::vector<Refusals> Translator::refusals() const {
  std::vector<Refusals> list;
  absl::flat_hash_map<std::string, size_t> totals;
  for (const auto& [key, entry] : refusals_) {
    list.push_back(entry);
    totals[entry.type] += entry.count;
  }
  std::ranges::stable_sort(list, [&](const Refusals& a, const Refusals& b) {
    return std::tuple(totals[b.type], a.type, b.count) <
           std::tuple(totals[a.type], b.type, a.count);
  });
  return list;
}

NodeId Translator::AddOrderingNode() {
  if (output_.family() == Family::kGe) return ge_emitter_.Add("NoOp", {}, {}, {});
  Builder builder(*this);
  return builder.Onnx("Identity", {builder.Scalar(0, ElementType::kFloat32)}).state().id.node;
}

void Translator::CountExpansion(size_t node_count) {
  if (node_count > expansion_left_) {
    throw LimitExceeded{absl::StrCat("its functions and subgraphs expand to more than ",
                                     kMaxExpandedNodes, " extra nodes")};
  }
  expansion_left_ -= node_count;
}

Types& Translator::SettledLoopTypes(const Types& initial) {
  // Names can repeat. Sharing types only widens them, and in the root there is nothing to gain.
  const bool is_root = output_.scope().parent == nullptr;
  if (is_root) loop_types_.clear();
  return loop_types_[{std::string(output_.graph().header().name), std::string(current_label_),
                      initial}];
}

Value Translator::SharedAbsentValue(const Node& node, Value value) {
  for (Scope*& scope = value.state().scope; scope->parent != nullptr;) scope = scope->parent;
  return absent_values_.try_emplace(&node, value).first->second;
}

const Graph* Translator::FindFunction(const Node& node) const {
  if (functions_.empty() || node.family() != Family::kOnnx) return nullptr;
  const auto found = functions_.find(
      {node.dialect, node.type, wire::FindField(node.rest, onnx_io::NodeField::kOverload).bytes});
  return found != functions_.end() ? found->second : nullptr;
}

const Graph& Translator::ImportFunctionBody(const std::string& message) {
  const Graph*& body = imported_bodies_[message];
  if (body != nullptr) return *body;
  // The decoder's objects end up in the output, so they go in its pool.
  onnx_io::Decoder decoder(output_.pool(), 0);
  Findings findings;
  const Graph& graph =
      onnx_io::ImportFunction(output_.pool().Copy(message), decoder, function_bodies_, findings);
  Require(findings.empty(), "ONNX's function body for it is malformed");
  return *(body = &graph);
}

}  // namespace graphport::ops
