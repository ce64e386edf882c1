#include "graphport/converters/ops/model_header.h"

#include <algorithm>

#include "graphport/converters/mapping/rest.h"
#include "graphport/converters/onnx/fields.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/converters/ops/labels.h"
#include "graphport/converters/wire/binary.h"

namespace graphport::ops {
namespace {

std::string_view DescriptiveFields(std::string_view model_fields, Pool& pool) {
  constexpr uint32_t kDomain = 4;
  constexpr uint32_t kDocString = 6;
  constexpr uint32_t kMetadata = 14;
  RestCollector fields;
  for (const wire::Field& field : wire::Fields(model_fields)) {
    const bool is_descriptive =
        (field.number >= kDomain && field.number <= kDocString) || field.number == kMetadata;
    if (is_descriptive && !field.bytes.empty()) fields.Add(field);
  }
  return fields.Finish(pool);
}

std::vector<Opset> KeptImports(const OnnxHeader& header, bool keeps_imports) {
  std::vector<Opset> opsets = header.opsets;
  std::erase_if(opsets, [&](const Opset& opset) {
    return opset.domain == kGeDialect ||
           (!keeps_imports && !onnx_io::CanonicalDomain(opset.domain).empty());
  });
  return opsets;
}

}  // namespace

int OnnxHeader::opset() const {
  return static_cast<int>(
      std::clamp<int64_t>(onnx_io::OpsetOf({.opsets = opsets}, "").value_or(0), 0, INT32_MAX));
}

OnnxHeader ReadOnnxHeader(Model& model) {
  const GraphHeader& root = model.root().header();
  if (model.family() == Family::kOnnx)
    return {root.opsets, DescriptiveFields(model.rest.bytes, model.pool())};
  OnnxHeader header;
  const StringSpan domains =
      root.attributes.Get<StringSpan>(kOpsetDomainsLabel).value_or(StringSpan());
  const IntSpan versions = root.attributes.Get<IntSpan>(kOpsetVersionsLabel).value_or(IntSpan());
  for (size_t i = 0; i < std::min(domains.size(), versions.size()); ++i)
    header.opsets.push_back({domains[i], versions[i]});
  const std::string_view fields =
      root.attributes.Get<std::string_view>(kModelFieldsLabel).value_or("");
  if (wire::Validate(fields, "onnx.ModelProto").ok())
    header.fields = DescriptiveFields(fields, model.pool());
  return header;
}

void WriteOnnxHeader(const OnnxHeader& header, int opset, bool keeps_imports, Model& model) {
  std::string_view& name = model.root().header().name;
  if (name.empty()) name = "graph";
  model.root().header().opsets = KeptImports(header, keeps_imports);
  model.attributes = {};
  model.rest = {header.fields, Family::kOnnx};
  onnx_io::SetOpset(model, "", opset);
  onnx_io::StampHeader(model);
}

void WriteGeHeader(const OnnxHeader& header, bool keeps_imports, Model& model) {
  std::vector<std::string_view> domains;
  std::vector<int64_t> versions;
  for (const Opset& opset : KeptImports(header, keeps_imports)) {
    domains.push_back(opset.domain);
    versions.push_back(opset.version);
  }
  Pool& pool = model.pool();
  Attributes labels = pool.With(pool.With({}, kOpsetDomainsLabel, StringSpan(domains)),
                                kOpsetVersionsLabel, IntSpan(versions));
  if (!header.fields.empty()) labels = pool.With(labels, kModelFieldsLabel, header.fields);
  model.root().header().attributes = labels;
  if (model.rest.family != Family::kGe) model.rest = {.family = Family::kGe};
}

}  // namespace graphport::ops
