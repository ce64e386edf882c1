// A line at the bottom of the terminal that shows how far a batch is.
#pragma once

#include <chrono>

#include "graphport/tools/batch/run.h"

namespace graphport::cli {

// It draws on standard error, and only if that is a terminal.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  void Update(const batch::Progress& progress);
  // Makes way for a message. The next update draws the bar again.
  void Erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_terminal_;
  bool is_drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_;
};

}  // namespace graphport::cli
