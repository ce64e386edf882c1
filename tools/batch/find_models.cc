#include "graphport/tools/batch/find_models.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/model_io.h"
#include "graphport/tools/batch/state_folder.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

FileId IdOf(const struct stat& info) { return {info.st_dev, info.st_ino}; }

bool IsNamedLikeModel(std::string_view path) {
  const std::string name = absl::AsciiStrToLower(path.substr(path.rfind('/') + 1));
  // macOS keeps a file's attributes under its name with this in front.
  if (name.starts_with("._")) return false;
  if (name.ends_with(".onnx") || name.ends_with(".air") || name.ends_with(".om")) return true;
  // Pictures and weight files that were made from a dump start with its name too.
  const bool is_text = absl::StrContains(name, ".txt") || absl::StrContains(name, ".pbtxt") ||
                       !absl::StrContains(name, '.');
  return (name.starts_with("ge_proto_") || name.starts_with("ge_onnx_")) && is_text &&
         !name.ends_with(".data");
}

struct Entry {
  FoundModel file;
  bool is_input = false;  // Named by the user, so it must exist.
  bool is_link = false;
  bool is_known_file = false;  // Its folder lists it as a regular file.
  enum : uint8_t { kUnknown, kOther, kModel, kFolder } kind = kUnknown;
};

void Fail(Entry& entry, const absl::Status& error) {
  entry.kind = Entry::kModel;
  entry.file.fault = error.message();
}

// `folder` may be the open folder that lists the entry, which spares the kernel the way there.
void Examine(Entry& entry, int folder = AT_FDCWD) {
  if (entry.kind != Entry::kUnknown) return;
  entry.kind = Entry::kOther;
  const std::string& path = entry.file.path;
  // Most files beside models are none, and need no `stat`.
  if (entry.is_known_file && !IsModel(path)) return;
  const bool must_be_readable = entry.is_input || IsNamedLikeModel(path);
  struct stat info{};
  const char* const name = path.c_str() + (folder == AT_FDCWD ? 0 : path.rfind('/') + 1);
  int result = fstatat(folder, name, &info, AT_SYMLINK_NOFOLLOW);
  entry.is_link = result == 0 && S_ISLNK(info.st_mode);
  if (entry.is_link) result = fstatat(folder, name, &info, 0);
  if (result != 0) {
    if (must_be_readable) Fail(entry, FileError(path, "read"));
    return;
  }
  entry.file.id = IdOf(info);
  if (S_ISDIR(info.st_mode)) {
    entry.kind = Entry::kFolder;
  } else if (S_ISREG(info.st_mode)) {
    entry.file.bytes = info.st_size;
    if (entry.is_known_file || IsModel(path)) entry.kind = Entry::kModel;
  } else if (must_be_readable) {
    Fail(entry, InFile(path, absl::InvalidArgumentError("this is not a regular file")));
  }
}

