// What packing and unpacking share: a guest's objects as bytes, and as its host shows them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/onnx/decoder.h"
#include "graphport/converters/wire/writer.h"
#include "graphport/ir/graph.h"

namespace graphport::carry {

inline Family Other(Family family) { return family == Family::kGe ? Family::kOnnx : Family::kGe; }

// Changes with the graph's nodes, names and edges. It is the same in every release.
int64_t Fingerprint(const Graph& graph);

// The messages are those of the guest's own schema.
class Guest {
 public:
  Guest(Family family, Pool& pool);

  Family family() const { return family_; }

  // Empty for null; otherwise a marker byte and the message.
  std::string_view EncodeType(const Type* type);
  absl::StatusOr<const Type*> DecodeType(std::string_view bytes);

  // The value under which the host shows the attribute, if it can.
  std::optional<AttributeValue> Show(const Attribute& attribute);

  // The values of a shown tensor are left to the host.
  std::string_view EncodeAttribute(const Attribute& attribute, bool is_shown);
  // `subgraph_count` counts the subgraphs that the node's earlier attributes have named.
  absl::StatusOr<const Attribute*> DecodeAttribute(std::string_view bytes, size_t& subgraph_count);

  // The attribute with the value that the host now shows, which someone may have edited.
  const Attribute* Restore(const Attribute* attribute, const Attribute& shown);

 private:
  // `onnx_name` and `ge_name` name a message of each schema, without the package.
  absl::Status Validate(std::string_view bytes, std::string_view onnx_name,
                        std::string_view ge_name) const;
  const Tensor* ShowTensor(const Tensor& tensor);
  std::string_view TakeWritten();

  Family family_;
  Pool& pool_;
  ge_io::Decoder ge_decoder_;
  onnx_io::Decoder onnx_decoder_;
  wire::Writer writer_;
  absl::flat_hash_map<const Type*, std::string_view> encoded_types_;
};

}  // namespace graphport::carry
