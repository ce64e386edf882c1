#include "graphport/converters/wire/binary.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/wire/rope.h"
#include "graphport/converters/wire/schema.h"
#include "graphport/converters/wire/validate.h"

namespace graphport::wire {
namespace {

// Cuts `graph` into runs of whole fields, as far as its first broken field.
std::optional<Defect> CutGraph(std::string_view graph, std::vector<std::string_view>& runs) {
  const char* const end = graph.data() + graph.size();
  std::optional<Defect> defect;
  for (const char* cursor = graph.data(); cursor != end && !defect;) {
    const char* const start = cursor;
    Field field;
    while (cursor != end && static_cast<size_t>(cursor - start) < kRunSize && !defect) {
      defect = ReadUntrustedField(cursor, end, field);
    }
    runs.emplace_back(start, defect ? defect->field : cursor);
  }
  return defect;
}

// Cuts up the graphs, and checks and copies the other fields, as far as the first defect.
std::optional<Defect> CutModel(std::string_view file, const MessageSchema& model,
                               Document& document) {
  const auto fields = std::make_shared<Buffer>();
  const bool has_many_graphs = model.Find(kGraphField)->repeated;
  const char* const end = file.data() + file.size();
  for (const char* cursor = file.data(); cursor != end;) {
    Field field;
    if (auto defect = ReadUntrustedField(cursor, end, field)) return defect;
    if (field.number == kGraphField && field.type == WireType::kBytes) {
      if (has_many_graphs || document.graphs.empty()) document.graphs.emplace_back();
      if (auto defect = CutGraph(field.bytes, document.graphs.back())) return defect;
    } else {
      if (auto defect = FindDefect(field.whole, model, kModelNesting)) return defect;
      fields->Append(field.whole);
    }
  }
  document.fields = fields->view();
  document.storage = fields;
  return std::nullopt;
}

std::optional<Defect> FindDefectInGraphs(const Document& document, const MessageSchema& graph) {
  // Small runs share a task, so that a small file starts no thread.
  std::vector<std::vector<std::string_view>> tasks;
  size_t task_size = kRunSize;
  for (const std::vector<std::string_view>& runs : document.graphs) {
    for (const std::string_view run : runs) {
      if (task_size >= kRunSize) {
        tasks.emplace_back();
        task_size = 0;
      }
      tasks.back().push_back(run);
      task_size += run.size();
    }
  }
  std::vector<std::optional<Defect>> defects(tasks.size());
  ParallelFor(tasks.size(), [&](size_t index, int /*worker*/) {
    for (const std::string_view run : tasks[index]) {
      if (!defects[index]) defects[index] = FindDefect(run, graph, kGraphNesting);
    }
  });
  for (std::optional<Defect>& defect : defects) {
    if (defect) return std::move(defect);
  }
  return std::nullopt;
}

// The tag and the length that go before a graph. Returns their end.
char* WriteGraphHeader(const std::vector<Writer>& graph, char* out) {
  size_t size = 0;
  for (const Writer& writer : graph) size += writer.size();
  *out++ = static_cast<char>((kGraphField << 3) | static_cast<uint8_t>(WireType::kBytes));
  return WriteVarint(size, out);
}

}  // namespace

absl::StatusOr<Document> ReadBinary(std::string_view file, Root root) {
  Document document;
  std::optional<Defect> defect = root == Root::kGeGraph
                                     ? CutGraph(file, document.graphs.emplace_back())
                                     : CutModel(file, RootSchema(root), document);
  // Whatever was cut lies before a defect that stopped the cutting.
  if (auto earlier = FindDefectInGraphs(document, GraphSchema(root))) defect = std::move(earlier);
  if (defect) return DescribeDefect(*defect, file, RootSchema(root));
  return document;
}

absl::Status Validate(std::string_view bytes, std::string_view message_name) {
  const MessageSchema* const type = FindMessageSchema(message_name);
  if (type == nullptr) return absl::InternalError(absl::StrCat("no message ", message_name));
  const std::optional<Defect> defect = FindDefect(bytes, *type, kModelNesting);
  return defect ? DescribeDefect(*defect, bytes, *type) : absl::OkStatus();
}

std::vector<std::string_view> BinaryPieces(const OutputDocument& document, Buffer& scratch) {
  Rope rope;
  const Range fields = rope.Append(document.fields);
  const size_t graphs_offset = rope.FindFieldAbove(kGraphField, fields);

  std::vector<std::string_view> pieces;
  rope.AppendPieces({fields.begin, graphs_offset}, pieces);
  scratch.Truncate(0);
  char* headers = scratch.Room(document.graphs.size() * (1 + kMaxVarintSize));
  for (const std::vector<Writer>& graph : document.graphs) {
    const char* const header = headers;
    headers = WriteGraphHeader(graph, headers);
    pieces.emplace_back(header, headers - header);
    for (const Writer& writer : graph) writer.AppendPieces(pieces);
  }
  scratch.Commit(headers);
  rope.AppendPieces({graphs_offset, fields.end}, pieces);
  return pieces;
}

size_t BinarySize(const OutputDocument& document) {
  Buffer scratch;
  size_t size = 0;
  for (const std::string_view piece : BinaryPieces(document, scratch)) size += piece.size();
  return size;
}

}  // namespace graphport::wire