std::string Join(std::string_view folder, std::string_view name) {
  return absl::StrCat(folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

void SortByName(std::vector<Entry>& entries) {
  std::ranges::sort(entries, {}, [](const Entry& entry) -> auto& { return entry.file.name; });
}

std::vector<Entry> List(const Entry& folder) {
  const auto close_folder = [](DIR* stream) { closedir(stream); };
  const std::unique_ptr<DIR, decltype(close_folder)> stream(opendir(folder.file.path.c_str()));
  std::vector<Entry> entries;
  while (stream) {
    errno = 0;
    const dirent* const child = readdir(stream.get());
    if (child == nullptr) break;
    const std::string_view name = child->d_name;
    if (name == "." || name == ".." || name == ".git" || name.starts_with(kOwnPrefix)) continue;
    entries.push_back({.file = {Join(folder.file.path, name), Join(folder.file.name, name)},
                       .is_known_file = child->d_type == DT_REG});
  }
  if (errno != 0) {
    const absl::Status error = FileError(folder.file.path, "read");
    Fail(entries.emplace_back(folder), error);
  }
  // A large folder's entries are left for all cores to examine.
  if (constexpr size_t kFew = 64; stream && entries.size() <= kFew) {
    for (Entry& entry : entries) Examine(entry, dirfd(stream.get()));
    std::erase_if(entries, [](const Entry& entry) { return entry.kind == Entry::kOther; });
  }
  SortByName(entries);
  return entries;
}

// Names the inputs, and drops those that are given twice.
std::vector<Entry> InputEntries(absl::Span<const fs::path> inputs) {
  std::vector<Entry> entries;
  absl::flat_hash_set<std::string> seen;
  std::optional<std::string> common;  // Ends in a slash.
  for (const fs::path& input : inputs) {
    std::error_code error;
    const fs::path path = absolute(input, error);
    // A folder's name ends in a slash too.
    const std::string name = (is_directory(input, error) ? path / "" : path).lexically_normal();
    if (!seen.insert(name).second) continue;
    entries.push_back({.file = {input, name}, .is_input = true});
    if (!common) common = name;
    common->resize(absl::FindLongestCommonPrefix(name, *common).rfind('/') + 1);
  }
  for (Entry& entry : entries) entry.file.name.erase(0, common.value_or("").size());
  SortByName(entries);
  return entries;
}

// Goes a level at a time, so that all cores can list folders and read the starts of files.
class Search {
 public:
  void Exclude(const fs::path& folder) {
    struct stat info{};
    if (stat(folder.c_str(), &info) == 0) excluded_.insert(IdOf(info));
  }

  Found Run(std::vector<Entry> entries) {
    while (!entries.empty() || !links_.empty()) {
      ParallelFor(entries.size(), [&](size_t i, int /*worker*/) { Examine(entries[i]); });
      for (Entry& entry : entries) Take(std::move(entry));
      if (folders_.empty()) {
        for (Entry& link : std::exchange(links_, {})) Enter(std::move(link));
      }
      entries = ListFolders();
    }
    return std::move(found_);
  }

 private:
  void Take(Entry entry) {
    if (entry.kind == Entry::kOther) return;
    if (entry.kind == Entry::kModel) {
      found_.models.push_back(std::move(entry.file));
    } else if (entry.is_input) {
      ExcludeFoldersAbove(entry.file.path);
      Enter(std::move(entry));
    } else if (!excluded_.contains(entry.file.id)) {
      entry.is_link ? links_.push_back(std::move(entry)) : Enter(std::move(entry));
    }
  }

  void ExcludeFoldersAbove(const fs::path& input) {
    std::error_code error;
    for (fs::path folder = canonical(input, error); folder.has_relative_path();) {
      folder = folder.parent_path();
      Exclude(folder);
    }
  }

  void Enter(Entry folder) {
    if (!entered_.insert(folder.file.id).second) return;
    found_.folders.push_back(folder.file.id);
    folders_.push_back(std::move(folder));
  }

  std::vector<Entry> ListFolders() {
    std::vector<std::vector<Entry>> lists(folders_.size());
    ParallelFor(lists.size(), [&](size_t i, int /*worker*/) { lists[i] = List(folders_[i]); });
    folders_.clear();
    std::vector<Entry> entries;
    for (std::vector<Entry>& list : lists) std::ranges::move(list, std::back_inserter(entries));
    return entries;
  }

  Found found_;
  absl::flat_hash_set<FileId> excluded_;
  absl::flat_hash_set<FileId> entered_;
  std::vector<Entry> folders_;  // To be listed next.
  std::vector<Entry> links_;    // To folders. They wait until no other folder is left.
};

}  // namespace

bool IsModel(const std::string& path) {
  return IsNamedLikeModel(path) || LooksLikeModel(path).value_or(false);
}

Found FindModels(absl::Span<const fs::path> inputs, absl::Span<const fs::path> excluded) {
  Search search;
  for (const fs::path& folder : excluded) search.Exclude(folder);
  return search.Run(InputEntries(inputs));
}

}  // namespace graphport::batch
