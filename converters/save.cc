#include <optional>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "graphport/converters/carry/carry.h"
#include "graphport/converters/ge/exporter.h"
#include "graphport/converters/ge/external_constants.h"
#include "graphport/converters/ge/prepare.h"
#include "graphport/converters/ge/utf8_check.h"
#include "graphport/converters/ge_view/writer.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/io/output_file.h"
#include "graphport/converters/model_io.h"
#include "graphport/converters/onnx/exporter.h"
#include "graphport/converters/onnx/prepare.h"
#include "graphport/converters/text/printer.h"
#include "graphport/converters/watched_inputs.h"
#include "graphport/converters/weights/absent_weights.h"
#include "graphport/converters/wire/binary.h"
#include "graphport/ir/verifier.h"

namespace graphport {
namespace {

struct Encoded {
  WeightFiles files;
  wire::OutputDocument document;
};

absl::Status Prepare(Model& model, Format format, WeightPlacement placement) {
  const Family family = FamilyOf(format);
  ABSL_RETURN_IF_ERROR(ToStatus(VerifyNesting(model)));
  if (format == Format::kGeOnnx) {
    ABSL_RETURN_IF_ERROR(ge_view::CheckNodes(model));
  }
  if (format != Format::kGeText) {
    ABSL_RETURN_IF_ERROR(ge_io::CheckUtf8(model));
  }
  if (placement == WeightPlacement::kInline) {
    for (const GraphId id : model.graphs()) ge_io::InlineFileConstants(model.graph(id));
  }
  ABSL_RETURN_IF_ERROR(TurnAbsentWeightsIntoInputs(model).status());
  Pack(model, family);
  if (family == Family::kOnnx) return onnx_io::Prepare(model);
  ge_io::Prepare(model);
  return absl::OkStatus();
}

absl::StatusOr<wire::OutputDocument> Export(Model& model, Format format, const WeightFiles& files) {
  if (format == Format::kGeOnnx) return ge_view::Export(model, files);
  return model.family() == Family::kGe ? ge_io::Export(model, files)
                                       : onnx_io::Export(model, files);
}

absl::StatusOr<Encoded> Encode(Model& model, Format format, WeightsToMove which,
                               const std::filesystem::path& path) {
  WeightFiles files(model, which, path);
  ABSL_ASSIGN_OR_RETURN(wire::OutputDocument document, Export(model, format, files));
  return Encoded{std::move(files), std::move(document)};
}

// Trying the weights inline costs little, because the document only borrows them.
absl::StatusOr<Encoded> EncodeWithinLimit(Model& model, Format format, WeightPlacement placement,
                                          const std::filesystem::path& path) {
  const auto too_large = [](size_t size, std::string_view advice) {
    return absl::OutOfRangeError(
        absl::StrCat("the model would have ", size, " bytes, but the format ends at 2 GB", advice));
  };
  if (placement != WeightPlacement::kExternal) {
    ABSL_ASSIGN_OR_RETURN(Encoded encoded, Encode(model, format, WeightsToMove::kRequired, path));
    const size_t size = wire::BinarySize(encoded.document);
    if (size <= wire::kMaxMessageSize) return encoded;
    if (placement == WeightPlacement::kInline) return too_large(size, "; use --weights auto");
  }
  ABSL_ASSIGN_OR_RETURN(Encoded encoded, Encode(model, format, WeightsToMove::kAll, path));
  const size_t size = wire::BinarySize(encoded.document);
  if (size > wire::kMaxMessageSize) return too_large(size, ", even with its weights outside");
  return encoded;
}

absl::Status Write(const wire::OutputDocument& document, Format format,
                   const std::filesystem::path& path, OutputFile& file) {
  if (!IsText(format)) {
    Buffer scratch;
    return file.Write(wire::BinaryPieces(document, scratch));
  }
  absl::Status written;
  const absl::Status printed = text::PrintText(
      document, format == Format::kGeText ? wire::Root::kGeModel : wire::Root::kOnnxModel,
      [&](std::string_view text) { return written = file.Write({text}); });
  return written.ok() ? InFile(path, printed) : written;
}

}  // namespace

absl::Status Save(Model model, const std::filesystem::path& path, const SaveOptions& options) {
  return WatchedInputs().Save(std::move(model), path, options);
}

absl::Status WatchedInputs::Save(Model model, const std::filesystem::path& path,
                                 const SaveOptions& options) const {
  ABSL_RETURN_IF_ERROR(Check());
  ABSL_ASSIGN_OR_RETURN(const Format format, options.format ? *options.format : FormatOfName(path));
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Create(path));
  ABSL_RETURN_IF_ERROR(InFile(path, Prepare(model, format, options.weights)));
  const absl::StatusOr<Encoded> encoded = EncodeWithinLimit(model, format, options.weights, path);
  if (!encoded.ok()) return InFile(path, encoded.status());
  if (file.is_stream() && !encoded->files.empty()) {
    return InFile(
        path, absl::InvalidArgumentError("a pipe or device cannot have weight files beside it"));
  }
  ABSL_RETURN_IF_ERROR(Write(encoded->document, format, path, file));
  ABSL_RETURN_IF_ERROR(encoded->files.Commit([&] {
    const absl::Status unchanged = Check();
    return unchanged.ok() ? file.Commit() : unchanged;
  }));
  if (options.on_output) {
    for (const std::filesystem::path& weights : encoded->files.paths()) options.on_output(weights);
    options.on_output(path);
  }
  return absl::OkStatus();
}

}  // namespace graphport
