#include "graphport/converters/ops/root_graph.h"

#include <algorithm>
#include <string>
#include <vector>

#include "graphport/converters/ops/graph_walker.h"
#include "graphport/converters/ops/labels.h"
#include "graphport/converters/ops/source_constants.h"
#include "graphport/converters/ops/stored_layouts.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/converters/ops/view_losses.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"

namespace graphport::ops {
namespace {

struct Result {
  NodeId node;  // Whom to blame.
  ValueId source;
  const Type* declared;
  std::string name;
};

// The type that the interface promises: what is inferred, under the names that the source gave.
const Type* InterfaceType(const Type* inferred, const Type* declared, Pool& pool) {
  const Type* const type = Refine(inferred, declared, pool);
  if (declared == nullptr || !type->shape || !declared->shape ||
      type->shape->size() != declared->shape->size())
    return type;
  std::vector<Dim> dims(type->shape->begin(), type->shape->end());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!(*declared->shape)[i].name.empty()) dims[i] = (*declared->shape)[i];
  }
  return pool.TensorType(type->element, Shape(dims));
}

class RootTranslator {
 public:
  RootTranslator(Translator& translator, const Graph& root, int opset)
      : translator_(translator),
        output_(translator.output()),
        pool_(output_.pool()),
        builder_(translator),
        root_(root),
        invocation_{output_.model(), opset},
        walker_(translator, invocation_, root) {}

  void Run() {
    BindInputs();
    walker_.Run();
    AddResults();
    for (const auto& [position, value] : defaults_) KeepOverridable(position, value);
  }

 private:
  template <typename Step>
  void Attempt(NodeId id, Step step) {
    try {
      step();
    } catch (const Refusal& refusal) {
      translator_.RecordRefusal(root_, id, refusal.what());
      translator_.NoteLostEdge();
    }
  }

  // A part of a partitioned graph begins at its PlaceHolder nodes.
  void BindInputs() {
    std::vector<NodeId> inputs = InputsOf(root_);
    for (const NodeId id : root_.nodes()) {
      const Node& node = root_.node(id);
      if (node.family() == Family::kGe && node.type == "PlaceHolder") inputs.push_back(id);
    }
    // They get their names before any other node can take one.
    Values arguments(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      arguments[i] = output_.NewValue({});
      Attempt(inputs[i], [&] { arguments[i] = AddInput(inputs[i], static_cast<int64_t>(i)); });
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Node& node = root_.node(inputs[i]);
      if (node.family() == Family::kGe && arguments[i] && arguments[i].state().type != nullptr) {
        Attempt(inputs[i], [&] {
          arguments[i] = FromStoredLayout(builder_, arguments[i], *node.outputs[0].type, root_,
                                          {inputs[i], 0});
        });
      }
      walker_.Bind(inputs[i], arguments[i]);
    }
    for (const NodeId id :
         output_.family() == Family::kOnnx ? root_.nodes() : std::vector<NodeId>()) {
      const Node& node = root_.node(id);
      const auto position = node.role == Role::kConstant
                                ? node.attributes.Get<int64_t>(kInputPositionLabel)
                                : std::nullopt;
      if (position && ConstantOf(node) != nullptr)
        Attempt(id, [&] { walker_.Bind(id, AddDefaultedInput(id, *position)); });
    }
  }

  std::string InputName(NodeId id) const {
    const auto label = root_.node(id).attributes.Get<std::string_view>(kInputNameLabel);
    return label ? std::string(*label) : LabelOf(root_, id);
  }

  void KeepName(NodeId input, std::string_view name) {
    if (output_.family() == Family::kGe && output_.graph().node(input).name != name)
      output_.graph().SetAttribute(input, kInputNameLabel, name);
  }

