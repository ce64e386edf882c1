#include "graphport/passes/control_flow/raise/outline.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/edit/control_edges.h"
#include "graphport/ir/finding.h"
#include "graphport/passes/control_flow/conditions.h"

namespace graphport::control_flow {
namespace {

using Values = std::vector<ValueId>;
using Types = std::vector<const Type*>;

// Rotating a loop doubles its header, with all the loops in it.
constexpr int kMostNestedHeaders = 8;

// One of the two subgraphs of a region.
struct Scope {
  uint32_t region = 0;
  uint32_t side = 0;

  bool operator==(const Scope&) const = default;
};

struct Body {
  Graph* graph = nullptr;
  NodeId output = kNoNode;
  std::vector<NodeId> arguments;  // By operand, as far as they have been needed.
  Values results;
};

struct Site {
  NodeId owner = kNoNode;
  std::array<Body, 2> bodies;
  // As values of the flat graph. A loop's variables come first.
  Values operands;
  absl::flat_hash_map<ValueId, uint32_t> operand_numbers;
  Types join_types;
};

Types TypesOf(const Graph& graph, const Values& values) {
  Types types;
  for (const ValueId value : values) types.push_back(graph.output(value).type);
  return types;
}

class Outliner {
 public:
  Outliner(Model& model, Graph& graph, const Structure& structure, const Regions& regions,
           NodeMaker& maker)
      : model_(model),
        flat_(graph),
        structure_(structure),
        regions_(regions),
        maker_(maker),
        sites_(regions.list.size()),
        images_(graph.id_limit()) {
    sites_[0].bodies[0].graph = &graph;
  }

  absl::Status Run() {
    const std::vector<NodeId> nodes = flat_.nodes();
    for (uint32_t region = 1; region < sites_.size(); ++region) Open(region);
    for (const NodeId id : nodes) Place(id);
    for (const NodeId id : nodes) PlaceFinal(id);
    for (uint32_t region = 1; region < sites_.size(); ++region) {
      const Site& site = sites_[region];
      maker_.SetPorts(GraphOf(Around(region)), site.owner, {},
                      IsLoop(region) ? TypesOf(flat_, site.operands) : site.join_types);
    }
    for (const NodeId id : nodes) Wire(id);
    for (ValueId& value : flat_.header().listed_outputs) {
      if (flat_.contains(value.node) && HasMoved(value.node)) value = ValueIn({}, value);
    }
    // A region's operands can add to those of the region around it.
    for (uint32_t region = sites_.size(); --region > 0;) {
      if (IsLoop(region)) {
        ABSL_RETURN_IF_ERROR(CloseLoop(region));
      } else {
        CloseConditional(region);
      }
    }
    for (const NodeId id : nodes) {
      if (HasMoved(id)) flat_.EraseNode(id);
    }
    return absl::OkStatus();
  }

 private:
  const Construct& ConstructOf(uint32_t region) const {
    return structure_.constructs[regions_.list[region].construct];
  }
  bool IsLoop(uint32_t region) const { return ConstructOf(region).is_loop; }
  bool HasMoved(NodeId id) const { return structure_.of(id).home != Context(); }
  Body& BodyOf(Scope scope) { return sites_[scope.region].bodies[scope.side]; }
  Graph& GraphOf(Scope scope) { return *BodyOf(scope).graph; }

  Scope Around(uint32_t region) const {
    return {regions_.list[region].parent, ConstructOf(region).parent.side};
  }
  Scope HomeOf(NodeId id) const {
    return {regions_.of_node[IndexOf(id)], structure_.of(id).home.side};
  }
  Scope OutputScopeOf(NodeId id) const {
    const Scope home = HomeOf(id);
    return structure_.OutputContext(id) == structure_.of(id).home ? home : Around(home.region);
  }

