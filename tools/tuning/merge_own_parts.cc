#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/guest.h"
#include "graphport/converters/ge/consumer_ranks.h"
#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/names.h"
#include "graphport/ir/order.h"
#include "graphport/ir/query/ge_order.h"
#include "graphport/tools/tuning/labels.h"
#include "graphport/tools/tuning/merge_kinds.h"
#include "graphport/tools/tuning/own_boundary.h"
#include "graphport/tools/tuning/value_infos.h"

namespace graphport::tuning {
namespace {

struct RecordedPart {
  Part* part;
  Record record;
  std::vector<NodeId> copies;
};

absl::Status Fault(const Part& part, std::string_view cause) {
  return InFile(part.name, absl::InvalidArgumentError(cause));
}

// Exactly the parts of one split, in order.
absl::StatusOr<std::vector<RecordedPart>> Collect(std::vector<Part>& parts) {
  std::vector<RecordedPart> recorded;
  absl::flat_hash_map<std::string_view, size_t> votes;
  for (Part& part : parts) {
    if (!HasRecord(part.model))
      return Fault(part, "it has no record of a split, unlike the other parts");
    absl::StatusOr<Record> record = ReadRecord(part.model);
    if (!record.ok()) return InFile(part.name, record.status());
    ++votes[record->split_id];
    recorded.push_back({&part, *std::move(record)});
  }
  std::ranges::stable_sort(recorded, {},
                           [](const RecordedPart& entry) { return entry.record.index; });
  const RecordedPart& typical = *std::ranges::max_element(
      recorded, {}, [&](const RecordedPart& entry) { return votes[entry.record.split_id]; });
  for (const RecordedPart& entry : recorded) {
    if (entry.record.split_id != typical.record.split_id ||
        entry.part->model.family() != typical.part->model.family()) {
      return Fault(*entry.part,
                   "it is from another model, or another split, than " + typical.part->name);
    }
  }
  const Record& first = recorded.front().record;
  for (int64_t i = 0; i < std::max<int64_t>(first.part_count, std::ssize(recorded)); ++i) {
    if (i < recorded.size() && recorded[i].record.index < i)
      return Fault(*recorded[i].part, "it repeats the part in " + recorded[i - 1].part->name);
    if (i < recorded.size() && recorded[i].record.index == i && i < first.part_count) continue;
    const bool is_named = i < first.part_names.size();
    return absl::InvalidArgumentError(
        is_named ? absl::StrCat("the part ", first.part_names[i], " is missing")
                 : absl::StrCat("the part ", first.first_part_name, " is missing"));
  }
  return recorded;
}

// Equal names claim equal sizes, but a tuner that makes one up has seen only its own part.
void SeparateNewSizeNames(const std::vector<RecordedPart>& parts) {
  Arena arena;
  NameSet taken(arena);
  for (const RecordedPart& entry : parts) {
    for (const std::string_view name : entry.record.size_names) taken.Claim(name);
  }
  for (const auto& [part, record, copies] : parts) {
    if (record.size_names.empty()) continue;
    Model& model = part->model;
    const absl::flat_hash_set<std::string_view> own(record.size_names.begin(),
                                                    record.size_names.end());
    absl::flat_hash_map<std::string_view, std::string_view> renamed;
    for (const std::string_view name : SizeNames(model)) {
      if (!own.contains(name) && !taken.Claim(name))
        renamed[name] = model.pool().Copy(taken.Fresh(name));
    }
    if (renamed.empty()) continue;
    Relabel(model, [&](LabelKind kind, std::string_view label) {
      return kind == LabelKind::kSize && renamed.contains(label) ? renamed.at(label) : label;
    });
  }
}

bool DeclaresOtherTypes(const RecordedPart& entry) {
  const int64_t digest = entry.record.value_info_digest;
  return digest != 0 && digest != DigestOfValueInfos(entry.part->model.root());
}

// A GE node's rest with the inputs spelled as in `former`. A tuner may have set its other fields.
std::string WithInputsOf(std::string_view former, std::string_view rest) {
  wire::Writer out;
  FieldMerger fields(out, rest);
  fields.Replace(ge_io::OpField::kInput);
  for (const wire::Field& field : wire::Fields(former)) {
    if (field.number == ge_io::OpField::kInput) out.Raw(field.whole);
  }
  fields.Finish();
  return out.ToString();
}

class OwnMerger {
 public:
  explicit OwnMerger(std::vector<RecordedPart> parts)
      : parts_(std::move(parts)),
        whole_(parts_.front().record),
        first_(parts_.front().part->model),
        model_(first_.family()),
        graph_(model_.root()),
        is_ge_(first_.family() == Family::kGe),
        stitcher_(model_, graph_) {}

