// Shares the cores among conversions that run side by side.
#pragma once

#include <atomic>

namespace graphport {

// While it lives, a ParallelFor on this thread uses at most `threads`. Others may raise the number
// at any time, and a ParallelFor that is under way then takes on more threads.
class ThreadLimit {
 public:
  explicit ThreadLimit(const std::atomic<int>& threads);
  ThreadLimit(const ThreadLimit&) = delete;
  ~ThreadLimit();

  // From 1 to ThreadCount().
  static int Current();

 private:
  const std::atomic<int>* outer_;
};

}  // namespace graphport
