// Tensors in files of their own.
#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "graphport/ir/pool.h"

namespace graphport::runtime {

// NumPy's .npy or a binary ONNX TensorProto, recognised by content. The payload is dense or
// strings.
absl::StatusOr<const Tensor*> ReadTensorFile(const std::filesystem::path& path, Pool& pool);

}  // namespace graphport::runtime
