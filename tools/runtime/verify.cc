#include "graphport/tools/runtime/verify.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "graphport/converters/io/file_error.h"
#include "graphport/converters/ops/type_algebra.h"
#include "graphport/ir/boundary.h"
#include "graphport/ir/finding.h"
#include "graphport/ir/text_form.h"
#include "graphport/tools/runtime/runnable.h"
#include "graphport/tools/runtime/seeded_inputs.h"
#include "graphport/tools/runtime/tensor_files.h"

namespace graphport::runtime {
namespace {

using Names = std::vector<std::string>;

Names InputNames(const Runnable& runnable) {
  Names names;
  for (size_t i = 0; i < runnable.inputs.size(); ++i) names.emplace_back(runnable.input(i).name);
  return names;
}

// For each name of `a`, the place of its partner in `b`, which is as long.
std::vector<size_t> Pair(const Names& a, const Names& b) {
  absl::flat_hash_map<std::string_view, size_t> places;
  for (size_t i = 0; i < b.size(); ++i) places[b[i]] = i;
  const bool by_name =
      std::ranges::all_of(a, [&](const std::string& name) { return places.contains(name); }) &&
      places.size() == b.size();
  std::vector<size_t> partners;
  for (const std::string& name : a) partners.push_back(by_name ? places[name] : partners.size());
  return partners;
}

bool HasInput(const Model& model, const InputShape& shape) {
  return std::ranges::any_of(InputsOf(model.root()),
                             [&](NodeId id) { return LabelOf(model.root(), id) == shape.name; });
}

absl::StatusOr<Runnable> Open(LabelledModel labelled, const std::vector<InputShape>& shapes,
                              VerifyReport& report) {
  absl::StatusOr<Runnable> runnable = MakeRunnable(std::move(labelled.model), shapes);
  if (!runnable.ok())
    return absl::IsUnavailable(runnable.status()) ? runnable.status()
                                                  : InFile(labelled.label, runnable.status());
  for (const std::string& note : runnable->notes)
    report.notes.push_back(absl::StrCat(labelled.label, " ", note));
  return runnable;
}

// By input; null where the user gave none.
absl::StatusOr<std::vector<const Tensor*>> ReadGivenInputs(const Names& arguments,
                                                           const Names& inputs, Pool& pool) {
  std::vector<const Tensor*> given(inputs.size());
  size_t next = 0;
  for (const std::string& argument : arguments) {
    const auto named = std::ranges::find_if(
        inputs, [&](const std::string& name) { return argument.starts_with(name + "="); });
    const size_t index = named != inputs.end() ? named - inputs.begin() : next++;
    const std::string file = named != inputs.end() ? argument.substr(named->size() + 1) : argument;
    std::error_code error;
    if (named == inputs.end() && file.find('=') != std::string::npos &&
        !std::filesystem::exists(file, error)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--input: the model has no input ", Quote(file.substr(0, file.find('=')))));
    }
    if (index >= given.size() || given[index] != nullptr) {
      return absl::InvalidArgumentError(absl::StrCat("--input ", Quote(argument),
                                                     ": each of the model's ", given.size(),
                                                     " inputs takes one file"));
    }
    ABSL_ASSIGN_OR_RETURN(given[index], ReadTensorFile(file, pool));
  }
  return given;
}

absl::Status CheckTotalSize(const std::vector<const Type*>& types,
                            const std::vector<const Tensor*>& given) {
  int64_t left = int64_t{1} << 32;
  for (size_t i = 0; i < types.size(); ++i) {
    if (given[i] == nullptr && types[i] != nullptr) left -= ElementCount(*types[i]).value_or(0);
    if (left < 0)
      return absl::OutOfRangeError("its random inputs would have more than 2^32 elements");
  }
  return absl::OkStatus();
}

struct Trial {
  std::vector<NamedDatum> inputs;
  std::vector<Datum> outputs;
  int64_t non_finite_count = 0;
  int64_t element_count = 0;
};

class Verifier {
 public:
  Verifier(Runnable& reference, Runnable& other, const VerifyOptions& options)
      : reference_(reference),
        other_(other),
        options_(options),
        names_(InputNames(reference)),
        partners_(Pair(names_, InputNames(other))) {}

  // The first style on which the reference runs and stays finite, or else the best.
  absl::StatusOr<Trial> RunReference() {
    ABSL_ASSIGN_OR_RETURN(const std::vector<const Tensor*> given,
                          ReadGivenInputs(options_.input_files, names_, pool_));
    absl::StatusOr<Trial> best = Try(kInputStyles[0], given);
    for (size_t i = 1; i < kInputStyles.size() && std::ranges::count(given, nullptr) != 0; ++i) {
      if (best.ok() && best->non_finite_count == 0) break;
      absl::StatusOr<Trial> trial = Try(kInputStyles[i], given);
      const auto finite_share = [](const Trial& t) {
        return 1 - (static_cast<double>(t.non_finite_count) /
                    static_cast<double>(std::max<int64_t>(t.element_count, 1)));
      };
      if (trial.ok() && (!best.ok() || finite_share(*trial) > finite_share(*best)))
        best = std::move(trial);
    }
    if (best.ok() && best->element_count != 0 && best->non_finite_count == best->element_count) {
      return absl::FailedPreconditionError(
          "it gives only NaN or infinity on these inputs, which proves nothing; give others with "
          "--input");
    }
    return best;
  }

  absl::StatusOr<std::vector<Datum>> RunOther(std::vector<NamedDatum> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i].name = other_.input(partners_[i]).name;
    return other_.session.Run(inputs, other_.outputs, pool_);
  }

