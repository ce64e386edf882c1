// Random inputs for a model.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graphport/ir/graph.h"
#include "graphport/tools/runtime/session.h"

namespace graphport::runtime {

// A type does not say which values a model accepts, so these are tried in turn until it runs.
struct InputStyle {
  int64_t first_size;  // For an unknown size on the first axis.
  int64_t other_size;
  int64_t least_int;  // Unless the input indexes a table, whose size then decides.
  int64_t most_int;
  double least_float;  // Up to 1.
};

inline constexpr auto kInputStyles = std::to_array<InputStyle>({
    {2, 8, 1, 4, -1},
    {2, 8, 1, 4, 0.1},
    {1, 64, 1, 4, -1},
    {1, 64, 1, 1, 0.1},
    {2, 2, 0, 1, -1},
    {1, 224, 0, 1, -1},
    {1, 1, 1, 1, 0.1},
    {1, 1, 0, 0, 0.1},
});

class SeededInputs {
 public:
  SeededInputs(const Graph& graph, const InputStyle& style, uint64_t seed, Pool& pool)
      : graph_(graph), style_(style), random_(seed), pool_(pool) {}

  // Fixes the named sizes of `declared` from an input that the user gave.
  void Learn(const Type& declared, const Type& given);

  // `type` is the input's, or a more exact one.
  absl::StatusOr<Datum> Make(NodeId input, const Type* type);

 private:
  absl::StatusOr<const Tensor*> MakeTensor(NodeId input, const Type& declared);
  std::string_view RandomBytes(const Type& type);

  const Graph& graph_;
  InputStyle style_;
  std::mt19937_64 random_;
  Pool& pool_;
  absl::flat_hash_map<std::string_view, int64_t> named_sizes_;
};

}  // namespace graphport::runtime
