// Puts into words how two things differ whose digests do.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/diff/digests.h"

namespace graphport::diffing {

using Text = std::optional<std::string>;

// A name made safe to print.
std::string Shown(std::string_view name);

// Each method adds to the list the changes that it finds. A `prefix` is empty or ends in a space.
class ContentChanges {
 public:
  ContentChanges(Digester& a, Digester& b) : a_(a), b_(b) {}

  std::vector<Change> Take() { return std::exchange(changes_, {}); }

  void Add(ChangeKind kind, std::string_view subject, Text before, Text after,
           std::string detail = "");
  void AddIfDifferent(ChangeKind kind, std::string_view subject, Text before, Text after);

  // All that a node's digest covers.
  void CompareNodes(const Node& a, const Node& b);
  void CompareAttributes(std::string_view prefix, Attributes a, Attributes b);
  void CompareFields(std::string_view prefix, const std::vector<FieldText>& a,
                     const std::vector<FieldText>& b);

 private:
  void CompareValues(std::string_view subject, const Attribute* a, const Attribute* b);
  void CompareTypes(std::string_view prefix, const Type* a, const Type* b);
  void CompareTensors(std::string_view subject, const Tensor& a, const Tensor& b);

  Digester& a_;
  Digester& b_;
  std::vector<Change> changes_;
};

}  // namespace graphport::diffing
