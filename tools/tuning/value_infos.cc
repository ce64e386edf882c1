#include "graphport/tools/tuning/value_infos.h"

#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/crc/crc32c.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/reader.h"

namespace graphport::tuning {

using onnx_io::GraphField;

void ShareOutValueInfos(const Graph& whole, const std::vector<uint32_t>& part_of_node,
                        std::vector<CutPart>& parts) {
  if (wire::FindField(whole.header().rest, GraphField::kValueInfo).number == 0) return;
  absl::flat_hash_map<std::string_view, uint32_t> part_of_value(whole.node_count());
  for (const NodeId id : whole.nodes()) {
    for (const Output& output : whole.node(id).outputs)
      part_of_value[output.name] = part_of_node[IndexOf(id)];
  }
  std::vector<std::string> rests(parts.size());
  for (const wire::Field& field : wire::Fields(whole.header().rest)) {
    if (field.number != GraphField::kValueInfo) continue;
    const auto part =
        part_of_value.find(wire::FindField(field.bytes, onnx_io::ValueInfoField::kName).bytes);
    if (part != part_of_value.end()) rests[part->second] += field.whole;
  }
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i].model.root().header().rest = parts[i].model.pool().Copy(rests[i]);
}

int64_t DigestOfValueInfos(const Graph& graph) {
  absl::crc32c_t crc{0};
  for (const wire::Field& field : wire::Fields(graph.header().rest)) {
    if (field.number == GraphField::kValueInfo) crc = absl::ExtendCrc32c(crc, field.bytes);
  }
  return int64_t{1} + static_cast<uint32_t>(crc);
}

}  // namespace graphport::tuning
