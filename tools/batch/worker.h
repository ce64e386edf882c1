// A thread or a process that runs one job after another, as it is told.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/tools/batch/run.h"

namespace graphport::batch {

class Worker {
 public:
  // `jobs` and `options` must outlive it.
  static absl::StatusOr<std::unique_ptr<Worker>> Create(absl::Span<const Job> jobs,
                                                        const Options& options,
                                                        Isolation isolation);
  Worker(const Worker&) = delete;
  // Kills a process, or waits until a thread has finished its job.
  ~Worker() { Stop(); }

  void Start(size_t job);
  // It applies at once, also to the job that is running.
  void LimitThreads(int threads) { threads_->store(threads); }

  // Becomes readable when the job ends.
  int descriptor() const { return socket_.number(); }
  // The job's record as a JSON line, or nothing if the worker has died.
  std::optional<std::string> Receive();

  // Returns the signal that ended a process, or 0.
  int Stop();

 private:
  Worker() = default;

  Descriptor socket_;
  std::shared_ptr<std::atomic<int>> threads_;  // In memory that a forked process shares.
  pid_t process_ = 0;
  std::thread thread_;
};

}  // namespace graphport::batch
