#include "graphport/tools/batch/job.h"

#include <sys/stat.h>

#include <chrono>
#include <exception>
#include <new>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/tools/batch/receipt.h"
#include "graphport/tools/batch/state_folder.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

absl::Status CreateFolder(const fs::path& folder) {
  if (mkdir(folder.c_str(), ACCESSPERMS) == 0 || errno == EEXIST) return absl::OkStatus();
  std::error_code error;
  create_directories(folder, error);
  errno = error.value();
  return error ? FileError(folder, "create") : absl::OkStatus();
}

absl::Status Verify(const Job& job, const Model& original, const Model& converted,
                    const runtime::VerifyOptions& options) {
  ABSL_ASSIGN_OR_RETURN(const runtime::VerifyReport report,
                        runtime::Verify({job.input, original}, {job.output, converted}, options));
  if (report.matches()) return absl::OkStatus();
  return InFile(job.input,
                absl::AbortedError(absl::StrCat("the converted model differs:\n",
                                                absl::StripAsciiWhitespace(ToText(report)))));
}

absl::StatusOr<ConvertReport> ConvertAndLog(const Job& job, const Options& options,
                                            Receipt& receipt) {
  ConvertOptions convert = options.convert;
  convert.dump_folder = DumpFolder(job, options);
  convert.check = nullptr;
  if (options.verify) {
    for (const std::string& file : options.verify->input_files) {
      receipt.AddSource(file);
      receipt.AddSource(file.substr(file.find('=') + 1));
    }
    convert.check = [&](const Model& original, const Model& converted) {
      return Verify(job, original, converted, *options.verify);
    };
  }
  const fs::path output = options.output_folder / job.output;
  ABSL_RETURN_IF_ERROR(CreateFolder(output.parent_path()));
  convert.on_weight_file = [&](const fs::path& path) { receipt.AddSource(path); };
  convert.save.on_output = [&](const fs::path& path) { receipt.AddOutput(path); };
  return Convert(job.input, output, convert);
}

}  // namespace

fs::path DumpFolder(const Job& job, const Options& options) {
  return options.convert.dump_folder.empty() ? "" : options.convert.dump_folder / job.output;
}

Record RunJob(const Job& job, const Options& options) { return JobRunner(options, {}).Run(job); }

JobRunner::JobRunner(const Options& options, const StoredReceipts& stored)
    : options_(options),
      stored_(stored),
      settings_(SettingsDigest(options)),
      journal_(options.output_folder) {}

absl::StatusOr<Record> JobRunner::Try(const Job& job) {
  if (!job.fault.empty()) return absl::InvalidArgumentError(job.fault);
  Receipt receipt(job, options_, settings_);
  if (std::optional<Record> recalled = receipt.Recall(stored_)) return *std::move(recalled);
  if (!lock_) {
    ABSL_ASSIGN_OR_RETURN(lock_, BeginWriting(options_.output_folder));
  }
  ABSL_ASSIGN_OR_RETURN(const ConvertReport report, ConvertAndLog(job, options_, receipt));
  Record record{.input = job.input,
                .output = job.output,
                .outcome = Outcome::kConverted,
                .untranslated = CountByType(report.translation.refusals),
                .weights_made_inputs = report.weights_made_inputs};
  for (const PassResult& pass : report.passes) {
    if (options_.times_passes) record.passes.push_back({std::string(pass.name), pass.seconds});
  }
  ABSL_RETURN_IF_ERROR(receipt.Store(record, journal_));
  return record;
}

Record JobRunner::RunAndCatch(const Job& job) {
  try {
    absl::StatusOr<Record> record = Try(job);
    if (record.ok()) return *std::move(record);
    Record failure = FailedRecord(job, std::string(record.status().message()));
    failure.untranslated = BlockersOf(record.status());
    return failure;
  } catch (const std::bad_alloc&) {
    return FailedRecord(job, absl::StrCat(job.input.native(), ": out of memory"));
  } catch (const std::exception& error) {
    return FailedRecord(job, absl::StrCat(job.input.native(), ": ", error.what()));
  }
}

Record JobRunner::Run(const Job& job) {
  const auto start = std::chrono::steady_clock::now();
  Record record = RunAndCatch(job);
  record.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return record;
}

Record FailedRecord(const Job& job, std::string cause) {
  return {job.input, job.output, Outcome::kFailed, std::move(cause), job.input_bytes};
}

}  // namespace graphport::batch
