#include "graphport/converters/weights/weight_reader.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/finding.h"

namespace graphport {
namespace {

bool StaysInside(std::string_view location) {
  const std::filesystem::path path(location);
  return path.is_relative() && location.find('\0') == std::string_view::npos &&
         std::ranges::none_of(path, [](const auto& component) { return component == ".."; });
}

// An archive can hold links too. In a cache both the model and its weights are links into one
// folder, so that of the model's own target counts as well.
bool LinksStayInside(const std::filesystem::path& file, const std::filesystem::path& model) {
  std::error_code error;
  const std::filesystem::path target = canonical(file, error);
  const auto is_below = [&](const std::filesystem::path& folder) {
    return !folder.empty() && std::ranges::mismatch(folder, target).in1 == folder.end();
  };
  return is_below(canonical(model.parent_path() / ".", error)) ||
         is_below(canonical(model, error).parent_path());
}

}  // namespace

bool WeightReader::Exists(std::string_view location) const {
  if (!StaysInside(location)) return false;
  const std::filesystem::path path = folder_ / location;
  if (options_.on_weight_file) options_.on_weight_file(path);
  std::error_code error;
  return is_regular_file(path, error);
}

absl::StatusOr<Payload> WeightReader::Read(const WeightReference& reference) {
  const auto error = [&](auto... cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("the weight file ", Quote(reference.location), " ", cause...));
  };
  auto file = files_.find(reference.location);
  if (file == files_.end()) {
    if (!StaysInside(reference.location)) return error("is outside the model's folder");
    if (!Exists(reference.location)) {
      if (options_.allow_missing_weights) return Payload();
      return error("is missing from the model's folder (--weights strip converts without it)");
    }
    if (!LinksStayInside(folder_ / reference.location, model_)) {
      if (options_.allow_missing_weights) return Payload();
      return error("is a link to a file outside the model's folder; copy that file in");
    }
    ABSL_ASSIGN_OR_RETURN(MappedFile mapped, MapFile(folder_ / reference.location));
    arena_.Keep(std::move(mapped.owner));
    file = files_.emplace(reference.location, mapped.bytes).first;
  }
  const auto size = static_cast<int64_t>(file->second.size());
  const int64_t offset = reference.offset;
  if (offset < 0 || offset > size) return error("has ", size, " bytes, so no offset ", offset);
  const int64_t length = reference.length.value_or(size - offset);
  if (length < 0 || length > size - offset) {
    return error("has ", size, " bytes, but ", length, " are needed from offset ", offset);
  }
  return Payload::Dense(file->second.substr(offset, length));
}

std::string_view WeightReader::Relocate(std::string_view path) const {
  while (!Exists(path) && path.find('/') != std::string_view::npos) {
    path.remove_prefix(path.find('/') + 1);
  }
  // A compiled model keeps its files in this folder, and may name them without it.
  const std::string compiled = absl::StrCat("weight/", path);
  return !Exists(path) && Exists(compiled) ? arena_.Copy(compiled) : path;
}

}  // namespace graphport
