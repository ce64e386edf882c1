#include "graphport/tools/tuning/split.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/guest.h"
#include "graphport/converters/ge/encoder.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/ge/prepare.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/prepare.h"
#include "graphport/converters/weights/absent_weights.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/tuning/cut.h"
#include "graphport/tools/tuning/in_parallel.h"
#include "graphport/tools/tuning/labels.h"
#include "graphport/tools/tuning/record.h"
#include "graphport/tools/tuning/runnable_form.h"
#include "graphport/tools/tuning/split_id.h"
#include "graphport/tools/tuning/value_infos.h"

namespace graphport::tuning {
namespace {

// As it would be saved, so that names are unique and parts need no further changes.
absl::Status Settle(Model& model) {
  const Graph& root = model.root();
  if (std::ranges::any_of(root.nodes(),
                          [&](NodeId id) { return root.node(id).family() != model.family(); })) {
    return absl::InvalidArgumentError("the model mixes ONNX and GE nodes; translate it first");
  }
  if (HasRecord(model)) return absl::InvalidArgumentError("the model is itself a part of a split");
  if (model.family() == Family::kGe) {
    ge_io::Prepare(model);
    return absl::OkStatus();
  }
  ABSL_RETURN_IF_ERROR(TurnAbsentWeightsIntoInputs(model).status());
  ABSL_RETURN_IF_ERROR(onnx_io::Prepare(model));
  for (const GraphId id : model.graphs()) model.graph(id).set_edited(false);
  return absl::OkStatus();
}

class PartFinisher {
 public:
  PartFinisher(const Model& model, CutPart& part, const std::vector<int64_t>& positions)
      : original_(model.root()),
        part_(part),
        graph_(part.model.root()),
        pool_(part.model.pool()),
        positions_(positions) {}

  absl::Status Finish(PartForm form, Record& record) {
    const bool is_ge = original_.header().family == Family::kGe;
    for (uint32_t i = 0; i < part_.originals.size(); ++i) {
      const Node& node = graph_.node(NodeId{i});
      if (node.role == Role::kInput) {
        record.own_inputs.push_back(KeyOf(node));
        record.own_input_types.push_back(
            pool_.Copy(ToText(node.outputs.empty() ? nullptr : node.outputs[0].type)));
      }
      record.node_keys.push_back(KeyOf(node));
      record.node_positions.push_back(positions_[IndexOf(part_.originals[i])]);
    }
    RecordBoundary(is_ge, record);
    if (is_ge) {
      SetAsideStaleFields(record);
      graph_.header().attributes = pool_.With(graph_.header().attributes, kIsRootGraph, true);
    }
    if (form == PartForm::kRunnable && is_ge) {
      ABSL_RETURN_IF_ERROR(MakeGeRunnable(graph_, part_.ends, part_.place_holders));
    } else if (form == PartForm::kRunnable) {
      MakeOnnxRunnable(graph_, part_.ends, part_.place_holders);
    }
    if (is_ge) CompleteNewNodes();
    if (!is_ge) {
      record.size_names = SizeNames(part_.model);
      record.value_info_digest = DigestOfValueInfos(graph_);
    }
    graph_.SetOrder(TopologicalOrder(graph_).nodes);
    graph_.set_edited(!is_ge && form == PartForm::kPlaceHolders);
    return absl::OkStatus();
  }

 private:
  void RecordBoundary(bool is_ge, Record& record) {
    for (const NodeId id : part_.place_holders) {
      const Node& node = graph_.node(id);
      record.imports.push_back(is_ge ? node.attributes.Get<std::string_view>(kPeerName).value_or("")
                                     : node.outputs[0].name);
      record.import_types.push_back(pool_.Copy(ToText(node.outputs[0].type)));
    }
    for (const NodeId id : part_.ends) {
      const Input& input = graph_.input({id, 0});
      record.exports.push_back(is_ge ? graph_.node(id).name : graph_.output(input.source).name);
      record.export_types.push_back(pool_.Copy(ToText(input.type)));
    }
  }

