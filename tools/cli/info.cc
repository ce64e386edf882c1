#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddInfo(CLI::App& app) {
  return {app.add_subcommand("info"), [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
