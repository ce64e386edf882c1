#include "graphport/tools/inspect/check.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/model_io.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/inspect/check_parts.h"

namespace graphport {
namespace {

// Loading reports in words only. Names in them are quoted, so the text outside quotes decides.
CheckKind KindOf(const Finding& finding) {
  using enum CheckKind;
  const std::string_view message = finding.message;
  if (message.starts_with("the graph has a cycle")) return kCycle;
  if (message.starts_with("nothing gives") || message.starts_with("input '") ||
      message.starts_with("the model has no subgraph") ||
      message.ends_with("names no node of this graph")) {
    return kDanglingEdge;
  }
  if (message.ends_with("is defined twice") || message.ends_with("attributes of one name")) {
    return kDuplicateName;
  }
  const bool is_of_weights = message.starts_with("the weight file '") ||
                             absl::StrContains(message, "': the weight file '");
  return is_of_weights ? kWeightFile : kStructure;
}

bool IsOfWeightFile(const Finding& finding) { return KindOf(finding) == CheckKind::kWeightFile; }

// Loading lets a lone graph name subgraphs that are not there, as GE does.
void NoteSubgraphsElsewhere(const Model& model, CheckReport& report) {
  if (model.graphs().size() != 1) return;
  checks::ForEachNode(model, [&](const Graph& graph, NodeId id) {
    for (const Subgraph& subgraph : graph.node(id).subgraphs) {
      if (subgraph.missing_name.empty()) continue;
      const std::string message = "its subgraph " + Quote(subgraph.missing_name) +
                                  " is not in the file (which may be one part of a model)";
      report.notes.push_back({CheckKind::kDanglingEdge, FindingAt(graph, id, message)});
    }
  });
}

CheckReport RunChecks(const Model& model, Findings known, bool sound, bool is_view) {
  CheckReport report;
  CheckReport of_onnx;
  CheckReport of_structure;
  ParallelFor(3, [&](size_t task, int /*worker*/) {
    if (task == 0) {
      checks::TryTranslation(model, sound, report);
    } else if (task == 1) {
      NoteSubgraphsElsewhere(model, of_structure);
      checks::FindCycles(model, of_structure);
      checks::FindNameClashes(model, of_structure);
      checks::CheckGeSignatures(model, is_view, of_structure);
      checks::CompareEdgeTypes(model, of_structure);
    } else if (model.family() == Family::kOnnx) {
      const checks::NodeSet malformed = checks::RunOnnxChecker(model, of_onnx);
      if (sound) checks::CheckOnnxTypes(model, malformed, of_onnx);
    }
  });
  for (Finding& finding : known) {
    // Loading finds only the first cycle.
    const CheckKind kind = KindOf(finding);
    if (kind != CheckKind::kCycle) report.faults.push_back({kind, std::move(finding)});
  }
  for (CheckReport* part : {&of_structure, &of_onnx}) {
    std::ranges::move(part->faults, std::back_inserter(report.faults));
    std::ranges::move(part->notes, std::back_inserter(report.notes));
  }
  std::ranges::stable_sort(report.faults, {}, &CheckFinding::kind);
  std::ranges::stable_sort(report.notes, {}, &CheckFinding::kind);
  return report;
}

}  // namespace

std::string_view NameOf(CheckKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"dangling-edge", "cycle", "duplicate-name", "shadowed-name", "missing-input",
       "missing-attribute", "descriptor", "weight-file", "onnx-checker", "structure"});
  return kNames[static_cast<size_t>(kind)];
}

CheckReport CheckModel(const Model& model) {
  Findings findings = Verify(model);
  const bool sound = findings.empty();
  return RunChecks(model, std::move(findings), sound, false);
}

absl::StatusOr<CheckReport> CheckModel(const std::filesystem::path& path) {
  Findings findings;
  FileDescription file;
  ABSL_ASSIGN_OR_RETURN(Model model, Load(path, {.findings = &findings, .description = &file}));
  bool sound = findings.empty();
  if (!sound && std::ranges::all_of(findings, IsOfWeightFile)) {
    // Without those files the model may still be whole, and so can be checked further.
    Findings others;
    ABSL_ASSIGN_OR_RETURN(model, Load(path, {.allow_missing_weights = true, .findings = &others}));
    sound = others.empty();
    std::ranges::remove_copy_if(others, std::back_inserter(findings), IsOfWeightFile);
  }
  return RunChecks(model, std::move(findings), sound, file.view_level != 0);
}

}  // namespace graphport
