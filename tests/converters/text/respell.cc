#include "graphport/tests/converters/text/respell.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "google/protobuf/text_format.h"

namespace graphport::text {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using wire::Random;

std::string Space(Random& random) {
  if (random.OneIn(2)) return "";
  return random.Pick({" ", " ", "\n", "\r\n", "\t", "\v\f", " # a { \"comment\n", "#\n",
                      "\n                                        "});
}

std::string SpellString(std::string_view bytes, Random& random) {
  std::string quote = random.Pick({"\"", "'"});
  std::string text = quote;
  for (const uint8_t byte : bytes) {
    if (random.OneIn(20)) {
      text += quote + Space(random);
      text += quote = random.Pick({"\"", "'"});
    }
    const size_t short_form = std::string_view("\a\b\f\n\r\t\v\\?'\"").find(byte);
    if (byte != 0 && byte != '\n' && byte != '\\' && quote[0] != static_cast<char>(byte) &&
        !random.OneIn(5)) {
      text += static_cast<char>(byte);
    } else if (short_form != std::string_view::npos && random.OneIn(2)) {
      text += {'\\', "abfnrtv\\?'\""[short_form]};
    } else if (byte < 0x80 && random.OneIn(4)) {
      text += random.OneIn(2) ? absl::StrFormat("\\u%04x", byte) : absl::StrFormat("\\U%08X", byte);
    } else {
      text += random.OneIn(2) ? absl::StrFormat("\\%03o", byte) : absl::StrFormat("\\x%02x", byte);
    }
  }
  return text + quote;
}

// Respells a number as TextFormat printed it.
std::string SpellNumber(std::string_view plain, const FieldDescriptor& field, Random& random) {
  if (plain == "true") return random.Pick({"true", "True", "t", "1", "0x1"});
  if (plain == "false") return random.Pick({"false", "False", "f", "0", "00"});
  if (field.enum_type() != nullptr && absl::ascii_isupper(plain[0])) {
    return random.OneIn(2) ? std::string(plain)
                           : absl::StrCat(field.enum_type()->FindValueByName(plain)->number());
  }
  const std::string sign = absl::ConsumePrefix(&plain, "-") ? "-" + Space(random) : "";
  if (plain == "inf") return sign + random.Pick({"inf", "INF", "Infinity", "1e999"});
  if (plain == "nan") return random.Pick({"nan", "NaN"});
  if (field.type() == FieldDescriptor::TYPE_FLOAT || field.type() == FieldDescriptor::TYPE_DOUBLE) {
    if (plain.starts_with("0.") && random.OneIn(2)) plain.remove_prefix(1);
    return sign + absl::AsciiStrToUpper(plain) + random.Pick({"", "", "f", "F"});
  }
  const uint64_t magnitude = std::stoull(std::string(plain));
  return sign + random.Pick({plain, plain, absl::StrFormat("0x%X", magnitude),
                             absl::StrFormat("0%o", magnitude)});
}

// `index` is -1 for a singular field.
std::string SpellValue(const Message& message, const FieldDescriptor& field, int index,
                       Random& random) {
  const auto& reflection = *message.GetReflection();
  if (field.message_type() != nullptr) {
    const std::string brackets = random.Pick({"{}", "<>"});
    const Message& inner = index < 0 ? reflection.GetMessage(message, &field)
                                     : reflection.GetRepeatedMessage(message, &field, index);
    return brackets[0] + Respell(inner, random) + brackets[1];
  }
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return SpellString(index < 0 ? reflection.GetString(message, &field)
                                 : reflection.GetRepeatedString(message, &field, index),
                       random);
  }
  std::string plain;
  google::protobuf::TextFormat::PrintFieldValueToString(message, &field, index, &plain);
  return SpellNumber(plain, field, random);
}

}  // namespace

std::string Respell(const Message& message, Random& random) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  std::vector<int> written(message.GetDescriptor()->field_count());
  const bool shuffles = random.OneIn(3);
  std::string text = Space(random);
  while (!fields.empty()) {
    const size_t choice = shuffles ? random.Below(fields.size()) : 0;
    const FieldDescriptor& field = *fields[choice];
    const int count = field.is_repeated() ? reflection.FieldSize(message, &field) : 0;
    int& next = written[field.index()];
    text += std::string(field.name()) + Space(random);
    if (field.message_type() == nullptr || random.OneIn(2)) text += ":" + Space(random);
    if (field.is_repeated() && random.OneIn(3)) {
      text += "[" + Space(random);
      for (size_t left = random.Below(count - next + 1); left > 0; --left) {
        text += SpellValue(message, field, next++, random);
        text += Space(random) + (left > 1 ? "," : "");
      }
      text += "]";
    } else {
      text += SpellValue(message, field, field.is_repeated() ? next++ : -1, random);
    }
    text += random.Pick({" ", "\n", ",", ";", " ;"});
    text += Space(random);
    if (next == count) fields.erase(fields.begin() + choice);
  }
  return text;
}

}  // namespace graphport::text
