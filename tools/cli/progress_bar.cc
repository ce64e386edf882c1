#include "graphport/tools/cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "graphport/tools/batch/summary.h"

namespace graphport::cli {
namespace {

constexpr std::string_view kClearToEnd = "\x1b[K";

int TerminalWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

std::string TimeLeft(double seconds_gone, double share_done) {
  if (share_done <= 0) return "-:--";
  const int64_t left = std::llround(seconds_gone * (1 - share_done) / share_done);
  return left < 3600 ? absl::StrFormat("%d:%02d", left / 60, left % 60)
                     : absl::StrFormat("%d:%02d:%02d", left / 3600, left / 60 % 60, left % 60);
}

// No wider than `width`, because a line that wraps cannot be drawn over.
std::string Line(const batch::Progress& progress, double seconds, int width) {
  constexpr int kWidestBar = 30;
  const std::string figures =
      absl::StrFormat(" %d/%d  %.1f models/s  %s/s  %s left%s", progress.done, progress.models,
                      static_cast<double>(progress.done - progress.up_to_date) / seconds,
                      batch::SizeText(static_cast<double>(progress.converted_bytes) / seconds),
                      TimeLeft(seconds, progress.share_done),
                      progress.failed == 0 ? "" : absl::StrCat("  ", progress.failed, " failed"));
  const int cells = std::clamp(width - static_cast<int>(figures.size()) - 2, 0, kWidestBar);
  std::string bar(static_cast<size_t>(cells * progress.share_done), '#');
  bar.resize(cells, '-');
  return absl::StrCat("[", bar, "]", figures).substr(0, width);
}

}  // namespace

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::Update(const batch::Progress& progress) {
  constexpr std::chrono::milliseconds kPause(90);
  const Clock::time_point now = Clock::now();
  if (!is_terminal_ || (is_drawn_ && now - drawn_at_ < kPause)) return;
  const double seconds = std::chrono::duration<double>(now - start_).count();
  std::cerr << absl::StrCat("\r", Line(progress, seconds, TerminalWidth() - 1), kClearToEnd);
  is_drawn_ = true;
  drawn_at_ = now;
}

void ProgressBar::Erase() {
  if (std::exchange(is_drawn_, false)) std::cerr << absl::StrCat("\r", kClearToEnd);
}

}  // namespace graphport::cli
