#include "graphport/tools/batch/receipt.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/descriptor.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/version.h"
#include "graphport/tools/batch/record_json.h"

namespace graphport::batch {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
// A larger file is judged by its times alone: it is mostly weights or text, and to read it again
// would add a good part to the cost of converting it.
constexpr uint64_t kLargestDigested = 64 << 20;
// The outputs of a receipt in a journal are read again by each run.
constexpr uint64_t kLargestJournalled = 256 << 10;

std::string HexText(XXH128_hash_t hash) {
  return absl::StrCat(absl::Hex(hash.high64, absl::kZeroPad16),
                      absl::Hex(hash.low64, absl::kZeroPad16));
}

std::string Digest(std::string_view bytes) {
  return HexText(XXH3_128bits(bytes.data(), bytes.size()));
}

// What `stat` says of a regular file.
class FileState {
 public:
  explicit FileState(const std::string& path)
      : exists_(stat(path.c_str(), &info_) == 0 && S_ISREG(info_.st_mode)) {}
  explicit FileState(const Descriptor& file)
      : exists_(fstat(file.number(), &info_) == 0 && S_ISREG(info_.st_mode)) {}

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

 private:
  struct stat info_{};
  bool exists_;
};

struct Content {
  FileState state;     // After it was read.
  std::string digest;  // Empty if unknown.

  void PutInto(Json& entry) const {
    entry["bytes"] = state.bytes();
    entry["digest"] = digest;
  }
};

// It reads rather than maps, so a file that shrinks is no danger.
Content ReadContent(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  const FileState before(file);
  if (!before.exists() || before.bytes() > kLargestDigested) return {before};
  XXH3_state_t hash{};
  XXH3_128bits_reset(&hash);
  std::array<char, 64 << 10> piece;
  for (uint64_t left = before.bytes(); left != 0;) {
    const ssize_t size = read(file.number(), piece.data(), std::min<uint64_t>(left, piece.size()));
    if (size <= 0) return {FileState(file)};
    XXH3_128bits_update(&hash, piece.data(), size);
    left -= size;
  }
  return {FileState(file), HexText(XXH3_128bits_digest(&hash))};
}

bool HasContentOf(const Json& entry, const fs::path& path) {
  const std::string digest = entry.at("digest");
  return !digest.empty() && digest == ReadContent(path).digest;
}

// So that the folders may move, or be spelt differently next time.
std::string NameBelow(const fs::path& folder, const fs::path& path) {
  const std::string prefix = folder / "";
  return path.native().starts_with(prefix) ? path.native().substr(prefix.size())
                                           : absolute(path).native();
}

bool IsSameSource(const fs::path& path, const Json& entry) {
  return entry.at("stamp") == FileState(path).Stamp() || HasContentOf(entry, path);
}

// An output has no stamp, so that equal runs leave equal folders. The receipt's own time serves,
// if it has a file of its own.
bool IsSameOutput(const fs::path& path, const Json& entry, const FileState* receipt) {
  if (receipt == nullptr) return HasContentOf(entry, path);
  const FileState file(path);
  return file.exists() && entry.at("bytes") == file.bytes() &&
         (!file.ChangedAfter(*receipt) || HasContentOf(entry, path));
}

std::optional<Record> RecordIfHolds(std::string_view receipt, const FileState* file, const Job& job,
                                    const Options& options, const std::string& settings) {
  const auto is_same_source = [&](const Json& entry) {
    return IsSameSource(job.input.parent_path() / GetText(entry, "path"), entry);
  };
  const auto is_same_output = [&](const Json& entry) {
    return IsSameOutput(options.output_folder / GetText(entry, "path"), entry, file);
  };
  try {
    const Json json = Json::parse(receipt);
    if (json.at("version") != kVersion || json.at("settings") != settings ||
        !IsSameSource(job.input, json.at("input")) ||
        !std::ranges::all_of(json.at("sources"), is_same_source) ||
        !std::ranges::all_of(json.at("outputs"), is_same_output)) {
      return std::nullopt;
    }
    Record record{job.input, job.output, Outcome::kUpToDate};
    GetResults(json, record);
    return record;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

absl::StatusOr<Json> DescribeSource(const fs::path& path, const std::string& stamp) {
  const Content content = ReadContent(path);
  if (content.state.Stamp() != stamp) {
    return InFile(path, absl::AbortedError("the file changed during the conversion"));
  }
  Json entry;
  content.PutInto(entry);
  entry["stamp"] = stamp;
  return entry;
}

// Not an OutputFile, which costs several times as much and guards against nothing that matters.
absl::Status WriteInPlace(const std::string& path, std::string_view text) {
  // With O_TRUNC, ext4 would write the file to the disk at once.
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  const off_t size = std::ssize(text);
  const bool is_written =
      file && write(file.number(), text.data(), size) == size &&
      (lseek(file.number(), 0, SEEK_END) == size || ftruncate(file.number(), size) == 0) &&
      file.Close();
  return is_written ? absl::OkStatus() : FileError(path, "write");
}

}  // namespace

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
  const auto& [groups, passes, dump_folder, translate, save, strip_weights, on_weight_file, check] =
      options.convert;
  const auto& [mode, input_shapes, opset] = translate;
  const auto& [format, weights, on_output] = save;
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

Receipt::Receipt(const Job& job, const Options& options, const std::string& settings)
    : job_(job),
      options_(options),
      settings_(settings),
      key_(Digest(job.output.native())),
      input_stamp_(FileState(job.input).Stamp()) {}

std::optional<Record> Receipt::Recall(const StoredReceipts& stored) const {
  if (const std::string_view line = stored.Line(key_); !line.empty()) {
    if (auto record = RecordIfHolds(line, nullptr, job_, options_, settings_)) return record;
  }
  if (!stored.HasFile(key_)) return std::nullopt;
  const std::string path = ReceiptFile(options_.output_folder, key_);
  const FileState state(path);
  std::string text;
  getline(std::ifstream(path), text);
  return RecordIfHolds(text, &state, job_, options_, settings_);
}

void Receipt::AddSource(const fs::path& path) {
  const auto [source, is_new] = source_stamps_.try_emplace(path);
  if (is_new) source->second = FileState(path).Stamp();
}

absl::Status Receipt::Store(Record& record, Journal& journal) const {
  Json json;
  json["version"] = kVersion;
  json["settings"] = settings_;
  ABSL_ASSIGN_OR_RETURN(json["input"], DescribeSource(job_.input, input_stamp_));
  record.input_bytes = json["input"]["bytes"];
  json["sources"] = Json::array();
  for (const auto& [path, stamp] : source_stamps_) {
    ABSL_ASSIGN_OR_RETURN(Json entry, DescribeSource(path, stamp));
    PutText(entry, "path", NameBelow(job_.input.parent_path(), path));
    record.input_bytes += entry["bytes"].get<uint64_t>();
    json["sources"].push_back(std::move(entry));
  }
  const fs::path dumps = DumpFolder(job_, options_);
  record.output_bytes = 0;
  uint64_t written = 0;
  for (const fs::path& path : outputs_) {
    const Content content = ReadContent(path);
    Json& entry = json["outputs"].emplace_back();
    content.PutInto(entry);
    PutText(entry, "path", NameBelow(options_.output_folder, path));
    written += content.state.bytes();
    if (dumps.empty() || path.parent_path() != dumps) record.output_bytes += content.state.bytes();
  }
  PutResults(json, record);
  if (written <= kLargestJournalled) return journal.Append(key_, json.dump());
  return WriteInPlace(ReceiptFile(options_.output_folder, key_), json.dump() + "\n");
}

}  // namespace graphport::batch
