#include "graphport/tools/tuning/part_files.h"

#include <algorithm>
#include <set>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/tools/tuning/in_parallel.h"
#include "graphport/tools/tuning/record.h"

namespace graphport::tuning {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGeWeights = "air_weight";

// What follows "subgraph_<n>" or "aicore_subgraph_<n>" in the name; nothing for another name.
std::optional<std::string> AfterPartName(const fs::path& path) {
  const std::string lower = absl::AsciiStrToLower(path.filename().native());
  std::string_view name = absl::StripPrefix(lower, "aicore_");
  if (!absl::ConsumePrefix(&name, "subgraph_") || name.empty() || !absl::ascii_isdigit(name[0]))
    return std::nullopt;
  return std::string(name.substr(std::min(name.size(), name.find_first_not_of("0123456789"))));
}

// "<part file>.<digest>", with ".data" in ONNX.
bool IsWeightSet(const fs::path& path) {
  constexpr size_t kDigestLength = 16;
  const fs::path name = path.extension() == ".data" ? path.stem() : path.filename();
  return name.extension().native().size() == kDigestLength + 1 && IsPartFile(name.stem());
}

std::set<fs::path> Entries(const fs::path& folder) {
  std::set<fs::path> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    names.insert(entry->path().filename());
  return names;
}

// A folder goes file by file, since a part that is still there may use the one of that name.
absl::Status Move(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (is_directory(from, error) && is_directory(to, error)) {
    for (const fs::path& name : Entries(from)) ABSL_RETURN_IF_ERROR(Move(from / name, to / name));
    return absl::OkStatus();
  }
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : FileError(to, "write");
}

// Weights come first, so that no part is ever there without them.
absl::Status MoveInto(const fs::path& staging, const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> moves;
  for (const fs::path& name : Entries(staging / kGeWeights)) moves.push_back(kGeWeights / name);
  if (!moves.empty()) create_directory(folder / kGeWeights, error);
  for (const fs::path& name : Entries(staging)) {
    if (name != kGeWeights) moves.push_back(name);
  }
  std::ranges::stable_partition(moves, IsWeightSet);
  for (const fs::path& name : moves) {
    ABSL_RETURN_IF_ERROR(Move(staging / name, folder / name));
  }
  const std::set<fs::path> kept(moves.begin(), moves.end());
  for (const fs::path& below : {fs::path(), fs::path(kGeWeights)}) {
    for (const fs::path& name : Entries(folder / below)) {
      if ((IsPartFile(name) || IsWeightSet(name)) && !kept.contains(below / name))
        remove_all(folder / below / name, error);
    }
  }
  return absl::OkStatus();
}

absl::Status Stage(std::vector<Part> parts, const fs::path& folder, const SaveOptions& options,
                   std::string_view extension, const WatchedInputs& inputs) {
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder staging, ScratchFolder::Create(folder));
  ABSL_RETURN_IF_ERROR(InParallel(parts.size(), [&](size_t i) {
    return SavePart(std::move(parts[i].model),
                    staging.path() / absl::StrCat(parts[i].name, extension), options);
  }));
  ABSL_RETURN_IF_ERROR(inputs.Check());
  return MoveInto(staging.path(), folder);
}

}  // namespace

bool IsPartFile(const fs::path& path) {
  const std::optional<std::string> extension = AfterPartName(path);
  return extension && extension->rfind('.') == 0 && FormatOfName(path).ok();
}

std::string_view ExtensionOf(Format format) {
  if (FamilyOf(format) == Family::kGe) return IsText(format) ? ".txt" : ".air";
  return IsText(format) ? ".textproto" : ".onnx";
}

absl::Status SavePart(Model part, const fs::path& file, const SaveOptions& options) {
  MoveRecordToMetadata(part);
  return Save(std::move(part), file, options);
}

absl::StatusOr<Part> LoadPart(const fs::path& file, WatchedInputs* inputs) {
  ABSL_ASSIGN_OR_RETURN(Model model, inputs != nullptr ? inputs->Load(file) : Load(file));
  ABSL_RETURN_IF_ERROR(InFile(file, MoveRecordFromMetadata(model)));
  return Part{file, std::move(model)};
}

absl::Status SaveParts(std::vector<Part> parts, const fs::path& folder, Format format,
                       WeightPlacement weights, const WatchedInputs& inputs) {
  std::error_code error;
  const bool is_new = create_directories(folder, error);
  if (error)
    return InFile(folder,
                  absl::InvalidArgumentError("cannot create the folder: " + error.message()));
  const absl::Status status =
      Stage(std::move(parts), folder, {format, weights}, ExtensionOf(format), inputs);
  if (!status.ok() && is_new) fs::remove(folder, error);
  return status;
}

absl::StatusOr<std::vector<Part>> LoadParts(const std::vector<fs::path>& paths,
                                            WatchedInputs* inputs) {
  std::vector<Part> parts;
  for (const fs::path& path : paths) {
    std::error_code error;
    std::vector<fs::path> files;
    if (!is_directory(path, error)) files.push_back(path);
    for (const fs::path& name : files.empty() ? Entries(path) : std::set<fs::path>()) {
      if (IsPartFile(name)) files.push_back(path / name);
    }
    if (files.empty())
      return InFile(path, absl::InvalidArgumentError(
                              "the folder has no aicore_subgraph_<i> or subgraph_<j> files"));
    for (const fs::path& file : files) parts.push_back({file, Model(Family::kGe)});
  }
  ABSL_RETURN_IF_ERROR(InParallel(parts.size(), [&](size_t i) -> absl::Status {
    ABSL_ASSIGN_OR_RETURN(parts[i], LoadPart(parts[i].name, inputs));
    return absl::OkStatus();
  }));
  return parts;
}

}  // namespace graphport::tuning