  absl::StatusOr<Model> Run() && {
    for (RecordedPart& entry : parts_) {
      absl::StatusOr<Boundary> boundary = FindOwnBoundary(entry.part->model.root(), entry.record);
      if (!boundary.ok()) return InFile(entry.part->name, boundary.status());
      ABSL_ASSIGN_OR_RETURN(entry.copies, stitcher_.Add(*entry.part, *std::move(boundary)));
    }
    ABSL_RETURN_IF_ERROR(stitcher_.Connect());
    RestoreOrder();
    RestoreHeader();
    for (const RecordedPart& entry : parts_) ABSL_RETURN_IF_ERROR(AddUnownedGraphs(*entry.part));
    ABSL_RETURN_IF_ERROR(is_ge_ ? FinishGe() : FinishOnnx());
    return std::move(model_);
  }

 private:
  // A node that a tuner made follows the one before it in its part.
  void RestoreOrder() {
    originals_.reserve(graph_.node_count());
    std::vector<int64_t> positions(graph_.id_limit());
    for (const RecordedPart& entry : parts_) {
      absl::flat_hash_map<std::string_view, int64_t> recorded(entry.record.node_keys.size());
      for (size_t i = 0; i < entry.record.node_keys.size(); ++i)
        recorded.emplace(entry.record.node_keys[i], entry.record.node_positions[i]);
      int64_t position =
          entry.record.node_positions.empty() ? INT64_MAX : entry.record.node_positions.front();
      for (const NodeId id : entry.part->model.root().nodes()) {
        const NodeId copy = entry.copies[IndexOf(id)];
        if (copy == kNoNode) continue;
        if (const auto found = recorded.find(KeyOf(graph_.node(copy))); found != recorded.end()) {
          position = found->second;
          originals_[found->first] = copy;
        }
        positions[IndexOf(copy)] = position;
      }
    }
    std::vector<NodeId> order = graph_.nodes();
    std::ranges::stable_sort(order, {}, [&](NodeId id) { return positions[IndexOf(id)]; });
    graph_.SetOrder(std::move(order));
  }

  NodeId Original(std::string_view key) const {
    const auto found = originals_.find(key);
    return found != originals_.end() ? found->second : kNoNode;
  }

  void RestoreHeader() {
    GraphHeader& header = graph_.header();
    Pool& pool = model_.pool();
    header.name = whole_.graph_name;
    header.rest = whole_.graph_rest;
    header.attributes = WithoutRecord(first_.root().header().attributes, pool);
    if (whole_.root_flag != 1) header.attributes = pool.Without(header.attributes, kIsRootGraph);
    if (whole_.root_flag == 0)
      header.attributes = pool.With(header.attributes, kIsRootGraph, false);
    model_.attributes = first_.attributes;
    model_.rest = {whole_.model_rest, model_.family()};
    for (const std::string_view key : whole_.input_keys) {
      if (Original(key) != kNoNode) header.listed_inputs.push_back(Original(key));
    }
  }

  absl::Status AddUnownedGraphs(const Part& part) {
    for (const GraphId id : part.model.graphs()) {
      const Graph& graph = part.model.graph(id);
      const GraphHeader& header = graph.header();
      if (&graph == &part.model.root() || graph.owner_graph() != kNoGraph) continue;
      if (header.is_function) {
        const auto [known, is_new] =
            functions_.try_emplace({header.domain, header.name, header.overload}, &graph);
        if (!is_new && carry::Fingerprint(*known->second) != carry::Fingerprint(graph)) {
          return Fault(part, absl::StrCat("its function ", Quote(header.name),
                                          " differs from that of another part"));
        }
        if (!is_new) continue;
      }
      model_.CopyGraph(part.model, graph);
    }
    return absl::OkStatus();
  }

  bool IsAsRecorded() const { return carry::Fingerprint(graph_) == whole_.fingerprint; }

  void RestoreStaleFields(const Record& record) {
    ge_io::Decoder decoder(model_.pool(), record.node_ranks.size() * 64);
    for (size_t i = 0; i < record.node_keys.size(); ++i) {
      const NodeId id = Original(record.node_keys[i]);
      if (id == kNoNode) continue;
      if (!record.node_rests.empty() && !record.node_rests[i].empty())
        graph_.SetRest(id, WithInputsOf(record.node_rests[i], graph_.node(id).rest));
      if (record.node_ranks.empty() || record.node_ranks[i].empty()) continue;
      std::vector<const Attribute*> attributes(graph_.node(id).attributes.begin(),
                                               graph_.node(id).attributes.end());
      attributes.insert(attributes.begin() +
                            std::clamp<int64_t>(record.rank_places[i], 0, std::ssize(attributes)),
                        decoder.DecodeAttribute(record.node_ranks[i]));
      graph_.SetAttributes(id, model_.pool().NewAttributes(attributes));
    }
  }

