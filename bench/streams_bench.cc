// Times the stream passes and parallel-group. Each shape of graph goes through them in turn, and
// `load_ms` is the time to load a pass's input from a .air file.

#include <unistd.h>

#include <array>
#include <chrono>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "graphport/converters/model_io.h"
#include "graphport/passes/control_flow/attach_stream_label.h"
#include "graphport/passes/control_flow/merge_to_stream_merge.h"
#include "graphport/passes/control_flow/next_iteration.h"
#include "graphport/passes/control_flow/switch_to_stream_switch.h"
#include "graphport/passes/parallel_group/parallel_group.h"
#include "graphport/passes/pass.h"

namespace graphport {
namespace {

namespace fs = std::filesystem;

// Builds graphs with descriptors like those in GE's own files.
class Sketch {
 public:
  Model& model() { return model_; }
  size_t size() const { return graph_.node_count(); }

  ValueId Add(std::string_view type, const std::vector<ValueId>& inputs, uint32_t outputs = 1) {
    const std::string name = absl::StrCat("block", size() / 16, "/", type, size());
    const NodeId id = graph_.AddNode({kGeDialect, type, name, inputs.size(), outputs});
    graph_.SetNumber(id, IndexOf(id));
    for (uint32_t i = 0; i < inputs.size(); ++i) graph_.Connect(inputs[i], {id, i});
    const bool is_bool = type == "Less" || type == "LoopCond";
    for (uint32_t i = 0; i < outputs; ++i) graph_.SetType(ValueId{id, i}, is_bool ? flag_ : data_);
    return {id, 0};
  }

  ValueId Member(ValueId x) {
    const ValueId member = Add("HcomAllReduce", {x});
    graph_.SetAttribute(member.node, kParallelGroupAttribute, "all");
    return member;
  }

  ValueId Predicate(ValueId x) { return Add("Less", {x, x}); }

  ValueId Conditional(ValueId x, ValueId predicate) {
    const NodeId sides = Add("Switch", {x, predicate}, 2).node;
    return Add("Merge", {Member({sides, 0}), Member({sides, 1})}, 2);
  }

  std::vector<ValueId> Loop(std::vector<ValueId> values) {
    const std::string frame = absl::StrCat("frame", size());
    for (ValueId& value : values) {
      const ValueId enter = Add("Enter", {value});
      graph_.SetAttribute(enter.node, "frame_name", frame);
      value = Add("Merge", {enter, enter}, 2);
    }
    const ValueId condition = Add("LoopCond", {Predicate(values[0])});
    for (ValueId& value : values) {
      const NodeId sides = Add("Switch", {value, condition}, 2).node;
      graph_.Connect(Add("NextIteration", {Member({sides, 1})}), {value.node, 1});
      value = Add("Exit", {{sides, 0}});
    }
    return values;
  }

 private:
  const Type* Descriptor(ElementType element, IntSpan sizes) {
    Pool& pool = model_.pool();
    Type type = *pool.TensorType(element, sizes);
    type.attributes = pool.NewAttributes({pool.NewAttribute("format_for_int", int64_t{2}),
                                          pool.NewAttribute("origin_format", "ND"),
                                          pool.NewAttribute("origin_format_for_int", int64_t{2}),
                                          pool.NewAttribute("origin_shape_initialized", false)});
    return pool.Intern(type);
  }

