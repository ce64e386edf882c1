#include "graphport/converters/io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/converters/io/file_error.h"

namespace graphport {
namespace {

absl::StatusOr<MappedFile> ReadAll(const Descriptor& file, const std::filesystem::path& path) {
  const auto buffer = std::make_shared<Buffer>();
  while (true) {
    char* const room = buffer->Room(kSmallestMapped);
    const ssize_t count = read(file.number(), room, kSmallestMapped);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return FileError(path, "read");
    if (count > 0) buffer->Commit(room + count);
  }
  buffer->ShrinkToFit();
  return MappedFile{buffer->view(), buffer};
}

}  // namespace

absl::StatusOr<MappedFile> MapFile(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info{};
  if (!file || fstat(file.number(), &info) != 0) return FileError(path, "read");
  if (S_ISCHR(info.st_mode) || S_ISBLK(info.st_mode)) {
    return InFile(path, absl::InvalidArgumentError("this is a device, not a file"));
  }
  const size_t size = info.st_size;
  if (!S_ISREG(info.st_mode) || size < kSmallestMapped) return ReadAll(file, path);
  void* const start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) return FileError(path, "map");
  return MappedFile{{static_cast<const char*>(start), size},
                    std::shared_ptr<void>(start, [size](void* mapped) { munmap(mapped, size); })};
}

}  // namespace graphport