 private:
  absl::StatusOr<Trial> Try(const InputStyle& style, const std::vector<const Tensor*>& given) {
    if (reference_.session.has_crashed()) {
      ABSL_ASSIGN_OR_RETURN(Runnable again, MakeRunnable(reference_.model));
      reference_.session = std::move(again.session);
    }
    SeededInputs seeded(reference_.model.root(), style, options_.seed, pool_);
    // A size that only the other model fixes must suit it too.
    std::vector<const Type*> types;
    for (size_t i = 0; i < given.size(); ++i) {
      const Type* const declared = reference_.input(i).type;
      types.push_back(ops::Refine(declared, other_.input(partners_[i]).type, pool_));
      if (declared != nullptr && given[i] != nullptr) seeded.Learn(*declared, *given[i]->type);
    }
    ABSL_RETURN_IF_ERROR(CheckTotalSize(types, given));
    Trial trial;
    for (size_t i = 0; i < given.size(); ++i) {
      Datum datum{{given[i]}};
      if (given[i] == nullptr) {
        ABSL_ASSIGN_OR_RETURN(datum, seeded.Make(reference_.inputs[i], types[i]));
      }
      trial.inputs.push_back({names_[i], std::move(datum)});
    }
    ABSL_ASSIGN_OR_RETURN(
        trial.outputs, reference_.session.Run(trial.inputs, reference_.outputs, pool_),
        _.SetPrepend() << "it does not run on these inputs (see --input and --input-shape): ");
    for (const Datum& output : trial.outputs) {
      const Comparison with_itself = Compare(output, output, {});
      trial.non_finite_count += with_itself.non_finite_count;
      trial.element_count += with_itself.element_count;
    }
    return trial;
  }

  Runnable& reference_;
  Runnable& other_;
  const VerifyOptions& options_;
  Names names_;
  std::vector<size_t> partners_;
  Pool pool_;
};

std::string Describe(const Comparison& output) {
  if (!output.problem.empty()) return "DIFFERS: " + output.problem;
  const std::string limit = output.relative_tolerance == 0 && output.absolute_tolerance == 0
                                ? "exact"
                                : absl::StrFormat("atol %.2g, rtol %.2g", output.absolute_tolerance,
                                                  output.relative_tolerance);
  return absl::StrFormat("%s, max error %.3g (%s): %s", output.type, output.max_error, limit,
                         output.matches()
                             ? "ok"
                             : absl::StrCat("DIFFERS in ", output.mismatch_count, " of ",
                                            output.element_count, " elements"));
}

}  // namespace

bool VerifyReport::matches() const {
  return problem.empty() && std::ranges::all_of(outputs, &Comparison::matches);
}

absl::StatusOr<VerifyReport> Verify(LabelledModel reference, LabelledModel other,
                                    const VerifyOptions& options) {
  VerifyReport report;
  const std::string reference_label = reference.label;
  const std::string other_label = other.label;
  std::vector<InputShape> other_shapes = options.input_shapes;
  std::erase_if(other_shapes,
                [&](const InputShape& shape) { return !HasInput(other.model, shape); });
  ABSL_ASSIGN_OR_RETURN(Runnable a, Open(std::move(reference), options.input_shapes, report));
  ABSL_ASSIGN_OR_RETURN(Runnable b, Open(std::move(other), other_shapes, report));
  if (a.inputs.size() != b.inputs.size() || a.outputs.size() != b.outputs.size()) {
    report.problem = absl::StrFormat("%s has %d inputs and %d outputs, but %s has %d and %d",
                                     reference_label, a.inputs.size(), a.outputs.size(),
                                     other_label, b.inputs.size(), b.outputs.size());
    return report;
  }
  if (a.outputs.empty())
    return InFile(reference_label, absl::InvalidArgumentError("it has no outputs to compare"));
  Verifier verifier(a, b, options);
  const absl::StatusOr<Trial> trial = verifier.RunReference();
  if (!trial.ok()) return InFile(reference_label, trial.status());
  for (const auto& [name, datum] : trial->inputs) report.inputs.emplace_back(name, Describe(datum));
  const absl::StatusOr<std::vector<Datum>> actual = verifier.RunOther(trial->inputs);
  if (b.session.has_crashed()) return InFile(other_label, actual.status());
  if (!actual.ok()) {
    report.problem =
        absl::StrCat(other_label, " does not run on the same inputs: ", actual.status().message());
    return report;
  }
  const std::vector<size_t> partners = Pair(a.outputs, b.outputs);
  for (size_t i = 0; i < partners.size(); ++i) {
    report.outputs.push_back(Compare(trial->outputs[i], (*actual)[partners[i]], options.tolerance));
    report.outputs.back().name = a.outputs[i];
  }
  return report;
}

std::string ToText(const VerifyReport& report) {
  constexpr size_t kMostInputsShown = 8;
  std::string text;
  for (const std::string& note : report.notes) absl::StrAppend(&text, "note: ", note, "\n");
  for (size_t i = 0; i < std::min(report.inputs.size(), kMostInputsShown); ++i) {
    absl::StrAppend(&text, "input ", Quote(report.inputs[i].first), ": ", report.inputs[i].second,
                    "\n");
  }
  if (report.inputs.size() > kMostInputsShown)
    absl::StrAppend(&text, "and ", report.inputs.size() - kMostInputsShown, " more inputs\n");
  for (const Comparison& output : report.outputs)
    absl::StrAppend(&text, "output ", Quote(output.name), ": ", Describe(output), "\n");
  if (!report.problem.empty()) absl::StrAppend(&text, report.problem, "\n");
  return text + (report.matches() ? "The models match.\n" : "The models differ.\n");
}

}  // namespace graphport::runtime
