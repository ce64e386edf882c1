#include "graphport/converters/ops/operator_list.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/ops/graph_walker.h"
#include "graphport/converters/ops/rules.h"

namespace graphport {
namespace {

std::string Section(std::string_view from, std::string_view to,
                    const std::vector<OperatorMapping>& mappings) {
  std::string rows;
  std::vector<std::string> missing;
  for (const OperatorMapping& mapping : mappings) {
    if (mapping.result.empty()) {
      missing.push_back(mapping.type);
    } else {
      absl::StrAppend(&rows, "| `", mapping.type, "` | ", mapping.result, " | ",
                      mapping.is_inferred ? "inferred " : "", "|\n");
    }
  }
  return absl::StrCat("\n## ", from, " to ", to, "\n\n", mappings.size() - missing.size(),
                      missing.empty()
                          ? " operators."
                          : absl::StrCat(" of ", mappings.size(), " operators. Not translated: ",
                                         absl::StrJoin(missing, ", "), "."),
                      "\n\n| ", from, " | Becomes | Evidence |\n|---|---|---|\n", rows);
}

}  // namespace

std::vector<OperatorMapping> ListOperators(Family from) {
  const ops::Rules::Table& table = ops::Rules::All().from(from);
  const auto mapping_of = [](const auto& entry) {
    return OperatorMapping{entry.first, entry.second.result,
                           entry.second.evidence == ops::Evidence::kInferred};
  };
  std::vector<OperatorMapping> mappings;
  if (from == Family::kGe) {
    for (const auto& entry : table) mappings.push_back(mapping_of(entry));
    return mappings;
  }
  Pool pool;
  ops::OnnxSchemas schemas(pool);
  for (const std::string& type : ops::StandardOperatorTypes()) {
    const auto rule = table.find(type);
    const bool has_function = schemas.Find(type, ops::kNewestSourceOpset)->has_function;
    mappings.push_back(rule != table.end()
                           ? mapping_of(*rule)
                           : OperatorMapping{type, has_function ? "ONNX's function body" : ""});
  }
  return mappings;
}

std::string OperatorsPage() {
  return absl::StrCat(
      "# Operators\n\n"
      "`graphport operators` generates this page from the rule tables. A listed operator is still "
      "refused in a form that\n"
      "cannot be translated exactly; see [Translation](translation.md).\n\n"
      "A mapping marked *inferred* rests on the operator's signature, or on the framework that it "
      "imitates, rather than on\n"
      "the vendor's documentation or converter. None has been run through ATC or on an Ascend "
      "device.\n",
      Section("ONNX", "GE", ListOperators(Family::kOnnx)),
      Section("GE", "ONNX", ListOperators(Family::kGe)));
}

}  // namespace graphport