  Value AddInput(NodeId id, int64_t position) {
    const Node& node = root_.node(id);
    if (node.family() != output_.family()) RefuseIfLost(node, translator_.signatures());
    const std::string name = InputName(id);
    if (node.family() == Family::kOnnx && node.attributes.Has(kValue))
      return AddDefaultedInput(id, position);
    const Type* const declared = node.outputs.empty() ? nullptr : node.outputs[0].type;
    // A cut control edge has a PlaceHolder too.
    if (node.type == "PlaceHolder" && (node.outputs.empty() || !node.outputs[0].used())) return {};
    Require(node.type != "AippData" && node.type != "AnnData",
            "it holds the parameters of image preprocessing");
    const Type* const type = Canonical(declared != nullptr && node.family() == Family::kGe
                                           ? output_.descriptors().StoredType(*declared)
                                           : declared,
                                       pool_);
    Require(type != nullptr, "its type is not known");
    Require(output_.family() == Family::kGe || !type->is_tensor() || type->shape,
            "its rank is not known; give it with --input-shape");
    const Value input = output_.AddArgument(type, name);
    KeepName(input.state().id.node, name);
    return input;
  }

  // GE has no defaults, so there it is a constant, with a label for the way back.
  Value AddDefaultedInput(NodeId id, int64_t position) {
    const std::string name = InputName(id);
    const Value constant = SourceConstant(translator_, root_, id, name);
    if (output_.family() == Family::kGe) {
      constant.state().is_overridable = true;
      defaults_.emplace_back(position, constant);
      return constant;
    }
    const Value input = output_.AddArgument(constant.type(), name);
    const Tensor* const tensor = constant.state().constant;
    Require(tensor != nullptr, "its default is stored in another layout");
    output_.graph().SetAttribute(input.state().id.node, kValue,
                                 pool_.NewTensor(constant.type(), tensor->payload));
    std::vector<NodeId>& listed = output_.graph().header().listed_inputs;
    std::rotate(listed.begin() + std::clamp<int64_t>(position, 0, std::ssize(listed) - 1),
                listed.end() - 1, listed.end());
    return input;
  }

  // One whose content the translation relies on can no longer be overridden.
  void KeepOverridable(int64_t position, Value value) {
    const ValueState& state = value.state();
    if (state.was_read || !output_.graph().contains(state.id.node)) return;
    output_.graph().SetAttribute(state.id.node, kInputPositionLabel, position);
    KeepName(state.id.node, state.name);
  }

  std::vector<Result> FindResults() const {
    std::vector<Result> results;
    const NodeId list = OutputNodeOf(root_);
    const StringSpan names =
        list != kNoNode
            ? root_.node(list).attributes.Get<StringSpan>(kOutputNamesLabel).value_or(StringSpan())
            : StringSpan();
    const std::vector<ValueId> values = ResultsOf(root_);
    for (size_t i = 0; i < values.size(); ++i) {
      Require(values[i] || list != kNoNode, "its output ", i, " does not exist");
      if (!values[i]) continue;
      const Input* const slot = list != kNoNode ? &root_.node(list).inputs[i] : nullptr;
      const std::string_view name =
          names.size() == values.size() ? names[i] : (slot != nullptr ? slot->name : "");
      results.push_back({slot != nullptr ? list : values[i].node, values[i],
                         slot != nullptr ? root_.TypeOf(*slot) : root_.output(values[i]).type,
                         std::string(name)});
    }
    for (const NodeId id : root_.nodes()) {
      const Node& node = root_.node(id);
      // A tuning part has a second NetOutput for its cuts.
      if (id == list || node.family() != Family::kGe ||
          (node.type != "End" && node.role != Role::kOutput))
        continue;
      for (const Input& input : node.inputs) {
        if (input.source)
          results.push_back(
              {id, input.source, input.type, std::string(node.type == "End" ? node.name : "")});
      }
    }
    if (results.empty() && list == kNoNode) AddUnreadValues(results);
    return results;
  }

  // A graph that names no outputs gives what nothing reads, as it does for GE's compiler.
  void AddUnreadValues(std::vector<Result>& results) const {
    for (const NodeId id : root_.nodes()) {
      const Node& node = root_.node(id);
      if (node.role != Role::kOperator || std::ranges::any_of(node.outputs, &Output::used))
        continue;
      for (uint32_t i = 0; i < node.outputs.size(); ++i) {
        if (walker_.ValueOf({id, i})) results.push_back({id, {id, i}, node.outputs[i].type});
      }
    }
  }

