#include "graphport/passes/cleanup/expansion.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/passes/cleanup/functions.h"

namespace graphport {
namespace {

// With all calls expanded.
struct Extent {
  int64_t nodes = 0;
  int64_t members = 0;
  int64_t dense_bytes = 0;
  int depth = 0;  // Of calls and subgraphs.
};

int64_t MemberCount(const Node& node) {
  return std::ssize(node.inputs) + std::ssize(node.outputs) + std::ssize(node.attributes);
}

class ExpansionMeter {
 public:
  ExpansionMeter(const Model& model, SparseTensors sparse)
      : model_(model),
        functions_(model),
        sparse_(sparse),
        extents_(model.id_limit()),
        is_open_(model.id_limit()) {}

  absl::StatusOr<Extent> Measure(const Graph& graph, int depth) {
    std::optional<Extent>& known = extents_[IndexOf(graph.id())];
    if (known) return *known;
    is_open_[IndexOf(graph.id())] = true;
    Extent extent;
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      ++own_.nodes;
      ++extent.nodes;
      own_.members += MemberCount(node);
      extent.members += MemberCount(node);
      if (sparse_ == SparseTensors::kBecomeDense) extent.dense_bytes += DenseSize(node);
      for (const Graph* inner : GraphsRunBy(node)) {
        if (is_open_[IndexOf(inner->id())])
          return ErrorAt(graph, id,
                         "the function " + Quote(inner->header().name) + " calls itself");
        ABSL_ASSIGN_OR_RETURN(const Extent below,
                              depth < kMaxNesting ? Measure(*inner, depth + 1) : Extent());
        extent = {extent.nodes + below.nodes, extent.members + below.members,
                  extent.dense_bytes + below.dense_bytes, std::max(extent.depth, below.depth + 1)};
      }
      if (const std::optional<std::string> excess = ExcessOf(extent, depth))
        return ErrorAt(graph, id, *excess);
    }
    is_open_[IndexOf(graph.id())] = false;
    known = extent;
    return extent;
  }

 private:
  std::optional<std::string> ExcessOf(const Extent& extent, int depth) const {
    if (depth + extent.depth > kMaxNesting)
      return absl::StrCat("calls and subgraphs nest more than ", kMaxNesting, " deep");
    if (extent.nodes > own_.nodes + kMostExpandedNodes)
      return absl::StrCat("calls expand to more than ", kMostExpandedNodes, " nodes");
    if (extent.members > own_.members + kMostExpandedMembers) {
      return absl::StrCat("calls expand to more than ", kMostExpandedMembers,
                          " inputs, outputs and attributes");
    }
    if (extent.dense_bytes > kMostDenseBytes)
      return absl::StrCat("sparse tensors expand to more than ", kMostDenseBytes >> 30, " GB");
    return std::nullopt;
  }

  // A tensor beyond the limit for one is never made dense, so that its node can be carried.
  int64_t DenseSize(const Node& node) {
    int64_t total = 0;
    if (node.role != Role::kConstant && node.type != "Constant") return total;
    for (const Attribute* attribute : node.attributes) {
      const auto sparse = attribute->As<const SparseTensor*>();
      if (!sparse) continue;
      const Type* const type = pool_.TensorType((*sparse)->values->type->element, (*sparse)->dims);
      const int64_t size = ByteSize(*type).value_or(0);
      if (size <= INT32_MAX) total += size;
    }
    return total;
  }

  std::vector<const Graph*> GraphsRunBy(const Node& node) const {
    std::vector<const Graph*> graphs;
    if (const Graph* const function = functions_.CalledBy(node)) graphs.push_back(function);
    for (const Subgraph& subgraph : node.subgraphs) {
      if (model_.contains(subgraph.id)) graphs.push_back(&model_.graph(subgraph.id));
    }
    return graphs;
  }

  const Model& model_;
  Functions functions_;
  SparseTensors sparse_;
  Pool pool_;
  std::vector<std::optional<Extent>> extents_;
  std::vector<bool> is_open_;
  Extent own_;  // The nodes that were measured so far, each once.
};

}  // namespace

absl::Status CheckExpansion(const Model& model, SparseTensors sparse) {
  return ExpansionMeter(model, sparse).Measure(model.root(), 0).status();
}

}  // namespace graphport
