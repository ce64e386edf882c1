// The small pieces of text that the reports of info, check and find share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/ir/node.h"

namespace graphport::wording {

// Safe for a terminal: control characters and bytes that are not UTF-8 are escaped.
std::string Printable(std::string_view text);

// "1 node", "2 nodes".
std::string Counted(size_t count, std::string_view noun);

// "12 B", "3.4 MB".
std::string ByteCount(uint64_t bytes);

// The type, after its domain if that is one of ONNX's others: "com.microsoft.Gelu".
std::string OperatorName(const Node& node);

// Indented lines whose cells are Printable and aligned. Columns of numbers align to the right.
std::string Columns(std::vector<std::vector<std::string>> rows);

}  // namespace graphport::wording
