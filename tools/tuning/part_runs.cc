#include "graphport/tools/tuning/part_runs.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/runtime/comparison.h"
#include "graphport/tools/runtime/seeded_inputs.h"
#include "graphport/tools/tuning/record.h"

namespace graphport::tuning {
namespace {

using runtime::Datum;
using Values = absl::flat_hash_map<std::string, Datum>;

// A GE stand-in goes by the name of its End.
absl::flat_hash_map<std::string, std::string> PeersOfInputs(const Graph& graph) {
  absl::flat_hash_map<std::string, std::string> peers;
  for (const NodeId id : InputsOf(graph)) {
    if (const auto peer = graph.node(id).attributes.Get<std::string_view>(kPeerName))
      peers[LabelOf(graph, id)] = *peer;
  }
  return peers;
}

struct GeResult {
  std::string key;
  ValueId value;
  const Type* type;
};

// A cut goes by the name of its End.
void AddSlots(const Graph& graph, const Node& list, size_t& plain_count,
              std::vector<GeResult>& results) {
  const StringSpan names = list.attributes.Get<StringSpan>(kAliasNames).value_or(StringSpan());
  const IntSpan slots = list.attributes.Get<IntSpan>(kAliasSlots).value_or(IntSpan());
  absl::flat_hash_map<int64_t, std::string_view> ends;
  for (size_t i = 0; i < std::min(names.size(), slots.size()); ++i) ends[slots[i]] = names[i];
  for (int64_t i = 0; i < std::ssize(list.inputs); ++i) {
    results.push_back(
        {ends.contains(i) ? std::string(ends[i]) : absl::StrCat("result ", plain_count++),
         list.inputs[i].source, graph.TypeOf(list.inputs[i])});
  }
}

// A GE part has results in NetOutputs, Ends, return nodes and the graph's list. This leaves them
// all in one NetOutput, and returns their keys.
std::vector<std::string> GatherGeResults(Model& part) {
  Graph& graph = part.root();
  const std::vector<NodeId> nodes = graph.nodes();
  std::vector<GeResult> results;
  for (const ValueId value : std::exchange(graph.header().listed_outputs, {})) {
    if (!graph.contains(value.node) || value.index >= graph.node(value.node).outputs.size())
      continue;
    results.push_back({absl::StrCat(graph.node(value.node).name, ":", value.index), value,
                       graph.output(value).type});
  }
  const NodeId list =
      graph.AddNode({.dialect = kGeDialect, .type = "NetOutput", .name = "results"});
  size_t plain_count = 0;
  for (const NodeId id : nodes) {
    const Node& node = graph.node(id);
    if (node.role == Role::kOutput) {
      AddSlots(graph, node, plain_count, results);
    } else if ((node.type == "End" || node.attributes.Has("retval_index")) &&
               !node.inputs.empty()) {
      results.push_back(
          {std::string(node.name), node.inputs[0].source, graph.TypeOf(node.inputs[0])});
    } else {
      continue;
    }
    if (std::ranges::any_of(node.outputs, &Output::used)) continue;
    for (const NodeId from : graph.control_inputs(id)) graph.AddControlEdge(from, list);
    part.EraseNode(graph, id);
  }
  std::erase_if(results, [](const GeResult& result) { return !result.value; });
  graph.ResizeInputs(list, results.size());
  std::vector<std::string> keys(results.size());
  for (uint32_t i = 0; i < results.size(); ++i) {
    graph.Connect(results[i].value, {list, i});
    graph.SetType(SlotId{list, i}, results[i].type);
    keys[i] = std::move(results[i].key);
  }
  return keys;
}

// `flaws` counts the outputs that are not all finite.
absl::Status RunPart(RunnablePart& part, runtime::SeededInputs seeded, Values& values, Pool& pool,
                     PartRun& run, size_t& flaws) {
  runtime::Runnable& runnable = part.runnable;
  run.notes = runnable.notes;
  for (size_t i = 0; i < part.input_keys.size(); ++i) {
    const auto given = values.find(part.input_keys[i]);
    if (given == values.end() || given->second.tensors.empty() || runnable.input(i).type == nullptr)
      continue;
    seeded.Learn(*runnable.input(i).type, *given->second.tensors[0]->type);
  }
  for (size_t i = 0; i < part.input_keys.size(); ++i) {
    const std::string& key = part.input_keys[i];
    if (!values.contains(key)) {
      ABSL_ASSIGN_OR_RETURN(Datum datum, seeded.Make(runnable.inputs[i], runnable.input(i).type));
      values[key] = std::move(datum);
    }
    run.inputs.push_back({key, values[key]});
  }
  ABSL_ASSIGN_OR_RETURN(const std::vector<runtime::NamedDatum> inputs, InputsFor(part, run));
  ABSL_ASSIGN_OR_RETURN(const std::vector<Datum> outputs,
                        runnable.session.Run(inputs, runnable.outputs, pool),
                        _.SetPrepend() << "it does not run on random inputs (see --input-shape): ");
  run.proves_nothing = true;
  for (size_t i = 0; i < outputs.size(); ++i) {
    run.outputs.push_back({part.output_keys[i], values[part.output_keys[i]] = outputs[i]});
    const runtime::Comparison with_itself = Compare(outputs[i], outputs[i], {});
    if (with_itself.non_finite_count != 0) ++flaws;
    if (with_itself.non_finite_count != with_itself.element_count) run.proves_nothing = false;
  }
  return absl::OkStatus();
}

}  // namespace

size_t OperatorCount(const Model& part) {
  const Graph& graph = part.root();
  return std::ranges::count(graph.nodes(), Role::kOperator,
                            [&](NodeId id) { return graph.node(id).role; });
}

absl::StatusOr<RunnablePart> MakeRunnablePart(Model part, std::vector<InputShape> shapes,
                                              const runtime::SessionOptions& options) {
  Graph& graph = part.root();
  graph.header().attributes = WithoutRecord(graph.header().attributes, part.pool());
  std::erase_if(shapes, [&](const InputShape& shape) {
    return std::ranges::none_of(InputsOf(graph),
                                [&](NodeId id) { return LabelOf(graph, id) == shape.name; });
  });
  const bool is_ge = part.family() == Family::kGe;
  const auto peers = PeersOfInputs(graph);
  std::vector<std::string> outputs = is_ge ? GatherGeResults(part) : std::vector<std::string>();
  ABSL_ASSIGN_OR_RETURN(runtime::Runnable runnable,
                        runtime::MakeRunnable(std::move(part), shapes, options));
  if (!is_ge) outputs = runnable.outputs;
  if (runnable.outputs.size() != outputs.size())
    return absl::InvalidArgumentError("not all of its outputs have a counterpart in ONNX");
  std::vector<std::string> inputs;
  for (size_t i = 0; i < runnable.inputs.size(); ++i) {
    const std::string_view name = runnable.input(i).name;
    inputs.emplace_back(peers.contains(name) ? peers.at(name) : name);
  }
  return RunnablePart{std::move(runnable), std::move(inputs), std::move(outputs)};
}

PartRuns RunInTurn(const std::vector<Part>& parts, const std::vector<InputShape>& shapes) {
  PartRuns best;
  std::pair<size_t, size_t> fewest_faults(SIZE_MAX, 0);
  for (const runtime::InputStyle& style : runtime::kInputStyles) {
    PartRuns trial;
    Values values;
    size_t failures = 0;
    size_t flaws = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      // One at a time, since each is a process with its own copy of the weights.
      absl::StatusOr<RunnablePart> part = MakeRunnablePart(parts[i].model, shapes, {});
      PartRun& run = trial.runs.emplace_back(part.status());
      if (!run.status.ok()) continue;
      run.status = RunPart(*part, {part->runnable.model.root(), style, i, *trial.pool}, values,
                           *trial.pool, run, flaws);
      if (!run.status.ok()) ++failures;
    }
    if (std::pair(failures, flaws) < fewest_faults) {
      fewest_faults = {failures, flaws};
      best = std::move(trial);
    }
    if (failures + flaws == 0) break;
  }
  return best;
}

absl::StatusOr<std::vector<runtime::NamedDatum>> InputsFor(const RunnablePart& part,
                                                           const PartRun& run) {
  absl::flat_hash_map<std::string_view, const Datum*> given;
  for (const auto& [key, datum] : run.inputs) given[key] = &datum;
  std::vector<runtime::NamedDatum> inputs;
  for (const std::string& key : part.input_keys) {
    if (!given.contains(key)) return absl::InvalidArgumentError("it has a new input " + Quote(key));
    inputs.push_back({std::string(part.runnable.input(inputs.size()).name), *given[key]});
  }
  return inputs;
}

}  // namespace graphport::tuning
