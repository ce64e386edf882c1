// Prints wire bytes as protobuf text, exactly as libprotobuf's TextFormat does.
#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graphport/converters/wire/document.h"

namespace graphport::text {

// Takes the text piece by piece, in order, one call at a time but from any thread.
using Sink = absl::FunctionRef<absl::Status(std::string_view)>;

// Fails on a field that the schema does not name, since no reader would accept it in text.
absl::Status PrintText(const wire::OutputDocument& document, wire::Root root, Sink sink);

// The same for one small message, named as in its schema: "ge.proto.AttrDef".
absl::StatusOr<std::string> PrintMessage(std::string_view bytes, std::string_view message_name);

}  // namespace graphport::text
