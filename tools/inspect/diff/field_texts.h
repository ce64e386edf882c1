// Protobuf fields as one line of text each, which is the same however the file spelled them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graphport/tools/inspect/diff/bookkeeping.h"

namespace graphport::diffing {

struct FieldText {
  std::string name;
  std::string text;
};

// By field number. Maps are sorted, and fields that hold their default are left out.
std::vector<FieldText> FieldTexts(std::string_view message, FieldFilter filter);

// "{name: text, ...}"
std::string MessageText(std::string_view message, FieldFilter filter);

// In quotes, or for many bytes their number and a hash.
std::string BytesText(std::string_view bytes);

}  // namespace graphport::diffing
