// Works out the types of an ONNX model's values, node by node, through subgraphs and calls.
#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graphport/converters/ops/value_state.h"
#include "graphport/ir/model.h"

namespace graphport {

enum class DeclaredTypes : uint8_t {
  kTrusted,     // They add to what inference finds, and to contradict it is an error.
  kInputsOnly,  // Only those of the root's inputs count, since the others may be stale.
};

// An empty slot is null, and a capture has the very state of its outer value.
using ValueStates = absl::Span<ops::ValueState* const>;
using NodeVisitor =
    absl::FunctionRef<void(Graph& graph, NodeId id, ValueStates inputs, ValueStates outputs)>;

// Visits each node in and below the root after its producers and its subgraphs. What cannot be
// inferred has a null type. The states end with the call, but their types live in the model's pool.
absl::Status InferTypes(Model& model, DeclaredTypes declared, NodeVisitor visit);

}  // namespace graphport
