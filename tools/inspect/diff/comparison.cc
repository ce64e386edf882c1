#include "graphport/tools/inspect/diff/comparison.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/finding.h"

namespace graphport::diffing {
namespace {

Text NameText(std::string_view name) { return name.empty() ? std::nullopt : Text(Shown(name)); }

Text SourceText(const Outline& outline, Source source) {
  if (source.item == kNoItem) return std::nullopt;
  const std::string name = Shown(NameOf(outline, source.item));
  return source.output == 0 ? name : absl::StrCat(name, ":", source.output);
}

Text SubgraphText(const Model& model, const Subgraph* subgraph) {
  if (subgraph == nullptr) return std::nullopt;
  if (subgraph->id == kNoGraph) return Quote(subgraph->missing_name) + " (not in the file)";
  return Quote(model.graph(subgraph->id).header().name);
}

std::vector<Source> Sources(const Outline& outline, const Graph& graph,
                            const std::vector<NodeId>& nodes) {
  std::vector<Source> sources;
  for (const NodeId id : nodes) {
    if (graph.contains(id)) sources.push_back({outline.ItemOf(graph, id)});
  }
  return sources;
}

std::vector<Source> ListedOutputs(const Outline& outline, const Graph& graph) {
  std::vector<Source> sources;
  for (const ValueId value : graph.header().listed_outputs) {
    if (graph.contains(value.node)) sources.push_back(outline.SourceOf(graph, value));
  }
  return sources;
}

// Sorted, and through captures.
Items ControlInputs(const Outline& outline, Item item) {
  Items items;
  const Graph& graph = outline.graph(item);
  for (const NodeId from : graph.control_inputs(outline.id(item))) {
    const Item source = outline.SourceOf(graph, {from, 0}).item;
    if (source != kNoItem) items.push_back(source);
  }
  std::ranges::sort(items);
  return items;
}

Digest PortNamesDigest(const Node& node) {
  Digest sum = 0;
  for (const Attribute* attribute : node.attributes) {
    if (!NamesPorts(attribute->name)) continue;
    Digest digest = Hash(attribute->name);
    const StringSpan names = attribute->As<StringSpan>().value_or(StringSpan());
    const IntSpan slots = attribute->As<IntSpan>().value_or(IntSpan());
    for (const std::string_view name : names) digest = Hash(name, digest);
    for (const int64_t slot : slots) digest = Mix(digest, slot);
    sum += digest;
  }
  return sum;
}

}  // namespace

std::string NameOf(const Graph& graph) {
  const GraphHeader& header = graph.header();
  return absl::StrCat(header.domain, header.domain.empty() ? "" : ".", header.name,
                      header.overload.empty() ? "" : ":", header.overload);
}

std::string NameOf(const Outline& outline, Item item) {
  const Node& node = outline.node(item);
  if (node.role == Role::kOutput && node.name.empty()) return "outputs";
  return LabelOf(outline.graph(item), outline.id(item));
}

std::vector<Change> Comparison::OfNodes(Item a, Item b) {
  const Node& before = a_.node(a);
  const Node& after = b_.node(b);
  CompareNames(a, b);
  if (pairing_.partner(kA, a_.graph(a).id()) != b_.graph(b).id()) {
    changes_.Add(ChangeKind::kStructure, "graph", Shown(NameOf(a_.graph(a))),
                 Shown(NameOf(b_.graph(b))));
  }
  CompareDataEdges(a, b);
  CompareControlEdges(a, b);
  CompareSubgraphs(before, after);
  if (a_.content(a) != b_.content(b)) changes_.CompareNodes(before, after);
  if (!all_ && before.family() == Family::kGe) ComparePortNames(before, after);
  if (all_ && before.number != after.number) {
    changes_.Add(ChangeKind::kStructure, "id", absl::StrCat(before.number),
                 absl::StrCat(after.number));
  }
  return changes_.Take();
}

void Comparison::CompareNames(Item a, Item b) {
  const Node& before = a_.node(a);
  const Node& after = b_.node(b);
  const auto compare = [&](std::string_view x, std::string_view y, const auto&... subject) {
    if (x != y) changes_.Add(ChangeKind::kName, absl::StrCat(subject...), NameText(x), NameText(y));
  };
  compare(before.name, after.name, "name");
  // The names of values count where they are those of weights, or the model's own interface.
  const bool is_root = a_.graph(a).id() == a_.model().root().id();
  const bool is_named = before.role == Role::kConstant || (before.role == Role::kInput && is_root);
  for (size_t i = 0; i < std::min(before.outputs.size(), after.outputs.size()); ++i) {
    const std::string_view x = before.outputs[i].name;
    const std::string_view y = after.outputs[i].name;
    // An empty name leaves an optional output out.
    if (all_ || is_named || x.empty() != y.empty()) compare(x, y, "output ", i, " name");
  }
  if (before.role != Role::kOutput || (!all_ && !is_root)) return;
  for (size_t i = 0; i < std::min(before.inputs.size(), after.inputs.size()); ++i) {
    compare(before.inputs[i].name, after.inputs[i].name, "input ", i, " name");
  }
}

// Whether the names are recorded is bookkeeping, but GE finds an operand by its name.
void Comparison::ComparePortNames(const Node& a, const Node& b) {
  if (a.type != b.type || PortNamesDigest(a) == PortNamesDigest(b)) return;
  const auto is_given = [](std::string_view name) {
    return !name.empty() && !name.starts_with("__");
  };
  for (const auto side : {graphport::Side::kInput, graphport::Side::kOutput}) {
    const std::vector<std::string_view> x = PortNamesOf(a, side);
    const std::vector<std::string_view> y = PortNamesOf(b, side);
    for (size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
      if (x[i] == y[i] || !is_given(x[i]) || !is_given(y[i])) continue;
      changes_.Add(ChangeKind::kStructure,
                   absl::StrCat(side == graphport::Side::kInput ? "input " : "output ", i, " port"),
                   Shown(x[i]), Shown(y[i]));
    }
  }
}

bool Comparison::Corresponds(Source a, Source b) const {
  if (a.item == kNoItem || b.item == kNoItem) return a.item == b.item;
  // Fusion numbers the outputs anew.
  return pairing_.successor(a.item) == b.item &&
         (a.output == b.output || pairing_.partner(kA, a.item) == kNoItem);
}

void Comparison::CompareDataEdges(Item a, Item b) {
  const auto source = [](const Outline& outline, Item item, size_t slot) {
    const Node& node = outline.node(item);
    return slot < node.operand_count()
               ? outline.SourceOf(outline.graph(item), node.inputs[slot].source)
               : Source();
  };
  for (size_t i = 0; i < std::max(a_.node(a).operand_count(), b_.node(b).operand_count()); ++i) {
    const Source before = source(a_, a, i);
    const Source after = source(b_, b, i);
    if (Corresponds(before, after)) continue;
    changes_.Add(ChangeKind::kEdge, absl::StrCat("input ", i), SourceText(a_, before),
                 SourceText(b_, after));
  }
}

void Comparison::CompareControlEdges(Item a, Item b) {
  const Items after = ControlInputs(b_, b);
  Items kept;
  for (const Item from : ControlInputs(a_, a)) {
    const Item successor = pairing_.successor(from);
    if (std::ranges::binary_search(after, successor)) {
      kept.push_back(successor);
    } else {
      changes_.Add(ChangeKind::kEdge, "control input", SourceText(a_, {from}), std::nullopt);
    }
  }
  std::ranges::sort(kept);
  for (const Item from : after) {
    if (!std::ranges::binary_search(kept, from))
      changes_.Add(ChangeKind::kEdge, "control input", std::nullopt, SourceText(b_, {from}));
  }
}

void Comparison::CompareSubgraphs(const Node& a, const Node& b) {
  const std::vector<SubgraphSlot> before = SubgraphSlotsOf(a);
  const std::vector<SubgraphSlot> after = SubgraphSlotsOf(b);
  std::map<std::string_view, Both<const Subgraph*>> by_key;
  for (const SubgraphSlot& slot : before) by_key[slot.key][kA] = &slot.subgraph;
  for (const SubgraphSlot& slot : after) by_key[slot.key][kB] = &slot.subgraph;
  for (const auto& [key, both] : by_key) {
    const auto [x, y] = both;
    if (x != nullptr && y != nullptr && (x->id == kNoGraph) == (y->id == kNoGraph) &&
        (x->id == kNoGraph ? x->missing_name == y->missing_name
                           : pairing_.partner(kA, x->id) == y->id)) {
      continue;
    }
    changes_.Add(ChangeKind::kStructure, "subgraph " + Shown(key), SubgraphText(a_.model(), x),
                 SubgraphText(b_.model(), y));
  }
}

std::vector<Change> Comparison::OfGraphs(const Graph& a, const Graph& b) {
  const GraphHeader& before = a.header();
  const GraphHeader& after = b.header();
  if (all_) {
    changes_.AddIfDifferent(ChangeKind::kName, "name", NameText(before.name), NameText(after.name));
    CompareOrder(a, b);
  }
  // In a GE subgraph, each input says itself which of the owner's it is.
  if (before.family == Family::kOnnx || a.owner_graph() == kNoGraph)
    CompareLists("inputs", Sources(a_, a, InputsOf(a)), Sources(b_, b, InputsOf(b)));
  // GE may leave out the list of inputs, and of outputs if there is an output node.
  const auto counts = [&](const auto& x, const auto& y) {
    return all_ || (before.family == Family::kGe && !x.empty() && !y.empty());
  };
  if (counts(before.listed_inputs, after.listed_inputs)) {
    CompareLists("listed inputs", Sources(a_, a, before.listed_inputs),
                 Sources(b_, b, after.listed_inputs));
  }
  if (counts(before.listed_outputs, after.listed_outputs) || OutputNodeOf(a) == kNoNode)
    CompareLists("listed outputs", ListedOutputs(a_, a), ListedOutputs(b_, b));
  CompareOpsets(before, after);
  changes_.CompareAttributes("", before.attributes, after.attributes);
  const auto fields = [](Outline& outline, const GraphHeader& header) {
    return outline.digester().Fields({header.rest, header.family},
                                     header.is_function ? Message::kFunction : Message::kGraph);
  };
  changes_.CompareFields("", fields(a_, before), fields(b_, after));
  return changes_.Take();
}

void Comparison::CompareLists(std::string_view subject, const std::vector<Source>& a,
                              const std::vector<Source>& b) {
  if (std::ranges::equal(a, b, [&](Source x, Source y) { return Corresponds(x, y); })) return;
  const auto text = [](const Outline& outline, const std::vector<Source>& list) {
    const auto format = [&](std::string* out, Source source) {
      *out += SourceText(outline, source).value_or("_");
    };
    return absl::StrCat("[", absl::StrJoin(list, ", ", format), "]");
  };
  changes_.Add(ChangeKind::kStructure, subject, text(a_, a), text(b_, b));
}

void Comparison::CompareOpsets(const GraphHeader& a, const GraphHeader& b) {
  std::map<std::string_view, Both<Text>> versions;
  for (const Side side : {kA, kB}) {
    for (const Opset& opset : (side == kA ? a : b).opsets)
      versions[onnx_io::CanonicalDomain(opset.domain)][side] = absl::StrCat(opset.version);
  }
  for (const auto& [domain, both] : versions) {
    changes_.AddIfDifferent(ChangeKind::kStructure, "opset " + Shown(domain), both[kA], both[kB]);
  }
}

// Of the nodes that both graphs have.
void Comparison::CompareOrder(const Graph& a, const Graph& b) {
  const auto shared = [&](Side side, const Graph& graph, const Graph& other) {
    Items items = pairing_.outline(side).items(graph.id());
    const Outline& others = side == kA ? b_ : a_;
    std::erase_if(items, [&](Item item) {
      const Item partner = pairing_.partner(side, item);
      return partner == kNoItem || &others.graph(partner) != &other;
    });
    return items;
  };
  const Items before = shared(kA, a, b);
  const Items after = shared(kB, b, a);
  const auto [x, y] = std::ranges::mismatch(
      before, after, [&](Item one, Item other) { return pairing_.partner(kA, one) == other; });
  if (x == before.end()) return;
  changes_.Add(ChangeKind::kStructure, "order", SourceText(a_, {*x}), SourceText(b_, {*y}),
               "at the first place that differs");
}

std::vector<Change> Comparison::OfModels() {
  const Model& a = a_.model();
  const Model& b = b_.model();
  if (a.family() != b.family()) {
    changes_.Add(ChangeKind::kStructure, "family", std::string(graphport::NameOf(a.family())),
                 std::string(graphport::NameOf(b.family())));
  }
  changes_.CompareAttributes("", a.attributes, b.attributes);
  changes_.CompareFields("", a_.digester().Fields(a.rest, Message::kModel),
                         b_.digester().Fields(b.rest, Message::kModel));
  return changes_.Take();
}

}  // namespace graphport::diffing
