// Runs a pass on a small graph, and reads the result.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "graphport/passes/pass.h"
#include "graphport/tests/ir/parse.h"

namespace graphport::test {

using PassFunction = absl::StatusOr<bool> (*)(Model&);

inline absl::Status RunInOrder(Model& model, const std::vector<PassFunction>& functions) {
  std::vector<Pass> passes;
  passes.reserve(functions.size());
  for (const PassFunction function : functions) passes.push_back({"pass", "", function});
  return RunPasses(model, passes).status();
}

// A graph with the inputs `x`, `p` and `q`, and then `body`.
inline Model ParseBody(const std::string& body) {
  return Parse(
      "graph main {\n x = ge.Data() : float32[]\n p = ge.Data() : bool[]\n"
      " q = ge.Data() : bool[]\n" +
      body + "\n}");
}

inline std::string RejectionOf(const std::string& body, const std::vector<PassFunction>& passes) {
  Model model = ParseBody(body);
  return std::string(RunInOrder(model, passes).message());
}

// The graph of ParseBody after some passes.
class Lowered {
 public:
  Lowered(const std::string& body, const std::vector<PassFunction>& passes)
      : model_(ParseBody(body)) {
    const absl::Status status = RunInOrder(model_, passes);
    if (!status.ok()) throw std::invalid_argument(status.ToString());
  }

  Model& model() { return model_; }
  const Node& node(std::string_view name) const { return graph().node(Named(graph(), name)); }

  bool Has(std::string_view name) const {
    return std::ranges::any_of(graph().nodes(),
                               [&](NodeId id) { return graph().node(id).name == name; });
  }

  // "a _ ^b ^c": the data inputs in order, then the control inputs by name.
  std::string Inputs(std::string_view name) const {
    std::vector<std::string> inputs;
    for (const Input& input : node(name).inputs) {
      inputs.push_back(input.source ? LabelOf(graph(), input.source.node) : "_");
    }
    for (const NodeId id : graph().control_inputs(Named(graph(), name))) {
      inputs.push_back("^" + LabelOf(graph(), id));
    }
    std::sort(inputs.begin() + node(name).inputs.size(), inputs.end());
    return absl::StrJoin(inputs, " ");
  }

  // In the text form, but a string has no quotes. Empty if absent.
  std::string Value(std::string_view name, std::string_view attribute) const {
    const Attribute* const found = node(name).attributes.Find(attribute);
    if (found == nullptr) return "";
    if (const auto text = found->As<std::string_view>()) return std::string(*text);
    if (const auto texts = found->As<StringSpan>()) return absl::StrJoin(*texts, " ");
    return ToText(found->value);
  }

 private:
  const Graph& graph() const { return model_.root(); }

  Model model_;
};

}  // namespace graphport::test
