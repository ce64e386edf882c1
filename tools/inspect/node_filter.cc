#include "graphport/tools/inspect/node_filter.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "graphport/converters/ops/ge_descriptors.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/inspect/wording.h"

namespace graphport {
namespace {

using Words = std::vector<std::string>;

// "1,2" or "[1, 2]".
Words SplitList(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) return {};
  Words words = absl::StrSplit(text, ',');
  for (std::string& word : words) absl::StripAsciiWhitespace(&word);
  return words;
}

absl::StatusOr<NodeMatcher> NameMatcher(const Words& names) {
  RE2::Options options(RE2::Latin1);  // Names are bytes.
  options.set_log_errors(false);
  std::vector<std::shared_ptr<const RE2>> patterns;
  patterns.reserve(names.size());
  for (const std::string& name : names) {
    const RE2& pattern = *patterns.emplace_back(std::make_shared<const RE2>(name, options));
    if (!pattern.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          Quote(name), " is not a regular expression: ", wording::Printable(pattern.error())));
    }
  }
  const auto matches = [patterns](std::string_view name) {
    return !name.empty() && std::ranges::any_of(patterns, [&](const auto& pattern) {
      return name == pattern->pattern() || RE2::PartialMatch(name, *pattern);
    });
  };
  return [matches](const Node& node) {
    return matches(node.name) || std::ranges::any_of(node.outputs, matches, &Output::name);
  };
}

bool IsSpelled(const AttributeValue& value, std::string_view text, const Words& items);

template <typename List>
bool IsSpelledList(const List& list, const Words& items) {
  return std::ranges::equal(list, items, [](const auto& item, const std::string& word) {
    return IsSpelled(AttributeValue(item), word, {});
  });
}

bool IsSpelledTensor(const Tensor& tensor, const Words& items) {
  if (ElementCount(*tensor.type) != std::ssize(items) || !CheckPayload(tensor).ok()) return false;
  if (const auto ints = ReadInts(tensor)) return IsSpelledList(*ints, items);
  const auto numbers = ReadNumbers(tensor);
  return numbers && IsSpelledList(std::vector<float>(numbers->begin(), numbers->end()), items);
}

// `items` is `text` as a list.
bool IsSpelled(const AttributeValue& value, std::string_view text, const Words& items) {
  const auto is_spelled =
      absl::Overload{[&](int64_t number) {
                       int64_t wanted = 0;
                       return absl::SimpleAtoi(text, &wanted) && wanted == number;
                     },
                     [&](float number) {
                       float wanted = 0;
                       return absl::SimpleAtof(text, &wanted) &&
                              (wanted == number || (std::isnan(wanted) && std::isnan(number)));
                     },
                     [&](bool flag) {
                       bool wanted = false;
                       return absl::SimpleAtob(text, &wanted) && wanted == flag;
                     },
                     [&](std::string_view string) { return string == text; },
                     [&](IntSpan list) { return IsSpelledList(list, items); },
                     [&](FloatSpan list) { return IsSpelledList(list, items); },
                     [&](BoolSpan list) { return IsSpelledList(list, items); },
                     [&](StringSpan list) {
                       return IsSpelledList(list, items) || std::ranges::count(list, text) != 0;
                     },
                     [&](const Tensor* tensor) { return IsSpelledTensor(*tensor, items); },
                     [&](const auto& /*other*/) { return ToText(value) == text; }};
  return std::visit(is_spelled, value);
}

NodeMatcher AttributeMatcher(const std::string& condition) {
  const size_t equals = condition.find('=');
  if (equals == std::string::npos) {
    return [condition](const Node& node) { return node.attributes.Has(condition); };
  }
  const std::string text = condition.substr(equals + 1);
  return [name = condition.substr(0, equals), text, items = SplitList(text)](const Node& node) {
    const Attribute* const attribute = node.attributes.Find(name);
    return attribute != nullptr && IsSpelled(attribute->value, text, items);
  };
}

