#include "graphport/tools/python/handles.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <optional>
#include <string>
#include <tuple>

#include "graphport/converters/io/descriptor.h"
#include "graphport/converters/load_bytes.h"
#include "graphport/converters/watched_inputs.h"
#include "graphport/ir/verifier.h"
#include "graphport/tools/python/finish_edits.h"

namespace graphport::python {

// A model's file. `onnx.save` to its name rewrites it in place, after which the mapped bytes would
// be another model's, or end the process.
class MappedModel {
 public:
  explicit MappedModel(const std::filesystem::path& path)
      : path_(path), file_(open(path.c_str(), O_PATH | O_CLOEXEC)), version_(Version()) {}

  // A walk calls this millions of times. To cut or rewrite so large a file takes longer than the
  // pause between two looks.
  void CheckUnchanged() const {
    constexpr std::chrono::microseconds kPause(50);
    const auto now = std::chrono::steady_clock::now();
    if (now - last_unchanged_ < kPause) return;
    if (Version() != version_) {
      throw Error(path_ + ": the file was rewritten after this model was loaded; load it again");
    }
    last_unchanged_ = now;
  }

 private:
  std::tuple<int64_t, int64_t, int64_t> Version() const {
    struct stat info{};
    fstat(file_.number(), &info);
    return {info.st_size, info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
  }

  std::string path_;
  Descriptor file_;
  std::tuple<int64_t, int64_t, int64_t> version_;
  mutable std::chrono::steady_clock::time_point last_unchanged_;  // Guarded by the GIL.
};

struct SourceFiles {
  std::optional<MappedModel> model;
  WatchedInputs weights;
};

ModelHandle ModelHandle::FromFile(const std::filesystem::path& path, LoadOptions options) {
  // A copy needs no watching, and a process may keep only so many files open.
  constexpr size_t kLargestCopied = 8 << 20;
  return WithoutGil([&] {
    auto source = std::make_shared<SourceFiles>();
    source->model.emplace(path);
    options.on_weight_file = [&](const auto& file) { source->weights.Watch(absolute(file)); };
    MappedFile file = Check(MapFile(path));
    if (file.bytes.size() <= kLargestCopied) {
      const auto copy = std::make_shared<const std::string>(file.bytes);
      file = {*copy, copy};
      source->model.reset();
    }
    Model model = Check(LoadBytes(std::move(file), path, options));
    return ModelHandle(std::move(model), std::move(source));
  });
}

Model& ModelHandle::model() const {
  if (shared_->source && shared_->source->model) shared_->source->model->CheckUnchanged();
  return shared_->model;
}

const Model& ModelHandle::model_with_weights() const {
  if (shared_->source) Check(shared_->source->weights.Check());
  return model();
}

Model Snapshot(const ModelOrPath& source) {
  if (const auto* const handle = std::get_if<ModelHandle>(&source))
    return handle->model_with_weights();
  return Check(WithoutGil([&] { return Load(std::get<std::filesystem::path>(source)); }));
}

Model CheckedSnapshot(const ModelOrPath& source) {
  Model model = Snapshot(source);
  if (std::holds_alternative<ModelHandle>(source)) {
    Check(WithoutGil([&] {
      absl::Status status = ToStatus(Verify(model));
      return status.ok() ? FinishEdits(model) : status;
    }));
  }
  return model;
}

}  // namespace graphport::python
