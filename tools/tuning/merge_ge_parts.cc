#include <algorithm>
#include <map>
#include <tuple>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/ge_order.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/tuning/ge_boundary.h"
#include "graphport/tools/tuning/merge_kinds.h"

namespace graphport::tuning {
namespace {

constexpr std::string_view kMergedName = "whole_graph_after_tune";

// GE moved these constants to files for the tuner.
void RecoverConstants(Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    const Attributes attributes = graph.node(id).attributes;
    const auto name = attributes.Get<std::string_view>("_origin_name_4_recover");
    const Tensor* const content = ConstantOf(graph.node(id));
    if (graph.node(id).type != "FileConstant" || !name || content == nullptr) continue;
    Tensor tensor = *attributes.Get<const Tensor*>(kValue).value_or(content);
    tensor.payload = content->payload;
    ge_io::InlineFileConstant(graph, id, graph.pool().New(tensor));
    graph.SetOperator(id, kGeDialect,
                      attributes.Get<std::string_view>("_origin_type_4_recover").value_or("Const"));
    graph.Rename(id, *name);
  }
}

absl::Status CheckForm(const Model& part) {
  if (part.family() != Family::kGe)
    return absl::InvalidArgumentError("it has no record of a split, and is not a part from GE");
  const Graph& graph = part.root();
  for (const NodeId id : graph.nodes()) {
    if (graph.node(id).type == "PlaceHolder" || graph.node(id).type == "End") {
      return ErrorAt(graph, id,
                     "the part is not in runnable form; split --partitioned makes it so");
    }
  }
  return absl::OkStatus();
}

// "" for the root.
std::string_view ParentOf(const Model& part) {
  const Attributes attributes = part.root().header().attributes;
  return attributes.Get<bool>(kIsRootGraph) == true
             ? ""
             : attributes.Get<std::string_view>(kParentGraph).value_or("");
}

// By the name of each End in a part from 2020: the name of the NetOutput that lists it.
absl::flat_hash_map<std::string_view, std::string_view> OldLists(
    const std::vector<const Part*>& parts) {
  absl::flat_hash_map<std::string_view, std::string_view> lists;
  for (const Part* part : parts) {
    const Graph& graph = part->model.root();
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (node.role != Role::kOutput || node.attributes.Has(kAliasSlots)) continue;
      const StringSpan ends = node.attributes.Get<StringSpan>(kAliasNames).value_or(StringSpan());
      for (const std::string_view end : ends) lists[end] = node.name;
    }
  }
  return lists;
}

absl::Status CheckRepeats(const Graph& merged, const std::vector<NodeId>& copies, const Part& part,
                          absl::flat_hash_map<std::string_view, const Part*>& owners) {
  for (const NodeId copy : copies) {
    if (copy == kNoNode) continue;
    const Part* const owner = owners.try_emplace(merged.node(copy).name, &part).first->second;
    if (owner == &part || owner->model.root().header().name != part.model.root().header().name)
      continue;
    return InFile(part.name, absl::InvalidArgumentError("it repeats the part in " + owner->name));
  }
  return absl::OkStatus();
}

absl::Status MergeInto(Model& model, Graph& graph, const std::vector<const Part*>& parts) {
  const auto old_lists = OldLists(parts);
  Stitcher stitcher(model, graph);
  absl::flat_hash_map<std::string_view, const Part*> owners;
  for (const Part* part : parts) {
    const Graph& own = part->model.root();
    absl::StatusOr<Boundary> boundary =
        FindGeBoundary(own, [](std::string_view /*end*/) { return true; });
    if (!boundary.ok()) return InFile(part->name, boundary.status());
    for (auto& [id, peer] : boundary->stand_ins) {
      const Attributes attributes = own.node(id).attributes;
      if (const auto list = old_lists.find(peer); list != old_lists.end()) {
        peer = OldExportName(list->second,
                             attributes.Get<std::string_view>(kProducerName).value_or(""),
                             attributes.Get<int64_t>(kProducerOutput).value_or(0));
      }
    }
    ABSL_ASSIGN_OR_RETURN(const std::vector<NodeId> copies,
                          stitcher.Add(*part, *std::move(boundary)));
    ABSL_RETURN_IF_ERROR(CheckRepeats(graph, copies, *part, owners));
  }
  ABSL_RETURN_IF_ERROR(stitcher.Connect());
  if (const auto unread = stitcher.FindUnreadExport()) {
    return InFile(unread->first,
                  absl::InvalidArgumentError(absl::StrCat(
                      "no part reads its ", Quote(unread->second), "; is a part missing?")));
  }
  RecoverConstants(graph);
  return absl::OkStatus();
}

absl::Status AttachSubgraphs(Model& model, std::map<std::string_view, GraphId> unattached) {
  for (const GraphId id : model.graphs()) {
    Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) {
      std::vector<Subgraph> subgraphs(graph.node(node).subgraphs.begin(),
                                      graph.node(node).subgraphs.end());
      for (Subgraph& subgraph : subgraphs) {
        if (subgraph.missing_name.empty()) continue;
        const auto found = unattached.extract(subgraph.missing_name);
        if (!found)
          return ErrorAt(graph, node,
                         "no part belongs to its subgraph " + Quote(subgraph.missing_name));
        subgraph = {found.mapped()};
      }
      if (!subgraphs.empty()) model.SetSubgraphs(graph, node, subgraphs);
    }
  }
  if (unattached.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "no node owns the subgraph ", Quote(unattached.begin()->first), "; is a part missing?"));
}

}  // namespace

absl::StatusOr<Model> MergeGeParts(std::vector<Part> parts) {
  // By file name, with numbers in their order, so that the order of arguments does not matter.
  std::ranges::stable_sort(parts, {}, [](const Part& part) {
    const std::string file = std::filesystem::path(part.name).filename();
    return std::tuple(!file.starts_with("aicore_"), file.size(), file);
  });
  std::map<std::string_view, std::vector<const Part*>> groups;
  for (const Part& part : parts) {
    ABSL_RETURN_IF_ERROR(InFile(part.name, CheckForm(part.model)));
    groups[ParentOf(part.model)].push_back(&part);
  }
  if (!groups.contains(""))
    return absl::InvalidArgumentError("none of the parts belongs to the root graph");
  Model model(Family::kGe);
  model.root().header().name = kMergedName;
  model.attributes = groups[""].front()->model.attributes;
  model.rest = groups[""].front()->model.rest;
  std::map<std::string_view, GraphId> subgraphs;
  for (const auto& [parent, members] : groups) {
    Graph& graph = parent.empty() ? model.root() : model.AddGraph(Family::kGe, parent);
    if (!parent.empty()) subgraphs[parent] = graph.id();
    ABSL_RETURN_IF_ERROR(MergeInto(model, graph, members));
  }
  ABSL_RETURN_IF_ERROR(AttachSubgraphs(model, subgraphs));
  ABSL_RETURN_IF_ERROR(ToStatus(VerifyNesting(model)));
  ABSL_RETURN_IF_ERROR(SortModel(model).status());
  for (const GraphId id : model.graphs()) {
    Graph& graph = model.graph(id);
    if (id != model.root().id() && !subgraphs.contains(graph.header().name)) continue;
    for (const NodeId node : graph.nodes()) {
      if (graph.node(node).role == Role::kInput) graph.header().listed_inputs.push_back(node);
    }
  }
  return model;
}

}  // namespace graphport::tuning
