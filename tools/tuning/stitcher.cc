#include "graphport/tools/tuning/stitcher.h"

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/ir/finding.h"

namespace graphport::tuning {
namespace {

// Parts resolve in order, so only a value that is handed back through so many of them gets here.
constexpr int kLongestRelay = 1000;

}  // namespace

absl::StatusOr<std::vector<NodeId>> Stitcher::Add(const Part& part, Boundary boundary) {
  const Graph& graph = part.model.root();
  model_.ShareMemory(part.model);
  Piece& piece = pieces_.emplace_back(&part, std::move(boundary),
                                      std::vector<NodeId>(graph.id_limit(), kNoNode));
  for (size_t i = 0; i < piece.boundary.exports.size(); ++i) {
    const std::string& name = piece.boundary.exports[i].first;
    const auto [entry, is_new] = exports_.try_emplace(name, Export{pieces_.size() - 1, i});
    if (!is_new) {
      return InFile(part.name,
                    absl::InvalidArgumentError(absl::StrCat(
                        "it gives ", Quote(name), ", and so does ",
                        pieces_[entry->second.piece].part->name, "; is a part repeated?")));
    }
  }
  for (const NodeId id : graph.nodes()) {
    if (piece.boundary.stand_ins.contains(id) || piece.boundary.scaffolding.contains(id)) continue;
    piece.copies[IndexOf(id)] = model_.CopyNode(part.model, graph, id, graph_);
  }
  return piece.copies;
}

// Adds to `into` what an edge from `value` of that piece means in the merged graph.
absl::Status Stitcher::Gather(size_t piece, ValueId value, bool is_control, int depth,
                              Source& into) {
  const Piece& own = pieces_[piece];
  const Graph& graph = own.part->model.root();
  const auto error = [&](std::string cause) {
    return InFile(own.part->name, ErrorAt(graph, value.node, std::move(cause)));
  };
  const auto stand_in = own.boundary.stand_ins.find(value.node);
  if (stand_in == own.boundary.stand_ins.end()) {
    const NodeId copy = own.copies[IndexOf(value.node)];
    if (copy == kNoNode) return error("it only serves the cut, but another node depends on it");
    if (is_control) into.controls.push_back(copy);
    if (!is_control) into.value = {copy, value.index};
    return absl::OkStatus();
  }
  const auto entry = exports_.find(stand_in->second);
  if (entry == exports_.end())
    return error(
        absl::StrCat("no part gives its peer ", Quote(stand_in->second), "; is a part missing?"));
  if (entry->second.is_resolving || depth > kLongestRelay)
    return error("its peer leads back to it, or through too many parts");
  ABSL_RETURN_IF_ERROR(ResolveExport(entry->second, depth + 1));
  const Source& source = *entry->second.resolved;
  if (!is_control && !source.value)
    return error("it has a data consumer, but its peer gives no value");
  if (!is_control) into.value = source.value;
  if (is_control && source.value) into.controls.push_back(source.value.node);
  into.controls.insert(into.controls.end(), source.controls.begin(), source.controls.end());
  return absl::OkStatus();
}

absl::Status Stitcher::ResolveExport(Export& entry, int depth) {
  if (entry.resolved) return absl::OkStatus();
  entry.is_resolving = true;
  const Source& local = pieces_[entry.piece].boundary.exports[entry.index].second;
  Source merged;
  if (local.value) {
    ABSL_RETURN_IF_ERROR(Gather(entry.piece, local.value, false, depth, merged));
  }
  for (const NodeId from : local.controls)
    ABSL_RETURN_IF_ERROR(Gather(entry.piece, {from}, true, depth, merged));
  entry.is_resolving = false;
  entry.resolved = std::move(merged);
  return absl::OkStatus();
}

absl::Status Stitcher::ConnectNode(size_t piece, NodeId id) {
  const Graph& graph = pieces_[piece].part->model.root();
  const NodeId copy = pieces_[piece].copies[IndexOf(id)];
  Source source;
  // A stand-in that nothing reads must have a peer all the same.
  if (pieces_[piece].boundary.stand_ins.contains(id)) return Gather(piece, {id}, true, 0, source);
  if (copy == kNoNode) return absl::OkStatus();
  for (uint32_t i = 0; i < graph.node(id).inputs.size(); ++i) {
    if (!graph.input({id, i}).source) continue;
    ABSL_RETURN_IF_ERROR(Gather(piece, graph.input({id, i}).source, false, 0, source));
    graph_.Connect(source.value, {copy, i});
  }
  for (const NodeId from : graph.control_inputs(id))
    ABSL_RETURN_IF_ERROR(Gather(piece, {from}, true, 0, source));
  for (const NodeId from : source.controls) graph_.AddControlEdge(from, copy);
  return absl::OkStatus();
}

absl::Status Stitcher::Connect() {
  for (size_t piece = 0; piece < pieces_.size(); ++piece) {
    for (const NodeId id : pieces_[piece].part->model.root().nodes())
      ABSL_RETURN_IF_ERROR(ConnectNode(piece, id));
  }
  return absl::OkStatus();
}

ValueId Stitcher::ValueNamed(std::string_view name) {
  const auto entry = exports_.find(name);
  if (entry == exports_.end() || !ResolveExport(entry->second, 0).ok()) return {};
  return entry->second.resolved.value_or(Source()).value;
}

std::optional<std::pair<std::string, std::string>> Stitcher::FindUnreadExport() const {
  for (const Piece& piece : pieces_) {
    for (const auto& [name, source] : piece.boundary.exports) {
      if (!exports_.at(name).resolved) return std::pair(piece.part->name, name);
    }
  }
  return std::nullopt;
}

}  // namespace graphport::tuning
