// Seeded sequences of edits, checked on what Save then writes.
//
// Every slot has a tag of its own, as its one dimension. Port names and the slots of subgraphs
// repeat that tag, so anything that an edit leaves behind no longer matches.

#include <algorithm>
#include <array>
#include <filesystem>
#include <random>

#include "graphport/converters/ge/fields.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/edit/descriptors.h"
#include "graphport/ir/edit/edges.h"
#include "graphport/ir/edit/graph_builder.h"
#include "graphport/ir/edit/port_names.h"
#include "graphport/ir/edit/references.h"
#include "graphport/ir/edit/rewire.h"
#include "graphport/ir/edit/slots.h"
#include "graphport/ir/query/dataflow.h"
#include "graphport/ir/query/subgraphs.h"
#include "graphport/tests/ir/edit/fixture.h"

namespace graphport::test {
namespace {

constexpr std::string_view kPair = "pair";  // The same on both ends of a reference by name.

// Empty for a slot that was added later.
std::string TagOf(const Type* type) {
  const Shape shape = type->shape.value_or(Shape());
  return shape.empty() ? "" : absl::StrCat("p", shape[0].size, "_");
}

class Editor {
 public:
  Editor(Model& model, int seed) : model_(model), random_(seed) {}

  void Populate() {
    for (int i = 0; i < 12; ++i) AddNode("Op", Below(4), 1 + Below(3));
    for (int i = 0; i < 2; ++i) AddCall();
    for (int64_t i = 0; i < 2; ++i) AddLoopLink(i);
    for (int64_t i = 2; i < 4; ++i) AddVariable(i);
    for (const NodeId id : graph().nodes()) {
      for (uint32_t i = 0; i < graph().node(id).inputs.size(); ++i) {
        if (Below(4) != 0) AddEdge(graph(), AnyOutput(), {id, i}).IgnoreError();
      }
      if (const NodeId other = AnyNode(); other != id) graph().AddControlEdge(other, id);
      graph().SetAttribute(id, ge_io::kConsumerRanks, IntSpan{0});
    }
    graph().header().listed_outputs = {{AnyNode(), 0}, {AnyNode(), 0}};
  }

  // Operands are chosen blindly, so many edits are refused.
  absl::Status Edit() {
    Graph& graph = this->graph();
    const NodeId id = AnyNode();
    const NodeId other = AnyNode();
    const SlotId slot{id, Below(3)};
    const ValueId value = AnyOutput();
    const std::vector<int> map = {static_cast<int>(Below(3)) - 1, static_cast<int>(Below(3)) - 1};
    switch (Below(16)) {
      case 0:
        return AddEdge(graph, value, slot);
      case 1:
        return RetargetEdge(graph, slot, {other, 0});
      case 2:
        return Isolate(graph, id, map);
      case 3:
        return Bypass(graph, id);
      case 4:
        return ReplaceEdges(graph, id, other, map, map);
      case 5:
        return MoveSuccessors(graph, id, other);
      case 6:
        return InsertBefore(graph, slot, other);
      case 7:
        return InsertAfter(graph, {other, 0}, {slot}, value.node);
      case 8:
        return RemoveInputs(model_, graph, id, {slot.index});
      case 9:
        return RemoveOutputs(model_, graph, id, {slot.index});
      case 10:
        RenameNodes(model_, graph, {{id, graph.node(value.node).name}, {other, "renamed"}});
        break;
      case 11:
        GrowInputs(model_, graph, id, Below(5));
        break;
      case 12:
        GrowOutputs(graph, id, Below(4));
        break;
      case 13:
        MoveControlInputs(graph, id, other);
        break;
      case 14:
        AddNode("Op", 1, 1);
        break;
      default:
        if (graph.node_count() > 4) EraseNodes(model_, graph, {id});
    }
    return absl::OkStatus();
  }

 private:
  Graph& graph() { return model_.root(); }
  uint32_t Below(size_t limit) { return random_() % limit; }
  NodeId AnyNode() { return graph().nodes()[Below(graph().node_count())]; }
  ValueId AnyOutput() { return {AnyNode(), Below(2)}; }

