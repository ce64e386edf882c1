// The two families of formats, and the bytes that one of them leaves with an IR object.
#pragma once

#include <cstdint>
#include <string_view>

namespace graphport {

enum class Family : uint8_t { kOnnx, kGe };

inline std::string_view NameOf(Family family) { return family == Family::kGe ? "GE" : "ONNX"; }

// A node's dialect is this or an ONNX domain, of which the standard one is empty.
inline constexpr std::string_view kGeDialect = "ge";

// Opaque to the IR; only an exporter of the same family writes them back.
struct FormatBytes {
  std::string_view bytes;
  Family family = Family::kOnnx;

  std::string_view For(Family target) const { return target == family ? bytes : ""; }
};

}  // namespace graphport
