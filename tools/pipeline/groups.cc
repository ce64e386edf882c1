#include "graphport/tools/pipeline/groups.h"

#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/finding.h"
#include "graphport/passes/parallel_group/parallel_group.h"
#include "re2/re2.h"

namespace graphport {
namespace {

std::string_view NameToMatch(const Node& node) {
  return node.name.empty() && !node.outputs.empty() ? node.outputs[0].name : node.name;
}

absl::Status Tag(Graph& graph, NodeId id, const Attribute* tag) {
  const Attributes attributes = graph.node(id).attributes;
  const auto former = attributes.Get<std::string_view>(tag->name);
  if (former && former != tag->As<std::string_view>()) {
    return ErrorAt(graph, id,
                   absl::StrCat("it would be in two groups, ", Quote(*former), " and ",
                                Quote(*tag->As<std::string_view>())));
  }
  graph.SetAttributes(id, graph.pool().With(attributes, tag));
  return absl::OkStatus();
}

absl::Status ApplyRule(std::string_view rule, Model& model) {
  const auto error = [&](std::string_view fault) {
    return absl::InvalidArgumentError(absl::StrCat("the group rule ", Quote(rule), " ", fault));
  };
  const size_t equals = rule.find('=');
  if (equals == std::string_view::npos) return error("is not of the form NAME=REGEX");
  const RE2 pattern(rule.substr(equals + 1), RE2::Quiet);
  if (!pattern.ok()) return error("has a bad expression: " + pattern.error());

  const Attribute* const tag =
      model.pool().NewAttribute(kParallelGroupAttribute, rule.substr(0, equals));
  bool has_match = false;
  for (const GraphId graph_id : model.graphs()) {
    Graph& graph = model.graph(graph_id);
    for (const NodeId id : graph.nodes()) {
      const Node& node = graph.node(id);
      if (!CanJoinGroup(node) || !RE2::PartialMatch(NameToMatch(node), pattern)) continue;
      ABSL_RETURN_IF_ERROR(Tag(graph, id, tag));
      has_match = true;
    }
  }
  return has_match ? absl::OkStatus() : error("matches no node");
}

}  // namespace

absl::Status TagGroups(absl::Span<const std::string> rules, Model& model) {
  for (const std::string& rule : rules) ABSL_RETURN_IF_ERROR(ApplyRule(rule, model));
  return absl::OkStatus();
}

}  // namespace graphport
