// The element types of both families, in one numbering of our own.
#pragma once

#include <cstdint>
#include <string_view>

namespace graphport {

// The first 27 are ONNX's, with its numbers; the others exist only in GE.
enum class ElementType : uint8_t {
  kUndefined,
  kFloat32,
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kInt32,
  kInt64,
  kString,
  kBool,
  kFloat16,
  kFloat64,
  kUint32,
  kUint64,
  kComplex64,
  kComplex128,
  kBfloat16,
  kFloat8E4M3Fn,
  kFloat8E4M3Fnuz,
  kFloat8E5M2,
  kFloat8E5M2Fnuz,
  kUint4,
  kInt4,
  kFloat4E2M1,
  kFloat8E8M0,
  kUint2,
  kInt2,
  kDualSubInt8,
  kDualSubUint8,
  kQint8,
  kQint16,
  kQint32,
  kQuint8,
  kQuint16,
  kResource,
  kStringRef,
  kDual,
  kVariant,
  kUint1,
  kComplex32,
  kHiFloat8,
  kFloat6E3M2,
  kFloat6E2M3,
  kFloat4E1M2,
  kHiFloat4,
};

// "float32", "int64", ...
std::string_view NameOf(ElementType type);

// 0 for types without a fixed width, such as strings.
int BitWidth(ElementType type);

bool IsFloat(ElementType type);
bool IsSignedInteger(ElementType type);
bool IsUnsignedInteger(ElementType type);
inline bool IsInteger(ElementType type) { return IsSignedInteger(type) || IsUnsignedInteger(type); }

}  // namespace graphport
