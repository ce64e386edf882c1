#include "graphport/tools/inspect/selection_names.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graphport/converters/ops/labels.h"
#include "graphport/ir/finding.h"

namespace graphport {
namespace {

constexpr size_t kMostListed = 5;

std::string Listed(std::vector<std::string> items) {
  const bool has_more = items.size() > kMostListed;
  if (has_more) items.resize(kMostListed);
  return absl::StrJoin(items, ", ") + (has_more ? ", ..." : "");
}

// Without regard to case. Any distance above `limit` is given as one more than it.
size_t EditDistance(std::string_view a, std::string_view b, size_t limit) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > limit) return limit + 1;
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t change = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j]) ? 0 : 1;
      diagonal =
          std::exchange(row[j + 1], std::min({row[j] + 1, row[j + 1] + 1, diagonal + change}));
    }
    if (std::ranges::min(row) > limit) return limit + 1;
  }
  return row.back();
}

// "; did you mean 'a', 'b'?", or nothing. Misspellings come before names that contain `wanted`.
std::string Suggest(std::string_view wanted, const std::vector<std::string_view>& names) {
  constexpr size_t kLongestCompared = 300;
  if (wanted.size() > kLongestCompared) return "";
  const size_t limit = std::min<size_t>(1 + wanted.size() / 4, 4);
  std::vector<std::pair<size_t, std::string_view>> near;
  for (const std::string_view name : names) {
    if (name.empty()) continue;
    const size_t distance = EditDistance(wanted, name, limit);
    if (distance <= limit) {
      near.emplace_back(distance, name);
    } else if (absl::StrContainsIgnoreCase(name, wanted)) {
      near.emplace_back(limit + name.size(), name);
    }
  }
  std::ranges::sort(near);
  near.erase(std::ranges::unique(near).begin(), near.end());
  near.resize(std::min(near.size(), kMostListed));
  const auto quote = [](std::string* out, const auto& entry) { *out += Quote(entry.second); };
  return near.empty() ? "" : absl::StrCat("; did you mean ", absl::StrJoin(near, ", ", quote), "?");
}

template <typename Visit>
void ForEachTensorName(const Graph& graph, NodeId id, Visit visit) {
  const Node& node = graph.node(id);
  for (uint32_t i = 0; i < node.outputs.size(); ++i) visit(node.outputs[i].name, ValueId{id, i});
  if (node.role != Role::kOutput) return;
  const StringSpan labels =
      node.attributes.Get<StringSpan>(ops::kOutputNamesLabel).value_or(StringSpan());
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Input& slot = node.inputs[i];
    if (slot.source) visit(i < labels.size() ? labels[i] : slot.name, slot.source);
  }
}

// An unknown name gives kNotFound, with only that name as its message.
class GraphNames {
 public:
  // Only what `wanted` could mean is indexed.
  GraphNames(const Graph& graph, const absl::flat_hash_set<std::string_view>& wanted)
      : graph_(graph) {
    for (const NodeId id : graph.nodes()) {
      if (wanted.contains(graph.node(id).name)) nodes_[graph.node(id).name].push_back(id);
      ForEachTensorName(graph, id, [&](std::string_view name, ValueId value) {
        if (wanted.contains(name)) tensors_.emplace(name, value);
      });
    }
  }

  absl::StatusOr<NodeId> FindNode(std::string_view name) const {
    if (const auto found = nodes_.find(name); found != nodes_.end()) {
      if (found->second.size() == 1) return found->second.front();
      std::vector<std::string> ids;
      ids.reserve(found->second.size());
      for (const NodeId id : found->second)
        ids.push_back(absl::StrCat("'#", IndexOf(id), "' (", Quote(graph_.node(id).type), ")"));
      return ErrorAt(graph_, kNoNode,
                     absl::StrCat(ids.size(), " nodes are called ", Quote(name), "; say one of ",
                                  Listed(ids)));
    }
    if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second.node;
    uint32_t id = 0;
    if (name.starts_with('#') && absl::SimpleAtoi(name.substr(1), &id) &&
        graph_.contains(NodeId{id})) {
      return NodeId{id};
    }
    return absl::NotFoundError(name);
  }

