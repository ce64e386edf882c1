#include "graphport/converters/io/file_log.h"

#include <utility>

namespace graphport {
namespace {

thread_local const FileLog* innermost = nullptr;

}  // namespace

FileLog::FileLog(Listener on_weight_file, Listener on_output)
    : on_weight_file_(std::move(on_weight_file)),
      on_output_(std::move(on_output)),
      outer_(std::exchange(innermost, this)) {}

FileLog::~FileLog() { innermost = outer_; }

void FileLog::NoteWeightFile(const std::filesystem::path& path) {
  if (innermost != nullptr) innermost->on_weight_file_(path);
}

void FileLog::NoteOutput(const std::filesystem::path& path) {
  if (innermost != nullptr) innermost->on_output_(path);
}

}  // namespace graphport
