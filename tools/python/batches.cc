// A batch on this machine, and the steps from which graphport/_cluster.py runs one elsewhere.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <exception>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graphport/converters/io/thread_limit.h"
#include "graphport/tools/batch/plan.h"
#include "graphport/tools/batch/run.h"
#include "graphport/tools/batch/summary.h"
#include "graphport/tools/python/options.h"

namespace graphport::python {
namespace {

using Path = std::filesystem::path;
using JobTuple = std::tuple<Path, Path, uint64_t, Text>;

batch::Job FromTuple(const JobTuple& job) {
  const auto& [input, output, input_bytes, fault] = job;
  return {input, output, input_bytes, fault.bytes};
}

nb::tuple ToTuple(const batch::Job& job) {
  return nb::make_tuple(job.input, job.output, job.input_bytes, ToStr(job.fault));
}

batch::Options ReadOptions(const Path& folder, const nb::dict& keywords, bool verifies) {
  batch::Options options{.output_folder = folder, .convert = ReadConvertOptions(keywords)};
  if (!options.convert.save.format) throw nb::type_error("a batch needs the keyword argument 'to'");
  if (verifies) options.verify = {.input_shapes = options.convert.translate.input_shapes};
  return options;
}

// Calls into Python from the thread that made it, while that is without the GIL. The library must
// not be unwound by an exception such as KeyboardInterrupt, so that waits here.
class Callbacks {
 public:
  template <typename Call>
  bool Try(Call call) {
    UnlessExiting([&] { PyEval_RestoreThread(thread_); });
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      UnlessExiting(call);
    } catch (...) {
      thrown_ = std::current_exception();
    }
    PyEval_SaveThread();
    return !thrown_;
  }
  void Rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  PyThreadState* thread_ = PyThreadState_Get();
  std::exception_ptr thrown_;
};

Report ReportOf(const std::vector<batch::Record>& records) {
  const batch::Summary summary = batch::Summarise(records);
  const auto append = [](std::string* out, const batch::Record& record) {
    *out += ToJsonLine(record);
  };
  return {summary.failed == 0, ToText(summary),
          absl::StrCat("[", absl::StrJoin(records, ",", append), "]")};
}

nb::tuple RunBatch(const std::vector<Path>& inputs, const Path& folder, const nb::dict& keywords,
                   const nb::dict& settings, nb::handle progress, nb::handle run_elsewhere) {
  const batch::Options options = ReadOptions(folder, keywords, nb::cast<bool>(settings["verify"]));
  const batch::Shard shard = Check(batch::ParseShard(ReadString(settings["shard"])));
  batch::RunOptions run{.cores = Read<uint16_t>(settings["jobs"], "a number of cores"),
                        .memory = Read<uint64_t>(settings["memory"], "a number of bytes"),
                        .report = Read<Path>(settings["report"], "a path")};
  Callbacks callbacks;
  run.on_progress = [&](const batch::Progress& state) {
    return callbacks.Try([&] {
      if (!progress.is_none() && state.finished != nullptr) progress(state.done, state.models);
    });
  };
  size_t planned = 0;
  const auto on_cluster = [&](absl::Span<const batch::Job> jobs) {
    absl::StatusOr<std::vector<batch::Record>> records = absl::CancelledError();
    callbacks.Try([&] {
      std::vector<batch::Record> read;
      for (const nb::handle line : run_elsewhere(ToList(jobs, ToTuple), planned)) {
        read.push_back(Check(batch::FromJsonLine(ReadString(line))));
      }
      records = std::move(read);
    });
    return records;
  };
  if (!run_elsewhere.is_none()) run.run_elsewhere = on_cluster;
  const absl::StatusOr<Report> report = WithoutGil([&]() -> absl::StatusOr<Report> {
    ABSL_ASSIGN_OR_RETURN(const std::vector<batch::Job> jobs, batch::Plan(inputs, options, shard));
    planned = jobs.size();
    ABSL_ASSIGN_OR_RETURN(const std::vector<batch::Record> records, batch::Run(jobs, options, run));
    return ReportOf(records);
  });
  callbacks.Rethrow();
  return Check(report).ToTuple();
}

// A cluster's worker has a thread for each of its cores already.
std::string RunJob(const JobTuple& job, const Path& folder, const nb::dict& keywords,
                   bool verifies) {
  const batch::Options options = ReadOptions(folder, keywords, verifies);
  return WithoutGil([&] {
    const std::atomic<int> threads = 1;
    const ThreadLimit limit(threads);
    return ToJsonLine(batch::RunJob(FromTuple(job), options));
  });
}

std::string FailJob(const JobTuple& job, const Text& cause) {
  return ToJsonLine(batch::FailedRecord(FromTuple(job), cause.bytes));
}

}  // namespace

void BindBatches(nb::module_& module) {
  const auto optional = nb::arg().none();
  module.def("run_batch", RunBatch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), optional, optional);
  module.def("run_job", RunJob);
  module.def("fail_job", FailJob);
}

}  // namespace graphport::python
