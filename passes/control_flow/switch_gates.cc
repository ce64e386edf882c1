#include "graphport/passes/control_flow/switch_gates.h"

#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/boundary.h"
#include "graphport/passes/control_flow/stream_attributes.h"
#include "graphport/passes/control_flow/stream_builder.h"

namespace graphport::streams {
namespace {

using Members = absl::Span<const uint32_t>;

// GE's numbers for element types and layouts.
constexpr int64_t kInt32Number = 3;
constexpr int64_t kBoolNumber = 12;
constexpr int64_t kNdNumber = 2;

constexpr std::array<std::string_view, 2> kInputNames = {"__input0", "__input1"};
constexpr std::array<std::string_view, 1> kOutputNames = {"__output0"};
constexpr std::array<int64_t, 2> kSlots = {0, 1};

constexpr Attribute kOneInputKey{"_input_name_key", StringSpan(kInputNames.data(), 1)};
constexpr Attribute kOneInputValue{"_input_name_value", IntSpan(kSlots.data(), 1)};
constexpr Attribute kTwoInputsKey{"_input_name_key", StringSpan(kInputNames.data(), 2)};
constexpr Attribute kTwoInputsValue{"_input_name_value", IntSpan(kSlots.data(), 2)};
constexpr Attribute kOutputKey{"_output_name_key", StringSpan(kOutputNames.data(), 1)};
constexpr Attribute kOutputValue{"_output_name_value", IntSpan(kSlots.data(), 1)};

constexpr Attribute kCastFrom{"SrcT", kBoolNumber};
constexpr Attribute kCastTo{"DstT", kInt32Number};
constexpr Attribute kCastResultType{"dst_type", kInt32Number};
constexpr Attribute kCastTruncates{"truncate", false};
constexpr Attribute kOutsideFfts{"_is_ffts_unsupported", true};
constexpr Attribute kComparesInt32{"_switch_data_type", int64_t{0}};
constexpr Attribute kComparesForEquality{"switch_condition", int64_t{0}};

constexpr Attribute kNdLayout{"format_for_int", kNdNumber};
constexpr Attribute kOriginLayout{"origin_format", std::string_view("ND")};
constexpr Attribute kOriginLayoutNumber{"origin_format_for_int", kNdNumber};
constexpr Attribute kNoOriginShape{"origin_shape_initialized", false};

struct Side {
  std::string_view switch_suffix;
  std::string_view constant_suffix;
  std::string_view constant_bytes;
  Attribute flag;
};
constexpr std::array<Side, 2> kSides = {{
    {"/StreamSwitch_f", "_Constant_f", {"\0\0\0\0", 4}, {kTrueBranch, false}},
    {"/StreamSwitch_t", "_Constant_t", {"\1\0\0\0", 4}, {kTrueBranch, true}},
}};

// Sets of control-flow groups that have become one.
class GroupUnion {
 public:
  bool empty() const { return parents_.empty(); }

  int64_t Find(int64_t group) {
    int64_t root = group;
    for (auto it = parents_.find(root); it != parents_.end(); it = parents_.find(root)) {
      root = it->second;
    }
    while (group != root) group = std::exchange(parents_[group], root);
    return root;
  }

  void Absorb(int64_t kept, int64_t other) {
    kept = Find(kept);
    other = Find(other);
    if (kept != other) parents_[other] = kept;
  }

 private:
  absl::flat_hash_map<int64_t, int64_t> parents_;
};

class GateBuilder {
 public:
  GateBuilder(Graph& graph, absl::Span<const NodeId> nodes, const SwitchFamilies& families)
      : graph_(graph),
        pool_(graph.pool()),
        switches_(families.switches),
        builder_(graph, nodes, kNodesPerGate * families.families.size()),
        no_group_(NewAttribute(pool_, kGroup, kNoGroup)) {}

  Gate Add(Members family) {
    const ValueId predicate = switches_[family.front()].predicate;
    const std::string_view stem = graph_.node(predicate.node).name;
    const Attribute* const group = UniteGroups(family);
    const NodeId cast = AddCast(predicate);
    const std::string_view label = graph_.node(cast).name;
    Gate gate{cast,
              builder_.AddActivator(stem, "_StreamActive", NewActiveLabels(pool_, label), group)};
    graph_.AddControlEdge(cast, gate.activator);
    const Attribute* const own_label = NewAttribute(pool_, kLabel, label);
    for (const uint32_t member : family) {
      const Node& node = graph_.node(switches_[member].node);
      for (const uint32_t side : {kFalseSide, kTrueSide}) {
        if (gate.sides[side] != kNoNode || !UsesSide(node, side)) continue;
        gate.sides[side] = builder_.AddNode(
            "StreamSwitch", stem, kSides[side].switch_suffix, 2, 0,
            {group, node.attributes.Find(kFusedGroup), &kTwoInputsKey, &kTwoInputsValue,
             NewAttribute(pool_, "_original_node_name", node.name), own_label,
             node.attributes.Find(kSwitchType), &kComparesInt32, &kSides[side].flag,
             &kComparesForEquality});
        ConnectSide(gate, side, OperandsFor(graph_.TypeOf(node.inputs[1])));
      }
    }
    return gate;
  }

