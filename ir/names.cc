#include "graphport/ir/names.h"

#include <string>

#include "absl/strings/str_cat.h"

namespace graphport {

std::string_view NameSet::Fresh(std::string_view wanted) {
  std::string candidate(wanted);
  if (const auto taken = last_suffix_.find(wanted); taken != last_suffix_.end()) {
    do {
      candidate = absl::StrCat(wanted, "_", ++taken->second);
    } while (last_suffix_.contains(candidate));
  }
  const std::string_view name = arena_.Copy(candidate);
  Claim(name);
  return name;
}

}  // namespace graphport
