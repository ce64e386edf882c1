#include "graphport/converters/watched_inputs.h"

#include <sys/stat.h>

#include <utility>

#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"

namespace graphport {

namespace fs = std::filesystem;

std::optional<WatchedInputs::State> WatchedInputs::StateOf(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) return std::nullopt;
  return State{
      {info.st_dev, info.st_ino}, info.st_size, {info.st_mtim.tv_sec, info.st_mtim.tv_nsec}};
}

void WatchedInputs::Watch(const fs::path& path) {
  const std::optional<State> state = StateOf(path);
  if (!state || std::cmp_less(state->size, kSmallestMapped)) return;
  const std::scoped_lock lock(mutex_);
  files_.try_emplace(path, *state);
}

absl::StatusOr<Model> WatchedInputs::Load(const fs::path& path, LoadOptions options) {
  Watch(path);
  options.on_weight_file = [this, notify = options.on_weight_file](const fs::path& file) {
    Watch(file);
    if (notify) notify(file);
  };
  return graphport::Load(path, options);
}

absl::Status WatchedInputs::Check() const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [path, then] : files_) {
    const std::optional<State> now = StateOf(path);
    if (!now || now->identity != then.identity) continue;
    if (now->size < then.size)
      return InFile(path, absl::DataLossError("the file shrank while it was being read"));
    if (now->size != then.size || now->time != then.time)
      return InFile(path, absl::DataLossError("the file was rewritten while it was being read"));
  }
  return absl::OkStatus();
}

}  // namespace graphport
