// A comparison in counts, whose size does not depend on that of the models.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "graphport/tools/inspect/diff/diff.h"

namespace graphport {

struct Tally {
  std::string what;
  size_t count = 0;
};

struct Tallies {
  size_t total = 0;        // Of nodes.
  std::vector<Tally> top;  // The most frequent first.
  size_t omitted = 0;      // How many rarer entries there were.
};

struct DiffSummary {
  bool same = true;
  size_t nodes_before = 0;
  size_t nodes_after = 0;
  Tallies added;            // By operator type.
  Tallies removed;          // The same.
  Tallies fused;            // Counts the nodes of B, as "Conv2D + Relu -> Conv2D".
  Tallies changed;          // By subject, without the number of the slot.
  Tallies other;            // The changes of graphs and of the model.
  size_t fused_before = 0;  // The nodes of A that were fused.
  size_t renamed = 0;       // These two are among the changed.
  size_t rewired = 0;
};

DiffSummary Summarize(const DiffReport& report);

std::string_view NameOf(DiffStatus status);
std::string_view NameOf(ChangeKind kind);

}  // namespace graphport
