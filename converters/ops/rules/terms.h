// Lets element-wise rules read as formulas: `(x * 0.5).Apply("Tanh") + 1`.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "graphport/converters/ops/rules.h"

namespace graphport::ops {

class Term;

// A value, or a number that takes the element type of what it is combined with.
class Operand {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Operand(Value value) : value_(value) {}
  Operand(const Term& term);
  Operand(double number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  bool is_number() const { return !value_; }
  Value Like(Builder& builder, Value other) const {
    return value_ ? value_ : builder.Scalar(number_, other.element());
  }

 private:
  Value value_;
  double number_ = 0;
};

// A value with its builder. Each operation adds the ONNX operator of that meaning.
class Term {
 public:
  Term(Builder& builder, Value value) : builder_(&builder), value_(value) {}
  operator Value() const { return value_; }  // NOLINT(google-explicit-constructor)
  ElementType element() const { return value_.element(); }

  Term Apply(std::string_view type, const Attrs& attributes = {}) const;
  Term With(std::string_view type, Operand other, const Attrs& attributes = {}) const;
  Term To(ElementType element) const;
  Term Number(double number) const { return {*builder_, builder_->Scalar(number, element())}; }
  // For a condition. At least one of the two must be a value.
  Term Select(Operand then, Operand otherwise) const;
  // scale * x + shift, without the steps that change nothing.
  Term Affine(double scale, double shift = 0) const;

  Term operator-() const { return Apply("Neg"); }
  Term operator+(Operand other) const { return With("Add", other); }
  Term operator-(Operand other) const { return With("Sub", other); }
  Term operator*(Operand other) const { return With("Mul", other); }
  Term operator/(Operand other) const { return With("Div", other); }
  Term operator<(Operand other) const { return With("Less", other); }
  Term operator>(Operand other) const { return With("Greater", other); }
  Term Equals(Operand other) const { return With("Equal", other); }
  Term Differs(Operand other) const { return Equals(other).Apply("Not"); }

 private:
  Builder* builder_;
  Value value_;
};

inline Term Input(Op& op, size_t index) { return {op, op.In(index)}; }

// An int64 scalar; a constant if the size is known.
Term AxisSize(Builder& builder, Value value, int64_t axis);

// ONNX's operator of this type, or `formula` if the chosen opset lacks it for such an input.
Term ApplyOr(Term x, std::string_view type, const Attrs& attributes,
             absl::FunctionRef<Term()> formula);

// The two inputs of an ONNX operator, with the broadcasting of opsets before 7 made explicit.
Values BinaryInputs(Op& op);
void AddBinary(Rules& rules, std::string_view onnx, std::string_view ge);

// A GE operator that is a formula of its first input, or of its first two.
struct UnaryFormula {
  std::string_view type;
  std::string_view result;
  Term (*formula)(Op& op, Term x);
};
struct BinaryFormula {
  std::string_view type;
  std::string_view result;
  Term (*formula)(Op& op, Term x, Term y);
};
void AddUnaryFormulas(Rules& rules, Evidence evidence, std::initializer_list<UnaryFormula> table);
void AddBinaryFormulas(Rules& rules, Evidence evidence, std::initializer_list<BinaryFormula> table);

// The parts of families that have files of their own.
void AddCastRules(Rules& rules);
void AddDivisionRules(Rules& rules);

}  // namespace graphport::ops
