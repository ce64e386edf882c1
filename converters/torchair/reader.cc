#include "graphport/converters/torchair/reader.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graphport/converters/ge/fields.h"
#include "graphport/converters/text/field_parser.h"
#include "graphport/converters/text/parse_string.h"
#include "graphport/converters/text/read_message.h"
#include "graphport/converters/text/skip.h"

namespace graphport::torchair {
namespace {

using ge_io::OpField;
using text::Scanner;

constexpr std::string_view kTensorFlowHint =
    "; this looks like a TensorFlow graph, which graphport does not read";

// Reads a message's fields, calling `parse_value(name)` just before each one's value.
template <typename ParseValue>
bool ParseField(Scanner& scanner, ParseValue parse_value) {
  const std::string_view name = scanner.PeekIdentifier();
  if (name.empty()) return scanner.FailExpecting("a field name");
  scanner.MovePast(name);
  scanner.TryConsume(':');
  if (!parse_value(name)) return false;
  scanner.SkipSeparator();
  return true;
}

template <typename ParseValue>
bool ParseBlock(Scanner& scanner, ParseValue parse_value) {
  if (!text::ParseUpToCloser(scanner, [&] { return ParseField(scanner, parse_value); })) {
    return false;
  }
  scanner.MovePastSymbol();
  return true;
}

class Reader {
 public:
  explicit Reader(std::string_view text) : scanner_(text) {}

  absl::StatusOr<wire::Document> Read() {
    const auto parse_node = [&](std::string_view name) {
      return name == "node" ? ParseNode() : FailAsUnknown(name);
    };
    while (!scanner_.AtEnd()) {
      if (!ParseField(scanner_, parse_node)) return scanner_.Error();
      if (out_.size() >= wire::kRunSize) FinishRun();
    }
    FinishRun();
    return wire::Document{.graphs = {std::move(runs_)}, .storage = arena_};
  }

 private:
  void FinishRun() {
    runs_.push_back(arena_->Copy(out_.Flatten(scratch_)));
    out_.Clear();
  }

  bool FailAsUnknown(std::string_view name) {
    return scanner_.Fail(name.data(), absl::StrCat("TorchAir writes no field ", text::Quoted(name),
                                                   " here", kTensorFlowHint));
  }

  // Python may have put its `b` before the quote.
  bool ParseString(std::string& value) {
    if (scanner_.PeekIdentifier() == "b") scanner_.MovePastSymbol();
    scratch_.Truncate(0);
    if (!text::ParseString(scanner_, scratch_)) return false;
    value = scratch_.view();
    return true;
  }

  bool ParseNode() {
    const wire::Writer::Mark op = out_.Begin(ge_io::GraphField::kOp);
    const bool ok = ParseBlock(scanner_, [&](std::string_view name) {
      if (name == "attr") return ParseAttribute();
      if (name != "name" && name != "op" && name != "input") return FailAsUnknown(name);
      if (!ParseString(value_)) return false;
      if (name != "input") {
        out_.Bytes(name == "op" ? OpField::kType : OpField::kName, value_);
      } else if (value_.starts_with('^')) {
        out_.Bytes(OpField::kInput, value_.substr(1) + ":-1");
      } else if (value_.empty() || value_.find(':') != std::string::npos) {
        out_.Bytes(OpField::kInput, value_);
      } else {
        // GE would take it for no edge at all.
        return scanner_.Fail(name.data(), absl::StrCat("the input ", text::Quoted(value_),
                                                       " has no output number", kTensorFlowHint));
      }
      return true;
    });
    out_.Int(OpField::kHasOutAttr, 1);
    out_.End(op);
    return ok;
  }

  bool ParseAttribute() {
    const char* const start = scanner_.position();
    key_.clear();
    value_.clear();
    const auto parse_value = [&](std::string_view name) {
      return name == "s" ? ParseString(value_) : FailAsUnknown(name);
    };
    const auto parse_entry = [&](std::string_view name) {
      if (name == "key") return ParseString(key_);
      return name == "value" ? ParseBlock(scanner_, parse_value) : FailAsUnknown(name);
    };
    if (!ParseBlock(scanner_, parse_entry)) return false;
    const absl::Status status = WriteAttribute();
    return status.ok() ||
           scanner_.Fail(start, absl::StrCat("the value of ", text::Quoted(key_),
                                             " is not GE's text, at its ", status.message()));
  }

  absl::Status WriteAttribute() {
    const bool is_input = key_.starts_with("[i]");
    const bool is_descriptor = is_input || key_.starts_with("[o]");
    scratch_.Truncate(0);
    absl::Status status = text::ReadMessage(
        value_, is_descriptor ? "ge.proto.TensorDescriptor" : "ge.proto.AttrDef", scratch_);
    if (is_descriptor) {
      out_.Bytes(is_input ? OpField::kInputDesc : OpField::kOutputDesc, scratch_.view());
      return status;
    }
    out_.Message(OpField::kAttr, [&] {
      out_.Bytes(ge_io::EntryField::kKey, key_);
      out_.Bytes(ge_io::EntryField::kValue, scratch_.view());
    });
    return status;
  }

  Scanner scanner_;
  std::string key_;
  std::string value_;
  Buffer scratch_;
  wire::Writer out_;
  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  std::vector<std::string_view> runs_;
};

}  // namespace

bool IsNodeList(std::string_view text) {
  Scanner scanner(text::WithoutByteOrderMark(text));
  if (scanner.PeekIdentifier() != "node") return false;
  scanner.MovePast(scanner.PeekIdentifier());
  scanner.TryConsume(':');
  if (!text::IsMessageOpener(scanner.Peek())) return false;
  scanner.MovePastSymbol();
  for (std::string_view name; !(name = scanner.PeekIdentifier()).empty(); scanner.SkipSeparator()) {
    if (name == "op") return true;
    scanner.MovePast(name);
    if (!text::SkipAfterName(scanner, wire::kGraphNesting)) break;
  }
  return false;
}

absl::StatusOr<DetectedDocument> Read(std::string_view text) {
  absl::StatusOr<wire::Document> document = Reader(text::WithoutByteOrderMark(text)).Read();
  if (!document.ok()) return document.status();
  return DetectedDocument{
      .family = Family::kGe,
      .document = *std::move(document),
      .is_binary = false,
      .description = {.kind = "TorchAir graph, text",
                      .notes = {"The file does not hold the graph's name, its attributes, or its "
                                "lists of inputs and outputs."}}};
}

}  // namespace graphport::torchair
