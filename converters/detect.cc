#include "graphport/converters/detect.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/om/container.h"
#include "graphport/converters/om/reader.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/other_files.h"
#include "graphport/converters/text/reader.h"
#include "graphport/converters/text/skip.h"
#include "graphport/converters/torchair/reader.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/converters/wire/validate.h"

namespace graphport {
namespace {

using wire::Root;

// A binary model has tags and lengths among its first bytes, and these are control characters.
bool LooksLikeText(std::string_view file) {
  constexpr size_t kSampleSize = 4096;
  return std::ranges::none_of(file.substr(0, kSampleSize), [](char byte) {
    return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte);
  });
}

// How many of the first top-level fields the schema knows, up to one that it contradicts. A field
// that is cut short still counts, since its tag is whole.
int CountKnownFields(std::string_view file, Root root) {
  constexpr int kEnough = 64;
  const char* cursor = file.data();
  const char* const end = cursor + file.size();
  int known = 0;
  for (int seen = 0; seen < kEnough && cursor != end; ++seen) {
    wire::Field field;
    const bool is_broken = wire::ReadUntrustedField(cursor, end, field).has_value();
    if (const wire::FieldSchema* schema = wire::RootSchema(root).Find(field.number)) {
      if (schema->wire_type != field.type) break;
      ++known;
    }
    if (is_broken) break;
  }
  return known;
}

// The likeliest first, whose error is then the one to report.
std::array<Root, 3> BinaryCandidates(std::string_view file) {
  constexpr char kIrVersionTag = 0x08;
  if (file.front() == kIrVersionTag) return {Root::kOnnxModel, Root::kGeModel, Root::kGeGraph};
  std::array roots = {Root::kGeModel, Root::kGeGraph, Root::kOnnxModel};
  std::ranges::stable_sort(roots, std::greater(),
                           [&](Root root) { return CountKnownFields(file, root); });
  return roots;
}

std::string_view NameOf(Root root) {
  if (root == Root::kOnnxModel) return "ONNX model";
  return root == Root::kGeModel ? "GE model" : "GE graph";
}

bool HasField(const std::vector<std::string_view>& runs, uint32_t number) {
  return std::ranges::any_of(
      runs, [&](std::string_view run) { return wire::FindField(run, number).number != 0; });
}

// Unknown fields are legal, so a file of another kind can pass as one without content.
bool IsPlausible(const wire::Document& document, Root root) {
  constexpr uint32_t kGeOpField = 6;
  if (document.graphs.empty()) return false;
  const std::vector<std::string_view>& graph = document.graphs.front();
  if (root == Root::kOnnxModel) {
    return wire::FindField(document.fields, onnx_io::ModelField::kIrVersion).number != 0 ||
           !HasField(graph, kGeOpField);
  }
  return HasField(graph, kGeOpField) ||
         (root == Root::kGeModel && !HasField(graph, onnx_io::GraphField::kName));
}

DetectedDocument Detected(wire::Document document, Root root, bool is_binary) {
  return {root == Root::kOnnxModel ? Family::kOnnx : Family::kGe,
          std::move(document),
          is_binary,
          {.kind = absl::StrCat(NameOf(root), is_binary ? ", binary" : ", text")}};
}

absl::StatusOr<DetectedDocument> ReadBinaryDocument(std::string_view file) {
  absl::Status first_error;
  const std::array<Root, 3> candidates = BinaryCandidates(file);
  for (const Root root : candidates) {
    absl::StatusOr<wire::Document> document = wire::ReadBinary(file, root);
    if (document.ok() && IsPlausible(*document, root))
      return Detected(*std::move(document), root, true);
    first_error.Update(document.ok() ? absl::InvalidArgumentError("it has no graph")
                                     : document.status());
  }
  const bool is_recognised = CountKnownFields(file, candidates.front()) > 0;
  return absl::InvalidArgumentError(
      absl::StrCat("not a whole ", is_recognised ? NameOf(candidates.front()) : "ONNX or GE model",
                   ": ", first_error.message()));
}

absl::StatusOr<DetectedDocument> ReadTextDocument(std::string_view file, Root root) {
  ABSL_ASSIGN_OR_RETURN(wire::Document document, text::ReadText(file, root));
  if (document.graphs.empty()) return absl::InvalidArgumentError("the model has no graph");
  return Detected(std::move(document), root, false);
}

absl::StatusOr<DetectedDocument> ReadProtobuf(std::string_view file) {
  // A comment may hold control characters, and a tiny binary model none.
  const std::optional<Root> root = text::DetectRoot(file);
  if (root && LooksLikeText(file)) return ReadTextDocument(file, *root);
  absl::StatusOr<DetectedDocument> binary = ReadBinaryDocument(file);
  if (binary.ok()) return binary;
  if (root) return ReadTextDocument(file, *root);
  if (!LooksLikeText(file)) return binary;
  // A misspelt field can rule out every schema before any field has told them apart.
  const absl::Status as_ge = text::ReadText(file, Root::kGeModel).status();
  return absl::InvalidArgumentError(
      absl::StrCat("this text is neither an ONNX model nor a GE model or graph",
                   as_ge.ok() ? "" : "; read as a GE model, it fails at ", as_ge.message()));
}

// Notes may start as a model does, with `name: ...`, but no graph follows.
bool ReachesGraph(std::string_view file) {
  text::Scanner scanner(text::WithoutByteOrderMark(file));
  for (std::string_view name; !(name = scanner.PeekIdentifier()).empty(); scanner.SkipSeparator()) {
    scanner.MovePast(name);
    if (name == "graph" || name == "op") {
      scanner.TryConsume(':');
      scanner.TryConsume('[');
      return text::IsMessageOpener(scanner.Peek());
    }
    if (!text::SkipAfterName(scanner, wire::kModelNesting)) break;
  }
  return false;
}

}  // namespace

absl::StatusOr<DetectedDocument> ReadDocument(std::string_view file) {
  if (file.empty()) return absl::InvalidArgumentError("the file is empty");
  if (file.starts_with(om::kMagic)) return om::Read(file);
  if (torchair::IsNodeList(file)) return torchair::Read(file);
  absl::StatusOr<DetectedDocument> document = ReadProtobuf(file);
  if (document.ok()) return document;
  // Only now, since a binary model can start with the bytes of a newline and a brace.
  const std::optional<std::string_view> other = DescribeOtherFile(file);
  return other ? absl::InvalidArgumentError(*other) : document.status();
}

absl::StatusOr<bool> LooksLikeModel(const std::filesystem::path& path) {
  ABSL_ASSIGN_OR_RETURN(const MappedFile file, MapFile(path));
  if (file.bytes.empty()) return false;
  return file.bytes.starts_with(om::kMagic) || torchair::IsNodeList(file.bytes) ||
         (text::DetectRoot(file.bytes) && ReachesGraph(file.bytes)) ||
         ReadBinaryDocument(file.bytes).ok();
}

}  // namespace graphport