  Body NewBody(std::string_view name) {
    Graph& graph = model_.AddGraph(Family::kGe, name);
    return {&graph, maker_.Add(graph, "NetOutput", absl::StrCat(name, "_Node_Output"), {}, {})};
  }

  void Open(uint32_t region) {
    const bool is_loop = IsLoop(region);
    const std::string_view type = is_loop ? "While" : "If";
    const std::string name = absl::StrCat(flat_.node(ConstructOf(region).test).name, "/", type);
    Site& site = sites_[region];
    site.owner = maker_.Add(GraphOf(Around(region)), type, name, {}, {});
    site.bodies = {NewBody(absl::StrCat(name, is_loop ? "_cond" : "_else")),
                   NewBody(absl::StrCat(name, is_loop ? "_body" : "_then"))};
  }

  uint32_t OperandNumber(uint32_t region, ValueId value) {
    Site& site = sites_[region];
    const auto [found, is_new] = site.operand_numbers.try_emplace(value, site.operands.size());
    if (is_new) site.operands.push_back(value);
    return found->second;
  }

  NodeId AddArgument(Graph& graph, std::string_view name, const Type* type) {
    const NodeId id = maker_.Add(graph, "Data", name, {ValueId()}, {type});
    graph.SetType(SlotId{id, 0}, type);
    return id;
  }

  ValueId Argument(Scope scope, uint32_t number) {
    Body& body = BodyOf(scope);
    if (body.arguments.size() <= number) body.arguments.resize(number + 1, kNoNode);
    if (body.arguments[number] == kNoNode) {
      body.arguments[number] =
          AddArgument(*body.graph, absl::StrCat(body.graph->header().name, "/input", number),
                      flat_.output(sites_[scope.region].operands[number]).type);
    }
    return {body.arguments[number], 0};
  }

  ValueId ValueIn(Scope scope, ValueId value) {
    const Part part = structure_.of(value.node).part;
    if (part == Part::kVariable || OutputScopeOf(value.node) != scope)
      return Argument(scope, OperandNumber(scope.region, value));
    const ValueId image = images_[IndexOf(value.node)];
    return {image.node, image.index + value.index};
  }

  // Model::CopyNode would copy the subgraphs too.
  NodeId MoveNode(NodeId id, Graph& to) {
    const absl::Span<const Subgraph> subgraphs = flat_.node(id).subgraphs;
    model_.SetSubgraphs(flat_, id, {});
    const NodeId copy = model_.CopyNode(flat_, id, to);
    model_.SetSubgraphs(to, copy, subgraphs);
    return copy;
  }

  void Place(NodeId id) {
    const Part part = structure_.of(id).part;
    const Scope home = HomeOf(id);
    Site& site = sites_[home.region];
    ValueId& image = images_[IndexOf(id)];
    if (part == Part::kOrdinary) image.node = HasMoved(id) ? MoveNode(id, GraphOf(home)) : id;
    if (part == Part::kVariable) OperandNumber(home.region, {id, 0});
    if (part != Part::kJoin) return;
    image = {site.owner, static_cast<uint32_t>(site.join_types.size())};
    site.join_types.push_back(flat_.output({id, 0}).type);
  }

  void PlaceFinal(NodeId id) {
    if (structure_.of(id).part != Part::kFinal) return;
    const uint32_t region = HomeOf(id).region;
    images_[IndexOf(id)] = {sites_[region].owner,
                            OperandNumber(region, flat_.input({id, 0}).source)};
  }

