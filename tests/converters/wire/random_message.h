// Seeded random messages of any schema, and random damage to their encodings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/message.h"

namespace graphport::wire {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  size_t Below(size_t bound) { return engine_() % bound; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  std::string Pick(const std::vector<std::string_view>& choices) {
    return std::string(choices[Below(choices.size())]);
  }

 private:
  std::mt19937_64 engine_;
};

// Sets about `budget` values. Map keys are distinct and ascending, as TextFormat prints them.
void FillRandomly(google::protobuf::Message& message, Random& random, int budget);

// Cuts `bytes` short, deletes or repeats a few, or inserts one of `fragments`.
std::string Mutate(std::string bytes, const std::vector<std::string_view>& fragments,
                   Random& random);

}  // namespace graphport::wire
