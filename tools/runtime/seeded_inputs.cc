#include "graphport/tools/runtime/seeded_inputs.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"

namespace graphport::runtime {
namespace {

constexpr int64_t kMostElements = int64_t{1} << 30;

// The fewest rows of any table that the value indexes, directly or after a change of shape.
std::optional<int64_t> TableSize(const Graph& graph, NodeId input) {
  std::optional<int64_t> rows;
  std::vector<ValueId> pending = {{input, 0}};
  for (size_t next = 0; next < pending.size(); ++next) {
    for (const SlotId use : graph.uses(pending[next])) {
      const Node& node = graph.node(use.node);
      const std::string_view type = node.type;
      if (use.index == 0 && !node.outputs.empty() &&
          (type == "Cast" || type == "Identity" || type == "Reshape" || type == "Squeeze" ||
           type == "Unsqueeze")) {
        pending.push_back({use.node, 0});
      }
      const Type* const table =
          type == "Gather" && use.index == 1 ? graph.TypeOf(node.inputs[0]) : nullptr;
      const Shape shape = table != nullptr ? table->shape.value_or(Shape()) : Shape();
      const int64_t axis = node.attributes.Get<int64_t>("axis").value_or(0);
      const auto index = static_cast<size_t>(axis < 0 ? axis + std::ssize(shape) : axis);
      if (index < shape.size() && shape[index].size > 0)
        rows = std::min(rows.value_or(INT64_MAX), shape[index].size);
    }
  }
  return rows;
}

// Weights of unit size would make a deep network's values overflow.
double ScaleFor(const Graph& graph, NodeId input, int64_t count, int64_t first_size) {
  for (const SlotId use : graph.uses({input, 0})) {
    const std::string_view type = graph.node(use.node).type;
    if (use.index != 1 || count == 0) continue;
    if (type.starts_with("Conv") || type == "Gemm")
      return std::sqrt(6.0 * static_cast<double>(first_size) / static_cast<double>(count));
    if (type == "MatMul") return std::sqrt(6.0 / static_cast<double>(first_size));
  }
  return 1;
}

// In blocks, since doubles for all elements would be several times as large as the tensor.
template <typename Draw>
std::optional<std::string_view> DrawNumbers(const Type& type, int64_t count, Draw draw,
                                            Pool& pool) {
  constexpr int64_t kBlock = 1 << 16;
  absl::Span<char> bytes;
  std::vector<double> values;
  for (int64_t done = 0; done < count; done += kBlock) {
    values.resize(std::min(kBlock, count - done));
    std::ranges::generate(values, draw);
    Arena scratch;
    const std::optional<std::string_view> block = EncodeNumbers(values, type.element, scratch);
    if (!block) return std::nullopt;
    if (done == 0) bytes = pool.NewArray<char>(ByteSize(type).value_or(0));
    std::ranges::copy(*block, bytes.data() + (done * BitWidth(type.element) / 8));
  }
  return std::string_view(bytes.data(), bytes.size());
}

}  // namespace

void SeededInputs::Learn(const Type& declared, const Type& given) {
  const Shape names = declared.shape.value_or(Shape());
  const Shape sizes = given.shape.value_or(Shape());
  for (size_t i = 0; i < std::min(names.size(), sizes.size()); ++i) {
    if (!names[i].name.empty()) named_sizes_.try_emplace(names[i].name, sizes[i].size);
  }
}

// For narrow and complex types. Clearing one high bit keeps small floats finite.
std::string_view SeededInputs::RandomBytes(const Type& type) {
  const absl::Span<char> bytes = pool_.NewArray<char>(ByteSize(type).value_or(0));
  for (char& byte : bytes)
    byte = static_cast<char>(random_() & (IsInteger(type.element) ? 0xff : 0x3f));
  return {bytes.data(), bytes.size()};
}

absl::StatusOr<const Tensor*> SeededInputs::MakeTensor(NodeId input, const Type& declared) {
  if (!declared.shape)
    return ErrorAt(graph_, input, "its rank is not known; give it with --input-shape");
  std::vector<int64_t> sizes;
  for (const Dim& dim : *declared.shape) {
    const int64_t chosen = sizes.empty() ? style_.first_size : style_.other_size;
    sizes.push_back(dim.known() ? dim.size : chosen);
    if (!dim.known() && !dim.name.empty())
      sizes.back() = named_sizes_.try_emplace(dim.name, chosen).first->second;
  }
  const ElementType element = declared.element;
  const Type* const type = pool_.TensorType(element, sizes);
  const int64_t count = ElementCount(*type).value_or(INT64_MAX);
  if (count > kMostElements)
    return ErrorAt(graph_, input, absl::StrCat(ToText(type), " has more than 2^30 elements"));
  if (element == ElementType::kString) {
    const absl::Span<std::string_view> words = pool_.NewArray<std::string_view>(count);
    for (std::string_view& word : words) word = pool_.Copy(absl::StrCat(random_() % 100));
    return pool_.NewTensor(type, {.form = Payload::Form::kStrings, .strings = words});
  }
  // The standard's distributions differ between libraries, and the same seed must give the same
  // inputs.
  const double scale = ScaleFor(graph_, input, count, sizes.empty() ? 1 : sizes[0]);
  const double least_float = scale != 1 ? -1 : style_.least_float;
  const std::optional<int64_t> rows = style_.most_int > 1 ? TableSize(graph_, input) : std::nullopt;
  const bool is_byte = BitWidth(element) == 8 && style_.most_int > 1;
  const int64_t least = rows || element == ElementType::kBool ? 0 : style_.least_int;
  const int64_t most =
      element == ElementType::kBool
          ? 1
          : std::min<int64_t>(rows ? *rows - 1 : (is_byte ? INT8_MAX : style_.most_int),
                              is_byte ? INT8_MAX : INT16_MAX);
  const auto draw = [&] {
    if (!IsFloat(element)) return static_cast<double>(least + (random_() % (most - least + 1)));
    const double fraction = std::ldexp(static_cast<double>(random_() >> 11), -53);
    return scale * (least_float + ((1 - least_float) * fraction));
  };
  const std::optional<std::string_view> bytes = DrawNumbers(*type, count, draw, pool_);
  return pool_.NewTensor(type, Payload::Dense(bytes ? *bytes : RandomBytes(*type)));
}

absl::StatusOr<Datum> SeededInputs::Make(NodeId input, const Type* type) {
  if (type != nullptr && type->kind == TypeKind::kOptional) type = type->contained;
  Datum datum{.is_sequence = type != nullptr && type->kind == TypeKind::kSequence};
  if (datum.is_sequence) type = type->contained;
  if (type == nullptr || !type->is_tensor())
    return ErrorAt(graph_, input, "only tensors and sequences of tensors can be made up");
  const Type item = datum.is_sequence && !type->shape
                        ? *pool_.TensorType(type->element, IntSpan{Dim::kUnknown})
                        : *type;
  for (int i = 0; i < (datum.is_sequence ? 3 : 1); ++i) {
    ABSL_ASSIGN_OR_RETURN(datum.tensors.emplace_back(), MakeTensor(input, item));
  }
  return datum;
}

}  // namespace graphport::runtime
