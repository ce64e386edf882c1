#include "graphport/converters/io/output_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <climits>
#include <random>
#include <string>
#include <vector>

#include "graphport/converters/io/file_error.h"

namespace graphport {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kReadWriteForAll = 0666;
constexpr size_t kLarge = 256 << 10;
constexpr size_t kBatchSize = 8 << 20;

fs::path FolderOf(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

fs::path TemporaryNameBeside(const fs::path& path) {
  std::random_device random;
  return FolderOf(path) / absl::StrCat(".graphport-", absl::Hex(random()), absl::Hex(random()));
}

// Names such as /dev/stdout stand for something that is already open, even if that is a file.
bool IsOpenStreamName(const fs::path& path) {
  return path == "/dev/stdout" || path == "/dev/stderr" || path.parent_path() == "/dev/fd" ||
         path.parent_path() == "/proc/self/fd";
}

// After a page fault in its source, the kernel copies the rest of a write in tiny steps.
void MapPages(std::string_view bytes) {
  constexpr int kPopulateRead = 22;  // MADV_POPULATE_READ, which older headers lack.
  static const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  if (bytes.size() < page_size) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(bytes.data()) % page_size;
  madvise(const_cast<char*>(bytes.data()) - into_page, bytes.size() + into_page, kPopulateRead);
}

bool WriteAll(const Descriptor& file, absl::Span<iovec> left) {
  while (!left.empty()) {
    ssize_t written = writev(file.number(), left.data(), static_cast<int>(left.size()));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    for (; !left.empty() && written >= left.front().iov_len; left.remove_prefix(1)) {
      written -= static_cast<ssize_t>(left.front().iov_len);
    }
    if (left.empty()) break;
    left.front().iov_base = static_cast<char*>(left.front().iov_base) + written;
    left.front().iov_len -= written;
  }
  return true;
}

// The kernel calls it a bad address if the source is a mapping beyond the end of its file.
absl::Status WriteError(const fs::path& path) {
  if (errno != EFAULT) return FileError(path, "write");
  return InFile(path, absl::DataLossError("an input file shrank while it was being read"));
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Create(const fs::path& path) {
  OutputFile output(path);
  struct stat existing{};
  const bool exists = stat(path.c_str(), &existing) == 0;
  output.is_stream_ = exists && (!S_ISREG(existing.st_mode) || IsOpenStreamName(path));
  if (output.is_stream_) {
    output.file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!output.file_) return FileError(path, "write");
    return output;
  }
  // A nameless file can only be given a name through /proc.
  if (access("/proc/self/fd", X_OK) == 0) {
    output.file_ = Descriptor(
        open(FolderOf(path).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kReadWriteForAll));
  }
  if (!output.file_) {
    const fs::path name = TemporaryNameBeside(path);
    output.file_ =
        Descriptor(open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kReadWriteForAll));
    if (!output.file_) return FileError(path, "write");
    output.temporary_ = name;
  }
  if (exists) fchmod(output.file_.number(), existing.st_mode & ACCESSPERMS);
  return output;
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporary_(std::exchange(other.temporary_, {})),
      file_(std::move(other.file_)),
      size_(other.size_),
      is_stream_(other.is_stream_) {}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

absl::Status OutputFile::Write(absl::Span<const std::string_view> pieces) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  // Allocating the blocks in one go makes a large write a third faster. It is only a hint.
  if (!is_stream_ && size >= kLarge) {
    fallocate(file_.number(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size_),
              static_cast<off_t>(size));
  }
  size_ += size;
  std::vector<iovec> batch;
  size_t batch_size = 0;
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const std::string_view part = piece.substr(0, kBatchSize);
      piece.remove_prefix(part.size());
      if (size > kBatchSize) MapPages(part);
      batch.push_back({const_cast<char*>(part.data()), part.size()});
      batch_size += part.size();
      if (batch_size < kBatchSize && batch.size() < IOV_MAX) continue;
      if (!WriteAll(file_, absl::MakeSpan(batch))) return WriteError(path_);
      batch.clear();
      batch_size = 0;
    }
  }
  return WriteAll(file_, absl::MakeSpan(batch)) ? absl::OkStatus() : WriteError(path_);
}

absl::Status OutputFile::Commit() {
  if (!is_stream_ && temporary_.empty()) {
    const std::string open_file = absl::StrCat("/proc/self/fd/", file_.number());
    const auto link_as = [&](const fs::path& name) {
      return linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
    };
    // A new file needs no temporary name, which a kill would leave behind.
    const fs::path name = link_as(path_) ? path_ : TemporaryNameBeside(path_);
    if (name != path_ && !link_as(name)) return FileError(path_, "write");
    temporary_ = name;
  }
  if (!file_.Close()) return FileError(path_, "write");
  if (!is_stream_ && temporary_ != path_ && rename(temporary_.c_str(), path_.c_str()) != 0) {
    return FileError(path_, "write");
  }
  temporary_.clear();
  return absl::OkStatus();
}

}  // namespace graphport
