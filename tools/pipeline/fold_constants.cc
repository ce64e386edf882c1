#include "graphport/tools/pipeline/fold_constants.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "graphport/converters/onnx/constants.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/value.h"
#include "graphport/ir/boundary.h"
#include "graphport/passes/cleanup/effects.h"
#include "graphport/passes/cleanup/replace_value.h"
#include "graphport/tools/pipeline/evaluation.h"
#include "graphport/tools/pipeline/type_inference.h"

namespace graphport {
namespace {

using ops::ValueState;

// A node waits for the next round if the size of its result depends on a value from this one.
constexpr int kMostRounds = 16;
constexpr int64_t kHuge = int64_t{1} << 40;

// kHuge if it is not known. Strings count as short ones.
int64_t SizeOf(const Type* type) {
  constexpr int64_t kStringSize = 32;
  if (type == nullptr || !type->is_tensor()) return kHuge;
  if (type->element != ElementType::kString)
    return std::min(ByteSize(*type).value_or(kHuge), kHuge);
  return std::min(ElementCount(*type).value_or(kHuge), kHuge / kStringSize) * kStringSize;
}

int64_t SizeOfConstants(const Model& model) {
  int64_t size = 0;
  for (const GraphId graph : model.graphs()) {
    for (const NodeId id : model.graph(graph).nodes()) {
      const Tensor* const tensor = ConstantOf(model.graph(graph).node(id));
      if (tensor != nullptr && !tensor->payload.absent())
        size += ByteSize(*tensor->type).value_or(0);
    }
  }
  return size;
}

// The most that an operator can give whose size depends on the values of its input.
int64_t BoundOnSize(const Computation& computation, const Type* result) {
  const std::string_view type = computation.node->type;
  const bool selects = type == "NonZero" || type == "Unique" || type == "Compress";
  if (!selects || result == nullptr) return SizeOf(result);
  const Type& input = *computation.inputs.front()->type;
  if (SizeOf(&input) == kHuge) return kHuge;
  const int64_t indices = type == "NonZero" ? std::max<int64_t>(std::ssize(*input.shape), 1) : 1;
  return std::max(SizeOf(&input), ElementCount(input).value_or(0) * indices * 8);
}

// An integer division by 0, or of the least number by -1, would end the process with a signal.
bool MayTrap(const Node& node, ValueStates inputs) {
  if ((node.type != "Div" && node.type != "Mod") || !IsInteger(inputs[1]->type->element))
    return false;
  const std::optional<ops::Ints> divisors = ops::Value(inputs[1]).KnownInts();
  return !divisors || std::ranges::any_of(*divisors, [](int64_t d) { return d == 0 || d == -1; });
}

// The result of a node that asks only for sizes that are known; null for other nodes.
const Tensor* KnownSizes(const Node& node, ValueStates inputs, ValueStates outputs, Pool& pool) {
  const bool asks = node.type == "Shape" || node.type == "Gather" || node.type == "Slice";
  if (!asks && node.type != "Size") return nullptr;
  std::optional<ops::Ints> sizes = asks ? ops::Value(outputs[0]).KnownInts() : std::nullopt;
  const auto count = inputs[0]->type != nullptr ? ElementCount(*inputs[0]->type) : std::nullopt;
  if (count && !asks) sizes = ops::Ints{*count};
  const auto bytes = sizes ? EncodeNumbers(*sizes, outputs[0]->type->element, pool) : std::nullopt;
  return bytes ? pool.NewTensor(outputs[0]->type, Payload::Dense(*bytes)) : nullptr;
}

bool HasControlEdges(const Graph& graph, NodeId id) {
  return !graph.control_inputs(id).empty() || !graph.control_outputs(id).empty();
}

void EraseIfUnusedConstant(Graph& graph, NodeId id) {
  if (!graph.contains(id) || HasControlEdges(graph, id)) return;
  const Node& node = graph.node(id);
  const bool is_constant =
      node.role == Role::kConstant || (node.type == "Constant" && node.dialect.empty());
  if (is_constant && !node.outputs[0].used()) graph.EraseNode(id);
}

const Tensor* CopyOf(const Tensor& tensor, Pool& pool) {
  const absl::Span<std::string_view> strings = pool.CopyArray(tensor.payload.strings);
  for (std::string_view& string : strings) string = pool.Copy(string);
  return pool.NewTensor(pool.Intern(*tensor.type),
                        {tensor.payload.form, pool.Copy(tensor.payload.bytes), strings});
}

// Finds what can be folded with what is known now, computes it, and edits the model.
class Round {
 public:
  Round(Model& model, Evaluator& evaluator, int64_t& growth_left)
      : model_(model), effects_(model), evaluator_(evaluator), growth_left_(growth_left) {}

