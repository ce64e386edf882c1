#include "graphport/tools/runtime/ort_session.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>

#ifdef GRAPHPORT_HAS_ONNXRUNTIME
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>
#endif

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/onnx/fields.h"

namespace graphport::runtime {

#ifdef GRAPHPORT_HAS_ONNXRUNTIME

namespace {

absl::Status OpenLibrary() {
  const char* const setting = std::getenv("GRAPHPORT_ONNXRUNTIME");
  void* const library =
      dlopen(setting != nullptr ? setting : "libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (entry == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot load ONNX Runtime (", dlerror(),
                                               "); GRAPHPORT_ONNXRUNTIME may name the library"));
  }
  const OrtApi* const api =
      reinterpret_cast<decltype(&OrtGetApiBase)>(entry)()->GetApi(ORT_API_VERSION);
  if (api == nullptr)
    return absl::UnavailableError(
        "this ONNX Runtime is older than the one that graphport was built for");
  Ort::InitApi(api);
  return absl::OkStatus();
}

// ONNX Runtime numbers these three in another order than ONNX does.
constexpr std::array kLastOrtTypes = {ElementType::kUint2, ElementType::kInt2,
                                      ElementType::kFloat8E8M0};
constexpr int kFirstOfLastOrtTypes = 24;

ONNXTensorElementDataType OrtTypeOf(ElementType element) {
  const auto place = std::ranges::find(kLastOrtTypes, element);
  return static_cast<ONNXTensorElementDataType>(
      place == kLastOrtTypes.end() ? static_cast<int>(element)
                                   : kFirstOfLastOrtTypes + (place - kLastOrtTypes.begin()));
}

ElementType ElementOf(ONNXTensorElementDataType type) {
  const auto place = static_cast<size_t>(static_cast<int>(type) - kFirstOfLastOrtTypes);
  return place < kLastOrtTypes.size() ? kLastOrtTypes[place] : onnx_io::ElementTypeOf(type);
}

Ort::Value ToOrt(const Tensor& tensor) {
  std::vector<int64_t> sizes;
  for (const Dim& dim : tensor.type->shape.value_or(Shape())) sizes.push_back(dim.size);
  Ort::Value value = Ort::Value::CreateTensor(Ort::AllocatorWithDefaultOptions(), sizes.data(),
                                              sizes.size(), OrtTypeOf(tensor.type->element));
  const Payload& payload = tensor.payload;
  for (size_t i = 0; i < payload.strings.size(); ++i) {
    std::ranges::copy(payload.strings[i],
                      value.GetResizedStringTensorElementBuffer(i, payload.strings[i].size()));
  }
  if (payload.form == Payload::Form::kDense)
    std::ranges::copy(payload.bytes, static_cast<char*>(value.GetTensorMutableRawData()));
  return value;
}

const Tensor* FromOrt(const Ort::Value& value, Pool& pool) {
  const Ort::TensorTypeAndShapeInfo info = value.GetTensorTypeAndShapeInfo();
  const Type* const type = pool.TensorType(ElementOf(info.GetElementType()), info.GetShape());
  if (type->element != ElementType::kString) {
    const std::string_view bytes(static_cast<const char*>(value.GetTensorRawData()),
                                 ByteSize(*type).value_or(0));
    return pool.NewTensor(type, Payload::Dense(pool.Copy(bytes)));
  }
  const absl::Span<std::string_view> strings =
      pool.NewArray<std::string_view>(info.GetElementCount());
  for (size_t i = 0; i < strings.size(); ++i)
    strings[i] = pool.Copy(value.GetStringTensorElement(i));
  return pool.NewTensor(type, {.form = Payload::Form::kStrings, .strings = strings});
}

// A map gives its keys and then its values.
void Flatten(const Ort::Value& value, Pool& pool, std::vector<const Tensor*>& tensors) {
  if (!value.HasValue()) return;
  if (value.IsTensor()) {
    tensors.push_back(FromOrt(value, pool));
    return;
  }
  for (int i = 0; i < value.GetCount(); ++i)
    Flatten(value.GetValue(i, Ort::AllocatorWithDefaultOptions()), pool, tensors);
}

