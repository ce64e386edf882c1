#include "graphport/converters/ops/ge_signatures.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graphport/converters/ge/data_types.h"

namespace graphport::ops {
namespace {

constexpr auto kRows = std::to_array<std::string_view>({
#include "graphport/converters/ops/ge_signatures.inc"
});

std::string_view TypeOfRow(std::string_view row) { return row.substr(0, row.find('|')); }

std::vector<GeSignature::Port> ParsePorts(std::string_view text) {
  using enum GeSignature::Arity;
  std::vector<GeSignature::Port> ports;
  for (const std::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    GeSignature::Port& port = ports.emplace_back(word, kRequired);
    if (word.ends_with('?')) port.arity = kOptional;
    if (word.ends_with('*')) port.arity = kRepeated;
    if (port.arity != kRequired) port.name.remove_suffix(1);
  }
  return ports;
}

int64_t ParseInt(std::string_view text) {
  if (const ge_io::DataType* const type = ge_io::FindByName(text)) return type->runtime;
  int64_t number = 0;
  return absl::SimpleAtoi(text, &number) ? number : 0;
}

float ParseFloat(std::string_view text) {
  float number = 0;
  return absl::SimpleAtof(text, &number) ? number : 0;
}

bool ParseBool(std::string_view text) { return text == "true"; }

template <typename T>
absl::Span<const T> ParseList(std::string_view text, T (*parse)(std::string_view), Pool& pool) {
  const std::vector<std::string_view> words = absl::StrSplit(text, ',', absl::SkipEmpty());
  const absl::Span<T> items = pool.NewArray<T>(words.size());
  std::ranges::transform(words, items.begin(), parse);
  return items;
}

AttributeValue ParseDefault(std::string_view kind, std::string_view text, Pool& pool) {
  if (kind == "int") return ParseInt(text);
  if (kind == "float") return ParseFloat(text);
  if (kind == "bool") return ParseBool(text);
  if (kind == "string") return text;
  if (kind == "ints") return ParseList(text, ParseInt, pool);
  if (kind == "floats") return ParseList(text, ParseFloat, pool);
  if (kind == "bools") return ParseList(text, ParseBool, pool);
  if (kind == "strings")
    return ParseList<std::string_view>(text, [](std::string_view word) { return word; }, pool);
  if (kind == "types") return ElementTypeSpan();
  if (kind == "rows") return IntRows();
  const ge_io::DataType* const type = ge_io::FindByName(text);
  return type != nullptr ? AttributeValue(type->element) : OpaqueValue();
}

GeSignature Parse(std::string_view row, Pool& pool) {
  const std::vector<std::string_view> columns = absl::StrSplit(row, '|');
  GeSignature signature{columns[0], ParsePorts(columns[1]), ParsePorts(columns[2])};
  std::vector<const Attribute*> defaults;
  for (const std::string_view text : absl::StrSplit(columns[3], ';', absl::SkipEmpty())) {
    const size_t space = text.find(' ');
    const size_t equals = text.find('=');
    const std::string_view kind = text.substr(0, space);
    const std::string_view name = text.substr(0, equals).substr(space + 1);
    signature.attributes.push_back({name, kind, equals == std::string_view::npos});
    if (equals == std::string_view::npos) continue;
    defaults.push_back(
        pool.New(Attribute{name, ParseDefault(kind, text.substr(equals + 1), pool)}));
  }
  signature.defaults = pool.NewAttributes(defaults);
  return signature;
}

}  // namespace

const GeSignature::DeclaredAttribute* GeSignature::FindAttribute(std::string_view name) const {
  const auto found = std::ranges::find(attributes, name, &DeclaredAttribute::name);
  return found != attributes.end() ? &*found : nullptr;
}

const GeSignature* GeSignatures::Find(std::string_view type) {
  if (const auto found = parsed_.find(type); found != parsed_.end()) return &found->second;
  const auto row = std::ranges::lower_bound(kRows, type, {}, TypeOfRow);
  if (row == kRows.end() || TypeOfRow(*row) != type) return nullptr;
  return &parsed_.emplace(TypeOfRow(*row), Parse(*row, pool_)).first->second;
}

}  // namespace graphport::ops
