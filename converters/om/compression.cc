#include "graphport/converters/om/compression.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/wire/schema.h"
#include "graphport/ir/finding.h"

namespace graphport::om {
namespace {

using ge_io::AttrField;
using ge_io::EntryField;
using ge_io::ListField;

constexpr std::string_view kVersion = "om_compress_version";
constexpr std::string_view kNames = "attr_name_enum";
constexpr std::string_view kHasStrings = "attrs_use_string_value";
constexpr std::string_view kStrings = "attr_value_enum";
constexpr std::array kTables = {kVersion, kNames, kHasStrings, kStrings};

// Expanding can multiply a file's size: a few bytes stand for a string of any length.
constexpr size_t kMostGrowth = 256;

std::string_view KeyOf(const wire::Field& entry) {
  return wire::FindField(entry.bytes, EntryField::kKey).bytes;
}

bool IsCompressed(std::string_view key) { return key.starts_with('\0'); }

// The digits after the NUL are in base 127, lowest first, and count from 1.
std::optional<size_t> NumberOf(std::string_view key) {
  constexpr size_t kBase = 127;
  constexpr size_t kMostDigits = 8;
  const std::string_view digits = key.substr(1);
  if (digits.empty() || digits.size() > kMostDigits) return std::nullopt;
  size_t number = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    const size_t value = static_cast<uint8_t>(*digit);
    if (value == 0 || value > kBase) return std::nullopt;
    number = (number * kBase) + value - 1;
  }
  return number;
}

class Expander {
 public:
  Expander(const Attributes& tables, ge_io::Decoder& decoder, size_t model_size)
      : names_(tables.Get<StringSpan>(kNames).value_or(StringSpan())),
        has_strings_(tables.Get<BoolSpan>(kHasStrings).value_or(BoolSpan())),
        strings_(tables.Get<StringSpan>(kStrings).value_or(StringSpan())),
        decoder_(decoder),
        size_left_(std::min(kMostGrowth * model_size, wire::kMaxMessageSize)) {}

  absl::StatusOr<std::string_view> ExpandGraph(std::string_view fields, Arena& arena) {
    out_.Clear();
    ABSL_RETURN_IF_ERROR(Copy(fields, wire::GraphSchema(wire::Root::kGeModel)));
    Buffer scratch;
    return arena.Copy(out_.Flatten(scratch));
  }

 private:
  absl::Status Copy(std::string_view message, const wire::MessageSchema& type) {
    const wire::FieldSchema* const map = type.by_name.Find("attr");
    const auto is_entry = [&](const wire::Field& field) {
      return map != nullptr && field.number == map->number && field.type == map->wire_type;
    };
    // A compressed copy of an ordinary attribute can be stale.
    absl::flat_hash_set<std::string_view> ordinary;
    for (const wire::Field& field : wire::Fields(message)) {
      if (is_entry(field) && !IsCompressed(KeyOf(field))) ordinary.insert(KeyOf(field));
    }
    for (const wire::Field& field : wire::Fields(message)) {
      const wire::FieldSchema* const schema = type.Find(field.number);
      if (schema == nullptr || schema->message == nullptr || field.type != schema->wire_type) {
        out_.RawBorrowed(field.whole);
        continue;
      }
      absl::Status status = is_entry(field) && IsCompressed(KeyOf(field))
                                ? ExpandEntry(field, *schema->message, ordinary)
                                : CopyField(field, *schema->message);
      if (status.ok()) continue;
      if (type.name != "ge.proto.OpDef") return status;
      const std::string_view name = wire::FindField(message, ge_io::OpField::kName).bytes;
      return {status.code(), absl::StrCat("node ", Quote(name), ": ", status.message())};
    }
    return absl::OkStatus();
  }

  absl::Status CopyField(const wire::Field& field, const wire::MessageSchema& type) {
    const wire::Writer::Mark mark = out_.Begin(field.number);
    ABSL_RETURN_IF_ERROR(Copy(field.bytes, type));
    out_.End(mark);
    return absl::OkStatus();
  }

