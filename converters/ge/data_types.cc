#include "graphport/converters/ge/data_types.h"

#include <algorithm>
#include <array>

namespace graphport::ge_io {
namespace {

using enum ElementType;

constexpr auto kDataTypes = std::to_array<DataType>({
    {kUndefined, 0, 28, "DT_UNDEFINED"},
    {kFloat32, 1, 0, "DT_FLOAT"},
    {kFloat16, 2, 1, "DT_FLOAT16"},
    {kInt8, 3, 2, "DT_INT8"},
    {kUint8, 4, 4, "DT_UINT8"},
    {kInt16, 5, 6, "DT_INT16"},
    {kUint16, 6, 7, "DT_UINT16"},
    {kInt32, 7, 3, "DT_INT32"},
    {kInt64, 8, 9, "DT_INT64"},
    {kUint32, 9, 8, "DT_UINT32"},
    {kUint64, 10, 10, "DT_UINT64"},
    {kBool, 11, 12, "DT_BOOL"},
    {kFloat64, 12, 11, "DT_DOUBLE"},
    {kString, 13, 13, "DT_STRING"},
    {kDualSubInt8, 14, 14, "DT_DUAL_SUB_INT8"},
    {kDualSubUint8, 15, 15, "DT_DUAL_SUB_UINT8"},
    {kComplex64, 16, 16, "DT_COMPLEX64"},
    {kComplex128, 17, 17, "DT_COMPLEX128"},
    {kQint8, 18, 18, "DT_QINT8"},
    {kQint16, 19, 19, "DT_QINT16"},
    {kQint32, 20, 20, "DT_QINT32"},
    {kQuint8, 21, 21, "DT_QUINT8"},
    {kQuint16, 22, 22, "DT_QUINT16"},
    {kResource, 23, 23, "DT_RESOURCE"},
    {kStringRef, 24, 24, "DT_STRING_REF"},
    {kDual, 25, 25, "DT_DUAL"},
    {kVariant, 26, 26, "DT_VARIANT"},
    {kBfloat16, 27, 27, "DT_BFLOAT16"},
    {kInt4, 28, 29, "DT_INT4"},
    {kUint1, 29, 30, "DT_UINT1"},
    {kInt2, 30, 31, "DT_INT2"},
    {kUint2, 31, 32, "DT_UINT2"},
    {kComplex32, 32, 33, "DT_COMPLEX32"},
    {kHiFloat8, 33, 34, "DT_HIFLOAT8"},
    {kFloat8E5M2, 34, 35, "DT_FLOAT8_E5M2"},
    {kFloat8E4M3Fn, 35, 36, "DT_FLOAT8_E4M3FN"},
    {kFloat8E8M0, 36, 37, "DT_FLOAT8_E8M0"},
    {kFloat6E3M2, 37, 38, "DT_FLOAT6_E3M2"},
    {kFloat6E2M3, 38, 39, "DT_FLOAT6_E2M3"},
    {kFloat4E2M1, 39, 40, "DT_FLOAT4_E2M1"},
    {kFloat4E1M2, 40, 41, "DT_FLOAT4_E1M2"},
    {kHiFloat4, 41, 42, "DT_HIFLOAT4"},
});

template <typename Key, typename Member>
const DataType* Find(const Key& key, Member member) {
  const auto found = std::ranges::find(kDataTypes, key, member);
  return found != kDataTypes.end() ? &*found : nullptr;
}

}  // namespace

const DataType* FindDataType(ElementType element) { return Find(element, &DataType::element); }
const DataType* FindByProtoNumber(int64_t number) { return Find(number, &DataType::proto); }
const DataType* FindByRuntimeNumber(int64_t number) { return Find(number, &DataType::runtime); }

const DataType* FindByName(std::string_view name) {
  if (name == "DT_FLOAT32") return FindDataType(kFloat32);
  if (name == "DT_BF16") return FindDataType(kBfloat16);
  return Find(name, &DataType::name);
}

}  // namespace graphport::ge_io
