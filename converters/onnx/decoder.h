// Decodes ONNX's types, tensors and attributes.
#pragma once

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graphport/converters/mapping/decode_cache.h"
#include "graphport/converters/weights/weight_reader.h"
#include "graphport/converters/wire/reader.h"
#include "graphport/ir/pool.h"

namespace graphport::onnx_io {

// The bytes must be well formed, and live as long as the pool.
class Decoder {
 public:
  // Without `weights`, external data is an error.
  Decoder(Pool& pool, size_t input_size, WeightReader* weights = nullptr)
      : pool_(pool), weights_(weights), types_(input_size), attributes_(input_size) {}

  const Type* DecodeType(std::string_view message) {
    return types_.Get(message, [&] { return NewType(message); });
  }
  const Tensor* DecodeTensor(std::string_view message);
  const SparseTensor* DecodeSparseTensor(std::string_view message);
  // Appends the messages of the attribute's graphs to `graphs`. If that is null they stay opaque.
  const Attribute* DecodeAttribute(std::string_view message, std::vector<std::string_view>* graphs);

  // Reports external data in a TrainingInfoProto, which would not follow the model when it moves.
  void CheckTrainingInfo(std::string_view message);

  // The first error since the last call. A tensor whose data cannot be read is absent.
  absl::Status TakeError() { return std::exchange(error_, absl::OkStatus()); }

 private:
  const Type* NewType(std::string_view message);
  Shape DecodeShape(std::string_view message);
  const Attribute* NewAttribute(std::string_view message, std::vector<std::string_view>* graphs);
  Payload ReadExternal(std::string_view message, const Tensor& tensor);
  void CheckOpaqueGraph(std::string_view message);
  void CheckOpaqueField(const wire::Field& field);
  void CheckOpaqueTensor(std::string_view message);

  Pool& pool_;
  WeightReader* weights_;
  DecodeCache<Type> types_;
  DecodeCache<Attribute> attributes_;
  absl::Status error_;
};

}  // namespace graphport::onnx_io
