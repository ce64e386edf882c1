#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/consumer_ranks.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/edit/annotations.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/edit/slots.h"
#include "graphport/ir/text_form.h"
#include "graphport/ir/verifier.h"

namespace graphport {
namespace {

constexpr std::string_view kPartner = "_next_iteration_node";

Model RandomModel(std::mt19937& random) {
  constexpr uint32_t kNodes = 14;
  Model model(Family::kGe);
  Graph& graph = model.root();
  for (uint32_t i = 0; i < kNodes; ++i) {
    const NodeId id = graph.AddNode({kGeDialect, "Op", absl::StrCat("n", i), 2, 2});
    SetPortNames(graph, id, Side::kInput, {"left", "right"});
    SetPortNames(graph, id, Side::kOutput, {"first", "second"});
    graph.SetAttribute(id, kPartner, absl::StrCat("n", random() % kNodes));
    if (i == 0) continue;
    graph.Connect({NodeId(random() % i), static_cast<uint32_t>(random() % 2)}, {id, 0});
    graph.AddControlEdge(NodeId(random() % i), id);
  }
  ge_io::WriteConsumerRanks(graph);
  return model;
}

// Many of these are refused, which must change nothing either.
void EditAtRandom(Model& model, std::mt19937& random) {
  Graph& graph = model.root();
  const std::vector<NodeId> nodes = graph.nodes();
  const NodeId a = nodes[random() % nodes.size()];
  const NodeId b = nodes[random() % nodes.size()];
  const uint32_t slot = random() % 3;
  switch (random() % 11) {
    case 0:
      return AddEdge(graph, {a, slot}, {b, 1}).IgnoreError();
    case 1:
      return Isolate(graph, a, {0, 1}).IgnoreError();
    case 2:
      return ReplaceEdges(graph, a, b, {-1, 0}, {1, 0}).IgnoreError();
    case 3:
      return InsertBefore(graph, {a, slot}, b).IgnoreError();
    case 4:
      return RemoveInputs(model, graph, a, {slot}).IgnoreError();
    case 5:
      return RemoveOutputs(model, graph, a, {slot}).IgnoreError();
    case 6:
      return RetargetEdge(graph, SlotId{a, 0}, SlotId{b, slot}).IgnoreError();
    case 7:
      return GrowInputs(model, graph, a, 3);
    case 8:
      return MoveControlOutputs(graph, a, b);
    case 9:
      return RenameWithReferences(graph, a, absl::StrCat("r", random()));
    default:
      if (nodes.size() > 4) model.EraseNode(graph, a);
  }
}

void ExpectNothingStale(const Graph& graph) {
  std::set<std::string_view> names;
  for (const NodeId id : graph.nodes()) names.insert(graph.node(id).name);
  std::set<std::tuple<NodeId, int64_t, int64_t>> ranked;
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    EXPECT_TRUE(
        names.contains(node.attributes.Get<std::string_view>(kPartner).value_or(node.name)));
    const IntSpan inputs = node.attributes.Get<IntSpan>("_input_name_value").value_or(IntSpan());
    const IntSpan outputs = node.attributes.Get<IntSpan>("_output_name_value").value_or(IntSpan());
    EXPECT_TRUE(
        std::ranges::all_of(inputs, [&](int64_t slot) { return slot < node.inputs.size(); }));
    EXPECT_TRUE(
        std::ranges::all_of(outputs, [&](int64_t slot) { return slot < node.outputs.size(); }));
    const IntSpan ranks = node.attributes.Get<IntSpan>(ge_io::kConsumerRanks).value_or(IntSpan());
    const std::vector<NodeId> controls = graph.control_inputs(id).ToVector();
    ASSERT_EQ(ranks.size(), node.inputs.size() + controls.size());
    for (size_t i = 0; i < ranks.size(); ++i) {
      const ValueId source = i < node.inputs.size()
                                 ? node.inputs[i].source
                                 : ValueId{controls[i - node.inputs.size()], UINT32_MAX};
      EXPECT_TRUE(source ? ranked.emplace(source.node, source.index, ranks[i]).second
                         : ranks[i] == -1);
    }
  }
}

TEST(RandomEditsTest, KeepTheVerifierCleanAndExportNothingStale) {
  const ScratchFolder folder = ScratchFolder::Create().value();
  for (uint32_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Model model = RandomModel(random);
    for (int step = 0; step < 30; ++step) {
      EditAtRandom(model, random);
      ASSERT_TRUE(Verify(model).empty()) << ToText(model);
    }
    ASSERT_TRUE(Save(model, folder.path() / "edited.air").ok());
    const Model loaded = Load(folder.path() / "edited.air").value();
    EXPECT_EQ(loaded.root().control_edge_count(), model.root().control_edge_count());
    ExpectNothingStale(loaded.root());
  }
}

}  // namespace
}  // namespace graphport
