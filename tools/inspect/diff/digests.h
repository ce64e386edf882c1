// Hashes of what counts in types, attributes and nodes. Two things differ if their digests do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graphport/ir/node.h"
#include "graphport/ir/tensor.h"
#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/diff/field_texts.h"

namespace graphport::diffing {

// The same in every run, so that nothing that is ordered by it varies.
using Digest = uint64_t;

Digest Hash(std::string_view bytes, Digest seed = 0);
Digest Mix(Digest first, Digest second);

// Of the values alone, whichever field held them.
Digest PayloadDigest(const Tensor& tensor);

// It remembers types and attributes, which nodes share.
class Digester {
 public:
  explicit Digester(const DiffOptions& options) : options_(options) {}

  Digest Of(const Type* type);
  // 0 for one that does not count.
  Digest Of(const Attribute& attribute);
  // Without its names, its edges and the content of its subgraphs.
  Digest Of(const Node& node);

  // Null if there is no such operand, or its descriptor only says that it is left out.
  const Type* OperandType(const Node& node, size_t slot) const;
  // Whether the attribute adds nothing to what this node says otherwise.
  bool IsRedundant(const Node& node, const Attribute& attribute) const;

  // The fields that count and that the IR does not model.
  std::vector<FieldText> Fields(FormatBytes message, Message kind) const;
  std::vector<FieldText> Fields(const Type& type) const;
  // The value of an attribute of a kind that the IR does not model.
  std::string OpaqueText(const Attribute& attribute) const;

 private:
  bool Counts(const Attribute& attribute) const;
  Digest Of(const Tensor* tensor);
  Digest OfValue(const Attribute& attribute);

  DiffOptions options_;
  absl::flat_hash_map<const void*, Digest> known_;
};

}  // namespace graphport::diffing
