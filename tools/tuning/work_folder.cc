#include "graphport/tools/tuning/work_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdlib>
#include <string>

#include "absl/status/status_macros.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/io/output_file.h"

namespace graphport::tuning {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOwnFolder = "graphport-tune";
constexpr std::string_view kLock = "graphport.lock";  // It also marks the folder as ours.
constexpr std::string_view kMadeParent = "made-parent";
constexpr std::string_view kResults = "results";  // For each key, a file that names its result.

Descriptor Touch(const fs::path& file) {
  return Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
}

}  // namespace

absl::StatusOr<WorkFolder> WorkFolder::Open(const fs::path& path) {
  std::error_code error;
  WorkFolder folder;
  const fs::path& own = folder.own_ = absolute(path / kOwnFolder, error);
  const bool is_new = create_directories(path, error);
  if (!error) create_directory(own, error);
  if (error)
    return InFile(path,
                  absl::InvalidArgumentError("cannot create the work folder: " + error.message()));
  if (!fs::is_empty(own, error) && !exists(own / kLock, error)) {
    return InFile(own, absl::InvalidArgumentError(
                           "graphport did not make this folder; choose another --work"));
  }
  Descriptor lock = Touch(own / kLock);
  if (!lock) return FileError(own, "write");
  if (flock(lock.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return InFile(path, absl::FailedPreconditionError("another run is using this work folder"));
  }
  folder.lock_ = std::move(lock);
  if (is_new) Touch(own / kMadeParent);
  create_directory(own / kResults, error);
  folder.made_parent_ = exists(own / kMadeParent, error);
  folder.has_results_ = !fs::is_empty(own / kResults, error);
  return folder;
}

WorkFolder::~WorkFolder() {
  if (!lock_ || has_results_) return;
  // The mark goes last, so that the next run accepts what a kill leaves of the folder.
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(own_, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename() != kLock) remove_all(entry->path(), ignored);
  }
  remove_all(own_, ignored);
  if (made_parent_) rmdir(own_.parent_path().c_str());
}

absl::StatusOr<fs::path> WorkFolder::NewAttempt() const {
  std::string name = own_ / "attempt-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return FileError(name, "create");
  return name;
}

absl::Status WorkFolder::Remember(std::string_view key, const fs::path& file) {
  ABSL_ASSIGN_OR_RETURN(OutputFile entry, OutputFile::Create(own_ / kResults / key));
  ABSL_RETURN_IF_ERROR(entry.Write({file.lexically_relative(own_).native()}));
  has_results_ = true;
  return entry.Commit();
}

std::optional<fs::path> WorkFolder::Recall(std::string_view key) const {
  const absl::StatusOr<MappedFile> entry = MapFile(own_ / kResults / key);
  std::error_code error;
  if (!entry.ok() || !is_regular_file(own_ / entry->bytes, error)) return std::nullopt;
  return own_ / entry->bytes;
}

}  // namespace graphport::tuning
