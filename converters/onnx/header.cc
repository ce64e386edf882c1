#include "graphport/converters/onnx/header.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/version.h"

namespace graphport::onnx_io {
namespace {

int64_t IrVersionFor(int64_t opset) {
  // The last opset of each IR version from 4, the first whose initializers need not be inputs.
  constexpr std::array kLastOpsets = {9, 10, 11, 14, 18, 20, 22, 23, 24};
  return 4 + (std::ranges::lower_bound(kLastOpsets, opset) - kLastOpsets.begin());
}

}  // namespace

std::optional<int64_t> OpsetOf(const GraphHeader& header, std::string_view domain) {
  std::optional<int64_t> version;
  for (const Opset& opset : header.opsets) {
    if (CanonicalDomain(opset.domain) == CanonicalDomain(domain)) version = opset.version;
  }
  return version;
}

void SetOpset(Model& model, std::string_view domain, int64_t version) {
  std::vector<Opset>& opsets = model.root().header().opsets;
  if (!OpsetOf(model.root().header(), domain)) opsets.push_back({model.pool().Copy(domain)});
  for (Opset& opset : opsets) {
    if (CanonicalDomain(opset.domain) == CanonicalDomain(domain)) opset.version = version;
  }
}

void StampHeader(Model& model) {
  const std::string_view former = model.rest.For(Family::kOnnx);
  wire::Writer out;
  FieldMerger fields(out, former);
  fields.Int(ModelField::kIrVersion,
             std::max(wire::FindField(former, ModelField::kIrVersion).AsInt(),
                      IrVersionFor(OpsetOf(model.root().header(), "").value_or(0))));
  fields.String(ModelField::kProducerName, "graphport");
  fields.String(ModelField::kProducerVersion, Version());
  fields.Finish();
  model.rest = {model.pool().Copy(out.ToString()), Family::kOnnx};
}

}  // namespace graphport::onnx_io
