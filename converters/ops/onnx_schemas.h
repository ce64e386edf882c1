// ONNX's operator schemas, inference and function bodies, applied to one IR node at a time.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/converters/ops/value.h"
#include "graphport/ir/pool.h"

namespace onnx {
class OpSchema;
}

namespace graphport::ops {

struct OnnxSchema {
  const onnx::OpSchema* definition;
  std::string_view type;
  int since;  // The opset that gave the operator this form.
  size_t min_inputs;
  size_t max_inputs;
  size_t min_outputs;
  size_t max_outputs;
  bool has_function;
  std::vector<std::string_view> attribute_names;
  std::vector<std::string_view> required_attributes;
  Attributes defaults;
};

// Sorted, and with the deprecated ones.
std::vector<std::string> StandardOperatorTypes();

bool IsOptionalInput(const OnnxSchema& schema, size_t index);

struct Inferred {
  const Type* type = nullptr;     // Null if inference cannot tell.
  std::optional<Shape> elements;  // See ValueState.
};

// The first use loads ONNX's registry, which takes some milliseconds.
class OnnxSchemas {
 public:
  explicit OnnxSchemas(Pool& pool);
  ~OnnxSchemas();

  // Null if the standard domain has no such operator at that opset.
  const OnnxSchema* Find(std::string_view type, int opset);

  // Why the operator does not take these types; nothing if it does.
  std::optional<std::string> TypeError(const OnnxSchema& schema, const Values& inputs,
                                       const Types& outputs);

  // Refuses a node that ONNX finds inconsistent. Only short constants are read.
  std::vector<Inferred> Infer(const OnnxSchema& schema, const Values& inputs, Attributes attributes,
                              size_t output_count);

  // The FunctionProto that computes this very node; empty if there is none.
  std::string FunctionBody(const OnnxSchema& schema, int opset, const Values& inputs,
                           Attributes attributes, const std::vector<bool>& wanted);

 private:
  class Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace graphport::ops
