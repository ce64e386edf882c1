// What each stage in a folder of dumps changed, and the life of a node through them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graphport/tools/inspect/diff/diff.h"
#include "graphport/tools/inspect/diff/summary.h"

namespace graphport {

struct TraceOptions {
  // The name of a node in any stage, or else one recorded as an origin, or else an operator type.
  std::string node;
  // A value of GE's DUMP_GRAPH_LEVEL, which selects stages; see IsDumped. Empty for all.
  std::string stages;
  DiffOptions diff;
};

struct Stage {
  uint64_t number = 0;
  std::string name;
  std::string file;   // Relative to the traced folder.
  std::string error;  // Why it could not be read. The next stage is compared with the one before.
  size_t nodes = 0;
  size_t problems = 0;                 // The findings of its load.
  std::optional<DiffSummary> summary;  // Nothing for the first that could be read.
};

struct LifeEvent {
  size_t stage = 0;  // An index into the stages.
  NodeDiff what;     // With kSame, the node is there from the start.
};

struct Life {
  std::string name;
  std::string type;
  std::vector<LifeEvent> events;  // After a fusion, they are those of the fused node.
};

// The dumps of one graph by one process.
struct StageSeries {
  std::string folder;  // Relative to the traced folder.
  std::string graph;   // Such as "graph 0" or "aclop graph 3"; empty if the names do not tell.
  std::vector<Stage> stages;
  std::vector<Life> lives;
  std::vector<std::string> notes;
};

struct TraceReport {
  std::string node;
  std::vector<StageSeries> series;
};

// It holds one model for each thread, and one more. Fails if no stage can be read, or none has the
// node.
absl::StatusOr<TraceReport> Trace(const std::filesystem::path& folder,
                                  const TraceOptions& options = {});

std::string ToText(const TraceReport& report);
std::string ToJson(const TraceReport& report);

}  // namespace graphport
