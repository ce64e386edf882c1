// The file formats that graphport writes.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/ir/family.h"

namespace graphport {

enum class Format : uint8_t {
  kOnnx,
  kOnnxText,
  kGeText,
  kAir,
  kGeOnnx,  // GE's ONNX-shaped view, which holds GE's operators and cannot run.
};

struct FormatName {
  std::string_view name;
  Format format;
};

inline constexpr std::array<FormatName, 5> kFormatNames = {{{"onnx", Format::kOnnx},
                                                            {"onnx-text", Format::kOnnxText},
                                                            {"ge-text", Format::kGeText},
                                                            {"air", Format::kAir},
                                                            {"ge-onnx", Format::kGeOnnx}}};

inline Family FamilyOf(Format format) {
  return format == Format::kOnnx || format == Format::kOnnxText ? Family::kOnnx : Family::kGe;
}
inline Format FormatOf(Family family, bool is_binary) {
  if (family == Family::kGe) return is_binary ? Format::kAir : Format::kGeText;
  return is_binary ? Format::kOnnx : Format::kOnnxText;
}
inline bool IsText(Format format) { return format != Format::kOnnx && format != Format::kAir; }

// From the extension, in any letter case.
absl::StatusOr<Format> FormatOfName(const std::filesystem::path& path);

}  // namespace graphport
