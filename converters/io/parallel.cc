#include "graphport/converters/io/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/strings/numbers.h"
#include "graphport/converters/io/thread_limit.h"

namespace graphport {
namespace {

int CountThreads() {
  // Beyond this the work is bound by memory, and each stack counts against a heap limit.
  constexpr int kMostUseful = 8;
  constexpr int kMostAllowed = 256;
  const char* const setting = std::getenv("GRAPHPORT_THREADS");
  int count = 0;
  if (setting != nullptr && absl::SimpleAtoi(setting, &count) && count > 0) {
    return std::min(count, kMostAllowed);
  }
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return std::min(CPU_COUNT(&cores), kMostUseful);
}

}  // namespace

int ThreadCount() {
  static const int count = CountThreads();
  return count;
}

void ParallelFor(size_t count, absl::FunctionRef<void(size_t index, int worker)> work) {
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  // Returns whether there was a piece left.
  const auto do_next = [&](int worker) {
    const size_t index = next++;
    if (index >= count) return false;
    try {
      work(index, worker);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    return true;
  };
  const auto help = [&](int worker) {
    while (do_next(worker)) {
    }
  };
  {
    std::vector<std::jthread> helpers;
    int workers = 1;
    size_t most = count;
    do {
      for (; workers < ThreadLimit::Current() && next + 1 < count && workers < most; ++workers) {
        try {
          helpers.emplace_back(help, workers);
        } catch (const std::system_error&) {
          most = workers;  // The threads that did start share the work.
          break;
        }
      }
    } while (do_next(0));
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace graphport
