#include "graphport/passes/cleanup/node_key.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <vector>

#include "graphport/ir/boundary.h"

namespace graphport {
namespace {

// These tell where a node came from and how it was stored, not what it computes.
constexpr std::array<std::string_view, 5> kBookkeeping = {
    "_src_out_peer_index_for_ge_txt_load", "_datadump_original_op_names",
    "_datadump_original_op_types", "_datadump_origin_name", "is_input_const"};

// ONNX operators may behave differently when an optional output is left out.
bool IsOmitted(const Output& output) {
  return output.name.empty() && !output.used() && output.type == nullptr;
}

}  // namespace

class NodeKeys::Writer {
 public:
  explicit Writer(NodeKeys& keys) : keys_(keys) {}

  template <typename T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void Add(T number) {
    key_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  template <typename T>
  void Add(absl::Span<const T> items) {
    Add(items.size());
    for (const T& item : items) Add(item);
  }
  void Add(std::string_view text) {
    Add(text.size());
    key_ += text;
  }
  void Add(Blob blob) { Add(blob.bytes); }
  void Add(AttributeReference reference) { Add(reference.name); }
  void Add(const Dim& dim) { AddAll(dim.size, dim.name); }
  void Add(SubgraphRange /*range*/) { is_known_ = false; }
  void Add(const SparseTensor* sparse) { AddAll(sparse->values, sparse->indices, sparse->dims); }

  void Add(const Type* type) {
    Add(type != nullptr);
    if (type == nullptr) return;
    AddAll(type->kind, type->element, type->shape.has_value(), type->shape.value_or(Shape()),
           type->contained, type->layout, type->attributes);
    if (type->kind == TypeKind::kOpaque) Add(type->spelling.bytes);
  }

  void Add(const Tensor* tensor) {
    const Payload& payload = tensor->payload;
    Add(tensor->type);
    if (payload.absent()) {
      is_known_ = false;
    } else if (payload.form == Payload::Form::kStrings) {
      Add(payload.strings);
    } else {
      auto& payloads = keys_.payloads_;
      Add(payloads.try_emplace(DenseBytes(*tensor, keys_.arena_), payloads.size()).first->second);
    }
  }

  void Add(Attributes attributes) {
    std::vector<const Attribute*> sorted(attributes.begin(), attributes.end());
    std::erase_if(sorted, [](const Attribute* attribute) {
      return std::ranges::count(kBookkeeping, attribute->name) != 0;
    });
    std::ranges::sort(sorted, {}, &Attribute::name);
    Add(sorted.size());
    for (const Attribute* attribute : sorted) {
      AddAll(attribute->name, attribute->value.index());
      const auto add_value = [&]<typename T>(const T& value) {
        if constexpr (std::is_same_v<T, OpaqueValue>) {
          Add(attribute->spelling.bytes);
        } else {
          Add(value);
        }
      };
      std::visit(add_value, attribute->value);
    }
  }

  template <typename... Parts>
  void AddAll(const Parts&... parts) {
    (Add(parts), ...);
  }

  std::optional<std::string> Finish() && {
    return is_known_ ? std::optional(std::move(key_)) : std::nullopt;
  }

 private:
  NodeKeys& keys_;
  std::string key_;
  bool is_known_ = true;
};

std::optional<std::string> NodeKeys::KeyOf(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const bool is_ge = node.family() == Family::kGe;
  const bool lacks_value = is_ge && node.role == Role::kConstant && ConstantOf(node) == nullptr;
  if (lacks_value || !node.subgraphs.empty()) return std::nullopt;
  Writer key(*this);
  key.AddAll(node.dialect, node.type, node.attributes, node.inputs.size(), node.outputs.size());
  for (const Input& input : node.inputs) {
    key.AddAll(input.source.node, input.source.index);
    if (is_ge) key.Add(graph.TypeOf(input));
  }
  for (const Output& output : node.outputs) {
    if (is_ge) {
      key.Add(output.type);
    } else {
      key.Add(IsOmitted(output));
    }
  }
  std::vector<NodeId> before = graph.control_inputs(id).ToVector();
  std::ranges::sort(before);
  key.Add(absl::MakeConstSpan(before));
  return std::move(key).Finish();
}

}  // namespace graphport
