// A thread or a process that runs one job after another, as it is told.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/tools/batch/run.h"

namespace graphport::batch {

class Worker {
 public:
  // Its arguments must outlive it.
  static absl::StatusOr<std::unique_ptr<Worker>> Create(absl::Span<const Job> jobs,
                                                        const Options& options,
                                                        const StoredReceipts& stored,
                                                        Isolation isolation);
  Worker(const Worker&) = delete;
  // Kills a process, or waits until a thread has finished its job.
  ~Worker() { Stop(); }

  // The most jobs in an errand. Waking two threads for each would cost as much as a small model.
  static constexpr size_t kLongestErrand = 64;

  // It does the first of these jobs, and those that it can begin within a moment.
  void Start(absl::Span<const size_t> errand);
  // It applies at once, also to the job that is running.
  void LimitThreads(int threads) { threads_->store(threads); }

  // Becomes readable when the errand ends.
  int descriptor() const { return socket_.number(); }
  // Whether it has ended well. If not, the worker has died in the job after its last record.
  bool Finish();
  // Those of the errand that has ended.
  absl::StatusOr<std::vector<Record>> TakeRecords();

  // Returns the signal that ended a process, or 0.
  int Stop();

 private:
  Worker() = default;

  void Serve(const Descriptor& socket, absl::Span<const Job> jobs, const Options& options,
             const StoredReceipts& stored) const;

  Descriptor socket_;
  Descriptor records_;  // A file in memory, which outlasts a crash and wakes nobody.
  std::shared_ptr<std::atomic<int>> threads_;  // In memory that a forked process shares.
  pid_t process_ = 0;
  std::thread thread_;
};

}  // namespace graphport::batch
