#include "graphport/converters/io/scratch_folder.h"

#include <cstdlib>
#include <string>

#include "graphport/converters/io/file_error.h"

namespace graphport {

absl::StatusOr<ScratchFolder> ScratchFolder::Create(const std::filesystem::path& parent) {
  std::error_code error;
  std::string name =
      (parent.empty() ? std::filesystem::temp_directory_path(error) : parent) / ".graphport-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return FileError(name, "create");
  return ScratchFolder(name);
}

ScratchFolder::~ScratchFolder() {
  std::error_code error;
  if (!path_.empty()) remove_all(path_, error);
}

}  // namespace graphport
