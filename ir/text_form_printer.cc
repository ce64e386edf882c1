#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"
#include "graphport/ir/names.h"
#include "graphport/ir/text_form.h"

namespace graphport {
namespace {

template <typename List, typename Format>
std::string Join(const List& list, Format format, std::string_view separator = ", ") {
  return absl::StrJoin(list, separator,
                       [&](std::string* out, const auto& item) { *out += format(item); });
}

std::string QuotedText(std::string_view text) {
  return absl::StrCat("\"", absl::CEscape(text), "\"");
}

std::string LabelText(std::string_view label) {
  const bool is_plain =
      !label.empty() && label != "_" && std::ranges::all_of(label, IsPlainLabelCharacter);
  return is_plain ? std::string(label) : QuotedText(label);
}

// The shortest digits that read back the same, and never mistakable for an integer.
template <typename Float>
std::string FloatText(Float value) {
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

std::string DimText(const Dim& dim) {
  if (dim.known()) return absl::StrCat(dim.size);
  return dim.name.empty() ? "?" : LabelText(dim.name);
}

std::string TensorText(const Tensor& tensor) {
  constexpr int64_t kMostShown = 16;
  std::string values = tensor.payload.absent() ? "absent" : "...";
  if (ElementCount(*tensor.type).value_or(INT64_MAX) <= kMostShown) {
    if (const auto ints = ReadInts(tensor)) {
      values = absl::StrJoin(*ints, ", ");
    } else if (const auto numbers = ReadNumbers(tensor)) {
      const bool is_wide = tensor.type->element == ElementType::kFloat64;
      values = Join(*numbers, [&](double number) {
        return is_wide ? FloatText(number) : FloatText(static_cast<float>(number));
      });
    }
  }
  return absl::StrCat(ToText(tensor.type), "(", values, ")");
}

std::string AttributesText(Attributes attributes) {
  if (attributes.empty()) return "";
  const auto format = [](const Attribute* attribute) {
    return absl::StrCat(LabelText(attribute->name), "=", ToText(attribute->value));
  };
  return absl::StrCat(" {", Join(attributes, format), "}");
}

std::string GraphText(const Model& model, const Graph& graph) {
  Arena arena;
  NameSet names(arena);
  std::vector<std::string> labels(graph.id_limit());
  for (const NodeId id : graph.nodes()) {
    labels[IndexOf(id)] = LabelText(names.Fresh(LabelOf(graph, id)));
  }
  const auto input_text = [&](const Input& input) -> std::string {
    if (!input.source) return "_";
    const std::string& label = labels[IndexOf(input.source.node)];
    return input.source.index == 0 ? label : absl::StrCat(label, ":", input.source.index);
  };
  const auto subgraph_text = [&](const Subgraph& subgraph) {
    return LabelText(model.contains(subgraph.id) ? model.graph(subgraph.id).header().name
                                                 : subgraph.missing_name);
  };
  std::string text = absl::StrCat("graph ", LabelText(graph.header().name), " {\n");
  for (const NodeId id : graph.nodes()) {
    const Node& node = graph.node(id);
    const std::string type = absl::StrCat(node.dialect, node.dialect.empty() ? "" : ".", node.type);
    absl::StrAppend(&text, "  ", labels[IndexOf(id)], " = ", LabelText(type), "(",
                    Join(node.inputs, input_text), ")");
    for (const NodeId from : graph.control_inputs(id)) {
      absl::StrAppend(&text, " ^", labels[IndexOf(from)]);
    }
    if (!node.subgraphs.empty()) {
      absl::StrAppend(&text, " <", Join(node.subgraphs, subgraph_text), ">");
    }
    absl::StrAppend(&text, AttributesText(node.attributes), node.outputs.empty() ? "" : " : ",
                    Join(node.outputs, [](const Output& output) { return ToText(output.type); }),
                    "\n");
  }
  return text + "}\n";
}

}  // namespace

bool IsPlainLabelCharacter(char character) {
  return absl::ascii_isalnum(character) ||
         std::string_view("_./-+").find(character) != std::string_view::npos;
}

std::string ToText(const Type* type) {
  if (type == nullptr) return "?";
  switch (type->kind) {
    case TypeKind::kSequence:
      return absl::StrCat("sequence<", ToText(type->contained), ">");
    case TypeKind::kOptional:
      return absl::StrCat("optional<", ToText(type->contained), ">");
    case TypeKind::kMap:
      return absl::StrCat("map<", NameOf(type->element), ", ", ToText(type->contained), ">");
    case TypeKind::kOpaque:
      return "opaque";
    default:
      return absl::StrCat(type->is_tensor() ? "" : "sparse_", NameOf(type->element), "[",
                          type->shape ? Join(*type->shape, DimText, ",") : "*", "]",
                          type->layout.empty() ? "" : "@" + LabelText(type->layout));
  }
}

std::string ToText(const AttributeValue& value) {
  const auto format = absl::Overload{
      [](OpaqueValue) -> std::string { return "opaque"; },
      [](int64_t number) { return absl::StrCat(number); },
      [](float number) { return FloatText(number); },
      [](bool flag) -> std::string { return flag ? "true" : "false"; },
      [](std::string_view text) { return QuotedText(text); },
      [](Blob blob) { return absl::StrCat("bytes(", blob.bytes.size(), ")"); },
      [](ElementType element) { return std::string(NameOf(element)); },
      [](const Type* type) { return ToText(type); },
      [](const Tensor* tensor) { return TensorText(*tensor); },
      [](const SparseTensor* sparse) { return "sparse_" + TensorText(*sparse->values); },
      [](AttributeReference to) { return "@" + LabelText(to.name); },
      [](SubgraphRange range) { return absl::StrCat("<", range.first, ">"); },
      []<typename T>(absl::Span<const T> list) {
        const auto format_item = [](const T& item) { return ToText(AttributeValue(item)); };
        return absl::StrCat("[", Join(list, format_item), "]");
      }};
  return std::visit(format, value);
}

std::string ToText(const Model& model) {
  return Join(model.graphs(), [&](GraphId id) { return GraphText(model, model.graph(id)); }, "");
}

}  // namespace graphport
