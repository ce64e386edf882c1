// Gives types to the inputs and results of an extracted part.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "graphport/tools/inspect/extract.h"
#include "graphport/tools/inspect/extract_copy.h"

namespace graphport {

// Whether a GE descriptor has the empty shape that GE gives it before it infers shapes. A scalar's
// may look the same.
bool MayBeUnset(const Type* descriptor);

// `source` is the graph of `model` that `copy` is from. What may be wrong goes to `notes`.
absl::Status TypeBoundary(const Model& model, const Graph& source, const ExtractOptions& options,
                          PartCopy& copy, std::vector<std::string>& notes);

}  // namespace graphport
