// Turns a node of the view into GE's OpDef. One reader serves one thread.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/converters/ge_view/fields.h"
#include "graphport/converters/ge_view/shown_attribute.h"
#include "graphport/ir/finding.h"

namespace graphport::ge_view {

class NodeReader {
 public:
  // Writes the fields of the OpDef, which borrow from `node`. Findings lack their graph.
  void Read(std::string_view node, wire::Writer& out, Findings& findings);

  // About all the nodes so far.
  bool has_attributes() const { return has_attributes_; }
  bool has_unread_groups() const { return has_unread_groups_; }
  const LevelSigns& signs() const { return joiner_.signs(); }

 private:
  // One property or attribute of a descriptor, under its own name.
  struct Member {
    uint32_t slot;
    bool is_attribute;
    std::optional<uint32_t> row;
    ShownAttribute shown;
  };
  struct Side {
    std::optional<int64_t> count;
    size_t linked = 0;  // How many slots the edges need.
    std::vector<Member> members;
  };

  void Report(std::string message);
  void TakeAttribute(const ShownAttribute& attribute);
  bool TakeMember(Side& side, std::string_view name, ShownAttribute attribute);
  void TakeJson(Side& side, uint32_t slot, const ShownAttribute& attribute);
  void RestoreUnconnectedInputs(absl::Span<const std::string_view> inputs);
  void WriteGroups(wire::Writer& out, uint32_t number, std::string_view text);
  void WriteSide(wire::Writer& out, uint32_t number, Side& side);
  void WriteDescriptor(wire::Writer& out, absl::Span<const Member> members);

  Pool pool_;
  ops::GeSignatures signatures_{pool_};
  AttributeJoiner joiner_;
  bool has_attributes_ = false;
  bool has_unread_groups_ = false;

  // Of the current node.
  std::vector<std::string> problems_;
  std::array<ShownAttribute, kOpFields.size()> fields_;
  std::string_view groups_;
  std::array<Side, 2> sides_;
};

}  // namespace graphport::ge_view
