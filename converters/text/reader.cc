#include "graphport/converters/text/reader.h"

#include <memory>
#include <utility>
#include <vector>

#include "graphport/converters/io/buffer.h"
#include "graphport/converters/text/field_parser.h"
#include "graphport/converters/text/read_ahead.h"
#include "graphport/converters/text/scanner.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {
namespace {

struct Storage {
  Buffer model_fields;
  Buffer graph_fields;  // Those that were not read ahead.
  std::vector<ParsedChunk> chunks;
};

// Walks the model and its graphs in order, taking over runs that were read ahead.
class DocumentReader {
 public:
  DocumentReader(std::string_view text, wire::Root root)
      : root_(root),
        scanner_(text),
        model_parser_(scanner_, storage_->model_fields),
        graph_parser_(scanner_, storage_->graph_fields) {
    storage_->chunks = ReadAhead(text, root);
    for (const ParsedChunk& chunk : storage_->chunks) {
      const char* bytes = chunk.wire.view().data();
      for (const ParsedRun& run : chunk.runs) {
        ahead_.push_back({&run, bytes});
        bytes += run.wire_size;
      }
    }
  }

  absl::StatusOr<wire::Document> Read() {
    if (!(root_ == wire::Root::kGeGraph ? ReadBareGraph() : ReadModel())) return scanner_.Error();
    storage_->model_fields.ShrinkToFit();
    storage_->graph_fields.ShrinkToFit();
    wire::Document document{.fields = storage_->model_fields.view(), .storage = storage_};
    const char* own_bytes = storage_->graph_fields.data();
    for (const std::vector<Run>& graph : graphs_) {
      std::vector<std::string_view>& runs = document.graphs.emplace_back();
      for (const Run& run : graph) {
        runs.emplace_back(run.bytes != nullptr ? run.bytes : own_bytes, run.size);
        if (run.bytes == nullptr) own_bytes += run.size;
      }
    }
    return document;
  }

 private:
  struct Run {
    const char* bytes;  // Null for the next bytes of Storage::graph_fields, which may still move.
    size_t size;
  };
  struct RunAhead {
    const ParsedRun* run;
    const char* bytes;
  };

  bool ReadModel() {
    OpenMessage model{wire::RootSchema(root_), wire::kModelNesting};
    const wire::FieldSchema& graph_field = *model.type.Find(wire::kGraphField);
    const auto read_graph = [&] {
      model.seen |= graph_field.bit;
      OpenMessage graph = BeginGraph();
      if (!ParseUpToCloser(scanner_, [&] { return ReadGraphFields(graph); })) return false;
      scanner_.MovePastSymbol();
      FinishOwnRun(graph);
      return true;
    };
    while (!scanner_.AtEnd()) {
      const std::string_view name = scanner_.PeekIdentifier();
      const bool ok = name == graph_field.name
                          ? ParseNameAndValues(scanner_, model, graph_field, name, read_graph)
                          : model_parser_.ParseField(model);
      if (!ok) return false;
    }
    model_parser_.FinishRun(model);
    return true;
  }

  bool ReadBareGraph() {
    OpenMessage graph = BeginGraph();
    while (!scanner_.AtEnd()) {
      if (!ReadGraphFields(graph)) return false;
    }
    FinishOwnRun(graph);
    return true;
  }

  OpenMessage BeginGraph() {
    graphs_.emplace_back();
    return {wire::GraphSchema(root_), wire::kGraphNesting};
  }

  // Reads one field, or a whole run if one was read ahead from here.
  bool ReadGraphFields(OpenMessage& graph) {
    const char* const here = scanner_.position();
    while (next_ahead_ < ahead_.size() && ahead_[next_ahead_].run->text_begin < here) ++next_ahead_;
    if (next_ahead_ < ahead_.size() && ahead_[next_ahead_].run->text_begin == here) {
      const auto [run, bytes] = ahead_[next_ahead_];
      FinishOwnRun(graph);
      graphs_.back().push_back({bytes, run->wire_size});
      scanner_.MoveTo(run->text_end);
      return true;
    }
    if (graph_parser_.run_size() >= wire::kRunSize) FinishOwnRun(graph);
    return graph_parser_.ParseField(graph);
  }

  void FinishOwnRun(OpenMessage& graph) {
    const size_t size = graph_parser_.FinishRun(graph);
    if (size != 0) graphs_.back().push_back({nullptr, size});
  }

  const wire::Root root_;
  const std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
  Scanner scanner_;
  FieldParser model_parser_;
  FieldParser graph_parser_;
  std::vector<RunAhead> ahead_;
  size_t next_ahead_ = 0;
  std::vector<std::vector<Run>> graphs_;
};

}  // namespace

absl::StatusOr<wire::Document> ReadText(std::string_view text, wire::Root root) {
  return DocumentReader(WithoutByteOrderMark(text), root).Read();
}

}  // namespace graphport::text
