#include "graphport/tools/runtime/tensor_files.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/onnx/decoder.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/ir/finding.h"

namespace graphport::runtime {
namespace {

using enum ElementType;

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr auto kNpyTypes =
    std::to_array<std::pair<std::string_view, ElementType>>({{"|b1", kBool},
                                                             {"|i1", kInt8},
                                                             {"<i2", kInt16},
                                                             {"<i4", kInt32},
                                                             {"<i8", kInt64},
                                                             {"|u1", kUint8},
                                                             {"<u2", kUint16},
                                                             {"<u4", kUint32},
                                                             {"<u8", kUint64},
                                                             {"<f2", kFloat16},
                                                             {"<f4", kFloat32},
                                                             {"<f8", kFloat64},
                                                             {"<c8", kComplex64},
                                                             {"<c16", kComplex128}});

// The text between `open` and `close` after a key of the header's dictionary.
std::string_view Entry(std::string_view header, std::string_view key, char open, char close) {
  header.remove_prefix(
      std::min(header.size(), std::min(header.find(key), header.size()) + key.size()));
  header.remove_prefix(std::min(header.size(), std::min(header.find(open), header.size()) + 1));
  return header.substr(0, header.find(close));
}

// Fortran order has the first axis vary fastest.
std::string_view InRowMajorOrder(const Tensor& tensor, const std::vector<int64_t>& sizes,
                                 Pool& pool) {
  const size_t width = BitWidth(tensor.type->element) / 8;
  const std::string_view stored = tensor.payload.bytes;
  char* const ordered = pool.NewArray<char>(stored.size()).data();
  for (size_t from = 0; from < stored.size() / width; ++from) {
    size_t to = 0;
    size_t left = from;
    for (const int64_t size : sizes) to = (to * size) + (std::exchange(left, left / size) % size);
    std::memcpy(ordered + (to * width), &stored[from * width], width);
  }
  return {ordered, stored.size()};
}

absl::StatusOr<const Tensor*> ParseNpy(std::string_view file, Pool& pool) {
  constexpr size_t kLengthOffset = 8;
  const size_t header_start =
      kLengthOffset + (file.substr(kNpyMagic.size()).starts_with('\1') ? 2 : 4);
  uint32_t header_size = 0;
  if (file.size() >= header_start)
    std::memcpy(&header_size, &file[kLengthOffset], header_start - kLengthOffset);
  if (file.size() < header_start + header_size)
    return absl::InvalidArgumentError("the .npy header is cut short");
  const std::string_view header = file.substr(header_start, header_size);
  const std::string_view code = Entry(header, "'descr'", '\'', '\'');
  const auto type =
      std::ranges::find(kNpyTypes, code, &std::pair<std::string_view, ElementType>::first);
  if (type == kNpyTypes.end())
    return absl::InvalidArgumentError("the .npy type " + Quote(code) + " is not supported");
  std::vector<int64_t> sizes;
  for (const std::string_view size :
       absl::StrSplit(Entry(header, "'shape'", '(', ')'), ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(size, &sizes.emplace_back()))
      return absl::InvalidArgumentError("the .npy shape is malformed");
  }
  Tensor tensor{pool.TensorType(type->second, sizes),
                Payload::Dense(file.substr(header_start + header_size))};
  ABSL_RETURN_IF_ERROR(CheckPayload(tensor));
  if (absl::StripAsciiWhitespace(Entry(header, "'fortran_order'", ':', ',')) == "True")
    tensor.payload.bytes = InRowMajorOrder(tensor, sizes, pool);
  return pool.New(tensor);
}

absl::StatusOr<const Tensor*> ParseTensorProto(std::string_view file, Pool& pool) {
  absl::Status neither =
      absl::InvalidArgumentError("this is neither a .npy file nor an ONNX TensorProto");
  if (!wire::Validate(file, "onnx.TensorProto").ok()) return neither;
  onnx_io::Decoder decoder(pool, 0);
  Tensor tensor = *decoder.DecodeTensor(file);
  ABSL_RETURN_IF_ERROR(decoder.TakeError());
  if (tensor.type->element == kUndefined) return neither;
  ABSL_RETURN_IF_ERROR(CheckPayload(tensor));
  if (tensor.payload.form == Payload::Form::kVarints)
    tensor.payload = Payload::Dense(DenseBytes(tensor, pool));
  return pool.New(tensor);
}

}  // namespace

absl::StatusOr<const Tensor*> ReadTensorFile(const std::filesystem::path& path, Pool& pool) {
  ABSL_ASSIGN_OR_RETURN(const MappedFile file, MapFile(path));
  pool.Keep(file.owner);
  const absl::StatusOr<const Tensor*> tensor = file.bytes.starts_with(kNpyMagic)
                                                   ? ParseNpy(file.bytes, pool)
                                                   : ParseTensorProto(file.bytes, pool);
  return tensor.ok() ? tensor : InFile(path, tensor.status());
}

}  // namespace graphport::runtime
