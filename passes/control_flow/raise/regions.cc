#include "graphport/passes/control_flow/raise/regions.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "graphport/ir/finding.h"

namespace graphport::control_flow {
namespace {

constexpr uint32_t kNone = UINT32_MAX;

// Sets of nodes. Each is known by one of its members.
class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  uint32_t Find(NodeId id) {
    uint32_t index = IndexOf(id);
    while (parents_[index] != index) index = parents_[index] = parents_[parents_[index]];
    return index;
  }
  void Unite(NodeId a, NodeId b) {
    const uint32_t set = Find(a);
    parents_[Find(b)] = set;
  }

 private:
  std::vector<uint32_t> parents_;
};

struct Edge {
  NodeId from;
  NodeId to;
};

// A whole loop, or nodes of a conditional that edges hold together.
struct Piece {
  uint32_t construct = 0;
  NodeId member = kNoNode;
  uint32_t parent = 0;
  uint32_t rank = 0;  // The most pieces on a path to it, within its parent.
};

class RegionFinder {
 public:
  RegionFinder(const Graph& graph, const Structure& structure)
      : graph_(graph),
        structure_(structure),
        layers_(std::ranges::max(structure.constructs, {}, &Construct::depth).depth + 1),
        sets_(graph.id_limit()),
        items_(graph.id_limit()),
        piece_of_node_(graph.id_limit()) {}

  absl::StatusOr<Regions> Run() {
    for (const NodeId id : graph_.nodes()) AddToLayers(id);
    for (const Layer& layer : std::views::reverse(layers_)) {
      ABSL_RETURN_IF_ERROR(RankInnerPieces(layer.edges));
      if (&layer != &layers_.front()) FormPieces(layer);
    }
    return Coalesce();
  }

 private:
  // The nodes at one depth, and the edges that start there.
  struct Layer {
    std::vector<NodeId> nodes;
    std::vector<Edge> edges;
  };

  // A node of the present layer, or a piece of the layer inside it.
  struct Item {
    uint32_t piece = 0;
    uint32_t rank = 0;
    uint32_t waiting = 0;
    uint32_t first_edge = kNone;
  };

  Item& ItemOf(NodeId id) { return items_[sets_.Find(id)]; }
  bool IsInnerPiece(const Item& item) const { return item.piece >= first_inner_piece_; }

  void AddEdge(NodeId from, NodeId to) {
    layers_[structure_.DepthOf(structure_.OutputContext(from))].edges.push_back({from, to});
  }

  void AddToLayers(NodeId id) {
    const auto [part, home] = structure_.of(id);
    if (part == Part::kTest && !structure_.constructs[home.construct].is_loop) return;
    layers_[structure_.DepthOf(home)].nodes.push_back(id);
    for (const Input& input : graph_.node(id).inputs) {
      if (!input.source) continue;
      const bool closes_loop =
          part == Part::kVariable &&
          structure_.OutputContext(input.source.node).construct == home.construct;
      if (!closes_loop) AddEdge(input.source.node, id);
    }
    for (const NodeId before : graph_.control_inputs(id)) AddEdge(before, id);
  }

  absl::Status RankInnerPieces(const std::vector<Edge>& edges) {
    std::vector<uint32_t> next_edge;
    for (const Edge& edge : edges) {
      next_edge.push_back(std::exchange(ItemOf(edge.from).first_edge, next_edge.size()));
      ++ItemOf(edge.to).waiting;
    }
    std::vector<Item*> ready;
    for (const Edge& edge : edges) {
      if (Item& item = ItemOf(edge.from); item.waiting == 0) ready.push_back(&item);
    }
    while (!ready.empty()) {
      Item& item = *ready.back();
      ready.pop_back();
      for (uint32_t i = std::exchange(item.first_edge, kNone); i != kNone; i = next_edge[i]) {
        Item& later = ItemOf(edges[i].to);
        later.rank = std::max(later.rank, item.rank + (IsInnerPiece(item) ? 1 : 0));
        if (--later.waiting == 0) ready.push_back(&later);
      }
    }
    for (const Edge& edge : edges) {
      if (ItemOf(edge.from).waiting != 0) return CycleError(edges, edge);
    }
    for (Piece& piece : InnerPieces()) piece.rank = ItemOf(piece.member).rank;
    return absl::OkStatus();
  }

