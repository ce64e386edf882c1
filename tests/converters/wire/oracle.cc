#include "graphport/tests/converters/wire/oracle.h"

#include <vector>

#include "absl/log/globals.h"
#include "absl/status/status_macros.h"
#include "ge.pb.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "graphport/converters/text/printer.h"
#include "graphport/converters/text/reader.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/tests/converters/wire/random_message.h"
#include "onnx/onnx_pb.h"

namespace graphport::wire {
namespace {

namespace protobuf = google::protobuf;

class SilentErrors : public protobuf::io::ErrorCollector {
  void RecordError(int /*line*/, int /*column*/, absl::string_view /*message*/) override {}
};

// A copy with nothing after it, so that AddressSanitizer sees a read past the end.
std::vector<char> ExactCopy(std::string_view bytes) { return {bytes.begin(), bytes.end()}; }

}  // namespace

std::unique_ptr<protobuf::Message> NewMessage(Root root) {
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);  // It logs each damaged string.
  if (root == Root::kOnnxModel) return std::make_unique<onnx::ModelProto>();
  if (root == Root::kGeModel) return std::make_unique<ge::proto::ModelDef>();
  return std::make_unique<ge::proto::GraphDef>();
}

std::unique_ptr<protobuf::Message> RandomMessage(Root root, uint64_t seed) {
  Random random(seed);
  auto message = NewMessage(root);
  FillRandomly(*message, random, seed % 4 == 0 ? 150 : 25);
  return message;
}

std::string Serialize(const protobuf::Message& message) {
  std::string bytes;
  {
    protobuf::io::StringOutputStream stream(&bytes);
    protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);
    if (!message.SerializeToCodedStream(&coded)) return "too large";
  }
  return bytes;
}

std::string PrintWithTextFormat(const protobuf::Message& message) {
  std::string text;
  return protobuf::TextFormat::PrintToString(message, &text) ? text : "unprintable";
}

std::unique_ptr<protobuf::Message> ParseWithTextFormat(std::string_view text, Root root) {
  SilentErrors errors;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  auto message = NewMessage(root);
  return parser.ParseFromString(text, message.get()) ? std::move(message) : nullptr;
}

OutputDocument ToOutput(const Document& document) {
  OutputDocument output;
  output.fields.RawBorrowed(document.fields);
  for (const std::vector<std::string_view>& runs : document.graphs) {
    std::vector<Writer>& graph = output.graphs.emplace_back();
    for (const std::string_view run : runs) graph.emplace_back().RawBorrowed(run);
  }
  return output;
}

std::string ToBinary(const Document& document, Root root) {
  const OutputDocument output = ToOutput(document);
  Buffer scratch;
  std::string bytes;
  for (const std::string_view piece :
       root == Root::kGeGraph ? document.graphs.at(0) : BinaryPieces(output, scratch)) {
    bytes += piece;
  }
  return bytes;
}

absl::StatusOr<std::string> ToText(const OutputDocument& document, Root root) {
  std::string text;
  ABSL_RETURN_IF_ERROR(text::PrintText(document, root, [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  }));
  return text;
}

absl::StatusOr<std::string> TextToBinary(std::string_view text, Root root) {
  const std::vector<char> copy = ExactCopy(text);
  ABSL_ASSIGN_OR_RETURN(const Document document, text::ReadText({copy.data(), copy.size()}, root));
  return ToBinary(document, root);
}

absl::StatusOr<std::string> BinaryToText(std::string_view bytes, Root root) {
  const std::vector<char> copy = ExactCopy(bytes);
  ABSL_ASSIGN_OR_RETURN(const Document document, ReadBinary({copy.data(), copy.size()}, root));
  return ToText(ToOutput(document), root);
}

std::string BytesField(uint32_t number, std::string_view bytes) {
  Writer writer;
  writer.Bytes(number, bytes);
  return writer.ToString();
}

std::string Repeat(std::string_view text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

}  // namespace graphport::wire

// libprotobuf's headers mark a repeated field's spare room for AddressSanitizer, but the prebuilt
// library does not keep the marks up to date, which gives false reports.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() { return "detect_container_overflow=0"; }
