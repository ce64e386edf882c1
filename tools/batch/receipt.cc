#include "graphport/tools/batch/receipt.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/version.h"
#include "graphport/tools/batch/record_json.h"
#include "graphport/tools/batch/state_folder.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
// A larger file is judged by its times alone: it is mostly weights or text, and to read it again
// would add a good part to the cost of converting it.
constexpr uint64_t kLargestDigested = 64 << 20;

std::string Digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

class FileState {
 public:
  explicit FileState(fs::path path)
      : path_(std::move(path)),
        exists_(stat(path_.c_str(), &info_) == 0 && S_ISREG(info_.st_mode)) {}

  bool exists() const { return exists_; }
  uint64_t bytes() const { return exists_ ? info_.st_size : 0; }

  // Differs after any change to the file. Empty if there is none.
  std::string Stamp() const {
    if (!exists_) return "";
    return absl::StrCat(info_.st_size, " ", info_.st_ino, " ", info_.st_mtim.tv_sec, " ",
                        info_.st_mtim.tv_nsec, " ", info_.st_ctim.tv_sec, " ",
                        info_.st_ctim.tv_nsec);
  }

  bool ChangedAfter(const FileState& other) const {
    return std::pair(info_.st_ctim.tv_sec, info_.st_ctim.tv_nsec) >
           std::pair(other.info_.st_mtim.tv_sec, other.info_.st_mtim.tv_nsec);
  }

  Json Describe() const {
    Json entry;
    entry["bytes"] = bytes();
    entry["digest"] = ContentDigest();
    return entry;
  }

  bool HasContentOf(const Json& entry) const {
    const std::string digest = entry.at("digest");
    return !digest.empty() && entry.at("bytes") == bytes() && digest == ContentDigest();
  }

 private:
  // Empty if unknown.
  std::string ContentDigest() const {
    if (!exists_ || bytes() > kLargestDigested) return "";
    const absl::StatusOr<MappedFile> file = MapFile(path_);
    return file.ok() ? Digest(file->bytes) : "";
  }

  fs::path path_;
  struct stat info_{};
  bool exists_;
};

// All that decides a result, apart from the content of files.
std::string SettingsDigest(const Options& options) {
  std::string text;
  const auto add = [&](const absl::AlphaNum& value) {
    absl::StrAppend(&text, value.size(), ":", value.Piece());
  };
  const auto add_all = [&](const auto& values) {
    add(values.size());
    for (const auto& value : values) add(value);
  };
  // These bindings stop compiling when an option is added.
  const auto& [groups, passes, dump_folder, translate, save, strip_weights, check] =
      options.convert;
  const auto& [mode, input_shapes, opset] = translate;
  const auto& [format, weights] = save;
  add(Version());
  add_all(groups);
  add_all(passes);
  add(dump_folder.native());
  add(static_cast<int>(mode));
  add(input_shapes.size());
  for (const InputShape& shape : input_shapes) {
    add(shape.name);
    add_all(shape.sizes);
  }
  add(opset ? absl::StrCat(*opset) : "");
  add(static_cast<int>(format.value_or(Format::kOnnx)));
  add(static_cast<int>(weights));
  add(static_cast<int>(strip_weights));
  if (options.verify) {
    add_all(options.verify->input_files);
    add(options.verify->seed);
    add(options.verify->tolerance.relative.value_or(-1));
    add(options.verify->tolerance.absolute.value_or(-1));
  }
  return Digest(text);
}

// So that the folders may move, or be spelt differently next time.
std::string NameBelow(const fs::path& folder, const fs::path& path) {
  const std::string prefix = folder / "";
  return path.native().starts_with(prefix) ? path.native().substr(prefix.size())
                                           : absolute(path).native();
}

bool IsSameSource(const fs::path& path, const Json& entry) {
  const FileState file(path);
  return entry.at("stamp") == file.Stamp() || file.HasContentOf(entry);
}

// An output has no stamp, so that equal runs leave equal folders. The receipt's own time serves.
bool IsSameOutput(const fs::path& path, const Json& entry, const FileState& receipt) {
  const FileState file(path);
  return file.exists() && entry.at("bytes") == file.bytes() &&
         (!file.ChangedAfter(receipt) || file.HasContentOf(entry));
}

absl::StatusOr<Json> DescribeSource(const fs::path& path, const std::string& stamp) {
  Json entry = FileState(path).Describe();
  if (FileState(path).Stamp() != stamp) {
    return InFile(path, absl::AbortedError("the file changed during the conversion"));
  }
  entry["stamp"] = stamp;
  return entry;
}

// Not an OutputFile, which costs several times as much and guards against nothing that matters.
absl::Status WriteInPlace(const fs::path& path, std::string_view text) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const bool is_written =
      file && write(file.number(), text.data(), text.size()) == text.size() && file.Close();
  return is_written ? absl::OkStatus() : FileError(path, "write");
}

}  // namespace

Receipt::Receipt(const Job& job, const Options& options)
    : job_(job),
      options_(options),
      path_(StateFolder(options.output_folder) / (Digest(job.output.native()) + ".json")),
      input_stamp_(FileState(job.input).Stamp()) {}

bool Receipt::Recall(Record& record) const {
  const FileState receipt(path_);
  if (!receipt.exists()) return false;
  const absl::StatusOr<MappedFile> file = MapFile(path_);
  if (!file.ok()) return false;
  const auto is_same_source = [&](const Json& entry) {
    return IsSameSource(job_.input.parent_path() / GetText(entry, "path"), entry);
  };
  const auto is_same_output = [&](const Json& entry) {
    return IsSameOutput(options_.output_folder / GetText(entry, "path"), entry, receipt);
  };
  try {
    const Json json = Json::parse(file->bytes);
    if (json.at("version") != kVersion || json.at("settings") != SettingsDigest(options_) ||
        !IsSameSource(job_.input, json.at("input")) ||
        !std::ranges::all_of(json.at("sources"), is_same_source) ||
        !std::ranges::all_of(json.at("outputs"), is_same_output)) {
      return false;
    }
    GetResults(json, record);
    return true;
  } catch (const Json::exception&) {
    return false;
  }
}

void Receipt::AddSource(const fs::path& path) {
  const auto [source, is_new] = source_stamps_.try_emplace(path);
  if (is_new) source->second = FileState(path).Stamp();
}

absl::Status Receipt::Store(Record& record) const {
  Json json;
  json["version"] = kVersion;
  json["settings"] = SettingsDigest(options_);
  ABSL_ASSIGN_OR_RETURN(json["input"], DescribeSource(job_.input, input_stamp_));
  record.input_bytes = json["input"]["bytes"];
  json["sources"] = Json::array();
  for (const auto& [path, stamp] : source_stamps_) {
    ABSL_ASSIGN_OR_RETURN(Json entry, DescribeSource(path, stamp));
    PutText(entry, "path", NameBelow(job_.input.parent_path(), path));
    record.input_bytes += entry["bytes"].get<uint64_t>();
    json["sources"].push_back(std::move(entry));
  }
  record.output_bytes = 0;
  for (const fs::path& path : outputs_) {
    const FileState file(path);
    Json& entry = json["outputs"].emplace_back(file.Describe());
    PutText(entry, "path", NameBelow(options_.output_folder, path));
    if (path.parent_path() != DumpFolder(job_, options_)) record.output_bytes += file.bytes();
  }
  PutResults(json, record);
  return WriteInPlace(path_, json.dump() + "\n");
}

}  // namespace graphport::batch
