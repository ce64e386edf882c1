#include "graphport/tools/inspect/diff/field_texts.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/text/format_value.h"
#include "graphport/converters/wire/canonical.h"
#include "graphport/tools/inspect/diff/digests.h"

namespace graphport::diffing {
namespace {

using wire::Field;
using wire::FieldSchema;
using Texts = std::vector<std::string>;

// Null for a field that the schema does not have, or has with another encoding.
const FieldSchema* SchemaOf(const Field& field, const wire::MessageSchema& type) {
  const FieldSchema* const schema = type.Find(field.number);
  if (schema == nullptr) return nullptr;
  const bool is_packed = schema->repeated && field.type == wire::WireType::kBytes;
  return is_packed || field.type == schema->wire_type ? schema : nullptr;
}

std::string NumberText(const FieldSchema& schema, uint64_t value) {
  std::array<char, text::kNumberRoom> room{};
  char* const end = text::FormatNumber(schema, value, room.data());
  return end != nullptr ? std::string(room.data(), end) : absl::StrCat(value);
}

std::string RepeatedText(const FieldSchema& schema, std::span<const Field> fields) {
  Texts items;
  for (const Field& field : fields) {
    if (schema.is_number()) {
      wire::ForEachNumber(schema, field.bytes, [&](uint64_t value) {
        items.push_back(NumberText(schema, value));
        return true;
      });
    } else {
      items.push_back(schema.message != nullptr ? MessageText(field.bytes, {schema.message})
                                                : BytesText(field.bytes));
    }
  }
  const bool is_map = schema.message != nullptr && (schema.message->always_written != 0 ||
                                                    schema.message->name.ends_with("EntryProto"));
  if (is_map) std::ranges::sort(items);
  return items.empty() ? "" : absl::StrCat("[", absl::StrJoin(items, ", "), "]");
}

// Empty if the field is as good as absent.
std::string SingularText(const FieldSchema& schema, std::span<const Field> fields) {
  if (schema.message != nullptr) {
    if (fields.size() == 1) return MessageText(fields[0].bytes, {schema.message});
    std::string merged;
    for (const Field& field : fields) merged += field.bytes;
    return MessageText(merged, {schema.message});
  }
  const bool is_in_oneof = schema.rivals != schema.bit;
  const std::string_view bytes = fields.back().bytes;
  if (!schema.is_number()) return bytes.empty() && !is_in_oneof ? "" : BytesText(bytes);
  const char* cursor = bytes.data();
  const uint64_t value = wire::ReadNumber(schema, cursor);
  return value == 0 && !is_in_oneof ? "" : NumberText(schema, value);
}

}  // namespace

std::vector<FieldText> FieldTexts(std::string_view message, FieldFilter filter) {
  std::vector<FieldText> texts;
  std::vector<Field> fields;
  for (const Field& field : wire::Fields(message)) {
    const FieldSchema* const schema = SchemaOf(field, *filter.type);
    if (schema == nullptr) {
      texts.push_back({absl::StrCat("field ", field.number), BytesText(field.whole)});
    } else if ((schema->bit & filter.skipped) == 0) {
      fields.push_back(field);
    }
  }
  std::ranges::stable_sort(fields, {}, &Field::number);
  for (auto first = fields.begin(); first != fields.end();) {
    const auto last = std::ranges::upper_bound(fields, first->number, {}, &Field::number);
    const FieldSchema& schema = *filter.type->Find(first->number);
    std::string text =
        schema.repeated ? RepeatedText(schema, {first, last}) : SingularText(schema, {first, last});
    if (!text.empty()) texts.push_back({std::string(schema.name), std::move(text)});
    first = last;
  }
  return texts;
}

std::string MessageText(std::string_view message, FieldFilter filter) {
  const auto format = [](std::string* out, const FieldText& field) {
    absl::StrAppend(out, field.name, ": ", field.text);
  };
  return absl::StrCat("{", absl::StrJoin(FieldTexts(message, filter), ", ", format), "}");
}

std::string BytesText(std::string_view bytes) {
  constexpr size_t kLongest = 256;
  if (bytes.size() <= kLongest) return absl::StrCat("\"", absl::CEscape(bytes), "\"");
  return absl::StrCat("bytes(", bytes.size(), ", hash ", absl::Hex(Hash(bytes), absl::kZeroPad16),
                      ")");
}

}  // namespace graphport::diffing
