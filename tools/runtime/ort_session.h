// ONNX Runtime in this process, which ends if that crashes. Session is the safe way to use it.
#pragma once

#include "graphport/tools/runtime/session.h"

namespace graphport::runtime {

// Only the first call does any work.
absl::Status LoadOnnxRuntime();

// Its functions are those of Session.
class OrtSession {
 public:
  static absl::StatusOr<OrtSession> Open(const std::filesystem::path& onnx_file,
                                         const SessionOptions& options);

  OrtSession(OrtSession&&) noexcept;
  OrtSession& operator=(OrtSession&&) noexcept;
  ~OrtSession();

  absl::StatusOr<std::vector<Datum>> Run(const std::vector<NamedDatum>& inputs,
                                         const std::vector<std::string>& outputs, Pool& pool);
  absl::StatusOr<std::vector<double>> Time(const std::vector<NamedDatum>& inputs,
                                           const std::vector<std::string>& outputs, size_t count);

 private:
  struct State;

  explicit OrtSession(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace graphport::runtime
