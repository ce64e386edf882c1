#include "graphport/tools/pipeline/type_inference.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/known_elements.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/order.h"
#include "graphport/ir/text_form.h"
#include "graphport/passes/cleanup/expansion.h"
#include "graphport/passes/cleanup/functions.h"
#include "graphport/tools/pipeline/subgraph_types.h"

namespace graphport {
namespace {

using ops::ValueState;
using States = std::vector<ValueState*>;

bool TypesAgree(const Type* a, const Type* b) {
  return a == nullptr || b == nullptr ||
         (a->kind == b->kind && a->element == b->element && ops::ShapesAgree(*a, *b) &&
          TypesAgree(a->contained, b->contained));
}

int OpsetOf(const Graph& graph, int otherwise) {
  const int64_t version = onnx_io::OpsetOf(graph.header(), "").value_or(otherwise);
  return static_cast<int>(std::clamp<int64_t>(version, 0, INT32_MAX));
}

// ONNX has no inference for these, or in some opsets none, but they have the types of another.
std::string_view InferredLike(std::string_view type) {
  if (type == "GreaterOrEqual" || type == "LessOrEqual") return "Less";
  const bool keeps_shape = type == "MeanVarianceNormalization" || type == "GroupNormalization";
  return keeps_shape ? "Identity" : type;
}

// ONNX follows computed shapes only in later versions of these, which mean the same.
int InferredAt(const ops::OnnxSchema& schema, int opset) {
  constexpr int kFirstToFollowShapes = 14;
  const bool means_the_same = (schema.type == "Reshape" && opset >= 5) ||
                              (schema.type == "Concat" && opset >= 4) || schema.type == "Gather";
  return means_the_same ? std::max(opset, kFirstToFollowShapes) : opset;
}

// Also for the forms of Constant that hold plain numbers.
const Tensor* TensorOf(const Node& node, Attributes attributes, Pool& pool) {
  if (node.role != Role::kConstant && (node.type != "Constant" || !node.dialect.empty()))
    return nullptr;
  const auto dense = [&]<typename T>(ElementType element, absl::Span<const T> items,
                                     IntSpan sizes) {
    const std::string_view bytes(reinterpret_cast<const char*>(items.data()),
                                 items.size() * sizeof(T));
    return pool.NewTensor(pool.TensorType(element, sizes), Payload::Dense(pool.Copy(bytes)));
  };
  if (const auto one = attributes.Get<int64_t>("value_int"))
    return dense(ElementType::kInt64, IntSpan(&*one, 1), {});
  if (const auto one = attributes.Get<float>("value_float"))
    return dense(ElementType::kFloat32, FloatSpan(&*one, 1), {});
  if (const auto list = attributes.Get<IntSpan>("value_ints"))
    return dense(ElementType::kInt64, *list, {std::ssize(*list)});
  if (const auto list = attributes.Get<FloatSpan>("value_floats"))
    return dense(ElementType::kFloat32, *list, {std::ssize(*list)});
  return attributes.Get<const Tensor*>(kValue).value_or(nullptr);
}

class Inference {
 public:
  Inference(Model& model, DeclaredTypes declared, NodeVisitor visit)
      : model_(model),
        pool_(model.pool()),
        declared_(declared),
        visit_(visit),
        schemas_(pool_),
        functions_(model),
        follows_calls_(CheckExpansion(model).ok()) {}

  absl::Status Run() {
    Walk(model_.root(), {.opset = OpsetOf(model_.root(), 0)}, {}, {});
    return ToStatus(contradictions_);
  }

 private:
  // A function has other types in each call, so its nodes are walked but not visited.
  struct Context {
    int opset = 0;
    const Graph* function = nullptr;
    Attributes given;
  };

  ValueState* NewState(const ValueState& state = {}) { return &states_.emplace_back(state); }

  // Returns the results.
  States Walk(Graph& graph, const Context& context, const States& arguments,
              const States& owner_inputs) {
    std::vector<States> values(graph.id_limit());
    const std::vector<NodeId> parameters = InputsOf(graph);
    for (size_t i = 0; i < parameters.size(); ++i) {
      ValueState* const missing = &graph == context.function ? nullptr : NewState();
      values[IndexOf(parameters[i])] = {i < arguments.size() ? arguments[i] : missing};
    }
    const auto state_of = [&](ValueId value) {
      return value ? values[IndexOf(value.node)][value.index] : nullptr;
    };
    States results;
    for (const NodeId id : TopologicalOrder(graph).nodes) {
      const Node& node = graph.node(id);
      States inputs;
      for (const Input& input : node.inputs) inputs.push_back(state_of(input.source));
      States& outputs = values[IndexOf(id)];
      if (node.role == Role::kCapture) {
        outputs = {owner_inputs[node.attributes.Get<int64_t>(kParentIndex).value_or(0)]};
      } else if (node.role == Role::kOutput) {
        results = inputs;
      } else if (node.role != Role::kInput) {
        outputs = Infer(node, context, inputs);
      }
      while (outputs.size() < node.outputs.size()) outputs.push_back(NewState());
      outputs.resize(node.outputs.size());
      if (context.function != nullptr) continue;
      AddDeclared(graph, id, outputs);
      visit_(graph, id, inputs, outputs);
    }
    return results;
  }

