#include <utility>

#include "absl/status/status_macros.h"
#include "graphport/converters/carry/carry.h"
#include "graphport/converters/detect.h"
#include "graphport/converters/ge/importer.h"
#include "graphport/converters/ge_view/reader.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/load_bytes.h"
#include "graphport/converters/onnx/importer.h"
#include "graphport/ir/verifier.h"

namespace graphport {

absl::StatusOr<Model> Load(const std::filesystem::path& path, const LoadOptions& options) {
  ABSL_ASSIGN_OR_RETURN(MappedFile file, MapFile(path));
  return LoadBytes(std::move(file), path, options);
}

absl::StatusOr<Model> LoadBytes(MappedFile file, const std::filesystem::path& path,
                                const LoadOptions& options) {
  absl::StatusOr<DetectedDocument> input = ReadDocument(file.bytes);
  if (!input.ok()) return InFile(path, input.status());
  if (input->family == Family::kOnnx && ge_view::IsView(input->document)) {
    if (!input->is_binary) file = {};
    input = ge_view::ReadView(input->document);
    if (!input.ok()) return InFile(path, input.status());
  }

  // For a view this is GE text, which can hold whatever is done to the model.
  if (options.format != nullptr) *options.format = FormatOf(input->family, input->is_binary);
  if (options.description != nullptr) *options.description = input->description;
  Model model(input->family);
  model.pool().Keep(input->document.storage);
  if (input->is_binary) model.pool().Keep(file.owner);
  file = {};
  WeightReader weights(path, options, model.pool());
  Findings findings;
  if (input->family == Family::kGe) {
    ge_io::Import(input->document, weights, model, findings);
  } else {
    onnx_io::Import(input->document, weights, model, findings);
  }
  if (input->complete) input->complete(model, findings);
  if (findings.empty()) Unpack(model, findings);
  for (Finding& finding : Verify(model)) findings.push_back(std::move(finding));

  if (options.findings != nullptr) {
    *options.findings = std::move(findings);
  } else if (!findings.empty()) {
    return InFile(path, ToStatus(findings));
  }
  return model;
}

}  // namespace graphport
