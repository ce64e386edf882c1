// How far apart two tensors are.
#pragma once

#include <string>

#include "graphport/ir/tensor.h"

namespace graphport::diffing {

// Such as "3 of 432 values differ, by at most 0.5". It needs little memory for any size.
std::string DescribeWeightChange(const Tensor& a, const Tensor& b);

}  // namespace graphport::diffing
