#include "graphport/converters/text/skip.h"

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/text/parse_number.h"
#include "graphport/converters/text/parse_string.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {
namespace {

bool SkipIdentifier(Scanner& scanner) {
  const std::string_view name = scanner.PeekIdentifier();
  if (name.empty()) return scanner.FailExpecting("a field name");
  scanner.MovePast(name);
  return true;
}

// A plain name, or an extension's or a type's in square brackets.
bool SkipName(Scanner& scanner) {
  if (!scanner.TryConsume('[')) return SkipIdentifier(scanner);
  do {
    if (!SkipIdentifier(scanner)) return false;
  } while (scanner.TryConsume('.') || scanner.TryConsume('/'));
  return scanner.Consume(']');
}

bool SkipValue(Scanner& scanner, int nesting) {
  const char first = scanner.Peek();
  if (IsQuote(first)) {
    Buffer ignored;
    return ParseString(scanner, ignored);
  }
  if (first != '[' && !IsMessageOpener(first)) return SkipNumber(scanner);
  if (nesting == wire::kMaxNesting) return scanner.Fail(scanner.position(), wire::TooDeepCause());
  scanner.TryConsume(first);
  if (first == '[') return scanner.ParseListItems([&] { return SkipValue(scanner, nesting + 1); });
  while (!scanner.TryConsume(CloserOf(first))) {
    if (!SkipName(scanner) || !SkipAfterName(scanner, nesting + 1)) return false;
    scanner.SkipSeparator();
  }
  return true;
}

}  // namespace

bool SkipAfterName(Scanner& scanner, int nesting) {
  return (IsMessageOpener(scanner.Peek()) || scanner.Consume(':')) && SkipValue(scanner, nesting);
}

}  // namespace graphport::text
