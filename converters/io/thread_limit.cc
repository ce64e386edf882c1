#include "graphport/converters/io/thread_limit.h"

#include <algorithm>
#include <utility>

#include "graphport/converters/io/parallel.h"

namespace graphport {
namespace {

thread_local const std::atomic<int>* innermost = nullptr;

}  // namespace

ThreadLimit::ThreadLimit(const std::atomic<int>& threads)
    : outer_(std::exchange(innermost, &threads)) {}

ThreadLimit::~ThreadLimit() { innermost = outer_; }

int ThreadLimit::Current() {
  return innermost == nullptr ? ThreadCount() : std::clamp(innermost->load(), 1, ThreadCount());
}

}  // namespace graphport
