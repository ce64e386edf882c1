// Decodes an OpDef into a node that is not linked yet. This part of an import runs on all cores.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/converters/ge/decoder.h"
#include "graphport/ir/node.h"

namespace graphport::ge_io {

// A string of `OpDef.input`, `GraphDef.input` or `GraphDef.output`.
struct Reference {
  static constexpr int64_t kControl = -1;

  std::string_view node;
  int64_t output = 0;
  bool is_connected = false;
  bool is_as_we_write_it = false;
};

Reference ParseReference(std::string_view text);

struct DecodedOp {
  Node* node;  // Its subgraphs have only their names.
  StringSpan inputs;
};

DecodedOp DecodeOp(std::string_view message, Decoder& decoder, Pool& pool);

}  // namespace graphport::ge_io
