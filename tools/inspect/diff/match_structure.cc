#include <algorithm>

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
    const auto place = [&](Side side, Item item) { return traits(side, item).place; };
    const auto above = [&](Side side, Item item) { return traits(side, item).above; };
    // Two operators with different names, in different places, are not the same for being alike.
    const auto looks = [&](Side side, Item item) {
      const Node& node = pairing_.outline(side).node(item);
      const Tensor* const tensor = ConstantOf(node);
      const bool has_weights = tensor != nullptr && !tensor->payload.absent();
      return node.name.empty() || has_weights ? traits(side, item).looks : 0;
    };
    const auto follow = [&](Item a) { BreakTies(Spread({a}, Likeness::kLooks)); };
    Join(pairing_, open_, Ties::kSkip, place);
    Join(pairing_, open_, Ties::kSkip, above);
    Join(pairing_, open_, Ties::kSkip, looks);
    BreakTies(Spread(Paired(), Likeness::kLooks));
    Join(pairing_, open_, Ties::kInOrder, place, follow);
    if (pairing_.KeepOpen(open_)) Spread(Paired(), Likeness::kType);
    Join(pairing_, open_, Ties::kInOrder, looks, follow);
  }

 private:
  enum class Likeness : uint8_t { kPlace, kLooks, kType };

  struct Traits {
    Digest looks = 0;  // Its content, and that of the constants that it reads.
    Digest above = 0;  // Its looks and all that it depends on.
    Digest place = 0;  // Its looks and all around it.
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
      Traits& own = traits(side, item);
      own.looks = Mix(own.looks, outline.content(item));
      ForEachNeighbour(outline, item, Direction::kUp, [&](Digest way, Item from) {
        if (ConstantOf(outline.node(from)) != nullptr) own.looks += Mix(way, outline.content(from));
      });
      own.place = own.looks;
    }
    std::vector<NodeId> order = TopologicalOrder(graph).nodes;
    // Each sweep carries what a node knows round one more corner.
    constexpr int kSweeps = 4;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (const NodeId id : order)
        Gather(side, outline.ItemOf(graph, id), sweep % 2 == 0 ? Direction::kUp : Direction::kDown);
      std::ranges::reverse(order);
      if (sweep != 0) continue;
      for (Traits& own : traits_[side]) own.above = own.place;
    }
  }

  void Gather(Side side, Item item, Direction direction) {
    if (!pairing_.is_open(side, item)) return;
    const Outline& outline = pairing_.outline(side);
    Digest sum = 0;
    ForEachNeighbour(outline, item, direction, [&](Digest way, Item other) {
      Digest digest = pairing_.identity(side, other);
      if (digest == kNoItem)
        digest = IsHere(side, other) ? traits(side, other).place : outline.content(other);
      sum += Mix(way, digest);
    });
    traits(side, item).place = Mix(traits(side, item).place, sum);
  }

  Items Paired() const {
    Items paired = pairing_.outline(kA).items(graphs_[kA]);
    std::erase_if(paired, [&](Item a) { return pairing_.partner(kA, a) == kNoItem; });
    return paired;
  }

  void JoinNeighbours(Item a, Likeness likeness, absl::FunctionRef<void(Item)> paired) {
    const Both<Item> pair = {a, pairing_.partner(kA, a)};
    for (const Direction direction : {Direction::kUp, Direction::kDown}) {
      Both<std::vector<Keyed>> neighbours;
      for (const Side side : {kA, kB}) {
        const Outline& outline = pairing_.outline(side);
        ForEachNeighbour(outline, pair[side], direction, [&](Digest way, Item other) {
          if (!IsHere(side, other) || !pairing_.is_open(side, other)) return;
          const Traits& its = traits(side, other);
          const Digest key = likeness == Likeness::kPlace   ? its.place
                             : likeness == Likeness::kLooks ? its.looks
                                                            : Hash(outline.node(other).type);
          neighbours[side].push_back({Mix(way, key), other});
        });
      }
      Join(pairing_, neighbours, likeness == Likeness::kLooks ? Ties::kSkip : Ties::kInOrder,
           paired);
    }
  }

  // Breadth first, so that the nearest pair decides. Returns `queue` with those that it paired.
  Items Spread(Items queue, Likeness likeness) {
    for (size_t next = 0; next < queue.size(); ++next) {
      JoinNeighbours(queue[next], likeness, [&](Item a) { queue.push_back(a); });
    }
    return queue;
  }

  // Among symmetric neighbours any choice is right, if all that follows from it comes next.
  void BreakTies(Items queue) {
    for (size_t next = 0; next < queue.size(); ++next) {
      JoinNeighbours(queue[next], Likeness::kPlace, [&](Item a) {
        const Items more = Spread({a}, Likeness::kLooks);
        queue.insert(queue.end(), more.begin(), more.end());
      });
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
