// The field numbers of onnx.proto that the IR models, and what we record in metadata.
#pragma once

#include <cstdint>
#include <string_view>

#include "graphport/ir/element_type.h"

namespace graphport::onnx_io {

struct ModelField {
  enum : uint8_t {
    kIrVersion = 1,
    kProducerName = 2,
    kProducerVersion = 3,
    kOpsetImport = 8,
    kTrainingInfo = 20,
    kFunctions = 25,
    kConfiguration = 26
  };
};
struct OpsetField {
  enum : uint8_t { kDomain = 1, kVersion = 2 };
};
struct GraphField {
  enum : uint8_t {
    kNode = 1,
    kName = 2,
    kInitializer = 5,
    kDocString = 10,
    kInput = 11,
    kOutput = 12,
    kValueInfo = 13,
    kSparseInitializer = 15,
    kMetadata = 16
  };
};
struct FunctionField {
  enum : uint8_t {
    kName = 1,
    kInput = 4,
    kOutput = 5,
    kNode = 7,
    kOpsetImport = 9,
    kDomain = 10,
    kAttributeProto = 11,
    kValueInfo = 12,
    kOverload = 13,
    kMetadata = 14
  };
};
struct NodeField {
  enum : uint8_t {
    kInput = 1,
    kOutput = 2,
    kName = 3,
    kOpType = 4,
    kAttribute = 5,
    kDomain = 7,
    kOverload = 8,
    kMetadata = 9
  };
};
struct ValueInfoField {
  enum : uint8_t { kName = 1, kType = 2 };
};
struct EntryField {
  enum : uint8_t { kKey = 1, kValue = 2 };
};
struct AttributeField {
  enum : uint8_t {
    kName = 1,
    kF = 2,
    kI = 3,
    kS = 4,
    kT = 5,
    kG = 6,
    kFloats = 7,
    kInts = 8,
    kStrings = 9,
    kTensors = 10,
    kGraphs = 11,
    kTp = 14,
    kType = 20,
    kRefAttrName = 21,
    kSparseTensor = 22,
    kSparseTensors = 23
  };
};
// The plain kinds are numbered one below their field.
struct AttributeKind {
  enum : uint8_t {
    kFloat = 1,
    kInt = 2,
    kString = 3,
    kTensor = 4,
    kGraph = 5,
    kFloats = 6,
    kInts = 7,
    kStrings = 8,
    kTensors = 9,
    kGraphs = 10,
    kSparseTensor = 11,
    kTypeProto = 13
  };
};
struct TensorField {
  enum : uint8_t {
    kDims = 1,
    kDataType = 2,
    kSegment = 3,
    kFloatData = 4,
    kInt32Data = 5,
    kStringData = 6,
    kInt64Data = 7,
    kName = 8,
    kRawData = 9,
    kDoubleData = 10,
    kUint64Data = 11,
    kExternalData = 13,
    kDataLocation = 14
  };
};
struct SparseField {
  enum : uint8_t { kValues = 1, kIndices = 2, kDims = 3 };
};
struct TypeField {
  enum : uint8_t {
    kTensor = 1,
    kSequence = 4,
    kMap = 5,
    kOpaque = 7,
    kSparseTensor = 8,
    kOptional = 9
  };
};
// Of the messages inside a TypeProto.
struct TypeDetailField {
  enum : uint8_t {
    kElement = 1,
    kShape = 2,
    kMapValue = 2,
    kDim = 1,
    kDimValue = 1,
    kDimParam = 2
  };
};

inline constexpr int64_t kExternalLocation = 1;

// The dialect of ONNX nodes in the domain "ge", which is not that of GE's own nodes.
inline constexpr std::string_view kGeDomainDialect = "onnx:ge";

// Format version 1. On a graph: a line for each control edge, holding the first output of its two
// nodes, C-escaped and separated by a tab. An empty name is the list of results.
inline constexpr std::string_view kControlEdgesKey = "graphport.v1.control_edges";
// Format version 1. On a node: its `_parallel_group`.
inline constexpr std::string_view kParallelGroupKey = "graphport.v1.parallel_group";
inline constexpr std::string_view kParallelGroup = "_parallel_group";

inline bool IsOnnxType(ElementType element) {
  return element != ElementType::kUndefined && element <= ElementType::kInt2;
}

// Undefined for a number from a later ONNX.
inline ElementType ElementTypeOf(int64_t number) {
  const bool is_known = number >= 0 && number <= static_cast<int>(ElementType::kInt2);
  return is_known ? static_cast<ElementType>(number) : ElementType::kUndefined;
}

// Where a tensor has its values if not in `raw_data`.
inline uint32_t TypedFieldOf(ElementType element) {
  using enum ElementType;
  switch (element) {
    case kUndefined:
      return 0;
    case kFloat32:
    case kComplex64:
      return TensorField::kFloatData;
    case kFloat64:
    case kComplex128:
      return TensorField::kDoubleData;
    case kInt64:
      return TensorField::kInt64Data;
    case kUint32:
    case kUint64:
      return TensorField::kUint64Data;
    case kString:
      return TensorField::kStringData;
    default:
      return TensorField::kInt32Data;
  }
}

}  // namespace graphport::onnx_io