  void NameResults(std::vector<Result>& results) {
    NameSet names(pool_);
    for (const NodeId id : output_.graph().header().listed_inputs)
      names.Claim(output_.graph().node(id).name);
    for (Result& result : results) {
      if (!result.name.empty()) continue;
      const std::string label = LabelOf(root_, result.source.node);
      result.name = names.Fresh(
          result.source.index == 0 ? label : absl::StrCat(label, ":", result.source.index));
    }
  }

  const Type* TypeOfResult(const Result& result, Value value) {
    const bool is_ge = root_.node(result.node).family() == Family::kGe;
    const Type* declared = Canonical(is_ge && result.declared != nullptr
                                         ? output_.descriptors().StoredType(*result.declared)
                                         : result.declared,
                                     pool_);
    // An empty GE shape may be unset, so it counts only for want of anything better.
    const bool is_marked =
        is_ge && declared != nullptr &&
        result.declared->attributes.Get<bool>("origin_shape_initialized") == true;
    if (is_ge && declared != nullptr && declared->shape == Shape() && !is_marked)
      declared = nullptr;
    Require(value.state().type != nullptr || declared != nullptr, "the type of the result ",
            Quote(result.name), " is not known");
    Require(output_.family() != Family::kGe || declared == nullptr ||
                declared->kind != TypeKind::kOptional,
            "the result ", Quote(result.name), " is optional, and GE has no such type");
    const Type* const type = InterfaceType(value.state().type, declared, pool_);
    Require(output_.family() == Family::kGe || !type->is_tensor() || type->shape,
            "the rank of the result ", Quote(result.name), " is not known (see --input-shape)");
    return type;
  }

  void AddResults() {
    std::vector<Result> results = FindResults();
    const bool is_ge_to_onnx =
        root_.header().family == Family::kGe && output_.family() == Family::kOnnx;
    Require(!results.empty() || !is_ge_to_onnx || translator_.has_refusals(),
            "the graph gives no value, and an ONNX model without outputs cannot run");
    NameResults(results);
    Values values;
    Types types;
    std::vector<std::string_view> names;
    for (const Result& result : results) {
      Value value = walker_.ValueOf(result.source);
      const bool follows_refusal =
          translator_.has_refusals() && value && value.state().type == nullptr;
      try {
        const bool is_stored =
            root_.node(result.node).family() == Family::kGe && result.declared != nullptr;
        if (is_stored)
          value = ToStoredLayout(builder_, value, *result.declared, root_, result.source);
        const Type* const type = TypeOfResult(result, value);
        output_.SlotType(type, "");
        if (value.state().type == nullptr) value.state().type = type;
        values.push_back(value);
        types.push_back(type);
        names.emplace_back(result.name);
      } catch (const Refusal& refusal) {
        if (!follows_refusal) translator_.RecordRefusal(root_, result.node, refusal.what());
        translator_.NoteLostEdge();
      }
    }
    if (translator_.has_lost_edge()) return;
    const NodeId list = output_.AddResults(values, types, false);
    if (const NodeId source = OutputNodeOf(root_); source != kNoNode)
      walker_.CopyControlInputs(source, list);
    Graph& graph = output_.graph();
    if (output_.family() == Family::kGe)
      graph.SetAttribute(list, kOutputNamesLabel, StringSpan(names));
    for (uint32_t i = 0; output_.family() == Family::kOnnx && i < names.size(); ++i)
      graph.Rename(SlotId{list, i}, names[i]);
  }

  Translator& translator_;
  OutputGraphs& output_;
  Pool& pool_;
  Builder builder_;
  const Graph& root_;
  Invocation invocation_;
  GraphWalker walker_;
  std::vector<std::pair<int64_t, Value>> defaults_;
};

}  // namespace

void TranslateRoot(Translator& translator, const Graph& root, int opset) {
  RootTranslator(translator, root, opset).Run();
}

}  // namespace graphport::ops