  absl::StatusOr<bool> Run() {
    ABSL_RETURN_IF_ERROR(InferTypes(model_, DeclaredTypes::kInputsOnly,
                                    [&](Graph& graph, NodeId id, ValueStates in, ValueStates out) {
                                      Visit(graph, id, in, out);
                                    }));
    std::vector<const Computation*> pending;
    for (const Fold& fold : folds_) {
      if (!IsComputed(fold)) pending.push_back(&fold.computation);
    }
    ABSL_RETURN_IF_ERROR(evaluator_.Evaluate(pending, results_));
    bool changed = false;
    // Readers go first, so that a value that only they read never becomes a constant.
    for (const Fold& fold : std::views::reverse(folds_)) {
      if (!IsComputed(fold)) continue;
      Apply(fold);
      changed = true;
    }
    for (const auto& [graph, id] : ranges_) {
      if (graph->contains(id)) changed |= MakeLimitsScalar(*graph, id);
    }
    return changed;
  }

 private:
  struct Fold {
    Graph* graph;
    NodeId id;
    Computation computation;
  };

  static bool IsComputed(const Fold& fold) {
    return std::ranges::all_of(fold.computation.outputs, [](const Operand* output) {
      return output == nullptr || output->tensor != nullptr;
    });
  }

  Operand* NewOperand(const ValueState* state, const Tensor* tensor) {
    return known_[state] = &operands_.emplace_back(state->type, tensor);
  }

  void Visit(Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs) {
    const Node& node = graph.node(id);
    if (node.role == Role::kCapture || outputs.empty()) return;
    if (node.type == "Range" && node.dialect.empty()) ranges_.emplace_back(&graph, id);
    // Cutting a value off from its producers must not cut the path from a control edge.
    const auto is_ordered = [&](const ValueState* input) { return ordered_.contains(input); };
    if (!graph.control_inputs(id).empty() || std::ranges::any_of(inputs, is_ordered)) {
      ordered_.insert(outputs.begin(), outputs.end());
    } else if (const Tensor* const tensor = outputs[0]->constant) {
      if (tensor->payload.absent() || SizeOf(outputs[0]->type) == kHuge) return;
      NewOperand(outputs[0], tensor);
    } else if (CanFold(graph, id) && outputs[0]->type != nullptr) {
      Plan({&graph, id, {&node}}, inputs, outputs);
    }
  }

  bool CanFold(const Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    return node.role == Role::kOperator && node.subgraphs.empty() && node.type != "Constant" &&
           node.type != "DequantizeLinear" && !HasControlEdges(graph, id) &&
           !node.attributes.Has(onnx_io::kParallelGroup) &&
           effects_.functions().CalledBy(node) == nullptr && !effects_.Has(graph, id);
  }

