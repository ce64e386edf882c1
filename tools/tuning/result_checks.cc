#include "graphport/tools/tuning/result_checks.h"

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_format.h"
#include "graphport/converters/io/parallel.h"
#include "graphport/converters/onnx/header.h"
#include "graphport/ir/finding.h"
#include "graphport/tools/tuning/own_boundary.h"

namespace graphport::tuning {

absl::Status CheckInterface(const Model& part, const Model& result) {
  for (const Opset& opset : result.root().header().opsets) {
    const int64_t before =
        onnx_io::OpsetOf(part.root().header(), opset.domain).value_or(opset.version);
    const int64_t after = onnx_io::OpsetOf(result.root().header(), opset.domain).value_or(before);
    if (before == after || !onnx_io::OpsetOf(part.root().header(), opset.domain)) continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "the opset of the domain %s was %d and is now %d", Quote(opset.domain), before, after));
  }
  ABSL_ASSIGN_OR_RETURN(const Record record, ReadRecord(result));
  return FindOwnBoundary(result.root(), record).status();
}

absl::Status CheckValues(const PartRun& run, const Model& result,
                         const std::vector<InputShape>& shapes,
                         const runtime::Tolerance& tolerance) {
  ABSL_ASSIGN_OR_RETURN(RunnablePart part, MakeRunnablePart(result, shapes, {}));
  ABSL_ASSIGN_OR_RETURN(const std::vector<runtime::NamedDatum> inputs, InputsFor(part, run));
  Pool pool;
  ABSL_ASSIGN_OR_RETURN(const std::vector<runtime::Datum> outputs,
                        part.runnable.session.Run(inputs, part.runnable.outputs, pool),
                        _.SetPrepend() << "it does not run: ");
  if (outputs.size() != run.outputs.size()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("it has %d outputs, not %d", outputs.size(), run.outputs.size()));
  }
  absl::flat_hash_map<std::string_view, const runtime::Datum*> actual;
  for (size_t i = 0; i < outputs.size(); ++i) actual[part.output_keys[i]] = &outputs[i];
  for (const auto& [key, expected] : run.outputs) {
    if (!actual.contains(key))
      return absl::InvalidArgumentError("it no longer gives " + Quote(key));
    const runtime::Comparison output = Compare(expected, *actual[key], tolerance);
    if (output.matches()) continue;
    if (!output.problem.empty())
      return absl::InvalidArgumentError(Quote(key) + " differs: " + output.problem);
    return absl::InvalidArgumentError(
        absl::StrFormat("%s differs in %d of %d elements, by up to %.3g", Quote(key),
                        output.mismatch_count, output.element_count, output.max_error));
  }
  return absl::OkStatus();
}

absl::StatusOr<runtime::Race> RaceParts(const PartRun& run, const Model& part, const Model& result,
                                        const std::vector<InputShape>& shapes) {
  const runtime::SessionOptions options{
      .optimises = true, .threads = ThreadCount(), .takes_turns = true};
  ABSL_ASSIGN_OR_RETURN(RunnablePart holder, MakeRunnablePart(part, shapes, options));
  ABSL_ASSIGN_OR_RETURN(RunnablePart challenger, MakeRunnablePart(result, shapes, options));
  ABSL_ASSIGN_OR_RETURN(const auto holder_inputs, InputsFor(holder, run));
  ABSL_ASSIGN_OR_RETURN(const auto challenger_inputs, InputsFor(challenger, run));
  return runtime::RunRace({holder.runnable, holder_inputs},
                          {challenger.runnable, challenger_inputs});
}

}  // namespace graphport::tuning
