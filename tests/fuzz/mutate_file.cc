// Replaces libFuzzer's mutations by ones that mostly leave a file readable.
#include <cstring>
#include <optional>
#include <string>

#include "graphport/converters/om/container.h"
#include "graphport/tests/fuzz/harness.h"
#include "graphport/tests/fuzz/libfuzzer.h"
#include "graphport/tests/fuzz/mutate_fields.h"

namespace graphport::fuzz {
namespace {

constexpr size_t kOmHeaderSize = 256;
constexpr size_t kOmLengthOffset = 76;
constexpr size_t kOmWideLengthOffset = 184;

void AppendWords(std::initializer_list<size_t> words, std::string& out) {
  for (const auto word : words) out.append(reinterpret_cast<const char*>(&word), sizeof(uint32_t));
}

void SetOmLength(std::string& om) {
  if (om.size() < kOmHeaderSize) return;
  const auto length = static_cast<uint32_t>(om.size() - kOmHeaderSize);
  const bool is_wide = om[kOmWideLengthOffset] != 0 || om[kOmWideLengthOffset + 1] != 0;
  std::memcpy(&om[is_wide ? kOmWideLengthOffset : kOmLengthOffset], &length, sizeof length);
}

// Mutates one of the definitions, and packs them all anew.
std::optional<std::string> MutateOm(std::string_view om, unsigned seed) {
  auto models = om::ReadContainer(om);
  if (!models.ok()) return std::nullopt;
  std::string_view& chosen = (*models)[seed % models->size()].definition;
  const std::optional<std::string> mutated = MutateFields(chosen, "", seed);
  if (!mutated) return std::nullopt;
  chosen = *mutated;
  constexpr size_t kVersion2 = 0x20000000;
  constexpr size_t kCountOffset = 156;
  std::string out(om::kMagic);
  AppendWords({kOmHeaderSize, kVersion2}, out);
  out.resize(kCountOffset);
  AppendWords({models->size()}, out);
  out.resize(kOmHeaderSize);
  for (const auto& [definition, weights] : *models) {
    AppendWords({2, 0, 0, definition.size(), 1, definition.size(), weights.size()}, out);
    out.append(definition).append(weights);
  }
  SetOmLength(out);
  return out;
}

std::string MutateBytes(std::string_view file, size_t max_size) {
  std::string bytes(file);
  bytes.resize(max_size);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), file.size(), max_size));
  return bytes;
}

size_t Deliver(const std::string& bytes, uint8_t* out, size_t max_size) {
  return bytes.size() <= max_size ? bytes.copy(reinterpret_cast<char*>(out), max_size) : 0;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  const std::string_view file = AsBytes(data, size);
  const bool is_om = file.starts_with(om::kMagic);
  std::optional<std::string> mutated;
  if (seed % 7 != 0) mutated = is_om ? MutateOm(file, seed) : MutateFields(file, "", seed);
  if (!mutated) {
    mutated = MutateBytes(file, max_size);
    if (is_om && seed % 16 != 0) SetOmLength(*mutated);
  }
  return Deliver(*mutated, data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t max_size,
                                            unsigned seed) {
  const auto mutated = MutateFields(AsBytes(data, size), AsBytes(donor, donor_size), seed);
  return mutated ? Deliver(*mutated, out, max_size) : 0;
}

}  // namespace graphport::fuzz
