// Turns the steps of a PrintPlan into text. Each thread has its own.
#pragma once

#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "graphport/converters/io/buffer.h"
#include "graphport/converters/text/print_plan.h"
#include "graphport/converters/text/printer.h"
#include "graphport/converters/wire/rope.h"
#include "graphport/converters/wire/schema.h"

namespace graphport::text {

// Aligned so that the printers of two threads share no cache line.
class alignas(64) StepPrinter {
 public:
  // Gives `sink` the text in one piece, unless it is unusually large.
  absl::Status Print(std::span<const PrintStep> steps, const wire::Rope& rope, Sink sink);

 private:
  // Each returns false after setting `status_`, or to give up a tentative attempt.
  bool PrintStepText(const PrintStep& step, std::string_view bytes);
  bool PrintAnyFields(std::string_view fields, const wire::MessageSchema& type, int depth);
  bool PrintOrderedFields(std::string_view fields, const wire::MessageSchema& type, int depth,
                          uint64_t required);
  bool PrintMessage(const wire::FieldSchema& field, std::string_view bytes, int depth);
  bool PrintNumbers(const wire::FieldSchema& field, std::string_view run, int depth);
  bool FlushIfLarge();
  bool Flush();

  void PrintString(const wire::FieldSchema& field, std::string_view bytes, int depth);
  void OpenMessage(const wire::FieldSchema& field, int depth);
  void CloseMessage(int depth);
  // Each returns where the line goes on, with at least `room` bytes to write in.
  char* Indent(int depth, size_t room);
  char* BeginField(const wire::FieldSchema& field, int depth, size_t room);

  Buffer text_;
  Buffer flattened_;
  const Sink* sink_ = nullptr;
  absl::Status status_;
  bool is_tentative_ = false;  // The text may be taken back, so it cannot go to the sink yet.
};

}  // namespace graphport::text
