// The classes Model, Graph, Node and Value. graphport/_core.pyi documents them.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/order.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/python/attributes.h"
#include "graphport/tools/python/edits.h"

namespace graphport::python {
namespace {

using namespace nb::literals;  // NOLINT(google-build-using-namespace)

constexpr auto kRoleNames =
    std::to_array<std::string_view>({"operator", "input", "capture", "constant", "output"});

// Two handles are equal if they stand for the same thing.
template <typename Handle, typename Hash>
nb::class_<Handle> HandleClass(nb::module_& module, const char* name, Hash hash) {
  const auto equals = [](const Handle& self, nb::handle other) {
    return nb::isinstance<Handle>(other) && nb::cast<const Handle&>(other) == self;
  };
  return nb::class_<Handle>(module, name)
      .def("__eq__", equals, "other"_a.none())
      .def("__hash__", hash);
}

// A stale handle can still be shown, as in a traceback.
template <typename Describe>
nb::object Repr(std::string_view kind, Describe describe) {
  try {
    return ToStr(absl::StrCat("<", kind, " ", describe(), ">"));
  } catch (const StaleHandle&) {
    return ToStr(absl::StrCat("<removed ", kind, ">"));
  } catch (const Error&) {
    return ToStr(absl::StrCat("<unreadable ", kind, ">"));
  }
}

template <typename Ids>
nb::list Nodes(const GraphHandle& graph, const Ids& ids) {
  return ToList(ids, [&](NodeId id) { return NodeHandle{graph, id}; });
}

OptionalValue ValueOf(const GraphHandle& graph, ValueId id) {
  return id ? OptionalValue({{graph, id.node}, id.index}) : std::nullopt;
}

nb::list Sources(const GraphHandle& graph, absl::Span<const Input> inputs) {
  return ToList(inputs, [&](const Input& input) { return ValueOf(graph, input.source); });
}

std::string NameOf(const Graph& graph, ValueId value) {
  const Node& node = graph.node(value.node);
  return node.family() == Family::kGe ? absl::StrCat(node.name, ":", value.index)
                                      : std::string(graph.output(value).name);
}

NodeHandle FindNode(const GraphHandle& self, const Text& name) {
  for (const NodeId id : self.graph().nodes()) {
    if (self.graph().node(id).name == name.bytes) return {self, id};
  }
  throw nb::key_error(Quote(name.bytes).c_str());
}

ValueHandle FindValue(const GraphHandle& self, const Text& name) {
  const Graph& graph = self.graph();
  for (const NodeId id : graph.nodes()) {
    for (uint32_t i = 0; i < graph.node(id).outputs.size(); ++i) {
      if (NameOf(graph, {id, i}) == name.bytes) return {{self, id}, i};
    }
  }
  throw nb::key_error(Quote(name.bytes).c_str());
}

void BindModel(nb::module_& module) {
  using Self = const ModelHandle&;
  const auto copy = [](Self self) { return self.Derived(self.model()); };
  HandleClass<ModelHandle>(module, "Model", [](Self self) { return self.Hash(); })
      .def_prop_ro("family",
                   [](Self self) { return self.model().family() == Family::kGe ? "ge" : "onnx"; })
      .def_prop_ro("graph", [](Self self) { return GraphHandle{self, self.model().root().id()}; })
      .def_prop_ro("graphs",
                   [](Self self) {
                     return ToList(self.model().graphs(),
                                   [&](GraphId id) { return GraphHandle{self, id}; });
                   })
      .def_prop_ro("opsets",
                   [](Self self) {
                     nb::dict versions;
                     for (const Opset& opset : self.model().root().header().opsets) {
                       versions[ToStr(opset.domain)] = opset.version;
                     }
                     return versions;
                   })
      .def("copy", copy)
      .def("__copy__", copy)
      .def("__deepcopy__", [copy](Self self, nb::handle /*memo*/) { return copy(self); })
      .def("__str__", [](Self self) { return ToStr(ToText(self.model())); })
      .def("__repr__", [](Self self) {
        return Repr("Model", [&] {
          return absl::StrCat(NameOf(self.model().family()), ", ", self.model().root().node_count(),
                              " nodes");
        });
      });
}

void BindGraph(nb::module_& module) {
  using Self = const GraphHandle&;
  HandleClass<GraphHandle>(module, "Graph", [](Self self) { return IndexOf(self.id); })
      .def_prop_ro("name", [](Self self) { return ToStr(self.graph().header().name); })
      .def_prop_ro("owner",
                   [](Self self) -> std::optional<NodeHandle> {
                     const Graph& graph = self.graph();
                     if (graph.owner_graph() == kNoGraph) return std::nullopt;
                     return NodeHandle{{self.owner, graph.owner_graph()}, graph.owner_node()};
                   })
      .def_prop_ro("nodes", [](Self self) { return Nodes(self, self.graph().nodes()); })
      .def_prop_ro("inputs",
                   [](Self self) {
                     std::vector<NodeId> inputs = InputsOf(self.graph());
                     std::erase_if(
                         inputs, [&](NodeId id) { return self.graph().node(id).outputs.empty(); });
                     return ToList(inputs, [&](NodeId id) { return ValueOf(self, {id, 0}); });
                   })
      .def_prop_rw(
          "outputs",
          [](Self self) {
            return ToList(ResultsOf(self.graph()), [&](ValueId id) { return ValueOf(self, id); });
          },
          SetOutputs)
      .def("node", FindNode, "name"_a)
      .def("value", FindValue, "name"_a)
      .def("add_node", AddNode, "op_type"_a, "inputs"_a, "attributes"_a = nb::none(), nb::kw_only(),
           "name"_a = "", "outputs"_a = 1, "domain"_a = nb::none())
      .def("add_constant", AddConstant, "array"_a, "name"_a = "")
      .def("add_input", AddInput, "name"_a, "type"_a)
      .def("remove", RemoveNode, "node"_a)
      .def("sort", [](Self self) { Check(Sort(self.graph())); })
      .def("__repr__", [](Self self) {
        return Repr("Graph", [&] { return Quote(self.graph().header().name); });
      });
}

void BindNode(nb::module_& module) {
  using Self = const NodeHandle&;
  HandleClass<NodeHandle>(module, "Node", [](Self self) { return IndexOf(self.id); })
      .def_prop_ro("graph", [](Self self) { return self.owner; })
      .def_prop_rw(
          "name", [](Self self) { return ToStr(self.node().name); }, RenameNode)
      .def_prop_ro("op_type", [](Self self) { return ToStr(self.node().type); })
      .def_prop_ro("domain", [](Self self) { return ToStr(self.node().dialect); })
      .def_prop_ro("role",
                   [](Self self) { return kRoleNames[static_cast<size_t>(self.node().role)]; })
      .def_prop_ro("inputs",
                   [](Self self) {
                     return Sources(self.owner,
                                    self.node().inputs.first(self.node().operand_count()));
                   })
      .def_prop_ro("captures",
                   [](Self self) {
                     return Sources(self.owner, self.node().inputs.last(self.node().capture_count));
                   })
      .def_prop_ro("outputs",
                   [](Self self) {
                     nb::list values;
                     for (uint32_t i = 0; i < self.node().outputs.size(); ++i) {
                       values.append(ValueHandle{self, i});
                     }
                     return values;
                   })
      .def_prop_ro(
          "control_inputs",
          [](Self self) { return Nodes(self.owner, self.graph().control_inputs(self.id)); })
      .def_prop_ro(
          "control_outputs",
          [](Self self) { return Nodes(self.owner, self.graph().control_outputs(self.id)); })
      .def_prop_ro("subgraphs",
                   [](Self self) {
                     return ToList(self.node().subgraphs, [&](const Subgraph& subgraph) {
                       return subgraph.id == kNoGraph
                                  ? std::nullopt
                                  : std::optional(GraphHandle{self.owner.owner, subgraph.id});
                     });
                   })
      .def_prop_ro("attributes", AttributesOf)
      .def("set_input", SetInput, "index"_a, "value"_a.none())
      .def("set_attribute", SetAttribute, "name"_a, "value"_a)
      .def("remove_attribute", RemoveAttribute, "name"_a)
      .def("add_control_input", AddControlInput, "node"_a)
      .def("remove_control_input", RemoveControlInput, "node"_a)
      .def("__repr__", [](Self self) {
        return Repr("Node", [&] {
          return absl::StrCat(Quote(LabelOf(self.graph(), self.id)), " ", self.node().type);
        });
      });
}

void BindValue(nb::module_& module) {
  using Self = const ValueHandle&;
  HandleClass<ValueHandle>(module, "Value", [](Self self) { return absl::HashOf(self.id()); })
      .def_prop_ro("node", [](Self self) { return self.owner; })
      .def_ro("index", &ValueHandle::index)
      .def_prop_rw(
          "name", [](Self self) { return ToStr(NameOf(self.graph(), self.id())); }, RenameValue)
      .def_prop_rw(
          "type", [](Self self) { return ToPython(self.output().type); }, SetType)
      .def_prop_rw(
          "array",
          [](Self self) { return ToArray(TensorOf(self.owner.node()), self.owner.owner.owner); },
          SetArray)
      .def_prop_ro("uses",
                   [](Self self) {
                     return ToList(self.graph().uses(self.id()), [&](SlotId use) {
                       return nb::make_tuple(NodeHandle{self.owner.owner, use.node}, use.index);
                     });
                   })
      .def("replace_uses", ReplaceUses, "replacement"_a)
      .def("__repr__", [](Self self) {
        return Repr("Value", [&] {
          const Type* const type = self.output().type;
          return absl::StrCat(Quote(NameOf(self.graph(), self.id())), " ", ToText(type));
        });
      });
}

}  // namespace

void BindGraphs(nb::module_& module) {
  BindModel(module);
  BindGraph(module);
  BindNode(module);
  BindValue(module);
}

}  // namespace graphport::python
