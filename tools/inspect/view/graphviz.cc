#include "graphport/tools/inspect/view/graphviz.h"

#include <filesystem>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/converters/io/scratch_folder.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/tuning/processes.h"

namespace graphport::view {

absl::StatusOr<std::string> LayOutAsSvg(std::string_view dot, double timeout_seconds) {
  ABSL_ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  const std::filesystem::path source = absolute(folder.path() / "view.dot");
  const std::filesystem::path svg = folder.path() / "view.svg";
  const std::filesystem::path log = folder.path() / "log";
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(source));
  ABSL_RETURN_IF_ERROR(file.Write({dot}));
  ABSL_RETURN_IF_ERROR(file.Commit());

  std::error_code unreadable;
  const char* const program =
      std::filesystem::exists(GRAPHPORT_DOT_PROGRAM, unreadable) ? GRAPHPORT_DOT_PROGRAM : "dot";
  const auto start = [&](size_t /*index*/) {
    return tuning::Job{{program, "-Tsvg", "-o" + svg.native(), source}, log};
  };
  const auto finish = [&](size_t /*index*/, const std::string& failure) -> absl::Status {
    if (failure.empty()) return absl::OkStatus();
    ABSL_ASSIGN_OR_RETURN(const MappedFile messages, MapFile(log));
    const std::string_view said = absl::StripAsciiWhitespace(messages.bytes);
    return absl::InternalError(
        absl::StrCat("Graphviz's dot ", failure, said.empty() ? "" : ": " + Quote(said),
                     "; select a part, lower --max-nodes, or write a .dot file"));
  };
  const absl::Status status = tuning::RunJobs(1, {.seconds = timeout_seconds}, start, finish);
  if (absl::IsNotFound(status)) {
    return absl::NotFoundError(
        "SVG needs Graphviz's program dot. Install the package graphviz, or write a .dot file");
  }
  ABSL_RETURN_IF_ERROR(status);
  ABSL_ASSIGN_OR_RETURN(const MappedFile result, MapFile(svg));
  return std::string(result.bytes);
}

}  // namespace graphport::view
