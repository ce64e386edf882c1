#include "graphport/tools/inspect/extract_types.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ops/input_shapes.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/selection_names.h"
#include "graphport/tools/pipeline/translation.h"
#include "graphport/tools/pipeline/type_inference.h"

namespace graphport {
namespace {

using TypesByValue = absl::flat_hash_map<ValueId, const Type*>;

// ONNX's checker wants this much of an input or output.
bool IsComplete(const Type* type) {
  if (type == nullptr) return false;
  if (type->kind == TypeKind::kTensor || type->kind == TypeKind::kSparseTensor)
    return type->shape && type->element != ElementType::kUndefined;
  return type->kind == TypeKind::kOpaque || type->contained != nullptr;
}

// The descriptor keeps its layout, and loses what repeats its former type.
const Type* Redescribe(const Type* descriptor, const Type& logical, Pool& pool) {
  Type type = descriptor != nullptr ? *descriptor : Type{.layout = "ND"};
  if (type.element != logical.element)
    type.attributes = pool.Without(type.attributes, "origin_data_type");
  type.element = logical.element;
  type.shape = logical.shape;
  std::vector<int64_t> sizes;
  sizes.reserve(logical.shape.value_or(Shape()).size());
  for (const Dim& dim : logical.shape.value_or(Shape())) sizes.push_back(dim.size);
  if (!logical.shape) sizes = {-2};
  type.attributes = pool.With(type.attributes, "origin_shape", IntSpan(sizes));
  type.attributes = pool.With(type.attributes, "origin_shape_initialized", true);
  return pool.Intern(type);
}

// Inference gives no shape to what a Loop carries, but that is its first value or the body's last.
void ShapeCarriedValues(const Node& loop, ValueStates inputs, ValueStates body_results,
                        ValueStates outputs, Pool& pool) {
  const auto type_of = [](const ops::ValueState* state) {
    return state != nullptr && state->type != nullptr && state->type->is_tensor() ? state->type
                                                                                  : nullptr;
  };
  for (size_t i = 0;
       i < outputs.size() && i + 2 < loop.operand_count() && i + 1 < body_results.size(); ++i) {
    const Type* const first = type_of(inputs[i + 2]);
    const Type* const last = type_of(body_results[i + 1]);
    if (first != nullptr && last != nullptr && first->element == last->element)
      outputs[i]->type = ops::Refine(outputs[i]->type, ops::Widen(first, last, pool), pool);
  }
}

TypesByValue InferOnnx(const Model& model, const Graph& source, const std::vector<ValueId>& values,
                       Pool& pool) {
  TypesByValue types;
  for (const ValueId value : values) types[value] = nullptr;
  Model scratch = model;
  if (&source == &model.root()) {
    const std::vector<bool> is_needed = SelectUpstream(source, values).is_kept;
    for (const NodeId id : source.nodes()) {
      if (!is_needed[IndexOf(id)]) scratch.EraseNode(scratch.root(), id);
    }
  }
  absl::flat_hash_map<GraphId, std::vector<ops::ValueState*>> results;
  const auto note = [&](Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs) {
    const Node& node = graph.node(id);
    if (node.role == Role::kOutput) results[graph.id()].assign(inputs.begin(), inputs.end());
    if (node.dialect.empty() && node.type == "Loop" && node.subgraphs.size() == 1)
      ShapeCarriedValues(node, inputs, results[node.subgraphs[0].id], outputs, scratch.pool());
    for (uint32_t i = 0; graph.id() == source.id() && i < outputs.size(); ++i) {
      const auto entry = types.find({id, i});
      if (entry != types.end() && outputs[i] != nullptr)
        entry->second = ops::Canonical(outputs[i]->type, pool);
    }
  };
  // Where the model contradicts itself, what it declares counts.
  InferTypes(scratch, DeclaredTypes::kTrusted, note).IgnoreError();
  return types;
}

// Only translation knows how GE's operators shape their outputs. Nothing if it refuses.
TypesByValue InferGe(const Model& model, const Graph& source, const std::vector<ValueId>& values,
                     Pool& pool) {
  Model upstream = CopyPart(model, SelectUpstream(source, values)).model;
  if (!RaiseAndTranslate(upstream, Family::kOnnx).ok()) return {};
  const Graph& graph = upstream.root();
  const absl::Span<const Input> results = graph.node(OutputNodeOf(graph)).inputs;
  TypesByValue types;
  for (size_t i = 0; i < values.size() && i < results.size(); ++i)
    types[values[i]] = ops::Canonical(graph.TypeOf(results[i]), pool);
  return types;
}

// If most operators give shapes, GE has inferred them, and an empty one is a scalar's.
bool HasInferredShapes(const Graph& graph) {
  int64_t lead = 0;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role == Role::kOperator && !node.outputs.empty())
      lead += MayBeUnset(node.outputs[0].type) ? -1 : 1;
  }
  return lead > 0;
}