  void Wire(NodeId id) {
    const Part part = structure_.of(id).part;
    const Scope home = HomeOf(id);
    const absl::Span<const Input> inputs = flat_.node(id).inputs;
    const auto add_result = [&](uint32_t side, ValueId value) {
      const Scope scope{home.region, side};
      BodyOf(scope).results.push_back(ValueIn(scope, value));
    };
    if (part == Part::kOrdinary) {
      for (uint32_t i = 0; i < inputs.size(); ++i) {
        const ValueId source = inputs[i].source;
        if (source && (HasMoved(id) || HasMoved(source.node)))
          GraphOf(home).Connect(ValueIn(home, source), {images_[IndexOf(id)].node, i});
      }
    } else if (part == Part::kJoin) {
      for (const uint32_t side : {Context::kFalse, Context::kTrue})
        add_result(side, inputs[side].source);
    } else if (part == Part::kVariable) {
      add_result(Context::kBody, inputs[1].source);
    } else if (part == Part::kTest && IsLoop(home.region)) {
      add_result(Context::kHeader, inputs[0].source);
    }
    for (const NodeId before : flat_.control_inputs(id).ToVector()) Order(before, id);
  }

  void Order(NodeId before, NodeId after) {
    const Scope scope = OutputScopeOf(before);
    Scope inner = HomeOf(after);
    NodeId target = images_[IndexOf(after)].node;
    const bool is_join = structure_.of(after).part == Part::kJoin;
    if (is_join && inner.region == scope.region) target = BodyOf(scope).output;
    for (; inner.region != scope.region; inner = Around(inner.region))
      target = sites_[inner.region].owner;
    // All of a loop's header runs before its body.
    if (inner.side != scope.side) target = BodyOf(scope).output;
    GraphOf(scope).AddControlEdge(images_[IndexOf(before)].node, target);
  }

  ValueId AsCondition(uint32_t region, Graph& graph, ValueId predicate) {
    const Construct& construct = ConstructOf(region);
    if (construct.has_scalar_predicate) return predicate;
    return FirstElement(maker_, graph, predicate, flat_.node(construct.test).name);
  }

  // Gives the body an argument for every operand.
  void FillArguments(Scope scope) {
    for (uint32_t i = 0; i < sites_[scope.region].operands.size(); ++i) Argument(scope, i);
  }

  enum class Results : uint8_t { kBound, kUnbound };

  Subgraph Close(Body& body, int64_t first_input, Results results) {
    Graph& graph = *body.graph;
    for (int64_t i = 0; i < std::ssize(body.arguments); ++i) {
      graph.SetAttribute(body.arguments[i], "index", i);
      graph.SetAttribute(body.arguments[i], kParentIndex, first_input + i);
    }
    graph.header().listed_inputs = body.arguments;
    maker_.SetPorts(graph, body.output, body.results, {});
    for (uint32_t i = 0; results == Results::kBound && i < body.results.size(); ++i) {
      const SlotId slot{body.output, i};
      graph.SetType(slot, maker_.BoundTo(graph.input(slot).type, i));
    }
    return {graph.id()};
  }

  void CloseConditional(uint32_t region) {
    Site& site = sites_[region];
    const Scope around = Around(region);
    Graph& graph = GraphOf(around);
    const ValueId predicate = flat_.input({ConstructOf(region).test, 0}).source;
    Values inputs = {AsCondition(region, graph, ValueIn(around, predicate))};
    for (const ValueId operand : site.operands) inputs.push_back(ValueIn(around, operand));
    maker_.SetPorts(graph, site.owner, inputs, site.join_types);
    FillArguments({region, Context::kFalse});
    FillArguments({region, Context::kTrue});
    model_.SetSubgraphs(graph, site.owner,
                        {Close(site.bodies[Context::kTrue], 1, Results::kBound),
                         Close(site.bodies[Context::kFalse], 1, Results::kBound)});
  }

