// GE's names must be UTF-8, while ONNX's and the IR's may be any bytes.
#pragma once

#include <utf8_validity.h>

#include <string>
#include <string_view>

#include "absl/strings/escaping.h"

namespace graphport {

inline bool IsUtf8(std::string_view text) { return utf8_range::IsStructurallyValid(text); }

inline std::string AsUtf8(std::string_view text) {
  return IsUtf8(text) ? std::string(text) : absl::CEscape(text);
}

}  // namespace graphport
