// The totals of a batch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graphport/tools/batch/record.h"

namespace graphport::batch {

struct OperatorTotal {
  std::string type;
  size_t models = 0;
  size_t nodes = 0;
};

struct Summary {
  size_t converted = 0;
  size_t up_to_date = 0;
  size_t failed = 0;
  // These three count the models that did not fail.
  uint64_t input_bytes = 0;
  uint64_t output_bytes = 0;
  size_t weights_made_inputs = 0;
  // The operators that made models fail, and those that were carried. Most models first.
  std::vector<OperatorTotal> blocked;
  std::vector<OperatorTotal> carried;
  std::vector<PassTime> passes;
};

Summary Summarise(absl::Span<const Record> records);

std::string ToText(const Summary& summary);

// Such as "12.3 MB".
std::string SizeText(double bytes);

}  // namespace graphport::batch
