#include "graphport/converters/ops/input_shapes.h"

#include <algorithm>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"

namespace graphport {
namespace {

using NamedSizes = absl::flat_hash_map<std::string_view, int64_t>;

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("--input-shape: ", parts...));
}

std::optional<int64_t> ParseSize(std::string_view text) {
  const std::pair<std::string_view, std::string_view> ends =
      absl::StrSplit(text, absl::MaxSplits('~', 1));
  int64_t first = 0;
  int64_t last = 0;
  if (!absl::SimpleAtoi(ends.first, &first) || first < Dim::kUnknown) return std::nullopt;
  if (text.find('~') == std::string_view::npos) return first;
  if (!absl::SimpleAtoi(ends.second, &last) || (last < first && last != Dim::kUnknown))
    return std::nullopt;
  return first == last ? first : Dim::kUnknown;
}

// GE repeats the shape in `origin_shape`.
const Type* WithShape(const Type& former, const std::vector<Dim>& dims, Pool& pool) {
  Type type = former;
  type.shape = dims;
  if (type.attributes.Has("origin_shape")) {
    std::vector<int64_t> sizes;
    sizes.reserve(dims.size());
    for (const Dim& dim : dims) sizes.push_back(dim.size);
    type.attributes = pool.With(type.attributes, "origin_shape", IntSpan(sizes));
  }
  return pool.Intern(type);
}

const Type* WithNamedSizes(const Type* type, const NamedSizes& sizes, Pool& pool) {
  if (type == nullptr || !type->shape) return type;
  std::vector<Dim> dims(type->shape->begin(), type->shape->end());
  for (Dim& dim : dims) {
    if (const auto size = sizes.find(dim.name); size != sizes.end()) dim = {size->second};
  }
  return Shape(dims) == *type->shape ? type : WithShape(*type, dims, pool);
}

absl::Status Apply(const InputShape& shape, Graph& graph, NodeId id, NamedSizes& named_sizes) {
  const Node& node = graph.node(id);
  const Type* const type = node.outputs.empty() ? nullptr : node.outputs[0].type;
  if (type == nullptr || !type->is_tensor()) return Invalid(Quote(shape.name), " is not a tensor");
  const auto conflict = [&] {
    return Invalid(Quote(shape.name), " is ", ToText(type), " in the model, so it cannot be [",
                   absl::StrJoin(shape.sizes, ","), "]");
  };
  // In GE an empty shape may only mean that nobody has set it.
  const bool has_rank = type->shape && !(node.family() == Family::kGe && type->shape->empty());
  if (has_rank && type->shape->size() != shape.sizes.size()) return conflict();
  std::vector<Dim> dims;
  for (const int64_t size : shape.sizes) {
    dims.push_back(has_rank ? (*type->shape)[dims.size()] : Dim());
    Dim& dim = dims.back();
    if (size == Dim::kUnknown) continue;
    if (dim.known() && dim.size != size) return conflict();
    if (!dim.name.empty() && named_sizes.try_emplace(dim.name, size).first->second != size) {
      return Invalid("the dimension ", Quote(dim.name), " is given two sizes");
    }
    dim = {size};
  }
  graph.SetType(ValueId{id, 0}, WithShape(*type, dims, graph.pool()));
  if (!node.inputs.empty()) graph.SetType(SlotId{id, 0}, node.outputs[0].type);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<InputShape>> ParseInputShapes(std::string_view text) {
  std::vector<InputShape> shapes;
  for (const std::string_view entry : absl::StrSplit(text, ';', absl::SkipWhitespace())) {
    const size_t colon = entry.rfind(':');
    if (colon == std::string_view::npos)
      return Invalid(Quote(entry), " should look like name:1,3,224,224");
    InputShape& shape =
        shapes.emplace_back(std::string(absl::StripAsciiWhitespace(entry.substr(0, colon))));
    std::string_view sizes = absl::StripAsciiWhitespace(entry.substr(colon + 1));
    if (sizes.starts_with('[') && sizes.ends_with(']')) sizes = sizes.substr(1, sizes.size() - 2);
    if (sizes.empty()) continue;
    for (const std::string_view word : absl::StrSplit(sizes, ',')) {
      const std::optional<int64_t> size = ParseSize(word);
      if (!size) return Invalid(Quote(word), " in ", Quote(entry), " is not a size, -1 or a range");
      shape.sizes.push_back(*size);
    }
  }
  return shapes;
}

absl::Status ApplyInputShapes(const std::vector<InputShape>& shapes, Model& model) {
  Graph& graph = model.root();
  const std::vector<NodeId> inputs = InputsOf(graph);
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const NodeId id : inputs) names.push_back(LabelOf(graph, id));
  NamedSizes named_sizes;
  for (const InputShape& shape : shapes) {
    const auto name = std::ranges::find(names, shape.name);
    if (name == names.end()) {
      return Invalid("the model has no input ", Quote(shape.name), "; it has ",
                     Quote(absl::StrJoin(names, ", ")));
    }
    ABSL_RETURN_IF_ERROR(Apply(shape, graph, inputs[name - names.begin()], named_sizes));
  }
  for (const NodeId id : named_sizes.empty() ? std::vector<NodeId>() : graph.nodes()) {
    const Node& node = graph.node(id);
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      graph.SetType(SlotId{id, i}, WithNamedSizes(node.inputs[i].type, named_sizes, graph.pool()));
    }
    for (uint32_t i = 0; i < node.outputs.size(); ++i) {
      graph.SetType(ValueId{id, i},
                    WithNamedSizes(node.outputs[i].type, named_sizes, graph.pool()));
    }
  }
  return absl::OkStatus();
}

}  // namespace graphport