// The arguments of a run. It refers to the names that it is given.
class Call {
 public:
  Call(const std::vector<NamedDatum>& inputs, const std::vector<std::string>& outputs) {
    for (const auto& [name, datum] : inputs) {
      std::vector<Ort::Value> items;
      items.reserve(datum.tensors.size());
      for (const Tensor* tensor : datum.tensors) items.push_back(ToOrt(*tensor));
      input_names_.push_back(name.c_str());
      values_.push_back(datum.is_sequence ? Ort::Value::CreateSequence(items)
                                          : std::move(items.at(0)));
    }
    for (const std::string& name : outputs) output_names_.push_back(name.c_str());
  }

  std::vector<Ort::Value> Run(Ort::Session& session) const {
    return session.Run({}, input_names_.data(), values_.data(), values_.size(),
                       output_names_.data(), output_names_.size());
  }

 private:
  std::vector<const char*> input_names_;
  std::vector<Ort::Value> values_;
  std::vector<const char*> output_names_;
};

}  // namespace

absl::Status LoadOnnxRuntime() {
  static const absl::Status loaded = OpenLibrary();
  return loaded;
}

struct OrtSession::State {
  Ort::Env environment{ORT_LOGGING_LEVEL_FATAL};
  Ort::Session session{nullptr};
};

absl::StatusOr<OrtSession> OrtSession::Open(const std::filesystem::path& onnx_file,
                                            const SessionOptions& options) {
  ABSL_RETURN_IF_ERROR(LoadOnnxRuntime());
  try {
    auto state = std::make_unique<State>();
    state->environment.DisableTelemetryEvents();
    Ort::SessionOptions settings;
    settings.SetGraphOptimizationLevel(options.optimises ? ORT_ENABLE_ALL : ORT_DISABLE_ALL);
    settings.SetIntraOpNumThreads(options.threads);
    if (options.takes_turns) settings.AddConfigEntry("session.force_spinning_stop", "1");
    state->session = Ort::Session(state->environment, onnx_file.c_str(), settings);
    return OrtSession(std::move(state));
  } catch (const Ort::Exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

absl::StatusOr<std::vector<Datum>> OrtSession::Run(const std::vector<NamedDatum>& inputs,
                                                   const std::vector<std::string>& outputs,
                                                   Pool& pool) {
  try {
    std::vector<Datum> results;
    for (const Ort::Value& value : Call(inputs, outputs).Run(state_->session)) {
      Datum& datum =
          results.emplace_back(Datum{.is_sequence = value.HasValue() && !value.IsTensor()});
      Flatten(value, pool, datum.tensors);
    }
    return results;
  } catch (const Ort::Exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

absl::StatusOr<std::vector<double>> OrtSession::Time(const std::vector<NamedDatum>& inputs,
                                                     const std::vector<std::string>& outputs,
                                                     size_t count) {
  try {
    const Call call(inputs, outputs);
    std::vector<double> seconds(count);
    for (double& time : seconds) {
      const auto start = std::chrono::steady_clock::now();
      call.Run(state_->session);
      time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }
    return seconds;
  } catch (const Ort::Exception& error) {
    return absl::InvalidArgumentError(error.what());
  }
}

#else

absl::Status LoadOnnxRuntime() {
  return absl::UnavailableError("this graphport was built without ONNX Runtime's headers");
}

struct OrtSession::State {};

absl::StatusOr<OrtSession> OrtSession::Open(const std::filesystem::path& /*onnx_file*/,
                                            const SessionOptions& /*options*/) {
  return LoadOnnxRuntime();
}

absl::StatusOr<std::vector<Datum>> OrtSession::Run(const std::vector<NamedDatum>& /*inputs*/,
                                                   const std::vector<std::string>& /*outputs*/,
                                                   Pool& /*pool*/) {
  return LoadOnnxRuntime();
}

absl::StatusOr<std::vector<double>> OrtSession::Time(const std::vector<NamedDatum>& /*inputs*/,
                                                     const std::vector<std::string>& /*outputs*/,
                                                     size_t /*count*/) {
  return LoadOnnxRuntime();
}

#endif

OrtSession::OrtSession(std::unique_ptr<State> state) : state_(std::move(state)) {}
OrtSession::OrtSession(OrtSession&&) noexcept = default;
OrtSession& OrtSession::operator=(OrtSession&&) noexcept = default;
OrtSession::~OrtSession() = default;

}  // namespace graphport::runtime
