#include "graphport/converters/text/read_message.h"

#include "absl/strings/str_cat.h"
#include "graphport/converters/text/field_parser.h"

namespace graphport::text {

absl::Status ReadMessage(std::string_view text, std::string_view message_name, Buffer& out) {
  // As deep as a descriptor's attribute lies in a model, so that the result fits wherever it goes.
  constexpr int kNesting = wire::kGraphNesting + 4;
  const wire::MessageSchema* const type = wire::FindMessageSchema(message_name);
  if (type == nullptr) return absl::InternalError(absl::StrCat("no message ", message_name));
  Scanner scanner(text);
  Buffer bytes;
  FieldParser parser(scanner, bytes);
  OpenMessage message{*type, kNesting};
  while (!scanner.AtEnd()) {
    if (!parser.ParseField(message)) return scanner.Error();
  }
  parser.FinishRun(message);
  out.Append(bytes.view());
  return absl::OkStatus();
}

}  // namespace graphport::text
