#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddExtract(CLI::App& app) {
  return {app.add_subcommand("extract"),
          [] { return absl::UnimplementedError("not implemented"); }};
}

}  // namespace graphport::cli
