#include "graphport/converters/text/field_parser.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graphport/converters/text/parse_number.h"
#include "graphport/converters/text/parse_string.h"
#include "graphport/converters/text/skip.h"
#include "graphport/converters/wire/canonical.h"

namespace graphport::text {

using wire::FieldSchema;

bool FailAsRival(Scanner& scanner, const OpenMessage& message, const FieldSchema& field) {
  const FieldSchema& rival =
      *std::ranges::find(message.type.fields, message.seen & field.rivals, &FieldSchema::bit);
  scanner.Fail(scanner.position(),
               &rival == &field ? "it is given twice"
                                : absl::StrCat("it cannot be set along with ", Quoted(rival.name)));
  return scanner.FailInField(field.name);
}

bool FieldParser::ParseUnknownField(const OpenMessage& message, std::string_view name) {
  if (name.empty()) return scanner_.FailExpecting("a field name");
  if (!message.type.IsReserved(name)) {
    return scanner_.Fail(scanner_.position(),
                         absl::StrCat(message.type.name, " has no field ", Quoted(name)));
  }
  scanner_.MovePast(name);
  if (!SkipAfterName(scanner_, message.nesting)) return scanner_.FailInField(name);
  scanner_.SkipSeparator();
  return true;
}

// `next` is null at the end of the message.
inline void FieldParser::SwitchField(OpenMessage& message, const FieldSchema* next) {
  const FieldSchema* const last = std::exchange(message.last, next);
  if (last == next) return;
  if (last != nullptr) {
    if (last->packed) {
      if (builder_.body().empty()) run_is_canonical_ = false;
      builder_.End();
    }
    if (next != nullptr && next->number < last->number) run_is_canonical_ = false;
  }
  if (next != nullptr && next->packed) builder_.Begin(*next);
}

inline bool FieldParser::ParseBytes(OpenMessage& message, const FieldSchema& field) {
  Buffer& out = builder_.buffer();
  const size_t start = out.size();
  builder_.Begin(field);
  if (!ParseString(scanner_, out)) return false;
  const bool is_omitted = builder_.body().empty() && field.omits_default;
  builder_.End();
  if (is_omitted) {
    out.Truncate(start);
  } else {
    message.seen |= field.bit;
  }
  return true;
}

inline bool FieldParser::RecallOrParseMessage(const FieldSchema& field, int nesting) {
  const MessageMemo::Key key =
      memo_ != nullptr ? memo_->KeyFor({scanner_.position(), scanner_.end()}, field, nesting)
                       : MessageMemo::Key{};
  const std::string_view known = key.text.empty() ? std::string_view() : memo_->Find(key);
  if (!known.empty()) {
    builder_.Bytes(field, known);
    scanner_.MovePast(key.text);
    return true;
  }
  builder_.Begin(field);
  if (!ParseMessageUpToCloser(*field.message, nesting)) return false;
  if (!key.text.empty() && scanner_.position() == &key.text.back() && run_is_canonical_) {
    memo_->Add(key, builder_.body());
  }
  builder_.End();
  scanner_.MovePastSymbol();
  return true;
}

[[gnu::always_inline]] inline bool FieldParser::ParseValue(OpenMessage& message,
                                                           const FieldSchema& field) {
  if (field.message != nullptr) {
    message.seen |= field.bit;
    return RecallOrParseMessage(field, message.nesting + 1);
  }
  if (!field.is_number()) return ParseBytes(message, field);
  uint64_t value = 0;
  if (!ParseNumber(scanner_, field, value)) return false;
  if (value != 0 || !field.omits_default) {
    message.seen |= field.bit;
    builder_.Number(field, value);
  }
  return true;
}

[[gnu::always_inline]] inline bool FieldParser::ParseNextField(OpenMessage& message) {
  const std::string_view name = scanner_.PeekIdentifier();
  const FieldSchema* const field = message.type.by_name.Find(name);
  if (field == nullptr) return ParseUnknownField(message, name);
  SwitchField(message, field);
  return ParseNameAndValues(scanner_, message, *field, name,
                            [&] { return ParseValue(message, *field); });
}

[[gnu::flatten]] bool FieldParser::ParseMessageUpToCloser(const wire::MessageSchema& type,
                                                          int nesting) {
  if (nesting > wire::kMaxNesting) return scanner_.Fail(scanner_.position(), wire::TooDeepCause());
  OpenMessage message{type, nesting};
  if (!ParseUpToCloser(scanner_, [&] { return ParseNextField(message); })) return false;
  SwitchField(message, nullptr);
  if ((type.always_written & ~message.seen) != 0) run_is_canonical_ = false;
  return true;
}

bool FieldParser::ParseField(OpenMessage& message) { return ParseNextField(message); }

size_t FieldParser::FinishRun(OpenMessage& message) {
  SwitchField(message, nullptr);
  Buffer& out = builder_.buffer();
  if (!std::exchange(run_is_canonical_, true)) {
    Buffer canonical;
    // It fails only on unknown fields, and none are ever written.
    wire::Canonicalize(out.view().substr(run_begin_), message.type, canonical).IgnoreError();
    out.Truncate(run_begin_);
    out.Append(canonical.view());
  }
  return out.size() - std::exchange(run_begin_, out.size());
}

void FieldParser::TruncateRun(size_t size) {
  builder_.Abandon();
  builder_.buffer().Truncate(run_begin_ + size);
}

}  // namespace graphport::text
