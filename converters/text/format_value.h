// Spells numbers and strings as libprotobuf's printer does, whatever the locale.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "graphport/converters/wire/schema.h"

namespace graphport::text {

// The room that any number or enum value needs.
inline constexpr size_t kNumberRoom = 64;

// Writes a value from wire::ReadNumber and returns its end, or null if text cannot express it.
char* FormatNumber(const wire::FieldSchema& field, uint64_t value, char* out);

// The room that EscapeBytes needs.
inline size_t EscapedRoom(size_t size) { return 4 * size; }

// Writes `bytes` as they appear between quotes, and returns their end.
char* EscapeBytes(std::string_view bytes, char* out);

}  // namespace graphport::text
