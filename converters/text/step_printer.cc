#include "graphport/converters/text/step_printer.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "graphport/converters/text/format_value.h"
#include "graphport/converters/wire/canonical.h"

namespace graphport::text {
namespace {

using wire::FieldSchema;
using wire::MessageSchema;

// Deep indentation can make a batch's text hundreds of times the size of its bytes.
constexpr size_t kMostHeldText = size_t{4} << 20;

// The room for the symbols of one line.
constexpr size_t kSymbolRoom = 8;

template <size_t kSize>
char* Put(const char (&literal)[kSize], char* out) {
  std::memcpy(out, literal, kSize - 1);
  return out + kSize - 1;
}

[[gnu::cold]] absl::Status Inexpressible(const FieldSchema& field, uint64_t value) {
  const std::string what = field.enumeration != nullptr
                               ? absl::StrCat("the unknown value ", static_cast<int64_t>(value))
                               : absl::StrCat("a NaN with the bits 0x", absl::Hex(value));
  return absl::InvalidArgumentError(
      absl::StrCat("field \"", field.name, "\" holds ", what, ", which text cannot express"));
}

}  // namespace

inline char* StepPrinter::Indent(int depth, size_t room) {
  constexpr size_t kStride = 32;
  const size_t width = 2 * static_cast<size_t>(depth);
  char* const line = text_.Room(width + kStride + kSymbolRoom + room);
  std::memset(line, ' ', kStride);
  if (width > kStride) std::memset(line, ' ', width);
  return line + width;
}

inline char* StepPrinter::BeginField(const FieldSchema& field, int depth, size_t room) {
  char* const out = Indent(depth, field.padded_name.size() + room);
  std::memcpy(out, field.padded_name.data(), field.padded_name.size());
  return out + field.name.size();
}

inline void StepPrinter::OpenMessage(const FieldSchema& field, int depth) {
  text_.Commit(Put(" {\n", BeginField(field, depth, 0)));
}

inline void StepPrinter::CloseMessage(int depth) { text_.Commit(Put("}\n", Indent(depth, 0))); }

inline void StepPrinter::PrintString(const FieldSchema& field, std::string_view bytes, int depth) {
  char* const out = Put(": \"", BeginField(field, depth, EscapedRoom(bytes.size())));
  text_.Commit(Put("\"\n", EscapeBytes(bytes, out)));
}

bool StepPrinter::Flush() {
  if (text_.size() != 0) status_ = (*sink_)(text_.view());
  text_.Truncate(0);
  return status_.ok();
}

inline bool StepPrinter::FlushIfLarge() {
  return text_.size() < kMostHeldText || (!is_tentative_ && Flush());
}

inline bool StepPrinter::PrintNumbers(const FieldSchema& field, std::string_view run, int depth) {
  return wire::ForEachNumber(field, run, [&](uint64_t value) {
    if (value == 0 && field.omits_default) return true;
    char* const end = FormatNumber(field, value, Put(": ", BeginField(field, depth, kNumberRoom)));
    if (end == nullptr) [[unlikely]] {
      // A later field may yet replace a value that is tentative.
      if (!is_tentative_) status_ = Inexpressible(field, value);
      return false;
    }
    text_.Commit(Put("\n", end));
    return FlushIfLarge();
  });
}

inline bool StepPrinter::PrintMessage(const FieldSchema& field, std::string_view bytes, int depth) {
  OpenMessage(field, depth);
  if (!PrintOrderedFields(bytes, *field.message, depth + 1, field.message->always_written)) {
    return false;
  }
  CloseMessage(depth);
  return true;
}

// Gives up if the fields cannot be printed as they are stored.
bool StepPrinter::PrintOrderedFields(std::string_view fields, const MessageSchema& type, int depth,
                                     uint64_t required) {
  uint64_t seen = 0;
  uint32_t last_number = 0;
  for (const char* cursor = fields.data(); cursor != fields.data() + fields.size();) {
    const wire::Field stored = wire::ReadField(cursor);
    const FieldSchema* const field = type.Find(stored.number);
    if (field == nullptr || stored.number < last_number || (seen & field->rivals) != 0)
      return false;
    seen |= field->bit;
    last_number = stored.number;
    if (field->message != nullptr) {
      if (!PrintMessage(*field, stored.bytes, depth)) return false;
    } else if (field->is_number()) {
      if (!PrintNumbers(*field, stored.bytes, depth)) return false;
    } else if (!stored.bytes.empty() || !field->omits_default) {
      PrintString(*field, stored.bytes, depth);
    }
    if (!FlushIfLarge()) return false;
  }
  return (required & ~seen) == 0;
}

// Fields are nearly always in order, and printing them is the cheapest way to find out.
bool StepPrinter::PrintAnyFields(std::string_view fields, const MessageSchema& type, int depth) {
  const size_t start = text_.size();
  is_tentative_ = true;
  const bool is_printed = PrintOrderedFields(fields, type, depth, 0);
  is_tentative_ = false;
  if (is_printed) return true;
  text_.Truncate(start);
  Buffer canonical;
  status_ = wire::Canonicalize(fields, type, canonical);
  return status_.ok() && PrintOrderedFields(canonical.view(), type, depth, 0);
}

bool StepPrinter::PrintStepText(const PrintStep& step, std::string_view bytes) {
  switch (step.kind) {
    case PrintStep::Kind::kFields:
      return PrintAnyFields(bytes, *step.type, step.depth);
    case PrintStep::Kind::kNumbers:
      return PrintNumbers(*step.field, bytes, step.depth);
    case PrintStep::Kind::kOpenMessage:
      OpenMessage(*step.field, step.depth);
      break;
    case PrintStep::Kind::kCloseMessage:
      CloseMessage(step.depth);
      break;
    case PrintStep::Kind::kOpenString:
      text_.Commit(Put(": \"", BeginField(*step.field, step.depth, 0)));
      break;
    case PrintStep::Kind::kStringBytes:
      text_.Commit(EscapeBytes(bytes, text_.Room(EscapedRoom(bytes.size()))));
      break;
    case PrintStep::Kind::kCloseString:
      text_.Append("\"\n");
      break;
  }
  return FlushIfLarge();
}

absl::Status StepPrinter::Print(std::span<const PrintStep> steps, const wire::Rope& rope,
                                Sink sink) {
  sink_ = &sink;
  status_ = absl::OkStatus();
  text_.Truncate(0);
  for (const PrintStep& step : steps) {
    if (!PrintStepText(step, rope.View(step.bytes, flattened_))) return status_;
  }
  Flush();
  return status_;
}

}  // namespace graphport::text