  void RenameUnitedGroups() {
    if (groups_.empty()) return;
    for (const NodeId id : graph_.nodes()) {
      const std::optional<int64_t> group = graph_.node(id).attributes.Get<int64_t>(kGroup);
      if (!group) continue;
      const int64_t united = groups_.Find(*group);
      if (united != *group) graph_.SetAttribute(id, kGroup, united);
    }
  }

 private:
  static constexpr size_t kNodesPerGate = 6;

  // What a StreamSwitch compares.
  struct Operands {
    const Type* predicate = nullptr;
    const Type* constant = nullptr;
    std::array<const Attribute*, 2> values{};
  };

  const Attribute* UniteGroups(Members family) {
    const Attribute* first = nullptr;
    for (const uint32_t member : family) {
      const Attribute* const group = graph_.node(switches_[member].node).attributes.Find(kGroup);
      if (group == nullptr || !group->As<int64_t>()) continue;
      if (first == nullptr) first = group;
      groups_.Absorb(*first->As<int64_t>(), *group->As<int64_t>());
    }
    return first != nullptr ? first : no_group_;
  }

  NodeId AddCast(ValueId predicate) {
    const NodeId cast =
        builder_.AddNode("Cast", graph_.node(predicate.node).name, "_Cast", 1, 1,
                         {&kCastTo, &kCastFrom, &kOneInputKey, &kOneInputValue, &kOutsideFfts,
                          &kOutputKey, &kOutputValue, &kCastResultType, &kCastTruncates});
    const Type* const type = graph_.output(predicate).type;
    const Type*& as_int32 = cast_types_[type];
    if (as_int32 == nullptr) {
      Type changed = *type;
      changed.element = ElementType::kInt32;
      as_int32 = pool_.Intern(changed);
    }
    graph_.Connect(predicate, {cast, 0});
    graph_.SetType(SlotId{cast, 0}, type);
    graph_.SetType(ValueId{cast, 0}, as_int32);
    return cast;
  }

  void ConnectSide(const Gate& gate, uint32_t side, const Operands& operands) {
    const NodeId id = gate.sides[side];
    const NodeId constant =
        builder_.AddNode("Const", graph_.node(id).name, kSides[side].constant_suffix, 0, 1,
                         {&kOutputKey, &kOutputValue, operands.values[side]});
    graph_.SetType(ValueId{constant, 0}, operands.constant);
    graph_.SetType(SlotId{id, 0}, operands.predicate);
    graph_.SetType(SlotId{id, 1}, operands.constant);
    graph_.Connect({gate.cast, 0}, {id, 0});
    graph_.Connect({constant, 0}, {id, 1});
    graph_.AddControlEdge(gate.activator, id);
  }

  // `input` is what the Switch expects of its predicate.
  const Operands& OperandsFor(const Type* input) {
    const auto [place, is_new] = operands_.try_emplace(input);
    Operands& operands = place->second;
    if (!is_new) return operands;
    const Type given = input != nullptr ? *input : Type{.shape = Shape()};
    const Attribute* layout = given.attributes.Find(kNdLayout.name);
    if (layout == nullptr && (given.layout.empty() || given.layout == "ND")) layout = &kNdLayout;
    Type type = given;
    type.element = ElementType::kInt32;
    type.attributes = pool_.NewAttributes({&kOriginLayout, &kOriginLayoutNumber, &kNoOriginShape});
    if (layout != nullptr) type.attributes = pool_.With(type.attributes, layout);
    operands.predicate = pool_.Intern(type);
    type.shape = Shape();
    operands.constant = pool_.Intern(type);
    for (const uint32_t side : {kFalseSide, kTrueSide}) {
      const Payload payload = Payload::Dense(kSides[side].constant_bytes);
      operands.values[side] =
          NewAttribute(pool_, kValue, pool_.NewTensor(operands.constant, payload));
    }
    return operands;
  }

  Graph& graph_;
  Pool& pool_;
  const std::vector<SwitchInfo>& switches_;
  Builder builder_;
  const Attribute* no_group_;
  GroupUnion groups_;
  absl::flat_hash_map<const Type*, const Type*> cast_types_;
  absl::flat_hash_map<const Type*, Operands> operands_;
};

}  // namespace

std::vector<Gate> AddGates(Graph& graph, absl::Span<const NodeId> nodes,
                           const SwitchFamilies& families) {
  GateBuilder builder(graph, nodes, families);
  std::vector<Gate> gates;
  gates.reserve(families.families.size());
  for (const auto& family : families.families) gates.push_back(builder.Add(family));
  builder.RenameUnitedGroups();
  return gates;
}

}  // namespace graphport::streams
