// The field numbers of wire/ge.proto that the IR models, and GE's bookkeeping attributes.
#pragma once

#include <cstdint>
#include <string_view>

namespace graphport::ge_io {

struct ModelField {
  enum : uint8_t { kAttr = 11 };
};
struct GraphField {
  enum : uint8_t { kName = 1, kInput = 4, kOutput = 5, kOp = 6, kAttr = 11 };
};
struct OpField {
  enum : uint8_t {
    kName = 1,
    kType = 2,
    kInput = 5,
    kAttr = 10,
    kHasOutAttr = 20,
    kId = 21,
    kInputName = 23,
    kSrcName = 24,
    kDstName = 26,
    kDstIndex = 27,
    kIsInputConst = 32,
    kInputDesc = 33,
    kOutputDesc = 34,
    kSubgraphName = 35,
  };
};
struct DescField {
  enum : uint8_t {
    kDtype = 2,
    kShape = 3,
    kLayout = 4,
    kAttr = 5,
    kHasOutAttr = 9,
    kDeviceType = 14
  };
};
struct TensorField {
  enum : uint8_t { kDesc = 1, kData = 2 };
};
struct EntryField {
  enum : uint8_t { kKey = 1, kValue = 2 };
};
struct AttrField {
  enum : uint8_t {
    kList = 1,
    kS = 2,
    kI = 3,
    kF = 4,
    kB = 5,
    kBt = 7,
    kTd = 11,
    kT = 12,
    kListListInt = 14,
    kDt = 15
  };
};
struct ListField {
  enum : uint8_t { kS = 2, kI = 3, kF = 4, kB = 5, kT = 9, kDt = 12, kValType = 20 };
};
struct ListType {
  enum : uint8_t { kString = 1, kInt = 2, kFloat = 3, kBool = 4, kTensor = 7, kDataType = 10 };
};
// Of ShapeDef, ListListInt and ListInt.
inline constexpr uint32_t kOnlyField = 1;

inline constexpr int64_t kUnknownRank = -2;
inline constexpr std::string_view kNoTensorLayout = "FORMAT_RESERVED";

inline constexpr std::string_view kConsumerRanks = "_src_out_peer_index_for_ge_txt_load";
// On a descriptor: a name for each dimension, since GE has no field for them. Format version 1.
inline constexpr std::string_view kDimNames = "_graphport_v1_dim_names";

}  // namespace graphport::ge_io