  absl::Status FinishGe() {
    for (size_t i = 0; i < whole_.output_keys.size(); ++i) {
      const NodeId id = Original(whole_.output_keys[i]);
      if (id == kNoNode)
        return ErrorAt(graph_, kNoNode, "no part has its output " + Quote(whole_.output_keys[i]));
      graph_.header().listed_outputs.push_back(
          {id, static_cast<uint32_t>(whole_.output_indices[i])});
    }
    absl::flat_hash_map<std::string_view, std::vector<size_t>> places;
    for (size_t i = 1; i < whole_.graph_order.size(); ++i)
      places[whole_.graph_order[i]].push_back(i);
    std::vector<GraphId> order = model_.graphs();
    std::stable_sort(order.begin() + 1, order.end(), [&](GraphId a, GraphId b) {
      const auto place = [&](GraphId id) {
        const auto found = places.find(model_.graph(id).header().name);
        if (found == places.end()) return SIZE_MAX;
        return model_.graph(id).owner_graph() != kNoGraph ? found->second.back()
                                                          : found->second.front();
      };
      return place(a) < place(b);
    });
    model_.SetOrder(std::move(order));
    if (!IsAsRecorded()) {
      graph_.SetOrder(TopologicalOrder(graph_).nodes);
      NumberNodes(model_, graph_);
      return absl::OkStatus();
    }
    for (const RecordedPart& entry : parts_) RestoreStaleFields(entry.record);
    ge_io::OrderConsumers(graph_);
    graph_.set_edited(false);
    return absl::OkStatus();
  }

  absl::Status MergeOpsets() {
    graph_.header().opsets = first_.root().header().opsets;
    for (const RecordedPart& entry : parts_) {
      for (const Opset& opset : entry.part->model.root().header().opsets) {
        const std::optional<int64_t> version = onnx_io::OpsetOf(graph_.header(), opset.domain);
        if (!version) graph_.header().opsets.push_back(opset);
        if (version.value_or(opset.version) !=
            onnx_io::OpsetOf(entry.part->model.root().header(), opset.domain)) {
          return Fault(*entry.part,
                       absl::StrCat("it imports version ", opset.version, " of the domain ",
                                    Quote(opset.domain), ", but ", parts_.front().part->name,
                                    " imports ", version.value_or(0)));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddOnnxResults() {
    absl::flat_hash_map<std::string_view, const Type*> types;
    for (const RecordedPart& entry : parts_) {
      const Graph& graph = entry.part->model.root();
      for (const Input& slot : graph.node(OutputNodeOf(graph)).inputs) types[slot.name] = slot.type;
    }
    const NodeId list = graph_.AddNode(
        {.type = kOnnxOutput, .input_count = whole_.output_keys.size(), .role = Role::kOutput});
    originals_[""] = list;
    for (uint32_t i = 0; i < whole_.output_keys.size(); ++i) {
      const std::string_view name = whole_.output_keys[i];
      const ValueId value = stitcher_.ValueNamed(name);
      if (!value) return ErrorAt(graph_, kNoNode, "no part gives its output " + Quote(name));
      graph_.Connect(value, {list, i});
      graph_.Rename(SlotId{list, i}, name);
      graph_.SetType(SlotId{list, i}, types[name]);
    }
    return absl::OkStatus();
  }

  // The parts hold only the edges inside them, and in another order.
  void RestoreOnnxControlEdges() {
    for (size_t i = 0; i < whole_.control_edges.size(); i += 2) {
      const NodeId from = Original(whole_.control_edges[i]);
      const NodeId to = Original(whole_.control_edges[i + 1]);
      if (from == kNoNode || to == kNoNode) continue;
      graph_.RemoveControlEdge(from, to);
      graph_.AddControlEdge(from, to);
    }
  }

  absl::Status FinishOnnx() {
    ABSL_RETURN_IF_ERROR(MergeOpsets());
    ABSL_RETURN_IF_ERROR(AddOnnxResults());
    RestoreOnnxControlEdges();
    graph_.set_edited(!IsAsRecorded() || std::ranges::any_of(parts_, DeclaresOtherTypes));
    if (!graph_.edited()) return absl::OkStatus();
    // Before IR version 4 every initializer is listed as an input, which a tuner's new ones are
    // not.
    if (wire::FindField(model_.rest.bytes, onnx_io::ModelField::kIrVersion).AsInt() < 4) {
      for (const NodeId id : graph_.nodes()) {
        const Node& node = graph_.node(id);
        if (node.role == Role::kInput && node.attributes.Has(kValue))
          graph_.SetOperator(id, "", kOnnxInitializer, Role::kConstant);
      }
      std::erase_if(graph_.header().listed_inputs,
                    [&](NodeId id) { return graph_.node(id).role != Role::kInput; });
      onnx_io::StampHeader(model_);
    }
    return Sort(graph_);
  }

  std::vector<RecordedPart> parts_;
  const Record& whole_;
  const Model& first_;
  Model model_;
  Graph& graph_;
  bool is_ge_;
  Stitcher stitcher_;
  absl::flat_hash_map<std::string_view, NodeId>
      originals_;  // By key: the nodes that the original had.
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, std::string_view>,
                      const Graph*>
      functions_;
};

}  // namespace

absl::StatusOr<Model> MergeOwnParts(std::vector<Part> parts) {
  ABSL_ASSIGN_OR_RETURN(std::vector<RecordedPart> recorded, Collect(parts));
  SeparateNewSizeNames(recorded);
  return OwnMerger(std::move(recorded)).Run();
}

}  // namespace graphport::tuning