absl::StatusOr<const Type*> ParseType(std::string_view text, Pool& pool) {
  const absl::StatusOr<Model> holder =
      ParseTextForm(absl::StrCat("graph g {\nx = Input() : ", text, "\n}\n"));
  if (holder.ok() && holder->root().node_count() == 1) {
    const absl::Span<const Output> outputs = holder->root().node(NodeId{0}).outputs;
    if (outputs.size() == 1 && IsComplete(outputs[0].type))
      return ops::Canonical(outputs[0].type, pool);
  }
  return absl::InvalidArgumentError("--tensor-type: " + Quote(text) +
                                    " should look like float32[1,3,?,width]");
}

class BoundaryTyper {
 public:
  BoundaryTyper(const Model& model, const Graph& source, PartCopy& copy)
      : model_(model),
        source_(source),
        copy_(copy),
        graph_(copy.model.root()),
        pool_(copy.model.pool()),
        is_ge_(copy.model.family() == Family::kGe) {}

  absl::Status Run(const ExtractOptions& options, std::vector<std::string>& notes) {
    if (const std::vector<ValueId> open = OpenValues(); !open.empty())
      Apply((is_ge_ ? InferGe : InferOnnx)(model_, source_, open, pool_), Merge::kRefine);
    if (is_ge_) DoubtUnsetInputs();
    for (const std::string& entry : options.tensor_types) ABSL_RETURN_IF_ERROR(ApplyGiven(entry));
    ABSL_RETURN_IF_ERROR(ApplyInputShapes(options.input_shapes, copy_.model));
    if (!is_ge_ && !(options.tensor_types.empty() && options.input_shapes.empty())) {
      ABSL_RETURN_IF_ERROR(InferResults());
    }
    if (!is_ge_) return CheckComplete();
    for (const NodeId id : doubted_) {
      if (graph_.output({id, 0}).type->shape) continue;
      notes.push_back("the file has no shape for the input " + Quote(graph_.node(id).name) +
                      ", and none could be inferred; --tensor-type gives it one");
    }
    return absl::OkStatus();
  }

 private:
  enum class Merge : uint8_t { kRefine, kReplace };

  bool IsOpen(const Type* type) const { return is_ge_ ? MayBeUnset(type) : !IsComplete(type); }

  // Of the selected graph. Nothing more can be known of the model's own inputs and constants.
  std::vector<ValueId> OpenValues() const {
    std::vector<ValueId> open;
    const auto consider = [&](ValueId origin, const Type* type) {
      const Node& node = source_.node(origin.node);
      const bool is_given = is_ge_ ? IsGraphEntry(node) || ConstantOf(node) != nullptr
                                   : node.role == Role::kInput && &source_ == &model_.root();
      if (IsOpen(type) && !is_given) open.push_back(origin);
    };
    for (const auto& [origin, id] : copy_.inputs) consider(origin, graph_.output({id, 0}).type);
    for (const auto& [origin, slot] : copy_.results) consider(origin, graph_.input(slot).type);
    return open;
  }

  const Type* Merged(const Type* former, const Type* type, Merge merge) {
    if (merge == Merge::kRefine && !IsOpen(former)) return former;
    if (is_ge_) return type->is_tensor() ? Redescribe(former, *type, pool_) : former;
    return merge == Merge::kReplace ? type
                                    : ops::Refine(ops::Canonical(former, pool_), type, pool_);
  }

  // Both ends of each edge get the type, so that they agree.
  void SetType(ValueId value, const Type* type, Merge merge) {
    graph_.SetType(value, Merged(graph_.output(value).type, type, merge));
    for (const SlotId use : graph_.uses(value)) {
      if (is_ge_ || graph_.node(use.node).role == Role::kOutput)
        graph_.SetType(use, Merged(graph_.input(use).type, type, merge));
    }
    const Node& node = graph_.node(value.node);
    if (node.role == Role::kInput && !node.inputs.empty())
      graph_.SetType(SlotId{value.node, 0}, node.outputs[0].type);
  }

