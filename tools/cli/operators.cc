#include <iostream>
#include <memory>

#include "graphport/converters/ops/operator_list.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/json.h"

namespace graphport::cli {
namespace {

Json ToJson(const std::vector<OperatorMapping>& mappings) {
  Json json = Json::array();
  for (const OperatorMapping& mapping : mappings) {
    json.push_back({{"type", mapping.type},
                    {"becomes", mapping.result.empty() ? Json() : Json(mapping.result)},
                    {"inferred", mapping.is_inferred}});
  }
  return json;
}

}  // namespace

Command AddOperators(CLI::App& app) {
  const auto json = std::make_shared<bool>();
  CLI::App& command =
      *app.add_subcommand("operators", "List the operators that can be translated, as Markdown");
  command.add_flag("--json", *json, "Report as JSON");
  return {&command, [json] {
            if (*json) {
              Print({{"onnx", ToJson(ListOperators(Family::kOnnx))},
                     {"ge", ToJson(ListOperators(Family::kGe))}});
            } else {
              std::cout << OperatorsPage();
            }
            return kSuccess;
          }};
}

}  // namespace graphport::cli