  Model model_{Family::kGe};
  Graph& graph_ = model_.root();
  const Type* data_ = Descriptor(ElementType::kFloat32, {2, 3});
  const Type* flag_ = Descriptor(ElementType::kBool, {});
};

// Each takes the graph's input, adds about `size` nodes, and returns the results.
using Results = std::vector<ValueId>;

Results ManyLoops(Sketch& sketch, ValueId x, size_t size) {
  while (sketch.size() < size) x = sketch.Loop({x})[0];
  return {x};
}

Results WideLoop(Sketch& sketch, ValueId x, size_t size) {
  return sketch.Loop(Results(size / 6, x));
}

Results ChainOfPredicates(Sketch& sketch, ValueId x, size_t size) {
  while (sketch.size() < size) x = sketch.Conditional(x, sketch.Predicate(x));
  return {x};
}

Results ChainOnOnePredicate(Sketch& sketch, ValueId x, size_t size) {
  const ValueId predicate = sketch.Predicate(x);
  while (sketch.size() < size) x = sketch.Conditional(x, predicate);
  return {x};
}

// One conditional reads every layer of a deep network.
Results WideConditional(Sketch& sketch, ValueId x, size_t size) {
  const ValueId predicate = sketch.Predicate(x);
  Results results;
  while (sketch.size() < size) {
    x = sketch.Add("Relu", {x});
    results.push_back(sketch.Conditional(x, predicate));
  }
  return results;
}

// As in training: the backward half uses the forward half's predicates, in reverse.
Results ForwardAndBackward(Sketch& sketch, ValueId x, size_t size) {
  std::vector<ValueId> predicates;
  while (sketch.size() < size * 5 / 9) {
    predicates.push_back(sketch.Predicate(x));
    x = sketch.Conditional(x, predicates.back());
  }
  for (; !predicates.empty(); predicates.pop_back()) x = sketch.Conditional(x, predicates.back());
  return {x};
}

// Copies of one network, which use the same predicates but never meet.
Results Towers(Sketch& sketch, ValueId x, size_t size) {
  std::vector<ValueId> predicates(size / 13);
  for (ValueId& predicate : predicates) predicate = sketch.Predicate(x);
  Results towers(3, x);
  for (ValueId& top : towers) {
    for (const ValueId predicate : predicates) top = sketch.Conditional(top, predicate);
  }
  return towers;
}

// As in a real network, most nodes are not control flow.
Results DeepBranches(Sketch& sketch, ValueId x, size_t size) {
  const auto layers = [&](ValueId value) {
    for (int i = 0; i < 20; ++i) value = sketch.Add("Relu", {value});
    return sketch.Member(value);
  };
  while (sketch.size() < size) {
    const NodeId sides = sketch.Add("Switch", {x, sketch.Predicate(x)}, 2).node;
    x = sketch.Add("Merge", {layers({sides, 0}), layers({sides, 1})}, 2);
  }
  return {x};
}

// The paths from the first member to the conditional double with each diamond.
Results Diamonds(Sketch& sketch, ValueId x, size_t size) {
  x = sketch.Member(x);
  while (sketch.size() < size) x = sketch.Add("Add", {sketch.Member(x), sketch.Add("Neg", {x})});
  return {sketch.Conditional(x, sketch.Predicate(x))};
}

Results FanOut(Sketch& sketch, ValueId x, size_t size) {
  const NodeId sides = sketch.Add("Switch", {x, sketch.Predicate(x)}, 2).node;
  Results sums;
  for (const uint32_t side : {0, 1}) {
    Results members(size / 2);
    for (ValueId& member : members) member = sketch.Member({sides, side});
    sums.push_back(sketch.Add("AddN", members));
  }
  return {sketch.Add("Merge", sums, 2)};
}

struct GraphShape {
  const char* name;
  Results (*build)(Sketch&, ValueId, size_t);
  size_t first_pass;  // Those before it have nothing to do.
};

constexpr std::array<GraphShape, 10> kShapes = {{
    {"many_loops", ManyLoops, 0},
    {"wide_loop", WideLoop, 0},
    {"chain_of_predicates", ChainOfPredicates, 1},
    {"chain_on_one_predicate", ChainOnOnePredicate, 1},
    {"wide_conditional", WideConditional, 1},
    {"forward_and_backward", ForwardAndBackward, 1},
    {"towers", Towers, 1},
    {"deep_branches", DeepBranches, 1},
    {"diamonds", Diamonds, 1},
    {"fan_out", FanOut, 1},
}};

const std::array<Pass, 5> kPasses = {{
    {"next-iteration", "", NextIteration},
    {"merge-to-stream-merge", "", MergeToStreamMerge},
    {"switch-to-stream-switch", "", SwitchToStreamSwitch},
    {"attach-stream-label", "", AttachStreamLabel},
    {"parallel-group", "", ParallelGroup},
}};

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

absl::Status Measure(benchmark::State& state, const GraphShape& shape, size_t pass,
                     const fs::path& file) {
  Sketch sketch;
  sketch.Add("NetOutput", shape.build(sketch, sketch.Add("Data", {}), state.range(0)), 0);
  ABSL_RETURN_IF_ERROR(RunPasses(sketch.model(), absl::MakeSpan(kPasses).first(pass)).status());
  state.counters["nodes"] = sketch.model().root().node_count();
  ABSL_RETURN_IF_ERROR(Save(std::move(sketch.model()), file));
  double load_seconds = 0;
  for (auto _ : state) {
    auto start = std::chrono::steady_clock::now();
    ABSL_ASSIGN_OR_RETURN(Model model, Load(file));
    load_seconds += SecondsSince(start);
    start = std::chrono::steady_clock::now();
    ABSL_RETURN_IF_ERROR(kPasses[pass].run(model).status());
    state.SetIterationTime(SecondsSince(start));
  }
  state.counters["load_ms"] = {load_seconds * 1000, benchmark::Counter::kAvgIterations};
  return absl::OkStatus();
}

void TimePass(benchmark::State& state, const GraphShape& shape, size_t pass) {
  const fs::path file =
      fs::temp_directory_path() / absl::StrCat("streams_bench.", getpid(), ".air");
  const absl::Status status = Measure(state, shape, pass, file);
  if (!status.ok()) state.SkipWithError(std::string(status.message()));
  fs::remove(file);
}

void RegisterAll() {
  for (size_t pass = 0; pass < kPasses.size(); ++pass) {
    for (const GraphShape& shape : kShapes) {
      if (pass < shape.first_pass) continue;
      benchmark::RegisterBenchmark(absl::StrCat(kPasses[pass].name, "/", shape.name), TimePass,
                                   shape, pass)
          ->Arg(20'000)
          ->Arg(50'000)
          ->Arg(200'000)
          ->Iterations(3)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
}

}  // namespace
}  // namespace graphport

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  graphport::RegisterAll();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
