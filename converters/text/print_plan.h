// Cuts the printing of a document into steps of bounded size, which any core can take.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/wire/document.h"
#include "graphport/converters/wire/rope.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {

struct PrintStep {
  enum class Kind : uint8_t {
    kFields,  // Whole fields of `type`. The other kinds print a part of one value of `field`.
    kNumbers,
    kOpenMessage,
    kCloseMessage,
    kOpenString,
    kStringBytes,
    kCloseString,
  };

  Kind kind;
  int depth;  // How many times its lines are indented.
  const wire::FieldSchema* field = nullptr;
  wire::Range bytes;
  const wire::MessageSchema* type = nullptr;
};

struct PrintPlan {
  wire::Rope rope;  // Refers to the document.
  std::vector<std::vector<PrintStep>> batches;
};

// Looks only into messages that are too large for one step.
absl::StatusOr<PrintPlan> PlanPrinting(const wire::OutputDocument& document, wire::Root root);

}  // namespace graphport::text
