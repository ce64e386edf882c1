#include "graphport/tools/batch/state_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/tools/batch/receipt_store.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

Descriptor OpenLock(const fs::path& output_folder) {
  const std::string lock = StateFolder(output_folder) + "/lock";
  return Descriptor(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
}

// As OutputFile names them.
bool IsTemporaryName(std::string_view name) {
  return absl::ConsumePrefix(&name, kOwnPrefix) && !name.empty() &&
         std::ranges::all_of(name, absl::ascii_isxdigit);
}

std::vector<fs::path> FindLeftovers(const fs::path& output_folder) {
  std::vector<fs::path> leftovers;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(output_folder, fs::directory_options::skip_permission_denied, error),
       end;
       entry != end; entry.increment(error)) {
    if (!IsTemporaryName(entry->path().filename().native())) continue;
    entry.disable_recursion_pending();
    leftovers.push_back(entry->path());
  }
  return leftovers;
}

}  // namespace

std::string StateFolder(const fs::path& output_folder) {
  return absl::StrCat(output_folder.native(), "/", kOwnPrefix, "batch");
}

absl::StatusOr<Descriptor> BeginWriting(const fs::path& output_folder) {
  Descriptor lock = OpenLock(output_folder);
  if (!lock) {
    std::error_code error;
    fs::create_directories(StateFolder(output_folder), error);
    if (error) errno = error.value();
    if (!error) lock = OpenLock(output_folder);
    if (!lock) return FileError(output_folder, "write");
  }
  // Where there are no locks, Tidy gets none either.
  while (flock(lock.number(), LOCK_SH) != 0 && errno == EINTR) {
  }
  return lock;
}

void Tidy(const fs::path& output_folder, bool may_have_leftovers) {
  // Found first, so that the lock is held briefly.
  std::vector<fs::path> leftovers;
  if (may_have_leftovers) leftovers = FindLeftovers(output_folder);
  const Descriptor lock = OpenLock(output_folder);
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0) return;
  for (const fs::path& leftover : leftovers) unlink(leftover.c_str());
  MergeJournals(output_folder);
}

}  // namespace graphport::batch
