#include "graphport/converters/format.h"

#include <string>

#include "absl/strings/ascii.h"
#include "graphport/converters/io/file_error.h"

namespace graphport {

absl::StatusOr<Format> FormatOfName(const std::filesystem::path& path) {
  const std::string name = absl::AsciiStrToLower(path.filename().native());
  if (name.ends_with(".onnx")) return Format::kOnnx;
  if (name.ends_with(".air")) return Format::kAir;
  if (name.ends_with(".txt")) return Format::kGeText;
  if (name.starts_with("ge_onnx_") && name.ends_with(".pbtxt")) return Format::kGeOnnx;
  for (const std::string_view extension : {".textproto", ".txtpb", ".prototxt", ".pbtxt"}) {
    if (name.ends_with(extension)) return Format::kOnnxText;
  }
  return InFile(path, absl::InvalidArgumentError(
                          "the name does not say which format to write; end it in .onnx, "
                          ".textproto, .txt or .air, or give --to"));
}

}  // namespace graphport
