#include <ranges>

#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"
#include "graphport/tools/inspect/diff/matching.h"

namespace graphport::diffing {
namespace {

enum class Direction : uint8_t { kUp, kDown };

// Calls `visit(Digest way, Item neighbour)` for each edge, where `way` tells its ports.
template <typename Visit>
void ForEachNeighbour(const Outline& outline, Item item, Direction direction, Visit visit) {
  constexpr Digest kControl = UINT64_MAX;
  const Graph& graph = outline.graph(item);
  const NodeId id = outline.id(item);
  const Node& node = outline.node(item);
  const auto way = [](uint32_t output, const Node& consumer, uint32_t slot) {
    return (Digest{output} << 32) | (slot < consumer.operand_count() ? slot : UINT32_MAX);
  };
  if (direction == Direction::kUp) {
    for (uint32_t i = 0; i < node.inputs.size(); ++i) {
      const Source source = outline.SourceOf(graph, node.inputs[i].source);
      if (source.item != kNoItem) visit(way(source.output, node, i), source.item);
    }
    for (const NodeId from : graph.control_inputs(id)) {
      if (graph.node(from).role != Role::kCapture) visit(kControl, outline.ItemOf(graph, from));
    }
    return;
  }
  for (uint32_t i = 0; i < node.outputs.size(); ++i) {
    for (const SlotId use : graph.uses({id, i})) {
      visit(way(i, graph.node(use.node), use.index), outline.ItemOf(graph, use.node));
    }
  }
  for (const NodeId to : graph.control_outputs(id)) {
    if (graph.node(to).role != Role::kCapture) visit(kControl, outline.ItemOf(graph, to));
  }
}

// The surest evidence goes first, and each pair then vouches for its neighbours.
class StructureMatcher {
 public:
  StructureMatcher(Pairing& pairing, Both<GraphId> graphs, Both<Items>& open)
      : pairing_(pairing), graphs_(graphs), open_(open) {}

  void Run() {
    for (const Side side : {kA, kB}) Describe(side);
    const auto place = [&](Side side, Item item) {
      return Mix(traits(side, item).above, traits(side, item).below);
    };
    const auto above = [&](Side side, Item item) { return traits(side, item).above; };
    // Two operators with different names, in different places, are not the same for being alike.
    const auto looks = [&](Side side, Item item) {
      const Node& node = pairing_.outline(side).node(item);
      const Tensor* const tensor = ConstantOf(node);
      const bool has_weights = tensor != nullptr && !tensor->payload.absent();
      return node.name.empty() || has_weights ? traits(side, item).looks : 0;
    };
    const auto spread = [&](Item a) { Spread({a}, Likeness::kLooks); };
    Join(pairing_, open_, Ties::kSkip, place);
    Join(pairing_, open_, Ties::kSkip, above);
    Join(pairing_, open_, Ties::kSkip, looks);
    Spread(Paired(), Likeness::kLooks);
    // Among symmetric nodes any choice is right, if their neighbours follow it.
    Join(pairing_, open_, Ties::kInOrder, place, spread);
    Spread(Paired(), Likeness::kType);
    Join(pairing_, open_, Ties::kInOrder, looks, spread);
  }

 private:
  enum class Likeness : uint8_t { kLooks, kType };

  struct Traits {
    Digest looks = 0;  // Its content, and that of the constants that it reads.
    Digest above = 0;  // Its looks and all that it depends on.
    Digest below = 0;  // Its looks and all that depends on it.
  };

  Traits& traits(Side side, Item item) {
    return traits_[side][IndexOf(pairing_.outline(side).id(item))];
  }
  bool IsHere(Side side, Item item) const {
    return pairing_.outline(side).graph(item).id() == graphs_[side];
  }

  void Describe(Side side) {
    const Outline& outline = pairing_.outline(side);
    const Graph& graph = outline.model().graph(graphs_[side]);
    traits_[side].resize(graph.id_limit());
    Digest position = 0;
    for (const NodeId id : InputsOf(graph)) traits_[side][IndexOf(id)].looks = ++position;
    for (const Item item : open_[side]) {
      Digest& looks = traits(side, item).looks;
      looks = Mix(looks, outline.content(item));
      ForEachNeighbour(outline, item, Direction::kUp, [&](Digest way, Item from) {
        if (ConstantOf(outline.node(from)) != nullptr) looks += Mix(way, outline.content(from));
      });
    }
    const std::vector<NodeId> order = TopologicalOrder(graph).nodes;
    for (const NodeId id : order) Gather(side, outline.ItemOf(graph, id), Direction::kUp);
    for (const NodeId id : std::views::reverse(order))
      Gather(side, outline.ItemOf(graph, id), Direction::kDown);
  }

  void Gather(Side side, Item item, Direction direction) {
    if (!pairing_.is_open(side, item)) return;
    const Outline& outline = pairing_.outline(side);
    const auto member = direction == Direction::kUp ? &Traits::above : &Traits::below;
    Digest sum = 0;
    ForEachNeighbour(outline, item, direction, [&](Digest way, Item other) {
      Digest digest = pairing_.identity(side, other);
      if (digest == kNoItem)
        digest = IsHere(side, other) ? traits(side, other).*member : outline.content(other);
      sum += Mix(way, digest);
    });
    traits(side, item).*member = Mix(traits(side, item).looks, sum);
  }

  Items Paired() const {
    Items paired = pairing_.outline(kA).items(graphs_[kA]);
    std::erase_if(paired, [&](Item a) { return pairing_.partner(kA, a) == kNoItem; });
    return paired;
  }

  // Breadth first, so that the nearest pair decides.
  void Spread(Items queue, Likeness likeness) {
    if (likeness == Likeness::kType && !pairing_.KeepOpen(open_)) return;
    Both<std::vector<Keyed>> neighbours;
    for (size_t next = 0; next < queue.size(); ++next) {
      const Both<Item> pair = {queue[next], pairing_.partner(kA, queue[next])};
      for (const Direction direction : {Direction::kUp, Direction::kDown}) {
        for (const Side side : {kA, kB}) {
          const Outline& outline = pairing_.outline(side);
          neighbours[side].clear();
          ForEachNeighbour(outline, pair[side], direction, [&](Digest way, Item other) {
            if (!IsHere(side, other) || !pairing_.is_open(side, other)) return;
            neighbours[side].push_back({likeness == Likeness::kType
                                            ? Hash(outline.node(other).type, way)
                                            : Mix(way, traits(side, other).looks),
                                        other});
          });
        }
        Join(pairing_, neighbours, likeness == Likeness::kType ? Ties::kInOrder : Ties::kSkip,
             [&](Item a) { queue.push_back(a); });
      }
    }
  }

  Pairing& pairing_;
  Both<GraphId> graphs_;
  Both<Items>& open_;
  Both<std::vector<Traits>> traits_;  // By node id.
};

}  // namespace

void MatchByStructure(Pairing& pairing, Both<GraphId> graphs, Both<Items>& open) {
  StructureMatcher(pairing, graphs, open).Run();
}

}  // namespace graphport::diffing
