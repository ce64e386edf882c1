#include "graphport/converters/ge/utf8_check.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/mapping/node_checks.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/converters/wire/schema.h"
#include "graphport/converters/wire/validate.h"
#include "graphport/ir/finding.h"

namespace graphport::ge_io {
namespace {

// The part of a node, graph or model that is at fault.
using Fault = std::optional<std::string>;

bool IsSound(std::string_view fields, const wire::MessageSchema& schema) {
  return !wire::FindDefect(fields, schema, wire::kModelNesting);
}

class Checker {
 public:
  Fault InModel(const Model& model) {
    if (!IsSound(model.rest.For(Family::kGe), model_)) return "a field of the model";
    return InAttributes(model.attributes);
  }

  Fault InHeader(const Graph& graph) {
    if (!graph.edited() && !IsUtf8(graph.header().name)) return "its name";
    if (!IsSound(graph.header().rest, graph_)) return "one of its fields";
    return InAttributes(graph.header().attributes);
  }

  Fault InNode(const Graph& graph, const Node& node) {
    if (!graph.edited() && !IsUtf8(node.name)) return "its name";
    if (!IsUtf8(node.type)) return "its type";
    if (!IsSound(node.rest, op_)) return "one of its fields";
    if (!std::ranges::all_of(node.subgraphs, IsUtf8, &Subgraph::missing_name)) {
      return "a subgraph_name";
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!Passes(node.inputs[i].type)) return absl::StrCat("input_desc ", i);
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!Passes(node.outputs[i].type)) return absl::StrCat("output_desc ", i);
    }
    return InAttributes(node.attributes);
  }

 private:
  Fault InAttributes(Attributes attributes) {
    for (const Attribute* attribute : attributes) {
      const size_t place = reinterpret_cast<uintptr_t>(attribute) / sizeof *attribute;
      if (std::exchange(recent_[place % recent_.size()], attribute) == attribute) continue;
      if (!Passes(*attribute)) return "the attribute " + Quote(AsUtf8(attribute->name));
    }
    return std::nullopt;
  }

  // Descriptors are large and much repeated, so each is read once.
  bool Passes(const Type* type) {
    if (type == nullptr || !seen_.insert(type).second) return true;
    return IsSound(type->spelling.For(Family::kGe), descriptor_) &&
           (type->spelled_exactly || (IsUtf8(type->layout) && !InAttributes(type->attributes)));
  }

  bool Passes(const Attribute& attribute) {
    if (const std::string_view entry = attribute.spelling.For(Family::kGe); !entry.empty()) {
      return IsSound(entry, entry_);
    }
    const auto passes = [&](const Tensor* tensor) {
      return tensor == nullptr || Passes(tensor->type);
    };
    return IsUtf8(attribute.name) && Passes(attribute.As<const Type*>().value_or(nullptr)) &&
           passes(attribute.As<const Tensor*>().value_or(nullptr)) &&
           std::ranges::all_of(attribute.As<TensorSpan>().value_or(TensorSpan()), passes);
  }

  const wire::MessageSchema& model_ = wire::RootSchema(wire::Root::kGeModel);
  const wire::MessageSchema& graph_ = wire::GraphSchema(wire::Root::kGeModel);
  const wire::MessageSchema& op_ = *wire::FindMessageSchema("ge.proto.OpDef");
  const wire::MessageSchema& entry_ = *wire::FindMessageSchema("ge.proto.OpDef.AttrEntry");
  const wire::MessageSchema& descriptor_ = *wire::FindMessageSchema("ge.proto.TensorDescriptor");
  absl::flat_hash_set<const Type*> seen_;
  std::array<const Attribute*, 1024> recent_{};  // Most are shared by many nodes.
};

absl::Status Refuse(const Graph& graph, NodeId node, std::string_view part) {
  return ErrorAt(
      graph, node,
      absl::StrCat(part, " has a string that is not UTF-8, which only GE text can hold"));
}

}  // namespace

absl::Status CheckUtf8(const Model& model) {
  // An ONNX model rarely has GE nodes, and need not pay for building GE's schema.
  std::vector<std::optional<Checker>> checkers(ThreadCount());
  const auto checker = [&](int worker) -> Checker& {
    return checkers[worker] ? *checkers[worker] : checkers[worker].emplace();
  };
  if (const Fault fault = model.family() == Family::kGe ? checker(0).InModel(model) : Fault()) {
    return Refuse(model.root(), kNoNode, *fault);
  }
  return CheckEachNode(model, [&](const Graph& graph, NodeId id, int worker) {
    const Family family = id == kNoNode ? graph.header().family : graph.node(id).family();
    if (family != Family::kGe) return absl::OkStatus();
    const Fault fault = id == kNoNode ? checker(worker).InHeader(graph)
                                      : checker(worker).InNode(graph, graph.node(id));
    return fault ? Refuse(graph, id, *fault) : absl::OkStatus();
  });
}

}  // namespace graphport::ge_io
