// Lists the files that a conversion depends on and those that it makes.
#pragma once

#include <filesystem>
#include <functional>

namespace graphport {

// While it lives, it hears of the files that Load and Save touch on this thread.
class FileLog {
 public:
  using Listener = std::function<void(const std::filesystem::path&)>;

  // `on_weight_file` is called before a weight file is looked for, so it may not exist, and may
  // come again. `on_output` is called once a file has appeared.
  FileLog(Listener on_weight_file, Listener on_output);
  FileLog(const FileLog&) = delete;
  ~FileLog();

  static void NoteWeightFile(const std::filesystem::path& path);
  static void NoteOutput(const std::filesystem::path& path);

 private:
  Listener on_weight_file_;
  Listener on_output_;
  const FileLog* outer_;
};

}  // namespace graphport
