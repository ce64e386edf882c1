// Files that people mistake for models.
#pragma once

#include <optional>
#include <string_view>

namespace graphport {

// What the file is, and what to use instead; nothing if it is of no such kind.
std::optional<std::string_view> DescribeOtherFile(std::string_view file);

}  // namespace graphport
