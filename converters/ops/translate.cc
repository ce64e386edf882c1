#include "graphport/converters/ops/translate.h"
namespace graphport {
std::string ToText(const std::vector<Refusals>&) { return ""; }
absl::StatusOr<TranslateReport> Translate(Model&, Family, const TranslateOptions&) {
  return TranslateReport();
}
}  // namespace graphport
