// Finds everything that is wrong with a model, in one run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/converters/ops/translate.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport {

enum class CheckKind : uint8_t {
  kDanglingEdge,
  kCycle,
  kDuplicateName,
  kShadowedName,
  kMissingInput,
  kMissingAttribute,
  kDescriptor,
  kWeightFile,
  kOnnxChecker,
  kStructure,  // Anything else that stops the model from loading.
};

// "dangling-edge" and so on.
std::string_view NameOf(CheckKind kind);

struct CheckFinding {
  CheckKind kind;
  Finding finding;
  std::vector<std::string> path;  // All the nodes, or functions, of a cycle.
};

struct CheckReport {
  // Both by kind, and then in file order.
  std::vector<CheckFinding> faults;
  std::vector<CheckFinding> notes;  // What healthy files have too.

  Family target = Family::kGe;  // The other family.
  std::vector<Refusals> untranslatable;
  // Why translation could not be tried to the end; then the list may lack entries.
  std::string translation_obstacle;
};

CheckReport CheckModel(const Model& model);
// Fails only if the file cannot be read as a model at all.
absl::StatusOr<CheckReport> CheckModel(const std::filesystem::path& path);

// Without `all`, long lists are cut short.
std::string ToText(const CheckReport& report, bool all = false);
std::string ToJson(const CheckReport& report);

}  // namespace graphport
