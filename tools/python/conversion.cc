// Loading, converting, saving, splitting and verifying.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "absl/status/status_macros.h"
#include "graphport/converters/load_bytes.h"
#include "graphport/tools/pipeline/registry.h"
#include "graphport/tools/python/handles.h"
#include "graphport/tools/python/options.h"
#include "graphport/tools/runtime/verify.h"
#include "graphport/tools/tuning/merge.h"
#include "graphport/tools/tuning/part_files.h"
#include "graphport/tools/tuning/policy_text.h"
#include "graphport/tools/tuning/split_files.h"

namespace graphport::python {
namespace {

using Path = std::filesystem::path;

constexpr auto kFamilies = std::to_array<std::pair<std::string_view, Family>>(
    {{"onnx", Family::kOnnx}, {"ge", Family::kGe}});

// For warnings: what the command line says on standard error.
nb::list NotesOf(const ConvertReport& report) { return ToList(ToNotes(report), ToStr); }

ModelHandle LoadFile(const Path& path, bool allow_missing_weights) {
  return ModelHandle::FromFile(path, {.allow_missing_weights = allow_missing_weights});
}

ModelHandle LoadFromBytes(const nb::bytes& bytes, const Path& path) {
  return ModelHandle(Check(WithoutGil([&] {
    const auto copy = std::make_shared<const std::string>(bytes.c_str(), bytes.size());
    return LoadBytes({*copy, copy}, path);
  })));
}

nb::list ConvertFile(const Path& input, const Path& output, const nb::dict& keywords) {
  const ConvertOptions options = ReadConvertOptions(keywords);
  return NotesOf(Check(WithoutGil([&] { return Convert(input, output, options); })));
}

nb::tuple Transform(const ModelHandle& source, const std::string& family,
                    const nb::dict& keywords) {
  const ConvertOptions options = ReadConvertOptions(keywords);
  const Family target = Choose("family", family, kFamilies);
  Model model = CheckedSnapshot(source);
  const ConvertReport report =
      Check(WithoutGil([&] { return ConvertModel(model, target, options); }));
  return nb::make_tuple(source.Derived(std::move(model)), NotesOf(report));
}

nb::list SaveModel(const ModelHandle& source, const Path& path, const nb::dict& keywords) {
  const ConvertOptions options = ReadConvertOptions(keywords);
  const Format format = options.save.format ? *options.save.format : Check(FormatOfName(path));
  Model model = CheckedSnapshot(source);
  return NotesOf(Check(WithoutGil([&]() -> absl::StatusOr<ConvertReport> {
    ABSL_ASSIGN_OR_RETURN(ConvertReport report, ConvertModel(model, FamilyOf(format), options));
    ABSL_RETURN_IF_ERROR(Save(std::move(model), path, options.save));
    return report;
  })));
}

std::vector<Path> Split(const ModelOrPath& source, const Path& folder, std::optional<size_t> parts,
                        const std::optional<Text>& by, const nb::dict& keywords) {
  if (parts.has_value() == by.has_value() || parts == 0) {
    throw nb::value_error("give either a positive number of parts, or by");
  }
  const tuning::Policy policy =
      parts ? tuning::ByCount(*parts) : Check(tuning::ParsePolicy(by->bytes));
  const SaveOptions options = ReadConvertOptions(keywords).save;
  constexpr tuning::PartForm kForm = tuning::PartForm::kRunnable;
  if (const auto* const path = std::get_if<Path>(&source)) {
    return Check(
        WithoutGil([&] { return tuning::SplitFile(*path, folder, policy, kForm, options); }));
  }
  Model model = CheckedSnapshot(source);
  return Check(WithoutGil(
      [&] { return tuning::SplitModel(std::move(model), folder, policy, kForm, options); }));
}

ModelHandle Merge(const std::vector<Path>& paths) {
  return ModelHandle(Check(WithoutGil([&]() -> absl::StatusOr<Model> {
    ABSL_ASSIGN_OR_RETURN(std::vector<tuning::Part> parts, tuning::LoadParts(paths));
    return tuning::Merge(std::move(parts));
  })));
}

runtime::LabelledModel Labelled(const ModelOrPath& source, const char* label) {
  const auto* const path = std::get_if<Path>(&source);
  return {path != nullptr ? path->native() : label, CheckedSnapshot(source)};
}

nb::tuple VerifyModels(const ModelOrPath& a, const ModelOrPath& b, nb::handle input_shapes,
                       uint64_t seed, std::optional<double> rtol, std::optional<double> atol) {
  const runtime::VerifyOptions options{
      .input_shapes = ReadInputShapes(input_shapes), .seed = seed, .tolerance = {rtol, atol}};
  runtime::LabelledModel reference = Labelled(a, "a");
  runtime::LabelledModel other = Labelled(b, "b");
  const runtime::VerifyReport report = Check(
      WithoutGil([&] { return runtime::Verify(std::move(reference), std::move(other), options); }));
  return Report{report.matches(), ToText(report), ToJson(report)}.ToTuple();
}

nb::dict Passes() {
  nb::dict summaries;
  for (const Pass& pass : AllPasses()) summaries[ToStr(pass.name)] = ToStr(pass.summary);
  return summaries;
}

}  // namespace

void BindConversion(nb::module_& module) {
  const auto optional = nb::arg().none();
  module.def("load", LoadFile);
  module.def("load_bytes", LoadFromBytes);
  module.def("convert", ConvertFile);
  module.def("transform", Transform);
  module.def("save", SaveModel);
  module.def("split", Split, nb::arg(), nb::arg(), optional, optional, nb::arg());
  module.def("merge", Merge);
  module.def("verify", VerifyModels, nb::arg(), nb::arg(), optional, nb::arg(), optional, optional);
  module.def("passes", Passes);
}

}  // namespace graphport::python