  void Plan(Fold fold, ValueStates inputs, ValueStates outputs) {
    Computation& computation = fold.computation;
    const Node& node = *computation.node;
    const Tensor* const sizes = KnownSizes(node, inputs, outputs, results_);
    if (sizes == nullptr) {
      for (const ValueState* input : inputs) {
        if (input != nullptr && !known_.contains(input)) return;
        computation.inputs.push_back(input != nullptr ? known_[input] : nullptr);
      }
      if (MayTrap(node, inputs) || !ClaimGrowth(computation, outputs)) return;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const bool is_omitted = i != 0 && node.outputs[i].name.empty() && !node.outputs[i].used();
      computation.outputs.push_back(is_omitted ? nullptr : NewOperand(outputs[i], sizes));
    }
    folds_.push_back(std::move(fold));
  }

  // It is decided before computing, so that nothing huge is ever allocated.
  bool ClaimGrowth(const Computation& computation, ValueStates outputs) {
    int64_t size = 0;
    for (const ValueState* output : outputs)
      size = std::min(size + BoundOnSize(computation, output->type), kHuge);
    int64_t largest_input = 0;
    int64_t all_inputs = 0;
    for (const Operand* input : computation.inputs) {
      const int64_t input_size = input != nullptr ? SizeOf(input->type) : 0;
      largest_input = std::max(largest_input, input_size);
      all_inputs = std::min(all_inputs + input_size, kHuge);
    }
    const int64_t growth = std::max<int64_t>(size - largest_input, 0);
    if (size == kHuge || all_inputs == kHuge || size > all_inputs + kMostGrowthOfNode ||
        growth > growth_left_) {
      return false;
    }
    growth_left_ -= growth;
    return true;
  }

  void Apply(const Fold& fold) {
    Graph& graph = *fold.graph;
    const Node& node = graph.node(fold.id);
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      if (!node.outputs[i].used()) continue;
      const Tensor* const tensor = CopyOf(*fold.computation.outputs[i]->tensor, model_.pool());
      ReplaceValue(graph, {fold.id, i},
                   onnx_io::AddConstant(model_, graph, tensor, node.outputs[i].name));
    }
    std::vector<NodeId> sources;
    for (const Input& input : node.inputs) sources.push_back(input.source.node);
    graph.EraseNode(fold.id);
    for (const NodeId id : sources) EraseIfUnusedConstant(graph, id);
  }

  // ONNX's own function bodies give Range lists of one, which it rejects once they are constants.
  bool MakeLimitsScalar(Graph& graph, NodeId range) {
    bool changed = false;
    for (uint32_t i = 0; i < graph.node(range).inputs.size(); ++i) {
      const ValueId source = graph.input({range, i}).source;
      const Tensor* const list = source ? ConstantOf(graph.node(source.node)) : nullptr;
      if (list == nullptr || ElementCount(*list->type) != 1 || list->type->shape->empty() ||
          HasControlEdges(graph, source.node)) {
        continue;
      }
      const Type* const scalar = graph.pool().TensorType(list->type->element, Shape());
      const Tensor* const limit = graph.pool().NewTensor(scalar, list->payload);
      graph.Connect(onnx_io::AddConstant(model_, graph, limit, graph.output(source).name),
                    {range, i});
      EraseIfUnusedConstant(graph, source.node);
      changed = true;
    }
    return changed;
  }

  Model& model_;
  Effects effects_;
  Evaluator& evaluator_;
  int64_t& growth_left_;
  Pool results_;
  std::deque<Operand> operands_;
  std::vector<Fold> folds_;
  std::vector<std::pair<Graph*, NodeId>> ranges_;
  absl::flat_hash_map<const ValueState*, Operand*> known_;
  absl::flat_hash_set<const ValueState*> ordered_;
};

}  // namespace

absl::StatusOr<bool> FoldConstants(Model& model) {
  Evaluator evaluator(onnx_io::OpsetOf(model.root().header(), "").value_or(0));
  int64_t growth_left = kMostGrowthOfModel + SizeOfConstants(model);
  for (int round = 0; round < kMostRounds; ++round) {
    ABSL_ASSIGN_OR_RETURN(const bool changed, Round(model, evaluator, growth_left).Run());
    if (!changed) return round != 0;
  }
  return true;
}

}  // namespace graphport