  void AddDeclared(const Graph& graph, NodeId id, const States& outputs) {
    const Node& node = graph.node(id);
    const bool is_root_input = node.role == Role::kInput && &graph == &model_.root();
    if (node.role == Role::kCapture || node.family() != Family::kOnnx ||
        (declared_ != DeclaredTypes::kTrusted && !is_root_input)) {
      return;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Type* const declared = ops::Canonical(node.outputs[i].type, pool_);
      const Type*& type = outputs[i]->type;
      if (!TypesAgree(declared, type)) {
        contradictions_.push_back(
            FindingAt(graph, id,
                      absl::StrCat("output ", i, " is declared as ", ToText(declared), " but is ",
                                   ToText(type))));
      }
      type = ops::Refine(declared, type, pool_);
    }
  }

  // Fewer states than outputs if the rest is unknown.
  States Infer(const Node& node, const Context& context, const States& inputs) {
    const Attributes attributes =
        context.function == nullptr
            ? node.attributes
            : ResolveReferences(node.attributes, context.given,
                                context.function->header().attributes, pool_);
    if (node.family() != Family::kOnnx) return {};
    if (const Tensor* const tensor = TensorOf(node, attributes, pool_))
      return {NewState({.type = ops::Canonical(tensor->type, pool_), .constant = tensor})};
    if (!node.subgraphs.empty()) return InferOwner(node, context, attributes, inputs);
    if (const Graph* const function = functions_.CalledBy(node)) {
      if (!follows_calls_) return {};
      const Context inner{OpsetOf(*function, context.opset), function, attributes};
      States results = Walk(model_.graph(function->id()), inner, inputs, {});
      for (ValueState*& result : results) result = NewState({.type = TypeOf(result)});
      return results;
    }
    try {
      return node.dialect.empty() ? InferOperator(node, context.opset, attributes, inputs)
                                  : States();
    } catch (const ops::Refusal&) {
      return {};  // An input's type is unknown, or the node would fail if it ever ran.
    }
  }

  States InferOperator(const Node& node, int opset, Attributes attributes, const States& inputs) {
    const ops::OnnxSchema* const own = schemas_.Find(node.type, opset);
    const auto is_missing = [&](size_t i) { return i >= inputs.size() || inputs[i] == nullptr; };
    const auto is_given = [&](std::string_view name) { return attributes.Has(name); };
    // ONNX's inference takes a well-formed node for granted.
    if (own == nullptr || inputs.size() > own->max_inputs ||
        node.outputs.size() < own->min_outputs || node.outputs.size() > own->max_outputs ||
        !std::ranges::all_of(own->required_attributes, is_given)) {
      return {};
    }
    for (size_t i = 0; i < std::max(inputs.size(), own->min_inputs); ++i) {
      if (is_missing(i) && !ops::IsOptionalInput(*own, i)) return {};
    }
    // ONNX's inference assumes another default than its definition gives.
    if (node.type == "STFT" && !attributes.Has("onesided"))
      attributes = pool_.With(attributes, "onesided", int64_t{1});
    ops::OpCall call{.type = node.type, .attributes = attributes};
    for (ValueState* input : inputs) call.inputs.emplace_back(input);
    std::vector<ops::Inferred> inferred =
        schemas_.Infer(*schemas_.Find(InferredLike(node.type), InferredAt(*own, opset)),
                       call.inputs, attributes, node.outputs.size());
    if (inferred.size() == 1 && !inferred[0].elements) ops::FoldElements(call, inferred[0], pool_);
    States outputs;
    for (const auto& [type, elements] : inferred)
      outputs.push_back(NewState({.type = type, .elements = elements}));
    return outputs;
  }

  // Every subgraph is walked once, even if nothing is known of its inputs.
  States InferOwner(const Node& node, const Context& context, Attributes attributes,
                    const States& inputs) {
    std::vector<bool> is_walked(node.subgraphs.size());
    const auto results_of = [&](size_t index, const ops::Types& types) {
      if (index >= is_walked.size() || !model_.contains(node.subgraphs[index].id))
        return ops::Types();
      is_walked[index] = true;
      States arguments;
      for (const Type* type : types) arguments.push_back(NewState({.type = type}));
      return TypesOf(Walk(model_.graph(node.subgraphs[index].id), context, arguments, inputs));
    };
    ops::Types operands = TypesOf(inputs);
    operands.resize(node.operand_count());
    States outputs;
    try {
      const std::string_view standard_type = node.dialect.empty() ? node.type : "";
      for (const Type* type : TypesThroughSubgraphs(standard_type, context.opset, attributes,
                                                    operands, results_of, pool_)) {
        outputs.push_back(NewState({.type = type}));
      }
    } catch (const ops::Refusal&) {
      outputs.clear();
    }
    for (size_t i = 0; i < is_walked.size(); ++i) {
      if (!is_walked[i]) results_of(i, {});
    }
    return outputs;
  }

  static const Type* TypeOf(const ValueState* state) {
    return state != nullptr ? state->type : nullptr;
  }

  static ops::Types TypesOf(const States& states) {
    ops::Types types;
    for (const ValueState* state : states) types.push_back(TypeOf(state));
    return types;
  }

  Model& model_;
  Pool& pool_;
  DeclaredTypes declared_;
  NodeVisitor visit_;
  ops::OnnxSchemas schemas_;
  Functions functions_;
  bool follows_calls_;
  std::deque<ValueState> states_;
  Findings contradictions_;
};

}  // namespace

absl::Status InferTypes(Model& model, DeclaredTypes declared, NodeVisitor visit) {
  if (model.family() != Family::kOnnx) {
    return ErrorAt(model.root(), kNoNode,
                   "this pass needs an ONNX model; list it after the step translate");
  }
  return Inference(model, declared, visit).Run();
}

}  // namespace graphport
