#include "graphport/tools/tuning/tuner_command.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace graphport::tuning {

absl::StatusOr<Words> ParseCommand(std::string_view text) {
  Words words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char character = text[i];
    if (quote == 0 && absl::ascii_isspace(character)) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    const bool escapes = character == '\\' && i + 1 < text.size() &&
                         (quote == 0 || (quote == '"' && absl::StrContains("\"\\$`", text[i + 1])));
    if (escapes) {
      words.back() += text[++i];
    } else if (quote == 0 && (character == '"' || character == '\'')) {
      quote = character;
    } else if (character == quote) {
      quote = 0;
    } else {
      words.back() += character;
    }
  }
  if (quote != 0) return absl::InvalidArgumentError("--command has a quote that is not closed");
  if (std::ranges::none_of(
          words, [](const std::string& word) { return absl::StrContains(word, "{out}"); })) {
    return absl::InvalidArgumentError(
        "--command must say where the result goes, as in \"tuner {in} {out}\"");
  }
  return words;
}

Words FillIn(Words command, std::string_view input, std::string_view output) {
  for (std::string& word : command)
    word = absl::StrReplaceAll(word, {{"{in}", input}, {"{out}", output}});
  return command;
}

}  // namespace graphport::tuning
