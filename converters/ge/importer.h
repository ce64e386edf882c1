// A GE document to the IR, faithfully.
#pragma once

#include "graphport/converters/weights/weight_reader.h"
#include "graphport/converters/wire/document.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/model.h"

namespace graphport::ge_io {

// Fills an empty model, whose pool must keep the document's bytes. The document must have a graph.
// What cannot be linked is reported and left out.
void Import(const wire::Document& document, WeightReader& weights, Model& model,
            Findings& findings);

}  // namespace graphport::ge_io
