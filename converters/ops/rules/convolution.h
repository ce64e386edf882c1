// What forward and transposed convolutions share.
#pragma once

#include <string_view>

#include "graphport/converters/ops/rules.h"
#include "graphport/converters/ops/rules/windows.h"

namespace graphport::ops {

// The window of an ONNX convolution.
Window ReadFilterWindow(Op& op, Value filter);
// GE's strides, dilations, pads and groups.
Attrs GeConvolutionAttributes(const Window& window, int64_t groups);

// A GE convolution of either direction, with its operands in ONNX's layouts.
struct GeConvolution {
  GeConvolution(Op& op, std::string_view data_port, bool is_transposed);
  Value InOwnLayout(Builder& builder, Value y) const;

  std::string_view layout;
  Value x;
  Value filter;
  int64_t groups = 1;
  Window window;
};

void AddTransposedConvolutionRules(Rules& rules);

}  // namespace graphport::ops
