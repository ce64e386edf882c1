#include "graphport/tools/tuning/own_boundary.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/tuning/ge_boundary.h"

namespace graphport::tuning {
namespace {

using TypesByName = absl::flat_hash_map<std::string_view, std::string_view>;

TypesByName Index(const Record::Strings& names, const Record::Strings& types) {
  TypesByName index(names.size());
  for (size_t i = 0; i < names.size(); ++i) index[names[i]] = types[i];
  return index;
}

enum class Side : uint8_t { kInput, kOutput };

// Whether the type `a` may become `b`, both in the text form. A size may be forgotten. Only an
// output's may be learnt: a part that fixes an input's no longer serves the others.
bool Agree(std::string_view a, std::string_view b, Side side) {
  if (a == b) return true;
  const auto words = [](std::string_view type) -> std::vector<std::string_view> {
    return absl::StrSplit(type, absl::ByAnyChar("[,]"));
  };
  const auto is_number = [](std::string_view word) {
    return std::ranges::all_of(word, absl::ascii_isdigit);
  };
  const std::vector<std::string_view> x = words(a);
  const std::vector<std::string_view> y = words(b);
  if (x.front() != y.front() || x.back() != y.back() || x.size() != y.size()) return false;
  return std::ranges::equal(x, y, [&](std::string_view p, std::string_view q) {
    return p == q || (!p.empty() && !q.empty() && p != "*" && q != "*" &&
                      (!is_number(q) || (side == Side::kOutput && !is_number(p))));
  });
}

absl::Status CheckType(const Graph& graph, NodeId node, std::string_view name,
                       std::string_view recorded, const Type* type, Side side = Side::kOutput) {
  const std::string text = ToText(type);
  if (Agree(recorded, text, side)) return absl::OkStatus();
  return ErrorAt(
      graph, node,
      absl::StrCat("the boundary ", Quote(name), " was ", recorded, " and is now ", text));
}

absl::StatusOr<Boundary> FindOnnxBoundary(const Graph& graph, const TypesByName& imports,
                                          const TypesByName& exports) {
  Boundary boundary;
  for (const NodeId id : InputsOf(graph)) {
    const std::string_view name = graph.output({id, 0}).name;
    if (imports.contains(name)) boundary.stand_ins[id] = name;
  }
  const NodeId list = OutputNodeOf(graph);
  boundary.scaffolding.insert(list);
  for (const Input& slot : graph.node(list).inputs) {
    if (!exports.contains(slot.name))
      return ErrorAt(graph, kNoNode, "it has a new output " + Quote(slot.name));
    ABSL_RETURN_IF_ERROR(CheckType(graph, kNoNode, slot.name, exports.at(slot.name), slot.type));
    boundary.exports.emplace_back(slot.name, Source{slot.source});
  }
  return boundary;
}

// Both the slot and the value in it, since a tuner may update either.
absl::Status CheckGeExports(const Graph& graph, const Boundary& boundary,
                            const TypesByName& exports) {
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    if (node.role != Role::kOutput || !boundary.scaffolding.contains(id)) continue;
    const StringSpan names = node.attributes.Get<StringSpan>(kAliasNames).value_or(StringSpan());
    const IntSpan slots = node.attributes.Get<IntSpan>(kAliasSlots).value_or(IntSpan());
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i] < 0 || !exports.contains(names[i])) continue;
      const Input& slot = node.inputs[slots[i]];
      ABSL_RETURN_IF_ERROR(CheckType(graph, id, names[i], exports.at(names[i]), slot.type));
      ABSL_RETURN_IF_ERROR(CheckType(graph, slot.source.node, names[i], exports.at(names[i]),
                                     graph.output(slot.source).type));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Boundary> FindOwnBoundary(const Graph& graph, const Record& record) {
  const TypesByName imports = Index(record.imports, record.import_types);
  const TypesByName exports = Index(record.exports, record.export_types);
  const bool is_ge = graph.header().family == Family::kGe;
  const auto is_cut = [&](std::string_view end) {
    return imports.contains(end) || exports.contains(end);
  };
  ABSL_ASSIGN_OR_RETURN(Boundary boundary, is_ge ? FindGeBoundary(graph, is_cut)
                                                 : FindOnnxBoundary(graph, imports, exports));
  if (is_ge) {
    ABSL_RETURN_IF_ERROR(CheckGeExports(graph, boundary, exports));
  }
  const TypesByName own_inputs = Index(record.own_inputs, record.own_input_types);
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    const auto stand_in = boundary.stand_ins.find(id);
    const bool is_stand_in = stand_in != boundary.stand_ins.end();
    if (!is_stand_in && (node.role != Role::kInput || node.attributes.Has(kValue))) continue;
    const std::string_view name = is_stand_in ? stand_in->second : KeyOf(node);
    const TypesByName& known = is_stand_in ? imports : own_inputs;
    if (!known.contains(name)) return ErrorAt(graph, id, "the part did not have this input");
    ABSL_RETURN_IF_ERROR(CheckType(graph, id, name, known.at(name),
                                   node.outputs.empty() ? nullptr : node.outputs[0].type,
                                   Side::kInput));
  }
  absl::flat_hash_set<std::string_view> given;
  for (const NodeId id : InputsOf(graph)) given.insert(KeyOf(graph.node(id)));
  for (const std::string_view name : record.own_inputs) {
    if (!given.contains(name))
      return ErrorAt(graph, kNoNode, "it no longer has the model's input " + Quote(name));
  }
  given.clear();
  for (const auto& [name, source] : boundary.exports) given.insert(name);
  for (const std::string_view name : record.exports) {
    if (!given.contains(name)) return ErrorAt(graph, kNoNode, "it no longer gives " + Quote(name));
  }
  return boundary;
}

}  // namespace graphport::tuning
