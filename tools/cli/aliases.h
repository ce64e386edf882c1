#pragma once

#include "graphport/tools/cli/command.h"

namespace graphport::cli {

Command AddAliases(CLI::App& app);

}  // namespace graphport::cli
