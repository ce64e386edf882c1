// Small models for tests, written in the text form.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"
#include "graphport/ir/text_form.h"

namespace graphport::test {

// These throw, which fails the test that called them.
inline Model Parse(std::string_view text) {
  absl::StatusOr<Model> model = ParseTextForm(text);
  if (!model.ok()) throw std::invalid_argument(model.status().ToString());
  return *std::move(model);
}

inline NodeId Named(const Graph& graph, std::string_view label) {
  for (const NodeId id : graph.nodes()) {
    if (LabelOf(graph, id) == label) return id;
  }
  throw std::invalid_argument("no node " + Quote(label));
}

// "a b c"
template <typename Nodes>
std::string Labels(const Graph& graph, const Nodes& nodes) {
  std::string text;
  for (const NodeId id : nodes) text += (text.empty() ? "" : " ") + LabelOf(graph, id);
  return text;
}

}  // namespace graphport::test
