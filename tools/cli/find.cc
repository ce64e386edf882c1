#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddFind(CLI::App& app) {
  return {app.add_subcommand("find"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
