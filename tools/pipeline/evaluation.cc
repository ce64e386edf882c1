#include "graphport/tools/pipeline/evaluation.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"
#include "graphport/tools/runtime/runnable.h"

namespace graphport {
namespace {

// What ONNX Runtime chooses a kernel by.
std::string KernelOf(const Computation& computation) {
  std::string kernel(computation.node->type);
  for (const auto* operands : {&computation.inputs, &computation.outputs}) {
    for (const Operand* operand : *operands)
      absl::StrAppend(&kernel, " ", operand != nullptr ? NameOf(operand->type->element) : "");
  }
  return kernel;
}

// Fills the graph so that it returns every output, and returns those in the same order.
std::vector<Operand*> Build(absl::Span<const Computation* const> computations, Graph& graph) {
  absl::flat_hash_map<const Operand*, ValueId> values;
  const auto value_of = [&](const Operand* operand) {
    ValueId& value = values[operand];
    if (!value) {
      value.node = graph.AddNode({.type = kOnnxInitializer,
                                  .output_count = 1,
                                  .attributes = graph.pool().With({}, kValue, operand->tensor),
                                  .role = Role::kConstant});
    }
    return value;
  };
  std::vector<Operand*> results;
  for (const Computation* computation : computations) {
    const auto& [node, inputs, outputs] = *computation;
    const NodeId id = graph.AddNode({.type = node->type,
                                     .input_count = inputs.size(),
                                     .output_count = outputs.size(),
                                     .attributes = node->attributes});
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != nullptr) graph.Connect(value_of(inputs[i]), {id, i});
    }
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i] == nullptr) continue;
      graph.SetType(ValueId{id, i},
                    graph.pool().TensorType(outputs[i]->type->element, std::nullopt));
      values[outputs[i]] = {id, i};
      results.push_back(outputs[i]);
    }
  }
  const NodeId list =
      graph.AddNode({.type = kOnnxOutput, .input_count = results.size(), .role = Role::kOutput});
  for (uint32_t i = 0; i < results.size(); ++i) graph.Connect(values[results[i]], {list, i});
  return results;
}

}  // namespace

absl::Status Evaluator::RunInOneSession(absl::Span<const Computation* const> computations,
                                        Pool& pool) {
  Model model(Family::kOnnx);
  onnx_io::SetOpset(model, "", opset_);
  onnx_io::StampHeader(model);
  const std::vector<Operand*> results = Build(computations, model.root());
  ABSL_ASSIGN_OR_RETURN(runtime::Runnable runnable, runtime::MakeRunnable(std::move(model)));
  ABSL_ASSIGN_OR_RETURN(const std::vector<runtime::Datum> data,
                        runnable.session.Run({}, runnable.outputs, pool));
  for (size_t i = 0; i < results.size(); ++i) {
    const Tensor* const tensor = data[i].tensors.front();
    const Type& expected = *results[i]->type;
    // Where ONNX Runtime and ONNX disagree on a type, the node stays.
    if (tensor->type->element == expected.element && ops::ShapesAgree(*tensor->type, expected))
      results[i]->tensor = tensor;
  }
  return absl::OkStatus();
}

absl::Status Evaluator::Evaluate(absl::Span<const Computation* const> computations, Pool& pool) {
  // This bounds what one failure costs.
  constexpr size_t kMostInSession = 2048;
  if (failures_ >= kMostFailures) return absl::OkStatus();
  std::vector<const Computation*> ready;
  absl::flat_hash_set<const Operand*> coming = {nullptr};
  const auto is_at_hand = [&](const Operand* input) {
    return coming.contains(input) || input->tensor != nullptr;
  };
  for (const Computation* computation : computations) {
    if (!std::ranges::all_of(computation->inputs, is_at_hand) ||
        missing_kernels_.contains(KernelOf(*computation))) {
      continue;
    }
    ready.push_back(computation);
    coming.insert(computation->outputs.begin(), computation->outputs.end());
  }
  if (ready.empty()) return absl::OkStatus();
  if (ready.size() <= kMostInSession) {
    absl::Status status = RunInOneSession(ready, pool);
    if (status.ok() || !absl::IsInvalidArgument(status)) return status;
    ++failures_;
    if (ready.size() == 1) {
      if (absl::StrContains(status.message(), "Could not find an implementation"))
        missing_kernels_.insert(KernelOf(*ready.front()));
      return absl::OkStatus();
    }
  }
  const auto all = absl::MakeConstSpan(ready);
  ABSL_RETURN_IF_ERROR(Evaluate(all.first(all.size() / 2), pool));
  return Evaluate(all.subspan(all.size() / 2), pool);
}

}  // namespace graphport
