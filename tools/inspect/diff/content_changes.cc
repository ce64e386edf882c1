#include "graphport/tools/inspect/diff/content_changes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/diff/weight_changes.h"

namespace graphport::diffing {
namespace {

Text ValueText(const Attribute* attribute, const Digester& digester) {
  if (attribute == nullptr) return std::nullopt;
  if (attribute->As<OpaqueValue>()) return digester.OpaqueText(*attribute);
  if (const auto blob = attribute->As<Blob>()) return "bytes " + BytesText(blob->bytes);
  return ToText(attribute->value);
}

Text TypeText(const Type* type) { return type != nullptr ? Text(ToText(type)) : std::nullopt; }

std::string ShapeText(const Type& type) {
  const Type bare{.shape = type.shape};
  const std::string text = ToText(&bare);
  return text.substr(text.find('['));
}

Text LayoutText(const Type& type) {
  return type.layout.empty() ? std::nullopt : Text(Shown(type.layout));
}

std::string OperatorText(const Node& node) {
  const bool is_plain = node.dialect.empty() || node.family() == Family::kGe;
  return Shown(absl::StrCat(is_plain ? "" : node.dialect, is_plain ? "" : ".", node.type));
}

bool HoldsTensors(const Attribute* attribute) {
  return attribute != nullptr && HasOwnObjects(*attribute) && !attribute->As<SubgraphRange>();
}

std::vector<const Attribute*> CountedAttributes(const Node& node, const Digester& digester) {
  std::vector<const Attribute*> list(node.attributes.begin(), node.attributes.end());
  std::erase_if(list, [&](const Attribute* one) { return digester.IsRedundant(node, *one); });
  return list;
}

}  // namespace

std::string Shown(std::string_view name) { return absl::Utf8SafeCEscape(name); }

void ContentChanges::Add(ChangeKind kind, std::string_view subject, Text before, Text after,
                         std::string detail) {
  changes_.push_back({kind, std::string(absl::StripSuffix(subject, " ")), std::move(before),
                      std::move(after), std::move(detail)});
}

void ContentChanges::AddIfDifferent(ChangeKind kind, std::string_view subject, Text before,
                                    Text after) {
  if (before != after) Add(kind, subject, std::move(before), std::move(after));
}

void ContentChanges::CompareNodes(const Node& a, const Node& b) {
  const size_t count = changes_.size();
  if (a.type != b.type || a.dialect != b.dialect) {
    Add(ChangeKind::kOperator, "operator", OperatorText(a), OperatorText(b),
        a.family() == b.family() ? "" : "of the other family");
  }
  CompareAttributes("", Attributes(CountedAttributes(a, a_)), Attributes(CountedAttributes(b, b_)));
  for (size_t i = 0; i < std::max(a.operand_count(), b.operand_count()); ++i) {
    CompareTypes(absl::StrCat("input ", i, " "), a_.OperandType(a, i), b_.OperandType(b, i));
  }
  AddIfDifferent(ChangeKind::kStructure, "number of outputs", absl::StrCat(a.outputs.size()),
                 absl::StrCat(b.outputs.size()));
  for (size_t i = 0; i < std::min(a.outputs.size(), b.outputs.size()); ++i) {
    CompareTypes(absl::StrCat("output ", i, " "), a.outputs[i].type, b.outputs[i].type);
  }
  CompareFields("", a_.Fields({a.rest, a.family()}, Message::kNode),
                b_.Fields({b.rest, b.family()}, Message::kNode));
  // The digests have the last word.
  if (changes_.size() == count)
    Add(ChangeKind::kAttribute, "node", OperatorText(a), OperatorText(b), "the content differs");
}

void ContentChanges::CompareAttributes(std::string_view prefix, Attributes a, Attributes b) {
  std::map<std::string_view, std::pair<const Attribute*, const Attribute*>> by_name;
  for (const Attribute* one : a) {
    if (a_.Of(*one) != 0) by_name[one->name].first = one;
  }
  for (const Attribute* one : b) {
    if (b_.Of(*one) != 0) by_name[one->name].second = one;
  }
  for (const auto& [name, both] : by_name) {
    const auto [before, after] = both;
    if (before != nullptr && after != nullptr && a_.Of(*before) == b_.Of(*after)) continue;
    const bool is_value = (name == kValue || name == kFileValue) && prefix.empty() &&
                          (HoldsTensors(before) || HoldsTensors(after));
    CompareValues(is_value ? "weights" : absl::StrCat(prefix, "attribute ", Shown(name)), before,
                  after);
  }
}

void ContentChanges::CompareValues(std::string_view subject, const Attribute* a,
                                   const Attribute* b) {
  const size_t count = changes_.size();
  const bool is_one_kind = a != nullptr && b != nullptr && a->value.index() == b->value.index();
  if (is_one_kind) {
    const std::string prefix = absl::StrCat(subject, " ");
    if (const auto tensor = a->As<const Tensor*>())
      CompareTensors(subject, **tensor, *std::get<const Tensor*>(b->value));
    if (const auto type = a->As<const Type*>())
      CompareTypes(prefix, *type, std::get<const Type*>(b->value));
  }
  if (changes_.size() != count) return;
  Text before = ValueText(a, a_);
  Text after = ValueText(b, b_);
  std::string detail;
  if (before == after) detail = is_one_kind ? "the content differs" : "of another kind";
  Add(HoldsTensors(a) || HoldsTensors(b) ? ChangeKind::kWeights : ChangeKind::kAttribute, subject,
      std::move(before), std::move(after), std::move(detail));
}

void ContentChanges::CompareTensors(std::string_view subject, const Tensor& a, const Tensor& b) {
  const std::string prefix = absl::StrCat(subject, " ");
  CompareTypes(prefix, a.type, b.type);
  if (PayloadDigest(a) != PayloadDigest(b)) {
    Add(ChangeKind::kWeights, subject, ToText(AttributeValue(&a)), ToText(AttributeValue(&b)),
        DescribeWeightChange(a, b));
  }
  CompareFields(prefix, a_.Fields(a.rest, Message::kTensor), b_.Fields(b.rest, Message::kTensor));
}

void ContentChanges::CompareTypes(std::string_view prefix, const Type* a, const Type* b) {
  if (a_.Of(a) == b_.Of(b)) return;
  const auto subject = [&](std::string_view part) { return absl::StrCat(prefix, part); };
  if (a == nullptr || b == nullptr || a->kind != b->kind || a->contained != b->contained) {
    Add(ChangeKind::kType, subject("type"), TypeText(a), TypeText(b));
    return;
  }
  if (a->element != b->element) {
    Add(ChangeKind::kType, subject("type"), std::string(NameOf(a->element)),
        std::string(NameOf(b->element)));
  }
  if (a->shape != b->shape) Add(ChangeKind::kShape, subject("shape"), ShapeText(*a), ShapeText(*b));
  AddIfDifferent(ChangeKind::kLayout, subject("layout"), LayoutText(*a), LayoutText(*b));
  CompareAttributes(prefix, a->attributes, b->attributes);
  CompareFields(prefix, a_.Fields(*a), b_.Fields(*b));
}

void ContentChanges::CompareFields(std::string_view prefix, const std::vector<FieldText>& a,
                                   const std::vector<FieldText>& b) {
  std::map<std::string_view, std::pair<Text, Text>> by_name;
  // An unknown field may come several times.
  const auto append = [](Text& text, std::string_view more) {
    if (!text) text.emplace();
    *text += more;
  };
  for (const FieldText& field : a) append(by_name[field.name].first, field.text);
  for (const FieldText& field : b) append(by_name[field.name].second, field.text);
  for (auto& [name, both] : by_name) {
    AddIfDifferent(PlansMemory(name) ? ChangeKind::kMemory : ChangeKind::kAttribute,
                   absl::StrCat(prefix, name), std::move(both.first), std::move(both.second));
  }
}

}  // namespace graphport::diffing