class ShapePattern {
 public:
  static absl::StatusOr<ShapePattern> Parse(std::string_view text) {
    ShapePattern pattern;
    pattern.words_ = SplitList(text);
    pattern.is_open_ = !pattern.words_.empty() && pattern.words_.back() == "...";
    if (pattern.is_open_) pattern.words_.pop_back();
    for (std::string& word : pattern.words_) {
      if (word == "-1") word = "?";
      if (word.empty() || word == "..." || RE2::FullMatch(word, R"(-\d+|\d+([x ]\d+)+)")) {
        return absl::InvalidArgumentError(
            absl::StrCat(Quote(text), " is not a shape such as 1,3,224,224 or 1,*,?,..."));
      }
    }
    return pattern;
  }

  bool Matches(const Type& type) const {
    const IntSpan origin = type.attributes.Get<IntSpan>("origin_shape").value_or(IntSpan());
    return (type.shape && Matches(*type.shape)) || (!origin.empty() && Matches(origin));
  }

 private:
  template <typename Size>
  bool Matches(absl::Span<const Size> sizes) const {
    if (is_open_) sizes = sizes.subspan(0, words_.size());
    return std::ranges::equal(sizes, words_, [](const Size& size, const std::string& word) {
      const Dim dim{size};
      if (word == "*") return true;
      return dim.known() ? word == absl::AlphaNum(dim.size).Piece()
                         : word == "?" || word == dim.name;
    });
  }

  Words words_;
  bool is_open_ = false;
};

absl::StatusOr<ElementType> ElementNamed(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(ElementType::kHiFloat4); ++number) {
    const auto element = static_cast<ElementType>(number);
    if (absl::EqualsIgnoreCase(name, NameOf(element))) return element;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(Quote(name), " is not an element type such as float32 or int64"));
}

absl::StatusOr<NodeMatcher> OutputMatcher(const NodeFilter& filter) {
  std::optional<ShapePattern> shape;
  std::optional<ElementType> element;
  if (filter.shape) {
    ABSL_ASSIGN_OR_RETURN(shape, ShapePattern::Parse(*filter.shape));
  }
  if (!filter.dtype.empty()) {
    ABSL_ASSIGN_OR_RETURN(element, ElementNamed(filter.dtype));
  }
  return [shape, element, layout = filter.layout](const Node& node) {
    const auto has_layout = [&](const Type& type) {
      return node.family() == Family::kGe &&
             absl::EqualsIgnoreCase(layout, ops::StoredLayoutOf(type));
    };
    return std::ranges::any_of(node.outputs, [&](const Output& output) {
      const Type* const type = output.type;
      return type != nullptr && (!element || type->element == *element) &&
             (!shape || shape->Matches(*type)) && (layout.empty() || has_layout(*type));
    });
  };
}

}  // namespace

bool HasType(const Node& node, std::string_view type) {
  return absl::EqualsIgnoreCase(type, node.type) ||
         absl::EqualsIgnoreCase(type, OperatorType(node)) ||
         (absl::StrContains(type, '.') &&
          absl::EqualsIgnoreCase(type, wording::OperatorName(node)));
}

absl::StatusOr<NodeMatcher> MatcherFor(const NodeFilter& filter) {
  std::vector<NodeMatcher> parts;
  if (!filter.types.empty()) {
    parts.emplace_back([types = filter.types](const Node& node) {
      return std::ranges::any_of(types, [&](const auto& type) { return HasType(node, type); });
    });
  }
  if (filter.stream) {
    parts.emplace_back([id = filter.stream](const Node& node) { return StreamIdOf(node) == id; });
  }
  std::ranges::transform(filter.attributes, std::back_inserter(parts), AttributeMatcher);
  if (filter.shape || !filter.dtype.empty() || !filter.layout.empty()) {
    ABSL_ASSIGN_OR_RETURN(parts.emplace_back(), OutputMatcher(filter));
  }
  if (!filter.names.empty()) {
    ABSL_ASSIGN_OR_RETURN(parts.emplace_back(), NameMatcher(filter.names));
  }
  return [parts = std::move(parts)](const Node& node) {
    return std::ranges::all_of(parts, [&](const NodeMatcher& part) { return part(node); });
  };
}

std::optional<int64_t> StreamIdOf(const Node& node) {
  constexpr uint32_t kStreamIdField = 22;
  if (node.family() != Family::kGe) return std::nullopt;
  return wire::FindField(node.rest, kStreamIdField).AsInt();
}

}  // namespace graphport
