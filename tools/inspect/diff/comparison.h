// The changes between things that have been paired. References are compared through the pairing,
// so a renamed or fused node does not show in its neighbours.
#pragma once

#include <vector>

#include "graphport/tools/inspect/diff/content_changes.h"
#include "graphport/tools/inspect/diff/pairing.h"

namespace graphport::diffing {

class Comparison {
 public:
  Comparison(Outline& a, Outline& b, const Pairing& pairing, bool all)
      : a_(a), b_(b), pairing_(pairing), all_(all), changes_(a.digester(), b.digester()) {}

  std::vector<Change> OfNodes(Item a, Item b);
  std::vector<Change> OfGraphs(const Graph& a, const Graph& b);
  std::vector<Change> OfModels();

 private:
  bool Corresponds(Source a, Source b) const;
  void CompareNames(Item a, Item b);
  void ComparePortNames(const Node& a, const Node& b);
  void CompareDataEdges(Item a, Item b);
  void CompareControlEdges(Item a, Item b);
  void CompareSubgraphs(const Node& a, const Node& b);
  void CompareLists(std::string_view subject, const std::vector<Source>& a,
                    const std::vector<Source>& b);
  void CompareOpsets(const GraphHeader& a, const GraphHeader& b);
  void CompareOrder(const Graph& a, const Graph& b);

  Outline& a_;
  Outline& b_;
  const Pairing& pairing_;
  bool all_;
  ContentChanges changes_;
};

// A function's name includes its domain and overload.
std::string NameOf(const Graph& graph);
// As LabelOf, but an ONNX graph's list of results is called "outputs".
std::string NameOf(const Outline& outline, Item item);

}  // namespace graphport::diffing
