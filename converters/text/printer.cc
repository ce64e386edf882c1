#include "graphport/converters/text/printer.h"

#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/text/print_plan.h"
#include "graphport/converters/text/step_printer.h"

namespace graphport::text {
namespace {

// Lets batches use the sink one after another, and keeps the error of the first that fails.
class Turns {
 public:
  // Waits until all earlier batches have finished, or one of them has failed.
  absl::Status Await(size_t batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return current_ == batch || !status_.ok(); });
    return status_;
  }

  void Finish(size_t batch, absl::Status status) {
    if (!Await(batch).ok()) return;
    {
      const std::scoped_lock lock(mutex_);
      status_ = std::move(status);
      ++current_;
    }
    changed_.notify_all();
  }

  absl::Status status() {
    const std::scoped_lock lock(mutex_);
    return status_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t current_ = 0;
  absl::Status status_;
};

}  // namespace

absl::Status PrintText(const wire::OutputDocument& document, wire::Root root, Sink sink) {
  ABSL_ASSIGN_OR_RETURN(const PrintPlan plan, PlanPrinting(document, root));
  std::vector<StepPrinter> printers(ThreadCount());
  Turns turns;
  ParallelFor(plan.batches.size(), [&](size_t batch, int worker) {
    // If memory runs out, the batches that wait for this one must still be released.
    absl::Status status = absl::CancelledError();
    const absl::Cleanup finish = [&] { turns.Finish(batch, std::move(status)); };
    if (!turns.status().ok()) return;
    status = printers[worker].Print(plan.batches[batch], plan.rope, [&](std::string_view text) {
      const absl::Status earlier = turns.Await(batch);
      return earlier.ok() ? sink(text) : earlier;
    });
  });
  return turns.status();
}

absl::StatusOr<std::string> PrintMessage(std::string_view bytes, std::string_view message_name) {
  wire::Rope rope;
  const PrintStep step{PrintStep::Kind::kFields, 0, nullptr, rope.Append(bytes),
                       wire::FindMessageSchema(message_name)};
  std::string text;
  ABSL_RETURN_IF_ERROR(StepPrinter().Print({&step, 1}, rope, [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  }));
  return text;
}

}  // namespace graphport::text
