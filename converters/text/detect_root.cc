#include <optional>
#include <string_view>
#include <vector>

#include "graphport/converters/text/reader.h"
#include "graphport/converters/text/scanner.h"
#include "graphport/converters/text/skip.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {
namespace {

using wire::Root;

// A root that the text may still have, and the message that the scanner would then be in.
struct Candidate {
  Root root;
  const wire::MessageSchema* type;
};

// Strikes out the roots that the fields rule out, until one is left.
class RootDetector {
 public:
  explicit RootDetector(std::string_view text) : scanner_(text) {}

  std::optional<Root> Detect() {
    if (!IsLetter(scanner_.Peek())) return std::nullopt;  // Spares binary files the schemas.
    std::vector<Candidate> candidates;
    // In order of preference: an ONNX model cannot do without fields that give it away.
    for (const Root root : {Root::kGeModel, Root::kOnnxModel, Root::kGeGraph}) {
      candidates.push_back({root, &wire::RootSchema(root)});
    }
    while (JudgeField(candidates, wire::kModelNesting)) scanner_.SkipSeparator();
    return best_;
  }

 private:
  // Whether to go on. A mistake in the text ends the search, and is for the reader to report.
  bool JudgeField(std::vector<Candidate>& candidates, int nesting) {
    const std::string_view name = scanner_.PeekIdentifier();
    if (name.empty()) return false;
    scanner_.MovePast(name);
    const char* const after_name = scanner_.position();
    const bool has_colon = scanner_.TryConsume(':');
    const bool is_list = scanner_.TryConsume('[');
    const char first = scanner_.Peek();
    if (!has_colon && !is_list && !IsMessageOpener(first)) return false;

    const auto find = [&](const Candidate& each) { return each.type->by_name.Find(name); };
    std::erase_if(candidates, [&](const Candidate& each) {
      return find(each) == nullptr && !each.type->IsReserved(name);
    });
    if (candidates.size() > 1) {
      std::erase_if(candidates, [&](const Candidate& each) {
        const wire::FieldSchema* const field = find(each);
        return field == nullptr || (is_list && !field->repeated) ||
               (first != ']' && IsMessageOpener(first) != (field->message != nullptr));
      });
    }
    best_ = candidates.empty() ? std::nullopt : std::optional(candidates.front().root);
    if (candidates.size() <= 1) return false;

    if (nesting == wire::kModelNesting && find(candidates.front())->number == wire::kGraphField) {
      return JudgeGraph(candidates);
    }
    if (is_list && scanner_.TryConsume(']')) return true;
    scanner_.MoveTo(after_name);
    return SkipAfterName(scanner_, nesting);
  }

  bool JudgeGraph(std::vector<Candidate> candidates) {
    for (Candidate& candidate : candidates) candidate.type = &wire::GraphSchema(candidate.root);
    const char opener = scanner_.Peek();
    scanner_.TryConsume(opener);
    while (!scanner_.TryConsume(CloserOf(opener))) {
      if (!JudgeField(candidates, wire::kGraphNesting)) return false;
      scanner_.SkipSeparator();
    }
    return true;
  }

  Scanner scanner_;
  std::optional<Root> best_;
};

}  // namespace

std::optional<Root> DetectRoot(std::string_view text) {
  return RootDetector(WithoutByteOrderMark(text)).Detect();
}

}  // namespace graphport::text
