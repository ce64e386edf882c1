// Builds If and While in the target's form, and passes in the outer values that their bodies read.
#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "graphport/converters/ops/translator.h"

namespace graphport::ops {

class ControlFlowEmitter {
 public:
  explicit ControlFlowEmitter(Translator& translator)
      : translator_(translator), output_(translator.output()) {}

  Values If(Value condition, absl::FunctionRef<Values()> then_branch,
            absl::FunctionRef<Values()> else_branch);
  Values While(const Values& carried, absl::FunctionRef<Value(const Values&)> condition,
               absl::FunctionRef<Values(const Values&)> body);

 private:
  struct Body {
    Scope* scope;
    Values results;
  };

  Body Build(std::string_view role, const Types& argument_types,
             absl::FunctionRef<Values(const Values&)> fill);
  Value AddStack(Value item, Values& initial, Types& types);
  void Close(const Body& body, const Types& types, bool binds_to_owner);
  Values Bind(absl::Span<const Body> bodies, size_t first_slot);
  Values AddOwner(std::string_view type, Values operands, const Values& captures,
                  absl::Span<const Body> bodies, const Types& outputs);

  Translator& translator_;
  OutputGraphs& output_;
};

}  // namespace graphport::ops
