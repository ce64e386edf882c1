#include "graphport/tests/converters/wire/random_message.h"

#include <bit>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"

namespace graphport::wire {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

uint64_t RandomInteger(Random& random) {
  if (random.OneIn(8)) return (uint64_t{1} << random.Below(64)) - random.Below(2);
  const uint64_t magnitude = random.Bits() >> random.Below(64);
  return random.OneIn(4) ? 0 - magnitude : magnitude;
}

template <typename Real, typename Bits>
Real RandomReal(Random& random) {
  using Limits = std::numeric_limits<Real>;
  const std::vector<Real> edges = {0, Limits::infinity(), Limits::max(), Limits::min(),
                                   Limits::denorm_min()};
  Real value = std::bit_cast<Real>(static_cast<Bits>(random.Bits() >> (random.OneIn(8) ? 12 : 0)));
  if (random.OneIn(2)) value = random.Below(1000) * std::pow(10.0, random.Below(40) - 20.0);
  if (random.OneIn(4)) value = edges[random.Below(edges.size())];
  if (std::isnan(value) || random.OneIn(30)) return Limits::quiet_NaN();
  return random.OneIn(2) ? value : -value;
}

std::string RandomString(const FieldDescriptor& field, Random& random) {
  std::string text;
  for (size_t left = random.Below(random.OneIn(6) ? 150 : 6); left > 0; --left) {
    if (field.requires_utf8_validation() || random.OneIn(4)) {
      text += random.Pick({"a",
                           "7",
                           "conv/weights_0123:0",
                           " ",
                           "\"",
                           "'",
                           "\\",
                           "\n",
                           "\t",
                           "#",
                           "}",
                           "?",
                           {"\0", 1},
                           "\x7f",
                           "é",
                           "图",
                           "😀"});
    } else {
      text += static_cast<char>(random.Bits());
    }
  }
  return text;
}

void AddValue(Message& message, const FieldDescriptor& field, Random& random, int budget) {
  using google::protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto put = [&](auto add, auto set, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, value);
  };
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return put(&Reflection::AddInt32, &Reflection::SetInt32, RandomInteger(random));
    case FieldDescriptor::CPPTYPE_INT64:
      return put(&Reflection::AddInt64, &Reflection::SetInt64, RandomInteger(random));
    case FieldDescriptor::CPPTYPE_UINT32:
      return put(&Reflection::AddUInt32, &Reflection::SetUInt32, RandomInteger(random));
    case FieldDescriptor::CPPTYPE_UINT64:
      return put(&Reflection::AddUInt64, &Reflection::SetUInt64, RandomInteger(random));
    case FieldDescriptor::CPPTYPE_BOOL:
      return put(&Reflection::AddBool, &Reflection::SetBool, random.OneIn(2));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return put(&Reflection::AddFloat, &Reflection::SetFloat, RandomReal<float, uint32_t>(random));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return put(&Reflection::AddDouble, &Reflection::SetDouble,
                 RandomReal<double, uint64_t>(random));
    case FieldDescriptor::CPPTYPE_ENUM: {
      const auto& type = *field.enum_type();
      const int number = !type.is_closed() && random.OneIn(5)
                             ? static_cast<int>(RandomInteger(random))
                             : type.value(random.Below(type.value_count()))->number();
      return put(&Reflection::AddEnumValue, &Reflection::SetEnumValue, number);
    }
    case FieldDescriptor::CPPTYPE_STRING:
      return field.is_repeated()
                 ? reflection.AddString(&message, &field, RandomString(field, random))
                 : reflection.SetString(&message, &field, RandomString(field, random));
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  if (!field.is_map()) {
    return FillRandomly(field.is_repeated() ? *reflection.AddMessage(&message, &field)
                                            : *reflection.MutableMessage(&message, &field),
                        random, budget);
  }
  const int index = reflection.FieldSize(message, &field);
  Message& entry = *reflection.AddMessage(&message, &field);
  const FieldDescriptor* const key = field.message_type()->map_key();
  if (key->cpp_type() != FieldDescriptor::CPPTYPE_STRING) {
    entry.GetReflection()->SetInt64(&entry, key, index);
  } else if (index > 0) {
    entry.GetReflection()->SetString(&entry, key, absl::StrFormat("key%04d", index));
  }
  AddValue(entry, *field.message_type()->map_value(), random, budget);
}

}  // namespace

void FillRandomly(Message& message, Random& random, int budget) {
  const auto& type = *message.GetDescriptor();
  for (int steps = 0; budget > 0 && steps < type.field_count(); ++steps) {
    const FieldDescriptor& field = *type.field(random.Below(type.field_count()));
    for (size_t count = field.is_repeated() ? 1 + random.Below(3) : 1; count > 0; --count) {
      const int share = field.message_type() != nullptr && budget > 0 ? random.Below(budget) : 0;
      AddValue(message, field, random, share);
      budget -= 1 + (share / 2);
    }
  }
}

std::string Mutate(std::string bytes, const std::vector<std::string_view>& fragments,
                   Random& random) {
  const size_t at = random.Below(bytes.size() + 1);
  switch (random.Below(8)) {
    case 0:
      return bytes.substr(0, at);
    case 1:
      return bytes.erase(at, 1 + random.Below(4));
    case 2:
      return bytes.insert(at, bytes.substr(at, random.Below(30)));
    default:
      return bytes.replace(at, random.Below(2), random.Pick(fragments));
  }
}

}  // namespace graphport::wire
