// Which node of B stands for which node of A, as far as that is known.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graphport/tools/inspect/diff/outline.h"

namespace graphport::diffing {

// Indexes what is kept for both models.
enum Side : uint8_t { kA, kB };
template <typename T>
using Both = std::array<T, 2>;

class Pairing {
 public:
  Pairing(const Outline& a, const Outline& b)
      : outlines_{&a, &b},
        partners_{Items(a.limit(), kNoItem), Items(b.limit(), kNoItem)},
        successors_(a.limit(), kNoItem),
        is_fusion_(b.limit()),
        graphs_{std::vector(a.model().id_limit(), kNoGraph),
                std::vector(b.model().id_limit(), kNoGraph)} {}

  const Outline& outline(Side side) const { return *outlines_[side]; }

  Item partner(Side side, Item item) const { return partners_[side][item]; }
  GraphId partner(Side side, GraphId graph) const { return graphs_[side][IndexOf(graph)]; }
  // The node of B that a node of A is, or has become a part of.
  Item successor(Item a) const { return successors_[a]; }
  // Whether nodes of A other than its partner, if it has one, went into it.
  bool is_fusion(Item b) const { return is_fusion_[b]; }
  // What a settled node is called on both sides; kNoItem while it is open.
  Item identity(Side side, Item item) const {
    if (side == kA) return successors_[item];
    return partners_[kB][item] != kNoItem || is_fusion_[item] ? item : kNoItem;
  }
  bool is_open(Side side, Item item) const { return identity(side, item) == kNoItem; }

  void Pair(Item a, Item b) {
    partners_[kA][a] = successors_[a] = b;
    partners_[kB][b] = a;
  }
  void Pair(GraphId a, GraphId b) {
    graphs_[kA][IndexOf(a)] = b;
    graphs_[kB][IndexOf(b)] = a;
  }
  void Fuse(Item a, Item into) {
    successors_[a] = into;
    is_fusion_[into] = true;
  }

  // Drops the nodes that are settled, and returns whether both sides have some left.
  bool KeepOpen(Both<Items>& lists) const;

 private:
  Both<const Outline*> outlines_;
  Both<Items> partners_;
  Items successors_;
  std::vector<bool> is_fusion_;
  Both<std::vector<GraphId>> graphs_;
};

struct Keyed {
  Digest key;
  Item item;
};

// What to do when several nodes of one side have the same key.
enum class Ties : uint8_t { kSkip, kInOrder };

// Pairs the open nodes whose keys are equal, and calls `paired`, which may pair others.
void Join(Pairing& pairing, Both<std::vector<Keyed>>& lists, Ties ties,
          absl::FunctionRef<void(Item a)> paired);
// The same for keys that `key_of` gives. A node with the key 0 takes no part.
void Join(
    Pairing& pairing, Both<Items>& lists, Ties ties, absl::FunctionRef<Digest(Side, Item)> key_of,
    absl::FunctionRef<void(Item a)> paired = [](Item) {});

}  // namespace graphport::diffing