  absl::StatusOr<ValueId> FindTensor(std::string_view name) const {
    if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
    absl::StatusOr<NodeId> id = FindNode(name);
    uint32_t index = 0;
    const size_t colon = name.rfind(':');
    if (absl::IsNotFound(id.status()) && colon != std::string_view::npos &&
        absl::SimpleAtoi(name.substr(colon + 1), &index)) {
      id = FindNode(name.substr(0, colon));
    }
    ABSL_RETURN_IF_ERROR(id.status());
    if (index < graph_.node(*id).outputs.size()) return ValueId{*id, index};
    return ErrorAt(graph_, *id, absl::StrCat("it has no output ", index));
  }

  template <typename Id>
  absl::Status FindAll(const std::vector<std::string>& names,
                       absl::StatusOr<Id> (GraphNames::*find)(std::string_view) const,
                       std::vector<Id>& ids) const {
    absl::flat_hash_set<Id> seen;
    for (const std::string& name : names) {
      std::vector<std::string_view> items = {name};
      if (absl::IsNotFound((this->*find)(name).status())) items = absl::StrSplit(name, ',');
      for (const std::string_view item : items) {
        ABSL_ASSIGN_OR_RETURN(const Id id, (this->*find)(item));
        if (seen.insert(id).second) ids.push_back(id);
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<ResolvedNames> Resolve(const Selection& selection) const {
    ResolvedNames names{.graph = graph_.id()};
    ABSL_RETURN_IF_ERROR(FindAll(selection.inputs, &GraphNames::FindTensor, names.inputs));
    ABSL_RETURN_IF_ERROR(FindAll(selection.outputs, &GraphNames::FindTensor, names.outputs));
    ABSL_RETURN_IF_ERROR(FindAll(selection.starts, &GraphNames::FindNode, names.starts));
    ABSL_RETURN_IF_ERROR(FindAll(selection.ends, &GraphNames::FindNode, names.ends));
    ABSL_RETURN_IF_ERROR(FindAll(selection.around, &GraphNames::FindNode, names.around));
    ABSL_RETURN_IF_ERROR(FindAll(selection.stop_names, &GraphNames::FindNode, names.stops));
    return names;
  }

 private:
  const Graph& graph_;
  absl::flat_hash_map<std::string_view, std::vector<NodeId>> nodes_;
  absl::flat_hash_map<std::string_view, ValueId> tensors_;
};

std::vector<std::string_view> GivenNames(const Selection& selection) {
  std::vector<std::string_view> given;
  for (const auto* list : {&selection.inputs, &selection.outputs, &selection.starts,
                           &selection.ends, &selection.around, &selection.stop_names}) {
    given.insert(given.end(), list->begin(), list->end());
  }
  return given;
}

absl::flat_hash_set<std::string_view> PossibleNames(const Selection& selection) {
  absl::flat_hash_set<std::string_view> names;
  const auto add = [&](std::string_view name) {
    names.insert({name, name.substr(0, name.rfind(':'))});
  };
  for (const std::string_view name : GivenNames(selection)) {
    add(name);
    for (const std::string_view item : absl::StrSplit(name, ',')) add(item);
  }
  names.erase("");
  return names;
}

// "owner:then_branch" and "owner:0", or nothing for a graph without an owner.
std::vector<std::string> PlacesOf(const Model& model, const Graph& graph) {
  if (!model.contains(graph.owner_graph())) return {};
  const Graph& outer = model.graph(graph.owner_graph());
  const Node& owner = outer.node(graph.owner_node());
  const size_t index =
      std::ranges::find(owner.subgraphs, graph.id(), &Subgraph::id) - owner.subgraphs.begin();
  const std::string label = LabelOf(outer, graph.owner_node());
  return {absl::StrCat(label, ":", NameInOwner(owner, index)), absl::StrCat(label, ":", index)};
}

std::string Describe(const Model& model, const std::vector<GraphId>& graphs) {
  std::vector<std::string> items;
  for (const GraphId id : absl::MakeSpan(graphs).subspan(0, kMostListed + 1)) {
    const std::vector<std::string> places = PlacesOf(model, model.graph(id));
    items.push_back(Quote(model.graph(id).header().name) +
                    (places.empty() ? "" : " (or " + Quote(places.front()) + ")"));
  }
  return Listed(items);
}

absl::StatusOr<std::vector<GraphId>> CandidateGraphs(const Model& model, std::string_view name) {
  std::vector<GraphId> graphs = model.graphs();
  if (name.empty()) return graphs;
  std::erase_if(graphs, [&](GraphId id) {
    const Graph& graph = model.graph(id);
    return graph.header().name != name && std::ranges::count(PlacesOf(model, graph), name) == 0;
  });
  if (!graphs.empty()) return graphs;
  return absl::NotFoundError(absl::StrCat("the model has no graph ", Quote(name), "; it has ",
                                          Describe(model, model.graphs())));
}

// Says which name none of the graphs has, or else that the names are spread over several.
absl::Status ExplainUnknown(const Model& model, const std::vector<GraphId>& graphs,
                            const Selection& selection) {
  const absl::flat_hash_set<std::string_view> possible = PossibleNames(selection);
  std::vector<GraphNames> indexes;
  indexes.reserve(graphs.size());
  for (const GraphId id : graphs) indexes.emplace_back(model.graph(id), possible);
  const auto home_of = [&](std::string_view name) {
    const auto home = std::ranges::find_if(indexes, [&](const GraphNames& index) {
      return !absl::IsNotFound(index.FindTensor(name).status());
    });
    return home == indexes.end() ? kNoGraph : graphs[home - indexes.begin()];
  };
  std::vector<std::string> homes;
  for (const std::string_view given : GivenNames(selection)) {
    std::vector<std::string_view> items = {given};
    if (home_of(given) == kNoGraph) items = absl::StrSplit(given, ',');
    for (const std::string_view name : items) {
      if (const GraphId home = home_of(name); home != kNoGraph) {
        homes.push_back(Quote(name) + " is in " + Quote(model.graph(home).header().name));
        continue;
      }
      std::vector<std::string_view> known;
      for (const GraphId graph_id : graphs) {
        const Graph& graph = model.graph(graph_id);
        for (const NodeId id : graph.nodes()) {
          known.push_back(graph.node(id).name);
          ForEachTensorName(graph, id,
                            [&](std::string_view text, ValueId) { known.push_back(text); });
        }
      }
      return absl::NotFoundError(absl::StrCat(
          selection.graph.empty() ? "the model" : "the graph " + Quote(selection.graph),
          " has no node or tensor ", Quote(name), Suggest(name, known)));
    }
  }
  return absl::InvalidArgumentError(
      "a selection names nodes and tensors of one graph, and no graph has all of these: " +
      Listed(homes));
}

}  // namespace

absl::StatusOr<ResolvedNames> ResolveNames(const Model& model, const Selection& selection) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<GraphId> graphs, CandidateGraphs(model, selection.graph));
  const absl::flat_hash_set<std::string_view> possible = PossibleNames(selection);
  std::vector<GraphId> matches;
  absl::StatusOr<ResolvedNames> match;
  for (const GraphId id : graphs) {
    absl::StatusOr<ResolvedNames> names = GraphNames(model.graph(id), possible).Resolve(selection);
    if (absl::IsNotFound(names.status())) continue;
    if (id == model.root().id()) return names;
    matches.push_back(id);
    match = std::move(names);
  }
  if (matches.empty()) return ExplainUnknown(model, graphs, selection);
  if (matches.size() == 1) return match;
  return absl::InvalidArgumentError(absl::StrCat("the selection fits ", matches.size(),
                                                 " graphs; choose with --graph among ",
                                                 Describe(model, matches)));
}

std::string NameOfValue(const Graph& graph, ValueId value) {
  const std::string_view name = graph.output(value).name;
  if (!name.empty()) return std::string(name);
  return absl::StrCat(LabelOf(graph, value.node), ":", value.index);
}

std::string NameInOwner(const Node& owner, size_t subgraph) {
  for (const Attribute* attribute : owner.attributes) {
    const auto range = attribute->As<SubgraphRange>();
    if (range && !range->is_list && range->first == subgraph) return std::string(attribute->name);
  }
  return absl::StrCat(subgraph);
}

}  // namespace graphport
