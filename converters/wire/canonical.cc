#include "graphport/converters/wire/canonical.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/wire/message_builder.h"

namespace graphport::wire {
namespace {

// Neighbouring occurrences of one field.
struct Stretch {
  const FieldSchema* field;
  Range whole;
};

// The stretches that count, by field number and then in stored order.
absl::Status CollectStretches(const Rope& rope, std::span<const Range> parts,
                              const MessageSchema& type, std::vector<Stretch>& stretches) {
  uint64_t seen = 0;
  // A member of a oneof discards the others. Remembering where saves searching for them.
  std::vector<size_t> discarded_before;
  for (Range rest : parts) {
    while (rest.size() != 0) {
      const FieldPlace place = rope.FieldAt(rest.begin);
      rest.begin = place.whole.end;
      const FieldSchema* const field = type.Find(place.number);
      if (field == nullptr) {
        return absl::InvalidArgumentError(absl::StrCat(
            type.name, " holds the unknown field ", place.number, ", which text cannot express"));
      }
      if (const uint64_t replaced = seen & field->rivals & ~field->bit; replaced != 0) {
        discarded_before.resize(type.by_number.size());
        const auto rival = std::ranges::find(type.fields, replaced, &FieldSchema::bit);
        discarded_before[rival->number] = place.whole.begin;
        seen &= ~replaced;
      }
      seen |= field->bit;
      if (!stretches.empty() && stretches.back().field == field &&
          stretches.back().whole.end == place.whole.begin) {
        stretches.back().whole.end = place.whole.end;
      } else {
        stretches.push_back({field, place.whole});
      }
    }
  }
  if (!discarded_before.empty()) {
    std::erase_if(stretches, [&](const Stretch& stretch) {
      return stretch.whole.begin < discarded_before[stretch.field->number];
    });
  }
  if ((type.always_written & ~seen) != 0) {
    for (const FieldSchema& field : type.fields) stretches.push_back({&field, {}});
  }
  const auto number = [](const Stretch& stretch) { return stretch.field->number; };
  if (!std::ranges::is_sorted(stretches, {}, number)) {
    std::ranges::stable_sort(stretches, {}, number);
  }
  return absl::OkStatus();
}

bool IsDefault(const Rope& rope, const FieldSchema& field, Range bytes) {
  if (!field.is_number()) return bytes.size() == 0;
  Buffer scratch;
  return ForEachNumber(field, rope.View(bytes, scratch), [](uint64_t value) { return value == 0; });
}

absl::Status BuildCanonical(const Rope& rope, std::span<const Range> parts,
                            const MessageSchema& type, MessageBuilder& out) {
  const FieldSchema* open_run = nullptr;
  const absl::Status status = VisitValues(rope, parts, type, [&](const FieldValue& value) {
    const FieldSchema& field = value.field;
    if (open_run != &field) {
      if (open_run != nullptr) out.End();
      open_run = field.packed ? &field : nullptr;
      if (field.packed) out.Begin(field);
    }
    Buffer scratch;
    if (field.is_number()) {
      ForEachNumber(field, rope.View(value.parts.front(), scratch), [&](uint64_t number) {
        out.Number(field, number);
        return true;
      });
      return absl::OkStatus();
    }
    if (field.message == nullptr) {
      out.Bytes(field, rope.View(value.parts.front(), scratch));
      return absl::OkStatus();
    }
    out.Begin(field);
    absl::Status inner = BuildCanonical(rope, value.parts, *field.message, out);
    if (inner.ok()) out.End();
    return inner;
  });
  if (status.ok() && open_run != nullptr) out.End();
  return status;
}

}  // namespace

absl::Status VisitValues(const Rope& rope, std::span<const Range> parts, const MessageSchema& type,
                         absl::FunctionRef<absl::Status(const FieldValue&)> visit) {
  std::vector<Stretch> stretches;
  ABSL_RETURN_IF_ERROR(CollectStretches(rope, parts, type, stretches));
  std::vector<Range> singular_parts;
  for (size_t i = 0; i < stretches.size(); ++i) {
    const FieldSchema& field = *stretches[i].field;
    for (Range rest = stretches[i].whole; rest.size() != 0;) {
      const FieldPlace place = rope.FieldAt(rest.begin);
      rest.begin = place.whole.end;
      if (!field.repeated) {
        if (field.message == nullptr) singular_parts.clear();
        singular_parts.push_back(place.bytes);
      } else if (!field.is_number() || place.bytes.size() != 0) {
        ABSL_RETURN_IF_ERROR(visit({field, {&place.bytes, 1}, place.whole}));
      }
    }
    if (field.repeated || (i + 1 < stretches.size() && stretches[i + 1].field == &field)) continue;
    if (singular_parts.empty()) singular_parts.emplace_back();
    if (!field.omits_default || !IsDefault(rope, field, singular_parts.front())) {
      ABSL_RETURN_IF_ERROR(visit({field, singular_parts}));
    }
    singular_parts.clear();
  }
  return absl::OkStatus();
}

absl::Status Canonicalize(std::string_view fields, const MessageSchema& type, Buffer& out) {
  Rope rope;
  const Range all = rope.Append(fields);
  MessageBuilder builder(out);
  return BuildCanonical(rope, {&all, 1}, type, builder);
}

}  // namespace graphport::wire
