#include "graphport/converters/ops/stored_layouts.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/converters/ops/idioms.h"
#include "graphport/converters/ops/type_algebra.h"

namespace graphport::ops {
namespace {

constexpr int64_t kUnknown = Dim::kUnknown;
constexpr int64_t kFractalRows = 16;

int64_t Known(int64_t size) {
  Require(size != kUnknown, "a size that its layout divides into blocks is not known");
  return size;
}

int64_t Times(int64_t a, int64_t b) {
  constexpr int64_t kLargest = int64_t{1} << 48;
  Require(Known(a) <= kLargest / Known(b), "its sizes are too large");
  return a * b;
}

int64_t Blocks(int64_t size, int64_t block) { return (Known(size) + block - 1) / block; }

Ints SizesOf(const Type& type) {
  Require(type.shape.has_value(), "the rank of a tensor in a private layout is not known");
  Ints sizes;
  for (const Dim& dim : type.shape.value_or(Shape())) {
    Require(!dim.known() || (dim.size > 0 && dim.size <= INT32_MAX),
            "a tensor in a private layout is empty or too large");
    sizes.push_back(dim.known() ? dim.size : kUnknown);
  }
  return sizes;
}

bool Agree(const Ints& a, const Ints& b) {
  return std::ranges::equal(
      a, b, [](int64_t x, int64_t y) { return x == y || x == kUnknown || y == kUnknown; });
}

// The steps from a plain tensor to a stored one. Each can be undone, so a layout is described once
// for both directions.
class Packing {
 public:
  explicit Packing(Ints sizes) : sizes_(std::move(sizes)) {}

  const Ints& sizes() const { return sizes_; }
  int64_t size(int64_t axis) const { return sizes_[axis < 0 ? axis + sizes_.size() : axis]; }

  // Replaces the last `count` axes. Only the others may have unknown sizes.
  void Reshape(size_t count, const Ints& tail) {
    Require(count <= sizes_.size(), "a tensor has too few axes for its layout");
    Ints sizes(sizes_.begin(), sizes_.end() - static_cast<ptrdiff_t>(count));
    for (size_t i = sizes.size(); i < sizes_.size(); ++i) Known(sizes_[i]);
    Add(Step::kReshape, Concatenated(sizes, tail));
  }

  // Pads with zeros, or cuts zeros off.
  void Fit(int64_t axis, int64_t size) {
    Ints sizes = sizes_;
    Known(std::exchange(sizes[axis < 0 ? axis + sizes.size() : axis], size));
    Add(Step::kFit, sizes);
  }

  // Permutes the last axes.
  void Permute(const Ints& tail) {
    const int64_t kept = std::ssize(sizes_) - std::ssize(tail);
    Ints permutation = Iota(0, kept);
    for (const int64_t axis : tail) permutation.push_back(kept + axis);
    Ints sizes;
    for (const int64_t axis : permutation) sizes.push_back(sizes_[axis]);
    steps_.push_back({Step::kPermute, std::exchange(sizes_, sizes), sizes, permutation});
  }

  // From [..., n, m] to [..., n, n, m], zero off the diagonal: rows that are m longer than the
  // square's each start m further right.
  void Diagonal() {
    const int64_t n = size(-2);
    const int64_t m = size(-1);
    Fit(-1, Times(n + 1, m));
    Reshape(2, {Times(n, size(-1))});
    Fit(-1, Times(n, Times(n, m)));
    Reshape(1, {n, n, m});
  }

  Value Apply(Builder& builder, Value value) const {
    for (const Step& step : steps_) value = step.Apply(builder, value);
    return value;
  }

  Value Undo(Builder& builder, Value value) const {
    for (size_t i = steps_.size(); i-- > 0;) value = steps_[i].Inverse().Apply(builder, value);
    return value;
  }

 private:
  struct Step {
    enum Kind : uint8_t { kReshape, kFit, kPermute };

    Step Inverse() const {
      Ints inverse(permutation.size());
      for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
      return {kind, to, from, inverse};
    }

