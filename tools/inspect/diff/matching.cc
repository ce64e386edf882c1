#include "graphport/tools/inspect/diff/matching.h"

#include <map>
#include <tuple>

namespace graphport::diffing {
namespace {

std::string_view ValueNameOf(const Node& node) {
  for (const Output& output : node.outputs) {
    if (!output.name.empty()) return output.name;
  }
  return "";
}

// The keys by which nodes are paired; 0 for a node that has none.
Digest ByEveryName(const Node& node) {
  const std::string_view value = ValueNameOf(node);
  if (node.name.empty() && value.empty()) return 0;
  return Hash(node.type, Hash(value, Hash(node.name)));
}
Digest ByName(const Node& node) { return node.name.empty() ? 0 : Hash(node.name); }
Digest ByValue(const Node& node) { return ValueNameOf(node).empty() ? 0 : Hash(ValueNameOf(node)); }
Digest WithType(Digest key, const Node& node) { return key == 0 ? 0 : Hash(node.type, key); }
Digest ByNameAndType(const Node& node) { return WithType(ByName(node), node); }
Digest ByValueAndType(const Node& node) { return WithType(ByValue(node), node); }
Digest ByBeingOutput(const Node& node) { return node.role == Role::kOutput ? 1 : 0; }

class Matcher {
 public:
  Matcher(const Outline& a, const Outline& b) : a_(a), b_(b), pairing_(a, b) {}

  Pairing Run() && {
    Queue(a_.model().root().id(), b_.model().root().id());
    Drain();
    QueueByName();
    Drain();
    // GE moves nodes from one graph to another when it partitions and merges.
    if (a_.model().family() == Family::kGe &&
        (a_.model().id_limit() > 1 || b_.model().id_limit() > 1)) {
      Both<Items> open = {a_.items(), b_.items()};
      JoinBy(open, Ties::kSkip, ByNameAndType);
      MatchByOrigins(pairing_, open[kA], b_.items());
    }
    return std::move(pairing_);
  }

 private:
  void Queue(GraphId a, GraphId b) {
    if (a == kNoGraph || b == kNoGraph) return;
    if (pairing_.partner(kA, a) != kNoGraph || pairing_.partner(kB, b) != kNoGraph) return;
    pairing_.Pair(a, b);
    queue_.push_back({a, b});
  }

  void Drain() {
    for (; done_ < queue_.size(); ++done_) MatchGraphs(queue_[done_]);
  }

  // Functions, and GE's graphs whose owners differ. The name of an ONNX subgraph means nothing.
  void QueueByName() {
    using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
    std::multimap<Key, GraphId> graphs;
    for (const Side side : {kB, kA}) {
      const Model& model = pairing_.outline(side).model();
      for (const GraphId id : model.graphs()) {
        const GraphHeader& header = model.graph(id).header();
        if (pairing_.partner(side, id) != kNoGraph) continue;
        if (header.family == Family::kOnnx && model.graph(id).owner_graph() != kNoGraph) continue;
        const Key key(header.domain, header.name, header.overload);
        if (side == kB) {
          graphs.emplace(key, id);
        } else if (const auto found = graphs.lower_bound(key);
                   found != graphs.end() && found->first == key) {
          Queue(id, found->second);
          graphs.erase(found);
        }
      }
    }
  }

  void QueueSubgraphs(const Node& a, const Node& b) {
    std::map<std::string, GraphId> by_key;
    std::map<std::string_view, GraphId> by_name;
    for (const auto& [key, subgraph] : SubgraphSlotsOf(b)) {
      if (subgraph.id == kNoGraph) continue;
      by_key.emplace(key, subgraph.id);
      if (b.family() == Family::kGe)
        by_name.emplace(b_.model().graph(subgraph.id).header().name, subgraph.id);
    }
    for (const Subgraph& subgraph : a.subgraphs) {
      if (subgraph.id == kNoGraph) continue;
      const auto found = by_name.find(a_.model().graph(subgraph.id).header().name);
      if (found != by_name.end()) Queue(subgraph.id, found->second);
    }
    for (const auto& [key, subgraph] : SubgraphSlotsOf(a)) {
      if (const auto found = by_key.find(key); found != by_key.end())
        Queue(subgraph.id, found->second);
    }
  }

  void JoinBy(Both<Items>& open, Ties ties, Digest (*key_of)(const Node&)) {
    Join(pairing_, open, ties,
         [&](Side side, Item item) { return key_of(pairing_.outline(side).node(item)); });
  }

  void MatchGraphs(Both<GraphId> graphs) {
    Both<Items> open = {a_.items(graphs[kA]), b_.items(graphs[kB])};
    JoinBy(open, Ties::kInOrder, ByEveryName);
    JoinBy(open, Ties::kSkip, ByNameAndType);
    JoinBy(open, Ties::kSkip, ByValueAndType);
    JoinBy(open, Ties::kSkip, ByName);
    JoinBy(open, Ties::kInOrder, ByBeingOutput);
    MatchByOrigins(pairing_, open[kA], b_.items(graphs[kB]));
    MatchByJoinedNames(pairing_, open);
    if (pairing_.KeepOpen(open)) MatchByStructure(pairing_, graphs, open);
    // Only now, because a value's name passes to the producer's producer when a node goes.
    JoinBy(open, Ties::kSkip, ByValue);
    for (const Item a : a_.items(graphs[kA])) {
      const Item b = pairing_.partner(kA, a);
      if (b != kNoItem && !a_.node(a).subgraphs.empty()) QueueSubgraphs(a_.node(a), b_.node(b));
    }
  }

  const Outline& a_;
  const Outline& b_;
  Pairing pairing_;
  std::vector<Both<GraphId>> queue_;
  size_t done_ = 0;
};

}  // namespace

Pairing Match(const Outline& a, const Outline& b) { return Matcher(a, b).Run(); }

}  // namespace graphport::diffing
