#include "graphport/converters/weights/weight_files.h"

#include <algorithm>
#include <array>
#include <ranges>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/mapping/utf8.h"
#include "graphport/ir/boundary.h"

namespace graphport {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kGeFolder = "air_weight";
constexpr std::string_view kOnnxSuffix = ".data";
constexpr size_t kDigestLength = 16;
constexpr size_t kLongestStem = 160;
constexpr size_t kPage = 4096;
constexpr std::array<char, kPage> kPadding{};

// Shape inference needs small tensors, and cannot read external ones.
bool IsWorthMoving(const Tensor& tensor) {
  return !tensor.payload.absent() &&
         ByteSize(*tensor.type).value_or(0) > (IsInteger(tensor.type->element) ? 1024 : 64);
}

std::string SafeFileName(std::string_view text) {
  std::string name(text.substr(0, kLongestStem));
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  return name;
}

// What a location may hold of the model's file name. ONNX takes any ".." for a way out.
std::string StemOf(const fs::path& model_path) {
  const std::string name = model_path.filename();
  const bool is_usable = name.size() <= kLongestStem && IsUtf8(name) &&
                         name.find("..") == std::string::npos && !name.ends_with('.');
  return is_usable ? name
                   : absl::StrCat(SafeFileName(name), "_", XXH3_64bits(name.data(), name.size()));
}

absl::Status WriteFile(const fs::path& path, absl::Span<const std::string_view> pieces) {
  std::error_code error;
  if (path.has_parent_path()) create_directories(path.parent_path(), error);
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));
  ABSL_RETURN_IF_ERROR(file.Write(pieces));
  return file.Commit();
}

bool Mentions(const fs::path& file, std::string_view digest) {
  const absl::StatusOr<MappedFile> mapped = MapFile(file);
  return mapped.ok() && mapped->bytes.find(digest) != std::string_view::npos;
}

// A set may also serve a renamed model, or a copy beside this one, which has the same size.
bool IsOnlyUser(const fs::path& model, std::string_view digest) {
  std::error_code error;
  const uintmax_t size = file_size(model, error);
  for (fs::directory_iterator entry(model.parent_path() / ".", error), end; entry != end;
       entry.increment(error)) {
    const bool may_be_copy = entry->path().filename() != model.filename() &&
                             !entry->is_symlink(error) && entry->is_regular_file(error) &&
                             entry->file_size(error) == size;
    if (may_be_copy && Mentions(entry->path(), digest)) return false;
  }
  return Mentions(model, digest);
}

void RemoveSet(const fs::path& set) {
  std::error_code error;
  remove_all(set, error);
  // This removes the folder only if it is now empty.
  if (set.parent_path().filename() == kGeFolder) rmdir(set.parent_path().c_str());
}

}  // namespace

WeightFiles::WeightFiles(Model& model, WeightsToMove which, const fs::path& model_path)
    : model_path_(model_path), prefix_(StemOf(model_path) + ".") {
  if (model.family() == Family::kGe) {
    CollectForGe(model, which);
  } else if (which == WeightsToMove::kAll) {
    CollectForOnnx(model);
  }
  if (files_.empty()) return;
  set_ = model.family() == Family::kGe ? absl::StrCat(kGeFolder, "/", prefix_, Digest())
                                       : absl::StrCat(prefix_, Digest(), kOnnxSuffix);
  for (File& file : files_) file.path.insert(0, set_);
  for (auto& [tensor, location] : locations_) location.path.insert(0, set_);
}

void WeightFiles::CollectForOnnx(Model& model) {
  size_t size = 0;
  const auto add = [&](const Tensor* tensor) {
    if (!IsWorthMoving(*tensor) || locations_.contains(tensor)) return;
    if (files_.empty()) files_.emplace_back();
    const std::string_view bytes = DenseBytes(*tensor, model.pool());
    // Aligned, so that a runtime can map the tensor instead of copying it.
    const size_t padding = -size % (bytes.size() >= 16 * kPage ? kPage : 64);
    files_[0].pieces.insert(files_[0].pieces.end(), {{kPadding.data(), padding}, bytes});
    locations_[tensor] = {"", static_cast<int64_t>(size + padding), std::ssize(bytes)};
    size += padding + bytes.size();
  };
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    for (const NodeId node : graph.nodes()) {
      for (const Attribute* attribute : graph.node(node).attributes) {
        if (const auto tensor = attribute->As<const Tensor*>()) add(*tensor);
        std::ranges::for_each(attribute->As<TensorSpan>().value_or(TensorSpan()), add);
      }
    }
  }
}

