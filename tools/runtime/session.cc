#include "graphport/tools/runtime/session.h"

#include <bit>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/tools/runtime/ort_session.h"
#include "graphport/tools/runtime/worker.h"

namespace graphport::runtime {
namespace {

enum class Request : uint8_t { kRun, kTime };

void Send(Channel& channel, const Datum& datum) {
  channel.SendInt(datum.is_sequence ? 1 : 0);
  channel.SendInt(std::ssize(datum.tensors));
  for (const Tensor* tensor : datum.tensors) {
    const Shape shape = tensor->type->shape.value_or(Shape());
    channel.SendInt(static_cast<int64_t>(tensor->type->element));
    channel.SendInt(std::ssize(shape));
    for (const Dim& dim : shape) channel.SendInt(dim.size);
    channel.SendInt(static_cast<int64_t>(tensor->payload.form));
    channel.SendBytes(tensor->payload.bytes);
    channel.SendInt(std::ssize(tensor->payload.strings));
    for (const std::string_view text : tensor->payload.strings) channel.SendBytes(text);
  }
}

Datum ReceiveDatum(Channel& channel, Pool& pool) {
  Datum datum{.is_sequence = channel.ReceiveInt() != 0};
  datum.tensors.resize(channel.ReceiveInt());
  for (const Tensor*& tensor : datum.tensors) {
    const auto element = static_cast<ElementType>(channel.ReceiveInt());
    std::vector<int64_t> sizes(channel.ReceiveInt());
    for (int64_t& size : sizes) size = channel.ReceiveInt();
    Payload payload{.form = static_cast<Payload::Form>(channel.ReceiveInt())};
    payload.bytes = channel.ReceiveBytes(pool);
    const auto strings = pool.NewArray<std::string_view>(channel.ReceiveInt());
    for (std::string_view& text : strings) text = channel.ReceiveBytes(pool);
    payload.strings = strings;
    tensor = pool.NewTensor(pool.TensorType(element, sizes), payload);
  }
  return datum;
}

// Returns whether it is OK.
bool SendStatus(Channel& channel, const absl::Status& status) {
  channel.SendInt(static_cast<int64_t>(status.code()));
  channel.SendBytes(status.message());
  return status.ok();
}

absl::Status CrashOf(Worker& worker) {
  if (worker.channel().is_open()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("ONNX Runtime crashed (", worker.Stop(), ")"));
}

absl::Status ReceiveStatus(Worker& worker) {
  Arena arena;
  const auto code = static_cast<absl::StatusCode>(worker.channel().ReceiveInt());
  const std::string_view message = worker.channel().ReceiveBytes(arena);
  ABSL_RETURN_IF_ERROR(CrashOf(worker));
  return {code, message};
}

absl::Status Ask(Worker& worker, Request request, const std::vector<NamedDatum>& inputs,
                 const std::vector<std::string>& outputs, size_t count) {
  Channel& channel = worker.channel();
  channel.SendInt(static_cast<int64_t>(request));
  channel.SendInt(std::ssize(inputs));
  for (const auto& [name, datum] : inputs) {
    channel.SendBytes(name);
    Send(channel, datum);
  }
  channel.SendInt(std::ssize(outputs));
  for (const std::string& name : outputs) channel.SendBytes(name);
  channel.SendInt(static_cast<int64_t>(count));
  return ReceiveStatus(worker);
}

void Answer(Channel& channel, OrtSession& session) {
  Pool pool;
  const auto request = static_cast<Request>(channel.ReceiveInt());
  std::vector<NamedDatum> inputs(channel.ReceiveInt());
  for (auto& [name, datum] : inputs) {
    name = channel.ReceiveBytes(pool);
    datum = ReceiveDatum(channel, pool);
  }
  std::vector<std::string> outputs(channel.ReceiveInt());
  for (std::string& name : outputs) name = channel.ReceiveBytes(pool);
  const int64_t count = channel.ReceiveInt();
  if (!channel.is_open()) return;
  if (request == Request::kRun) {
    const absl::StatusOr<std::vector<Datum>> results = session.Run(inputs, outputs, pool);
    if (!SendStatus(channel, results.status())) return;
    for (const Datum& datum : *results) Send(channel, datum);
    return;
  }
  const absl::StatusOr<std::vector<double>> seconds = session.Time(inputs, outputs, count);
  if (!SendStatus(channel, seconds.status())) return;
  for (const double time : *seconds) channel.SendInt(std::bit_cast<int64_t>(time));
}

}  // namespace

absl::StatusOr<Session> Session::Open(const std::filesystem::path& onnx_file,
                                      const SessionOptions& options) {
  // Before the fork, so that it is loaded only once.
  ABSL_RETURN_IF_ERROR(LoadOnnxRuntime());
  const auto serve = [&](Channel& channel) {
    absl::StatusOr<OrtSession> session = OrtSession::Open(onnx_file, options);
    if (!SendStatus(channel, session.status())) return;
    while (channel.is_open()) Answer(channel, *session);
  };
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<Worker> worker, Worker::Start(serve));
  ABSL_RETURN_IF_ERROR(ReceiveStatus(*worker));
  return Session(std::move(worker));
}

absl::StatusOr<std::vector<Datum>> Session::Run(const std::vector<NamedDatum>& inputs,
                                                const std::vector<std::string>& outputs,
                                                Pool& pool) {
  ABSL_RETURN_IF_ERROR(Ask(*worker_, Request::kRun, inputs, outputs, 1));
  std::vector<Datum> results(outputs.size());
  for (Datum& datum : results) datum = ReceiveDatum(worker_->channel(), pool);
  ABSL_RETURN_IF_ERROR(CrashOf(*worker_));
  return results;
}

absl::StatusOr<std::vector<double>> Session::Time(const std::vector<NamedDatum>& inputs,
                                                  const std::vector<std::string>& outputs,
                                                  size_t count) {
  ABSL_RETURN_IF_ERROR(Ask(*worker_, Request::kTime, inputs, outputs, count));
  std::vector<double> seconds(count);
  for (double& time : seconds) time = std::bit_cast<double>(worker_->channel().ReceiveInt());
  ABSL_RETURN_IF_ERROR(CrashOf(*worker_));
  return seconds;
}

bool Session::has_crashed() const { return !worker_->channel().is_open(); }

Session::Session(std::unique_ptr<Worker> worker) : worker_(std::move(worker)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

}  // namespace graphport::runtime
