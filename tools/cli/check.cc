#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddCheck(CLI::App& app) {
  return {app.add_subcommand("check"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
