#include "graphport/tools/pipeline/registry.h"

#include <algorithm>
#include <vector>

#include "graphport/ir/finding.h"
#include "graphport/passes/control_flow/attach_stream_label.h"
#include "graphport/passes/control_flow/merge_to_stream_merge.h"
#include "graphport/passes/control_flow/next_iteration.h"
#include "graphport/passes/control_flow/switch_to_stream_switch.h"
#include "graphport/passes/parallel_group/parallel_group.h"

namespace graphport {

absl::Span<const Pass> AllPasses() {
  static const std::vector<Pass> passes = {
      // Streams
      {"next-iteration", "Cut loops' back edges, and start each round with a StreamActive",
       NextIteration},
      {"merge-to-stream-merge", "Turn Merges into StreamMerges", MergeToStreamMerge},
      {"switch-to-stream-switch", "Turn Switches into StreamSwitches", SwitchToStreamSwitch},
      {"attach-stream-label", "Label the streams of branches and loops", AttachStreamLabel},
      {"parallel-group", "Make the nodes of each group run one after another", ParallelGroup},

      // Control flow

      // Clean-up
  };
  return passes;
}

absl::StatusOr<Pass> FindPass(std::string_view name) {
  const auto found = std::ranges::find(AllPasses(), name, &Pass::name);
  if (found != AllPasses().end()) return *found;
  return absl::InvalidArgumentError("there is no pass " + Quote(name) +
                                    "; graphport passes lists them");
}

}  // namespace graphport
