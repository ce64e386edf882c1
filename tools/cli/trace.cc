#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddTrace(CLI::App& app) {
  return {app.add_subcommand("trace"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