  template <typename Port>
  std::vector<std::string_view> Tag(NodeId id, size_t count, Side side) {
    std::vector<std::string_view> names(count);
    for (uint32_t i = 0; i < count; ++i) {
      const Type* const type = model_.pool().TensorType(ElementType::kInt32, IntSpan{next_tag_++});
      graph().SetType(Port{id, i}, type);
      names[i] = model_.pool().Copy(TagOf(type));
    }
    SetPortNames(graph(), id, side, names);
    return names;
  }

  NodeId AddNode(std::string_view type, size_t input_count, size_t output_count) {
    const NodeId id = graph().AddNode(
        {kGeDialect, type, absl::StrCat("made", next_tag_++), input_count, output_count});
    graph().SetAttribute(id, "_opt_input", StringSpan(Tag<SlotId>(id, input_count, Side::kInput)));
    Tag<ValueId>(id, output_count, Side::kOutput);
    return id;
  }

  void AddCall() {
    const NodeId id = AddNode("PartitionedCall", 3, 3);
    GraphBuilder builder;
    for (uint32_t i = 0; i < 3; ++i) {
      const std::string name = absl::StrCat("result", i);
      builder.AddNode(name, "Op", 0, {graph().output({id, 2 - i}).type});
      builder.AddInput(nullptr, {}, (i + 1) % 3).AddResult({name}, 2 - i);
    }
    if (Below(2) == 0) builder.UseReturnNodes();
    const std::string name = absl::StrCat("f", next_tag_++);
    EXPECT_THAT(builder.BuildSubgraph(model_, graph(), id, name).status(), Succeeds());
  }

  // A node of any graph writes to it.
  void AddVariable(int64_t pair) {
    const NodeId variable = AddNode("Variable", 0, 1);
    graph().SetAttribute(variable, kPair, pair);
    Graph& writing = model_.graph(model_.graphs()[Below(3)]);
    const ValueId written{writing.AddNode({kGeDialect, "Op", absl::StrCat("write", pair), 0, 1})};
    const Type* type = model_.pool().TensorType(ElementType::kInt32, IntSpan());
    type = WithAttribute(model_.pool(), type, kSourceVariable, graph().node(variable).name);
    writing.SetType(written, WithAttribute(model_.pool(), type, kPair, pair));
  }

  void AddLoopLink(int64_t pair) {
    const std::array ends = {AddNode("Merge", 2, 1), AddNode("NextIteration", 1, 1)};
    for (const int i : {0, 1}) {
      graph().SetAttribute(ends[i], kNextIterationNode, graph().node(ends[1 - i]).name);
      graph().SetAttribute(ends[i], kPair, pair);
    }
  }

