// The options that `convert` and `batch` share.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "absl/status/status.h"
#include "graphport/tools/pipeline/convert.h"
#include "graphport/tools/runtime/verify.h"

namespace graphport::cli {

struct ConvertFlags {
  ConvertOptions options;
  bool times_passes = false;
  bool verifies = false;
  runtime::VerifyOptions verify_options;
  std::string input_shapes;

  // All but --to, which means more to `batch`.
  void AddTo(CLI::App& command);
  // Completes the options, once the command line has been parsed.
  absl::Status Finish();
};

}  // namespace graphport::cli
