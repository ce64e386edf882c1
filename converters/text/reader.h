// Reads protobuf text into wire bytes.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "graphport/converters/wire/document.h"

namespace graphport::text {

// Which message `text` holds, judged by its first telling field; nothing if it is none of ours.
std::optional<wire::Root> DetectRoot(std::string_view text);

// Accepts what libprotobuf's TextFormat does, after a UTF-8 byte order mark if there is one.
// The document owns its bytes. An error reads "line:column: cause".
absl::StatusOr<wire::Document> ReadText(std::string_view text, wire::Root root);

}  // namespace graphport::text
