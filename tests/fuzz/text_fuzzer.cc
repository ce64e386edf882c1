// The text reader accepts what libprotobuf's TextFormat accepts, and reads the same message.
#include <string>

#include "absl/strings/match.h"
#include "graphport/converters/text/reader.h"
#include "graphport/converters/text/scanner.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "graphport/tests/fuzz/harness.h"
#include "graphport/tests/fuzz/parse.h"

namespace graphport::fuzz {
namespace {

void Compare(std::string_view text, wire::Root root) {
  const absl::StatusOr<std::string> bytes = wire::TextToBinary(text, root);
  if (absl::StrContains(bytes.status().message(), "nested more than")) return;
  const auto expected = wire::ParseWithTextFormat(text::WithoutByteOrderMark(text), root);
  // TextFormat takes strings that are not UTF-8 and then cannot parse its own binary.
  if (expected != nullptr && !Parse(wire::Serialize(*expected), *expected)) return;
  Require(bytes.ok() == (expected != nullptr), "the verdict is TextFormat's",
          bytes.status().message());
  if (expected == nullptr || !bytes.ok()) return;
  const auto actual = wire::NewMessage(root);
  Require(Parse(*bytes, *actual), "the bytes are well formed");
  Require(wire::Serialize(*actual) == wire::Serialize(*expected), "the message is TextFormat's");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = AsBytes(data, size);
  Compare(text, text::DetectRoot(text).value_or(wire::Root::kGeModel));
  return 0;
}

}  // namespace graphport::fuzz
