// Constant tensors. Their bytes stay where the file has them until something needs the values.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "graphport/ir/arena.h"
#include "graphport/ir/type.h"

namespace graphport {

struct Payload {
  enum class Form : uint8_t {
    kAbsent,   // The file has no values, which is not the same as zeros.
    kDense,    // `bytes` are row-major and little-endian; narrow types are packed, low bits first.
    kVarints,  // `bytes` hold a varint per element, or per byte of packed elements.
    kStrings,  // `strings` are the elements.
  };

  Form form = Form::kAbsent;
  std::string_view bytes;
  StringSpan strings;

  static Payload Dense(std::string_view bytes) { return {.form = Form::kDense, .bytes = bytes}; }
  bool absent() const { return form == Form::kAbsent; }
};

struct Tensor {
  const Type* type = nullptr;  // Never null.
  Payload payload;
  std::string_view name;
  bool in_typed_field = false;  // ONNX held the values in `float_data` or the like.
  FormatBytes rest;             // The fields that the IR does not model.
};

struct SparseTensor {
  const Tensor* values = nullptr;
  const Tensor* indices = nullptr;
  IntSpan dims;
};

// Whether the payload, unless absent, has as many elements as the type says.
absl::Status CheckPayload(const Tensor& tensor);

// The dense form of a payload that is dense or varints. It allocates only for the latter.
std::string_view DenseBytes(const Tensor& tensor, Arena& arena);

// The values of an integer or boolean tensor; nothing for other types or an absent payload.
std::optional<std::vector<int64_t>> ReadInts(const Tensor& tensor);

// The values of a 16-bit or wider float tensor, or of one that ReadInts takes; otherwise nothing.
std::optional<std::vector<double>> ReadNumbers(const Tensor& tensor);

// Dense bytes for `values` converted to `element`: a type that ReadNumbers takes, a byte or wider.
// Floats round to the nearest. Nothing for another type, or a value that an integer cannot hold.
std::optional<std::string_view> EncodeNumbers(IntSpan values, ElementType element, Arena& arena);
std::optional<std::string_view> EncodeNumbers(absl::Span<const double> values, ElementType element,
                                              Arena& arena);

}  // namespace graphport
