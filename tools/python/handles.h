// What Python holds in place of a model and its parts. Each keeps the model alive, and checks on
// every use that its part still exists. Ids are never reused, so it cannot come to mean another.
#pragma once

#include <filesystem>
#include <memory>
#include <variant>

#include "graphport/converters/model_io.h"
#include "graphport/tools/python/support.h"

namespace graphport::python {

struct SourceFiles;

// Only a thread with the GIL touches the model.
class ModelHandle {
 public:
  explicit ModelHandle(Model content, std::shared_ptr<const SourceFiles> source = nullptr)
      : shared_(std::make_shared<Shared>(std::move(content), std::move(source))) {}
  static ModelHandle FromFile(const std::filesystem::path& path, LoadOptions options = {});

  // Throws if the file that it refers to has been rewritten.
  Model& model() const;
  // Also looks at its weight files, of which there may be many.
  const Model& model_with_weights() const;
  // For a model that was made from this one, and so refers to the same file.
  ModelHandle Derived(Model content) const {
    return ModelHandle(std::move(content), shared_->source);
  }

  bool operator==(const ModelHandle&) const = default;
  size_t Hash() const { return std::hash<Shared*>()(shared_.get()); }

 private:
  struct Shared {
    Model model;
    std::shared_ptr<const SourceFiles> source;
  };

  std::shared_ptr<Shared> shared_;
};

struct GraphHandle {
  Model& model() const { return owner.model(); }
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
Model Snapshot(const ModelOrPath& source);

// The same for work that needs a sound model, which edits may have spoilt or left unfinished.
Model CheckedSnapshot(const ModelOrPath& source);

}  // namespace graphport::python
