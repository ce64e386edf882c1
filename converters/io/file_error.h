// Errors that name a file.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace graphport {

// "path: cannot read: No such file or directory", for the failed system call before it.
inline absl::Status FileError(const std::filesystem::path& path, std::string_view action) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat(path.native(), ": cannot ", action));
}

// `status` with the file in front: "path: cause", or "path:line:column: cause".
inline absl::Status InFile(const std::filesystem::path& path, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string_view cause = status.message();
  const size_t after_digits = cause.find_first_not_of("0123456789");
  const bool has_line =
      after_digits != 0 && after_digits < cause.size() && cause[after_digits] == ':';
  return {status.code(), absl::StrCat(path.native(), has_line ? ":" : ": ", cause)};
}

}  // namespace graphport
