// The attributes of a node in the view, and the GE attributes that they stand for.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/converters/wire/writer.h"

namespace graphport::ge_view {

struct ShownAttribute {
  // Not one of ONNX's kinds: `bytes` are GE's AttrDef.
  static constexpr int kEncoded = -1;

  std::string_view name;
  int kind = 0;
  int64_t number = 0;        // An INT.
  std::string_view bytes;    // A STRING, or the bits of a FLOAT.
  std::string_view message;  // The AttributeProto, which has the elements of a list.
};

ShownAttribute DecodeAttribute(std::string_view message);

// Nothing unless `text` is a number that is not negative, written in the one plain way.
std::optional<uint32_t> ParseIndex(std::string_view text);

// Writes the elements of a list as the repeated field `number`.
void WriteElements(wire::Writer& out, uint32_t number, const ShownAttribute& list);

// What tells a view of level 1 from one of level 2.
struct LevelSigns {
  bool has_strings = false;
  bool lacks_tensor_bytes = false;
};

// Collects the attributes of one operator or descriptor, and puts those together again that the
// view spreads over several: tensors and lists of lists.
class AttributeJoiner {
 public:
  void Add(const ShownAttribute& attribute);
  // For a name that is known to mean a row.
  void AddRow(const ShownAttribute& attribute, uint32_t row);
  const ShownAttribute* Find(std::string_view name) const;

  // Writes them as the map `number`, and forgets them. `signature` may be null.
  void Write(wire::Writer& out, uint32_t number, const ops::GeSignature* signature);

  const LevelSigns& signs() const { return signs_; }

 private:
  enum class Part : uint8_t { kWhole, kRow, kKnownRow, kDtype, kShape, kLayout, kDevice, kData };
  struct Item {
    ShownAttribute attribute;
    std::string_view owner;  // The name of what it may be a part of.
    Part part = Part::kWhole;
    uint32_t row = 0;
  };
  using Group = absl::Span<const Item>;

  static bool AreRows(Group group, const ops::GeSignature* signature);
  static bool IsTensor(Group group);
  static void WriteRows(wire::Writer& out, Group group);
  void WriteTensor(wire::Writer& out, Group group);
  void WriteValue(wire::Writer& out, const ShownAttribute& attribute,
                  const ops::GeSignature* signature);

  std::vector<Item> items_;
  LevelSigns signs_;
};

}  // namespace graphport::ge_view
