#include "graphport/tools/python/options.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "graphport/converters/ops/input_shapes.h"

namespace graphport::python {
namespace {

constexpr auto kModes =
    std::to_array<std::pair<std::string_view, TranslateMode>>({{"all", TranslateMode::kAll},
                                                               {"known", TranslateMode::kKnown},
                                                               {"none", TranslateMode::kNone}});
constexpr auto kPlacements = std::to_array<std::pair<std::string_view, WeightPlacement>>(
    {{"auto", WeightPlacement::kAuto},
     {"inline", WeightPlacement::kInline},
     {"external", WeightPlacement::kExternal},
     {"strip", WeightPlacement::kAuto}});

nb::dict ReadMapping(nb::handle value, std::string_view expected) {
  const nb::object dict = nb::module_::import_("builtins").attr("dict");
  return Read<nb::dict>(nb::hasattr(value, "keys") ? dict(value) : nb::borrow(value), expected);
}

bool ReadOption(const std::string& name, nb::handle value, ConvertOptions& options) {
  if (name == "to") {
    options.save.format = Choose(name, ReadString(value), kFormatNames);
  } else if (name == "translate") {
    options.translate.mode = Choose(name, ReadString(value), kModes);
  } else if (name == "weights") {
    options.save.weights = Choose(name, ReadString(value), kPlacements);
    options.strip_weights = ReadString(value) == "strip";
  } else if (name == "passes") {
    options.passes = ReadStrings(value);
  } else if (name == "groups") {
    for (const auto [group, pattern] : Read<nb::dict>(value, "a dict of names and patterns")) {
      options.groups.push_back(absl::StrCat(ReadString(group), "=", ReadString(pattern)));
    }
  } else if (name == "input_shapes") {
    options.translate.input_shapes = ReadInputShapes(value);
  } else if (name == "opset") {
    options.translate.opset = Read<int>(value, "an int");
  } else if (name == "dump_passes") {
    options.dump_folder = Read<std::filesystem::path>(value, "a path");
  } else {
    return false;
  }
  return true;
}

}  // namespace

void RefuseChoice(std::string_view option, std::string_view word, std::string_view choices) {
  throw nb::value_error(
      absl::StrCat(option, " is one of ", choices, ", not ", Quote(word)).c_str());
}

ConvertOptions ReadConvertOptions(const nb::dict& keywords) {
  ConvertOptions options;
  ReadKeywords(keywords, [&](const std::string& name, nb::handle value) {
    return ReadOption(name, value, options);
  });
  return options;
}

std::vector<InputShape> ReadInputShapes(nb::handle shapes) {
  if (shapes.is_none()) return {};
  if (nb::isinstance<nb::str>(shapes)) return Check(ParseInputShapes(ReadString(shapes)));
  std::vector<InputShape> read;
  for (const auto [name, sizes] : ReadMapping(shapes, "a dict of names and shapes")) {
    InputShape& shape = read.emplace_back(ReadString(name));
    for (const auto size : Read<std::vector<std::optional<int64_t>>>(sizes, "a list of sizes")) {
      shape.sizes.push_back(std::max(size.value_or(Dim::kUnknown), Dim::kUnknown));
    }
  }
  return read;
}

std::vector<std::string> ReadStrings(nb::handle strings) {
  if (nb::isinstance<nb::str>(strings)) return {ReadString(strings)};
  std::vector<std::string> read;
  for (const nb::handle item : strings) read.push_back(ReadString(item));
  return read;
}

}  // namespace graphport::python
