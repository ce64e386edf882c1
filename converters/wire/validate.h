// Checks untrusted wire bytes against a schema, so that no decoder has to.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::wire {

struct Defect {
  const char* field = nullptr;  // Where the field at fault begins.
  std::string cause;
};

// Reads the field at `cursor`, which is before `end`, checking only that it is whole.
std::optional<Defect> ReadUntrustedField(const char*& cursor, const char* end, Field& field);

// The first defect in `fields` of a message at the given nesting, or in anything that they hold.
// Unknown fields pass. The content of bytes fields and of fixed-width runs is not read.
std::optional<Defect> FindDefect(std::string_view fields, const MessageSchema& type, int nesting);

// The error for the first defect in `message`, with its offset and the path of fields to it.
absl::Status DescribeDefect(const Defect& defect, std::string_view message,
                            const MessageSchema& type);

}  // namespace graphport::wire
