#include "graphport/tools/batch/worker.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <new>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_split.h"
#include "graphport/converters/io/thread_limit.h"

namespace graphport::batch {
namespace {

template <typename Item>
void Send(const Descriptor& socket, absl::Span<const Item> message) {
  TEMP_FAILURE_RETRY(
      send(socket.number(), message.data(), message.size() * sizeof(Item), MSG_NOSIGNAL));
}

// Empty once the other end has gone.
template <typename Item, size_t Size>
absl::Span<const Item> Receive(const Descriptor& socket, std::array<Item, Size>& room) {
  const ssize_t bytes = TEMP_FAILURE_RETRY(recv(socket.number(), room.data(), sizeof room, 0));
  return {room.data(), bytes > 0 ? bytes / sizeof(Item) : 0};
}

// Returns whether the records could be written.
bool DoErrand(absl::Span<const size_t> errand, absl::Span<const Job> jobs, JobRunner& runner,
              const Descriptor& records) {
  constexpr std::chrono::milliseconds kMoment(20);
  // The budget counts a job's memory as free once the job has ended.
  constexpr uint64_t kSmallestWorthTrimming = 16 << 20;
  const auto end = std::chrono::steady_clock::now() + kMoment;
  for (const size_t job : errand) {
    const std::string line = ToJsonLine(runner.Run(jobs[job]));
    if (write(records.number(), line.data(), line.size()) != line.size()) return false;
    if (jobs[job].input_bytes >= kSmallestWorthTrimming) malloc_trim(0);
    if (std::chrono::steady_clock::now() > end) break;
  }
  return true;
}

// The parent decides what a signal means, and its death is ours.
void BecomeChildOf(pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  std::signal(SIGBUS, SIG_DFL);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Worker>> Worker::Create(absl::Span<const Job> jobs,
                                                       const Options& options,
                                                       const StoredReceipts& stored,
                                                       Isolation isolation) {
  const auto error = [] { return absl::ErrnoToStatus(errno, "cannot start a worker"); };
  std::unique_ptr<Worker> worker(new Worker);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return error();
  worker->socket_ = Descriptor(ends[0]);
  Descriptor far_end(ends[1]);
  worker->records_ = Descriptor(memfd_create("records", MFD_CLOEXEC));
  if (!worker->records_) return error();
  void* const shared = mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return error();
  worker->threads_.reset(new (shared) std::atomic<int>(1),
                         [](std::atomic<int>* threads) { munmap(threads, sizeof *threads); });

  if (isolation == Isolation::kThreads) {
    worker->thread_ = std::thread(&Worker::Serve, worker.get(), std::move(far_end), jobs,
                                  std::cref(options), std::cref(stored));
    return worker;
  }
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return error();
  if (child == 0) {
    BecomeChildOf(parent);
    worker->Serve(far_end, jobs, options, stored);
    _exit(0);
  }
  worker->process_ = child;
  return worker;
}

void Worker::Serve(const Descriptor& socket, absl::Span<const Job> jobs, const Options& options,
                   const StoredReceipts& stored) const {
  try {
    const ThreadLimit limit(*threads_);
    JobRunner runner(options, stored);
    std::array<size_t, kLongestErrand> room{};
    while (true) {
      const absl::Span<const size_t> errand = Receive(socket, room);
      if (errand.empty() || !DoErrand(errand, jobs, runner, records_)) return;
      Send<char>(socket, {'.'});
    }
  } catch (...) {
    // The job fails as it would after a crash.
    shutdown(socket.number(), SHUT_RDWR);
  }
}

// A failure shows in Finish.
void Worker::Start(absl::Span<const size_t> errand) { Send(socket_, errand); }

bool Worker::Finish() {
  std::array<char, 1> room{};
  return !Receive(socket_, room).empty();
}

absl::StatusOr<std::vector<Record>> Worker::TakeRecords() {
  // The worker shares the position.
  std::string text(std::max<off_t>(lseek(records_.number(), 0, SEEK_CUR), 0), '\0');
  if (pread(records_.number(), text.data(), text.size(), 0) != text.size() ||
      lseek(records_.number(), 0, SEEK_SET) != 0) {
    return absl::ErrnoToStatus(errno, "cannot read a worker's records");
  }
  text.resize(text.rfind('\n') + 1);
  std::vector<Record> records;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    ABSL_ASSIGN_OR_RETURN(records.emplace_back(), FromJsonLine(line));
  }
  return records;
}

int Worker::Stop() {
  if (thread_.joinable()) {
    shutdown(descriptor(), SHUT_RDWR);
    thread_.join();
  }
  if (process_ == 0) return 0;
  const pid_t process = std::exchange(process_, 0);
  kill(process, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(process, &status, 0));
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace graphport::batch
