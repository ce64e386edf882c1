#include "graphport/tools/tuning/split_id.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/guest.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/ir/text_form.h"

namespace graphport::tuning {
namespace {

uint64_t Mix(uint64_t hash, std::string_view bytes) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
}

uint64_t MixNode(uint64_t hash, const Node& node) {
  hash = Mix(hash, node.type);
  for (const Output& output : node.outputs)
    hash = Mix(hash, output.type != nullptr ? output.type->spelling.bytes : "");
  for (const Attribute* attribute : node.attributes) {
    if (const auto tensor = attribute->As<const Tensor*>()) {
      hash = Mix(hash, (*tensor)->payload.bytes);
    } else {
      hash = attribute->spelling.bytes.empty() ? Mix(hash, ToText(attribute->value))
                                               : Mix(hash, attribute->spelling.bytes);
    }
  }
  return hash;
}

}  // namespace

uint64_t DigestOfModel(const Model& model) {
  constexpr size_t kBatch = 16;
  std::vector<const Node*> nodes;
  std::vector<uint64_t> hashes;
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    hashes.push_back(Mix(carry::Fingerprint(graph), graph.header().name));
    for (const NodeId node : graph.nodes()) nodes.push_back(&graph.node(node));
  }
  const size_t first = hashes.size();
  hashes.resize(first + ((nodes.size() + kBatch - 1) / kBatch));
  ParallelFor(hashes.size() - first, [&](size_t batch, int /*worker*/) {
    uint64_t hash = 0;
    for (const Node* node : absl::MakeSpan(nodes).subspan(batch * kBatch, kBatch))
      hash = MixNode(hash, *node);
    hashes[first + batch] = hash;
  });
  return XXH3_64bits(hashes.data(), hashes.size() * sizeof(uint64_t));
}

std::string SplitId(uint64_t model_digest, const std::vector<uint32_t>& part_of_node) {
  const uint64_t id = XXH3_64bits_withSeed(part_of_node.data(),
                                           part_of_node.size() * sizeof(uint32_t), model_digest);
  return absl::StrCat(absl::Hex(id, absl::kZeroPad16));
}

}  // namespace graphport::tuning
