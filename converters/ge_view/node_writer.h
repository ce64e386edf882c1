// Turns a GE node into a node of the view. One writer serves one thread.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/status/statusor.h"
#include "graphport/converters/ge/decoder.h"
#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/weights/weight_files.h"
#include "graphport/converters/wire/writer.h"
#include "graphport/ir/graph.h"

namespace graphport::ge_view {

class NodeWriter {
 public:
  explicit NodeWriter(const WeightFiles& files) : files_(files) {}

  // Writes the fields of the NodeProto, which borrow from the graph and from pool().
  absl::Status Write(const Graph& graph, NodeId id, wire::Writer& out);

  const Pool& pool() const { return pool_; }

 private:
  // An attribute of the view. For a descriptor, ":<slot>" goes between `name` and `tail`.
  struct Entry {
    std::string name;
    std::string tail;
    std::string value;       // The fields of the AttributeProto that follow its name.
    std::string_view bytes;  // Of a tensor.
  };
  using Entries = std::vector<Entry>;
  // An entry under its whole name, which lies in `names_`.
  struct Placed {
    size_t name_begin;
    size_t name_size;
    const Entry* entry;
  };

  void Add(Entries& entries, std::string name, const AttributeValue& value);
  void AddFields(Entries& entries, absl::Span<const ShownField> fields, std::string_view message);
  absl::Status AddGroups(Entries& entries, std::string_view message, uint32_t number);
  absl::Status AddProperties(Entries& entries, const Type& type);
  // Null stands for a slot without a tensor.
  const Type& DescriptorOf(const Type* type);
  absl::StatusOr<std::string> JsonOf(const Type& descriptor);
  absl::Status PlaceSide(size_t side, absl::Span<const Type* const> types, Entries& own);
  void Place(const Entry& entry, std::string_view prefix = "", std::string_view slot = "");
  void WritePlaced(wire::Writer& out);

  const WeightFiles& files_;
  Pool pool_;
  ge_io::Decoder decoder_{pool_, 0};
  wire::Writer scratch_;
  absl::node_hash_map<const Type*, Entries> descriptors_;
  std::string names_;
  std::vector<Placed> placed_;
};

}  // namespace graphport::ge_view
