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
  const auto run = [&](int worker) {
    try {
      for (size_t index = next++; index < count; index = next++) work(index, worker);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int worker = 1; worker < std::min<size_t>(ThreadCount(), count); ++worker) {
      try {
        threads.emplace_back(run, worker);
      } catch (const std::system_error&) {
        break;  // The threads that did start share the work.
      }
    }
    run(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace graphport