  absl::Status ExpandEntry(const wire::Field& entry, const wire::MessageSchema& type,
                           const absl::flat_hash_set<std::string_view>& ordinary) {
    const std::optional<size_t> number = NumberOf(KeyOf(entry));
    if (!number || *number >= names_.size() || *number >= has_strings_.size()) {
      return absl::InvalidArgumentError(absl::StrCat("the compressed attribute name ",
                                                     Quote(KeyOf(entry)), " is not in the table"));
    }
    if (ordinary.contains(names_[*number])) return absl::OkStatus();
    const wire::Writer::Mark mark = out_.Begin(entry.number);
    ABSL_RETURN_IF_ERROR(WriteText(EntryField::kKey, names_[*number]));
    const wire::Field value = wire::FindField(entry.bytes, EntryField::kValue);
    if (value.number != 0 && value.type == wire::WireType::kBytes) {
      const AttributeValue decoded =
          has_strings_[*number] ? decoder_.DecodeAttribute(entry.bytes)->value : OpaqueValue();
      ABSL_RETURN_IF_ERROR(std::holds_alternative<int64_t>(decoded) ||
                                   std::holds_alternative<IntSpan>(decoded)
                               ? WriteStrings(decoded)
                               : CopyField(value, *type.Find(EntryField::kValue)->message));
    }
    out_.End(mark);
    return absl::OkStatus();
  }

  absl::Status WriteStrings(const AttributeValue& numbers) {
    const wire::Writer::Mark value = out_.Begin(EntryField::kValue);
    if (const auto* const number = std::get_if<int64_t>(&numbers)) {
      ABSL_RETURN_IF_ERROR(WriteString(AttrField::kS, *number));
    } else {
      const wire::Writer::Mark list = out_.Begin(AttrField::kList);
      for (const int64_t item : std::get<IntSpan>(numbers)) {
        ABSL_RETURN_IF_ERROR(WriteString(ListField::kS, item));
      }
      out_.Int(ListField::kValType, ge_io::ListType::kString);
      out_.End(list);
    }
    out_.End(value);
    return absl::OkStatus();
  }

  absl::Status WriteString(uint32_t field, int64_t number) {
    if (static_cast<uint64_t>(number) >= strings_.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the compressed string ", number, " is not in the table"));
    }
    return WriteText(field, strings_[number]);
  }

  absl::Status WriteText(uint32_t field, std::string_view text) {
    if (text.size() > size_left_) {
      return absl::OutOfRangeError(
          absl::StrCat("the compressed attributes would expand to more than ", kMostGrowth,
                       " times the model's size, or 2 GB"));
    }
    size_left_ -= text.size();
    out_.BorrowedBytes(field, text);
    return absl::OkStatus();
  }

  StringSpan names_;
  BoolSpan has_strings_;
  StringSpan strings_;
  ge_io::Decoder& decoder_;
  wire::Writer out_;
  size_t size_left_;
};

}  // namespace

absl::Status ExpandAttributes(wire::Document& document, Arena& arena) {
  Pool pool;
  ge_io::Decoder decoder(pool, document.fields.size());
  Attributes tables;
  std::string other_fields;
  for (const wire::Field& field : wire::Fields(document.fields)) {
    if (field.number == ge_io::ModelField::kAttr && field.type == wire::WireType::kBytes &&
        std::ranges::count(kTables, KeyOf(field)) != 0) {
      tables = pool.With(tables, decoder.DecodeAttribute(field.bytes));
    } else {
      other_fields += field.whole;
    }
  }
  const int64_t version = tables.Get<int64_t>(kVersion).value_or(0);
  if (version == 0) return absl::OkStatus();
  if (version != 1) {
    return absl::UnimplementedError(absl::StrCat("this .om model compresses attributes by method ",
                                                 version, ", which graphport does not know"));
  }
  size_t model_size = document.fields.size();
  for (const std::vector<std::string_view>& graph : document.graphs) {
    for (const std::string_view run : graph) model_size += run.size();
  }
  Expander expander(tables, decoder, model_size);
  for (std::vector<std::string_view>& graph : document.graphs) {
    for (std::string_view& run : graph) {
      ABSL_ASSIGN_OR_RETURN(run, expander.ExpandGraph(run, arena));
    }
  }
  document.fields = arena.Copy(other_fields);
  return absl::OkStatus();
}

}  // namespace graphport::om
