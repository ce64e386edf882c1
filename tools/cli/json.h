// Prints a report as JSON.
#pragma once

#include <iostream>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "graphport/converters/mapping/utf8.h"

namespace graphport::cli {

using Json = nlohmann::ordered_json;

// A model's names are bytes. Those that are not UTF-8 are C-escaped, so that none is lost.
inline Json JsonText(std::string_view text) { return AsUtf8(text); }

inline void Print(const Json& json) { std::cout << json.dump(2) << "\n"; }

}  // namespace graphport::cli
