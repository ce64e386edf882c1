// A forked copy of this process that answers requests, and whose crash leaves us running.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/ir/arena.h"

namespace graphport::runtime {

// One end of a connection. Once the other has gone, nothing is sent and all that comes is empty.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  bool is_open() const { return is_open_; }

  void SendInt(int64_t number);
  void SendBytes(std::string_view bytes);
  int64_t ReceiveInt();
  std::string_view ReceiveBytes(Arena& arena);

 private:
  void Write(const char* data, size_t size);
  bool Read(char* data, size_t size);

  Descriptor socket_;
  bool is_open_ = true;
};

class Worker {
 public:
  // The child calls `serve`. It is killed with this object, or with the calling thread.
  static absl::StatusOr<std::unique_ptr<Worker>> Start(absl::FunctionRef<void(Channel&)> serve);

  Worker(pid_t id, Descriptor socket) : id_(id), channel_(std::move(socket)) {}
  Worker(const Worker&) = delete;
  ~Worker() { Stop(); }

  Channel& channel() { return channel_; }

  // Says how the child ended, such as "Segmentation fault".
  const std::string& Stop();

 private:
  pid_t id_;
  Channel channel_;
  std::string ending_;
};

}  // namespace graphport::runtime
