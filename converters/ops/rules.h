// The table of translation rules. Each family of operators fills in its part, in rules/.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "graphport/converters/ops/op.h"

namespace graphport::ops {

enum class Evidence : uint8_t {
  kDocumented,  // The vendor's documentation, source or converter shows the mapping.
  kInferred,    // It rests on the operator's signature, or on the framework that it imitates.
};

struct Rule {
  std::function<void(Op&)> translate;
  std::string result;  // What the operator becomes, in a few words, for the documentation.
  Evidence evidence;
};

class Rules {
 public:
  using Table = std::map<std::string, Rule, std::less<>>;
  // An ONNX attribute and its GE counterpart.
  using AttributePairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // Every rule. An ONNX operator without one is translated through its function body, if it has
  // one.
  static const Rules& All();

  const Table& from(Family family) const { return family == Family::kOnnx ? from_onnx_ : from_ge_; }

  void FromOnnx(std::string_view type, std::string_view result, std::function<void(Op&)> translate,
                Evidence evidence = Evidence::kDocumented);
  void FromGe(std::string_view type, std::string_view result, std::function<void(Op&)> translate,
              Evidence evidence = Evidence::kDocumented);

  // Two operators with the same inputs, outputs and meaning: both directions, or only from GE.
  void Same(std::string_view onnx, std::string_view ge, AttributePairs attributes = {},
            Evidence evidence = Evidence::kDocumented);
  void SameFromGe(std::string_view onnx, std::string_view ge, AttributePairs attributes = {},
                  Evidence evidence = Evidence::kDocumented);

 private:
  Table from_onnx_;
  Table from_ge_;
};

void AddActivationRules(Rules& rules);
void AddArithmeticRules(Rules& rules);
void AddAttentionRules(Rules& rules);
void AddConstantRules(Rules& rules);
void AddControlFlowRules(Rules& rules);
void AddConvolutionRules(Rules& rules);
void AddDetectionRules(Rules& rules);
void AddIndexingRules(Rules& rules);
void AddLayoutRules(Rules& rules);
void AddLogicRules(Rules& rules);
void AddLossRules(Rules& rules);
void AddMatrixRules(Rules& rules);
void AddNormalisationRules(Rules& rules);
void AddPaddingRules(Rules& rules);
void AddPoolingRules(Rules& rules);
void AddQuantisationRules(Rules& rules);
void AddRandomRules(Rules& rules);
void AddRecurrentRules(Rules& rules);
void AddReductionRules(Rules& rules);
void AddResizeRules(Rules& rules);
void AddSequenceRules(Rules& rules);
void AddShapeRules(Rules& rules);
void AddSignalRules(Rules& rules);
void AddSlicingRules(Rules& rules);
void AddTextRules(Rules& rules);

}  // namespace graphport::ops