void WeightFiles::CollectForGe(Model& model, WeightsToMove which) {
  absl::flat_hash_map<std::pair<const char*, size_t>, size_t> file_of_bytes;
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model.graph(id);
    for (const NodeId node_id : graph.nodes()) {
      const Node& node = graph.node(node_id);
      const Tensor* const tensor = ConstantOf(node);
      if (tensor == nullptr || tensor->payload.absent()) continue;
      const bool is_movable = which == WeightsToMove::kAll && !tensor->payload.bytes.empty();
      if (!is_movable && node.type != "FileConstant") continue;
      const std::string_view bytes = DenseBytes(*tensor, model.pool());
      const auto [file, is_new] =
          file_of_bytes.try_emplace({bytes.data(), bytes.size()}, files_.size());
      if (is_new) {
        files_.push_back({absl::StrCat("/", files_.size(), "_", SafeFileName(node.name)), {bytes}});
      }
      locations_[tensor] = {files_[file->second].path, 0, std::ssize(bytes)};
    }
  }
}

std::vector<fs::path> WeightFiles::paths() const {
  std::vector<fs::path> paths;
  paths.reserve(files_.size());
  for (const File& file : files_) paths.push_back(model_path_.parent_path() / file.path);
  return paths;
}

std::string WeightFiles::Digest() const {
  constexpr size_t kBlock = 8 << 20;
  std::vector<std::string_view> blocks;
  for (const File& file : files_) {
    blocks.emplace_back(file.path);
    for (const std::string_view piece : file.pieces) {
      for (size_t at = 0; at < piece.size(); at += kBlock)
        blocks.push_back(piece.substr(at, kBlock));
    }
  }
  std::vector<uint64_t> hashes(blocks.size());
  ParallelFor(blocks.size(), [&](size_t i, int /*worker*/) {
    hashes[i] = XXH3_64bits(blocks[i].data(), blocks[i].size());
  });
  return absl::StrCat(
      absl::Hex(XXH3_64bits(hashes.data(), hashes.size() * sizeof(uint64_t)), absl::kZeroPad16));
}

std::vector<fs::path> WeightFiles::ReplacedSets() const {
  std::vector<fs::path> sets;
  std::error_code error;
  if (!is_regular_file(symlink_status(model_path_, error))) return sets;
  // To list the folder for each of many small models would take quadratic time.
  constexpr uintmax_t kLargestSearched = 16 << 20;
  if (file_size(model_path_, error) <= kLargestSearched && !Mentions(model_path_, kOnnxSuffix) &&
      !Mentions(model_path_, kGeFolder)) {
    return sets;
  }
  const fs::path folder = model_path_.parent_path();
  for (const auto& [below, suffix] :
       {std::pair(std::string_view("."), kOnnxSuffix), {kGeFolder, ""}}) {
    for (fs::directory_iterator entry(folder / below, error), end; entry != end;
         entry.increment(error)) {
      const std::string name = entry->path().filename();
      if (name.size() != prefix_.size() + kDigestLength + suffix.size() ||
          !name.starts_with(prefix_) || !name.ends_with(suffix) || set_.ends_with(name)) {
        continue;
      }
      const std::string digest = name.substr(prefix_.size(), kDigestLength);
      if (std::ranges::all_of(digest, absl::ascii_isxdigit) && IsOnlyUser(model_path_, digest)) {
        sets.push_back(entry->path());
      }
    }
  }
  return sets;
}

absl::Status WeightFiles::Commit(absl::FunctionRef<absl::Status()> commit_model) const {
  const fs::path folder = model_path_.parent_path();
  const std::vector<fs::path> replaced = ReplacedSets();
  std::error_code error;
  const bool is_new_set = !files_.empty() && !exists(folder / set_, error);
  absl::Status status;
  for (const File& file : files_) {
    if (status.ok()) status = WriteFile(folder / file.path, file.pieces);
  }
  if (status.ok()) status = commit_model();
  if (status.ok()) {
    std::ranges::for_each(replaced, RemoveSet);
  } else if (is_new_set) {
    RemoveSet(folder / set_);
  }
  return status;
}

}  // namespace graphport
