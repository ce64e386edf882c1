// ONNX Runtime, which is loaded on first use so that nothing else depends on it. Each session
// is a child process, because ONNX Runtime crashes on some valid models and inputs. A crash is then
// an error like any other.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/ir/pool.h"

namespace graphport::runtime {

// A tensor, a sequence of tensors, or an optional that is empty. Payloads are dense or strings.
struct Datum {
  std::vector<const Tensor*> tensors;
  bool is_sequence = false;
};

struct NamedDatum {
  std::string name;
  Datum datum;
};

struct SessionOptions {
  bool optimises = false;  // Otherwise the model runs as it is written.
  int threads = 0;         // By default ONNX Runtime chooses.
  // Whether its threads sleep as soon as a run ends, and so leave the cores to another session.
  bool takes_turns = false;
};

class Worker;

// It must not outlive the thread that opened it.
class Session {
 public:
  static absl::StatusOr<Session> Open(const std::filesystem::path& onnx_file,
                                      const SessionOptions& options = {});

  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  // The results live in `pool`.
  absl::StatusOr<std::vector<Datum>> Run(const std::vector<NamedDatum>& inputs,
                                         const std::vector<std::string>& outputs, Pool& pool);

  // The seconds that each of `count` runs takes, without copying inputs or results.
  absl::StatusOr<std::vector<double>> Time(const std::vector<NamedDatum>& inputs,
                                           const std::vector<std::string>& outputs, size_t count);

  // If so, it runs nothing more.
  bool has_crashed() const;

 private:
  explicit Session(std::unique_ptr<Worker> worker);

  std::unique_ptr<Worker> worker_;
};

}  // namespace graphport::runtime
