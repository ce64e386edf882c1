// Adds GE nodes in the form that GE's compiler expects.
#pragma once

#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "graphport/converters/ops/ge_signatures.h"
#include "graphport/converters/ops/output_graphs.h"

namespace graphport::ops {

class GeEmitter {
 public:
  GeEmitter(OutputGraphs& output, GeSignatures& signatures)
      : output_(output), signatures_(signatures) {}

  // With a slot for every optional input, the port names, and every declared attribute in its
  // declared kind. Refuses what the signature does not allow.
  NodeId Add(std::string_view type, Values inputs, Attributes attributes, const Types& outputs);

  // Gives the Data, Const and NetOutput nodes of a finished graph their port names and indices.
  void FinishBoundary(Graph& graph);

 private:
  Attributes PortNames(const GeSignature& signature, size_t input_count, size_t output_count);

  OutputGraphs& output_;
  GeSignatures& signatures_;
  absl::flat_hash_map<std::tuple<const GeSignature*, size_t, size_t>, Attributes> port_names_;
};

}  // namespace graphport::ops