  template <typename Visit>
  void ForEachBoundaryValue(Visit visit) const {
    for (const auto& [origin, id] : copy_.inputs) visit(origin, ValueId{id, 0});
    for (const auto& [origin, slot] : copy_.results) visit(origin, graph_.input(slot).source);
  }

  void Apply(const TypesByValue& types, Merge merge) {
    ForEachBoundaryValue([&](ValueId origin, ValueId value) {
      const auto type = types.find(origin);
      if (type != types.end() && type->second != nullptr) SetType(value, type->second, merge);
    });
  }

  // A Data node with an empty shape would promise a scalar. A reader may know better.
  void DoubtUnsetInputs() {
    const bool are_scalars = HasInferredShapes(source_);
    for (const auto& [origin, id] : copy_.inputs) {
      const Type* type = graph_.output({id, 0}).type;
      if (!MayBeUnset(type) || IsGraphEntry(source_.node(origin.node))) continue;
      const Type* const declared = type;
      for (const SlotId use : source_.uses(origin)) {
        if (!MayBeUnset(source_.input(use).type)) type = source_.input(use).type;
      }
      if (type == declared && (are_scalars || ConstantOf(source_.node(origin.node)) != nullptr))
        continue;
      if (type == declared) {
        type = pool_.Intern({.element = type != nullptr ? type->element : ElementType::kFloat32});
        doubted_.push_back(id);
      }
      SetType({id, 0}, type, Merge::kRefine);
    }
  }

  absl::Status ApplyGiven(std::string_view entry) {
    const size_t equals = entry.rfind('=');
    if (equals == std::string_view::npos) {
      return absl::InvalidArgumentError("--tensor-type: " + Quote(entry) +
                                        " should look like name=float32[1,3,?,width]");
    }
    const std::string_view name = entry.substr(0, equals);
    ABSL_ASSIGN_OR_RETURN(const Type* const type, ParseType(entry.substr(equals + 1), pool_));
    TypesByValue types;
    ForEachBoundaryValue([&](ValueId origin, ValueId value) {
      if (NameOfValue(source_, origin) == name ||
          (value.index == 0 && LabelOf(graph_, value.node) == name)) {
        types[origin] = type;
      }
    });
    if (types.empty()) {
      return absl::InvalidArgumentError("--tensor-type: the part has no input or output " +
                                        Quote(name));
    }
    Apply(types, Merge::kReplace);
    return absl::OkStatus();
  }

  absl::Status InferResults() {
    const auto refine = [&](Graph& graph, NodeId id, ValueStates inputs, ValueStates /*outputs*/) {
      if (&graph != &graph_ || graph.node(id).role != Role::kOutput) return;
      for (uint32_t i = 0; i < inputs.size(); ++i) {
        const Type* const declared = ops::Canonical(graph.input({id, i}).type, pool_);
        graph.SetType(SlotId{id, i}, ops::Refine(declared, inputs[i]->type, pool_));
      }
    };
    return InferTypes(copy_.model, DeclaredTypes::kTrusted, refine);
  }

  absl::Status CheckComplete() const {
    Findings findings;
    for (const ValueId origin : OpenValues()) {
      const std::string name = NameOfValue(source_, origin);
      findings.push_back(FindingAt(source_, origin.node,
                                   absl::StrCat("the type or rank of ", Quote(name),
                                                " cannot be inferred; give it as in --tensor-type ",
                                                Quote(name + "=float32[1,?]"))));
    }
    return ToStatus(findings);
  }

  const Model& model_;
  const Graph& source_;
  PartCopy& copy_;
  Graph& graph_;
  Pool& pool_;
  bool is_ge_;
  std::vector<NodeId> doubted_;
};

}  // namespace

bool MayBeUnset(const Type* descriptor) {
  return descriptor == nullptr ||
         (descriptor->shape && descriptor->shape->empty() &&
          descriptor->attributes.Get<bool>("origin_shape_initialized") != true);
}

absl::Status TypeBoundary(const Model& model, const Graph& source, const ExtractOptions& options,
                          PartCopy& copy, std::vector<std::string>& notes) {
  return BoundaryTyper(model, source, copy).Run(options, notes);
}

}  // namespace graphport
