// An ONNX model's own functions, and the calls to them.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport {

class Functions {
 public:
  explicit Functions(const Model& model);

  // Null unless the node calls one of the model's functions.
  const Graph* CalledBy(const Node& node) const;

 private:
  const Model& model_;
  absl::flat_hash_map<std::tuple<std::string_view, std::string_view, std::string_view>, GraphId>
      by_identity_;
};

// The dialect of the nodes that an opset import or a function with this domain serves.
inline std::string_view DialectOf(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

// The attributes of a node in a function, given the call's and the function's defaults. A reference
// that neither satisfies is left out.
Attributes ResolveReferences(Attributes attributes, Attributes given, Attributes defaults,
                             Pool& pool);

// Erases the functions that no other graph reaches, and the opset imports that only they needed.
bool RemoveUnusedFunctions(Model& model);

}  // namespace graphport
