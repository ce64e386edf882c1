#include "graphport/tools/batch/record.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/batch/record_json.h"

namespace graphport::batch {
namespace {

constexpr int kVersion = 1;
constexpr std::array<std::string_view, 3> kOutcomeNames = {"converted", "up-to-date", "failed"};

double InWholeMicroseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

absl::Status NotARecord(std::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("not a line of a batch report: ", why));
}

absl::StatusOr<Record> FromJson(const Json& json) {
  if (json.at("version") != kVersion) return NotARecord("another version of graphport wrote it");
  const std::string status = json.at("status");
  const auto* const name = std::ranges::find(kOutcomeNames, status);
  if (name == kOutcomeNames.end()) return NotARecord("it has the status " + Quote(status));
  Record record{.input = GetText(json, "input"),
                .output = GetText(json, "output"),
                .outcome = static_cast<Outcome>(name - kOutcomeNames.begin()),
                .seconds = json.at("seconds")};
  if (record.outcome == Outcome::kFailed) record.cause = GetText(json, "cause");
  GetResults(json, record);
  for (const Json& pass : json.value("passes", Json::array())) {
    record.passes.push_back({pass.at("name"), pass.at("seconds")});
  }
  return record;
}

}  // namespace

std::string_view NameOf(Outcome outcome) { return kOutcomeNames[static_cast<size_t>(outcome)]; }

void PutResults(Json& object, const Record& record) {
  object["input_bytes"] = record.input_bytes;
  object["output_bytes"] = record.output_bytes;
  object["weights_made_inputs"] = record.weights_made_inputs;
  Json& operators = object["untranslated"] = Json::array();
  for (const auto& [type, nodes] : record.untranslated) {
    Json& entry = operators.emplace_back();
    PutText(entry, "type", type);
    entry["nodes"] = nodes;
  }
}

void GetResults(const Json& object, Record& record) {
  record.input_bytes = object.at("input_bytes");
  record.output_bytes = object.at("output_bytes");
  record.weights_made_inputs = object.at("weights_made_inputs");
  for (const Json& entry : object.at("untranslated")) {
    record.untranslated[GetText(entry, "type")] = entry.at("nodes");
  }
}

std::string ToJsonLine(const Record& record) {
  Json json;
  json["version"] = kVersion;
  PutText(json, "input", record.input);
  PutText(json, "output", record.output);
  json["status"] = NameOf(record.outcome);
  json["cause"] = nullptr;
  if (record.outcome == Outcome::kFailed) PutText(json, "cause", record.cause);
  PutResults(json, record);
  json["seconds"] = InWholeMicroseconds(record.seconds);
  for (const PassTime& pass : record.passes) {
    json["passes"].push_back({{"name", pass.name}, {"seconds", InWholeMicroseconds(pass.seconds)}});
  }
  return json.dump() + "\n";
}

absl::StatusOr<Record> FromJsonLine(std::string_view line) {
  try {
    return FromJson(Json::parse(line));
  } catch (const Json::exception& error) {
    return NotARecord(error.what());
  }
}

}  // namespace graphport::batch
