#include "graphport/tools/tuning/processes.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <list>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/ir/finding.h"

namespace graphport::tuning {
namespace {

// While it lives, the signals that matter here wait to be asked for, so none needs a handler.
class HeldSignals {
 public:
  HeldSignals() {
    sigemptyset(&held_);
    sigaddset(&held_, SIGCHLD);
    struct sigaction action{};
    // If SIGCHLD were ignored, exit statuses would be lost.
    action.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &action, &former_child_action_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held_, &former_mask_);
  }
  HeldSignals(const HeldSignals&) = delete;
  ~HeldSignals() {
    sigaction(SIGCHLD, &former_child_action_, nullptr);
    pthread_sigmask(SIG_SETMASK, &former_mask_, nullptr);
  }

  // Until a child ends, or for a moment. Returns false if we are asked to stop.
  bool Wait() const {
    constexpr timespec kMoment{.tv_nsec = 20'000'000};
    const int signal = sigtimedwait(&held_, nullptr, &kMoment);
    return signal < 0 || signal == SIGCHLD;
  }

 private:
  sigset_t held_{};
  sigset_t former_mask_{};
  struct sigaction former_child_action_{};
};

absl::StatusOr<pid_t> Spawn(Job job) {
  const Descriptor log(open(job.log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!log) return FileError(job.log, "write");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, log.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.number(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // It must not inherit the signals that we block or ignore.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> words;
  words.reserve(job.words.size() + 1);
  for (std::string& word : job.words) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t id = 0;
  const int error = posix_spawnp(&id, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return absl::ErrnoToStatus(error, "cannot start " + Quote(job.words[0]));
  return id;
}

class Process {
 public:
  Process(size_t index, pid_t id) : index_(index), id_(id) {}
  Process(const Process&) = delete;
  // The leader is reaped last, so that its id cannot be another's by the time of the kill.
  ~Process() {
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  size_t index() const { return index_; }

  // How it failed, or ""; nothing while it may go on.
  std::optional<std::string> Outcome(double limit) const {
    siginfo_t info{};
    waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid == 0) {
      if (std::chrono::steady_clock::now() - start_ < std::chrono::duration<double>(limit))
        return std::nullopt;
      return absl::StrCat("timed out after ", limit, " s");
    }
    if (info.si_code != CLD_EXITED) return absl::StrCat("was killed by signal ", info.si_status);
    return info.si_status == 0 ? "" : absl::StrCat("exited with status ", info.si_status);
  }

 private:
  size_t index_;
  pid_t id_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

absl::Status RunJobs(
    size_t count, const JobLimits& limits,
    absl::FunctionRef<absl::StatusOr<Job>(size_t index)> start,
    absl::FunctionRef<absl::Status(size_t index, const std::string& failure)> finish) {
  const HeldSignals signals;
  std::list<Process> running;
  for (size_t next = 0; next < count || !running.empty();) {
    for (; next < count && (running.empty() || running.size() < limits.at_once); ++next) {
      ABSL_ASSIGN_OR_RETURN(Job job, start(next));
      ABSL_ASSIGN_OR_RETURN(const pid_t id, Spawn(std::move(job)));
      running.emplace_back(next, id);
    }
    const bool goes_on = signals.Wait();
    for (auto process = running.begin(); process != running.end();) {
      const size_t index = process->index();
      const std::optional<std::string> failure = process->Outcome(limits.seconds);
      process = failure ? running.erase(process) : std::next(process);
      if (failure) {
        ABSL_RETURN_IF_ERROR(finish(index, *failure));
      }
    }
    if (!goes_on) return absl::CancelledError("interrupted");
  }
  return absl::OkStatus();
}

}  // namespace graphport::tuning