  // Ranks, and the spelling of inputs that are now cut.
  void SetAsideStaleFields(Record& record) {
    for (uint32_t i = 0; i < part_.originals.size(); ++i) {
      const NodeId id{i};
      const Node& node = graph_.node(id);
      const auto ranks =
          std::ranges::find(node.attributes, ge_io::kConsumerRanks, &Attribute::name);
      wire::Writer out;
      if (ranks != node.attributes.end()) ge_io::EncodeAttribute(**ranks, out, pool_);
      record.node_ranks.push_back(pool_.Copy(out.ToString()));
      record.rank_places.push_back(ranks - node.attributes.begin());
      graph_.RemoveAttribute(id, ge_io::kConsumerRanks);

      const bool is_stale =
          ReadsCut(id) && wire::FindField(node.rest, ge_io::OpField::kInput).number != 0;
      record.node_rests.push_back(is_stale ? node.rest : "");
      if (!is_stale) continue;
      out.Clear();
      FieldMerger fields(out, node.rest);
      fields.Replace(ge_io::OpField::kInput);
      fields.Finish();
      graph_.SetRest(id, out.ToString());
    }
    if (std::ranges::all_of(record.node_rests, &std::string_view::empty)) record.node_rests.clear();
    if (!std::ranges::all_of(record.node_ranks, &std::string_view::empty)) return;
    record.node_ranks.clear();
    record.rank_places.clear();
  }

  bool IsNew(NodeId id) const { return id != kNoNode && IndexOf(id) >= part_.originals.size(); }

  bool ReadsCut(NodeId id) const {
    return std::ranges::any_of(graph_.node(id).inputs,
                               [&](const Input& input) { return IsNew(input.source.node); }) ||
           std::ranges::any_of(graph_.control_inputs(id).ToVector(),
                               [&](NodeId from) { return IsNew(from); });
  }

  void CompleteNewNodes() {
    for (const NodeId id : graph_.nodes()) {
      if (!IsNew(id)) continue;
      wire::Writer rest;
      if (graph_.node(id).type == "Data" || graph_.node(id).type == "PlaceHolder")
        rest.Bytes(ge_io::OpField::kInput, "");
      rest.Int(ge_io::OpField::kHasOutAttr, 1);
      graph_.SetRest(id, rest.ToString());
    }
  }

  const Graph& original_;
  CutPart& part_;
  Graph& graph_;
  Pool& pool_;
  const std::vector<int64_t>& positions_;
};

void RecordWholeModel(const Model& model, Record& record) {
  const Graph& graph = model.root();
  const GraphHeader& header = graph.header();
  const bool is_ge = model.family() == Family::kGe;
  record.graph_name = header.name;
  record.graph_rest = header.rest;
  record.model_rest = model.rest.bytes;
  if (const auto flag = header.attributes.Get<bool>(kIsRootGraph)) record.root_flag = *flag ? 1 : 0;
  for (const NodeId id : header.listed_inputs) {
    if (graph.contains(id)) record.input_keys.push_back(KeyOf(graph.node(id)));
  }
  for (const ValueId value : is_ge ? header.listed_outputs : ResultsOf(graph)) {
    record.output_keys.push_back(is_ge ? graph.node(value.node).name : graph.output(value).name);
    record.output_indices.push_back(value.index);
  }
  for (const GraphId id : is_ge ? model.graphs() : std::vector<GraphId>())
    record.graph_order.push_back(model.graph(id).header().name);
  for (const NodeId id : is_ge ? std::vector<NodeId>() : graph.nodes()) {
    for (const NodeId from : graph.control_inputs(id)) {
      record.control_edges.insert(record.control_edges.end(),
                                  {KeyOf(graph.node(from)), KeyOf(graph.node(id))});
    }
  }
}

// The results of a GE graph that no node takes in: those that it lists, or if it names none, the
// values that nothing reads.
std::vector<ValueId> ListedResults(const Graph& graph) {
  std::vector<ValueId> values = graph.header().listed_outputs;
  std::erase_if(values, [&](ValueId value) {
    return !graph.contains(value.node) || value.index >= graph.node(value.node).outputs.size();
  });
  if (OutputNodeOf(graph) != kNoNode || !ResultsOf(graph).empty()) return values;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.type == "End") return {};
    if (node.role != Role::kOperator || std::ranges::any_of(node.outputs, &Output::used)) continue;
    for (uint32_t i = 0; i < node.outputs.size(); ++i) values.push_back({id, i});
  }
  return values;
}

