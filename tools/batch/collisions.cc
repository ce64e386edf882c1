#include "graphport/tools/batch/collisions.h"

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/ir/finding.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

// Names a file whatever links lead to it: the deepest folder above it that exists, and the rest of
// the way.
using Place = std::pair<FileId, std::string>;

class Places {
 public:
  explicit Places(const fs::path& output_folder) {
    std::error_code error;
    std::string rest;
    fs::path folder = weakly_canonical(absolute(output_folder, error), error);
    for (; !FolderId(folder) && folder.has_relative_path(); folder = folder.parent_path()) {
      rest = absl::StrCat(folder.filename().native(), "/", rest);
    }
    root_ = folder / "";
    folders_[""] = {FolderId(folder).value_or(FileId()), rest};
  }

  // For a path below the output folder. A link at its end is not followed, as a rename does not.
  Place Of(std::string_view path) {
    const Place* folder = &folders_[""];
    size_t start = 0;
    for (size_t slash = 0; (slash = path.find('/', start)) != std::string_view::npos;
         start = slash + 1) {
      const auto [child, is_new] = folders_.try_emplace(path.substr(0, slash));
      if (is_new) {
        const auto id = folder->second.empty() ? FolderId(root_ + child->first) : std::nullopt;
        const std::string_view name = path.substr(start, slash + 1 - start);
        child->second =
            id ? Place(*id, "") : Place(folder->first, absl::StrCat(folder->second, name));
      }
      folder = &child->second;
    }
    return {folder->first, absl::StrCat(folder->second, path.substr(start))};
  }

 private:
  static std::optional<FileId> FolderId(const std::string& path) {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0 || !S_ISDIR(info.st_mode)) return std::nullopt;
    return FileId(info.st_dev, info.st_ino);
  }

  std::string root_;
  absl::node_hash_map<std::string, Place> folders_;
};

class Checker {
 public:
  Checker(const Found& found, const fs::path& output_folder)
      : output_folder_(output_folder),
        places_(output_folder),
        searched_(found.folders.begin(), found.folders.end()) {
    for (const FoundModel& model : found.models) inputs_.try_emplace(model.id, &model);
  }

  void Claim(const Job& job) {
    const Place place = places_.Of(job.output.native());
    const auto [owner, is_new] = owners_.try_emplace(place, &job);
    if (!is_new) {
      Refuse(Quote(owner->second->input.native()), " and ", Quote(job.input.native()),
             " would both become ", OutputOf(job));
    } else if (const FoundModel* const input = InputAt(job, place)) {
      Refuse(OutputOf(job), " would replace the input ", Quote(input->path));
    } else if (IsSearched(place)) {
      Refuse(OutputOf(job),
             " would be taken for an input by the next run; choose a folder of its "
             "own for the outputs");
    }
  }

  // Once all outputs are claimed.
  void CheckFolders(const Job& job) {
    const std::string_view output = job.output.native();
    for (size_t slash = 0; (slash = output.find('/', slash + 1)) != std::string_view::npos;) {
      const auto owner = owners_.find(places_.Of(output.substr(0, slash)));
      if (owner == owners_.end()) continue;
      Refuse(Quote(owner->second->input.native()), " would become ", OutputOf(*owner->second),
             ", where ", Quote(job.input.native()), " needs a folder");
    }
  }

  absl::Status status() const {
    if (count_ == 0) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        "nothing was converted, because", count_ == 1 ? " " : "\n  ", absl::StrJoin(shown_, "\n  "),
        count_ > kMostShown ? absl::StrCat("\n  and ", count_ - kMostShown, " more") : ""));
  }

 private:
  static constexpr size_t kMostShown = 10;

  template <typename... Words>
  void Refuse(const Words&... words) {
    if (++count_ <= kMostShown) shown_.push_back(absl::StrCat(words...));
  }

  std::string OutputOf(const Job& job) const {
    return Quote((output_folder_ / job.output).native());
  }

  // A new output folder inside a searched one will be left out, once it exists.
  bool IsSearched(const Place& place) {
    return searched_.contains(place.first) && places_.Of("").second.empty();
  }

  const FoundModel* InputAt(const Job& job, const Place& place) const {
    struct stat info{};
    if (absl::StrContains(place.second, '/') ||
        stat((output_folder_ / job.output).c_str(), &info) != 0) {
      return nullptr;
    }
    const auto input = inputs_.find(FileId(info.st_dev, info.st_ino));
    return input != inputs_.end() ? input->second : nullptr;
  }

  const fs::path& output_folder_;
  Places places_;
  absl::flat_hash_set<FileId> searched_;
  absl::flat_hash_map<FileId, const FoundModel*> inputs_;
  absl::flat_hash_map<Place, const Job*> owners_;
  std::vector<std::string> shown_;
  size_t count_ = 0;
};

}  // namespace

absl::Status CheckCollisions(absl::Span<const Job> jobs, const Found& found,
                             const fs::path& output_folder) {
  Checker checker(found, output_folder);
  // A job with a fault writes nothing.
  for (const Job& job : jobs) {
    if (job.fault.empty()) checker.Claim(job);
  }
  for (const Job& job : jobs) {
    if (job.fault.empty()) checker.CheckFolders(job);
  }
  return checker.status();
}

}  // namespace graphport::batch
