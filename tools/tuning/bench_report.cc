#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/tuning/bench.h"

namespace graphport::tuning {
namespace {

void AddRemark(std::string& text, std::string_view remark) {
  absl::StrAppend(
      &text, "    ",
      absl::StrReplaceAll(absl::StripTrailingAsciiWhitespace(remark), {{"\n", "\n    "}}), "\n");
}

void AddSteps(std::string& text, const ModelBench& model) {
  int width = static_cast<int>(model.whole.name.size());
  for (const Step& step : model.steps)
    width = std::max(width, static_cast<int>(step.name.size()) + 2);
  absl::StrAppendFormat(&text, "%-*s %10s %10s\n", width, model.whole.name, "ms", "peak MiB");
  for (const Step& step : model.steps) {
    absl::StrAppendFormat(&text, "%-*s %10.2f %10.1f\n", width, "  " + step.name,
                          step.seconds * 1e3, static_cast<double>(step.peak_bytes) / (1 << 20));
    if (!step.problem.empty())
      AddRemark(text, "failed, so the model is saved untranslated: " + step.problem);
  }
  text += "\n";
}

void AddRow(std::string& text, int width, std::string_view indent, const Timing& timing,
            std::string_view last_cell) {
  absl::StrAppendFormat(&text, "%-*s %9d", width, absl::StrCat(indent, timing.name),
                        timing.operators);
  if (timing.latency.ok()) {
    absl::StrAppendFormat(&text, " %10.3f %10.3f %10.3f%s\n", timing.latency->first * 1e3,
                          timing.latency->median * 1e3, timing.latency->p95 * 1e3, last_cell);
  } else {
    text += "\n";
    AddRemark(text, absl::StrCat("cannot run: ", timing.latency.status().message()));
  }
  for (const std::string& note : timing.notes) AddRemark(text, "note: it " + note);
}

void AddInputs(std::string& text, const Timing& timing) {
  constexpr size_t kMostShown = 4;
  for (size_t i = 0; i < std::min(timing.inputs.size(), kMostShown); ++i) {
    AddRemark(text,
              absl::StrCat("input ", Quote(timing.inputs[i].first), ": ", timing.inputs[i].second));
  }
  if (timing.inputs.size() > kMostShown)
    AddRemark(text, absl::StrCat("and ", timing.inputs.size() - kMostShown, " more inputs"));
}

}  // namespace

std::string ToText(const std::vector<ModelBench>& models, const BenchOptions& options) {
  std::string text;
  int width = 22;
  for (const ModelBench& model : models) {
    AddSteps(text, model);
    width = std::max(width, static_cast<int>(model.whole.name.size()));
  }
  absl::StrAppendFormat(&text,
                        "ONNX Runtime on the CPU. Threads: %d, warm-up runs: %d, timed runs: %d\n",
                        options.threads, options.warmup, options.runs);
  absl::StrAppendFormat(&text, "%-*s %9s %10s %10s %10s%s\n", width, "", "operators", "first ms",
                        "median ms", "p95 ms", models.size() > 1 ? "   ratio" : "");
  for (const ModelBench& model : models) {
    AddRow(text, width, "", model.whole,
           model.ratio ? absl::StrFormat(" %6.2fx", *model.ratio) : "");
    AddInputs(text, model.whole);
    if (!model.parts.ok()) {
      AddRemark(text, absl::StrCat("cannot be split: ", model.parts.status().message()));
      continue;
    }
    for (const Timing& part : *model.parts)
      AddRow(text, width, "  ", part,
             absl::StrFormat(" %6.1f%%", 100 * ShareOf(part, *model.parts)));
  }
  return text;
}

}  // namespace graphport::tuning