  absl::Status CloseLoop(uint32_t region) {
    Site& site = sites_[region];
    auto& [header, body] = site.bodies;
    const Scope around = Around(region);
    Graph& graph = GraphOf(around);
    header.results[0] = AsCondition(region, *header.graph, header.results[0]);
    FillArguments({region, Context::kHeader});
    FillArguments({region, Context::kBody});
    Types types = TypesOf(flat_, site.operands);
    Values inputs;  // Empty for the values that the header computes.
    for (uint32_t i = 0; i < site.operands.size(); ++i) {
      const NodeId source = site.operands[i].node;
      const bool is_inner = OutputScopeOf(source).region == region;
      if (is_inner && structure_.of(source).part == Part::kVariable) {
        inputs.push_back(ValueIn(around, flat_.input({source, 0}).source));
        continue;
      }
      inputs.push_back(is_inner ? ValueId() : ValueIn(around, site.operands[i]));
      body.results.push_back({body.arguments[i], 0});
    }
    if (std::ranges::count(inputs, ValueId()) != 0) {
      ABSL_RETURN_IF_ERROR(Rotate(region, inputs, types));
    }
    maker_.SetPorts(graph, site.owner, inputs, types);
    model_.SetSubgraphs(graph, site.owner,
                        {Close(header, 0, Results::kUnbound), Close(body, 0, Results::kBound)});
    return absl::OkStatus();
  }

  // A While's `cond` can hand nothing to its body. So the header becomes a call before the loop and
  // at the end of each pass, and what it gives goes round as further variables. It runs as often.
  absl::Status Rotate(uint32_t region, Values& inputs, Types& types) {
    int headers = 0;
    for (Scope scope = Around(region); scope.region != 0; scope = Around(scope.region))
      headers += IsLoop(scope.region) && scope.side == Context::kHeader ? 1 : 0;
    if (headers > kMostNestedHeaders)
      return ErrorAt(flat_, ConstructOf(region).test, "loops nest too deeply in loops' conditions");

    Site& site = sites_[region];
    auto& [header, body] = site.bodies;
    Body called{header.graph, header.output};
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) {
        called.arguments.push_back(header.arguments[i]);
        continue;
      }
      header.graph->EraseNode(header.arguments[i]);
      called.results.push_back(ValueIn({region, Context::kHeader}, site.operands[i]));
    }
    called.results.push_back(header.results[0]);
    Close(called, 0, Results::kBound);

    inputs.emplace_back();
    types.push_back(maker_.Descriptor(ElementType::kBool));
    const std::string name(called.graph->header().name);
    body.arguments.push_back(AddArgument(*body.graph, name + "/passed", types.back()));
    body.results.emplace_back();
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i]) body.results[i] = {};
    }
    CallHeader(called, model_.CopyGraph(*called.graph), *body.graph, body.output, body.results);
    CallHeader(called, *called.graph, GraphOf(Around(region)), site.owner, inputs);

    header = NewBody(name + "_result");
    for (const Type* type : types) {
      header.arguments.push_back(
          AddArgument(*header.graph, absl::StrCat(name, "/input", header.arguments.size()), type));
    }
    header.results = {{header.arguments.back(), 0}};
    return absl::OkStatus();
  }

  // Calls `callee` on `values`, ahead of `reader`, and fills their gaps with its results.
  void CallHeader(const Body& header, const Graph& callee, Graph& graph, NodeId reader,
                  Values& values) {
    Values arguments = values;
    std::erase(arguments, ValueId());
    const NodeId call = maker_.Add(graph, "PartitionedCall", callee.header().name, arguments,
                                   TypesOf(callee, header.results));
    model_.SetSubgraphs(graph, call, {{callee.id()}});
    MoveControlInputs(graph, reader, call);
    uint32_t output = 0;
    for (ValueId& value : values) {
      if (!value) value = {call, output++};
    }
  }

  Model& model_;
  Graph& flat_;
  const Structure& structure_;
  const Regions& regions_;
  NodeMaker& maker_;
  std::vector<Site> sites_;  // By region.
  Values images_;            // By node: what stands for its first output, in that one's scope.
};

}  // namespace

absl::Status OutlineRegions(Model& model, Graph& graph, const Structure& structure,
                            const Regions& regions, NodeMaker& maker) {
  return Outliner(model, graph, structure, regions, maker).Run();
}

}  // namespace graphport::control_flow
