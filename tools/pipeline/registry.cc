#include "graphport/tools/pipeline/registry.h"

#include <algorithm>
#include <vector>

#include "graphport/ir/finding.h"
#include "graphport/passes/cleanup/fold_conditions.h"
#include "graphport/passes/cleanup/merge_common_subexpressions.h"
#include "graphport/passes/cleanup/remove_dead_code.h"
#include "graphport/passes/cleanup/remove_identities.h"
#include "graphport/passes/control_flow/attach_stream_label.h"
#include "graphport/passes/control_flow/lower.h"
#include "graphport/passes/control_flow/merge_to_stream_merge.h"
#include "graphport/passes/control_flow/next_iteration.h"
#include "graphport/passes/control_flow/raise.h"
#include "graphport/passes/control_flow/switch_to_stream_switch.h"
#include "graphport/passes/parallel_group/parallel_group.h"
#include "graphport/tools/pipeline/fold_constants.h"
#include "graphport/tools/pipeline/infer_shapes.h"
#include "graphport/tools/pipeline/inline_onnx_calls.h"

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
      {"raise-control-flow", "Turn Switch, Merge, Enter and Exit into If and While",
       RaiseControlFlow},
      {"lower-control-flow", "Turn GE's If, Case, While, For and calls into Switch and Merge",
       LowerControlFlow},

      // Clean-up
      {"inline-calls", "Replace calls of functions and of GE's subgraphs with their bodies",
       InlineCallsWithSchemas},
      {"infer-shapes", "ONNX: give values the types and shapes that follow from the inputs",
       InferShapes},
      {"fold-constants", "ONNX: compute what depends only on constants and static shapes",
       FoldConstants},
      {"fold-conditions", "Replace an If or Case on a constant with the branch that it takes",
       FoldConditions},
      {"remove-identities", "Bypass Identity nodes that mean nothing", RemoveIdentities},
      {"merge-common-subexpressions", "Keep one of the nodes that compute the same value",
       MergeCommonSubexpressions},
      {"remove-dead-code", "Erase the nodes, captures and functions that nothing needs",
       RemoveDeadCode},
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
