#include "graphport/tools/inspect/wording.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "graphport/converters/mapping/utf8.h"

namespace graphport::wording {
namespace {

size_t WidthOf(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

bool IsNumber(std::string_view cell) { return std::ranges::all_of(cell, absl::ascii_isdigit); }

}  // namespace

std::string Printable(std::string_view text) {
  const bool is_utf8 = IsUtf8(text);
  const auto starts_c1_control = [&](size_t i) {
    return text[i] == '\xc2' && static_cast<uint8_t>(text[i + 1]) < 0xa0;
  };
  std::string printable;
  printable.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_plain = absl::ascii_isascii(text[i]) ? absl::ascii_isprint(text[i])
                                                       : is_utf8 && !starts_c1_control(i) &&
                                                             (i == 0 || !starts_c1_control(i - 1));
    if (is_plain) {
      printable += text[i];
    } else {
      printable += absl::CEscape(text.substr(i, 1));
    }
  }
  return printable;
}

std::string Counted(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ByteCount(uint64_t bytes) {
  constexpr auto kUnits = std::to_array<std::string_view>({"kB", "MB", "GB", "TB"});
  if (bytes < 1000) return absl::StrCat(bytes, " B");
  double size = static_cast<double>(bytes) / 1000;
  size_t unit = 0;
  for (; size >= 999.95 && unit + 1 < kUnits.size(); ++unit) size /= 1000;
  return absl::StrFormat("%.1f %s", size, kUnits[unit]);
}

std::string OperatorName(const Node& node) {
  if (node.dialect.empty() || node.family() == Family::kGe) return std::string(OperatorType(node));
  return absl::StrCat(node.dialect, ".", node.type);
}

std::string Columns(std::vector<std::vector<std::string>> rows) {
  // One long name must not push every line off the screen.
  constexpr size_t kWidest = 60;
  struct Column {
    size_t width = 0;
    bool has_numbers = true;
  };
  std::vector<Column> columns;
  for (std::vector<std::string>& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      columns[i].width = std::max(columns[i].width, std::min(WidthOf(row[i]), kWidest));
      columns[i].has_numbers &= IsNumber(row[i]);
    }
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (columns[i].width == 0) continue;
      const size_t padding = columns[i].width - std::min(WidthOf(row[i]), kWidest);
      text.append(2 + (columns[i].has_numbers ? padding : 0), ' ');
      text.append(row[i]).append(columns[i].has_numbers ? 0 : padding, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace graphport::wording
