#include "graphport/tools/inspect/dynamic_origins.h"

#include <algorithm>
#include <array>
#include <vector>

#include "graphport/ir/order.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/ir/text_form.h"

namespace graphport {
namespace {

// An ONNX operator whose output shape follows from the values of some inputs.
struct SizingInputs {
  std::string_view type;
  uint32_t first;
  uint32_t last;
};

constexpr auto kSizingInputs = std::to_array<SizingInputs>({{"AffineGrid", 1, 1},
                                                            {"BlackmanWindow", 0, 0},
                                                            {"CenterCropPad", 1, 1},
                                                            {"Col2Im", 1, 2},
                                                            {"Compress", 1, 1},
                                                            {"ConstantOfShape", 0, 0},
                                                            {"Expand", 1, 1},
                                                            {"HammingWindow", 0, 0},
                                                            {"HannWindow", 0, 0},
                                                            {"ImageDecoder", 0, 0},
                                                            {"MaxUnpool", 2, 2},
                                                            {"MelWeightMatrix", 0, 1},
                                                            {"NonMaxSuppression", 0, 4},
                                                            {"NonZero", 0, 0},
                                                            {"OneHot", 1, 1},
                                                            {"Pad", 1, 1},
                                                            {"Range", 0, 2},
                                                            {"Reshape", 1, 1},
                                                            {"Resize", 2, 3},
                                                            {"Slice", 1, 4},
                                                            {"Split", 1, 1},
                                                            {"Squeeze", 1, 1},
                                                            {"StringNormalizer", 0, 0},
                                                            {"StringSplit", 0, 0},
                                                            {"Tile", 1, 1},
                                                            {"TopK", 1, 1},
                                                            {"Unique", 0, 0},
                                                            {"Unsqueeze", 1, 1},
                                                            {"Upsample", 1, 1}});

// What is known of a node's outputs. A recorded shape overrides `is_dynamic`.
struct State {
  bool is_dynamic = false;
  bool holds_sizes = false;  // The values come from the shape of a dynamic tensor.
  bool holds_data = false;   // The values come from those of the model's inputs.
};

// ONNX leaves the shape out when nobody worked it out, while GE writes an unknown rank on purpose.
bool HasRecordedShape(const Node& node, const Type* type) {
  return type != nullptr && (type->shape || node.family() == Family::kGe);
}

bool IsDynamic(const Type& type) {
  return !type.shape || !std::ranges::all_of(*type.shape, &Dim::known);
}

class OriginFinder {
 public:
  explicit OriginFinder(const Model& model) : model_(model), states_(model.id_limit()) {}

  void Visit(const Graph& graph) {
    std::vector<State>& states = states_[IndexOf(graph.id())];
    states.resize(graph.id_limit());
    for (const NodeId id : TopologicalOrder(graph).nodes) {
      const Role role = graph.node(id).role;
      if (role == Role::kInput || role == Role::kCapture) {
        states[IndexOf(id)] = VisitInput(graph, id);
      } else if (role != Role::kOutput) {
        states[IndexOf(id)] = VisitOperator(graph, id);
      }
    }
  }

  Findings origins;

 private:
  State StateOf(const Graph& graph, ValueId value) const {
    const std::vector<State>& states = states_[IndexOf(graph.id())];
    if (!value || states.empty()) return {};
    State state = states[IndexOf(value.node)];
    const Type* const type = graph.output(value).type;
    if (HasRecordedShape(graph.node(value.node), type)) state.is_dynamic = IsDynamic(*type);
    return state;
  }

  State VisitInput(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    if (&graph != &model_.root()) {
      const auto outer = OuterSourceOf(model_, graph, id);
      // What an unknown caller passes may be dynamic, and then the origin is not in this graph.
      return outer ? StateOf(model_.graph(outer->graph), outer->value) : State{.is_dynamic = true};
    }
    const Type* const type = node.outputs.empty() ? nullptr : node.outputs[0].type;
    const bool is_dynamic = type == nullptr || IsDynamic(*type);
    if (is_dynamic) origins.push_back(FindingAt(graph, id, ToText(type)));
    return {.is_dynamic = is_dynamic, .holds_data = !node.attributes.Has("value")};
  }

  bool IsSizedByData(const Graph& graph, const Node& node) const {
    const auto sizing = std::ranges::lower_bound(kSizingInputs, node.type, {}, &SizingInputs::type);
    if (!node.dialect.empty() || sizing == kSizingInputs.end() || sizing->type != node.type) {
      return false;
    }
    for (size_t i = sizing->first; i <= sizing->last && i < node.inputs.size(); ++i) {
      if (StateOf(graph, node.inputs[i].source).holds_data) return true;
    }
    return false;
  }

  State VisitOperator(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    State taken;
    for (const Input& input : node.inputs) {
      const State state = StateOf(graph, input.source);
      taken.is_dynamic |= state.is_dynamic;
      taken.holds_sizes |= state.holds_sizes;
      taken.holds_data |= state.holds_data;
    }
    const std::string_view type = OperatorType(node);
    if (type == "Shape" || type == "ShapeN" || type == "Size") {
      return {.holds_sizes = taken.is_dynamic || taken.holds_sizes};
    }
    if (taken.is_dynamic) return {.is_dynamic = true, .holds_data = taken.holds_data};
    for (const Output& output : node.outputs) {
      const bool is_recorded = HasRecordedShape(node, output.type);
      if (is_recorded ? !IsDynamic(*output.type) : !IsSizedByData(graph, node)) continue;
      if (!taken.holds_sizes) {
        origins.push_back(FindingAt(
            graph, id, is_recorded ? ToText(output.type) : "its shape depends on input values"));
      }
      return {.is_dynamic = true, .holds_data = taken.holds_data};
    }
    return taken;
  }

  const Model& model_;
  std::vector<std::vector<State>> states_;  // By graph and node.
};

}  // namespace

Findings DynamicShapeOrigins(const Model& model) {
  OriginFinder finder(model);
  for (const GraphId id : model.graphs()) finder.Visit(model.graph(id));
  return std::move(finder.origins);
}

}  // namespace graphport