    Value Apply(Builder& builder, Value value) const {
      if (kind == kPermute) return Transpose(builder, value, permutation);
      if (from == to) return value;
      Ints list = to;
      if (kind == kReshape) {
        std::ranges::replace(list, kUnknown, 0);
        return ops::Reshape(builder, value, list);
      }
      const int64_t axis = std::ranges::mismatch(from, to).in1 - from.begin();
      if (to[axis] < from[axis]) {
        return builder.Onnx("Slice", {value, builder.Int64s({0}), builder.Int64s({to[axis]}),
                                      builder.Int64s({axis})});
      }
      list.assign(2 * to.size(), 0);
      list[to.size() + axis] = to[axis] - from[axis];
      return builder.Onnx("Pad", {value, builder.Int64s(list)});
    }

    Kind kind;
    Ints from;
    Ints to;
    Ints permutation;
  };

  void Add(Step::Kind kind, const Ints& sizes) {
    if (kind == Step::kReshape && !steps_.empty() && steps_.back().kind == kind) {
      steps_.back().to = sizes;
    } else if (sizes != sizes_) {
      steps_.push_back({kind, sizes_, sizes});
    }
    sizes_ = sizes;
  }

  Ints sizes_;
  std::vector<Step> steps_;
};

// From [..., C] to [..., C1, C0].
void BlockLastAxis(Packing& packing, int64_t block) {
  const int64_t count = Blocks(packing.size(-1), block);
  packing.Fit(-1, count * block);
  packing.Reshape(1, {count, block});
}

// From [..., M, K] to [..., M1, rows, K1, columns].
void BlockMatrix(Packing& packing, int64_t rows, int64_t columns) {
  if (packing.sizes().size() == 1) packing.Reshape(1, {1, packing.size(0)});
  const Ints counts = {Blocks(packing.size(-2), rows), Blocks(packing.size(-1), columns)};
  packing.Fit(-2, counts[0] * rows);
  packing.Fit(-1, counts[1] * columns);
  packing.Reshape(2, {counts[0], rows, counts[1], columns});
}

void PackFractalNz(Packing& packing, int64_t block) {
  BlockMatrix(packing, kFractalRows, block);
  packing.Permute({2, 0, 1, 3});
}

// From [N, C, H, W] or [N, C, D, H, W]. Groups that are too small to fill blocks share a filter,
// along its diagonal.
void PackFractalZ(Packing& packing, int64_t block, int64_t groups) {
  const size_t rank = packing.sizes().size();
  Require(groups > 0 && Known(packing.size(0)) % groups == 0 && (groups == 1 || rank == 4),
          "its groups do not fit its filter");
  const int64_t outputs = packing.size(0) / groups;
  const int64_t inputs = Known(packing.size(1));
  const int64_t depth = rank == 5 ? Known(packing.size(2)) : 1;
  const int64_t area = Times(packing.size(-2), packing.size(-1));
  const int64_t shared = std::min(groups, std::lcm(block / std::gcd(inputs, block),
                                                   kFractalRows / std::gcd(outputs, kFractalRows)));
  const int64_t filters = Blocks(groups, shared);
  if (shared > 1) {
    packing.Fit(0, filters * shared * outputs);
    packing.Reshape(rank, {filters, shared, outputs, Times(inputs, area)});
    packing.Permute({1, 0, 2});
    packing.Diagonal();
    packing.Permute({1, 0, 2, 3});
  }
  packing.Reshape(packing.sizes().size(),
                  {filters, shared * outputs, shared * inputs, depth, area});
  const int64_t n1 = Blocks(packing.size(1), kFractalRows);
  const int64_t c1 = Blocks(packing.size(2), block);
  packing.Fit(1, n1 * kFractalRows);
  packing.Fit(2, c1 * block);
  packing.Reshape(4, {n1, kFractalRows, c1, block, depth, area});
  packing.Permute({0, 5, 3, 6, 1, 2, 4});
  packing.Reshape(7, {Times(Times(filters, depth), Times(c1, area)), n1, kFractalRows, block});
}

// For the layouts that name their axes. `packing` has as many as the plain layout.
void PackImage(Packing& packing, const Storage& storage, int64_t block) {
  constexpr int64_t kFewChannels = 4;
  const std::string_view layout = storage.layout;
  const auto order = [&](std::string_view to) {
    packing.Permute(LayoutPermutation(storage.plain_layout, to));
  };
  if (IsPlainLayout(layout)) return order(layout);
  if (layout == "NC1HWC0" || layout == "NC1HWC0_C04" || layout == "NDC1HWC0") {
    order(layout == "NDC1HWC0" ? "NDHWC" : "NHWC");
    BlockLastAxis(packing, layout == "NC1HWC0_C04" ? kFewChannels : block);
    packing.Permute({2, 0, 1, 3});
  } else if (layout == "FRACTAL_Z" || layout == "FRACTAL_Z_3D") {
    order(layout == "FRACTAL_Z" ? "NCHW" : "NCDHW");
    PackFractalZ(packing, block, storage.groups);
  } else if (layout == "FRACTAL_Z_C04") {
    order("NHWC");
    Require(packing.size(-1) <= kFewChannels && storage.groups == 1,
            "its filter does not fit FRACTAL_Z_C04");
    packing.Fit(-1, kFewChannels);
    packing.Reshape(3, {Times(Times(packing.size(1), packing.size(2)), kFewChannels)});
    PackFractalNz(packing, block);
  } else {
    Require(layout == "C1HWNCoC0", "the layout ", layout, " is not supported");
    order("HWNC");
    BlockLastAxis(packing, block);
    packing.Permute({3, 0, 1, 2, 4});
    packing.Reshape(1, {block, 1});
    packing.Diagonal();
    packing.Reshape(3, {block, block});
  }
}

int64_t BlockSize(const Storage& storage, const Ints& stored, ElementType element) {
  if (!stored.empty() && stored.back() != kUnknown) return stored.back();
  const int64_t format =
      storage.descriptor != nullptr
          ? storage.descriptor->attributes.Get<int64_t>("format_for_int").value_or(0)
          : 0;
  if (const int64_t code = (format >> 24) & 0xf; code != 0) return int64_t{1} << (code - 1);
  Require(BitWidth(element) >= 8 && !storage.layout.starts_with("FRACTAL_NZ_"),
          "the block size of its layout is not known");
  return BitWidth(element) == 8 ? 32 : 16;
}

// The ways to give a short shape all the axes of its layout. A list is the channels.
std::set<Ints> Widenings(const Ints& sizes, std::string_view layout) {
  if (sizes.size() == layout.size()) return {sizes};
  std::set<Ints> widenings;
  for (unsigned mask = 0; mask < (1U << layout.size()); ++mask) {
    if (std::popcount(mask) != std::ssize(sizes)) continue;
    Ints wide;
    for (size_t i = 0, next = 0; i < layout.size(); ++i)
      wide.push_back(((mask >> i) & 1U) != 0 ? sizes[next++] : 1);
    if (sizes.size() != 1 || wide[layout.find('C')] == sizes[0]) widenings.insert(wide);
  }
  return widenings;
}

// `stored` is empty if the stored shape is not known.
Packing PlanFor(const Storage& storage, const Ints& plain, const Ints& stored,
                ElementType element) {
  const int64_t block = IsPlainLayout(storage.layout) ? 1 : BlockSize(storage, stored, element);
  std::vector<Packing> plans;
  if (storage.layout.starts_with("FRACTAL_NZ")) {
    PackFractalNz(plans.emplace_back(plain), block);
  } else if (storage.layout == "FRACTAL_ZZ") {
    BlockMatrix(plans.emplace_back(plain), block, block);
    plans[0].Permute({0, 2, 1, 3});
  } else if (IsPlainLayout(storage.layout) && plain.size() < storage.layout.size() &&
             plain == stored) {
    plans.emplace_back(plain);  // The layout is only a label.
  } else {
    Require(storage.plain_layout != "ND" && IsPlainLayout(storage.plain_layout),
            "it does not say which axes its layout ", storage.layout, " was made from");
    for (const Ints& wide : Widenings(plain, storage.plain_layout)) {
      Packing& packing = plans.emplace_back(plain);
      if (wide != plain) packing.Reshape(plain.size(), wide);
      PackImage(packing, storage, block);
    }
  }
  std::erase_if(
      plans, [&](const Packing& plan) { return !stored.empty() && !Agree(plan.sizes(), stored); });
  Require(plans.size() == 1, "the shape [", absl::StrJoin(plain, ","), "] has ",
          plans.empty() ? "no" : "more than one", " way to be stored as ", storage.layout, " [",
          absl::StrJoin(stored, ","), "]");
  return plans[0];
}

// Older files name a filter's groups only on the operators around it. 0 if none does.
int64_t GroupsAround(const Graph& graph, ValueId value, bool looks_ahead, int reach = 4) {
  std::vector<NodeId> neighbours;
  if (!looks_ahead) neighbours.push_back(value.node);
  if (looks_ahead) {
    for (const SlotId use : graph.uses(value)) neighbours.push_back(use.node);
  }
  for (const NodeId id : neighbours) {
    const Node& node = graph.node(id);
    Require(!node.type.starts_with("Depthwise"),
            "the groups of its FRACTAL_Z filter are not known");
    int64_t groups = node.attributes.Get<int64_t>("groups").value_or(0);
    if (groups == 0 && reach > 0 && node.inputs.size() == 1 && node.outputs.size() == 1 &&
        node.inputs[0].source) {
      groups = GroupsAround(graph, looks_ahead ? ValueId{id, 0} : node.inputs[0].source,
                            looks_ahead, reach - 1);
    }
    if (groups != 0) return groups;
  }
  return 0;
}

Storage StorageOf(Builder& builder, const Type& descriptor, const Graph& graph, ValueId source,
                  bool looks_ahead) {
  const std::string_view layout = StoredLayoutOf(descriptor);
  int64_t groups = SubFormatOf(descriptor);
  if (groups == 0 && layout.starts_with("FRACTAL_Z") && layout != "FRACTAL_ZZ" && source)
    groups = GroupsAround(graph, source, looks_ahead);
  return {OriginLayoutOf(descriptor), GeDescriptors(builder.pool()).LogicalType(descriptor), layout,
          &descriptor, groups == 0 ? 1 : groups};
}

}  // namespace

Value Pack(Builder& builder, Value plain, const Storage& storage) {
  const bool is_described = storage.descriptor != nullptr && storage.descriptor->shape;
  const Ints stored = is_described ? SizesOf(*storage.descriptor) : Ints();
  Require(ShapesAgree(*plain.type(), *storage.plain_type),
          "its origin shape is not the shape of its value");
  const Ints sizes = SizesOf(*Refine(plain.type(), storage.plain_type, builder.pool()));
  return PlanFor(storage, sizes, stored, plain.element()).Apply(builder, plain);
}

Value Unpack(Builder& builder, Value stored, const Storage& storage) {
  return PlanFor(storage, SizesOf(*storage.plain_type), SizesOf(*stored.type()), stored.element())
      .Undo(builder, stored);
}

int64_t SubFormatOf(const Type& descriptor) {
  if (const auto format = descriptor.attributes.Get<int64_t>("format_for_int"))
    return (*format >> 8) & 0xffff;
  const size_t colon = descriptor.layout.find(':');
  int64_t groups = 0;
  return colon != std::string_view::npos &&
                 absl::SimpleAtoi(descriptor.layout.substr(colon + 1), &groups)
             ? groups
             : 0;
}

Value FromStoredLayout(Builder& builder, Value value, const Type& descriptor, const Graph& graph,
                       ValueId source) {
  if (!IsRearranged(descriptor)) return value;
  return Unpack(builder, value,
                StorageOf(builder, descriptor, graph, source, /*looks_ahead=*/true));
}

Value ToStoredLayout(Builder& builder, Value value, const Type& descriptor, const Graph& graph,
                     ValueId source) {
  if (!IsRearranged(descriptor)) return value;
  return Pack(builder, value, StorageOf(builder, descriptor, graph, source, /*looks_ahead=*/false));
}

}  // namespace graphport::ops
