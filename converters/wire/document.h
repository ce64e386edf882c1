// A model file as wire bytes, cut so that its graphs can be decoded or encoded on all cores.
//
// Text and binary files become the same Document, so the mapping to the IR is written once.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "graphport/converters/wire/writer.h"

namespace graphport::wire {

// The message that a file holds.
enum class Root : uint8_t { kOnnxModel, kGeModel, kGeGraph };

// ModelProto.graph and ModelDef.graph happen to share their number.
inline constexpr uint32_t kGraphField = 7;

// The largest message that libprotobuf, and so ONNX and GE, can read.
inline constexpr size_t kMaxMessageSize = (size_t{1} << 31) - 1;

// What was read. All bytes are well formed for their schema.
struct Document {
  // The model's fields, without its graphs.
  std::string_view fields;
  // Each graph's fields, as runs of whole fields, in file order. An ONNX model has at most one
  // graph, and a bare GraphDef is one graph without model fields.
  std::vector<std::vector<std::string_view>> graphs;
  // Owns those bytes that are not views of the input.
  std::shared_ptr<const void> storage;
};

// What is to be written: the same parts, each with its fields in ascending order of number.
struct OutputDocument {
  Writer fields;
  std::vector<std::vector<Writer>> graphs;
};

}  // namespace graphport::wire
