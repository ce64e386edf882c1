// Any bytes in a field of a JSON object, without loss.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/tools/json.h"

namespace graphport::batch {

// Text that is not UTF-8 is C-escaped, and a second field, `<key>_escaped`, says so.
inline void PutText(Json& object, const std::string& key, std::string_view text) {
  object[key] = AsUtf8(text);
  if (!IsUtf8(text)) object[key + "_escaped"] = true;
}

// Throws Json::exception if there is no such text.
inline std::string GetText(const Json& object, const std::string& key) {
  const std::string& text = object.at(key).get_ref<const std::string&>();
  std::string bytes;
  return object.contains(key + "_escaped") && absl::CUnescape(text, &bytes) ? bytes : text;
}

}  // namespace graphport::batch
