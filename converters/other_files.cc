#include "graphport/converters/other_files.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "graphport/converters/text/scanner.h"

namespace graphport {
namespace {

struct Signature {
  std::string_view start;
  std::string_view content;  // Must occur too.
  std::string_view meaning;
};

constexpr auto kBinaryFiles = std::to_array<Signature>({
    {"PK\3\4", "manifest.json",
     "this is a .om2 package, which graphport does not read; use a .om of the same model, or the "
     "ge_proto_*_Build.txt dump of its compilation"},
    {"PK\3\4", "", "this is a ZIP archive, not a model"},
    {"\x1f\x8b", "", "this is a gzip file; unpack it first"},
    {"\xff\xfe", "", "this is UTF-16 text; save it as UTF-8"},
    {"\xfe\xff", "", "this is UTF-16 text; save it as UTF-8"},
});

constexpr auto kTextFiles = std::to_array<Signature>({
    {"version https://git-lfs", "", "this is a Git LFS pointer; fetch the model with git lfs pull"},
    {"graph(\"", "",
     "this is a ge_readable listing, which has no types, shapes or control edges; use the "
     "ge_proto_*.txt dump of the same stage"},
    {"{", "\"op\"",
     "this is a GE model printed as JSON, which has no weights; use the .om that it was printed "
     "from"},
    {"{", "", "this is JSON, not a model"},
});

template <typename Signatures>
std::optional<std::string_view> Match(const Signatures& signatures, std::string_view file) {
  for (const Signature& other : signatures) {
    if (file.starts_with(other.start) && absl::StrContains(file, other.content)) {
      return other.meaning;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> DescribeOtherFile(std::string_view file) {
  if (const auto meaning = Match(kBinaryFiles, file)) return meaning;
  return Match(kTextFiles, absl::StripLeadingAsciiWhitespace(text::WithoutByteOrderMark(file)));
}

}  // namespace graphport
