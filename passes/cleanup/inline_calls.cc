#include "graphport/passes/cleanup/inline_calls.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/passes/cleanup/captures.h"
#include "graphport/passes/cleanup/expansion.h"
#include "graphport/passes/cleanup/splicer.h"
#include "graphport/passes/cleanup/walk.h"

namespace graphport {
namespace {

bool IsGeCall(const Node& node) {
  return node.family() == Family::kGe && node.subgraphs.size() == 1 &&
         (node.type == "PartitionedCall" || node.type == "StatefulPartitionedCall");
}

const Opset* ImportOf(const Graph& graph, std::string_view dialect) {
  const std::vector<Opset>& imports = graph.header().opsets;
  const auto found = std::ranges::find(imports, dialect,
                                       [](const Opset& opset) { return DialectOf(opset.domain); });
  return found != imports.end() ? &*found : nullptr;
}

class Inliner {
 public:
  Inliner(Model& model, SameInOpsets is_same) : model_(model), effects_(model), is_same_(is_same) {}

  absl::StatusOr<bool> Run() {
    ABSL_RETURN_IF_ERROR(CheckExpansion(model_));
    const auto inline_in = [&](Graph& top) {
      return top.header().is_function ? false : InlineIn(top);
    };
    ABSL_ASSIGN_OR_RETURN(const bool changed, ForEachTopGraph(model_, inline_in));
    return RemoveUnusedFunctions(model_) || changed;
  }

 private:
  absl::StatusOr<bool> InlineIn(Graph& graph) {
    Splicer splicer(model_, graph, effects_);
    const auto inline_call = [&](NodeId id) { return InlineCall(splicer, graph, id); };
    const auto inline_below = [&](Graph& inner) { return InlineIn(inner); };
    ABSL_ASSIGN_OR_RETURN(const bool changed, splicer.ReplaceEach(inline_call));
    ABSL_ASSIGN_OR_RETURN(const bool changed_below, ForEachSubgraph(model_, graph, inline_below));
    return changed || changed_below;
  }

  absl::StatusOr<Splicer::Replacement> InlineCall(Splicer& splicer, Graph& graph, NodeId id) {
    const Node& node = graph.node(id);
    if (IsGeCall(node) && model_.contains(node.subgraphs[0].id))
      return splicer.Splice(id, model_.graph(node.subgraphs[0].id));
    const Graph* const function = effects_.functions().CalledBy(node);
    if (function == nullptr) return std::nullopt;
    if (!node.subgraphs.empty())
      return ErrorAt(graph, id, "a call that passes a graph as an attribute cannot be inlined");
    Graph& body = model_.CopyGraph(*function);
    ABSL_RETURN_IF_ERROR(Specialise(body, *function, node.attributes));
    absl::StatusOr<Splicer::Replacement> nodes = splicer.Splice(id, body);
    model_.EraseGraph(body.id());
    if (nodes.ok() && *nodes) {
      for (const NodeId added : **nodes) ABSL_RETURN_IF_ERROR(DropOmittedCaptures(graph, added));
    }
    return nodes;
  }

  // Makes a copy of the function, or of one of its subgraphs, that of one call.
  absl::Status Specialise(Graph& graph, const Graph& function, Attributes given) {
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      graph.SetAttributes(id, ResolveReferences(node.attributes, given,
                                                function.header().attributes, graph.pool()));
      for (const Attribute* attribute : node.attributes) {
        if (attribute->As<OpaqueValue>() && attribute->spelling.bytes.empty())
          return ErrorAt(graph, id,
                         "the value for " + Quote(attribute->name) + " cannot be inlined");
      }
      // What a function declares is named for itself, and need not hold for every call.
      for (uint32_t i = 0; graph.header().is_function && i < node.outputs.size(); ++i)
        graph.SetType(ValueId{id, i}, nullptr);
      ABSL_RETURN_IF_ERROR(ImportOpset(graph, id, function));
      for (const Subgraph& subgraph : node.subgraphs) {
        if (!model_.contains(subgraph.id)) continue;
        ABSL_RETURN_IF_ERROR(Specialise(model_.graph(subgraph.id), function, given));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ImportOpset(const Graph& graph, NodeId id, const Graph& function) {
    const Node& node = graph.node(id);
    const Opset* const needed = ImportOf(function, node.dialect);
    if (node.role != Role::kOperator || needed == nullptr) return absl::OkStatus();
    const Opset* const imported = ImportOf(model_.root(), node.dialect);
    if (imported == nullptr) {
      model_.root().header().opsets.push_back(*needed);
    } else if (imported->version != needed->version &&
               effects_.functions().CalledBy(node) == nullptr &&
               !is_same_(node, needed->version, imported->version)) {
      return ErrorAt(graph, id,
                     absl::StrCat("its function imports opset ", needed->version,
                                  ", and it may mean something else in the model's opset ",
                                  imported->version));
    }
    return absl::OkStatus();
  }

  // An optional input that the call left out is left out in the subgraphs as well.
  absl::Status DropOmittedCaptures(Graph& graph, NodeId owner) {
    const Node& node = graph.node(owner);
    const auto is_given = [](const Input& input) { return static_cast<bool>(input.source); };
    if (std::ranges::all_of(node.inputs.subspan(node.operand_count()), is_given))
      return absl::OkStatus();
    for (const Subgraph& subgraph : node.subgraphs) {
      Graph& inner = model_.graph(subgraph.id);
      for (const NodeId id : inner.nodes()) {
        if (inner.node(id).role == Role::kCapture && !OuterSourceOf(model_, inner, id))
          inner.EraseNode(id);
      }
      for (const NodeId id : inner.nodes()) ABSL_RETURN_IF_ERROR(DropOmittedCaptures(inner, id));
    }
    return RemoveUnusedCaptures(model_, graph, owner).status();
  }

  Model& model_;
  Effects effects_;
  SameInOpsets is_same_;
};

}  // namespace

absl::StatusOr<bool> InlineCallsAcrossOpsets(Model& model, SameInOpsets is_same) {
  return Inliner(model, is_same).Run();
}

absl::StatusOr<bool> InlineCalls(Model& model) {
  return InlineCallsAcrossOpsets(model, [](const Node&, int64_t, int64_t) { return false; });
}

}  // namespace graphport
