// Translates a model's root graph, with its interface.
#pragma once

#include "graphport/converters/ops/translator.h"

namespace graphport::ops {

// Inputs and results keep their names, order and named dimensions. `opset` is the source's.
void TranslateRoot(Translator& translator, const Graph& root, int opset);

}  // namespace graphport::ops
