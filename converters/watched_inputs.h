// A loaded model still points into its files. If one of them is cut or rewritten in place, saving
// would mix the old graph with other weights.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>

#include "graphport/converters/model_io.h"

namespace graphport {

// Threads may share it.
class WatchedInputs {
 public:
  // Like Load, and notes the state of the model's file and of its weight files.
  absl::StatusOr<Model> Load(const std::filesystem::path& path, LoadOptions options = {});

  // Notes the state of a file that is about to be read in another way.
  void Watch(const std::filesystem::path& path);

  // Like Save, but the output takes its place only if Check passes once it is written.
  absl::Status Save(Model model, const std::filesystem::path& path,
                    const SaveOptions& options = {}) const;

  // Names a file that has changed. One that was removed, or replaced by renaming, has not.
  absl::Status Check() const;

 private:
  struct State {
    std::tuple<uint64_t, uint64_t> identity;
    int64_t size;
    std::tuple<int64_t, int64_t> time;
  };
  static std::optional<State> StateOf(const std::filesystem::path& path);

  mutable std::mutex mutex_;
  std::map<std::filesystem::path, State> files_;
};

}  // namespace graphport
