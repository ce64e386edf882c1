#include "graphport/converters/om/container.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/wire/validate.h"

namespace graphport::om {
namespace {

constexpr size_t kHeaderSize = 256;
struct HeaderOffset {
  enum : uint8_t {
    kHeaderSize = 4,
    kVersion = 8,
    kNarrowLength = 76,
    kIsEncrypted = 80,
    kModelType = 82,
    kModelCount = 156,
    kWideLength = 184,
  };
};
constexpr uint32_t kVersion1 = 0x10000000;
constexpr uint32_t kVersion2 = 0x20000000;
constexpr uint8_t kBundleType = 5;

struct PartitionType {
  enum : uint8_t { kDefinition = 0, kWeights = 1, kFlowSubmodel = 7 };
};
constexpr uint32_t kSubmodelContentField = 3;
constexpr int kMaxFlowNesting = 16;

template <typename Number>
Number NumberAt(std::string_view bytes, size_t offset) {
  Number number = 0;
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

struct Partition {
  uint32_t type;
  std::string_view bytes;
};

class ContainerReader {
 public:
  explicit ContainerReader(std::string_view file) : file_(file) {}

  absl::StatusOr<std::vector<CompiledModel>> Read() {
    ABSL_RETURN_IF_ERROR(ReadOm(file_, 0));
    if (models_.empty()) return absl::InvalidArgumentError("this .om model holds no graph");
    return std::move(models_);
  }

 private:
  template <typename... Parts>
  absl::Status Damaged(std::string_view place, const Parts&... cause) const {
    return absl::InvalidArgumentError(
        absl::StrCat("not a whole .om model: byte ", place.data() - file_.data(), ": ", cause...));
  }

  absl::Status CheckHeader(std::string_view om) const {
    if (om.size() < kHeaderSize) return Damaged(om, "the header is cut short");
    if (om[HeaderOffset::kIsEncrypted] != 0) {
      return absl::UnimplementedError(
          "this is an encrypted .om model, which graphport cannot read; compile it without "
          "encryption, or use the model that it was compiled from");
    }
    if (om[HeaderOffset::kModelType] == kBundleType) {
      return absl::UnimplementedError(
          "this is a bundle of .om models, which graphport does not read; use the .om of one "
          "graph, or the model that it was compiled from");
    }
    const auto version = NumberAt<uint32_t>(om, HeaderOffset::kVersion);
    if (version != kVersion1 && version != kVersion2) {
      return absl::UnimplementedError(absl::StrCat(
          "this .om model has version 0x", absl::Hex(version), ", which graphport does not know"));
    }
    if (const auto size = NumberAt<uint32_t>(om, HeaderOffset::kHeaderSize); size != kHeaderSize) {
      return Damaged(om, "the header gives its size as ", size, ", not ", kHeaderSize);
    }
    return absl::OkStatus();
  }

  absl::Status ReadOm(std::string_view om, int nesting) {
    ABSL_RETURN_IF_ERROR(CheckHeader(om));
    std::string_view body = om.substr(kHeaderSize);
    const auto wide_length = NumberAt<uint64_t>(om, HeaderOffset::kWideLength);
    const bool is_wide = wide_length != 0;
    const uint64_t length =
        is_wide ? wide_length : NumberAt<uint32_t>(om, HeaderOffset::kNarrowLength);
    if (length != body.size()) {
      return Damaged(body, "the header announces ", length, " bytes, but ", body.size(), " follow");
    }
    const bool has_count = NumberAt<uint32_t>(om, HeaderOffset::kVersion) == kVersion2;
    const uint32_t count = has_count ? NumberAt<uint32_t>(om, HeaderOffset::kModelCount) : 1;
    for (uint32_t block = 0; block < std::max(count, 1U); ++block) {
      ABSL_ASSIGN_OR_RETURN(const std::vector<Partition> partitions, TakeBlock(body, is_wide));
      ABSL_RETURN_IF_ERROR(AddModels(partitions, nesting));
    }
    return absl::OkStatus();
  }

  // Takes a table and its partitions off `body`. Like GE, it adds up sizes and ignores offsets.
  absl::StatusOr<std::vector<Partition>> TakeBlock(std::string_view& body, bool is_wide) const {
    const size_t word = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    const size_t entry_size = 3 * word;
    const size_t count = body.size() < word ? 0 : NumberAt<uint32_t>(body, 0);
    const size_t table_size = word + (count * entry_size);
    if (body.size() < table_size) return Damaged(body, "the partition table is cut short");
    const std::string_view table = body.substr(word, count * entry_size);
    body.remove_prefix(table_size);
    std::vector<Partition> partitions;
    partitions.reserve(count);
    for (size_t index = 0; index < count; ++index) {
      const std::string_view entry = table.substr(index * entry_size);
      const uint64_t size =
          is_wide ? NumberAt<uint64_t>(entry, 2 * word) : NumberAt<uint32_t>(entry, 2 * word);
      if (size > body.size()) {
        return Damaged(entry, "partition ", index, " has ", size, " bytes, but ", body.size(),
                       " are left");
      }
      partitions.push_back({NumberAt<uint32_t>(entry, 0), body.substr(0, size)});
      body.remove_prefix(size);
    }
    return partitions;
  }

  absl::Status AddModels(const std::vector<Partition>& partitions, int nesting) {
    const auto find = [&](uint32_t type) {
      const auto found = std::ranges::find(partitions, type, &Partition::type);
      return found != partitions.end() ? found->bytes : std::string_view();
    };
    if (const std::string_view definition = find(PartitionType::kDefinition); !definition.empty()) {
      models_.push_back({definition, find(PartitionType::kWeights)});
    }
    for (const Partition& partition : partitions) {
      if (partition.type != PartitionType::kFlowSubmodel) continue;
      ABSL_RETURN_IF_ERROR(ReadSubmodel(partition.bytes, nesting + 1));
    }
    return absl::OkStatus();
  }

  absl::Status ReadSubmodel(std::string_view message, int nesting) {
    if (nesting > kMaxFlowNesting) {
      return Damaged(message, "flow models are nested more than ", kMaxFlowNesting, " deep");
    }
    const char* const end = message.data() + message.size();
    for (const char* cursor = message.data(); cursor != end;) {
      wire::Field field;
      if (const std::optional<wire::Defect> defect = wire::ReadUntrustedField(cursor, end, field)) {
        return Damaged({defect->field, end}, defect->cause);
      }
      // A sub-model may also be a user's function, which has no graph.
      if (field.number == kSubmodelContentField && field.bytes.starts_with(kMagic)) {
        ABSL_RETURN_IF_ERROR(ReadOm(field.bytes, nesting));
      }
    }
    return absl::OkStatus();
  }

  std::string_view file_;
  std::vector<CompiledModel> models_;
};

}  // namespace

absl::StatusOr<std::vector<CompiledModel>> ReadContainer(std::string_view file) {
  return ContainerReader(file).Read();
}

}  // namespace graphport::om
