#include <nlohmann/json.hpp>

#include "graphport/converters/mapping/utf8.h"
#include "graphport/tools/runtime/verify.h"

namespace graphport::runtime {

std::string ToJson(const VerifyReport& report) {
  using Json = nlohmann::ordered_json;
  const auto problem = [](const std::string& text) {
    return text.empty() ? Json() : Json(AsUtf8(text));
  };
  Json json = {{"match", report.matches()},
               {"problem", problem(report.problem)},
               {"notes", Json::array()},
               {"inputs", Json::array()},
               {"outputs", Json::array()}};
  for (const std::string& note : report.notes) json["notes"].push_back(AsUtf8(note));
  for (const auto& [name, type] : report.inputs)
    json["inputs"].push_back({{"name", AsUtf8(name)}, {"type", type}});
  for (const Comparison& output : report.outputs) {
    json["outputs"].push_back({{"name", AsUtf8(output.name)},
                               {"type", output.type},
                               {"match", output.matches()},
                               {"problem", problem(output.problem)},
                               {"max_error", output.max_error},
                               {"atol", output.absolute_tolerance},
                               {"rtol", output.relative_tolerance},
                               {"elements", output.element_count},
                               {"mismatches", output.mismatch_count}});
  }
  return json.dump(2) + "\n";
}

}  // namespace graphport::runtime
