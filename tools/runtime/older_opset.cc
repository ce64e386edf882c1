#include "graphport/tools/runtime/older_opset.h"

#include <onnx/onnx_pb.h>

#include <exception>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/io/mapped_file.h"
#include "graphport/converters/io/output_file.h"

// From onnx/version_converter/convert.h, which defines every adapter inline.
namespace onnx::version_conversion {
ModelProto ConvertVersion(const ModelProto& model, int target_version);
}

namespace graphport::runtime {

absl::Status ConvertDown(const std::filesystem::path& file, std::optional<int> opset,
                         std::optional<int> ir_version) {
  ABSL_ASSIGN_OR_RETURN(const MappedFile input, MapFile(file));
  onnx::ModelProto model;
  if (!model.ParseFromString(input.bytes))
    return absl::InvalidArgumentError("it nests too deeply for libprotobuf");
  try {
    if (opset) model = onnx::version_conversion::ConvertVersion(model, *opset);
  } catch (const std::exception& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("ONNX Runtime ends at opset ", opset.value_or(0),
                     ", and ONNX cannot convert it down: ", error.what()));
  }
  if (ir_version) model.set_ir_version(*ir_version);
  ABSL_ASSIGN_OR_RETURN(OutputFile output, OutputFile::Create(file));
  ABSL_RETURN_IF_ERROR(output.Write({model.SerializeAsString()}));
  return output.Commit();
}

}  // namespace graphport::runtime
