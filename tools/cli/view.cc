#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddView(CLI::App& app) {
  return {app.add_subcommand("view"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