// Each part lists its own inputs and results. It gets every function, and the first also GE's
// unowned graphs.
void ShareOutTheRest(const Model& model, const std::vector<uint32_t>& part_of_node,
                     std::vector<CutPart>& parts) {
  std::vector<NodeId> copies(model.root().id_limit());
  for (const CutPart& part : parts) {
    for (uint32_t i = 0; i < part.originals.size(); ++i)
      copies[IndexOf(part.originals[i])] = NodeId{i};
  }
  for (const NodeId id : model.root().header().listed_inputs) {
    if (model.root().contains(id))
      parts[part_of_node[IndexOf(id)]].model.root().header().listed_inputs.push_back(
          copies[IndexOf(id)]);
  }
  for (const auto [id, index] : ListedResults(model.root())) {
    parts[part_of_node[IndexOf(id)]].model.root().header().listed_outputs.push_back(
        {copies[IndexOf(id)], index});
  }
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    if (&graph == &model.root() || graph.owner_graph() != kNoGraph) continue;
    for (CutPart& part :
         absl::MakeSpan(parts).subspan(0, graph.header().is_function ? parts.size() : 1)) {
      // Of two GE graphs with one name the later counts, so an unowned one must not come last.
      const GraphId copy = part.model.CopyGraph(model, graph).id();
      std::vector<GraphId> order = part.model.graphs();
      if (!graph.header().is_function)
        std::ranges::stable_partition(
            order, [&](GraphId other) { return other == part.model.root().id() || other == copy; });
      part.model.SetOrder(order);
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Part>> Split(Model model, const Policy& policy, PartForm form) {
  ABSL_RETURN_IF_ERROR(Settle(model));
  const Graph& graph = model.root();
  std::optional<CutTypes> types;
  Units units;
  uint64_t digest = 0;
  // The digest only reads, so it can be taken meanwhile.
  ABSL_RETURN_IF_ERROR(InParallel(2, [&](size_t task) -> absl::Status {
    if (task == 0) {
      ABSL_ASSIGN_OR_RETURN(types, CutTypes::Of(model));
      units = FindUnits(graph, [&](ValueId value) { return types->CanCut(value); });
    } else {
      digest = DigestOfModel(model);
    }
    return absl::OkStatus();
  }));
  ABSL_ASSIGN_OR_RETURN(const Assignment assignment, policy(model, units));
  const std::vector<uint32_t> part_of_node = PartOfEachNode(graph, units, assignment);
  std::vector<CutPart> cut = Cut(model, *types, part_of_node, assignment.is_tuned.size());
  ShareOutTheRest(model, part_of_node, cut);
  if (model.family() == Family::kOnnx) ShareOutValueInfos(graph, part_of_node, cut);

  std::vector<int64_t> positions(graph.id_limit());
  int64_t position = 0;
  for (const NodeId id : graph.nodes()) positions[IndexOf(id)] = position++;
  std::vector<std::string> names;
  std::array<int, 2> counts{};
  names.reserve(assignment.is_tuned.size());
  for (const bool is_tuned : assignment.is_tuned)
    names.push_back(
        absl::StrCat(is_tuned ? "aicore_" : "", "subgraph_", counts[is_tuned ? 1 : 0]++));
  const std::string id = SplitId(digest, part_of_node);

  ABSL_RETURN_IF_ERROR(InParallel(cut.size(), [&](size_t i) -> absl::Status {
    Record record{.split_id = id,
                  .index = static_cast<int64_t>(i),
                  .first_part_name = names[0],
                  .part_count = std::ssize(cut)};
    if (i == 0) {
      record.part_names.assign(names.begin(), names.end());
      record.fingerprint = carry::Fingerprint(graph);
      RecordWholeModel(model, record);
    }
    ABSL_RETURN_IF_ERROR(PartFinisher(model, cut[i], positions).Finish(form, record));
    if (form == PartForm::kRunnable) WriteRecord(record, cut[i].model);
    return absl::OkStatus();
  }));
  std::vector<Part> parts;
  parts.reserve(cut.size());
  for (size_t i = 0; i < cut.size(); ++i) parts.push_back({names[i], std::move(cut[i].model)});
  return parts;
}

}  // namespace graphport::tuning