  // Goes back from an edge that a cycle holds up, to a result on that cycle.
  absl::Status CycleError(const std::vector<Edge>& edges, Edge edge) {
    absl::flat_hash_map<const Item*, Edge> edge_into;
    for (const Edge& other : edges) {
      if (ItemOf(other.from).waiting != 0) edge_into[&ItemOf(other.to)] = other;
    }
    for (size_t step = 0; step < edges.size() || !IsInnerPiece(ItemOf(edge.from)); ++step)
      edge = edge_into[&ItemOf(edge.from)];
    return ErrorAt(graph_, edge.from,
                   "this result is needed inside the conditional or loop that gives it, by nodes "
                   "that also read that one's inner values");
  }

  absl::Span<Piece> InnerPieces() { return absl::MakeSpan(pieces_).subspan(first_inner_piece_); }

  void FormPieces(const Layer& layer) {
    struct Member {
      NodeId node;
      uint32_t construct;
    };
    std::vector<Member> members;
    members.reserve(layer.nodes.size() + InnerPieces().size());
    for (const NodeId id : layer.nodes) members.push_back({id, structure_.of(id).home.construct});
    for (const Piece& piece : InnerPieces())
      members.push_back({piece.member, structure_.constructs[piece.construct].parent.construct});

    for (const Edge& edge : layer.edges) sets_.Unite(edge.from, edge.to);
    for (const Member& member : members) {
      const Construct& construct = structure_.constructs[member.construct];
      if (construct.is_loop) sets_.Unite(construct.test, member.node);
    }
    const uint32_t first_child = std::exchange(first_inner_piece_, pieces_.size());
    for (const Member& member : members) {
      Item& item = ItemOf(member.node);
      if (IsInnerPiece(item)) continue;
      item = {.piece = static_cast<uint32_t>(pieces_.size())};
      pieces_.push_back({member.construct, member.node});
      const Construct& construct = structure_.constructs[member.construct];
      if (!construct.is_loop) AddEdge(graph_.input({construct.test, 0}).source.node, member.node);
    }
    for (const NodeId id : layer.nodes) piece_of_node_[IndexOf(id)] = ItemOf(id).piece;
    for (uint32_t i = first_child; i < first_inner_piece_; ++i)
      pieces_[i].parent = ItemOf(pieces_[i].member).piece;
  }

  // A path leads only to a higher rank, so joining pieces of one rank makes no cycle.
  Regions Coalesce() {
    std::vector<uint32_t> outermost_first(pieces_.size() - 1);
    std::iota(outermost_first.begin(), outermost_first.end(), 1);
    std::ranges::stable_sort(outermost_first, {}, [&](uint32_t index) {
      return structure_.constructs[pieces_[index].construct].depth;
    });
    Regions regions{.list = {Region()}, .of_node = std::move(piece_of_node_)};
    std::vector<uint32_t> region_of_piece(pieces_.size());
    absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> known;
    for (const uint32_t index : outermost_first) {
      const Piece& piece = pieces_[index];
      const uint32_t parent = region_of_piece[piece.parent];
      const auto [found, is_new] =
          known.try_emplace({parent, piece.construct, piece.rank}, regions.list.size());
      if (is_new) regions.list.push_back({piece.construct, parent});
      region_of_piece[index] = found->second;
    }
    for (uint32_t& entry : regions.of_node) entry = region_of_piece[entry];
    return regions;
  }

  const Graph& graph_;
  const Structure& structure_;
  std::vector<Layer> layers_;  // By depth.
  DisjointSets sets_;
  std::vector<Item> items_;                // By set.
  std::vector<Piece> pieces_ = {Piece()};  // The graph itself, and then the deepest first.
  uint32_t first_inner_piece_ = 1;
  std::vector<uint32_t> piece_of_node_;
};

}  // namespace

absl::StatusOr<Regions> FindRegions(const Graph& graph, const Structure& structure) {
  return RegionFinder(graph, structure).Run();
}

}  // namespace graphport::control_flow