  Model& model_;
  std::mt19937 random_;
  int64_t next_tag_ = 1;
};

void ExpectPortNamesMatch(const Node& node) {
  const auto expect_match = [&](const auto& slots, Side side, std::string_view keys) {
    const std::vector<std::string_view> names = PortNamesOf(node, side);
    EXPECT_LE(node.attributes.Get<StringSpan>(keys).value_or(StringSpan()).size(), slots.size());
    for (size_t i = 0; i < slots.size(); ++i) {
      EXPECT_EQ(names[i].starts_with("__") ? "" : names[i], TagOf(slots[i].type));
    }
  };
  expect_match(node.inputs, Side::kInput, "_input_name_key");
  expect_match(node.outputs, Side::kOutput, "_output_name_key");
  const StringSpan optional = node.attributes.Get<StringSpan>("_opt_input").value_or(StringSpan());
  for (const std::string_view name : optional) {
    EXPECT_THAT(PortNamesOf(node, Side::kInput), testing::Contains(name));
  }
}

void ExpectBindingsMatch(const Model& model, const Graph& body) {
  const Node& owner = *OwnerOf(model, body);
  for (int64_t index = 0; const NodeId id : InputsOf(body)) {
    EXPECT_EQ(body.node(id).attributes.Get<int64_t>("index"), index++);
    const uint32_t slot = OwnerInputOf(model, body, id).value_or(UINT32_MAX);
    EXPECT_EQ(TagOf(body.output({id, 0}).type), TagOf(owner.inputs.at(slot).type));
  }
  const std::vector<SlotId> results = ResultSlotsOf(body);
  for (const SlotId result : results) {
    const uint32_t slot = OwnerOutputOf(model, body, result).value_or(UINT32_MAX);
    EXPECT_EQ(TagOf(body.input(result).type), TagOf(owner.outputs.at(slot).type));
  }
  const auto is_original = [](const Output& output) { return !TagOf(output.type).empty(); };
  EXPECT_EQ(std::ssize(results), std::ranges::count_if(owner.outputs, is_original));
}

void ExpectPartnerMatches(const Graph& root, Attributes attributes, std::string_view reference) {
  if (const auto partner = attributes.Get<std::string_view>(reference)) {
    EXPECT_EQ(root.node(Named(root, *partner)).attributes.Get<int64_t>(kPair),
              attributes.Get<int64_t>(kPair));
  }
}

// A reference may go only with the node that it names.
void ExpectVariablesMatch(const Graph& root, const Graph& graph) {
  for (const NodeId id : graph.nodes()) {
    for (const Output& output : graph.node(id).outputs) {
      const Attributes attributes = output.type->attributes;
      const auto is_partner = [&](NodeId other) {
        return root.node(other).attributes.Get<int64_t>(kPair) == attributes.Get<int64_t>(kPair);
      };
      EXPECT_EQ(attributes.Has(kSourceVariable),
                attributes.Has(kPair) && std::ranges::any_of(root.nodes(), is_partner));
      ExpectPartnerMatches(root, attributes, kSourceVariable);
    }
  }
}

// The file's ranks must be the places that the edges had in memory.
void ExpectRanksMatch(const Graph& graph, NodeId id, const Node& saved) {
  const auto place = [](const auto& list, auto item) {
    return std::ranges::find(list, item) - list.begin();
  };
  std::vector<int64_t> ranks;
  for (uint32_t i = 0; i < graph.node(id).inputs.size(); ++i) {
    const ValueId source = graph.input({id, i}).source;
    ranks.push_back(source ? place(graph.uses(source).ToVector(), SlotId{id, i}) : -1);
  }
  for (const NodeId from : graph.control_inputs(id)) {
    ranks.push_back(place(graph.control_outputs(from).ToVector(), id));
  }
  EXPECT_EQ(saved.attributes.Get<IntSpan>(ge_io::kConsumerRanks).value_or(IntSpan()), ranks);
}

void ExpectNothingStale(const Model& edited, const Model& saved) {
  const Graph& graph = saved.root();
  ASSERT_EQ(graph.node_count(), edited.root().node_count());
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    ExpectPortNamesMatch(node);
    ExpectRanksMatch(edited.root(), Named(edited.root(), node.name), node);
    for (const GraphId body : SubgraphsOf(node)) ExpectBindingsMatch(saved, saved.graph(body));
    ExpectPartnerMatches(graph, node.attributes, kNextIterationNode);
  }
  for (const GraphId id : saved.graphs()) ExpectVariablesMatch(graph, saved.graph(id));
  for (const ValueId value : graph.header().listed_outputs) {
    EXPECT_LT(value.index, graph.node(value.node).outputs.size());
  }
}

TEST(RandomEdits, KeepTheModelSoundAndItsExportFresh) {
  const ScratchFolder folder = ScratchFolder::Create().value();
  const std::filesystem::path path = folder.path() / "edited.air";
  int accepted = 0;
  for (int seed = 0; seed < 100 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Model model(Family::kGe);
    Editor editor(model, seed);
    editor.Populate();
    // Each round starts from a file, with all that a file brings along.
    for (int round = 0; round < 4; ++round) {
      for (int step = 0; step < 25 && round > 0; ++step) {
        const std::string before = ToText(model);
        const bool is_accepted = editor.Edit().ok();
        accepted += is_accepted ? 1 : 0;
        ASSERT_TRUE(is_accepted || ToText(model) == before);
        ASSERT_THAT(ToStatus(Verify(model)), Succeeds());
      }
      ASSERT_THAT(Save(model, path), Succeeds());
      Model saved = Load(path).value();
      ExpectNothingStale(model, saved);
      model = std::move(saved);
    }
  }
  EXPECT_GT(accepted, 3500);
}

}  // namespace
}  // namespace graphport::test
