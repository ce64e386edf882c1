// What all reports in JSON share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "graphport/converters/mapping/utf8.h"

namespace graphport {

using Json = nlohmann::ordered_json;

// A model's names are bytes. Those that are not UTF-8 are C-escaped, so that none is lost.
inline Json JsonText(std::string_view text) { return AsUtf8(text); }

inline std::string Printed(const Json& json) { return json.dump(2) + "\n"; }

}  // namespace graphport
