// The ports, attributes and defaults of GE's operators.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "graphport/ir/pool.h"

namespace graphport::ops {

struct GeSignature {
  enum class Arity : uint8_t { kRequired, kOptional, kRepeated };
  struct Port {
    std::string_view name;
    Arity arity;
  };
  struct DeclaredAttribute {
    std::string_view name;
    std::string_view kind;  // "int", "ints", "bool", "type", "rows"...
    bool is_required;
  };

  std::string_view type;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<DeclaredAttribute> attributes;
  Attributes defaults;

  const DeclaredAttribute* FindAttribute(std::string_view name) const;
};

// Parses a signature when it is first asked for.
class GeSignatures {
 public:
  explicit GeSignatures(Pool& pool) : pool_(pool) {}

  // Null for a type that has none.
  const GeSignature* Find(std::string_view type);

 private:
  Pool& pool_;
  absl::node_hash_map<std::string_view, GeSignature> parsed_;
};

}  // namespace graphport::ops
