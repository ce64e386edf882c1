#include "graphport/converters/text/read_ahead.h"

#include <optional>

#include "graphport/converters/io/parallel.h"
#include "graphport/converters/text/field_parser.h"
#include "graphport/converters/text/message_memo.h"
#include "graphport/converters/text/scanner.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {
namespace {

// Text is about four times the size of its wire bytes.
constexpr size_t kChunkSize = 4 * wire::kRunSize;

// The first letter in `text` that is preceded by a line break and `indent`, or null.
const char* FindIndentedName(std::string_view text, std::string_view indent) {
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    const std::string_view line = text.substr(at + 1);
    if (line.size() > indent.size() && IsLetter(line[indent.size()]) && line.starts_with(indent)) {
      return line.data() + indent.size();
    }
  }
  return nullptr;
}

// Singular fields are left to the reader, which has to notice when one is given twice.
bool AtRepeatedField(const Scanner& scanner, const wire::MessageSchema& graph) {
  const wire::FieldSchema* const field = graph.by_name.Find(scanner.PeekIdentifier());
  return field != nullptr && field->repeated && !field->packed;
}

// A wrong guess fails at the end of `text` at the latest, and no text is tried twice.
ParsedChunk ParseChunk(std::string_view text, std::string_view indent,
                       const wire::MessageSchema& graph_type, MessageMemo& memo) {
  ParsedChunk chunk;
  chunk.wire.Room(text.size() * 3 / 8);  // Enough for most text, and cheaper than growing.
  Scanner scanner(text);
  FieldParser parser(scanner, chunk.wire, &memo);
  for (const char* start = text.data(); start != nullptr;
       start = FindIndentedName({scanner.position(), scanner.end()}, indent)) {
    scanner.MoveTo(start);
    OpenMessage graph{graph_type, wire::kGraphNesting};
    const char* end = start;
    while (AtRepeatedField(scanner, graph_type)) {
      const size_t good_size = parser.run_size();
      if (!parser.ParseField(graph)) {
        parser.TruncateRun(good_size);
        break;
      }
      end = scanner.position();
    }
    const size_t wire_size = parser.FinishRun(graph);
    if (wire_size != 0) chunk.runs.push_back({start, end, wire_size});
  }
  chunk.wire.ShrinkToFit();
  return chunk;
}

}  // namespace

std::vector<ParsedChunk> ReadAhead(std::string_view text, wire::Root root) {
  if (text.size() <= kChunkSize) return {};
  const std::string_view indent = root == wire::Root::kGeGraph ? "" : "  ";
  std::vector<const char*> cuts((text.size() + kChunkSize - 1) / kChunkSize);
  ParallelFor(cuts.size(), [&](size_t index, int /*worker*/) {
    cuts[index] = FindIndentedName(text.substr(index * kChunkSize, kChunkSize), indent);
  });
  std::erase(cuts, nullptr);
  std::vector<ParsedChunk> chunks(cuts.size());
  cuts.push_back(text.data() + text.size());
  const wire::MessageSchema& graph = wire::GraphSchema(root);
  std::vector<std::optional<MessageMemo>> memos(ThreadCount());
  ParallelFor(chunks.size(), [&](size_t index, int worker) {
    if (!memos[worker]) memos[worker].emplace(indent.size());
    chunks[index] = ParseChunk({cuts[index], cuts[index + 1]}, indent, graph, *memos[worker]);
  });
  return chunks;
}

}  // namespace graphport::text
