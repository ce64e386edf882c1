// The options that `verify` and `convert --verify` share.
#pragma once

#include <CLI/CLI.hpp>
#include <vector>

#include "graphport/tools/runtime/verify.h"

namespace graphport::cli {

std::vector<CLI::Option*> AddTolerance(CLI::App& command, runtime::Tolerance& tolerance);
std::vector<CLI::Option*> AddVerifyOptions(CLI::App& command, runtime::VerifyOptions& options);

}  // namespace graphport::cli
