#include "graphport/converters/ops/rules.h"

namespace graphport::ops {
namespace {

void DropoutToGe(Op& op) {
  const bool is_training = op.Optional(2) ? op.In(2).single_int("training_mode") != 0
                                          : op.opset() < 7 && !op.Bool("is_test");
  Require(!is_training, "it drops elements at random");
  op.Optional(1);
  op.Ignore({"seed"});
  op.Return(op.Onnx("Identity", {op.In(0)}));
}

void DropoutToOnnx(Op& op) {
  op.Ignore({"dropout_ratio"});
  op.Return(op.Onnx("Identity", {op.In(0)}));
}

}  // namespace

void AddActivationRules(Rules& rules) {
  for (const std::string_view type : {"Relu", "Sigmoid", "Tanh"}) rules.Same(type, type);
  rules.Same("LeakyRelu", "LeakyRelu", {{"alpha", "negative_slope"}});
  rules.FromOnnx("Dropout", "Identity", DropoutToGe);
  rules.FromGe("Dropout", "Identity", DropoutToOnnx, Evidence::kInferred);
}

}  // namespace graphport::ops
