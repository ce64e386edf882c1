// GE text may hold any bytes in a `string` field, but protobuf reads only UTF-8 there from binary.
#pragma once

#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport::ge_io {

// Whether the model's GE parts could be read back from binary. Names that Prepare repairs pass.
absl::Status CheckUtf8(const Model& model);

}  // namespace graphport::ge_io
