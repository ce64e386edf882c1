#include "graphport/tools/batch/plan.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/batch/collisions.h"
#include "graphport/tools/batch/find_models.h"
#include "graphport/tools/pipeline/registry.h"
#include "graphport/tools/tuning/part_files.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

absl::Status CheckShard(Shard shard) {
  if (shard.count != 0 && shard.index <= shard.count) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("there is no shard ", shard.index, " of ", shard.count));
}

// What would fail for every model.
absl::Status CheckOptions(const Options& options) {
  if (options.output_folder.empty()) return absl::InvalidArgumentError("name an output folder");
  if (!options.convert.save.format) return absl::InvalidArgumentError("give a format with --to");
  for (const std::string& name : options.convert.passes) {
    if (name == kTranslateStep) continue;
    ABSL_RETURN_IF_ERROR(FindPass(name).status());
  }
  return absl::OkStatus();
}

// An ending with a digit, as in "resnet.v2", tells models apart and is no extension.
std::string OutputName(std::string_view name, Format format) {
  const size_t dot = name.rfind('.');
  const bool has_extension = dot != std::string_view::npos && dot > name.rfind('/') + 1 &&
                             std::ranges::all_of(name.substr(dot + 1), absl::ascii_isalpha);
  return absl::StrCat(has_extension ? name.substr(0, dot) : name,
                      format == Format::kGeOnnx ? ".pbtxt" : tuning::ExtensionOf(format));
}

std::vector<fs::path> ParseList(std::string_view text) {
  if (absl::StrContains(text, '\0')) {
    const std::vector<std::string_view> names = absl::StrSplit(text, '\0', absl::SkipEmpty());
    return {names.begin(), names.end()};
  }
  std::vector<fs::path> paths;
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n', absl::SkipWhitespace())) {
    if (line.starts_with('#')) continue;
    // Spaces around a path are part of it only if such a file exists.
    const std::string_view exact = absl::StripSuffix(line, "\r");
    const std::string_view bare = absl::StripAsciiWhitespace(exact);
    std::error_code error;
    paths.emplace_back(exact == bare || fs::exists(exact, error) ? exact : bare);
  }
  return paths;
}

}  // namespace

absl::StatusOr<Shard> ParseShard(std::string_view text) {
  const size_t slash = text.find('/');
  Shard shard;
  if (slash == std::string_view::npos || !absl::SimpleAtoi(text.substr(0, slash), &shard.index) ||
      !absl::SimpleAtoi(text.substr(slash + 1), &shard.count)) {
    return absl::InvalidArgumentError(
        absl::StrCat("the shard ", Quote(text), " is not of the form I/N, such as 2/8"));
  }
  ABSL_RETURN_IF_ERROR(CheckShard(shard));
  return shard;
}

absl::StatusOr<std::vector<Job>> Plan(absl::Span<const fs::path> inputs, const Options& options,
                                      Shard shard) {
  ABSL_RETURN_IF_ERROR(CheckOptions(options));
  ABSL_RETURN_IF_ERROR(CheckShard(shard));
  const Found found = FindModels(inputs, {options.output_folder, options.convert.dump_folder});
  std::vector<Job> jobs;
  jobs.reserve(found.models.size());
  for (const FoundModel& model : found.models) {
    jobs.push_back({model.path,
                    OutputName(model.name, options.convert.save.format.value_or(Format::kOnnx)),
                    model.bytes, model.fault});
  }
  const auto key = [](const Job& job) { return std::tie(job.output.native(), job.input.native()); };
  std::ranges::sort(jobs, {}, key);
  // A list may have both a folder and files in it.
  const auto repeated = std::ranges::unique(jobs, [](const Job& a, const Job& b) {
    return a.output.native() == b.output.native() &&
           absolute(a.input).lexically_normal() == absolute(b.input).lexically_normal();
  });
  jobs.erase(repeated.begin(), repeated.end());
  ABSL_RETURN_IF_ERROR(CheckCollisions(jobs, found, options.output_folder));

  // Not by size, or mending one model would move others to shards that have already run.
  std::vector<Job> dealt;
  dealt.reserve((jobs.size() / shard.count) + 1);
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (i % shard.count == shard.index % shard.count) dealt.push_back(std::move(jobs[i]));
  }
  return dealt;
}

absl::StatusOr<std::vector<fs::path>> ExpandList(std::vector<fs::path> inputs) {
  if (inputs.size() != 1) return inputs;
  const fs::path path = inputs[0] == "-" ? "/dev/stdin" : inputs[0];
  std::error_code error;
  if (is_directory(path, error) || (is_regular_file(path, error) && IsModel(path))) return inputs;
  ABSL_ASSIGN_OR_RETURN(const MappedFile list, MapFile(path));
  std::vector<fs::path> listed = ParseList(list.bytes);
  const auto is_there = [&](const fs::path& entry) { return exists(entry, error); };
  if (!listed.empty() && std::ranges::none_of(listed, is_there)) {
    return InFile(path, absl::InvalidArgumentError(absl::StrCat(
                            "this is no model, and as a list it names no file that exists, "
                            "starting with ",
                            Quote(listed[0].native()))));
  }
  return listed;
}

}  // namespace graphport::batch
