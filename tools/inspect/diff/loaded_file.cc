#include "graphport/tools/inspect/diff/loaded_file.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/tools/inspect/diff/stand_ins.h"

namespace graphport {
namespace diffing {
namespace {

// Without the graph, whose name does not count.
std::set<std::string> ProblemsOf(const LoadedFile& file) {
  std::set<std::string> problems;
  for (const Finding& finding : file.findings) {
    problems.insert(
        absl::StrCat(finding.node.empty() ? "" : Quote(finding.node) + ": ", finding.message));
  }
  return problems;
}

bool IsView(const LoadedFile& file) { return file.description.view_level != 0; }
bool IsBareView(const LoadedFile& file) { return file.description.view_level == 3; }

DiffReport DiffOfAnyKinds(const LoadedFile& a, const LoadedFile& b, DiffOptions options) {
  if (!a.findings.empty() || !b.findings.empty()) return Diff(a, b, options);
  if (a.model.family() != b.model.family()) {
    // Either file may be the one that was made from the other.
    DiffReport forward = DiffAcrossFamilies(a.model, b.model, kA, options);
    if (forward.same()) return forward;
    DiffReport backward = DiffAcrossFamilies(a.model, b.model, kB, options);
    return backward.same() || backward.nodes.size() < forward.nodes.size() ? backward : forward;
  }
  if (IsBareView(a) != IsBareView(b) && !options.all)
    return DiffAsBareViews(a.model, b.model, IsBareView(a) ? kB : kA, options);
  if (IsView(a) == IsView(b) || options.all) return Diff(a, b, options);
  options.as_level_2 = (IsView(a) ? a : b).description.view_level == 2;
  return DiffAsViews(a.model, b.model, IsView(a) ? kB : kA, options);
}

}  // namespace

absl::StatusOr<LoadedFile> LoadLeniently(const std::filesystem::path& path) {
  Findings findings;
  FileDescription description;
  ABSL_ASSIGN_OR_RETURN(Model model,
                        Load(path, {.findings = &findings, .description = &description}));
  return LoadedFile{std::move(model), std::move(findings), std::move(description)};
}

DiffReport Diff(const LoadedFile& a, const LoadedFile& b, const DiffOptions& options) {
  // A broken model is not fit for translation.
  DiffReport report = a.findings.empty() ? graphport::Diff(a.model, b.model, options)
                                         : DiffAsTheyAre(a.model, b.model, options);
  const std::set<std::string> before = ProblemsOf(a);
  const std::set<std::string> after = ProblemsOf(b);
  for (const std::string& problem : before) {
    if (!after.contains(problem))
      report.model.push_back(
          {.kind = ChangeKind::kProblem, .subject = "problem", .before = problem});
  }
  for (const std::string& problem : after) {
    if (!before.contains(problem))
      report.model.push_back(
          {.kind = ChangeKind::kProblem, .subject = "problem", .after = problem});
  }
  return report;
}

}  // namespace diffing

absl::StatusOr<DiffReport> DiffFiles(const std::filesystem::path& a, const std::filesystem::path& b,
                                     const DiffOptions& options) {
  std::array<absl::StatusOr<diffing::LoadedFile>, 2> files;
  ParallelFor(2, [&](size_t i, int) { files[i] = diffing::LoadLeniently(i == 0 ? a : b); });
  for (const auto& file : files) ABSL_RETURN_IF_ERROR(file.status());
  DiffReport report = diffing::DiffOfAnyKinds(*files[0], *files[1], options);
  std::error_code error;
  if (report.same() && report.unread_weights != 0 && !equivalent(a, b, error)) {
    return InFile(b, absl::FailedPreconditionError(
                         absl::StrCat("nothing else differs, but weights could not be read: ",
                                      ToStatus(files[1]->findings).message())));
  }
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string_view side = i == 0 ? "A" : "B";
    for (const std::string& note : files[i]->description.notes) {
      const bool is_shared = std::ranges::count(files[1 - i]->description.notes, note) != 0;
      if (!is_shared || i == 0)
        report.notes.push_back(absl::StrCat(is_shared ? "A and B" : side, ": ", note));
    }
    if (!files[i]->findings.empty())
      report.notes.push_back(absl::StrCat(side, " has problems, which `graphport check` lists"));
  }
  return report;
}

}  // namespace graphport
