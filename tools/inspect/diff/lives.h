// Follows nodes from stage to stage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "graphport/tools/inspect/diff/trace.h"

namespace graphport::diffing {

// How a node answers to the user's word, the best first.
enum class Answer : uint8_t { kByName, kByOrigin, kByType, kNone };

// Of one series. It keeps only the nodes that give the best answer so far.
class Biographer {
 public:
  explicit Biographer(std::string_view word) : word_(word) {}

  // `report` leads to `model` from the stage before, and is null for the first.
  void Observe(size_t stage, const Model& model, const DiffReport* report);

  Answer answer() const { return answer_; }
  std::vector<Life> TakeLives() { return std::move(lives_); }

 private:
  Answer AnswerOf(const Node& node) const;

  std::string_view word_;
  Answer answer_ = Answer::kNone;
  std::vector<Life> lives_;
  std::vector<NodePlace> places_;  // Of each life in the last stage; none if it has ended.
};

}  // namespace graphport::diffing
