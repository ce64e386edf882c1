#include "graphport/tools/inspect/view/captions.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/extract_types.h"
#include "graphport/tools/inspect/selection.h"

namespace graphport::view {
namespace {

const Tensor* TensorOf(const Node& node) {
  const Tensor* const tensor = ConstantOf(node);
  return tensor != nullptr ? tensor : node.attributes.Get<const Tensor*>(kValue).value_or(nullptr);
}

// PyTorch's exporter lists the modules around a node, and then the node: "['', 'a', 'a.b', 'add']".
std::string_view ModuleOf(const Node& node) {
  constexpr uint32_t kKey = 1;
  constexpr uint32_t kText = 2;
  constexpr std::string_view kBetween = "', '";
  for (const wire::Field& entry : wire::Fields(node.family() == Family::kOnnx ? node.rest : "")) {
    if (entry.number != onnx_io::NodeField::kMetadata ||
        wire::FindField(entry.bytes, kKey).bytes != "pkg.torch.onnx.name_scopes") {
      continue;
    }
    std::string_view list = wire::FindField(entry.bytes, kText).bytes;
    list = list.substr(0, list.rfind(kBetween));
    const size_t start = list.rfind(kBetween);
    if (start != std::string_view::npos) return list.substr(start + kBetween.size());
  }
  return "";
}

// Nothing unless it is a scalar or a short list of integers.
std::string FewValues(const Tensor& tensor) {
  constexpr int64_t kMostValues = 6;
  const Type& type = *tensor.type;
  const int64_t count = ElementCount(type).value_or(INT64_MAX);
  if (count > (IsInteger(type.element) ? kMostValues : 1) || type.shape->size() > 1 ||
      !CheckPayload(tensor).ok()) {
    return "";
  }
  std::string values;
  if (const auto ints = ReadInts(tensor)) {
    values = absl::StrJoin(*ints, ", ");
  } else if (const auto numbers = ReadNumbers(tensor)) {
    values = absl::StrJoin(*numbers, ", ");
  } else {
    return "";
  }
  return type.shape->empty() ? values : absl::StrCat("[", values, "]");
}

}  // namespace

Box BoxFor(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  Box box{.kind = IsGraphEntry(node) || IsGraphExit(node) ? BoxKind::kTerminal : BoxKind::kOperator,
          .title = std::string(OperatorType(node)),
          .name = LabelOf(graph, id),
          .module = ModuleOf(node),
          .node = &node};
  if (const Tensor* const tensor = HoldsConstant(node) ? TensorOf(node) : nullptr) {
    if (std::string values = FewValues(*tensor); !values.empty()) box.details = {std::move(values)};
  }
  for (const Subgraph& subgraph : node.subgraphs) {
    if (!subgraph.missing_name.empty())
      box.details.push_back(absl::StrCat("not in this file: ", subgraph.missing_name));
  }
  return box;
}

std::string DescribeConstant(const Graph& graph, NodeId id) {
  const Node& node = graph.node(id);
  const Tensor* const tensor = TensorOf(node);
  if (const std::string values = tensor != nullptr ? FewValues(*tensor) : ""; !values.empty())
    return "const " + values;
  const Type* const type =
      tensor != nullptr ? tensor->type : ShownType(node, node.outputs[0].type, nullptr);
  // The end of a weight's name says most, as in "encoder.0.bias".
  constexpr size_t kLongestName = 16;
  std::string name = LabelOf(graph, id);
  if (name.size() > kLongestName) name.erase(0, name.find_last_of("/.") + 1);
  if (name.empty() || name.size() > kLongestName) name = "const";
  return type == nullptr ? name : absl::StrCat(name, ": ", DescribeType(*type));
}

void DescribeChange(const NodeDiff& change, std::vector<std::string>& lines) {
  for (const DiffNode& source : change.before) {
    if (change.status == DiffStatus::kFused)
      lines.push_back(absl::StrCat("from ", source.type, " ", source.name));
  }
  for (const Change& entry : change.changes) {
    const bool has_values = entry.before || entry.after;
    lines.push_back(has_values ? absl::StrCat(entry.subject, ": ", entry.before.value_or("none"),
                                              " → ", entry.after.value_or("none"))
                               : entry.subject);
  }
}

const Type* ShownType(const Node& producer, const Type* given, const Type* expected) {
  if (producer.family() != Family::kGe) return given != nullptr ? given : expected;
  if (!MayBeUnset(given)) return given;
  if (!MayBeUnset(expected)) return expected;
  // GE's default is float32, so someone has set this one.
  return given != nullptr && given->element != ElementType::kFloat32 ? given : nullptr;
}

std::string DescribeType(const Type& type) {
  if (!type.is_tensor()) return ToText(&type);
  std::string text(NameOf(type.element));
  const auto add_dim = [](std::string* out, const Dim& dim) {
    absl::StrAppend(out, dim.known() ? absl::StrCat(dim.size) : std::string(dim.name));
    if (!dim.known() && dim.name.empty()) out->push_back('?');
  };
  if (!type.shape) return text + ", any rank";
  if (!type.shape->empty()) absl::StrAppend(&text, " ", absl::StrJoin(*type.shape, "×", add_dim));
  if (type.shape->size() >= 4 && !type.layout.empty() && type.layout != "ND")
    absl::StrAppend(&text, " ", type.layout);
  return text;
}

std::vector<std::string> DescribeNode(const Box& box) {
  constexpr size_t kMostLines = 24;
  std::vector<std::string> lines = {box.name};
  lines.insert(lines.end(), box.problems.begin(), box.problems.end());
  lines.insert(lines.end(), box.details.begin(), box.details.end());
  for (const Attribute* attribute : box.node != nullptr ? box.node->attributes : Attributes()) {
    if (lines.size() < kMostLines && !attribute->name.starts_with('_') &&
        !HasOwnObjects(*attribute))
      lines.push_back(absl::StrCat(attribute->name, " = ", ToText(attribute->value)));
  }
  lines.resize(std::min(lines.size(), kMostLines));
  return lines;
}

}  // namespace graphport::view
