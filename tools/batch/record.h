// What became of one model: a line of the report.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/ops/blockers.h"

namespace graphport::batch {

enum class Outcome : uint8_t { kConverted, kUpToDate, kFailed };

// "converted", "up-to-date" or "failed".
std::string_view NameOf(Outcome outcome);

struct PassTime {
  std::string name;
  double seconds = 0;
};

struct Record {
  std::string input;
  std::string output;  // Below the output folder.
  Outcome outcome = Outcome::kFailed;
  std::string cause;  // Of a failure.
  // Both with their weight files.
  uint64_t input_bytes = 0;
  uint64_t output_bytes = 0;
  // They made the model fail, or else were carried.
  OperatorCounts untranslated;
  size_t weights_made_inputs = 0;
  double seconds = 0;            // Spent in this run.
  std::vector<PassTime> passes;  // If they were timed and ran.
};

// UTF-8, with a newline at the end. Names may be any bytes, and come back as they were.
std::string ToJsonLine(const Record& record);
absl::StatusOr<Record> FromJsonLine(std::string_view line);

}  // namespace graphport::batch
