// The binary reader accepts only what libprotobuf accepts, and printing keeps the meaning.
#include <string>

#include "absl/strings/match.h"
#include "graphport/converters/text/printer.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/tests/converters/wire/oracle.h"
#include "graphport/tests/fuzz/harness.h"
#include "graphport/tests/fuzz/parse.h"

namespace graphport::fuzz {
namespace {

// libprotobuf keeps the first three as unknown fields.
bool IsRefusedOnPurpose(std::string_view error) {
  return absl::StrContains(error, "wire type") || absl::StrContains(error, "group") ||
         absl::StrContains(error, "number is too large") ||
         absl::StrContains(error, "nested more than");
}

void Compare(std::string_view file, wire::Root root) {
  const absl::StatusOr<wire::Document> document = wire::ReadBinary(file, root);
  const std::string_view error = document.status().message();
  const auto expected = wire::NewMessage(root);
  if (!Parse(file, *expected)) return Require(!document.ok(), "what libprotobuf refuses fails");
  Require(document.ok() || IsRefusedOnPurpose(error), "what libprotobuf reads is read", error);
  if (!document.ok()) return;

  const absl::StatusOr<std::string> text = text::PrintMessage(file, wire::RootSchema(root).name);
  if (!text.ok()) return;  // Text cannot hold unknown fields.
  const absl::StatusOr<std::string> bytes = wire::TextToBinary(*text, root);
  const auto actual = wire::NewMessage(root);
  Require(bytes.ok() && Parse(*bytes, *actual), "the printed text can be read",
          bytes.status().message());
  // An attribute's NaN loses its payload; as text all NaNs are alike.
  Require(wire::Serialize(*actual) == wire::Serialize(*expected) ||
              wire::PrintWithTextFormat(*actual) == wire::PrintWithTextFormat(*expected),
          "the printed text means the same", *text);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const wire::Root root : wire::kAllRoots) Compare(AsBytes(data, size), root);
  return 0;
}

}  // namespace graphport::fuzz
