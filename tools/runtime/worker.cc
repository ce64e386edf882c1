#include "graphport/tools/runtime/worker.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstring>

namespace graphport::runtime {
namespace {

[[noreturn]] void BeTheChild(int socket, absl::FunctionRef<void(Channel&)> serve) {
  constexpr int kOwnSocket = STDERR_FILENO + 1;
  constexpr rlimit kNoCoreFile{};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setrlimit(RLIMIT_CORE, &kNoCoreFile);
  // It must not keep the parent's locks, pipes and other workers' sockets open.
  dup2(socket, kOwnSocket);
  syscall(SYS_close_range, kOwnSocket + 1, UINT_MAX, 0);
  Channel channel{Descriptor(kOwnSocket)};
  try {
    serve(channel);
  } catch (...) {
    _exit(1);  // Unwinding further would run the parent's code.
  }
  _exit(0);
}

}  // namespace

void Channel::Write(const char* data, size_t size) {
  for (size_t done = 0; is_open_ && done < size;) {
    const ssize_t count = send(socket_.number(), data + done, size - done, MSG_NOSIGNAL);
    if (count > 0) done += count;
    is_open_ = count > 0 || errno == EINTR;
  }
}

bool Channel::Read(char* data, size_t size) {
  for (size_t done = 0; is_open_ && done < size;) {
    const ssize_t count = read(socket_.number(), data + done, size - done);
    if (count > 0) done += count;
    is_open_ = count > 0 || (count < 0 && errno == EINTR);
  }
  return is_open_;
}

void Channel::SendInt(int64_t number) {
  Write(reinterpret_cast<const char*>(&number), sizeof number);
}

void Channel::SendBytes(std::string_view bytes) {
  SendInt(std::ssize(bytes));
  Write(bytes.data(), bytes.size());
}

int64_t Channel::ReceiveInt() {
  int64_t number = 0;
  return Read(reinterpret_cast<char*>(&number), sizeof number) ? number : 0;
}

std::string_view Channel::ReceiveBytes(Arena& arena) {
  const absl::Span<char> bytes = arena.NewArray<char>(ReceiveInt());
  return Read(bytes.data(), bytes.size()) ? std::string_view(bytes.data(), bytes.size()) : "";
}

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(absl::FunctionRef<void(Channel&)> serve) {
  const auto failure = [] {
    return absl::UnavailableError(std::string("cannot start a process: ") + std::strerror(errno));
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return failure();
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  const pid_t id = fork();
  if (id < 0) return failure();
  if (id == 0) BeTheChild(theirs.number(), serve);
  return std::make_unique<Worker>(id, std::move(ours));
}

const std::string& Worker::Stop() {
  if (!ending_.empty()) return ending_;
  // This does not change the status of a child that is ending already.
  kill(id_, SIGKILL);
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  return ending_ = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited";
}

}  // namespace graphport::runtime
