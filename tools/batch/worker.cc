#include "graphport/tools/batch/worker.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <exception>
#include <new>
#include <utility>

#include "graphport/converters/io/thread_limit.h"

namespace graphport::batch {
namespace {

bool Send(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) bytes.remove_prefix(sent);
  }
  return true;
}

void Serve(const Descriptor& socket, absl::Span<const Job> jobs, const Options& options,
           const std::atomic<int>& threads) {
  // The budget counts a job's memory as free once the job has ended.
  constexpr uint64_t kSmallestWorthTrimming = 16 << 20;
  const ThreadLimit limit(threads);
  size_t job = 0;
  try {
    while (TEMP_FAILURE_RETRY(recv(socket.number(), &job, sizeof job, MSG_WAITALL)) == sizeof job) {
      const Record record = RunJob(jobs[job], options);
      if (jobs[job].input_bytes >= kSmallestWorthTrimming) malloc_trim(0);
      if (!Send(socket, ToJsonLine(record))) return;
    }
  } catch (...) {
    // The job fails as it would after a crash.
    shutdown(socket.number(), SHUT_RDWR);
  }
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
                                                       Isolation isolation) {
  const auto error = [] { return absl::ErrnoToStatus(errno, "cannot start a worker"); };
  std::unique_ptr<Worker> worker(new Worker);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return error();
  worker->socket_ = Descriptor(ends[0]);
  Descriptor far_end(ends[1]);
  void* const shared = mmap(nullptr, sizeof(std::atomic<int>), PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return error();
  worker->threads_.reset(new (shared) std::atomic<int>(1),
                         [](std::atomic<int>* threads) { munmap(threads, sizeof *threads); });

  if (isolation == Isolation::kThreads) {
    worker->thread_ = std::thread(Serve, std::move(far_end), jobs, std::cref(options),
                                  std::cref(*worker->threads_));
    return worker;
  }
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return error();
  if (child == 0) {
    BecomeChildOf(parent);
    Serve(far_end, jobs, options, *worker->threads_);
    _exit(0);
  }
  worker->process_ = child;
  return worker;
}

// A failure shows in Receive.
void Worker::Start(size_t job) { Send(socket_, {reinterpret_cast<const char*>(&job), sizeof job}); }

std::optional<std::string> Worker::Receive() {
  std::string line;
  std::array<char, 4096> piece;
  while (!line.ends_with('\n')) {
    const ssize_t size = TEMP_FAILURE_RETRY(recv(descriptor(), piece.data(), piece.size(), 0));
    if (size <= 0) return std::nullopt;
    line.append(piece.data(), size);
  }
  return line;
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
