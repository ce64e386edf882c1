// What Python holds in place of a model and its parts. Each keeps the model alive, and checks on
// every use that its part still exists. Ids are never reused, so it cannot come to mean another.
#pragma once

#include <filesystem>
#include <memory>
#include <variant>

#include "graphport/converters/model_io.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/python/support.h"

namespace graphport::python {

// Only a thread with the GIL touches the model.
struct ModelHandle {
  explicit ModelHandle(Model content) : model(std::make_shared<Model>(std::move(content))) {}
  bool operator==(const ModelHandle&) const = default;

  std::shared_ptr<Model> model;
};

struct GraphHandle {
  Model& model() const { return *owner.model; }
  Graph& graph() const {
    if (!model().contains(id)) throw StaleHandle("this graph has been removed from its model");
    return model().graph(id);
  }
  bool operator==(const GraphHandle&) const = default;

  ModelHandle owner;
  GraphId id;
};

struct NodeHandle {
  Graph& graph() const {
    if (!owner.graph().contains(id)) throw StaleHandle("this node has been removed from its graph");
    return owner.graph();
  }
  const Node& node() const { return graph().node(id); }
  bool operator==(const NodeHandle&) const = default;

  GraphHandle owner;
  NodeId id;
};

struct ValueHandle {
  Graph& graph() const { return owner.graph(); }
  ValueId id() const { return {owner.id, index}; }
  const Output& output() const { return owner.node().outputs[index]; }
  bool operator==(const ValueHandle&) const = default;

  NodeHandle owner;
  uint32_t index;
};

// An argument that is a model or the path of one.
using ModelOrPath = std::variant<ModelHandle, std::filesystem::path>;

// A model to work on without the GIL: a copy, which shares the weights, or else the file's.
inline Model Snapshot(const ModelOrPath& source, const LoadOptions& options = {}) {
  if (const auto* const handle = std::get_if<ModelHandle>(&source)) return *handle->model;
  return Check(WithoutGil([&] { return Load(std::get<std::filesystem::path>(source), options); }));
}

// The same for work that needs a sound model, which edits may have spoilt.
inline Model CheckedSnapshot(const ModelOrPath& source) {
  Model model = Snapshot(source);
  if (std::holds_alternative<ModelHandle>(source)) {
    Check(WithoutGil([&] { return ToStatus(Verify(model)); }));
  }
  return model;
}

}  // namespace graphport::python
