#include "graphport/tools/pipeline/subgraph_types.h"

#include <vector>

#include "graphport/converters/ops/type_algebra.h"

namespace graphport {
namespace {

using ops::Require;
using ops::Types;

const Type* Either(const Type* a, const Type* b, Pool& pool) {
  return a != nullptr && b != nullptr ? ops::Widen(a, b, pool) : nullptr;
}

const Type* WithoutShape(const Type* type, Pool& pool) {
  if (type == nullptr) return nullptr;
  return pool.Intern({.kind = type->kind,
                      .element = type->element,
                      .contained = WithoutShape(type->contained, pool)});
}

bool HasShape(const Type* type) { return type != nullptr && type->is_tensor() && type->shape; }

size_t AxisAmong(int64_t rank, int64_t axis) {
  Require(axis >= -rank && axis < rank, "an axis is out of range");
  return axis < 0 ? axis + rank : axis;
}

const Type* Stacked(const Type* slice, int64_t axis, Dim length, Pool& pool) {
  if (!HasShape(slice)) return slice;
  std::vector<Dim> dims(slice->shape->begin(), slice->shape->end());
  dims.insert(dims.begin() + static_cast<ptrdiff_t>(AxisAmong(std::ssize(dims) + 1, axis)), length);
  return pool.TensorType(slice->element, Shape(dims));
}

// Also notes the length of the axis, unless that is known already.
const Type* Sliced(const Type* stack, int64_t axis, Dim& length, Pool& pool) {
  if (!HasShape(stack)) return stack;
  std::vector<Dim> dims(stack->shape->begin(), stack->shape->end());
  const auto scanned = dims.begin() + static_cast<ptrdiff_t>(AxisAmong(std::ssize(dims), axis));
  if (!length.known() && *scanned != Dim()) length = *scanned;
  dims.erase(scanned);
  return pool.TensorType(stack->element, Shape(dims));
}

Types IfTypes(SubgraphTyper results_of, Pool& pool) {
  Types types = results_of(0, {});
  const Types other = results_of(1, {});
  for (size_t i = 0; i < types.size(); ++i) types[i] = Either(types[i], other[i], pool);
  return types;
}

// A carried value may change its shape from pass to pass.
Types LoopTypes(const Types& inputs, SubgraphTyper results_of, Pool& pool) {
  Types arguments = {pool.TensorType(ElementType::kInt64, std::nullopt),
                     pool.TensorType(ElementType::kBool, std::nullopt)};
  for (size_t i = 2; i < inputs.size(); ++i) arguments.push_back(WithoutShape(inputs[i], pool));
  const Types results = results_of(0, arguments);
  Types types;
  for (size_t i = 1; i < results.size(); ++i) {
    const bool is_carried = i + 1 < inputs.size();
    types.push_back(is_carried ? arguments[i + 1] : Stacked(results[i], 0, {}, pool));
    // An optional may come back as its content.
    if (is_carried && results[i] != nullptr &&
        (types.back() == nullptr || types.back()->kind != results[i]->kind)) {
      types.back() = WithoutShape(results[i], pool);
    }
  }
  return types;
}

Types ScanTypes(Attributes attributes, Types inputs, SubgraphTyper results_of, Pool& pool) {
  const auto scanned = static_cast<size_t>(attributes.Get<int64_t>("num_scan_inputs").value_or(0));
  Require(scanned <= inputs.size(), "its num_scan_inputs is out of range");
  const size_t carried = inputs.size() - scanned;
  const auto axis = [&](std::string_view name, size_t i) {
    const IntSpan axes = attributes.Get<IntSpan>(name).value_or(IntSpan());
    return i - carried < axes.size() ? axes[i - carried] : 0;
  };
  Dim length;
  for (size_t i = carried; i < inputs.size(); ++i)
    inputs[i] = Sliced(inputs[i], axis("scan_input_axes", i), length, pool);
  Types types = results_of(0, inputs);
  for (size_t i = 0; i < types.size(); ++i) {
    types[i] = i < carried ? ops::Refine(inputs[i], types[i], pool)
                           : Stacked(types[i], axis("scan_output_axes", i), length, pool);
  }
  return types;
}

// Opset 8 has the sequences' lengths first, and a batch axis in front of everything else.
Types BatchedScanTypes(Attributes attributes, const Types& inputs, SubgraphTyper results_of,
                       Pool& pool) {
  Dim batch;
  Types samples;
  for (size_t i = 1; i < inputs.size(); ++i) samples.push_back(Sliced(inputs[i], 0, batch, pool));
  Types types = ScanTypes(attributes, samples, results_of, pool);
  for (const Type*& type : types) type = Stacked(type, 0, batch, pool);
  return types;
}

Types SequenceMapTypes(Types inputs, SubgraphTyper results_of, Pool& pool) {
  for (const Type*& type : inputs) {
    if (type != nullptr && type->kind == TypeKind::kSequence) type = type->contained;
  }
  Types types = results_of(0, inputs);
  for (const Type*& type : types) {
    if (type != nullptr) type = pool.Intern({.kind = TypeKind::kSequence, .contained = type});
  }
  return types;
}

}  // namespace

Types TypesThroughSubgraphs(std::string_view type, int opset, Attributes attributes,
                            const Types& inputs, SubgraphTyper results_of, Pool& pool) {
  constexpr int kFirstScanWithoutBatch = 9;
  if (type == "If") return IfTypes(results_of, pool);
  if (type == "Loop") return LoopTypes(inputs, results_of, pool);
  if (type == "Scan" && opset < kFirstScanWithoutBatch)
    return BatchedScanTypes(attributes, inputs, results_of, pool);
  if (type == "Scan") return ScanTypes(attributes, inputs, results_of, pool);
  return type == "SequenceMap" ? SequenceMapTypes(inputs, results_of, pool) : Types();
}

}  // namespace graphport
