#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddDiff(CLI::App& app) {
  return {app.add_subcommand("diff"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
