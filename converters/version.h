#pragma once

#include <string_view>

namespace graphport {

// Such as "1.2.3".
std::string_view Version();

}  // namespace graphport
