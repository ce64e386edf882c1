#include "graphport/ir/edit/propagation.h"

#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "graphport/ir/edit/descriptor_fields.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/unknown_shapes.h"

namespace graphport {
namespace {

Type CopyOf(const Type* type) { return type != nullptr ? *type : Type(); }

const Type* Reshaped(Pool& pool, const Type* former, IntSpan sizes) {
  Type type = CopyOf(former);
  type.shape = pool.TensorType(type.element, sizes)->shape;
  return pool.Intern(type);
}

// The number would override the string.
const Type* Relabelled(Pool& pool, const Type* former, std::string_view layout) {
  Type type = CopyOf(former);
  type.layout = layout;
  type.attributes = pool.Without(type.attributes, "format_for_int");
  return pool.Intern(type);
}

std::string GeNameOf(ElementType element) {
  return "DT_" +
         absl::AsciiStrToUpper(absl::StrReplaceAll(NameOf(element), {{"float32", "float"},
                                                                     {"float64", "double"},
                                                                     {"float8e", "float8_e"},
                                                                     {"float6e", "float6_e"},
                                                                     {"float4e", "float4_e"}}));
}

const Type* WithOriginOf(const Type& source, Type type, Pool& pool) {
  constexpr int64_t kUnknownRank = -2;
  std::vector<int64_t> sizes;
  for (const Dim& dim : source.shape.value_or(Shape())) sizes.push_back(dim.size);
  if (!source.shape) sizes.push_back(kUnknownRank);
  type.element = source.element;
  type.shape = source.shape;
  type.attributes = source.element != ElementType::kUndefined
                        ? pool.With(type.attributes, "origin_data_type", GeNameOf(source.element))
                        : pool.Without(type.attributes, "origin_data_type");
  type.attributes = pool.With(pool.With(type.attributes, "origin_shape", IntSpan(sizes)),
                              "origin_shape_initialized", true);
  const Attribute* const range = source.attributes.Find("shape_range");
  type.attributes = range != nullptr ? pool.With(type.attributes, range)
                                     : pool.Without(type.attributes, "shape_range");
  return WithField(pool, type, kRealDimCount, std::ssize(source.shape.value_or(Shape())));
}

}  // namespace

void SetShape(Graph& graph, SlotId slot, IntSpan sizes) {
  graph.SetType(slot, Reshaped(graph.pool(), graph.TypeOf(graph.input(slot)), sizes));
}

void SetShape(Graph& graph, ValueId value, IntSpan sizes) {
  graph.SetType(value, Reshaped(graph.pool(), graph.output(value).type, sizes));
}

void PropagateOutputTypes(Graph& graph, NodeId id) {
  if (IsMarkedUnknown(graph)) return;
  for (uint32_t i = 0; i < graph.node(id).outputs.size(); ++i) {
    const Type* const type = graph.output({id, i}).type;
    if (type == nullptr) continue;
    graph.SetType(ValueId{id, i}, WithOriginOf(*type, *type, graph.pool()));
    for (const SlotId use : graph.uses({id, i})) {
      if (const Type* const own = graph.input(use).type)
        graph.SetType(use, WithOriginOf(*type, *own, graph.pool()));
    }
  }
}

absl::Status InsertLayoutChain(Graph& graph, SlotId slot, absl::Span<const LayoutStep> steps) {
  ABSL_RETURN_IF_ERROR(CheckExists(graph, slot));
  if (!graph.input(slot).source) return ErrorAt(graph, slot.node, "the input is not connected");
  for (LayoutStep step : steps) {
    const Type* const type = graph.output(graph.input(slot).source).type;
    step.node.input_count = 1;
    step.node.output_count = 1;
    const NodeId id = graph.AddNode(step.node);
    ABSL_RETURN_IF_ERROR(InsertBefore(graph, slot, id));
    graph.SetType(SlotId{id, 0}, Relabelled(graph.pool(), type, step.from));
    graph.SetType(ValueId{id, 0}, Relabelled(graph.pool(), type, step.to));
  }
  return absl::OkStatus();
}

}  // namespace graphport
