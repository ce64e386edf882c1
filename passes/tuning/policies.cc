#include "graphport/passes/tuning/policies.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"

namespace graphport::tuning {
namespace {

// From the first unit of each part but the first.
Assignment FromStarts(const std::vector<size_t>& starts, size_t unit_count) {
  Assignment assignment{std::vector<uint32_t>(unit_count),
                        std::vector<bool>(starts.size() + 1, true)};
  for (const size_t start : starts) assignment.part_of_unit[start] = 1;
  std::partial_sum(assignment.part_of_unit.begin(), assignment.part_of_unit.end(),
                   assignment.part_of_unit.begin());
  return assignment;
}

// For each unit: how many values and control sources a cut just before it would cross.
std::vector<int64_t> Crossings(const Graph& graph, const Units& units) {
  std::vector<int64_t> crossings(units.members.size() + 1);
  absl::flat_hash_map<ValueId, uint32_t> last_reader;
  for (uint32_t unit = 0; unit < units.members.size(); ++unit) {
    units.ForEachProducer(graph, unit, [&](uint32_t producer, ValueId value) {
      const uint32_t covered =
          std::exchange(last_reader.try_emplace(value, producer).first->second, unit);
      ++crossings[covered + 1];
      --crossings[unit + 1];
    });
  }
  std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  return crossings;
}

std::vector<size_t> BalancedStarts(const Graph& graph, const Units& units, size_t count) {
  const size_t unit_count = units.members.size();
  const std::vector<int64_t> crossings = Crossings(graph, units);
  std::vector<double> before(unit_count + 1);
  for (size_t i = 0; i < unit_count; ++i)
    before[i + 1] = before[i] + static_cast<double>(units.members[i].size());
  const double size = before.back() / static_cast<double>(count);
  std::vector<size_t> starts;
  for (size_t part = 1; part < count; ++part) {
    const double ideal = size * static_cast<double>(part);
    const auto cost = [&](size_t start) {
      const double distance = std::abs(before[start] - ideal);
      const bool is_near = distance <= size / 10;
      return std::tuple(!is_near, is_near ? crossings[start] : 0, distance);
    };
    // Every part before and after needs a unit.
    size_t best = starts.empty() ? 1 : starts.back() + 1;
    for (size_t start = best + 1;
         start + count - part <= unit_count && before[start - 1] <= ideal + (size / 10); ++start) {
      if (cost(start) < cost(best)) best = start;
    }
    starts.push_back(best);
  }
  return starts;
}

Assignment WithinBudget(const std::vector<int64_t>& costs, int64_t budget) {
  std::vector<size_t> starts;
  int64_t spent = 0;
  for (size_t unit = 0; unit < costs.size(); ++unit) {
    if (spent != 0 && costs[unit] != 0 && costs[unit] > budget - spent) {
      starts.push_back(unit);
      spent = 0;
    }
    spent += costs[unit];
  }
  return FromStarts(starts, costs.size());
}

// With those of its subgraphs. An absent weight counts as if it were there.
int64_t WeightOf(const Model& model, const Node& node) {
  constexpr int64_t kLargest = int64_t{1} << 40;
  const Tensor* const tensor =
      node.attributes.Get<const Tensor*>(node.type == "FileConstant" ? kFileValue : kValue)
          .value_or(nullptr);
  const Type* const described =
      node.role == Role::kConstant && !node.outputs.empty() ? node.outputs[0].type : nullptr;
  const Type* const type = tensor != nullptr ? tensor->type : described;
  int64_t bytes = type != nullptr ? std::min(ByteSize(*type).value_or(0), kLargest) : 0;
  for (const Subgraph& subgraph : node.subgraphs) {
    if (subgraph.id == kNoGraph) continue;
    const Graph& graph = model.graph(subgraph.id);
    for (const NodeId id : graph.nodes()) bytes += WeightOf(model, graph.node(id));
  }
  return bytes;
}

// A unit's stage is the most changes of class on any path to it, so parts of one stage are
// independent.
Assignment ByClass(const Graph& graph, const Units& units,
                   const std::vector<std::string_view>& classes,
                   absl::FunctionRef<bool(std::string_view)> is_tuned) {
  std::vector<uint32_t> stages(classes.size());
  std::map<std::pair<uint32_t, std::string_view>, uint32_t> parts;
  for (uint32_t unit = 0; unit < classes.size(); ++unit) {
    units.ForEachProducer(graph, unit, [&](uint32_t producer, ValueId /*value*/) {
      stages[unit] =
          std::max(stages[unit], stages[producer] + (classes[producer] != classes[unit] ? 1 : 0));
    });
    parts[{stages[unit], classes[unit]}];
  }
  Assignment assignment;
  for (auto& [key, part] : parts) {
    part = assignment.is_tuned.size();
    assignment.is_tuned.push_back(is_tuned(key.second));
  }
  for (uint32_t unit = 0; unit < classes.size(); ++unit)
    assignment.part_of_unit.push_back(parts[{stages[unit], classes[unit]}]);
  return assignment;
}

std::string_view EngineOf(const Node& node) {
  for (const std::string_view name : {"_ge_attr_op_kernel_lib_name", "_lxfusion_engine_name",
                                      "_specified_engine_name", "_coretype"}) {
    const std::string_view engine = node.attributes.Get<std::string_view>(name).value_or("");
    if (!engine.empty()) return engine;
  }
  return "";
}

}  // namespace

Policy ByCount(size_t count) {
  return [count](const Model& model, const Units& units) -> absl::StatusOr<Assignment> {
    const size_t most = std::max<size_t>(units.members.size(), 1);
    if (count == 0 || count > most) {
      return ErrorAt(model.root(), kNoNode,
                     absl::StrCat("it can be cut into 1 to ", most, " parts, not ", count));
    }
    return FromStarts(BalancedStarts(model.root(), units, count), units.members.size());
  };
}

Policy ByNodeBudget(int64_t nodes) {
  return [nodes](const Model& /*model*/, const Units& units) {
    std::vector<int64_t> costs;
    costs.reserve(units.members.size());
    for (const std::vector<NodeId>& members : units.members) costs.push_back(std::ssize(members));
    return WithinBudget(costs, nodes);
  };
}

Policy ByWeightBudget(int64_t bytes) {
  return [bytes](const Model& model, const Units& units) {
    const Graph& graph = model.root();
    std::vector<bool> is_counted(graph.id_limit());
    std::vector<int64_t> costs;
    const auto count = [&](NodeId id) {
      if (!is_counted[IndexOf(id)]) costs.back() += WeightOf(model, graph.node(id));
      is_counted[IndexOf(id)] = true;
    };
    for (const std::vector<NodeId>& members : units.members) {
      costs.push_back(0);
      for (const NodeId id : members) {
        count(id);
        for (const Input& input : graph.node(id).inputs) {
          if (input.source) count(input.source.node);
        }
      }
    }
    return WithinBudget(costs, bytes);
  };
}

Policy BySelection(std::function<bool(const Graph&, NodeId)> is_tuned) {
  return [is_tuned = std::move(is_tuned)](const Model& model,
                                          const Units& units) -> absl::StatusOr<Assignment> {
    constexpr std::string_view kTuned = "tuned";
    const Graph& graph = model.root();
    std::vector<std::string_view> classes;
    classes.reserve(units.members.size());
    for (const std::vector<NodeId>& members : units.members) {
      classes.push_back(std::ranges::any_of(members, [&](NodeId id) { return is_tuned(graph, id); })
                            ? kTuned
                            : "");
    }
    if (std::ranges::count(classes, kTuned) == 0)
      return ErrorAt(graph, kNoNode, "none of its operators is selected for tuning");
    return ByClass(graph, units, classes, [&](std::string_view name) { return name == kTuned; });
  };
}

Policy ByEngine() {
  return [](const Model& model, const Units& units) -> absl::StatusOr<Assignment> {
    const Graph& graph = model.root();
    std::vector<std::string_view> engines;
    for (const std::vector<NodeId>& members : units.members) {
      const auto named = std::ranges::find_if(
          members, [&](NodeId id) { return !EngineOf(graph.node(id)).empty(); });
      engines.push_back(named != members.end() ? EngineOf(graph.node(*named)) : "");
    }
    if (std::ranges::all_of(engines, &std::string_view::empty)) {
      return ErrorAt(graph, kNoNode,
                     "none of its nodes names an engine; GE assigns those late in a compilation");
    }
    return ByClass(graph, units, engines, [](std::string_view engine) {
      return absl::StrContainsIgnoreCase(engine, "aicore") ||
             absl::StrContainsIgnoreCase(engine, "vector");
    });
  };
}

std::vector<uint32_t> PartOfEachNode(const Graph& graph, const Units& units,
                                     const Assignment& assignment) {
  const auto last = static_cast<uint32_t>(assignment.is_tuned.size() - 1);
  std::vector<uint32_t> parts(graph.id_limit(), last);
  for (size_t unit = 0; unit < units.members.size(); ++unit) {
    for (const NodeId id : units.members[unit]) parts[IndexOf(id)] = assignment.part_of_unit[unit];
  }
  for (const NodeId id : graph.nodes()) {
    const auto serve = [&](NodeId source) {
      if (source == kNoNode || units.of_node[IndexOf(source)] != Units::kLoose) return;
      parts[IndexOf(source)] = std::min(parts[IndexOf(source)], parts[IndexOf(id)]);
    };
    for (const Input& input : graph.node(id).inputs) serve(input.source.node);
    for (const NodeId source : graph.control_inputs(id)) serve(source);
  }
  return parts;
}

}  // namespace graphport::tuning
