#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/rules/index_lists.h"
#include "graphport/converters/ops/rules/terms.h"

namespace graphport::ops {
namespace {

using enum ElementType;

std::string ReductionOf(Op& op) {
  const std::string_view reduction = op.String("reduction");
  Require(reduction == "none" || reduction == "sum" || reduction == "mean",
          "its reduction is not none, sum or mean");
  return std::string(reduction);
}

// GE always ignores some label, by default 0. No class has this one.
Attrs GeLossAttributes(Op& op) {
  constexpr int64_t kNoLabel = -100;
  return {{"ignore_index", op.Has("ignore_index") ? op.Int("ignore_index") : kNoLabel},
          {"reduction", ReductionOf(op)}};
}

void CrossEntropyToGe(Op& op) {
  op.Return(op.GeN("SoftmaxCrossEntropyLoss", op.Inputs(), GeLossAttributes(op),
                   {op.OutType(), op.In(0).type()}));
}

// Returns the loss and, which ONNX's operator does not, the sum of the weights that counted.
Values NegativeLogLikelihood(Op& op, Term log_chances) {
  const Term labels = Input(op, 1).To(kInt64);
  const Term is_ignored = labels.Equals(op.Int64(op.Int("ignore_index")));
  const Term classes = is_ignored.Select(0, labels);
  const Term picked =
      log_chances.With("GatherElements", Unsqueeze(op, classes, {1}), {{"axis", 1}});
  const Term weights = is_ignored.Select(
      0, op.Optional(2) ? Input(op, 2).With("Gather", classes) : picked.Number(1));
  const Term losses = is_ignored.Select(0, -Term(op, Squeeze(op, picked, {1})) * weights);
  const std::string reduction = ReductionOf(op);
  if (reduction == "none") return {losses};
  const Term sum = losses.Apply("ReduceSum", {{"keepdims", false}});
  if (reduction == "sum" && (op.type() != "NLLLoss" || !op.Wanted(1))) return {sum};
  const Term total = weights.Apply("ReduceSum", {{"keepdims", false}});
  return {reduction == "sum" ? sum : sum / total, total};
}

Term LogChances(Term scores) { return scores.Apply("LogSoftmax", {{"axis", 1}}); }

void CrossEntropyToOnnx(Op& op) {
  const Term log_chances = LogChances(Input(op, 0));
  op.Return({NegativeLogLikelihood(op, log_chances)[0], log_chances});
}

// TensorFlow's form, whose second output is the gradient.
void CrossEntropyWithLogitsToOnnx(Op& op) {
  Require(!op.In(0).has_rank() || op.In(0).rank() == 2, "its features are not a matrix");
  const Term log_chances = LogChances(Input(op, 0));
  Term labels = Input(op, 1);
  Term terms = labels;
  if (op.type().starts_with("Sparse")) {
    const Term classes(op, CountTo(op, SizeAlong(op, op.In(0), 1)));
    const Term is_label = classes.Equals(Unsqueeze(op, labels.To(kInt64), {1}));
    terms = is_label.Select(log_chances, 0);
    labels = is_label.To(log_chances.element());
  } else {
    terms = labels * log_chances;
  }
  op.Set(0, -terms.With("ReduceSum", op.Int64s({1}), {{"keepdims", false}}));
  if (op.Wanted(1)) op.Set(1, log_chances.Apply("Exp") - labels);
}

Term MeanSquaredError(Op& op, Term predicted, Term label) {
  const Term error = predicted - label;
  const std::string reduction = ReductionOf(op);
  if (reduction == "none") return error * error;
  return (error * error)
      .Apply(reduction == "sum" ? "ReduceSum" : "ReduceMean", {{"keepdims", false}});
}

Term SigmoidCrossEntropy(Op& /*op*/, Term x, Term target) {
  return x.Apply("Relu") - (x * target) + (-x.Apply("Abs")).Apply("Softplus");
}

Term L2Loss(Op& /*op*/, Term x) { return x.Apply("ReduceSumSquare", {{"keepdims", false}}) * 0.5; }

}  // namespace

// NegativeLogLikelihoodLoss goes through its function body.
void AddLossRules(Rules& rules) {
  using enum Evidence;
  rules.FromOnnx("SoftmaxCrossEntropyLoss", "SoftmaxCrossEntropyLoss", CrossEntropyToGe);
  rules.FromGe("SoftmaxCrossEntropyLoss", "LogSoftmax, GatherElements, ReduceSum",
               CrossEntropyToOnnx);
  rules.FromGe(
      "NLLLoss", "GatherElements, ReduceSum",
      [](Op& op) { op.Return(NegativeLogLikelihood(op, Input(op, 0))); }, kInferred);
  for (const std::string_view type :
       {"SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"})
    rules.FromGe(type, "LogSoftmax, ReduceSum", CrossEntropyWithLogitsToOnnx, kInferred);
  AddUnaryFormulas(rules, kInferred, {{"L2Loss", "ReduceSumSquare, Mul", L2Loss}});
  AddBinaryFormulas(rules, kInferred,
                    {{"MseLoss", "Sub, Mul, a reduction", MeanSquaredError},
                     {"SigmoidCrossEntropyWithLogits", "Relu, Softplus", SigmoidCrossEntropy}});
}

}  // namespace graphport::ops
