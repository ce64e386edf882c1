#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <memory>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/thread_limit.h"
#include "graphport/tools/batch/plan.h"
#include "graphport/tools/batch/run.h"
#include "graphport/tools/batch/summary.h"
#include "graphport/tools/cli/command.h"
#include "graphport/tools/cli/convert_options.h"
#include "graphport/tools/cli/json.h"
#include "graphport/tools/cli/output_options.h"
#include "graphport/tools/cli/progress_bar.h"

namespace graphport::cli {
namespace {

struct Arguments : ConvertFlags {
  std::vector<std::string> paths;
  std::string shard = "0/1";
  batch::RunOptions run{.isolation = batch::Isolation::kProcesses};
  bool json = false;
};

volatile std::sig_atomic_t is_interrupted = 0;

void CatchInterruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(signal, [](int) { is_interrupted = 1; }) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

// The search maps whatever lies beside the models, such as a log that is being rotated. While this
// lives, the lost end of a file that shrinks reads as zeros.
class ShrinkingAllowed {
 public:
  ShrinkingAllowed() {
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int /*signal*/, siginfo_t* fault, void* /*context*/) {
      char* const address = static_cast<char*>(fault->si_addr);
      char* const page = address - (reinterpret_cast<uintptr_t>(address) % getpagesize());
      if (mmap(page, 1, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page) {
        _exit(kError);
      }
    };
    sigaction(SIGBUS, &action, &former_);
  }
  ShrinkingAllowed(const ShrinkingAllowed&) = delete;
  ~ShrinkingAllowed() { sigaction(SIGBUS, &former_, nullptr); }

 private:
  struct sigaction former_{};
};

// The names of the files that we find may hold commands for the terminal.
std::string Printable(std::string_view message) {
  std::string text;
  for (const char c : message) {
    const bool is_plain = c == '\n' || !absl::ascii_iscntrl(c);
    text += is_plain ? std::string(1, c) : absl::CEscape({&c, 1});
  }
  return text;
}

Json ToJson(const std::vector<batch::OperatorTotal>& totals) {
  Json list = Json::array();
  for (const auto& [type, models, nodes] : totals) {
    list.push_back({{"type", JsonText(type)}, {"models", models}, {"nodes", nodes}});
  }
  return list;
}

Json ToJson(const batch::Summary& summary) {
  Json json = {{"converted", summary.converted},
               {"up_to_date", summary.up_to_date},
               {"failed", summary.failed},
               {"input_bytes", summary.input_bytes},
               {"output_bytes", summary.output_bytes},
               {"weights_made_inputs", summary.weights_made_inputs},
               {"blocked", ToJson(summary.blocked)},
               {"carried", ToJson(summary.carried)}};
  for (const auto& [name, seconds] : summary.passes) {
    json["passes"].push_back({{"name", name}, {"seconds", seconds}});
  }
  return json;
}

absl::StatusOr<std::vector<batch::Job>> Plan(const Arguments& arguments,
                                             const batch::Options& options) {
  ABSL_ASSIGN_OR_RETURN(const batch::Shard shard, batch::ParseShard(arguments.shard));
  ABSL_ASSIGN_OR_RETURN(const std::vector<std::filesystem::path> inputs,
                        batch::ExpandList({arguments.paths.begin(), arguments.paths.end() - 1}));
  const std::atomic<int> threads = arguments.run.cores > 0 ? arguments.run.cores : INT_MAX;
  const ThreadLimit limit(threads);
  const ShrinkingAllowed shrinking_allowed;
  return batch::Plan(inputs, options, shard);
}

absl::StatusOr<std::vector<batch::Record>> RunJobs(const std::vector<batch::Job>& jobs,
                                                   const batch::Options& options,
                                                   batch::RunOptions run) {
  ProgressBar bar;
  run.on_progress = [&](const batch::Progress& progress) {
    if (progress.finished != nullptr && progress.finished->outcome == batch::Outcome::kFailed) {
      bar.Erase();
      std::cerr << absl::StrCat("graphport: ", Printable(progress.finished->cause), "\n");
    }
    bar.Update(progress);
    return is_interrupted == 0;
  };
  CatchInterruptions();
  return batch::Run(jobs, options, run);
}

absl::StatusOr<ExitStatus> Run(Arguments& arguments) {
  ABSL_RETURN_IF_ERROR(arguments.Finish());
  batch::Options options{.output_folder = arguments.paths.back(),
                         .convert = arguments.options,
                         .times_passes = arguments.times_passes};
  if (arguments.verifies) options.verify = arguments.verify_options;
  ABSL_ASSIGN_OR_RETURN(const std::vector<batch::Job> jobs, Plan(arguments, options));
  ABSL_ASSIGN_OR_RETURN(const std::vector<batch::Record> records,
                        RunJobs(jobs, options, arguments.run));
  const batch::Summary summary = batch::Summarise(records);
  if (arguments.json) {
    Print(ToJson(summary));
  } else {
    std::cout << ToText(summary);
  }
  return summary.failed == 0 ? kSuccess : kAnswerIsNo;
}

}  // namespace

Command AddBatch(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  CLI::App& command = *app.add_subcommand("batch", "Convert a tree or a list of models");
  command.usage("graphport batch [OPTIONS] IN... OUT_DIR --to FORMAT");
  command
      .add_option("PATHS", arguments->paths,
                  "IN: folders and models, or one file that lists them (- for standard input). "
                  "OUT_DIR: mirrors their folders")
      ->required()
      ->expected(2, CLI::detail::expected_max_vector_size)
      ->option_text(" ");
  AddFormat(command, arguments->options.save, "The format of the outputs");
  command.get_option("--to")->required();
  command.add_option("-j,--jobs", arguments->run.cores, "The cores to use (default: all)")
      ->option_text("N")
      ->check(CLI::PositiveNumber);
  command
      .add_option("--memory", arguments->run.memory,
                  "Convert fewer models at once to stay within this, such as 8G (default: three "
                  "quarters of the machine's or container's)")
      ->option_text("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::PositiveNumber);
  command.add_option("--report", arguments->run.report, "Write a line of JSON for each model")
      ->option_text("FILE.jsonl");
  command
      .add_option("--shard", arguments->shard,
                  "Do only part I of N. Count either from 0 to N-1 or from 1 to N")
      ->option_text("I/N");
  command.add_flag("--json", arguments->json, "Print the summary as JSON");
  arguments->AddTo(command);
  command.footer(
      "The same command resumes, and redoes only what is missing or has changed.\n"
      "The exit status is 1 if a model failed.\n\n"
      "Examples:\n"
      "  graphport batch models converted --to air --report report.jsonl\n"
      "  graphport batch dumps views --to onnx --translate known\n"
      "  find models -name '*.onnx' -size -1000M | graphport batch - converted --to air\n"
      "  graphport batch models converted --to air --shard $SLURM_ARRAY_TASK_ID/16");
  return {&command, [arguments] { return Run(*arguments); }};
}

}  // namespace graphport::cli
