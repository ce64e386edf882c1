#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddBatch(CLI::App& app) {
  return {app.add_subcommand("batch"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
