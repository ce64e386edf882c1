// The weight files that are written beside a model.
//
// Their names hold a digest of their content. New files therefore never overwrite those of the
// model being replaced, and the model's own atomic rename switches the whole set at once.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "graphport/ir/model.h"

namespace graphport {

struct WeightLocation {
  std::string path;  // From the model's folder.
  int64_t offset = 0;
  int64_t length = 0;
};

enum class WeightsToMove : uint8_t {
  kRequired,  // Only what cannot be inline: the content of GE's FileConstant nodes.
  kAll,
};

class WeightFiles {
 public:
  // ONNX gets one file, `<model>.<digest>.data`, for all but its smallest tensors. GE gets a file
  // for each constant, in `air_weight/<model>.<digest>/`.
  WeightFiles(Model& model, WeightsToMove which, const std::filesystem::path& model_path);

  bool empty() const { return files_.empty(); }
  std::vector<std::filesystem::path> paths() const;

  // Null if the tensor stays inline.
  const WeightLocation* Find(const Tensor* tensor) const {
    const auto found = locations_.find(tensor);
    return found != locations_.end() ? &found->second : nullptr;
  }

  // Writes the files, calls `commit_model`, and removes the files that we once wrote for the model
  // that it replaced. After a failure the folder is as it was.
  absl::Status Commit(absl::FunctionRef<absl::Status()> commit_model) const;

 private:
  struct File {
    std::string path;
    std::vector<std::string_view> pieces;
  };

  void CollectForOnnx(Model& model);
  void CollectForGe(Model& model, WeightsToMove which);
  std::string Digest() const;
  std::vector<std::filesystem::path> ReplacedSets() const;

  std::filesystem::path model_path_;
  std::string prefix_;  // Of the names of all sets for this model path.
  std::string set_;     // This set's file or folder.
  std::vector<File> files_;
  absl::flat_hash_map<const Tensor*, WeightLocation> locations_;
};

}  // namespace graphport
