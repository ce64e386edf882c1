// The commands that answer questions about a model.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/variant.h>

#include <array>

#include "graphport/tools/inspect/check.h"
#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/diff/trace.h"
#include "graphport/tools/inspect/extract.h"
#include "graphport/tools/inspect/find.h"
#include "graphport/tools/inspect/info.h"
#include "graphport/tools/python/handles.h"
#include "graphport/tools/python/options.h"

namespace graphport::python {
namespace {

using Path = std::filesystem::path;

constexpr auto kDirections =
    std::to_array<std::pair<std::string_view, Direction>>({{"both", Direction::kBoth},
                                                           {"forward", Direction::kForward},
                                                           {"backward", Direction::kBackward}});

template <typename Answer>
Report ReportOf(const Answer& answer, bool ok = true) {
  return {ok, ToText(answer), ToJson(answer)};
}

// `ask` takes a model, or a path, which the library then loads leniently.
template <typename Ask>
nb::tuple Inspect(const ModelOrPath& source, Ask ask) {
  if (const auto* const path = std::get_if<Path>(&source)) {
    return WithoutGil([&] { return ask(*path); }).ToTuple();
  }
  const Model model = Snapshot(source);
  return WithoutGil([&] { return ask(model); }).ToTuple();
}

nb::tuple Info(const ModelOrPath& source) {
  return Inspect(source,
                 [](const auto& model) { return ReportOf(Check<ModelInfo>(InfoOf(model))); });
}

nb::tuple FindFaults(const ModelOrPath& source) {
  return Inspect(source, [](const auto& model) {
    const auto report = Check<CheckReport>(CheckModel(model));
    return ReportOf(report, report.faults.empty());
  });
}

nb::tuple Find(const ModelOrPath& source, const nb::dict& filters) {
  FindOptions options;
  NodeFilter& filter = options.filter;
  filter.names = ReadStrings(filters["name"]);
  filter.types = ReadStrings(filters["type"]);
  filter.attributes = ReadStrings(filters["attribute"]);
  filter.dtype = ReadString(filters["dtype"]);
  filter.layout = ReadString(filters["layout"]);
  if (!filters["shape"].is_none()) filter.shape = ReadString(filters["shape"]);
  if (!filters["stream"].is_none()) filter.stream = Read<int64_t>(filters["stream"], "an int");
  return Inspect(source,
                 [&](const auto& model) { return ReportOf(Check(FindNodes(model, options))); });
}

nb::tuple Compare(const ModelOrPath& a, const ModelOrPath& b, bool all) {
  const auto answer = [](const DiffReport& report) { return ReportOf(report, report.same()); };
  if (std::holds_alternative<Path>(a) && std::holds_alternative<Path>(b)) {
    return WithoutGil([&] {
             return answer(Check(DiffFiles(std::get<Path>(a), std::get<Path>(b), {.all = all})));
           })
        .ToTuple();
  }
  const Model before = CheckedSnapshot(a);
  const Model after = CheckedSnapshot(b);
  return WithoutGil([&] { return answer(Diff(before, after, {.all = all})); }).ToTuple();
}

nb::tuple TraceStages(const Path& folder, const Text& node, bool all) {
  const TraceOptions options{.node = node.bytes, .diff = {.all = all}};
  return WithoutGil([&] { return ReportOf(Check(Trace(folder, options))); }).ToTuple();
}

Selection ReadSelection(const nb::dict& keywords) {
  constexpr auto kLists =
      std::to_array<std::pair<std::string_view, std::vector<std::string> Selection::*>>(
          {{"inputs", &Selection::inputs},
           {"outputs", &Selection::outputs},
           {"start", &Selection::starts},
           {"end", &Selection::ends},
           {"around", &Selection::around},
           {"stop", &Selection::stop_names},
           {"stop_type", &Selection::stop_types}});
  Selection selection;
  ReadKeywords(keywords, [&](const std::string& name, nb::handle value) {
    const auto* const list =
        std::ranges::find(kLists, name, [](const auto& row) { return row.first; });
    if (list != kLists.end()) {
      selection.*list->second = ReadStrings(value);
    } else if (name == "graph") {
      selection.graph = ReadString(value);
    } else if (name == "depth") {
      selection.depth = Read<size_t>(value, "a number of steps");
    } else if (name == "direction") {
      selection.direction = Choose(name, ReadString(value), kDirections);
    } else {
      return false;
    }
    return true;
  });
  return selection;
}

nb::tuple ExtractPart(const ModelOrPath& source, const nb::dict& keywords, nb::handle input_shapes,
                      nb::handle types) {
  const Selection selection = ReadSelection(keywords);
  ExtractReport report;
  const ExtractOptions options{ReadStrings(types), ReadInputShapes(input_shapes), &report};
  const auto* const path = std::get_if<Path>(&source);
  const ModelHandle whole =
      path != nullptr ? ModelHandle::FromFile(*path) : std::get<ModelHandle>(source);
  const Model model = path != nullptr ? std::move(whole.model()) : CheckedSnapshot(whole);
  ModelHandle part =
      whole.Derived(Check(WithoutGil([&] { return Extract(model, selection, options); })));
  for (const ExtractedTensor& input : report.inputs) {
    if (input.is_added)
      report.notes.push_back("the part also needs the input " + Quote(input.name));
  }
  return nb::make_tuple(std::move(part), ToList(report.notes, ToStr));
}

}  // namespace

void BindInspection(nb::module_& module) {
  module.def("info", Info);
  module.def("check", FindFaults);
  module.def("find", Find);
  module.def("diff", Compare);
  module.def("trace", TraceStages);
  module.def("extract", ExtractPart, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace graphport::python
