#include "graphport/tools/inspect/extract_references.h"

#include <algorithm>
#include <string_view>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/references.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/tools/tuning/part.h"
#include "graphport/tools/tuning/record.h"

namespace graphport {
namespace {

using Names = absl::flat_hash_set<std::string_view>;

constexpr std::string_view kReferencedSlot = "ref_port_index";

template <typename Predicate>
std::string_view WithoutFields(std::string_view message, Predicate is_stale, Pool& pool) {
  RestCollector rest;
  for (const wire::Field& field : wire::Fields(message)) {
    if (!is_stale(field)) rest.Add(field);
  }
  return rest.Finish(pool);
}

template <typename Predicate>
void FilterList(Graph& graph, NodeId id, std::string_view name, Predicate is_stale) {
  const StringSpan former = graph.node(id).attributes.Get<StringSpan>(name).value_or(StringSpan());
  std::vector<std::string_view> items(former.begin(), former.end());
  if (std::erase_if(items, is_stale) != 0) graph.SetAttribute(id, name, StringSpan(items));
}

// Whether all its edges join the same nodes as before.
bool HasSameNeighbours(const Graph& source, NodeId id, const std::vector<NodeId>& copies,
                       const Graph& graph) {
  const Node& node = source.node(id);
  const NodeId copy = copies[IndexOf(id)];
  const auto is_gone = [&](NodeId other) { return copies[IndexOf(other)] == kNoNode; };
  for (uint32_t i = 0; i < node.inputs.size() && i < graph.node(copy).inputs.size(); ++i) {
    const ValueId from = node.inputs[i].source;
    if (from && copies[IndexOf(from.node)] != graph.input({copy, i}).source.node) return false;
  }
  for (uint32_t i = 0; i < node.outputs.size() && i < graph.node(copy).outputs.size(); ++i) {
    const std::vector<SlotId> uses = source.uses({id, i}).ToVector();
    if (uses.size() != graph.uses({copy, i}).ToVector().size() ||
        std::ranges::any_of(uses, is_gone, &SlotId::node)) {
      return false;
    }
  }
  return std::ranges::none_of(source.control_inputs(id).ToVector(), is_gone) &&
         std::ranges::none_of(source.control_outputs(id).ToVector(), is_gone);
}

void DropGeReferences(const Graph& source, const std::vector<NodeId>& copies, Model& part) {
  Graph& graph = part.root();
  Pool& pool = part.pool();
  NameChanges dropped_nodes;
  Names labels;
  for (const NodeId id : source.nodes()) {
    const Node& node = source.node(id);
    if (copies[IndexOf(id)] == kNoNode) {
      dropped_nodes[node.name] = std::nullopt;
    } else if (const auto label = node.attributes.Get<std::string_view>(streams::kLabel)) {
      labels.insert(*label);
    }
  }
  const auto names_neighbours = [](const wire::Field& field) {
    return field.number >= ge_io::OpField::kInputName && field.number <= ge_io::OpField::kDstIndex;
  };
  for (const NodeId id : source.nodes()) {
    const NodeId copy = copies[IndexOf(id)];
    if (copy == kNoNode || graph.node(copy).family() != Family::kGe) continue;
    if (!HasSameNeighbours(source, id, copies, graph))
      graph.SetRest(copy, WithoutFields(graph.node(copy).rest, names_neighbours, pool));
    FilterList(graph, copy, streams::kActiveLabels,
               [&](std::string_view label) { return !labels.contains(label); });
    FilterList(graph, copy, "_class", [&](std::string_view place) {
      return dropped_nodes.contains(absl::StripPrefix(place, "loc:@"));
    });
  }
  // A new input may have taken a dropped node's name, so saving would not notice these.
  UpdateReferences(graph, graph.nodes(), dropped_nodes);
  Attributes& attributes = graph.header().attributes;
  for (const std::string_view name : {"attr_model_out_nodes_name", "tasks"}) {
    part.attributes = pool.Without(part.attributes, name);
    attributes = pool.Without(attributes, name);
  }
  attributes = pool.Without(attributes, tuning::kParentGraph);
  if (attributes.Has(tuning::kIsRootGraph))
    attributes = pool.With(attributes, tuning::kIsRootGraph, true);
}

void DropOnnxReferences(Model& part) {
  constexpr uint32_t kQuantizationAnnotation = 14;
  constexpr uint32_t kTensorName = 1;
  constexpr uint32_t kParameter = 2;
  constexpr uint32_t kEntryValue = 2;
  Graph& graph = part.root();
  if (wire::FindField(graph.header().rest, kQuantizationAnnotation).number != 0) {
    Names values;
    for (const NodeId id : graph.nodes()) {
      for (const Output& output : graph.node(id).outputs) values.insert(output.name);
    }
    const auto is_stale = [&](const wire::Field& entry) {
      if (entry.number != kQuantizationAnnotation) return false;
      for (const wire::Field& field : wire::Fields(entry.bytes)) {
        if (field.number == kTensorName && !values.contains(field.bytes)) return true;
        if (field.number == kParameter &&
            !values.contains(wire::FindField(field.bytes, kEntryValue).bytes)) {
          return true;
        }
      }
      return false;
    };
    graph.header().rest = WithoutFields(graph.header().rest, is_stale, part.pool());
  }
  const auto trains_the_whole = [](const wire::Field& field) {
    return field.number == onnx_io::ModelField::kTrainingInfo;
  };
  part.rest.bytes = WithoutFields(part.rest.For(Family::kOnnx), trains_the_whole, part.pool());
  // A record that cannot be read is no reference to anything.
  tuning::MoveRecordFromMetadata(part).IgnoreError();
}

}  // namespace

void DropStaleReferences(const Graph& source, const std::vector<NodeId>& copies, Model& part) {
  if (part.family() == Family::kGe) {
    DropGeReferences(source, copies, part);
  } else {
    DropOnnxReferences(part);
  }
  Attributes& attributes = part.root().header().attributes;
  attributes = tuning::WithoutRecord(attributes, part.pool());
}

const Type* AsBoundaryType(const Type* type, Pool& pool) {
  if (type == nullptr) return nullptr;
  if (ReusedInputOf(*type)) type = WithField(pool, *type, kReuseInput, 0);
  Type plain = *type;
  for (const std::string_view name : {kParentIndex, kSourceVariable, kReferencedSlot})
    plain.attributes = pool.Without(plain.attributes, name);
  return plain.attributes.size() == type->attributes.size() ? type : pool.Intern(plain);
}

}  // namespace graphport
