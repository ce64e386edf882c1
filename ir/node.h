// Nodes, their slots, and the ids that refer to them. Read them here; change them through Graph.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/types/span.h"
#include "graphport/ir/attribute.h"
#include "graphport/ir/type.h"

namespace graphport {

// Ids stay valid through every edit, and are never reused.
enum class NodeId : uint32_t {};
enum class GraphId : uint32_t {};
inline constexpr NodeId kNoNode{UINT32_MAX};
inline constexpr GraphId kNoGraph{UINT32_MAX};

// For side tables.
constexpr uint32_t IndexOf(NodeId id) { return static_cast<uint32_t>(id); }
constexpr uint32_t IndexOf(GraphId id) { return static_cast<uint32_t>(id); }

template <typename Side>
struct PortId {
  NodeId node = kNoNode;
  uint32_t index = 0;

  explicit operator bool() const { return node != kNoNode; }
  bool operator==(const PortId&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const PortId& id) {
    return Hash::combine(std::move(hash), id.node, id.index);
  }
};

struct Input;
struct Output;
using ValueId = PortId<Output>;  // An output of a node.
using SlotId = PortId<Input>;    // An input of a node.

struct Input {
  ValueId source;              // None for an empty slot.
  const Type* type = nullptr;  // What this end expects; null means the type of `source`.
  std::string_view name;       // On an ONNX graph's output list: the name of that result.
  SlotId previous_use;
  SlotId next_use;
};

struct Output {
  std::string_view name;       // ONNX's value name. GE has none.
  const Type* type = nullptr;  // Null if unknown.
  SlotId first_use;
  SlotId last_use;

  bool used() const { return static_cast<bool>(first_use); }
};

struct Subgraph {
  GraphId id = kNoGraph;
  std::string_view missing_name;  // A part of a GE model may name a graph that is in another file.
};

enum class Role : uint8_t {
  kOperator,
  kInput,     // An argument of its graph. In ONNX, a `value` attribute is its default.
  kCapture,   // An ONNX outer-scope value, which the owner passes in; see kParentIndex.
  kConstant,  // GE's constants and ONNX's initializers; see ConstantOf.
  kOutput,    // Its inputs are the graph's results.
};

// The types of the ONNX nodes that stand for a graph's boundary.
inline constexpr std::string_view kOnnxInput = "Input";
inline constexpr std::string_view kOnnxCapture = "Capture";
inline constexpr std::string_view kOnnxInitializer = "Initializer";
inline constexpr std::string_view kOnnxOutput = "Output";

// The ends of a node's lists of control edges.
struct ControlList {
  static constexpr uint32_t kNoEdge = UINT32_MAX;

  uint32_t first = kNoEdge;
  uint32_t last = kNoEdge;
};

struct Node {
  std::string_view dialect;
  std::string_view type;
  std::string_view name;  // A label: it may be empty or repeated.
  Attributes attributes;
  absl::Span<Input> inputs;
  absl::Span<Output> outputs;
  absl::Span<const Subgraph> subgraphs;
  std::string_view rest;  // The fields of its family's message that the IR does not model.
  int64_t number = 0;     // GE's `OpDef.id`, a topological number and not an identity.
  ControlList control_in;
  ControlList control_out;
  uint32_t capture_count = 0;  // So many of the last inputs serve its subgraphs' captures.
  Role role = Role::kOperator;

  Family family() const { return dialect == kGeDialect ? Family::kGe : Family::kOnnx; }
  size_t operand_count() const { return inputs.size() - capture_count; }
};

// The role that a GE node has by its type.
Role GeRoleOf(std::string_view type);

// The node's type, or the type that a GE `FrameworkOp` wraps.
std::string_view OperatorType(const Node& node);

}  // namespace graphport
